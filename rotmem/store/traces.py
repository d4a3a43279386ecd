"""Traces as received, with their standing."""

from collections.abc import Sequence

from psycopg.types.json import Jsonb

from rotmem.store import graph, work
from rotmem.store.database import Row, Session, columns_of
from rotmem.store.rows import Trace

SELECT = f"SELECT {columns_of(Trace)} FROM traces WHERE namespace = {{ns}}"


def known(session: Session, ids: Sequence[str]) -> set[str]:
    sql = "SELECT id FROM traces WHERE namespace = {ns} AND id = ANY (%(ids)s)"
    return set(session.column(sql, ids=list(ids)))


def add(session: Session, rows: Sequence[Trace]) -> None:
    """A trace that is already here gains the new source, and the stronger evidence."""
    session.run(
        """INSERT INTO traces AS t
        SELECT (jsonb_populate_record(NULL::traces, jsonb_build_object(
            'namespace', {ns}, 'created_at', clock_timestamp()) || row)).*
        FROM jsonb_array_elements(%(rows)s) row
        ON CONFLICT (namespace, id) DO UPDATE SET
            sources = t.sources || ARRAY(SELECT unnest(excluded.sources) EXCEPT
                                         SELECT unnest(t.sources)),
            evidence = CASE t.evidence WHEN 'strong' THEN t.evidence ELSE excluded.evidence END,
            solve_id = CASE WHEN excluded.solve_id IS NOT NULL THEN t.solve_id END
        WHERE NOT t.sources @> excluded.sources
           OR (t.evidence = 'weak' AND excluded.evidence = 'strong')""",
        rows=Jsonb([{k: v for k, v in vars(row).items() if v is not None} for row in rows]),
    )


def get(session: Session, ids: Sequence[str]) -> list[Trace]:
    return session.rows(Trace, f"{SELECT} AND id = ANY (%(ids)s)", ids=list(ids))


def of_problems(session: Session, keys: Sequence[str]) -> list[Trace]:
    """Without their records, which can be long."""
    sql = SELECT.replace("record", "'{}'::jsonb AS record")
    return session.rows(Trace, f"{sql} AND problem_key = ANY (%(keys)s)", keys=list(keys))


def of_solves(session: Session, solve_ids: Sequence[str]) -> list[Trace]:
    return session.rows(Trace, f"{SELECT} AND solve_id = ANY (%(ids)s)", ids=list(solve_ids))


def sample(
    session: Session,
    count: int,
    seed: int = 0,
    strong: bool = False,
    scopes: Sequence[str] | None = None,
) -> list[Trace]:
    """Ids are digests, so those that follow a seeded one are a fair and repeatable sample."""
    usable = SELECT.replace("record", "jsonb_build_object('context', record->'context') AS record")
    return session.rows(
        Trace,
        f"""WITH start AS (SELECT 't_' || md5(%(seed)s::text) AS id), usable AS NOT MATERIALIZED (
            {usable} AND coalesce(scope = ANY (%(scopes)s::text[]), true)
            AND (NOT %(strong)s OR (evidence = 'strong' AND answer <> '' AND state = 'active')))
        (SELECT * FROM usable WHERE id >= (TABLE start) ORDER BY id LIMIT %(count)s) UNION ALL
        (SELECT * FROM usable WHERE id < (TABLE start) ORDER BY id LIMIT %(count)s)
        LIMIT %(count)s""",
        count=count,
        seed=seed,
        strong=strong,
        scopes=scopes and list(scopes),
    )


def owners_scopes(session: Session) -> list[str]:
    """The empty one, and one for each context that ingested traces name."""
    sql = "SELECT DISTINCT scope FROM problems WHERE namespace = {ns} AND right(scope, 1) = '/'"
    return ["", *session.column(sql)]


def set_state(session: Session, ids: Sequence[str], state: str) -> None:
    if not ids:
        return
    session.run(
        "UPDATE traces SET state = %(state)s WHERE namespace = {ns} AND id = ANY (%(ids)s)",
        ids=list(ids),
        state=state,
    )
    if state == "active":
        work.add(session, "index", ids)
    else:
        graph.remove(session, ids)


def label(session: Session, id: str, type: str | None, tags: Sequence[str]) -> bool:
    """Whether anything changed."""
    changed = session.run(
        """UPDATE traces SET type = %(type)s, tags = %(tags)s
        WHERE namespace = {ns} AND id = %(id)s AND NOT labelled
          AND (type, tags) IS DISTINCT FROM (%(type)s::text, %(tags)s::text[])""",
        id=id,
        type=type,
        tags=list(tags),
    )
    return changed.rowcount > 0


def score(session: Session, ids: Sequence[str], credits: int, debits: int) -> list[Trace]:
    return session.rows(
        Trace,
        f"""UPDATE traces SET credits = greatest(0, credits + %(credits)s),
                              debits = greatest(0, debits + %(debits)s)
        WHERE namespace = {{ns}} AND id = ANY (%(ids)s) RETURNING {columns_of(Trace)}""",
        ids=list(ids),
        credits=credits,
        debits=debits,
    )


def drop_source(session: Session, source: str) -> tuple[int, list[str]]:
    """How many traces came from `source`, and those that came from nowhere else.

    One that stays and was strong on trust alone becomes weak: the trust may be this import's.
    """
    rows = session.all(
        """UPDATE traces SET sources = array_remove(sources, %(source)s), evidence = CASE
            WHEN solve_id IS NULL AND record->>'answer' IS NULL THEN 'weak' ELSE evidence END
        WHERE namespace = {ns} AND %(source)s = ANY (sources) RETURNING id, sources, evidence""",
        source=source,
    )
    session.run(
        "DELETE FROM answers WHERE namespace = {ns} AND trace_id = ANY (%(ids)s)",
        ids=[row["id"] for row in rows if row["evidence"] == "weak"],
    )
    return len(rows), [row["id"] for row in rows if not row["sources"]]


def sources(session: Session) -> list[Row]:
    return session.all(
        """SELECT source, count(*) AS traces FROM traces, unnest(sources) source
        WHERE namespace = {ns} GROUP BY source ORDER BY 2 DESC, 1 LIMIT 100"""
    )


def erase(session: Session, ids: Sequence[str]) -> None:
    """Labels that others may have taken from these go too, and are voted on again."""
    bereft = session.column(
        """WITH gone AS (
            SELECT array_agg(DISTINCT type) AS types, array_agg(DISTINCT tag) AS tags
            FROM traces LEFT JOIN unnest(tags) tag ON true
            WHERE namespace = {ns} AND id = ANY (%(ids)s) AND labelled HAVING count(*) > 0
        ) UPDATE traces t SET type = NULL, tags = '{}' FROM gone
        WHERE namespace = {ns} AND NOT labelled AND (type = ANY (types) OR t.tags && gone.tags)
        RETURNING id""",
        ids=list(ids),
    )
    work.add(session, "review", bereft)
    graph.remove(session, ids)
    for table, column in (("answers", "trace_id"), ("traces", "id")):
        session.run(
            f"DELETE FROM {table} WHERE namespace = {{ns}} AND {column} = ANY (%(ids)s)",
            ids=list(ids),
        )


def outlined(session: Session, ids: Sequence[str]) -> list[Trace]:
    """Those that came with both steps and a solution."""
    both = "record->>'solution' <> '' AND record->'steps' <> '[]'"
    return session.rows(Trace, f"{SELECT} AND id = ANY (%(ids)s) AND {both}", ids=list(ids))
