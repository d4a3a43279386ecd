"""Messages for a server, and replies for a client, whole or streamed."""

import json
import time
from collections.abc import Mapping
from typing import Any

from rotmem.domain import Delta, Finish, Message, ToolCall

Json = dict[str, Any]


def turn(message: Message) -> Mapping[str, Any]:
    """As the caller sent it, unless its text has been changed."""
    if message.sent is None:
        return {"role": message.role, "content": message.content}
    unchanged = text_of(message.sent.get("content")) == message.content
    return message.sent if unchanged else {**message.sent, "content": message.content}


def text_of(content: Any) -> str | None:
    """None when it is anything more than text."""
    if isinstance(content, list) and all(map(_is_text, content)):
        return "\n".join(part["text"] for part in content)
    return content if isinstance(content, str) else None


def event(data: object) -> bytes:
    return f"data: {json.dumps(data)}\n\n".encode()


def whole(id: str, model: str, said: Delta, finish: Finish) -> Json:
    message = {"role": "assistant", "content": None if said.calls or said.rest else ""}
    message |= _fields(said, streamed=False)
    choice = _choice(message=message) | _ended(finish, bool(said.calls))
    head = finish.passed.fields | _head(id, model, "chat.completion")
    return head | {"choices": [choice], "usage": usage(finish)}


class Stream:
    def __init__(self, id: str, model: str) -> None:
        self._head, self._called = _head(id, model, "chat.completion.chunk"), False
        # All but the delta is the same for every token, so it is encoded once.
        frame = event(self._head | {"choices": [_choice(delta="@")]})
        self._before, _, self._after = frame.rpartition(b'"@"')

    def opening(self) -> bytes:
        return self._before + b'{"role": "assistant", "content": ""}' + self._after

    def piece(self, delta: Delta) -> bytes:
        self._called |= bool(delta.calls)
        return self._before + json.dumps(_fields(delta, streamed=True)).encode() + self._after

    def ending(self, finish: Finish, with_usage: bool, **last: object) -> bytes:
        head = finish.passed.fields | self._head
        chunks = [head | {"choices": [_choice(delta={}) | _ended(finish, self._called)]}]
        if with_usage:
            chunks.append(head | {"choices": [], "usage": usage(finish)})
        chunks[-1] |= last
        return b"".join(map(event, chunks)) + b"data: [DONE]\n\n"


def usage(finish: Finish) -> Json:
    """The server's own figures and details, where it gave them."""
    read, written = finish.usage.input_tokens, finish.usage.output_tokens
    counts = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return counts | finish.passed.usage


def _head(id: str, model: str, kind: str) -> Json:
    return {"id": id, "object": kind, "created": int(time.time()), "model": model}


def _choice(**said: object) -> Json:
    return {"index": 0, **said, "logprobs": None, "finish_reason": None}


def _ended(finish: Finish, called: bool) -> Json:
    reason = "tool_calls" if called and finish.reason == "stop" else finish.reason
    return {"finish_reason": reason} | finish.passed.choice


def _fields(delta: Delta, streamed: bool) -> Json:
    fields = dict(delta.rest)
    if delta.text:
        fields["content"] = delta.text
    if delta.thinking:  # vLLM's name for it, and that of older vLLM, llama.cpp and SGLang
        fields |= {"reasoning": delta.thinking, "reasoning_content": delta.thinking}
    if delta.calls:
        fields["tool_calls"] = [_call(call, streamed) for call in delta.calls]
    return fields


def _call(call: ToolCall, streamed: bool) -> Json:
    """A call, or a later piece of one, which has only more of its arguments."""
    function = ({"name": call.name} if call.name else {}) | {"arguments": call.arguments}
    named = {"id": call.id, "type": "function"} if call.id else {}
    return {**call.rest, **({"index": call.index} if streamed else {}), **named} | {
        "function": function
    }


def _is_text(part: Any) -> bool:
    return (
        isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("text"), str)
    )
