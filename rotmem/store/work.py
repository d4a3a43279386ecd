"""Pending work. It is queued in the transaction that causes it, and removed once it is done."""

from collections.abc import Sequence

from rotmem.store.database import Row, Session

MAX_FAILURES = 3  # then the item is set aside
IDLE_KINDS = (
    "agree",
    "propose",
    "compile",
    "calibrate",
)  # they spend tokens, so they may never be run


def add(session: Session, kind: str, keys: Sequence[str]) -> None:
    if keys:
        session.run(
            """INSERT INTO work (namespace, kind, key)
            SELECT {ns}, %(kind)s, unnest(%(keys)s::text[])""",
            kind=kind,
            keys=list(keys),
        )


def waiting(session: Session, namespace: str | None) -> list[Row]:
    """In a namespace or in all: the kinds that have work, each with its last item."""
    return session.all(
        f"""SELECT namespace, kind, max(id) AS last FROM work WHERE failures < {MAX_FAILURES}
        {"AND namespace = %(namespace)s" if namespace else ""} GROUP BY namespace, kind""",
        namespace=namespace,
    )


def take(session: Session, kind: str, after: int, last: int, count: int) -> tuple[int, list[Row]]:
    """The place reached, and the next keys, each with all the ids under which it is queued."""
    rows = session.all(
        f"""WITH next AS (
            SELECT id, key FROM work WHERE namespace = {{ns}} AND kind = %(kind)s
            AND id > %(after)s AND id <= %(last)s AND failures < {MAX_FAILURES}
            ORDER BY id LIMIT %(count)s
        ) SELECT key, max(id) AS reached, ARRAY(
            SELECT id FROM work WHERE namespace = {{ns}} AND kind = %(kind)s AND key = next.key
        ) AS ids FROM next GROUP BY key ORDER BY min(id)""",
        kind=kind,
        after=after,
        last=last,
        count=count,
    )
    return max((row["reached"] for row in rows), default=last), rows


def finish(session: Session, kind: str, ids: Sequence[int]) -> None:
    session.run(
        """DELETE FROM work
        WHERE namespace = {ns} AND kind = %(kind)s AND id = ANY (%(ids)s::int8[])""",
        kind=kind,
        ids=list(ids),
    )


def fail(session: Session, kind: str, ids: Sequence[int], error: str) -> None:
    session.run(
        """UPDATE work SET failures = failures + 1, error = %(error)s
        WHERE namespace = {ns} AND kind = %(kind)s AND id = ANY (%(ids)s::int8[])""",
        kind=kind,
        ids=list(ids),
        error=error,
    )


def retry(session: Session) -> None:
    session.run("UPDATE work SET failures = 0 WHERE namespace = {ns} AND failures > 0")


def backlog(session: Session) -> dict[str, int]:
    rows = session.all(
        f"""SELECT kind, count(*) FROM work WHERE namespace = {{ns}} AND failures < {MAX_FAILURES}
        GROUP BY kind"""
    )
    return {row["kind"]: row["count"] for row in rows}


def counts(session: Session) -> list[Row]:
    """In every namespace."""
    return session.all(
        f"""SELECT namespace, kind, count(*) FILTER (WHERE failures < {MAX_FAILURES}) AS pending,
                   count(*) FILTER (WHERE failures >= {MAX_FAILURES}) AS set_aside
        FROM work GROUP BY namespace, kind"""
    )


def set_aside(session: Session) -> list[Row]:
    return session.all(
        f"""SELECT DISTINCT kind, key, error FROM work
        WHERE namespace = {{ns}} AND failures >= {MAX_FAILURES} LIMIT 100"""
    )
