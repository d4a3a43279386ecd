"""Old solves leave, and their sums stay."""

from datetime import timedelta

from psycopg.types.json import Jsonb

from rotmem.store.database import Row, Session

FAILED = "failed"
SUMS = {
    "solves": "count(*)",
    "labelled": "count(*) FILTER (WHERE strong)",
    "hits": "count(*) FILTER (WHERE strong AND verdict = 'right')",
    "agreed": "count(*) FILTER (WHERE agreed)",
    "agreed_labelled": "count(*) FILTER (WHERE agreed AND strong)",
    "agreed_hits": "count(*) FILTER (WHERE agreed AND strong AND verdict = 'right')",
    "input": "sum(input_tokens)::float8",
    "output": "sum(output_tokens)::float8",
    "input_squares": "sum(input_tokens::float8 ^ 2)",
    "output_squares": "sum(output_tokens::float8 ^ 2)",
    "products": "sum(input_tokens::float8 * output_tokens)",
}
UNVERIFIED = "basis IS NULL AND expected IS NULL"
# Evidence is bounded for each problem, so most repeats have nothing that rests on them.
SPARE = """(basis IS NOT NULL OR expected IS NOT NULL) AND origin <> 'calibration'
    AND NOT EXISTS (SELECT FROM answers WHERE namespace = s.namespace AND solve_id = s.id)
    AND NOT EXISTS (SELECT FROM traces WHERE namespace = s.namespace AND solve_id = s.id)
    AND NOT EXISTS (
        SELECT FROM work WHERE namespace = s.namespace AND kind = 'learn' AND key = s.id)"""
_ADDING = "ON CONFLICT ON CONSTRAINT totals_pkey DO UPDATE SET " + ", ".join(
    f"{name} = t.{name} + excluded.{name}" for name in SUMS
)


def expire(session: Session, which: str, age: timedelta, count: int) -> int:
    """In every namespace."""
    return int(
        session.value(
            f"""WITH gone AS (
                DELETE FROM solves WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM solves s WHERE {which} AND created_at < now() - %(age)s
                    LIMIT %(count)s FOR UPDATE SKIP LOCKED)) RETURNING *
            ), summed AS (
                INSERT INTO totals AS t
                SELECT namespace, created_at::date, model, coalesce(situation, ''), way,
                       coalesce(bypass, ''), declined <> '{{}}', {", ".join(SUMS.values())}
                FROM gone WHERE origin <> 'calibration' GROUP BY 1, 2, 3, 4, 5, 6, 7 {_ADDING}
            ) SELECT count(*) FROM gone""",
            age=age,
            count=count,
        )
    )


def add_failure(session: Session, model: str, input_tokens: int, output_tokens: int) -> None:
    session.run(
        f"""INSERT INTO totals AS t
            (namespace, day, model, situation, way, bypass, declined, solves, input, output)
        VALUES ({{ns}}, current_date, %(model)s, '', '{FAILED}', '', false, 1,
                %(input)s, %(output)s) {_ADDING}""",
        model=model,
        input=input_tokens,
        output=output_tokens,
    )


def restore(session: Session, row: Row) -> None:
    """One that is here stays, as a sum would grow with each restore."""
    session.run(
        """INSERT INTO totals SELECT * FROM jsonb_populate_record(NULL::totals, %(row)s)
        ON CONFLICT DO NOTHING""",
        row=Jsonb(row | {"namespace": session.namespace}),
    )
