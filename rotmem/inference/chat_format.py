"""Requests that pass through to the model in this process, which has no server to take them."""

import json
import uuid
from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from rotmem.domain import Delta, Finish, Message, Prompt, Sampling
from rotmem.errors import ModelRefused
from rotmem.inference.model import Events, Forwarded, Options
from rotmem.inference.wire import writing
from rotmem.inference.wire.joining import joined


class Decoding(BaseModel):
    """The sampling options that transformers is given."""

    temperature: float = Field(0, ge=0, le=2)
    top_p: float = Field(1, gt=0, le=1)
    top_k: int = Field(0, ge=-1)
    repetition_penalty: float = Field(1, gt=0)
    seed: int | None = Field(None, ge=-(2**63), lt=2**63)
    stop: str | list[str] = []


class _Turn(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[str, BeforeValidator(writing.text_of)]
    tool_calls: list[Any] | None = Field(None, max_length=0)


class _Format(BaseModel):
    type: Literal["text"]


class _Request(BaseModel):
    messages: list[_Turn] = Field(min_length=1)
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stream_options: dict[str, Any] | None = None
    n: Literal[1] | None = None
    tools: list[Any] | None = Field(None, max_length=0)
    functions: list[Any] | None = Field(None, max_length=0)
    response_format: _Format | None = None
    logprobs: Literal[False] | None = None
    audio: None = None


class _Switches(BaseModel):
    enable_thinking: bool | None = None


def read_request(body: Options) -> tuple[Prompt, Sampling]:
    request = _read(_Request, body)
    messages = tuple(
        Message("system" if turn.role == "developer" else turn.role, turn.content)
        for turn in request.messages
    )
    limit = request.max_completion_tokens or request.max_tokens
    return Prompt(messages), Sampling(limit, body.get("temperature"), options=body)


def read_decoding(options: Options) -> Decoding:
    return _read(Decoding, options)


def read_switches(options: Options) -> Options:
    return _read(_Switches, options.get("chat_template_kwargs", {})).model_dump(exclude_none=True)


def _read[Shape: BaseModel](shape: type[Shape], fields: Options) -> Shape:
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        name = next(iter(error.errors()[0]["loc"]), "chat_template_kwargs")
        raise ModelRefused(
            f"The model in this process writes one plain-text reply and cannot take `{name}` as "
            "given: change it, or set model.url to a server such as vLLM."
        ) from None


async def write_reply(body: Options, model: str, events: Events) -> Forwarded:
    """Waits for the first event, so that a refusal is raised before any status is sent."""
    id, again = f"chatcmpl-{uuid.uuid4().hex}", _chain(await anext(events), events)
    if not body.get("stream"):
        return Forwarded(200, "application/json", _whole(id, model, again))
    counted = bool((body.get("stream_options") or {}).get("include_usage"))
    return Forwarded(200, "text/event-stream", _streamed(writing.Stream(id, model), again, counted))


async def _chain(first: Delta | Finish, rest: Events) -> Events:
    yield first
    async for event in rest:
        yield event


async def _whole(id: str, model: str, events: Events) -> AsyncIterator[bytes]:
    deltas = []
    async for event in events:
        if isinstance(event, Delta):
            deltas.append(event)
        else:
            yield json.dumps(writing.whole(id, model, joined(deltas), event)).encode()


async def _streamed(stream: writing.Stream, events: Events, counted: bool) -> AsyncIterator[bytes]:
    yield stream.opening()
    async for event in events:
        yield stream.piece(event) if isinstance(event, Delta) else stream.ending(event, counted)
