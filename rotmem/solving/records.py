"""Writing a solve down. Memory learns from the record later."""

import secrets
from dataclasses import dataclass, replace

from rotmem.domain import INGESTED, Solve, Timing, Usage
from rotmem.errors import BadInput
from rotmem.memory import evidence, scopes
from rotmem.memory.base import Memory
from rotmem.solving.request import Request
from rotmem.solving.use import Use
from rotmem.store import solves, totals, work
from rotmem.store.rows import StoredSolve, Trace


@dataclass(frozen=True)
class Making:
    """How a reply came about, beyond what its caller is told."""

    replayed_from: str | None = None
    wording_of: str | None = None
    method: str | None = None
    bypass: str | None = None


def new_id() -> str:
    return f"s_{secrets.token_hex(10)}"


def save(
    memory: Memory, namespace: str, request: Request, solve: Solve, made: Making, agree: bool
) -> None:
    row = _row(request, solve, made)
    kept = request.use.keeps_text and not request.is_test
    if not kept:
        row = replace(row, problem=None, text=None, thinking=None, answer=None, expected=None)
        row = replace(row, type=None, tags=[], wording_of=None, method=None)
    teaches = (row.basis or row.expected) and not request.is_test
    sampled = (
        agree
        and kept
        and row.answer
        and not (row.private or scopes.has_context(row.scope) or request.messages[1:])
    )
    sampled = sampled and row.way != "replay"
    with (memory.database.write if teaches or sampled else memory.database.read)(
        namespace
    ) as session:
        if not solves.add(session, row):
            raise BadInput("A solve has that id already.")
        if teaches:
            evidence.note(session, row)
        if sampled:
            work.add(session, "agree", [solve.id])


def save_failure(memory: Memory, namespace: str, model: str, usage: Usage) -> None:
    with memory.database.read(namespace) as session:
        totals.add_failure(session, model, usage.input_tokens, usage.output_tokens)


def of_trace(id: str, trace: Trace) -> StoredSolve:
    """An ingested solution as if it were a solve. It is forgotten with its trace."""
    text = trace.received.worked
    solve = Solve(
        id, INGESTED, "", trace.answer, text, "", "stop", "unverified", None, (), Usage(), Timing()
    )
    return _row(Request(trace.problem, use=Use(trace.scope)), solve, Making(wording_of=trace.id))


def _row(request: Request, solve: Solve, made: Making) -> StoredSolve:
    same = "id thinking answer model way situation control support finish verdict basis draft"
    places = ("trace_id", "position", "via", "score")
    return StoredSolve(
        **{name: getattr(solve, name) for name in same.split()},
        **vars(made),
        **vars(solve.usage),
        text=solve.reply,
        origin=request.origin,
        private=request.use.is_private,
        scope=request.use.scope,
        problem=request.problem,
        expected=request.answer,
        type=request.type,
        tags=list(request.tags),
        timing=vars(solve.timing),
        declined=dict(solve.declined),
        skipped=dict(solve.skipped),
        walk=[{name: getattr(step, name) for name in places} for step in solve.steps],
        guides=[] if request.is_test else list(dict.fromkeys(s.trace_id for s in solve.steps)),
    )
