"""Sums over a namespace, for `stats`."""

from rotmem.store.database import Row, Session
from rotmem.store.totals import SUMS


def arms(session: Session) -> list[Row]:
    """Solves and the sums of expired ones, grouped by day and all that statistics tell apart."""
    return session.all(
        f"""SELECT created_at::date::text AS day, model, situation, way, bypass,
            origin = 'calibration' AS calibration, declined <> '{{}}' AS declined,
            {", ".join(f"{how} AS {name}" for name, how in SUMS.items())}
        FROM solves WHERE namespace = {{ns}} GROUP BY 1, 2, 3, 4, 5, 6, 7 UNION ALL
        SELECT day::text, model, nullif(situation, ''), way, nullif(bypass, ''), false, declined,
            {", ".join(SUMS)}
        FROM totals WHERE namespace = {{ns}}"""
    )


def traces_by_day(session: Session) -> list[Row]:
    return session.all(
        """SELECT created_at::date::text AS day, state, evidence,
                  solve_id IS NOT NULL AS learned, count(*)
        FROM traces WHERE namespace = {ns} GROUP BY 1, 2, 3, 4"""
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
