"""The routes that an OpenAI client calls."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from rotmem.api.caller import Anyone
from rotmem.api.endpoint import asking, bypass, chat, replies
from rotmem.api.endpoint.relay import Relay
from rotmem.api.streams import EventStream, while_connected
from rotmem.errors import ModelDown, NotFound

router = APIRouter(prefix="/v1", tags=["OpenAI"])

_ANY_OBJECT = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}


@router.post("/chat/completions", openapi_extra={"requestBody": _ANY_OBJECT})
async def complete(caller: Anyone, request: Request) -> Response:
    """OpenAI's chat completions. A single text question gets memory; the rest passes through.

    The body may hold a `rotmem` object with `answer`, `way`, `namespace`, `problem` and `replay`.
    """
    solver = caller.app.solver
    with replies.openai_statuses():
        asked, body = chat.read(await request.body())
        if asked.rotmem.answer:
            caller.require_full("an expected answer teaches memory, and")
        namespace = caller.namespace(asked.rotmem.namespace)
        if reason := bypass.reason(asked):
            return Relay(solver, namespace, body, reason)
        events = solver.stream(namespace, asking.request(asked, namespace, caller))
        if asked.stream:
            with_usage = bool(asked.stream_options and asked.stream_options.include_usage)
            return EventStream(replies.streamed(events, solver.model, with_usage))
        return JSONResponse(await while_connected(request.receive, replies.whole(events)))


@router.get("/models")
async def models(caller: Anyone) -> dict[str, Any]:
    """The one model that is served."""
    info = await caller.app.solver.model.info()
    if not info.name:
        raise ModelDown(info.detail)
    served = {"id": info.name, "object": "model", "created": 0, "owned_by": "rotmem"}
    return {"object": "list", "data": [served]}


@router.get("/models/{name:path}")
async def model(name: str, caller: Anyone) -> dict[str, Any]:
    served: dict[str, Any] = (await models(caller))["data"][0]
    if name != served["id"]:
        raise NotFound(f"That model is not served: ask for {served['id']}.")
    return served
