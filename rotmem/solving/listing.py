"""Finding solves, traces, families and methods, a page at a time."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from rotmem.errors import BadInput
from rotmem.memory.base import Memory
from rotmem.memory.show import family_summary
from rotmem.solving.stats import usual_output
from rotmem.store import listing
from rotmem.store.database import Row, Session
from rotmem.store.listing import Filter

Kind = Literal["solves", "traces", "families", "methods"]
EPOCH, TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def page(
    memory: Memory, namespace: str, kind: Kind, wanted: Filter, after: str | None, count: int
) -> dict[str, Any]:
    """`next` is the `after` of the following page, or None at the end."""
    number, _, id = (after or "0").partition(".")
    if not (number.isascii() and number.isdigit() and len(number) < 18):
        raise BadInput("`after` is not the `next` of a page: leave it out for the first one.")
    with memory.database.read(namespace) as session:
        if kind in ("solves", "traces"):
            newest = listing.solves if kind == "solves" else listing.traces
            rows = newest(
                session, wanted, (EPOCH + int(number) * TICK, id) if id else None, count + 1
            )
            last = rows[:count][-1] if rows else None
            following = last and f"{(last['created_at'] - EPOCH) // TICK}.{last['id']}"
        else:
            rows = (_families if kind == "families" else _methods)(
                session, wanted, int(number), count + 1
            )
            following = str(int(number) + count)
    return {kind: rows[:count], "next": following if len(rows) > count else None}


def _families(session: Session, wanted: Filter, start: int, count: int) -> list[Row]:
    return [family_summary(row) for row in listing.families(session, wanted, start, count)]


def _methods(session: Session, wanted: Filter, start: int, count: int) -> list[Row]:
    """What one has saved is None until there is a control to count it against."""
    usual, solves = usual_output(session), Counter[str]()
    saved: dict[str, int] = {}
    for use in listing.uses_of_methods(session):
        solves[use["method"]] += use["solves"]
        if tokens := usual.get((use["model"], use["situation"])):
            more = round(use["solves"] * tokens - use["output"])
            saved[use["method"]] = saved.get(use["method"], 0) + more
    return [
        row | {"solves": solves[row["id"]], "saved_tokens": saved.get(row["id"])}
        for row in listing.methods(session, wanted, start, count)
    ]
