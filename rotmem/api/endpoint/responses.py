"""OpenAI's Responses API, for a single question: read as a chat request, and written back."""

import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from itertools import count
from typing import Any

from rotmem.api.endpoint.replies import openai_statuses, outcome
from rotmem.domain import Delta
from rotmem.inference.wire.writing import event
from rotmem.solving.solver import End, Event, Start

Json = dict[str, Any]

_SAME = {"model", "stream", "store", "temperature", "top_p", "user", "safety_identifier"}
_SAME |= {"metadata", "prompt_cache_key", "service_tier", "rotmem"}
_READ = {"input", "instructions", "max_output_tokens", "text", "reasoning"}


def as_chat(body: Json) -> Json | None:
    """None for a request that says more than a chat request can."""
    given = {name: value for name, value in body.items() if value not in (None, [], {})}
    text, reasoning = given.get("text", {}), given.get("reasoning", {})
    if given.keys() - _SAME - _READ or not (isinstance(text, dict) and isinstance(reasoning, dict)):
        return None
    form, messages = text.get("format") or {"type": "text"}, list(map(_message, turns(body)))
    if text.keys() - {"format"} or reasoning.keys() - {"effort"} or not isinstance(form, dict):
        return None
    if not messages or None in messages:
        return None
    if form.get("type") == "json_schema":
        form = {
            "type": "json_schema",
            "json_schema": {k: v for k, v in form.items() if k != "type"},
        }
    system = (
        [{"role": "system", "content": given["instructions"]}] if "instructions" in given else []
    )
    return {name: given[name] for name in given.keys() & _SAME} | {
        "messages": [*system, *messages],
        "max_tokens": given.get("max_output_tokens"),
        "response_format": form,
        "reasoning_effort": reasoning.get("effort"),
    }


def turns(body: Json) -> list[Any]:
    given = body.get("input")
    return given if isinstance(given, list) else [{"role": "user", "content": given}]


def whole(end: End) -> Json:
    solve, counts, refusal = (
        end.solve,
        end.output.finish.passed.usage,
        end.output.rest.get("refusal"),
    )
    part = {"type": "refusal", "refusal": refusal} if refusal else _part(solve.text)
    cached = (counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    thinking = (counts.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    cause = "content_filter" if solve.finish == "content_filter" else "max_output_tokens"
    finished = solve.finish == "stop"
    thought = [_reasoning(solve.id, solve.thinking)] if solve.thinking else []
    read, written = solve.usage.input_tokens, solve.usage.output_tokens
    return _head(solve.id, solve.model, "completed" if finished else "incomplete") | {
        "incomplete_details": None if finished else {"reason": cause},
        "output": [*thought, _item(solve.id, [part], "completed")],
        "usage": {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": thinking},
            "total_tokens": read + written,
        },
        "rotmem": outcome(solve),
    }


async def streamed(events: AsyncGenerator[Event]) -> AsyncGenerator[bytes]:
    """Thinking is not streamed. It is in the whole response, with which the stream ends."""
    numbers = count()

    def framed(said: Iterator[tuple[str, Json]]) -> bytes:
        return b"".join(
            f"event: response.{kind}\n".encode()
            + event({"type": f"response.{kind}", "sequence_number": next(numbers), **fields})
            for kind, fields in said
        )

    with openai_statuses():
        async with aclosing(events):
            async for one in events:
                if isinstance(one, Start):
                    place = {"item_id": f"msg_{one.id}", "output_index": 0, "content_index": 0}
                    yield framed(_opening(one, place))
                elif not isinstance(one, Delta):
                    ending = framed(_ending(one, place))
                elif one.text:
                    delta = place | {"delta": one.text, "logprobs": []}
                    yield framed(iter([("output_text.delta", delta)]))
    yield ending


def _opening(start: Start, place: Json) -> Iterator[tuple[str, Json]]:
    for kind in ("created", "in_progress"):
        yield kind, {"response": _head(start.id, start.model, "in_progress") | {"output": []}}
    yield "output_item.added", {"output_index": 0, "item": _item(start.id, [], "in_progress")}
    yield "content_part.added", place | {"part": _part("")}


def _ending(end: End, place: Json) -> Iterator[tuple[str, Json]]:
    solve, response = end.solve, whole(end)
    yield "output_text.done", place | {"text": solve.text, "logprobs": []}
    yield "content_part.done", place | {"part": _part(solve.text)}
    yield "output_item.done", {"output_index": 0, "item": response["output"][-1]}
    yield response["status"], {"response": response}


def _message(turn: Any) -> Json | None:
    if not isinstance(turn, dict) or turn.get("type", "message") != "message":
        return None
    content = turn.get("content")
    if isinstance(content, list):
        texts = [
            p.get("text") for p in content if isinstance(p, dict) and p.get("type") == "input_text"
        ]
        whole = len(texts) == len(content) and all(isinstance(text, str) for text in texts)
        content = "\n".join(map(str, texts)) if whole else None
    known = turn.get("role") in ("system", "developer", "user") and isinstance(content, str)
    return {"role": turn["role"], "content": content} if known else None


def _head(id: str, model: str, status: str) -> Json:
    tools = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    made = {"id": id, "object": "response", "created_at": int(time.time()), "model": model}
    return made | tools | {"status": status, "error": None}


def _item(id: str, content: list[Json], status: str) -> Json:
    return {
        "type": "message",
        "id": f"msg_{id}",
        "role": "assistant",
        "status": status,
        "content": content,
    }


def _part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}


def _reasoning(id: str, thinking: str) -> Json:
    content = [{"type": "reasoning_text", "text": thinking}]
    return {"type": "reasoning", "id": f"rs_{id}", "summary": [], "content": content}
