"""Erasing a trace or solve with all that derives from it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from rotmem.errors import BadInput, NotFound
from rotmem.grading import patiently
from rotmem.memory import effects, evidence, families
from rotmem.memory.base import Memory
from rotmem.store import answers, graph, indexes, solves, traces
from rotmem.store.database import Session

BATCH = 2000


def forget(memory: Memory, namespace: str, id: str, members: bool = False) -> dict[str, Any]:
    if id.startswith("f_") and not members:
        raise BadInput("A family is derived: forget its traces one by one, or all with --members.")
    with memory.database.read(namespace) as session:
        family = families.find(session, id)
    ids = family.members if family else [id]
    with effects.watched(memory, namespace, ids, doubts=True) as changes:
        counts = _forget(memory, namespace, ids)
    if not any(counts.values()):
        raise NotFound(f"There is no trace or solve {id} in {namespace}: check the id.")
    memory.indexes.drop(namespace)
    return counts | {"changes": changes} if changes else counts


@patiently
def _forget(memory: Memory, namespace: str, ids: Sequence[str]) -> dict[str, int]:
    with memory.database.change(namespace) as session:
        return _erase(memory, session, ids)


@patiently
def forget_source(memory: Memory, namespace: str, source: str) -> dict[str, int]:
    """A trace that another source brought too stays."""
    total = Counter(traces=0, solves=0)
    with memory.database.change(namespace) as session:
        found, orphans = traces.drop_source(session, source)
        if not found:
            raise NotFound(f"No trace has the source {source}: `rotmem stats` lists the sources.")
        for start in range(0, len(orphans), BATCH):
            total.update(_erase(memory, session, orphans[start : start + BATCH]))
    memory.indexes.drop(namespace)
    return total


def forget_namespace(memory: Memory, namespace: str) -> dict[str, int]:
    with memory.database.change(namespace) as session:
        counts = graph.erase_namespace(session)
    with memory.database.read(namespace) as session:
        indexes.drop(session)
    memory.indexes.drop(namespace)
    return counts


def _erase(memory: Memory, session: Session, ids: Sequence[str]) -> dict[str, int]:
    """A learned trace and its solve hold the same text, so they go together."""
    doomed = traces.get(session, ids) + traces.of_solves(session, ids)
    gone = solves.get(session, [*ids, *(trace.solve_id for trace in doomed if trace.solve_id)])
    keys = [trace.problem_key for trace in doomed] + [k for s in gone for k in evidence.keys_of(s)]
    origins = [one.id for one in doomed] + [one.id for one in gone]
    while origins:  # replies in their wording, and what was learned from those
        copies = solves.blank_copies(session, origins)
        learned = traces.of_solves(session, [solve.id for solve in copies])
        for solve in copies:
            answers.replace(session, solve.id, evidence.of_solve(solve))
        doomed += learned
        origins = [one.id for one in copies] + [one.id for one in learned]
    traces.erase(session, [trace.id for trace in doomed])
    counts = {"traces": len(doomed), "solves": solves.erase(session, [one.id for one in gone])}
    evidence.reconcile(memory.grader.hurried, session, keys)
    return counts
