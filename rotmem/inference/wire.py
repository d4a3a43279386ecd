"""What an OpenAI-compatible server sends: event streams, usage and error bodies."""

import json
import re
from collections.abc import AsyncIterable
from typing import Any

from rotmem.domain import Delta, Finish, ToolCall, Usage
from rotmem.errors import ModelDown, ModelRefused, PromptTooLong, RotmemError
from rotmem.inference.model import Events

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|model[ _]len|too (long|large)|at least 1, got (0|-)", re.I
)


async def read_events(chunks: AsyncIterable[bytes]) -> Events:
    """The deltas of a chat or text completion stream, and then its Finish."""
    reason, usage, pending = None, Usage(), bytearray()
    logprobs: list[float] = []
    async for chunk in chunks:
        pending += chunk
        if b"\n" not in chunk:
            continue
        *lines, pending = pending.split(b"\n")
        for line in lines:
            if not line.startswith(b"data:") or bytes(line[5:]).strip() in (b"[DONE]", b""):
                continue
            try:
                event = json.loads(line[5:].decode())
                if event.get("error") or event.get("object") == "error":
                    raise _failed(_message(event))
                if counts := event.get("usage"):
                    usage = Usage(
                        counts.get("prompt_tokens") or 0, counts.get("completion_tokens") or 0
                    )
                if not event.get("choices"):
                    continue
                choice = event["choices"][0]
                reason = choice.get("finish_reason") or reason
                if scored := choice.get("logprobs"):
                    logprobs += [token["logprob"] for token in scored.get("content") or ()]
                    logprobs += scored.get("token_logprobs") or ()
                delta = choice.get("delta") or {}
                text = delta.get("content") or choice.get("text") or ""
                thinking = delta.get("reasoning") or delta.get("reasoning_content") or ""
                calls = tuple(map(_piece, delta.get("tool_calls") or ()))
            except (ValueError, AttributeError, LookupError, TypeError):
                raise _failed("its stream is not in OpenAI's format") from None
            if text or thinking or calls:
                yield Delta(text, thinking, calls)
    if reason is None or reason == "error":
        raise _failed("its stream ended before the answer did")
    yield Finish(
        "stop" if reason == "tool_calls" else reason,
        usage,
        sum(filter(None, logprobs)) if logprobs else None,
    )


def _piece(call: Any) -> ToolCall:
    function = call.get("function") or {}
    texts = call.get("id"), function.get("name"), function.get("arguments")
    id, name, arguments = (text or "" for text in texts)
    return ToolCall(id, name, arguments, call.get("index") or 0)


def usage_fields(usage: Usage) -> dict[str, int]:
    read, written = usage.input_tokens, usage.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def failure(status: int, body: bytes) -> RotmemError:
    """The error that an unsuccessful reply stands for."""
    try:
        said = _message(json.loads(body))
    except ValueError:
        said = _message(body.decode(errors="replace"))
    if status >= 500 or status in (408, 429):
        return ModelDown(
            f"The model server answered {status} ({said}): see its log, then try again."
        )
    if status in (401, 403):  # the body may quote the key
        return ModelRefused(f"The model server answered {status}: set model.api_key to its key.")
    if status == 404:
        return ModelRefused(
            f"The model server answered 404 ({said}): check model.url and model.name."
        )
    if status == 413 or _TOO_LONG.search(said):
        return PromptTooLong(
            f"The prompt is too long for the model ({said}): "
            "shorten the problem or serve a longer context."
        )
    return ModelRefused(f"The model server refused the request ({said}): correct that option.")


def _failed(cause: str) -> ModelDown:
    return ModelDown(f"The model server failed in mid-answer ({cause}): see its log and try again.")


def _message(body: Any) -> str:
    for key in ("error", "message", "detail"):
        if isinstance(body, dict) and body.get(key):
            body = body[key]
    return " ".join(str(body)[:300].split()).rstrip(".")
