"""A solve in OpenAI's format, whole or streamed."""

import json
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

from rotmem.api.streams import event
from rotmem.domain import Delta, Solve, ToolCall
from rotmem.errors import BadInput, PromptTooLong
from rotmem.inference.wire import usage_fields
from rotmem.solving.solver import Event, Start


@contextmanager
def openai_statuses() -> Iterator[None]:
    """OpenAI and vLLM answer these with 400, which is what their clients catch."""
    try:
        yield
    except (BadInput, PromptTooLong) as error:
        error.status = 400
        raise


def whole(solve: Solve) -> dict[str, Any]:
    message: dict[str, Any] = {
        "role": "assistant",
        "content": solve.text or (None if solve.calls else ""),
    }
    message |= _reasoning(solve.thinking)
    calls = [{k: v for k, v in _call(call).items() if k != "index"} for call in solve.calls]
    message |= {"tool_calls": calls} if calls else {}
    return _head(solve.id, solve.model, "chat.completion") | {
        "choices": [_choice(_finish(solve), message=message)],
        "usage": usage_fields(solve.usage),
        "rotmem": outcome(solve),
    }


async def streamed(
    events: AsyncGenerator[Event, None], with_usage: bool
) -> AsyncGenerator[bytes, None]:
    with openai_statuses():
        async with aclosing(events):
            async for one in events:
                if isinstance(one, Start):
                    head = _head(one.id, one.model, "chat.completion.chunk")
                    # All but the delta is the same for every token, so it is encoded once.
                    frame = event(head | {"choices": [_choice(None, delta="@")]})
                    before, _, after = frame.rpartition(b'"@"')
                    yield before + b'{"role": "assistant", "content": ""}' + after
                elif isinstance(one, Delta):
                    delta = ({"content": one.text} if one.text else {}) | _reasoning(one.thinking)
                    delta |= {"tool_calls": list(map(_call, one.calls))} if one.calls else {}
                    yield before + json.dumps(delta).encode() + after
                else:
                    ending = _ending(head, one, with_usage)
    yield ending


def _ending(head: dict[str, Any], solve: Solve, with_usage: bool) -> bytes:
    chunks = [head | {"choices": [_choice(_finish(solve), delta={})]}]
    if with_usage:
        chunks.append(head | {"choices": [], "usage": usage_fields(solve.usage)})
    chunks[-1]["rotmem"] = outcome(solve)
    return b"".join(map(event, chunks)) + b"data: [DONE]\n\n"


def _head(id: str, model: str, kind: str) -> dict[str, Any]:
    return {"id": id, "object": kind, "created": int(time.time()), "model": model}


def _choice(finish: str | None, **said: object) -> dict[str, Any]:
    return {"index": 0, **said, "logprobs": None, "finish_reason": finish}


def _finish(solve: Solve) -> str:
    return "tool_calls" if solve.calls and solve.finish == "stop" else solve.finish


def _call(call: ToolCall) -> dict[str, Any]:
    """A call, or a later piece of one, which has only more of its arguments."""
    function = ({"name": call.name} if call.name else {}) | {"arguments": call.arguments}
    named = {"id": call.id, "type": "function"} if call.id else {}
    return {"index": call.index, **named, "function": function}


def _reasoning(thinking: str) -> dict[str, Any]:
    """vLLM's name for it, and that of older vLLM, llama.cpp and SGLang."""
    return {"reasoning": thinking, "reasoning_content": thinking} if thinking else {}


def outcome(solve: Solve) -> dict[str, Any]:
    return {name: getattr(solve, name) for name in ("way", "answer", "verdict", "recorded")}
