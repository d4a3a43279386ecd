"""Answers that are several numbers, such as the values of two unknowns."""

import re
from collections.abc import Callable, Sequence

from rotmem.grading.notation import unnamed
from rotmem.grading.quantity import Quantity, quantity

_BETWEEN = re.compile(r",? (?:and|und) |; ?|, ")
_ORDER_MATTERS = re.compile(
    r"\b(?:sort|arrange|rank|respectively|(?:a|de)scending|\w+est to|in (?:\w+ )?order\b(?! to))",
    re.I,
)
_ASKS_FOR_A_SET = re.compile(
    r"\b(?:all|solve|solutions|roots|zeros|values?|possible|sets?)\b", re.I
)


def numbers(text: str) -> list[Quantity] | None:
    """None unless it is two or more, and nothing else."""
    inner = text[1:-1].strip() if _is_bracketed(text) else text
    items = [quantity(unnamed(item)) for item in _BETWEEN.split(inner)]
    found = [item for item in items if item]
    return found if len(found) == len(items) > 1 else None


def of_numbers(gold: str, answer: str) -> tuple[list[Quantity], list[Quantity]] | None:
    """Lists that pair by place, as those do not that both name their values or are intervals."""
    if ("=" in gold and "=" in answer) or (_is_bracketed(gold) and _is_bracketed(answer)):
        return None
    ours, theirs = numbers(gold), numbers(answer)
    return (ours, theirs) if ours and theirs and len(ours) == len(theirs) else None


def may_be_interval(text: str) -> bool:
    ends = numbers(text) if _is_bracketed(text) else None
    return bool(ends and len(ends) == 2 and ends[0].value < ends[1].value)


def _is_bracketed(text: str) -> bool:
    return text[:1] + text[-1:] == "[]"


def all_same(
    same: Callable[[Quantity, Quantity], bool | None],
    gold: Sequence[Quantity],
    answer: Sequence[Quantity],
) -> bool | None:
    found = set(map(same, gold, answer, strict=False))
    return False if False in found else None if None in found else True


def in_any_order(problem: str) -> bool | None:
    """Whether the right items in another order are right."""
    cues = list(_ORDER_MATTERS.finditer(problem))
    # In "... are written in order. Find all values of m", the order is not the answer's.
    if cues and not re.search(r"[.?] .*\ball\b", problem[cues[-1].end() :][:500]):
        return False
    return True if not problem or _ASKS_FOR_A_SET.search(problem) else None
