"""Writing what is derived from traces: vectors, steps and edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pgvector import HalfVector

from rotmem.domain import StepText
from rotmem.store import search, work
from rotmem.store.database import Session, statement

LINK_EF_SEARCH = 20  # a missed edge costs little, and linking is a large part of ingest


@dataclass(frozen=True)
class Embedded:
    trace_id: str
    scope: str
    problem: Any
    steps: Sequence[StepText]
    vectors: Sequence[Any]


def unindexed(session: Session, trace_ids: Sequence[str]) -> list[str]:
    return session.column(
        """SELECT id FROM traces t
        WHERE namespace = {ns} AND id = ANY (%(ids)s) AND state = 'active' AND NOT EXISTS (
            SELECT FROM problems WHERE namespace = {ns} AND trace_id = t.id OFFSET 0)""",
        ids=list(trace_ids),
    )


def add(session: Session, traces: Sequence[Embedded]) -> None:
    """Vectors, steps and sequential edges."""
    session.copy(
        "problems",
        {"trace_id": "text", "scope": "text", "embedding": "halfvec"},
        ((trace.trace_id, trace.scope, HalfVector(trace.problem)) for trace in traces),
    )
    session.copy(
        "steps",
        {
            "trace_id": "text",
            "scope": "text",
            "position": "int4",
            "text": "text",
            "abstract": "text",
            "embedding": "halfvec",
        },
        (
            (trace.trace_id, trace.scope, position, step.text, step.abstract, HalfVector(vector))
            for trace in traces
            for position, (step, vector) in enumerate(zip(trace.steps, trace.vectors, strict=True))
        ),
    )
    session.run(
        """INSERT INTO edges (namespace, source, target, sequential, weight)
        SELECT {ns}, id, next, true, 1 FROM (
            SELECT id, lead(id) OVER (PARTITION BY trace_id ORDER BY position) AS next FROM steps
            WHERE namespace = {ns} AND trace_id = ANY (%(ids)s)
        ) pairs WHERE next IS NOT NULL""",
        ids=[trace.trace_id for trace in traces],
    )


def link(session: Session, trace_ids: Sequence[str], threshold: float, degree: int) -> None:
    session.run(f"SET LOCAL hnsw.ef_search = {min(1000, max(LINK_EF_SEARCH, 2 * degree)):d}")
    groups = session.all(
        """SELECT scope, array_agg(trace_id) AS ids FROM problems
        WHERE namespace = {ns} AND trace_id = ANY (%(ids)s) GROUP BY scope""",
        ids=list(trace_ids),
    )
    for group in groups:
        sql = search.within(session, statement("link"), group["scope"])
        values = {"threshold": threshold, "degree": degree, "scopes": [group["scope"]]}
        gained = session.column(sql, traces=group["ids"], **values)
        session.run(statement("trim"), steps=gained, degree=degree)


def remove(session: Session, trace_ids: Sequence[str]) -> None:
    """Takes traces out of recall, and queues those that lose edges by it to be linked again."""
    ids = list(trace_ids)
    steps = session.column(
        "SELECT id FROM steps WHERE namespace = {ns} AND trace_id = ANY (%(ids)s)", ids=ids
    )
    bereft = session.column(
        """WITH gone AS (
            DELETE FROM edges WHERE namespace = {ns} AND target = ANY (%(steps)s::bigint[])
            RETURNING source
        ) SELECT DISTINCT (SELECT trace_id FROM steps WHERE namespace = {ns} AND id = source)
        FROM gone""",
        steps=steps,
    )
    # Whole statements, where the cascade would take one a step.
    session.run(
        "DELETE FROM edges WHERE namespace = {ns} AND source = ANY (%(steps)s::bigint[])",
        steps=steps,
    )
    for table in ("steps", "problems"):
        session.run(
            f"DELETE FROM {table} WHERE namespace = {{ns}} AND trace_id = ANY (%(ids)s)", ids=ids
        )
    work.add(session, "link", sorted(set(bereft) - set(ids)))


def sizes(session: Session) -> dict[str, int]:
    rows = session.all("SELECT name, count FROM sizes WHERE namespace = {ns}")
    return {"traces": 0, "steps": 0, "edges": 0} | {row["name"]: row["count"] for row in rows}


def erase_namespace(session: Session) -> dict[str, int]:
    tables = """edges steps problems methods answers families proposals traces solves totals
        spending work sizes"""
    counts = {
        table: session.run(f"DELETE FROM {table} WHERE namespace = {{ns}}").rowcount
        for table in tables.split()
    }
    return {table: counts[table] for table in ("traces", "solves")}
