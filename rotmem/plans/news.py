"""Whether new evidence is worth learning a crowded shape again. Far cheaper than learning it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from rotmem.domain import Example
from rotmem.plans.family import Family, contradicts
from rotmem.plans.learning import MIN_FAMILY
from rotmem.plans.text_family import TextFamily
from rotmem.plans.texts import take_apart
from rotmem.plans.traces import Instance

SETTLED_MEMBERS = 200  # one more that agrees teaches such a family next to nothing
# Of pairs of words as they stand. A family needs more, but with its names and numbers masked.
KIN_OVERLAP = 0.3
MAX_LOOKED_UP = 200  # wordings; to learn the shape again is quicker than to look for more


def is_news(
    fresh: Sequence[Example], families: Sequence[Family], problems: Callable[[], Iterable[str]]
) -> bool:
    """`problems` gives all those of the shape. Evidence against a proven plan is always news."""
    unclaimed = {}
    for instance in filter(None, map(Instance.of, fresh)):
        example = instance.example
        if example.replayed and not example.right:
            return True
        claiming = [family for family in families if family.wording.claims(instance.reading)]
        if any(_unsettles(instance, family) for family in claiming):
            return True
        if not claiming:
            unclaimed[example.problem] = set(pairwise(example.problem.split()))
    for other in problems() if unclaimed else ():
        theirs = list(pairwise(other.split()))
        for problem, ours in unclaimed.items():
            least = KIN_OVERLAP * min(len(ours), len(theirs))
            if other != problem and len(ours.intersection(theirs)) >= least:
                return True
    return False


def is_news_of_text(
    fresh: Sequence[Example], families: Sequence[TextFamily], problems: Callable[[], Iterable[str]]
) -> bool:
    """What a proven plan did not foresee is news, and so is what may complete a family."""
    states, unclaimed = {one.template: one.state for one in families}, set()
    proven = [one for one in families if one.state == "proven"]
    for example in fresh:
        worded = (one for one in proven if one.template.values_in(example.problem))
        if not all(_is_foreseen(example, one) for one in worded):
            return True
        if filled := take_apart(example):
            if states.get(filled.template) == "unproven":
                return True
            unclaimed |= {filled.template} - states.keys()
    if len(unclaimed) > MAX_LOOKED_UP:
        return True
    known = list(problems()) if unclaimed else []
    return any(sum(bool(one.values_in(p)) for p in known) >= MIN_FAMILY for one in unclaimed)


def _is_foreseen(example: Example, family: TextFamily) -> bool:
    taken = example.right and family.takes(example.problem)
    return taken and family.answer(example.problem) == example.answer


def _unsettles(instance: Instance, family: Family) -> bool:
    plan = family.plan if family.state == "proven" else None
    if plan and contradicts(instance, family.wording, plan):
        return True
    return len(family.members) < SETTLED_MEMBERS
