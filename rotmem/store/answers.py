"""Strong answers and rejections, and the families that are learned from them."""

from collections import Counter
from collections.abc import Sequence

from psycopg.types.json import Jsonb

from rotmem.store import work
from rotmem.store.database import Row, Session, columns_of
from rotmem.store.rows import Json, Stated, Statement, StoredFamily, Trace

FIELDS = columns_of(Statement).replace("origin", "coalesce(trace_id, solve_id) AS origin")
FIELDS = FIELDS.replace("of_trace", "trace_id IS NOT NULL AS of_trace")
MAX_REPEATS = 8  # of one statement by solves. More would say nothing, and slow its replay.


def add(session: Session, rows: Sequence[Statement]) -> None:
    columns = (
        "trace_id, solve_id, problem, problem_key, shape, answer, correct, replayed, repeatable"
    )
    said: Counter[tuple[object, ...]] = Counter()
    kept = []
    for row in rows:  # the statement below cannot see its own rows
        same = row.problem_key, row.answer, row.correct, row.replayed, row.repeatable
        said[same] += 1
        if row.of_trace or said[same] <= MAX_REPEATS:
            kept.append(row)
    if kept:
        session.run(
            f"""INSERT INTO answers (namespace, {columns}) SELECT {{ns}}, {columns}
            FROM jsonb_populate_recordset(NULL::answers, %(rows)s) new
            WHERE trace_id IS NOT NULL OR NOT EXISTS (
                SELECT FROM answers WHERE namespace = {{ns}} AND problem_key = new.problem_key
                AND (answer, correct, replayed, repeatable)
                    = (new.answer, new.correct, new.replayed, new.repeatable)
                OFFSET {MAX_REPEATS - 1})
            ON CONFLICT DO NOTHING""",
            rows=_json(kept),
        )


def _json(rows: Sequence[Statement]) -> Jsonb:
    return Jsonb(
        [vars(row) | {"trace_id" if row.of_trace else "solve_id": row.origin} for row in rows]
    )


def replace(session: Session, solve_id: str, rows: Sequence[Statement]) -> None:
    """Rows that are unchanged stay, and with them the plans that rest on them."""
    session.run(
        """DELETE FROM answers WHERE namespace = {ns} AND solve_id = %(id)s
        AND (answer, correct, replayed, repeatable) NOT IN (
            SELECT answer, correct, replayed, repeatable
            FROM jsonb_populate_recordset(NULL::answers, %(rows)s))
        """,
        id=solve_id,
        rows=_json(rows),
    )
    add(session, rows)


def of_problems(session: Session, keys: Sequence[str]) -> list[Stated]:
    """Each different statement about these problems, with how often and where it was first made."""
    return session.rows(
        Stated,
        """SELECT problem_key, answer, correct, replayed, repeatable, count(*) AS count,
                  (array_agg(coalesce(trace_id, solve_id) ORDER BY id))[1] AS origin
        FROM answers WHERE namespace = {ns} AND problem_key = ANY (%(keys)s)
        GROUP BY problem_key, answer, correct, replayed, repeatable""",
        keys=list(keys),
    )


def disputed(session: Session, count: int) -> dict[str, str]:
    """Problems, by key, whose strong statements may conflict; only grading can tell if they do."""
    rows = session.all(
        """SELECT problem_key, min(problem) AS problem FROM answers WHERE namespace = {ns}
        GROUP BY problem_key
        HAVING count(DISTINCT answer) FILTER (WHERE correct) > 1
            OR array_agg(answer) FILTER (WHERE correct)
               && array_agg(answer) FILTER (WHERE NOT correct)
        LIMIT %(count)s""",
        count=count,
    )
    return {row["problem_key"]: row["problem"] for row in rows}


def of_shape(session: Session, shape: str) -> list[Statement]:
    """Sorted here, as Postgres would read the whole table in the order of its key."""
    sql = f"SELECT {FIELDS} FROM answers WHERE namespace = {{ns}} AND shape = %(shape)s"
    return sorted(session.rows(Statement, sql, shape=shape), key=lambda row: row.id)


def unseen(session: Session, shape: str) -> list[Statement]:
    sql = (
        f"SELECT {FIELDS} FROM answers WHERE namespace = {{ns}} AND shape = %(shape)s AND NOT seen"
    )
    return session.rows(Statement, sql, shape=shape)


def mark_seen(session: Session, ids: Sequence[int]) -> None:
    sql = "UPDATE answers SET seen = true WHERE namespace = {ns} AND id = ANY (%(ids)s::bigint[])"
    session.run(sql, ids=list(ids))


def problems(session: Session, shape: str) -> list[str]:
    sql = "SELECT problem FROM answers WHERE namespace = {ns} AND shape = %(shape)s"
    return session.column(sql, shape=shape)


def tally(session: Session, shapes: Sequence[str]) -> list[Row]:
    """Each shape's answers, and how many of them its families have not seen."""
    return session.all(
        """SELECT shape, count(*), count(*) FILTER (WHERE NOT seen) AS fresh FROM answers
        WHERE namespace = {ns} AND shape = ANY (%(shapes)s) GROUP BY shape""",
        shapes=list(shapes),
    )


def note_steps(session: Session, solve_id: str) -> None:
    """A solve has become a trace. If its answer was weighed without steps, it is learned again."""
    session.run(
        """INSERT INTO work (namespace, kind, key) SELECT namespace, 'plan', shape FROM answers
        WHERE namespace = {ns} AND solve_id = %(id)s AND seen""",
        id=solve_id,
    )


def shared_shapes(session: Session, shapes: Sequence[str]) -> list[str]:
    return session.column(
        """SELECT given.shape FROM unnest(%(shapes)s::text[]) AS given (shape) WHERE EXISTS (
            SELECT FROM answers WHERE namespace = {ns} AND shape = given.shape OFFSET 1)""",
        shapes=list(shapes),
    )


def solutions(session: Session, shape: str, count: int) -> list[Trace]:
    """Some worked solutions of a shape; active traces first."""
    columns = columns_of(Trace)
    return session.rows(
        Trace,
        f"""SELECT t.* FROM (
            SELECT id, trace_id, solve_id FROM answers
            WHERE namespace = {{ns}} AND shape = %(shape)s AND correct AND NOT replayed
        ) a CROSS JOIN LATERAL (
            SELECT {columns} FROM traces WHERE namespace = {{ns}} AND id = a.trace_id UNION ALL
            SELECT {columns} FROM traces WHERE namespace = {{ns}} AND solve_id = a.solve_id
        ) t WHERE t.state <> 'contradicted' ORDER BY t.state <> 'active', a.id LIMIT %(count)s""",
        shape=shape,
        count=count,
    )


def replies(session: Session, shape: str) -> dict[str, str]:
    """The verified reply behind each answer of a shape, by its origin."""
    rows = session.all(
        """SELECT coalesce(trace_id, solve_id) AS origin, coalesce(
            (SELECT record->>'solution' FROM traces WHERE namespace = {ns} AND id = a.trace_id),
            (SELECT text FROM solves
             WHERE namespace = {ns} AND id = a.solve_id AND verdict = 'right')) AS reply
        FROM answers a WHERE namespace = {ns} AND shape = %(shape)s AND correct""",
        shape=shape,
    )
    return {row["origin"]: row["reply"] for row in rows if row["reply"]}


def worth_reading(session: Session, keys: Sequence[str], shapes: Sequence[str]) -> set[str]:
    """The problems of which anything is stated, and the shapes that have a plan. Most have none."""
    return set(
        session.column(
            """SELECT key FROM unnest(%(keys)s::text[]) AS given (key) WHERE EXISTS (
                SELECT FROM answers WHERE namespace = {ns} AND problem_key = key OFFSET 0)
            UNION ALL SELECT key FROM unnest(%(shapes)s::text[]) AS given (key) WHERE EXISTS (
                SELECT FROM families WHERE namespace = {ns} AND shape = key AND state <> 'unproven'
                OFFSET 0)""",
            keys=list(keys),
            shapes=list(shapes),
        )
    )


def for_replay(
    session: Session, shape: str, problem: str = ""
) -> tuple[list[tuple[int, Json]], list[Statement]]:
    """A shape's proven and revoked families, and the answers that they have not seen.

    Of those for text, only the ones that start as `problem` does.
    """
    (row,) = session.all(
        f"""WITH learned AS (
            SELECT position, body FROM families
            WHERE namespace = {{ns}} AND shape = %(shape)s AND state <> 'unproven'
              AND starts_with(%(problem)s, coalesce(body#>>'{{template,asked,0}}', ''))
        ) SELECT (SELECT jsonb_agg(learned ORDER BY position) FROM learned) AS families, (
            SELECT jsonb_agg(a) FROM (
                SELECT {FIELDS} FROM answers WHERE namespace = {{ns}} AND shape = %(shape)s
                AND NOT seen AND EXISTS (TABLE learned)
            ) a) AS fresh""",
        shape=shape,
        problem=problem,
    )
    learned = [(one["position"], one["body"]) for one in row["families"] or ()]
    return learned, [Statement(**one) for one in row["fresh"] or ()]


def families(session: Session, shape: str) -> list[StoredFamily]:
    return session.rows(
        StoredFamily,
        f"""SELECT {columns_of(StoredFamily)} FROM families
        WHERE namespace = {{ns}} AND shape = %(shape)s ORDER BY position""",
        shape=shape,
    )


def with_families(session: Session, shapes: Sequence[str]) -> list[str]:
    sql = "SELECT DISTINCT shape FROM families WHERE namespace = {ns} AND shape = ANY (%(shapes)s)"
    return session.column(sql, shapes=list(shapes))


def count_proven(session: Session, shape: str) -> int:
    sql = """SELECT count(*) FROM families
        WHERE namespace = {ns} AND shape = %(shape)s AND state = 'proven'"""
    return int(session.value(sql, shape=shape))


def save_families(
    session: Session, shape: str, seen: Sequence[int], rows: Sequence[StoredFamily]
) -> None:
    """If an answer that they rest on has gone, nothing is saved and the shape is queued anew."""
    values = {"shape": shape, "seen": list(seen)}
    ours = "namespace = {ns} AND shape = %(shape)s"
    present = set(session.column(f"SELECT id FROM answers WHERE {ours}", shape=shape))
    if not present.issuperset(seen):
        return work.add(session, "plan", [shape])
    session.run(
        f"""UPDATE answers SET seen = NOT seen
        WHERE {ours} AND seen <> (id IN (SELECT unnest(%(seen)s::bigint[])))""",
        **values,
    )
    session.run(f"DELETE FROM families WHERE {ours}", shape=shape)
    session.run(
        """INSERT INTO families SELECT {ns}, %(shape)s, position, state, body, members
        FROM jsonb_populate_recordset(NULL::families, %(rows)s)""",
        shape=shape,
        rows=Jsonb([vars(row) for row in rows]),
    )


def proposals(session: Session, shape: str) -> list[Row]:
    sql = "SELECT members, text FROM proposals WHERE namespace = {ns} AND shape = %(shape)s"
    return session.all(sql, shape=shape)


def propose(session: Session, shape: str, members: int, text: str) -> None:
    session.run(
        """INSERT INTO proposals (namespace, shape, members, text)
        VALUES ({ns}, %(shape)s, %(members)s, %(text)s)""",
        shape=shape,
        members=members,
        text=text,
    )
