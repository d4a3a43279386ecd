"""Checking a model's draft of a problem's method."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from rotmem import structured
from rotmem.methods import replies
from rotmem.methods.method import Method
from rotmem.methods.replies import Shown
from rotmem.methods.sums import Sum
from rotmem.methods.taking import USUAL
from rotmem.methods.templates import Source, names_in, template
from rotmem.numerals import decimal

__all__ = ["Checked", "Shown", "Tier", "check"]

Tier = Literal["sure", "likely", "doubtful", "unusable"]
MIN_LOGPROB = -0.7  # of the whole draft: the model gives it about even odds


@dataclass(frozen=True)
class Checked:
    tier: Tier
    doubt: str = ""
    """Why it is not sure. It never quotes the draft."""
    method: Method | None = None
    reply: replies.Reply | None = None


def check(
    draft: str,
    logprob: float | None,
    problem: str,
    instructions: str,
    shown: Sequence[Shown],
    near: Collection[str],
) -> Checked:
    """`near` holds the keys of the methods of other problems that recall found."""
    found = Sum.read(draft) if shown[0].is_sum else None
    block = None if found else structured.block(draft)
    method = found.method(problem) if found else block and template(block, problem)
    if not method or (not found and method.kind != shown[0].method.kind):
        return Checked("unusable", "the draft does not parse")
    if not (method.copied or block):
        return Checked("unusable", "the draft uses no value of the problem")
    told = Source(instructions)
    strays = [value for value in method.constants if not _is_usual(value) and not told.has(value)]
    if not set(strays) <= _constants(shown) or _repeats(method, f"{problem} {instructions}", shown):
        return Checked("unusable", "the draft has a value that is not the problem's")
    reply = (
        replies.of_sum(found, problem, instructions, shown)
        if found
        else replies.of_block(method, shown)
    )
    if reply is None:
        return Checked("unusable", "the draft cannot be worded as the verified solutions are")
    doubts = {
        "its method is not that of a near problem": method.key not in near,
        "the model was unsure of it": logprob is not None and logprob < MIN_LOGPROB,
        # In a query it is the schema's. In a sum it may be a rate that belongs to another name.
        "it has a constant that the problem does not state": bool(found and strays),
    }
    said = [doubt for doubt, holds in doubts.items() if holds]
    tiers: tuple[Tier, ...] = "sure", "likely", "doubtful", "doubtful"
    return Checked(tiers[len(said)], " and ".join(said), method, reply)


def _is_usual(value: str) -> bool:
    return decimal(value) in USUAL


def _constants(shown: Sequence[Shown]) -> set[str]:
    """One that only a stranger's solution has may be the stranger's."""
    held = [(value, one) for one in shown for value in one.method.constants]
    return {
        value
        for value, one in held
        if not one.private or len({other.problem for v, other in held if v == value}) > 1
    }


def _repeats(method: Method, own: str, shown: Sequence[Shown]) -> bool:
    """Whether a name in the draft, such as an alias, has a word of one stranger's problem."""
    if not any(one.private for one in shown):
        return False
    said = _words(method.draft if method.kind == "equations" else " ".join(names_in(method)))
    said -= _words(own)
    users = [[one for one in shown if word in _words(one.problem)] for word in said]
    return any(len(found) == 1 and found[0].private for found in users)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{3,}", text.lower()))
