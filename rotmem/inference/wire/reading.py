"""What a server sends. Fields that rotmem has no use for are kept, to be passed on."""

import json
import re
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from rotmem.domain import Delta, Finish, Passed, ToolCall, Usage
from rotmem.inference.wire.faults import broken, message

Json = dict[str, Any]

_REASONS = dict.fromkeys(
    ["eos", "eos_token", "end_turn", "stop_sequence", "tool_calls", "function_call"], "stop"
) | dict.fromkeys(["max_tokens", "model_length"], "length")
_FAULTS = ("error", "abort", "insufficient_system_resource")
_READ = {"id", "object", "created", "model", "choices", "usage", "obfuscation"}
_READ_OF_CHOICE = {"index", "delta", "message", "text", "logprobs", "finish_reason"}
_READ_OF_MESSAGE = {"role", "content", "reasoning", "reasoning_content", "tool_calls"}
_READ_OF_CALL = {"index", "id", "type", "function"}
_MALFORMED = (ValueError, AttributeError, LookupError, TypeError)
# The server's id becomes the solve's, for feedback, if it is long enough to be unique.
_ID = re.compile(r"[A-Za-z0-9_-]{20,100}")


class _Reply:
    def __init__(self, headers: Mapping[str, str]) -> None:
        self._passed = Passed(headers=headers)
        self._reason: str | None = None
        self._ended = False
        self._logprobs: list[float] = []

    def feed(self, payloads: Iterable[bytes | bytearray]) -> Iterator[Delta]:
        for payload in payloads:
            try:
                if payload == b"[DONE]":
                    self._ended = True
                elif delta := self._read(json.loads(payload)):
                    yield delta
            except _MALFORMED:
                raise broken("its reply is not in OpenAI's format") from None

    def finish(self) -> Finish:
        reason = str(self._reason or ("stop" if self._ended else "error")).lower()
        if reason in _FAULTS:
            raise broken(f"it ended with {reason}" if self._reason else "its stream ended early")
        self._passed.choice["finish_reason"] = self._reason or reason
        logprob = sum(filter(None, self._logprobs)) if self._logprobs else None
        return Finish(
            _REASONS.get(reason, reason), usage(self._passed.usage), logprob, self._passed
        )

    def _read(self, event: Json) -> Delta | None:
        if event.get("error") or event.get("object") == "error":
            raise broken(message(event))
        self._passed.fields.update(_rest(event, _READ))
        self._passed.usage.update(event.get("usage") or {})
        if not event.get("choices"):
            return None
        choice = event["choices"][0]
        self._passed.choice.update(_rest(choice, _READ_OF_CHOICE))
        self._reason = choice.get("finish_reason") or self._reason
        self._ended |= "message" in choice and "delta" not in choice
        if scored := choice.get("logprobs"):
            self._logprobs += [token["logprob"] for token in scored.get("content") or ()]
            self._logprobs += scored.get("token_logprobs") or ()
        said = choice.get("delta", choice.get("message")) or {}
        text, thought = _content(said.get("content") or choice.get("text") or "")
        thinking = thought + (said.get("reasoning") or said.get("reasoning_content") or "")
        calls = tuple(_piece(at, call) for at, call in enumerate(said.get("tool_calls") or ()))
        rest = _rest(said, _READ_OF_MESSAGE)
        return Delta(text, thinking, calls, rest) if text or thinking or calls or rest else None


async def read_events(
    chunks: AsyncIterable[bytes], headers: Mapping[str, str]
) -> AsyncGenerator[Delta | Finish]:
    """The deltas of a chat or text completion, streamed or whole, and then its Finish."""
    reply, pending, whole = _Reply(headers), bytearray(), None
    async for chunk in chunks:
        pending += chunk
        if whole is None and pending.strip():
            whole = pending.lstrip().startswith(b"{")
        if not whole and b"\n" in chunk:
            *lines, pending = pending.split(b"\n")
            for delta in reply.feed(payloads(lines)):
                yield delta
    for delta in reply.feed([pending] if whole else payloads([pending])):
        yield delta
    yield reply.finish()


def payloads(lines: Iterable[bytes | bytearray]) -> list[bytes | bytearray]:
    found = (line[5:].strip() for line in lines if line.startswith(b"data:"))
    return [payload for payload in found if payload]


def usage(counts: Mapping[str, Any]) -> Usage:
    """Some servers count thinking in the total alone. The other APIs have other names."""
    read = int(counts.get("prompt_tokens") or counts.get("input_tokens") or 0)
    written = int(counts.get("completion_tokens") or counts.get("output_tokens") or 0)
    return Usage(read, max(written, int(counts.get("total_tokens") or 0) - read))


def summary(parts: Iterable[bytes | bytearray]) -> tuple[str | None, str, Usage]:
    """The id, finish reason and usage of any API's reply, from the parts that can be read."""
    id, reason, counted = None, "unknown", Usage()
    counts: Json = {}
    for payload in parts:
        with suppress(*_MALFORMED):
            said = json.loads(payload)
            said = said.get("response") or said.get("message") or said
            if _ID.fullmatch(str(said.get("id"))):
                id = said["id"]
            for choice in said.get("choices") or ():
                reason = str(choice.get("finish_reason") or reason).lower()
            counts.update(said.get("usage") or {})
            counted = usage(counts)
    return id, _REASONS.get(reason, reason), counted


def _rest(fields: Json, read: set[str]) -> Json:
    return {name: value for name, value in fields.items() if name not in read and value is not None}


def _content(content: str | list[Json]) -> tuple[str, str]:
    """The text and the thinking. Mistral sends both as parts."""
    if isinstance(content, str):
        return content, ""
    thoughts = (_content(part["thinking"])[0] for part in content if "thinking" in part)
    return "".join(part.get("text") or "" for part in content), "".join(thoughts)


def _piece(place: int, call: Json) -> ToolCall:
    function = call.get("function") or {}
    id, name, arguments = call.get("id"), function.get("name"), function.get("arguments") or ""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    index = place if call.get("index") is None else call["index"]
    return ToolCall(id or "", name or "", text, index, _rest(call, _READ_OF_CALL))
