"""Reading the graph: nearest problems, the paper's entry, and the walk."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pgvector import HalfVector

from rotmem.domain import Step
from rotmem.store import vectors
from rotmem.store.database import Row, Session, statement
from rotmem.store.rows import Neighbour

Form = Literal["text", "abstract"]
Scopes = Sequence[str] | None

# Under a filter that leaves fewer traces, HNSW would pass over most of what it finds and can give
# up early, while an exact search of them is quick.
EXACT_TRACES = 5000
EXACT_PROBLEMS = 512
IN_SCOPES = "scope = ANY (%(scopes)s::text[])"
FEW = f"""%(narrow)s AND NOT EXISTS (
    SELECT FROM problems WHERE namespace = {{ns}} AND {IN_SCOPES} OFFSET {EXACT_PROBLEMS})"""
# Written so that no index serves it, as a search by HNSW must not be planned as one by scope.
VISIBLE = f"coalesce({IN_SCOPES}, true)"
# How many candidates HNSW keeps. A larger graph needs more of them to find the true nearest as
# often, and even a small one needs enough to see past a cluster of near-copies.
LEAST_EFFORT = "56"
EFFORT = """least(600, greatest({least}, (
    SELECT {scale} * count ^ 0.6::float8 FROM sizes WHERE namespace = {{ns}} AND name = 'steps'
)))::int"""
PROBLEM_EFFORT, STEP_EFFORT = (EFFORT.format(least=LEAST_EFFORT, scale=n) for n in (0.08, 0.125))
ENTRY = statement("entry").replace("{effort}", STEP_EFFORT)
NEAREST = statement("nearest").replace("{few}", FEW).replace("{visible}", VISIBLE)


@dataclass(frozen=True)
class Entry:
    """A query for the id of the step at which a walk starts."""

    sql: str
    values: dict[str, Any]


@dataclass(frozen=True)
class Rule:
    """How a walk picks its next step and when it stops."""

    max_steps: int
    min_reward: float = float("-inf")
    crossing: bool = True


def within(session: Session, sql: str, scope: str) -> str:
    """A search of one scope. It is exact where that holds little."""
    few = bool(scope) and session.value(f"SELECT {FEW}", narrow=True, scopes=[scope])
    return sql.replace("{visible}", IN_SCOPES if few else VISIBLE).replace("{exact}", "+ 0" * few)


def nearest(
    session: Session,
    query: Any,
    count: int,
    scopes: Scopes,
    named: Sequence[str] = (),
    effort: str = PROBLEM_EFFORT,
    embedder: str | None = None,
) -> list[Neighbour]:
    """Nearest first, and after them the traces that are named. `embedder` made the query."""
    found = session.rows(
        Neighbour,
        NEAREST.replace("{effort}", effort),
        query=HalfVector(query),
        count=count,
        scopes=scopes and list(scopes),
        narrow=any(scopes or ()),
        named=list(named),
        embedder=embedder,
    )
    if embedder and not found:
        vectors.require_embedder(session, embedder)
    return found


def neighbours(session: Session, trace_id: str, count: int) -> list[Neighbour]:
    """The traces of its scope nearest to a stored one, itself among them; none unless it is active.

    Its own links lead to them, so the search needs no more effort in a larger graph.
    """
    sql = "SELECT embedding, scope FROM problems WHERE namespace = {ns} AND trace_id = %(id)s"
    own = session.one(sql, id=trace_id)
    if own is None:
        return []
    return nearest(session, own["embedding"].to_numpy(), count, [own["scope"]], (), LEAST_EFFORT)


def first_step(trace_id: str) -> Entry:
    sql = "SELECT id FROM steps WHERE namespace = {ns} AND trace_id = %(id)s AND position = 0"
    return Entry(sql, {"id": trace_id})


def papers_entry(
    session: Session,
    weight: float,
    scopes: Scopes,
    type: str | None = None,
    tags: Sequence[str] = (),
) -> Entry:
    """Among traces of this type that share a tag with these."""
    values: dict[str, Any] = {"weight": weight, "type": type, "tags": list(tags)}
    values["scopes"] = scopes and list(scopes)
    tests = [t for t, on in (("type = %(type)s", type), ("tags && %(tags)s::text[]", tags)) if on]
    if not tests:
        return Entry(ENTRY.replace("{filter}", VISIBLE), values)
    labelled = "FROM traces WHERE namespace = {ns} AND " + " AND ".join(tests)
    few = session.column(f"SELECT id {labelled} LIMIT {EXACT_TRACES + 1}", **values)
    if len(few) <= EXACT_TRACES:
        return Entry(statement("exact_entry").replace("{visible}", VISIBLE), values | {"few": few})
    condition = f"{VISIBLE} AND EXISTS (SELECT {labelled} AND id = s.trace_id OFFSET 0)"
    return Entry(ENTRY.replace("{filter}", condition), values)


def walk(
    session: Session, query: Any, entry: Entry, rule: Rule, form: Form, excluded: Sequence[str] = ()
) -> list[Step]:
    """Entry and walk, as one statement."""
    sql = statement("walk").replace("{entry}", entry.sql).replace("{form}", form)
    values = entry.values | vars(rule)
    return session.rows(Step, sql, query=HalfVector(query), excluded=list(excluded), **values)


def whole(session: Session, query: Any, trace_ids: Sequence[str]) -> list[Step]:
    """Every step of these traces, each trace's in order."""
    return session.rows(
        Step,
        """SELECT id, trace_id, position, text, -(embedding <#> %(query)b) AS score,
            CASE position WHEN 0 THEN 'entry' ELSE 'sequential' END AS via,
            (SELECT sources[1] FROM traces WHERE namespace = {ns} AND id = trace_id) AS source
        FROM steps WHERE namespace = {ns} AND trace_id = ANY (%(ids)s)
        ORDER BY trace_id, position""",
        query=HalfVector(query),
        ids=list(trace_ids),
    )


def steps_of(session: Session, trace_ids: Sequence[str]) -> list[Row]:
    return session.all(
        """SELECT id, trace_id, position, text, abstract FROM steps
        WHERE namespace = {ns} AND trace_id = ANY (%(ids)s) ORDER BY trace_id, position""",
        ids=list(trace_ids),
    )


def edges_from(session: Session, step_ids: Sequence[int]) -> list[Row]:
    """Each edge that leaves these steps, with the step that it reaches."""
    return session.all(
        """SELECT e.source, e.target, e.sequential, e.weight, s.trace_id, s.position, s.text
        FROM edges e JOIN steps s ON s.namespace = {ns} AND s.id = e.target
        WHERE e.namespace = {ns} AND e.source = ANY (%(ids)s::bigint[])""",
        ids=list(step_ids),
    )
