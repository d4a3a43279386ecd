"""The method of each trace."""

from collections.abc import Sequence

from psycopg.types.json import Jsonb

from rotmem.store.database import Row, Session, columns_of
from rotmem.store.rows import Json, Trace


def save(session: Session, rows: Sequence[tuple[str, str | None, Json | None]]) -> None:
    """Each is a trace's id, a key and a body. A changed row gets a new id, as a new one does."""
    session.run(
        """INSERT INTO methods (namespace, trace_id, scope, key, body)
        SELECT {ns}, t.id, t.scope, given->>1, nullif(given->2, 'null')
        FROM jsonb_array_elements(%(rows)s) given
        JOIN traces t ON t.namespace = {ns} AND t.id = given->>0
        ON CONFLICT (namespace, trace_id)
        DO UPDATE SET id = DEFAULT, key = excluded.key, body = excluded.body""",
        rows=Jsonb(list(rows)),
    )


def with_traces(session: Session, ids: Sequence[str]) -> dict[str, tuple[Trace, Json]]:
    rows = session.all(
        f"""SELECT {columns_of(Trace)}, (
            SELECT body FROM methods WHERE namespace = {{ns}} AND trace_id = t.id) AS body
        FROM traces t WHERE namespace = {{ns}} AND id = ANY (%(ids)s)""",
        ids=list(ids),
    )
    return {row["id"]: (Trace(**row), body) for row in rows if (body := row.pop("body"))}


def sharing(session: Session, key: str, count: int) -> list[str]:
    sql = "SELECT trace_id FROM methods WHERE namespace = {ns} AND key = %(key)s LIMIT %(count)s"
    return session.column(sql, key=key, count=count)


def latest(session: Session, scope: str) -> int:
    """A number that grows when one of a scope's methods is added or changed."""
    sql = """SELECT id FROM methods WHERE namespace = {ns} AND scope = %(scope)s
        ORDER BY id DESC LIMIT 1"""
    return int(session.value(sql, scope=scope) or 0)


def entries(
    session: Session, scope: str, count: int
) -> list[tuple[str, str, str, list[list[str]]]]:
    """The latest active traces that have a method: id, key, problem and copied values."""
    rows = session.all(
        """SELECT t.id, m.key, t.problem, m.body->'copied' AS copied
        FROM methods m CROSS JOIN LATERAL (
            SELECT id, problem, state FROM traces
            WHERE namespace = {ns} AND id = m.trace_id OFFSET 0
        ) t WHERE m.namespace = {ns} AND m.scope = %(scope)s AND m.key IS NOT NULL
          AND t.state = 'active'
        ORDER BY m.id DESC LIMIT %(count)s""",
        scope=scope,
        count=count,
    )
    return [(row["id"], row["key"], row["problem"], row["copied"]) for row in rows]


def recurrence(session: Session) -> Row:
    """A method recurs if another problem has it. Samples of one problem count once."""
    return session.all(
        """SELECT count(*) AS methods, coalesce(sum(problems), 0)::int AS with_method,
                  coalesce(sum(problems) FILTER (WHERE problems > 1), 0)::int AS by_method
        FROM (SELECT count(DISTINCT (
                  SELECT problem_key FROM traces WHERE namespace = {ns} AND id = m.trace_id
              )) AS problems
              FROM methods m WHERE namespace = {ns} AND key IS NOT NULL GROUP BY key) each_method"""
    )[0]


def note_compiled(session: Session, id: str, draft: str) -> None:
    sql = "UPDATE traces SET compiled = %(draft)s WHERE namespace = {ns} AND id = %(id)s"
    session.run(sql, id=id, draft=draft)
