"""The record of every solve."""

from collections.abc import Sequence

from psycopg.types.json import Jsonb

from rotmem.domain import INGESTED
from rotmem.store.database import Session, columns_of
from rotmem.store.rows import StoredSolve, Tally

COLUMNS = columns_of(StoredSolve)


def add(session: Session, solve: StoredSolve) -> bool:
    """False when it is already here."""
    values = COLUMNS.replace("created_at", "coalesce(created_at, clock_timestamp())")
    added = session.run(
        f"""INSERT INTO solves (namespace, {COLUMNS}) SELECT {{ns}}, {values}
        FROM jsonb_populate_record(NULL::solves, %(row)s) ON CONFLICT DO NOTHING""",
        row=Jsonb(vars(solve)),
    )
    return added.rowcount > 0


def get(session: Session, ids: Sequence[str]) -> list[StoredSolve]:
    sql = f"SELECT {COLUMNS} FROM solves WHERE namespace = {{ns}} AND id = ANY (%(ids)s)"
    return session.rows(StoredSolve, sql, ids=list(ids))


def update(session: Session, id: str, **values: object) -> StoredSolve | None:
    changes = ", ".join(f"{column} = %({column})s" for column in values)
    sql = (
        f"UPDATE solves SET {changes} WHERE namespace = {{ns}} AND id = %(id)s RETURNING {COLUMNS}"
    )
    return next(iter(session.rows(StoredSolve, sql, id=id, **values)), None)


def erase(session: Session, ids: Sequence[str]) -> int:
    sql = "DELETE FROM solves WHERE namespace = {ns} AND id = ANY (%(ids)s)"
    return session.run(sql, ids=list(ids)).rowcount


def blank_copies(session: Session, origins: Sequence[str]) -> list[StoredSolve]:
    """Takes the text from replies that were made from these, and leaves their counts.

    A record's replay has the same problem too. A plan's answer stays where a verdict rejects it,
    or forgetting a trace would prove the plan again.
    """
    return session.rows(
        StoredSolve,
        f"""UPDATE solves s SET wording_of = NULL, thinking = NULL,
            text = CASE WHEN NOT whole THEN '' END,
            answer = CASE WHEN NOT whole AND verdict = 'wrong' THEN answer END,
            problem = CASE WHEN NOT whole THEN problem END,
            expected = CASE WHEN NOT whole THEN expected END
        FROM (SELECT id AS copy,
                     problem IS NULL OR way = '{INGESTED}'
                     OR (way = 'replay' AND guides[1] = wording_of) AS whole
              FROM solves WHERE namespace = {{ns}} AND wording_of = ANY (%(ids)s)) copies
        WHERE namespace = {{ns}} AND id = copy RETURNING {COLUMNS}""",
        ids=list(origins),
    )


def tallies(
    session: Session, model: str, situation: str, ways: Sequence[str], window: int
) -> list[Tally]:
    """Each way's latest strong verdicts among the solves for which `auto` chose."""
    # What a declined draft leaves to another way is harder than the rest, so it is judged apart.
    # So is a calibration's draft, which is scored even if it would not have been shown.
    condition = """strong AND situation = %(among)s AND CASE WHEN origin = 'calibration'
        THEN way <> 'adapt' ELSE draft IS NULL OR way = 'adapt' END"""
    return _tallies(session, condition, model, situation, ways, window)


def draft_tallies(
    session: Session, model: str, tier: str, ways: Sequence[str], window: int
) -> list[Tally]:
    """The same among those whose draft was so sure. In a calibration, undecided is a miss."""
    condition = "draft = %(among)s AND (strong OR origin = 'calibration')"
    return _tallies(session, condition, model, tier, ways, window)


def _tallies(
    session: Session, condition: str, model: str, among: str, ways: Sequence[str], window: int
) -> list[Tally]:
    return session.rows(
        Tally,
        f"""SELECT given.way, count(*) AS count, count(*) FILTER (WHERE verdict = 'right') AS hits,
                  avg(input_tokens)::float8 AS input_tokens,
                  avg(output_tokens)::float8 AS output_tokens
        FROM unnest(%(ways)s::text[]) AS given (way) CROSS JOIN LATERAL (
            SELECT verdict, input_tokens, output_tokens FROM solves
            WHERE namespace = {{ns}} AND model = %(model)s AND way = given.way AND {condition}
            ORDER BY created_at DESC LIMIT %(window)s
        ) latest GROUP BY given.way""",
        model=model,
        among=among,
        ways=list(ways),
        window=window,
    )


def count_controls(session: Session, model: str, situation: str, most: int) -> int:
    sql = """SELECT count(*) FROM (SELECT FROM solves WHERE namespace = {ns} AND model = %(model)s
        AND situation = %(situation)s AND control LIMIT %(most)s) some_controls"""
    return int(session.value(sql, model=model, situation=situation, most=most))


def is_calibrated(session: Session, model: str, scope: str, problems: int = 0) -> bool:
    """Whether more than so many of a scope's problems have been held out."""
    return bool(
        session.value(
            """SELECT true FROM solves WHERE namespace = {ns} AND origin = 'calibration'
            AND model = %(model)s AND scope = %(scope)s AND way = 'adapt'
            OFFSET %(count)s LIMIT 1""",
            model=model,
            scope=scope,
            count=problems,
        )
    )


def spend(session: Session, input_tokens: int, output_tokens: int) -> None:
    session.run(
        """INSERT INTO spending AS s VALUES ({ns}, current_date, %(input)s, %(output)s)
        ON CONFLICT (namespace, day) DO UPDATE SET
            input_tokens = s.input_tokens + excluded.input_tokens,
            output_tokens = s.output_tokens + excluded.output_tokens""",
        input=input_tokens,
        output=output_tokens,
    )


def spent_today(session: Session) -> int:
    """In every namespace."""
    sql = "SELECT sum(input_tokens + output_tokens) FROM spending WHERE day = current_date"
    return int(session.value(sql) or 0)
