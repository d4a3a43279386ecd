"""Which version of the rules made the derived data, and making it again."""

from collections.abc import Iterator

from rotmem.store.database import Session, columns_of
from rotmem.store.rows import StoredSolve, Trace

PAGE = 500


def adopt(session: Session, version: int) -> None:
    """In every namespace, drops what other rules derived and queues it to be derived again."""
    if session.value("SELECT version FROM derivation WHERE single") == version:
        return
    session.run("LOCK TABLE derivation")
    if session.value("SELECT version FROM derivation WHERE single") == version:
        return  # another daemon was first
    session.run("TRUNCATE answers, families, methods")  # fires no trigger, so proposals stay
    session.run(
        """INSERT INTO work (namespace, kind, key)
        SELECT namespace, 'reread', '' FROM (
            SELECT namespace FROM traces UNION SELECT namespace FROM solves) used
        UNION ALL SELECT namespace, 'rebuild', id FROM traces"""
    )
    session.run(
        """INSERT INTO derivation (version) VALUES (%(version)s)
        ON CONFLICT (single) DO UPDATE SET version = excluded.version""",
        version=version,
    )


def pages[T: (Trace, StoredSolve)](session: Session, kind: type[T]) -> Iterator[list[T]]:
    """Every trace, or every solve that kept its text."""
    table, after = "traces" if kind is Trace else "solves", ""
    while page := session.rows(
        kind,
        f"""SELECT {columns_of(kind)} FROM {table} WHERE namespace = {{ns}} AND id > %(after)s
        AND problem IS NOT NULL ORDER BY id LIMIT {PAGE}""",
        after=after,
    ):
        yield page
        after = page[-1].id


def correct(session: Session, id: str, problem_key: str, answer: str | None) -> None:
    session.run(
        """UPDATE traces SET problem_key = %(key)s, answer = %(answer)s
        WHERE namespace = {ns} AND id = %(id)s""",
        id=id,
        key=problem_key,
        answer=answer,
    )


def drop_orphaned_proposals(session: Session) -> None:
    session.run(
        """DELETE FROM proposals p WHERE namespace = {ns}
        AND NOT EXISTS (SELECT FROM answers WHERE namespace = {ns} AND shape = p.shape)"""
    )
