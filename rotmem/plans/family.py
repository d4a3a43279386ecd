"""A family of problems with its plan, and replay from it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any, Literal

from rotmem.domain import Example
from rotmem.plans.figures import figures, written_like
from rotmem.plans.form import Form
from rotmem.plans.guards import Guard, explain, holds
from rotmem.plans.plan import Plan
from rotmem.plans.tokens import Reading, read
from rotmem.plans.traces import Instance
from rotmem.plans.wording import Wording

State = Literal["proven", "unproven", "revoked"]


@dataclass(frozen=True)
class Family:
    members: tuple[str, ...]
    state: State
    reason: str
    wording: Wording
    plan: Plan | None = None
    guards: tuple[Guard, ...] = ()
    support: int = 0
    """How many different verified problems the plan reproduces."""
    forms: tuple[Form, ...] = ()
    answer: str = ""
    """A verified answer, whose unit and manner a replayed one takes."""

    def describe(self) -> dict[str, Any]:
        """For people: the wording with its slots, the plan, and what stands behind it."""
        plan = self.plan
        return {
            "wording": self.wording.display,
            "plan": plan.outline() if plan else [],
            "state": self.state,
            "reason": self.reason,
            "support": self.support,
            "guards": [explain(guard, plan) for guard in self.guards] if plan else [],
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "members": list(self.members),
            "state": self.state,
            "reason": self.reason,
            "wording": asdict(self.wording),
            "plan": self.plan.to_json() if self.plan else None,
            "guards": [list(guard) for guard in self.guards],
            "support": self.support,
            "forms": [asdict(form) for form in self.forms],
            "answer": self.answer,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Family:
        return cls(
            members=tuple(data["members"]),
            state=data["state"],
            reason=data["reason"],
            wording=Wording.from_json(data["wording"]),
            plan=Plan.from_json(data["plan"]) if data["plan"] else None,
            guards=tuple(Guard(*guard) for guard in data["guards"]),
            support=data["support"],
            forms=tuple(map(Form.from_json, data["forms"])),
            answer=data["answer"],
        )


@dataclass(frozen=True)
class Replay:
    answer: str
    text: str
    wording_of: str
    """The example whose solution the text is made from."""
    steps: tuple[str, ...]
    support: int
    family: int
    """Its index among the families given."""


def contradicts(instance: Instance, wording: Wording, plan: Plan) -> bool:
    """Whether verified evidence about a member of the family speaks against its plan.

    Guards play no part: a plan that fails past a boundary is not rescued by drawing it there.
    """
    return wording.claims(instance.reading) and instance.contradicts(
        plan.run(instance.reading.values)[plan.answers[0]]
    )


def replay(
    families: Sequence[Family], problem: str, fresh: Sequence[Example] = ()
) -> Replay | None:
    """Answer a problem from a proven plan, or return None when any doubt is left.

    `fresh` is the evidence that has arrived since the families were learned.
    """
    reading = read(problem)
    if reading is None:
        return None
    if any(f.state == "revoked" and f.wording.claims(reading) for f in families):
        return None
    replays = [
        _run(family, index, problem, reading, fresh)
        for index, family in enumerate(families)
        if family.state == "proven" and family.wording.fits(reading)
    ]
    if len({found and found.answer for found in replays}) != 1:
        return None
    return replays[0]


def _run(
    family: Family, index: int, problem: str, reading: Reading, fresh: Sequence[Example]
) -> Replay | None:
    plan = family.plan
    if plan is None:
        return None
    values = plan.run(reading.values)
    answer = values[plan.answers[0]]
    if answer is None or any(values[rival] != answer for rival in plan.answers):
        return None
    if not all(holds(guard, values) for guard in family.guards):
        return None
    instances = (instance for example in fresh if (instance := Instance.of(example)))
    if any(contradicts(instance, family.wording, plan) for instance in instances):
        return None
    fillers = family.wording.fillers(reading) or []
    for form in family.forms:
        text, stated = form.fill(problem, reading, fillers, values), _like(family.answer, answer)
        if text and stated:
            steps = tuple(plan.steps(reading.quantities))
            return Replay(stated, text, form.origin, steps, family.support, index)
    return None


def _like(model: str, value: Fraction) -> str | None:
    figure = next(figures(model))
    number = written_like(figure.text, abs(value))
    before = model[: figure.start].replace("-", "").replace("−", "")
    exact = next(figures(number)).value == abs(value)
    return f"{'-' * (value < 0)}{before}{number}{model[figure.end :]}" if exact else None
