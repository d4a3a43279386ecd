"""Which neighbours are likeliest to share a problem's method. Pure."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rotmem.memory import closeness
from rotmem.methods import focus
from rotmem.store.rows import Neighbour

TERMS_SHARE = 0.7
SPREAD = 0.07  # a neighbour that scores this much less has a third of a vote
LEAST_VOTE = 0.02  # of all; a method with less gives its place to a second trace of a likelier one
RECORD_WEIGHT = 0.05  # of a trace's credits against its debits
WORDED = 16  # the nearest by embedding, whose wording is compared


class Ranked(NamedTuple):
    trace: Neighbour
    wording: float
    """How alike the two are as written, from 0 to 1."""
    fit: float
    """How alike they are in what predicts the method."""


def rank(problem: str, near: Sequence[Neighbour], terms: Mapping[str, float]) -> list[Ranked]:
    """Best first. `terms` has the scores of the index of methods."""
    ranked = []
    for at, row in enumerate(near):
        worded = at < WORDED or terms.get(row.id, 0) > 0.5
        wording = closeness.score(problem, row.problem, row.cosine) if worded else 0
        fit = wording
        if row.id in terms:
            fit = TERMS_SHARE * terms[row.id] + (1 - TERMS_SHARE) * min(1.0, row.cosine)
        ranked.append(Ranked(row, wording, fit))
    return sorted(
        ranked,
        key=lambda one: (
            one.trace.problem == problem,
            one.fit + RECORD_WEIGHT * one.trace.standing,
        ),
        reverse=True,
    )


def by_method(ranked: Sequence[Ranked], count: int, close: float) -> list[Ranked]:
    """The best of each of the likeliest methods. One that is worded alike comes first."""
    votes: defaultdict[str, float] = defaultdict(float)
    best: dict[str, Ranked] = {}
    for one in ranked:
        method = one.trace.method or one.trace.id
        votes[method] += math.exp((one.fit - ranked[0].fit) / SPREAD)
        best.setdefault(method, one)
    likeliest = sorted(votes, key=votes.__getitem__, reverse=True)[:count]
    chosen = [best[one] for one in likeliest if votes[one] >= LEAST_VOTE * sum(votes.values())]
    lead = [one for one in ranked[:1] if one.wording >= close]
    return list({one.trace.id: one for one in (*lead, *chosen, *ranked)}.values())[:count]


def covering(problem: str, ranked: Sequence[Ranked], first: int, count: int) -> list[Ranked]:
    """The first few, and then those that add most of the problem's words, or else a method."""
    chosen, rest = list(ranked[:first]), ranked[first:]
    words = {one.trace.id: _words(one.trace.problem) for one in ranked}
    missing = _words(problem).difference(*(words[one.trace.id] for one in chosen))

    def gain(one: Ranked) -> tuple[int, bool]:
        is_new = all(one.trace.method != other.trace.method for other in chosen)
        return len(missing & words[one.trace.id]), is_new

    while rest and len(chosen) < count and any(gain(best := max(rest, key=gain))):
        chosen.append(best)
        missing -= words[best.trace.id]
    return chosen


def _words(problem: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", focus(problem).lower()))
