"""Compares the database with what the clients were told."""

from collections import Counter

from faultrun.rig import REPLY
from faultrun.traffic import Traffic
from psycopg import Connection
from psycopg.rows import dict_row

from rotmem.domain import Record
from rotmem.memory.segment import segment

# Each query counts the rows that break a promise.
BREACHES = {
    "traces whose steps are not joined in order": """
        SELECT count(*) FROM steps a JOIN steps b
            ON b.trace_id = a.trace_id AND b.position = a.position + 1
        WHERE NOT EXISTS (SELECT FROM edges WHERE source = a.id AND target = b.id AND sequential)
        """,
    "strong traces with no answer kept": """
        SELECT count(*) FROM traces t WHERE evidence = 'strong' AND solve_id IS NULL
        AND NOT EXISTS (SELECT FROM answers WHERE trace_id = t.id)""",
    "strong verdicts with no answer kept": """
        SELECT count(*) FROM solves s WHERE strong AND origin <> 'calibration'
        AND NOT (way = 'replay' AND verdict = 'right')
        AND NOT EXISTS (SELECT FROM answers WHERE solve_id = s.id)""",
    "sizes that differ from the real counts": """
        SELECT count(*) FROM sizes WHERE count <> CASE name
            WHEN 'traces' THEN (SELECT count(*) FROM traces)
            WHEN 'steps' THEN (SELECT count(*) FROM steps)
            ELSE (SELECT count(*) FROM edges) END""",
    "solves learned twice": """
        SELECT count(solve_id) - count(DISTINCT solve_id) FROM traces""",
    "solves learned without a right verdict": """
        SELECT count(*) FROM traces t JOIN solves s ON s.id = t.solve_id
        WHERE verdict <> 'right'""",
    "traces not credited exactly once for each solve they guided": """
        SELECT count(*) FROM traces t LEFT JOIN (
            SELECT unnest(guides) AS id, verdict FROM solves
            WHERE strong AND way NOT IN ('replay', 'adapt')
              AND NOT (way = 'worked' AND cardinality(guides) > 1)
        ) s USING (id) GROUP BY t.namespace, t.id
        HAVING credits <> count(*) FILTER (WHERE verdict = 'right')
            OR debits <> count(*) FILTER (WHERE verdict = 'wrong')""",
    "jobs stuck or set aside": "SELECT count(*) FROM work",
}


def audit(connection: Connection, traffic: Traffic) -> dict[str, int]:
    """For each promise, how often it was broken."""
    found = {name: sum(n for (n,) in connection.execute(sql)) for name, sql in BREACHES.items()}
    cursor = connection.cursor(row_factory=dict_row)
    traces = cursor.execute(
        """SELECT problem, record, state, solve_id, coalesce(texts, '{}') AS steps
        FROM traces t LEFT JOIN (
            SELECT trace_id, array_agg(text ORDER BY position) AS texts FROM steps GROUP BY 1
        ) s ON s.trace_id = t.id"""
    ).fetchall()
    asked = cursor.execute("SELECT * FROM solves WHERE origin <> 'calibration'")
    solves = {row["id"]: row for row in asked}
    stored = Counter(trace["problem"] for trace in traces if not trace["solve_id"])
    copies = [
        ({stored[row["problem"]] for row in batch["rows"]}, batch["acknowledged"])
        for batch in traffic.batches
    ]
    return found | {
        "acknowledged ingests not present exactly once": sum(n != {1} for n, a in copies if a),
        "unacknowledged ingests present in part": sum(n not in ({0}, {1}) for n, _ in copies),
        "half-written traces": sum(trace["steps"] != _steps_due(trace) for trace in traces),
        "acknowledged solves lost": len(traffic.solves.keys() - solves.keys()),
        "solves stored twice": len(solves) - len({row["problem"] for row in solves.values()}),
        "acknowledged verdicts lost": sum(
            traffic.solves.get(id) not in (None, row["verdict"]) for id, row in solves.items()
        ),
        "cut-off outputs stored as finished": sum(
            row["text"] != REPLY for row in solves.values() if row["way"] != "replay"
        ),
    }


def _steps_due(trace: dict) -> list[str]:
    return (
        [step.text for step in segment(Record(**trace["record"]))]
        if trace["state"] == "active"
        else []
    )
