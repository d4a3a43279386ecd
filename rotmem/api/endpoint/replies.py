"""A solve in OpenAI's format, whole or streamed."""

import json
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

from rotmem.api.streams import event
from rotmem.domain import Delta, Solve
from rotmem.errors import BadInput, PromptTooLong
from rotmem.inference import Model
from rotmem.inference.wire import usage_fields
from rotmem.solving.solver import Event, Start, last


@contextmanager
def openai_statuses() -> Iterator[None]:
    """OpenAI and vLLM answer these with 400, which is what their clients catch."""
    try:
        yield
    except (BadInput, PromptTooLong) as error:
        error.status = 400
        raise


async def whole(events: AsyncGenerator[Event, None]) -> dict[str, Any]:
    solve = await last(events)
    message = {"role": "assistant", "content": solve.text} | _reasoning(solve.thinking)
    return _head(solve.id, solve.model, "chat.completion") | {
        "choices": [_choice(solve.finish, message=message)],
        "usage": usage_fields(solve.usage),
        "rotmem": _outcome(solve),
    }


async def streamed(
    events: AsyncGenerator[Event, None], model: Model, with_usage: bool
) -> AsyncGenerator[bytes, None]:
    with openai_statuses():
        async with aclosing(events):
            async for one in events:
                if isinstance(one, Start):
                    head = _head(one.id, model.name, "chat.completion.chunk")
                    # All but the delta is the same for every token, so it is encoded once.
                    frame = event(head | {"choices": [_choice(None, delta="@")]})
                    before, _, after = frame.rpartition(b'"@"')
                    yield before + b'{"role": "assistant", "content": ""}' + after
                elif isinstance(one, Delta):
                    delta = ({"content": one.text} if one.text else {}) | _reasoning(one.thinking)
                    yield before + json.dumps(delta).encode() + after
                else:
                    ending = _ending(head, one, with_usage)
    yield ending


def _ending(head: dict[str, Any], solve: Solve, with_usage: bool) -> bytes:
    chunks = [head | {"choices": [_choice(solve.finish, delta={})]}]
    if with_usage:
        chunks.append(head | {"choices": [], "usage": usage_fields(solve.usage)})
    chunks[-1]["rotmem"] = _outcome(solve)
    return b"".join(map(event, chunks)) + b"data: [DONE]\n\n"


def _head(id: str, model: str, kind: str) -> dict[str, Any]:
    return {"id": id, "object": kind, "created": int(time.time()), "model": model}


def _choice(finish: str | None, **said: object) -> dict[str, Any]:
    return {"index": 0, **said, "logprobs": None, "finish_reason": finish}


def _reasoning(thinking: str) -> dict[str, str]:
    """vLLM's name for it, and that of older vLLM, llama.cpp and SGLang."""
    return {"reasoning": thinking, "reasoning_content": thinking} if thinking else {}


def _outcome(solve: Solve) -> dict[str, Any]:
    return {name: getattr(solve, name) for name in ("way", "answer", "verdict", "recorded")}
