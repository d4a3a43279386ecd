"""What a server has refused of the fields that rotmem sets itself. It is not sent again."""

import re
from collections.abc import Collection
from typing import Any

from rotmem.errors import RotmemError

Json = dict[str, Any]

LIMITS = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
# In the order of blame: a refusal of `stream_options` may speak of `stream` too.
_GO_TOGETHER = {
    "stream_options": ("stream_options",),
    "stream": ("stream", "stream_options"),
    "logprobs": ("logprobs", "top_logprobs"),
    "temperature": ("temperature",),
    "top_k": ("top_k",),
}


def blamed(error: RotmemError, request: Json, callers: Collection[str]) -> str | None:
    """The field that a refusal names, if the request can do without it."""
    if error.reply is None or error.reply.status not in (400, 422):
        return None
    named = set(re.findall(r"\w+", error.reply.body[:2000].decode(errors="replace").lower()))
    named |= {"stream"} if "streaming" in named else set()
    ours = [*LIMITS, *(name for name in _GO_TOGETHER if name not in callers)]
    return next((name for name in ours if name in request and name in named), None)


def without(refused: Collection[str], request: Json, callers: Collection[str]) -> Json:
    """A limit goes by its other name."""
    gone = {name for one in refused if one not in callers for name in _GO_TOGETHER.get(one, ())}
    return {
        LIMITS[name] if name in LIMITS and name in refused else name: value
        for name, value in request.items()
        if name not in gone
    }
