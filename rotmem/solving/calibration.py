"""Evidence for `auto` from a namespace's own traces, each held out in its turn."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rotmem.config import Settings
from rotmem.domain import ModelInfo, Sampling, Solve
from rotmem.errors import ModelDown, PromptTooLong
from rotmem.memory import scopes
from rotmem.solving import budget, outcomes, policy
from rotmem.solving.calls import Calls
from rotmem.solving.request import Request, under
from rotmem.solving.solver import Solver, last
from rotmem.solving.use import use
from rotmem.store import solves, traces
from rotmem.store.rows import Trace

MIN_TRACES = 50  # with fewer, a held-out trace has too few neighbours to say much
THINKING_TOKENS = 1500  # for an estimate
ANSWER_TOKENS = 300
SHORT_TOKENS = 1000  # past this, an answer with no thinking is looping, or is no saving


async def calibrate(solver: Solver, namespace: str, wanted: Sequence[str]) -> dict[str, int]:
    """For the owner's traces of these scopes. Traffic brings verdicts of its own."""
    memory, model = solver.memory, await solver.model.info()
    if not model.ready:  # nobody asked for this work, so `grow` does not fail for it
        raise budget.NotNow

    def sample(scope: str) -> list[Trace]:
        count = memory.settings.learning.calibration_problems
        with memory.database.read(namespace) as session:
            if scope.partition("/")[2] or solves.is_calibrated(session, model.name, scope, count):
                return []
            found = traces.sample(session, max(count, MIN_TRACES), strong=True, scopes=[scope])
        return found[:count] if len(found) >= MIN_TRACES else []

    held = [one for scope in wanted for one in enumerate(await asyncio.to_thread(sample, scope))]
    try:
        await budget.each(solver, partial(_hold_out, solver, namespace, model), held)
    except ModelDown:
        raise budget.NotNow from None
    return {"calibrated": len(held)}


def estimate(settings: Settings, model: ModelInfo) -> dict[str, float]:
    """About the most that one calibration takes."""
    count, context = settings.learning.calibration_problems, settings.solving.memory_chars // 3
    written = count * (3 * ANSWER_TOKENS + (THINKING_TOKENS if model.thinks else 0))
    read = count * 4 * context
    return {"tokens": read + written, "dollars": settings.model.cost(read, written, model.name)}


async def _hold_out(
    solver: Solver, namespace: str, model: ModelInfo, held: tuple[int, Trace]
) -> None:
    """The first few are compared whatever their drafts, so that some are where all are sure."""
    place, trace = held
    memory, context = solver.memory, trace.record.get("context")
    request = Request(
        trace.problem,
        answer=trace.answer,
        messages=under(context, trace.problem),
        use=use(memory.settings.endpoint, namespace, context or ""),
        origin="calibration",
    )

    def trusted() -> bool:
        with memory.database.read(namespace) as session:
            return policy.is_trusted(outcomes.drafts(session, memory.settings.model, model.name))

    first = await _trial(solver, namespace, replace(request, way="adapt"), trace, model)
    situation, tier = first or ("", None)
    spared = tier == "sure" and place >= policy.MIN_TO_FALL_BACK
    if situation not in policy.COMPARED or (spared and await asyncio.to_thread(trusted)):
        return
    for way in policy.rivals(situation, model):
        await _trial(solver, namespace, replace(request, way=way, draft=tier), trace, model)


async def _trial(
    solver: Solver, namespace: str, request: Request, trace: Trace, model: ModelInfo
) -> tuple[str, str | None] | None:
    """Its situation and its draft's tier. It has a fixed id, so none is made or paid for twice."""
    id = "s_" + scopes.digest(f"{model.name} {trace.id} {request.way}")[:20]

    def known() -> tuple[str, str | None] | None:
        with solver.memory.database.read(namespace) as session:
            return next(((s.situation or "", s.draft) for s in solves.get(session, [id])), None)

    if found := await asyncio.to_thread(known):
        return found
    # Under steady traffic it would be begun and paid for over and over, so where the model takes
    # several requests at once it does not give way.
    run, alone = partial(_run, solver, namespace, request, id), model.kind == "transformers"
    try:
        solve = await budget.spend(solver, namespace, trace.problem, run, gives_way=alone)
    except PromptTooLong:
        return None
    return solve.situation or "", solve.draft


async def _run(
    solver: Solver, namespace: str, request: Request, id: str, calls: Calls, left: int
) -> Solve:
    share = left // budget.AT_ONCE
    if share < THINKING_TOKENS:  # an answer that the budget cut off would count as wrong
        raise budget.NotNow
    is_short = request.way in policy.UNTHINKING
    limited = replace(request, sampling=Sampling(SHORT_TOKENS if is_short else share))
    return (await last(solver.climb(namespace, limited, calls, id))).solve
