"""Plans for text: a template that is proven and revoked as an arithmetic plan is."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from rotmem import structured
from rotmem.domain import Example
from rotmem.plans import lexicon
from rotmem.plans.constants import speaks_of_the_present
from rotmem.plans.family import Family, Replay, State, replay
from rotmem.plans.learning import MIN_FAMILY, learn
from rotmem.plans.proof import MIN_ANSWERS, MIN_SUPPORT
from rotmem.plans.texts import Filled, Place, Template, take_apart
from rotmem.plans.tokens import token

MAX_SEEN = 200
Same = Callable[[str, str], bool | None]
"""Whether two answers are equal; None where it cannot be told."""


@dataclass(frozen=True)
class Blank:
    """One of a problem's values."""

    seen: tuple[str, ...]
    is_open: bool

    def takes(self, value: str, numeric: bool) -> bool:
        """A new text must be built as those seen are, and hold no grammar: not "Ohio or Utah"."""
        if value in self.seen or (self.is_open and numeric):
            return True
        known = {trait for seen in self.seen for trait in _traits(seen)}
        words = max(len(seen.split()) for seen in self.seen) + 2 * value.istitle()
        return self.is_open and _traits(value) <= known and len(value.split()) <= words


@dataclass(frozen=True)
class TextFamily:
    members: tuple[str, ...]
    state: State
    reason: str
    support: int
    template: Template
    blanks: tuple[Blank, ...]
    numbers: tuple[str | Family, ...]
    """Each number that is not copied: a constant, or the arithmetic plan that gives it."""
    frame: tuple[str, str]
    """What the verified replies have around the block."""
    wording_of: str

    def answer(self, problem: str) -> str | None:
        """What the plan gives for any problem of its wording, whether or not it would take it."""
        if (values := self.template.values_in(problem)) is None:
            return None
        numbers = []
        for number in self.numbers:
            if isinstance(number, str):
                numbers.append(number)
            elif computed := replay([number], problem):
                numbers.append(computed.answer)
            else:
                return None
        return self.template.write(values, numbers)

    def takes(self, problem: str) -> bool:
        values = self.template.values_in(problem)
        return values is not None and all(
            map(Blank.takes, self.blanks, values, self.template.numeric, strict=False)
        )

    def is_contradicted_by(self, example: Example, same: Same) -> bool:
        """By a rejection of its answer, or by a verified one that is not surely the same."""
        ours = self.answer(example.problem)
        if ours is None:
            return False
        equal = ours == example.answer or same(example.answer, ours)
        return bool(equal) != example.right

    def describe(self) -> dict[str, Any]:
        parts = (
            p if isinstance(p, str) else f"{{v{p.value + 1}}}" if p.value >= 0 else "{n}"
            for p in self.template.reply
        )
        closed = [
            f"v{at} is one of those seen" for at, b in enumerate(self.blanks, 1) if not b.is_open
        ]
        facts = {"state": self.state, "reason": self.reason, "support": self.support}
        return {
            "wording": self.template.display,
            "plan": ["".join(parts)],
            "guards": closed,
        } | facts

    def to_json(self) -> dict[str, Any]:
        numbers = [one if isinstance(one, str) else one.to_json() for one in self.numbers]
        return asdict(replace(self, numbers=())) | {"numbers": numbers}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> TextFamily:
        shape = data["template"]
        reply = tuple(part if isinstance(part, str) else Place(*part) for part in shape["reply"])
        typed: dict[str, Any] = {
            "members": tuple(data["members"]),
            "template": Template(
                shape["kind"], tuple(shape["asked"]), tuple(shape["numeric"]), reply
            ),
            "blanks": tuple(Blank(tuple(one["seen"]), one["is_open"]) for one in data["blanks"]),
            "numbers": tuple(
                n if isinstance(n, str) else Family.from_json(n) for n in data["numbers"]
            ),
            "frame": tuple(data["frame"]),
        }
        return cls(**data | typed)


def learn_texts(examples: Sequence[Example], same: Same) -> list[TextFamily]:
    groups: defaultdict[Template, list[Filled]] = defaultdict(list)
    for example in examples:
        if example.right and not example.replayed and (filled := take_apart(example)):
            groups[filled.template].append(filled)
    found = (_family(group) for group in groups.values() if len(group) >= MIN_FAMILY)
    ordered = sorted(examples, key=_wording)
    return [_judged(one, _starting(one.template.asked[0], ordered), same) for one in found]


def replay_text(
    families: Sequence[TextFamily], problem: str, fresh: Sequence[Example], same: Same
) -> Replay | None:
    worded = [(at, one) for at, one in enumerate(families) if one.template.values_in(problem)]
    proven = [(at, one) for at, one in worded if one.state == "proven"]
    taking = [(at, one, one.answer(problem)) for at, one in proven if one.takes(problem)]
    if not taking or any(one.state == "revoked" for _, one in worded):
        return None
    index, family, answer = taking[0]
    if answer is None or any(
        other != answer and not same(answer, other or "") for _, _, other in taking
    ):
        return None
    if any(family.is_contradicted_by(example, same) for example in fresh):
        return None
    text = answer.join(family.frame)
    return Replay(answer, text, family.wording_of, (answer,), family.support, index)


def _family(group: Sequence[Filled]) -> TextFamily:
    first = group[0]
    numbers = [_number(group, at) for at in range(len(first.numbers))]
    fixed = [*first.constants, *(n for n in numbers if isinstance(n, str) and n not in ("0", "1"))]
    copied = {part.value for part in first.template.reply if isinstance(part, Place)}
    computes = any(isinstance(number, Family) for number in numbers)
    blanks = []
    for at, numeric in enumerate(first.template.numeric):
        seen = sorted({one.values[at] for one in group})
        # What the problem does not state may belong to a name, as a currency does to a city.
        free = (numeric and (at in copied or computes)) or (at in copied and not fixed)
        blanks.append(Blank(tuple(seen[:MAX_SEEN]), free and len(seen) >= MIN_ANSWERS))
    frames = list(_frames(group))
    support = len({one.values for one in group})
    lacks = {
        f"{support} of the {MIN_SUPPORT} varied, verified answers that a proof needs": support
        < MIN_SUPPORT,
        "no plan was found that gives the verified answers": None in numbers,
        "the plan uses a constant that may follow the date": _is_dated(first, fixed),
        "no verified solution can be worded for other problems": not frames,
    }
    reason = next((why for why, holds in lacks.items() if holds), "")
    frame, origin = frames[0] if frames else (("", ""), "")
    return TextFamily(
        tuple(one.example.id for one in group),
        "unproven" if reason else "proven",
        reason or f"the plan gives all {support} verified answers",
        support,
        first.template,
        tuple(blanks),
        tuple(number or "" for number in numbers),
        frame,
        origin,
    )


def _number(group: Sequence[Filled], at: int) -> str | Family | None:
    if len({one.numbers[at] for one in group}) == 1:
        return group[0].numbers[at]
    alone = [
        replace(one.example, answer=one.numbers[at], solution=one.numbers[at], steps=())
        for one in group
    ]
    whole = (
        one for one in learn(alone) if one.state == "proven" and len(one.members) == len(alone)
    )
    return next((replace(one, members=()) for one in whole), None)


def _is_dated(first: Filled, fixed: Sequence[str]) -> bool:
    years = any(re.search(r"\b20\d\d\b", constant) for constant in fixed)
    return years or (
        speaks_of_the_present(first.example.problem) and bool(re.search(r"\d", " ".join(fixed)))
    )


def _frames(group: Sequence[Filled]) -> Iterator[tuple[tuple[str, str], str]]:
    """Words around the block must be those of several problems; otherwise only its fence stays."""
    solved = {
        one.example.id: structured.frame(one.example.solution)
        for one in group
        if one.example.solution
    }
    counts = Counter(solved.values())
    for id, frame in solved.items():
        if counts[frame] >= min(MIN_FAMILY, len(group)):
            yield frame, id
    for id, frame in solved.items():
        yield structured.fence(frame), id


def _wording(example: Example) -> str:
    return example.problem.strip()


def _starting(start: str, ordered: Sequence[Example]) -> Sequence[Example]:
    def head(example: Example) -> str:
        return _wording(example)[: len(start)]

    return ordered[bisect_left(ordered, start, key=head) : bisect_right(ordered, start, key=head)]


def _judged(family: TextFamily, examples: Sequence[Example], same: Same) -> TextFamily:
    members = set(family.members)
    others = [e for e in examples if e.id not in members and family.template.values_in(e.problem)]
    against = [example for example in others if family.is_contradicted_by(example, same)]
    family = replace(family, members=(*family.members, *(example.id for example in others)))
    if against and family.state == "proven":
        return replace(family, state="revoked", reason=f"{against[0].id} speaks against the plan")
    return family


def _traits(value: str) -> set[str]:
    words = re.findall(r"[^\W\d_]+", value)
    grammar = {w.lower() for w in words if token(w).kind != "word" and len(w) > 1 and w.islower()}
    grammar |= lexicon.LINKS.intersection(w.lower() for w in words if len(w) > 1)
    marks = set(re.sub(r"\d", "0", re.sub(r"[^\W\d_]|[ '’-]", "", value)))
    case = "Title" if value[0].isupper() else "lower" if value[0].islower() else "other"
    return grammar | marks | {f"<{case}>"}
