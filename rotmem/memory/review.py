"""Keeping memory useful: tagging new traces, and thinning those that say the same."""

from collections import Counter
from collections.abc import Sequence

from rotmem import plans
from rotmem.grading import patiently
from rotmem.memory import closeness, evidence, tagging
from rotmem.memory.base import Memory
from rotmem.memory.recall import CANDIDATES, Query, Search
from rotmem.store import methods, search, traces
from rotmem.store.database import Session
from rotmem.store.rows import Neighbour, Trace

SIBLING_COSINE = 0.5
SIBLING_WORDING = 0.5
RECURRENCE_SAMPLE = 200


@patiently
def review(memory: Memory, namespace: str, ids: Sequence[str]) -> Counter[str]:
    changes: Counter[str] = Counter()
    with memory.database.change(namespace) as session:
        rows = traces.get(session, ids)
        for trace in rows:
            near = search.neighbours(session, trace.id, reach(memory))
            changes["tagged"] += _tag(session, trace, near)
            if len(family := siblings(trace.problem, near)) > cap(memory):
                surplus = sorted(family, key=lambda row: _worth(row, trace))[: -cap(memory)]
                traces.set_state(session, [row.id for row in surplus], "thinned")
                changes["thinned"] += len(surplus)
        keys = [trace.problem_key for trace in rows]
        changes["contradicted"] += evidence.reconcile(memory.grader.hurried, session, keys)
    return changes


def cap(memory: Memory) -> int:
    return memory.settings.graph.family_traces


def reach(memory: Memory) -> int:
    return cap(memory) + CANDIDATES


def siblings(problem: str, near: Sequence[Neighbour]) -> list[Neighbour]:
    """The neighbours that differ only in numbers and names. Other wordings of a method stay."""
    shape = plans.shape(problem)
    return [
        row
        for row in near
        if row.cosine >= SIBLING_COSINE
        and closeness.wording(problem, row.problem) >= SIBLING_WORDING
        and plans.shape(row.problem) == shape
    ]


def recurrence(memory: Memory, namespace: str) -> dict[str, int]:
    """Of a sample of traces, how many are worded as another problem is; of all, share a method."""
    with memory.database.read(namespace) as session:
        rows = traces.sample(session, RECURRENCE_SAMPLE)
        recurring = 0
        for trace in rows:
            problem, near = trace.problem, search.neighbours(session, trace.id, CANDIDATES)
            if near:
                others = [row for row in near if row.problem_key != trace.problem_key]
                scores = (closeness.score(problem, row.problem, row.cosine) for row in others)
                recurring += any(score >= memory.settings.graph.close for score in scores)
            else:  # it has no vector of its own any more
                recurring += (
                    Search(memory, session, Query(problem, guides=[trace.scope])).closeness
                    == "close"
                )
        return {"sampled": len(rows), "recurring": recurring, **methods.recurrence(session)}


def _worth(row: Neighbour, newcomer: Trace) -> tuple[bool, float, bool]:
    return row.evidence == "strong", row.standing, row.id != newcomer.id


def _tag(session: Session, trace: Trace, near: Sequence[Neighbour]) -> int:
    if not trace.labelled:
        return bool(near) and traces.label(session, trace.id, *tagging.vote(near))
    # Older traces that found no labels near them may have some now.
    bare = [r.id for r in near if not (r.type or r.tags) and r.cosine >= tagging.MIN_COSINE]
    return sum(
        traces.label(session, id, *tagging.vote(search.neighbours(session, id, CANDIDATES)))
        for id in bare
    )
