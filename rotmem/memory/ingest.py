"""From records to traces, steps and edges."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from rotmem.domain import Evidence, Record, StepText
from rotmem.embedding import Embedder
from rotmem.errors import BadInput
from rotmem.formats import as_row
from rotmem.grading import final_answer, patiently
from rotmem.memory import evidence, scopes
from rotmem.memory.base import Memory
from rotmem.memory.closeness import problem_key
from rotmem.memory.segment import segment
from rotmem.methods import focus
from rotmem.store import answers, graph, indexes, traces, vectors, work
from rotmem.store.database import Session
from rotmem.store.rows import Trace


@dataclass(frozen=True)
class Draft:
    """A trace that is fit to be stored."""

    trace: Trace
    steps: tuple[StepText, ...]


def draft(
    record: Record, source: str, level: Evidence, scope: str, solve_id: str | None = None
) -> Draft:
    steps = segment(record)
    if not steps:
        raise BadInput("the solution is empty or cut off; give a finished one")
    # An id must stay the same from release to release, or a file would be added twice.
    spaced = problem_key(re.sub(r"(?<=\S)[ \xa0]+", " ", record.problem))
    content = [spaced, record.solution, record.steps, record.thinking, record.answer, solve_id]
    content += [scope] if record.context else []
    trace = Trace(
        id="t_" + sha256(json.dumps(content).encode()).hexdigest()[:20],
        problem=record.problem,
        problem_key=scopes.key(scope, record.problem),
        scope=scope,
        record=as_row(record),
        answer=answer_of(record),
        sources=[source],
        evidence=level,
        solve_id=solve_id,
        type=label(record.type) if record.type else None,
        tags=[label(tag) for tag in record.tags],
        labelled=bool(record.type or record.tags),
    )
    return Draft(trace, steps)


def answer_of(record: Record) -> str | None:
    return record.answer or final_answer(record.worked, record.problem)


def checked(memory: Memory, record: Record, source: str, trusted: bool) -> Draft:
    """A record from outside, which may contradict itself."""
    if record.answer and memory.grader.contradicts(record.worked, record.answer, record.problem):
        raise BadInput(f"the solution contradicts its stated answer {record.answer[:80]}")
    level: Evidence = "strong" if record.answer or trusted else "weak"
    return draft(record, source, level, scopes.scope(record.context or ""))


@patiently
def ingest(memory: Memory, namespace: str, drafts: Sequence[Draft]) -> int:
    """All or none of them. Gives the number that were new."""
    embedder = memory.embedder
    unique: dict[str, Draft] = {}
    for one in drafts:
        unique.setdefault(one.trace.id, one)
    with memory.database.read(namespace) as session:
        known = traces.known(session, list(unique))
    new = [d for id, d in unique.items() if id not in known]
    embedded = embed(memory, namespace, embedder, new)
    with memory.database.change(namespace) as session:
        rows = [one.trace for one in unique.values()]
        added = store(memory, session, rows, embedder, embedded)
        evidence.reconcile(memory.grader.hurried, session, [row.problem_key for row in rows])
    return added


def store(
    memory: Memory,
    session: Session,
    rows: Sequence[Trace],
    embedder: Embedder,
    embedded: Sequence[graph.Embedded],
) -> int:
    ids = [row.id for row in rows]
    known = traces.known(session, ids)
    traces.add(session, rows)
    answers.add(session, [found for row in rows for found in evidence.of_trace(row)])
    work.add(session, "method", [row.id for row in rows if row.evidence == "strong"])
    work.add(session, "review", [id for id in ids if id not in known])
    # One that was forgotten since it was found to be a duplicate has no vectors yet.
    work.add(session, "index", _write(memory, session, ids, embedder, embedded)[1])
    return len(ids) - len(known)


def index(memory: Memory, namespace: str, ids: Sequence[str]) -> dict[str, int]:
    """Derives again the steps of active traces that have none."""
    embedder = memory.embedder
    with memory.database.read(namespace) as session:
        rows = traces.get(session, graph.unindexed(session, ids))
    drafts = [Draft(row, segment(row.received)) for row in rows]
    embedded = embed(memory, namespace, embedder, drafts)
    with memory.database.change(namespace) as session:
        return {"indexed": _write(memory, session, ids, embedder, embedded)[0]}


def link(memory: Memory, namespace: str, ids: Sequence[str]) -> dict[str, int]:
    settings = memory.settings.graph
    with memory.database.change(namespace) as session:
        graph.link(session, ids, settings.edge_threshold, settings.max_degree)
    return {"relinked": len(ids)}


def embed(
    memory: Memory, namespace: str, embedder: Embedder, drafts: Sequence[Draft]
) -> list[graph.Embedded]:
    """Outside any transaction. The namespace's indexes are then ready for them."""
    texts = [
        t for one in drafts for t in (focus(one.trace.problem), *(step.text for step in one.steps))
    ]
    made = iter(embedder.many(texts))
    with memory.database.read(namespace) as session:
        indexes.prepare(session, len(texts) - len(drafts))
    return [
        graph.Embedded(
            one.trace.id, one.trace.scope, next(made), one.steps, [next(made) for _ in one.steps]
        )
        for one in drafts
    ]


def label(text: str) -> str:
    return " ".join(text.casefold().split())


def _write(
    memory: Memory,
    session: Session,
    ids: Sequence[str],
    embedder: Embedder,
    embedded: Sequence[graph.Embedded],
) -> tuple[int, list[str]]:
    """How many of these traces got their steps, and those that still lack them."""
    vectors.require_embedder(session, embedder.name)
    lacking = set(graph.unindexed(session, ids))
    ready = [one for one in embedded if one.trace_id in lacking]
    written = [one.trace_id for one in ready]
    if ready:
        settings = memory.settings.graph
        graph.add(session, ready)
        graph.link(session, written, settings.edge_threshold, settings.max_degree)
    return len(ready), sorted(lacking.difference(written))
