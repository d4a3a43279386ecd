"""The errors that a server's unsuccessful replies stand for."""

import json
import re
from collections.abc import Mapping
from typing import Any

from rotmem.errors import ModelDown, ModelRefused, PromptTooLong, RotmemError, ServerReply

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|model[ _]len|too (long|large)|at least 1, got (0|-)", re.I
)
_PASSED_ON = re.compile(r"retry-after(-ms)?|x-should-retry|(x-)?request-id|.*ratelimit.*", re.I)


def passed_on(headers: Mapping[str, str]) -> dict[str, str]:
    """Those by which a client paces itself. Others may name the owner's account."""
    return {name: value for name, value in headers.items() if _PASSED_ON.fullmatch(name)}


def failure(reply: ServerReply) -> RotmemError:
    if reply.status == 401:  # it is about rotmem's key, which the body may quote
        return ModelRefused("The model server answered 401: set model.api_key to its key.")
    try:
        said = message(json.loads(reply.body))
    except ValueError:
        said = message(reply.body.decode(errors="replace"))
    error = _error(reply.status, said)
    error.reply = reply
    if reply.status in (402, 403, 429):
        error.status = reply.status
    return error


def _error(status: int, said: str) -> RotmemError:
    answered = f"The model server answered {status} ({said})"
    if status == 429:
        return ModelDown(f"{answered}: wait, then try again.")
    if status == 402:
        return ModelDown(f"{answered}: add credit to its account.")
    if status >= 500 or status == 408:
        return ModelDown(f"{answered}: see its log, then try again.")
    if status == 403:
        return ModelRefused(f"{answered}: it does not allow this text, or this model.api_key.")
    if status == 404:
        return ModelRefused(f"{answered}: check model.url and model.name.")
    if status == 413 or _TOO_LONG.search(said):
        return PromptTooLong(
            f"The prompt is too long for the model ({said}): "
            "shorten the problem or serve a longer context."
        )
    return ModelRefused(f"The model server refused the request ({said}): correct that option.")


def broken(cause: str) -> ModelDown:
    return ModelDown(f"The model server failed in mid-answer ({cause}): see its log and try again.")


def message(body: Any) -> str:
    for key in ("error", "message", "detail"):
        if isinstance(body, dict) and body.get(key):
            body = body[key]
    return " ".join(str(body)[:300].split()).rstrip(".")
