"""What a model's chat template does, read from prompts that it rendered."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rotmem.domain import Message

OPEN, CLOSE = "<think>", "</think>"
THINKING_ON = {"enable_thinking": True}

Render = Callable[[Sequence[Message], Mapping[str, Any]], Awaitable[str]]


@dataclass(frozen=True)
class Template:
    """The defaults describe a server that does not show its template."""

    seen: bool = False
    thinks: bool = False
    opens: bool = False
    """The prompt itself ends in an open think block."""
    switches: bool = False
    """`enable_thinking: false` turns thinking off."""
    takes_effort: bool = False
    """It thinks in a channel of its own, as gpt-oss does, and can only be asked to think less."""
    prefills: bool = False
    opener: str = ""
    """What opens the block after a prompt that was rendered with thinking on."""
    tags: frozenset[str] = frozenset({"s"})
    """Tags that are control strings for this model and mere HTML or XML for others."""


async def probe(render: Render) -> Template:
    chat = (Message("user", "a"), Message("assistant", "b"), Message("user", "c"))
    default = (await render(chat, {})).rstrip()
    on = (await render(chat, THINKING_ON)).rstrip()
    off = (await render(chat, {"enable_thinking": False})).rstrip()
    if "<|channel|>" in default:
        return Template(seen=True, thinks=True, takes_effort=True)
    opens = default.endswith(OPEN)
    # Qwen3 opens no block. It gives itself away by closing an empty one when thinking is off.
    thinks = opens or (off.endswith(CLOSE) and not default.endswith(CLOSE))
    return Template(
        seen=True,
        thinks=thinks,
        opens=opens,
        switches=thinks and not off.endswith(OPEN),
        prefills=not on.endswith(CLOSE),
        opener="" if on.endswith(OPEN) else OPEN + "\n",
        tags=frozenset(re.findall(r"</?(\w+)>", default)),
    )
