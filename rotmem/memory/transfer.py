"""A namespace as JSON Lines, and back. Steps, edges and plans are derived again on the way in."""

import json
from collections import Counter, defaultdict
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from rotmem.errors import BadInput
from rotmem.grading import patiently
from rotmem.memory import evidence, ingest, scopes, upgrade
from rotmem.memory.base import Memory
from rotmem.memory.export_format import KINDS, VERSION, read
from rotmem.store import answers, solves, totals, traces, transfer, work
from rotmem.store.database import Row, Session
from rotmem.store.rows import StoredSolve, Trace

Numbered = Mapping[int, Row]


@dataclass
class Outcome:
    """`added`, `duplicates` and `skipped` count traces, as they do for any other file."""

    counts: Counter[str] = field(default_factory=Counter)
    rejected: dict[int, str] = field(default_factory=dict)


def export(memory: Memory, namespace: str) -> Generator[str]:
    """The lines, all as of one moment. Only a whole export has the last one."""
    counts = dict.fromkeys(KINDS, 0)
    with memory.database.snapshot(namespace) as session:
        yield _line("start", {"namespace": namespace, "exported_at": datetime.now(UTC)})
        for kind, fields in KINDS.items():
            with closing(transfer.rows(session, kind, fields.model_fields)) as rows:
                for row in rows:
                    counts[kind] += 1
                    yield _line(kind, row)
    yield _line("end", {"counts": counts})


@patiently
def restore(memory: Memory, namespace: str, lines: Mapping[int, Mapping[str, Any]]) -> Outcome:
    """Lines by their number. What is already here stays as it is, since it is the later word."""
    outcome = Outcome()
    rows: defaultdict[str, dict[int, Row]] = defaultdict(dict)
    for number, line in lines.items():
        try:
            kind, row = read(line)
            rows[kind][number] = row
        except BadInput as error:
            outcome.rejected[number] = str(error)
    with memory.database.change(namespace) as session:
        stated = []
        for row in rows["solve"].values():
            solve = StoredSolve(**row)
            if solves.add(session, solve := replace(solve, answer=upgrade.answer_of(solve))):
                stated += evidence.of_solve(solve)
        restored = _add_traces(session, rows["trace"], outcome)
        for proposal in rows["proposal"].values():
            if transfer.add_proposal(session, proposal):
                work.add(session, "plan", [proposal["shape"]])
        answers.add(session, stated + [row for one in restored for row in evidence.of_trace(one)])
        for day in rows["spending"].values():
            transfer.add_spending(session, day)
        for sums in rows["totals"].values():
            totals.restore(session, sums)
        for item in rows["pending"].values():
            transfer.add_pending(session, item)
        # Nothing is put back into recall: what contradicts it may be yet to come.
        keys = [one.problem_key for one in restored] + [row.problem_key for row in stated]
        moves = evidence.misplaced(memory.grader.hurried, session, keys)
        traces.set_state(session, moves["contradicted"], "contradicted")
    ingest.index(memory, namespace, [trace.id for trace in restored])
    return outcome


def _line(kind: str, row: Row) -> str:
    line = {"rotmem": VERSION, "kind": kind, **row}
    return json.dumps(line, default=lambda moment: moment.isoformat()) + "\n"


def _add_traces(session: Session, given: Numbered, outcome: Outcome) -> list[Trace]:
    solved = solves.get(session, [row["solve_id"] for row in given.values()])
    origins = {solve.id: solve for solve in solved}
    rows: dict[str, Trace] = {}
    for number, row in given.items():
        if row["solve_id"] and row["solve_id"] not in origins:
            outcome.rejected[number] = _lacks(row["solve_id"])
        elif row["solve_id"] and origins[row["solve_id"]].verdict != "right":
            outcome.counts["skipped"] += 1  # feedback has overruled it since the export
        elif row["id"] in rows:
            outcome.counts["duplicates"] += 1
        else:
            record = row["record"]
            learned = origins.get(row["solve_id"])
            scope = learned.scope if learned else scopes.scope(record.get("context") or "")
            trace = Trace(**row, problem=record["problem"], problem_key="", scope=scope)
            rows[trace.id] = upgrade.reading(trace)
    known = traces.known(session, list(rows))
    traces.add(session, list(rows.values()))
    # Queued as well as done at once, so that a crash in between leaves no trace without steps.
    fresh = [id for id, row in rows.items() if id not in known and row.state == "active"]
    work.add(session, "index", fresh)
    work.add(session, "method", [id for id in rows if id not in known])
    outcome.counts.update(added=len(rows) - len(known), duplicates=len(known))
    return list(rows.values())


def _lacks(origin: str | None) -> str:
    return f"it comes from {origin}, which is not here; ingest the whole export, in order"
