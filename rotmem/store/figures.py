"""Sums over a namespace, for `stats`."""

from rotmem.store.database import Row, Session
from rotmem.store.rows import StoredFamily


def arms(session: Session) -> list[Row]:
    """Solves, grouped by all that the statistics tell apart."""
    return session.all(
        """SELECT model, situation, way, bypass, origin = 'calibration' AS calibration,
            declined <> '{}' AS declined,
            count(*) AS solves,
            count(*) FILTER (WHERE strong) AS labelled,
            count(*) FILTER (WHERE strong AND verdict = 'right') AS hits,
            count(*) FILTER (WHERE agreed) AS agreed,
            count(*) FILTER (WHERE agreed AND strong) AS agreed_labelled,
            count(*) FILTER (WHERE agreed AND strong AND verdict = 'right') AS agreed_hits,
            sum(input_tokens)::float8 AS input, sum(input_tokens::float8 ^ 2) AS input_squares,
            sum(output_tokens)::float8 AS output, sum(output_tokens::float8 ^ 2) AS output_squares,
            sum(input_tokens::float8 * output_tokens) AS products
        FROM solves WHERE namespace = {ns} GROUP BY 1, 2, 3, 4, 5, 6"""
    )


def solves_by_day(session: Session) -> list[Row]:
    return session.all(
        """SELECT created_at::date::text AS day, model, situation, way,
                  declined <> '{}' AS declined, count(*) AS solves, sum(output_tokens) AS output
        FROM solves WHERE namespace = {ns} AND origin <> 'calibration' GROUP BY 1, 2, 3, 4, 5"""
    )


def traces_by_day(session: Session) -> list[Row]:
    return session.all(
        """SELECT created_at::date::text AS day, state, evidence,
                  solve_id IS NOT NULL AS learned, count(*)
        FROM traces WHERE namespace = {ns} GROUP BY 1, 2, 3, 4"""
    )


def families(session: Session, count: int) -> list[StoredFamily]:
    return session.rows(
        StoredFamily,
        """SELECT shape, position, state, body, members FROM families WHERE namespace = {ns}
        ORDER BY state = 'unproven', cardinality(members) DESC, shape LIMIT %(count)s""",
        count=count,
    )


def family_states(session: Session) -> dict[str, int]:
    rows = session.all("SELECT state, count(*) FROM families WHERE namespace = {ns} GROUP BY 1")
    return {row["state"]: row["count"] for row in rows}


def spending(session: Session) -> Row:
    return session.all(
        """SELECT coalesce(sum(input_tokens), 0)::bigint AS input_tokens,
                  coalesce(sum(output_tokens), 0)::bigint AS output_tokens
        FROM spending WHERE namespace = {ns}"""
    )[0]
