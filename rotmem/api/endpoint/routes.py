"""The routes that an OpenAI client calls."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from rotmem.api.caller import Anyone, Caller
from rotmem.api.endpoint import asking, bypass, chat, replies, responses
from rotmem.api.endpoint.relay import Relay
from rotmem.api.streams import EventStream, ahead, while_connected
from rotmem.errors import ModelDown, NotFound
from rotmem.solving import records, use
from rotmem.solving.solver import End, Event, last
from rotmem.store import solves

router = APIRouter(prefix="/v1", tags=["OpenAI"])

Json = dict[str, Any]
_ANY_OBJECT = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}
_RAW: Json = {"openapi_extra": {"requestBody": _ANY_OBJECT}}


@router.post("/chat/completions", **_RAW)
async def complete(caller: Anyone, request: Request) -> Response:
    """OpenAI's chat completions. A single question gets memory; the rest passes through.

    The body may hold a `rotmem` object, which docs/endpoint.md describes.
    """
    solver = caller.app.solver
    with replies.openai_statuses():
        body = chat.as_object(await request.body())
        asked = chat.read(body)
        namespace = _namespace(caller, asked.rotmem)
        if reason := bypass.reason(asked, shapes=solver.model.kind != "transformers"):
            return Relay(solver, namespace, request.url.path, body, reason)
        with_usage = bool(asked.stream_options and asked.stream_options.include_usage)
        streamed = partial(replies.streamed, with_usage=with_usage)
        return await _answer(asked, namespace, caller, request, replies.whole, streamed)


@router.post("/responses", **_RAW)
async def respond(caller: Anyone, request: Request) -> Response:
    """OpenAI's responses. A single question gets memory; the rest passes through."""
    solver = caller.app.solver
    with replies.openai_statuses():
        body = chat.as_object(await request.body())
        namespace = _namespace(caller, chat.extras(body))
        same = responses.as_chat(body)
        asked = same and chat.read(same)
        reason = bypass.reason(asked, solver.model.kind != "transformers") if asked else "responses"
        if reason or not asked:
            body = await asyncio.to_thread(_continued, caller, namespace, body)
            return Relay(solver, namespace, request.url.path, body, reason or "")
        return await _answer(asked, namespace, caller, request, responses.whole, responses.streamed)


def _forwarder(name: str) -> Callable[[Caller, Request], Coroutine[Any, Any, Response]]:
    async def forward(caller: Anyone, request: Request) -> Response:
        """Passed to the model's server as it is."""
        with replies.openai_statuses():
            body = chat.as_object(await request.body())
            namespace = _namespace(caller, chat.extras(body))
        sent = {k: v for k, v in request.headers.items() if k.startswith("anthropic-")}
        return Relay(caller.app.solver, namespace, f"/v1/{name}", body, name, sent)

    return forward


for _name in ("messages", "completions", "embeddings"):
    router.post(f"/{_name}", name=_name, **_RAW)(_forwarder(_name))


@router.get("/models")
async def models(caller: Anyone) -> Json:
    """The models that may be asked for. The first answers a request that names none of them."""
    model = caller.app.solver.model
    if not (info := await model.info()).name:
        raise ModelDown(info.detail)
    facts = {"object": "model", "created": 0, "owned_by": "rotmem"}
    return {"object": "list", "data": [{"id": name} | facts for name in model.names]}


@router.get("/models/{name:path}")
async def model(name: str, caller: Anyone) -> Json:
    served: list[Json] = (await models(caller))["data"]
    for one in served:
        if one["id"] == name:
            return one
    raise NotFound(f"That model is not served: ask for {served[0]['id']}.")


def _namespace(caller: Caller, extras: chat.Extras) -> str:
    if extras.answer:
        caller.require_full("an expected answer teaches memory, and")
    return caller.namespace(extras.namespace)


async def _answer(
    asked: chat.Chat,
    namespace: str,
    caller: Caller,
    request: Request,
    whole: Callable[[End], Json],
    streamed: Callable[[AsyncGenerator[Event]], AsyncGenerator[bytes]],
) -> Response:
    """A header tells its id, even to a client that keeps none of a stream's."""
    question = asking.request(asked, namespace, caller, request.app.state.preambles)
    id = question.id or records.new_id()
    events = caller.app.solver.stream(namespace, replace(question, id=id))
    if asked.stream:
        return EventStream(ahead(streamed(events)), headers={"X-Rotmem-Id": id})
    end = await while_connected(request.receive, last(events))
    return JSONResponse(whole(end), headers={**end.output.finish.passed.headers, "X-Rotmem-Id": id})


def _continued(caller: Caller, namespace: str, body: Json) -> Json:
    """The server has never heard of a response that rotmem gave, so its turns are spelt out."""
    earlier = body.get("previous_response_id")
    if not (isinstance(earlier, str) and earlier.isascii() and earlier.isprintable()):
        return body
    with caller.app.memory.database.read(namespace) as session:
        found = solves.get(session, [earlier])
    own = use.use(caller.app.settings.endpoint, namespace, "", asking.known_as(caller, body)).scope
    for solve in found:
        if solve.problem and solve.origin == "endpoint" and solve.scope.endswith(own):
            turns = [
                {"role": "user", "content": solve.problem},
                {"role": "assistant", "content": solve.text},
            ]
            rest = {name: value for name, value in body.items() if name != "previous_response_id"}
            return rest | {"input": [*turns, *responses.turns(body)]}
    return body
