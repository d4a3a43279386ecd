"""Reading a whole namespace out, and the writes that only a restore makes."""

from collections.abc import Generator, Iterable

from psycopg.rows import dict_row

from rotmem.store.database import Row, Session

FETCHED_ROWS = 16  # a row can hold megabytes
# Traces go oldest first, so that edges are rebuilt in the order in which they were made.
# Other kinds of work follow from what is restored.
SOURCES = {
    "solve": "solves WHERE namespace = {ns} ORDER BY created_at, id",
    "trace": "traces WHERE namespace = {ns} ORDER BY created_at, id",
    "proposal": "proposals WHERE namespace = {ns} ORDER BY shape, id",
    "spending": "spending WHERE namespace = {ns} ORDER BY day",
    "totals": "totals WHERE namespace = {ns} ORDER BY day, model, situation, way, bypass, declined",
    "pending": """(SELECT DISTINCT kind AS job, key FROM work WHERE namespace = {ns}
        AND kind IN ('learn', 'review', 'agree')) pending ORDER BY job, key""",
}


def rows(session: Session, kind: str, columns: Iterable[str]) -> Generator[Row]:
    """In a transaction."""
    source = SOURCES[kind].replace("{ns}", f"'{session.namespace}'")
    with session.connection.cursor(kind, row_factory=dict_row) as cursor:
        cursor.itersize = FETCHED_ROWS
        yield from cursor.execute(f"SELECT {', '.join(columns)} FROM {source}")


def add_proposal(session: Session, row: Row) -> bool:
    added = session.run(
        """INSERT INTO proposals (namespace, shape, members, text)
        SELECT {ns}, %(shape)s, %(members)s, %(text)s WHERE NOT EXISTS (
            SELECT FROM proposals WHERE namespace = {ns}
            AND shape = %(shape)s AND members = %(members)s AND text = %(text)s)""",
        **row,
    )
    return added.rowcount > 0


def add_spending(session: Session, row: Row) -> None:
    """The larger figure stands, as a sum would grow with each restore."""
    session.run(
        """INSERT INTO spending AS s VALUES ({ns}, %(day)s, %(input_tokens)s, %(output_tokens)s)
        ON CONFLICT (namespace, day) DO UPDATE SET
            input_tokens = greatest(s.input_tokens, excluded.input_tokens),
            output_tokens = greatest(s.output_tokens, excluded.output_tokens)""",
        **row,
    )


def add_pending(session: Session, row: Row) -> None:
    session.run(
        """INSERT INTO work (namespace, kind, key) SELECT {ns}, %(job)s, %(key)s WHERE NOT EXISTS (
            SELECT FROM work WHERE namespace = {ns} AND kind = %(job)s AND key = %(key)s)""",
        **row,
    )
