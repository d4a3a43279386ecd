"""Taking each verified trace's method, and choosing the examples for a draft."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from rotmem import methods
from rotmem.grading.extract import CALCULATOR
from rotmem.memory import scopes
from rotmem.memory.base import Memory
from rotmem.methods import Method, Shown
from rotmem.methods.sums import stated_numbers
from rotmem.store import methods as stored
from rotmem.store import traces, work
from rotmem.store.database import Session
from rotmem.store.rows import Trace

MAX_SOLUTION_CHARS = 20_000


def take(memory: Memory, namespace: str, ids: Sequence[str]) -> dict[str, int]:
    with memory.database.read(namespace) as session:
        rows = [trace for trace in traces.get(session, ids) if trace.evidence == "strong"]
    found = {trace.id: of(trace) for trace in rows}
    with memory.database.change(namespace) as session:
        stored.save(
            session, [(id, m.key, asdict(m)) if m else (id, None, None) for id, m in found.items()]
        )
        work.add(session, "compile", [t.id for t in rows if not found[t.id] and can_compile(t)])
        work.add(session, "calibrate", sorted({trace.scope for trace in rows if found[trace.id]}))
    memory.indexes.note_change(namespace)
    return {"methods": sum(map(bool, found.values()))}


def of(trace: Trace) -> Method | None:
    if trace.compiled and trace.answer:
        return methods.compiled(trace.problem, trace.compiled, trace.answer)
    return methods.take(trace.problem, solution_of(trace), trace.answer)


def solution_of(trace: Trace) -> str:
    return CALCULATOR.sub("", trace.received.worked[-MAX_SOLUTION_CHARS:])


def can_compile(trace: Trace) -> bool:
    """A model's own solution, with a number for an answer, that has not been tried."""
    own = trace.solve_id and trace.compiled is None and trace.state == "active"
    return bool(own and 0 < len(stated_numbers(trace.answer or "")) <= 3)


def examples(session: Session, ids: Sequence[str], budget: int, usual: int) -> list[Shown]:
    """In this order, and all of the first one's kind. Those past `usual` fill half the budget."""
    rows = stored.with_traces(session, ids)
    shown: list[Shown] = []
    spare = budget // 2
    for trace, body in (rows[id] for id in ids if id in rows):
        method = Method.from_json(body)
        one = Shown(trace.id, trace.problem, solution_of(trace), trace.answer or "", method)
        size = len(one.excerpt) + len(method.draft)
        room = budget if len(shown) < usual else budget - spare
        if size <= room and all(one.is_like(other) for other in shown):
            shown.append(replace(one, private=scopes.is_anonymous(trace.scope)))
            budget -= size
    return shown
