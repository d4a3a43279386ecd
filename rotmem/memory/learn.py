"""From verified solves to traces, and credit for the traces that guided them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rotmem.domain import MAX_TRACE_CHARS, Evidence, Record
from rotmem.errors import BadInput
from rotmem.grading import patiently
from rotmem.memory import evidence, ingest, review
from rotmem.memory.base import Memory
from rotmem.store import answers, search, solves, traces
from rotmem.store.database import Session
from rotmem.store.rows import Neighbour, StoredSolve, Trace

SOURCE = "solves"
# A small model fails often with a good example too, so only a long, near-unbroken run retires one.
RETIRE_DEBITS = 8
RETIRE_RATIO = 8


@patiently
def learn(memory: Memory, namespace: str, ids: Sequence[str]) -> Counter[str]:
    changes: Counter[str] = Counter()
    with memory.database.read(namespace) as session:
        rows = solves.get(session, ids)
    embedder = memory.embedder
    drafts = {row.id: made for row in rows if (made := _draft(row))}
    embedded = ingest.embed(memory, namespace, embedder, list(drafts.values()))
    vectors = dict(zip(drafts, embedded, strict=True))
    with memory.database.change(namespace) as session:
        for solve in solves.get(session, ids):  # feedback may have come meanwhile
            changes.update(_credit(session, solve))
            draft, level = drafts.get(solve.id), _level(solve)
            if draft is None or level is None:
                continue
            trace, one = replace(draft.trace, evidence=level), vectors[solve.id]
            near = search.nearest(session, one.problem, review.reach(memory), [trace.scope])
            if traces.known(session, [trace.id]) or _is_wanted(memory, session, trace, near):
                changes["learned"] += ingest.store(memory, session, [trace], embedder, [one])
                answers.note_steps(session, solve.id)
        keys = [key for row in rows for key in evidence.keys_of(row)]
        changes["contradicted"] += evidence.reconcile(memory.grader.hurried, session, keys)
    return changes


def _level(solve: StoredSolve) -> Evidence | None:
    """The evidence that its trace would have; None if it must not become one."""
    if solve.verdict != "right" or solve.finish != "stop" or solve.way == "replay":
        return None
    if not (solve.problem and solve.text) or (solve.private and not solve.strong):
        return None
    return "strong" if solve.strong else "weak"


def _draft(solve: StoredSolve) -> ingest.Draft | None:
    if (level := _level(solve)) is None or solve.problem is None or solve.text is None:
        return None
    if len(solve.text) + len(solve.thinking or "") > MAX_TRACE_CHARS:
        return None
    record = Record(
        solve.problem,
        solve.text,
        thinking=solve.thinking or None,
        type=solve.type,
        tags=tuple(solve.tags),
    )
    try:
        return ingest.draft(record, SOURCE, level, solve.scope, solve.id)
    except BadInput:  # it has no steps; its answer is kept all the same
        return None


def _is_wanted(memory: Memory, session: Session, trace: Trace, near: Sequence[Neighbour]) -> bool:
    """Not if it is known to be wrong, or enough as good as it are here already."""
    key = trace.problem_key
    if evidence.is_contradicted(
        memory.grader.hurried, trace, evidence.statements(session, [key])[key]
    ):
        return False
    rivals = [row for row in near if row.evidence in ("strong", trace.evidence)]
    if any(row.problem_key == key for row in rivals):
        return False
    return len(review.siblings(trace.problem, rivals)) < review.cap(memory)


def _credit(session: Session, solve: StoredSolve) -> dict[str, int]:
    """Gives the difference from what was given before, so a changed verdict is counted once."""
    due = {"right": 1, "wrong": -1}[solve.verdict] if solve.strong else 0
    given = solve.credited
    loose = solve.way == "worked" and len(solve.guides) > 1  # none of them claimed to fit
    if due == given or not solve.guides or loose or solve.way in ("replay", "adapt"):
        return {}
    solves.update(session, solve.id, credited=due)
    scored = traces.score(session, solve.guides, (due > 0) - (given > 0), (due < 0) - (given < 0))
    failing = [
        row.id
        for row in scored
        if row.state == "active" and row.debits >= RETIRE_DEBITS + RETIRE_RATIO * row.credits
    ]
    traces.set_state(session, failing, "retired")
    return {"credited" if due > 0 else "debited": len(scored), "retired": len(failing)}
