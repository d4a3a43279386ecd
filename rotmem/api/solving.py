"""Routes that recall, solve and judge."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import asdict, replace
from typing import Any

from fastapi import APIRouter, Request

from rotmem.api.bodies import FeedbackBody, Id, RecallBody, SolveBody, TrialBody
from rotmem.api.caller import Anyone, Caller, Keeper
from rotmem.api.streams import EventStream, ahead, while_connected
from rotmem.domain import Delta, Recall, Solve
from rotmem.errors import BadInput
from rotmem.inference.wire.writing import event
from rotmem.solving import request as requests
from rotmem.solving import verdicts
from rotmem.solving.solver import Start

router = APIRouter(prefix="/v1", tags=["solving"])


@router.post("/recall")
async def recall(body: RecallBody, caller: Keeper) -> Recall:
    """What memory would contribute. No model is called."""
    solver, namespace = caller.app.solver, caller.namespace(body.namespace)
    asked = body.request(use=caller.may(namespace, body.context), control=False)
    return await asyncio.to_thread(
        solver.adviser.explain, namespace, asked, await solver.model.info()
    )


@router.post("/solve", response_model=Solve)
async def solve(body: SolveBody, caller: Anyone, request: Request) -> Solve | EventStream:
    if body.answer:
        caller.require_full("an expected answer teaches memory, and")
    namespace = caller.namespace(body.namespace)
    asked = body.request(use=caller.may(namespace, body.context, body.store), control=body.control)
    if body.stream:
        return EventStream(ahead(_events(caller, namespace, asked)))
    solved = await while_connected(request.receive, caller.app.solver.solve(namespace, asked))
    return _visible(caller, solved)


@router.post("/trial")
async def trial(body: TrialBody, caller: Keeper, request: Request) -> Solve:
    """A solve for evaluation: memory is left as it is, and the problem's own traces are unseen."""
    solver, namespace = caller.app.solver, caller.namespace(body.namespace)
    asked = body.request(
        use=caller.may(namespace, body.context),
        origin="calibration" if body.calibrate else "trial",
        samples=body.samples,
        draft=body.draft,
    )
    return await while_connected(request.receive, solver.solve(namespace, asked))


@router.post("/solves/{id}/feedback")
async def feedback(id: Id, body: FeedbackBody, caller: Keeper) -> dict[str, Any]:
    """On a solve or a trace. `changes` says in words what came of it."""
    right = body.verdict == "right" if body.verdict else body.right
    if body.right not in (None, right):
        raise BadInput("`verdict` and `right` disagree: give one of them.")
    answer = (body.answer or "").strip() or None
    return await caller.run(body.namespace, verdicts.feedback, id, right, answer, body.clear)


async def _events(caller: Caller, namespace: str, asked: requests.Request) -> AsyncGenerator[bytes]:
    async with aclosing(caller.app.solver.stream(namespace, asked)) as events:
        async for one in events:
            if isinstance(one, Delta):
                yield event({"event": "delta", "text": one.text, "thinking": one.thinking})
            elif isinstance(one, Start):
                yield event({"event": "start", "id": one.id, "way": one.way})
            else:
                yield event({"event": "solve", **asdict(_visible(caller, one.solve))})


def _visible(caller: Caller, solved: Solve) -> Solve:
    """Recalled steps are memory, which a key that only solves may not read."""
    return replace(solved, steps=(), skipped={}) if caller.grant.solves_only else solved
