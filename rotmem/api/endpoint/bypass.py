"""Which requests memory cannot serve faithfully, and why. Pure."""

import re
from typing import Any

from rotmem import shape
from rotmem.api.endpoint.chat import Chat
from rotmem.domain import MAX_PROBLEM_CHARS

MIN_WORDS = 7
_REFERS_BACK = re.compile(
    r"^\W*(?:and|but|so|then|now|what about|how about|it|that|this|those|these|they)\b"
    r"|\b(?:above|previous|earlier|again|instead|the same|your|you (?:said|got|just))\b",
    re.I,
)
INSTRUCTING = ("system", "developer")

# Only fields known to leave the reply one free text get memory. So one that a server adds later
# passes through, and is neither lost nor broken by a replay.
SAMPLING = {
    "top_p", "top_k", "min_p", "frequency_penalty", "presence_penalty", "repetition_penalty",
    "stop", "reasoning_effort", "chat_template_kwargs",
}  # fmt: skip
BOOKKEEPING = {
    "user", "metadata", "service_tier", "safety_identifier", "prompt_cache_key",
    "prompt_cache_retention", "cache_salt", "priority",
}  # fmt: skip
PASSED_ON = SAMPLING | BOOKKEEPING

# What clients send when they ask for nothing.
_EMPTY: tuple[Any, ...] = (None, [], {})
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "n": (1,),
    "best_of": (1,),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "echo": (False,),
    "tool_choice": ("none", "auto"),
    "function_call": ("none", "auto"),
    "parallel_tool_calls": (True, False),
    "response_format": ({"type": "text"},),
    "modalities": (["text"],),
    "add_generation_prompt": (True,),
    "continue_final_message": (False,),
}
# A client that appends a reply to its conversation sends these back with it.
_ECHOED = {"reasoning", "reasoning_content", "annotations"}
_REASONS = {
    "tools": {"tools", "functions", "tool_choice", "function_call", "tool_calls", "tool_call_id"},
    "media": {"audio", "modalities"},
    "format": {"response_format", "structured_outputs", "structural_tag", "grammar", "json_schema"},
    "choices": {"n", "best_of", "use_beam_search"},
    "logprobs": {"logprobs", "top_logprobs", "prompt_logprobs"},
    "prefill": {"continue_final_message", "add_generation_prompt"},
}


def reason(chat: Chat, shapes: bool) -> str | None:
    """None when the request gets memory. `shapes` says that the model takes tools and formats."""
    asked = _set(chat.options) - PASSED_ON
    readable = shape.is_readable(chat.options)
    if shapes and all(readable.values()):
        asked -= set(shape.FIELDS)
    for turn in chat.messages:
        asked |= _set(turn.model_extra or {}) - _ECHOED
    roles = [turn.role for turn in chat.messages]
    if "tool" in roles or "function" in roles:
        return "tools"
    for name, fields in _REASONS.items():
        if asked & fields:
            return name
    if any(field.startswith("guided_") for field in asked):
        return "format"
    if any(turn.text is None for turn in chat.messages):
        return "media"
    if roles[-1] == "assistant":
        return "prefill"
    spoken = [role for role in roles if role not in INSTRUCTING]
    if roles[-1] != "user" or set(spoken) - {"user", "assistant"}:
        return "conversation"
    if len(spoken) > 1 and not (chat.rotmem.problem or _stands_alone(chat.problem)):
        return "conversation"
    if not chat.problem.strip() or len(chat.problem) > MAX_PROBLEM_CHARS:
        return "size"
    return "option" if asked else None


def _stands_alone(turn: str) -> bool:
    """A wrong guess costs little: such a turn is only guided, and only by a close match."""
    return len(turn.split()) >= MIN_WORDS and not _REFERS_BACK.search(turn)


def _set(fields: dict[str, Any]) -> set[str]:
    return {
        name
        for name, value in fields.items()
        if value not in _EMPTY and value not in _DEFAULTS.get(name, ())
    }
