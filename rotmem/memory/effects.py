"""What a correction changed, in words for the one who made it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rotmem.memory import evidence, families, scopes
from rotmem.memory.base import Memory
from rotmem.store import answers, solves, traces
from rotmem.store.database import Session

QUICK_ANSWERS = 300  # a larger shape whose families stand is left to the schedule
_STATES = {
    ("active", "contradicted"): "Trace {} has left recall.",
    ("active", "retired"): "Trace {} has left recall.",
    ("contradicted", "active"): "Trace {} is back in recall.",
    ("retired", "active"): "Trace {} is back in recall.",
}


@contextmanager
def watched(
    memory: Memory, namespace: str, ids: Sequence[str], doubts: bool
) -> Iterator[list[str]]:
    """The list is filled when the block ends. `doubts` says that it may speak against a plan.

    Families that it may have changed are learned again at once, so that none is missing meanwhile.
    """
    said: list[str] = []
    with memory.database.read(namespace) as session:
        keys, shapes = _places(session, ids)
        states = {trace.id: trace.state for trace in traces.of_problems(session, keys)}
        before = {
            shape: answers.count_proven(session, shape)
            for shape in answers.with_families(session, shapes)
        }
    yield said
    with memory.database.read(namespace) as session:
        standing = answers.with_families(session, list(before))
        if doubts:
            sizes = answers.tally(session, standing)
            standing = [row["shape"] for row in sizes if row["count"] > QUICK_ANSWERS]
            if any(before[shape] for shape in standing):
                said.append("Replay has stopped for any family that this contradicts.")
        now = {trace.id: trace.state for trace in traces.of_problems(session, keys)}
    for shape in before.keys() - standing:
        families.learn(memory, namespace, [shape])
        with memory.database.read(namespace) as session:
            change = answers.count_proven(session, shape) - before[shape]
        if change:
            said.append(f"Replay has {'started' if change > 0 else 'stopped'} for this family.")
    for id, state in states.items():
        if id not in now and id not in ids:
            said.append(f"Trace {id}, which was learned from it, is gone.")
        elif move := _STATES.get((state, now.get(id, ""))):
            said.append(move.format(id))


def _places(session: Session, ids: Sequence[str]) -> tuple[list[str], list[str]]:
    """The keys of these items' problems, and the shapes that they may belong to."""
    solved, held = solves.get(session, ids), traces.get(session, ids)
    keys = [key for one in solved for key in evidence.keys_of(one)] + [t.problem_key for t in held]
    found = [(t.scope, t.problem, t.answer) for t in held] + [
        (scope, one.problem, answer)
        for one in solved
        for scope in (one.scope, one.replayed_from)
        for answer in (one.answer, one.expected)
        if one.problem and scope is not None
    ]
    shapes = {scopes.shape(scope, problem, answer or "") for scope, problem, answer in set(found)}
    return keys, sorted(shapes)
