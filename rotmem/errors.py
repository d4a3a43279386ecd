"""Every failure that a user can act on. A message is one line and names the remedy."""

from collections.abc import Mapping
from typing import NamedTuple


class ServerReply(NamedTuple):
    status: int
    body: bytes
    content_type: str
    headers: Mapping[str, str]


class RotmemError(Exception):
    """The root: the CLI prints its message and the API answers with its status."""

    status = 400
    reply: ServerReply | None = None
    """The model server's, if that is the cause."""
    is_passed_on = False
    """Whether the caller gets that reply itself."""


class BadInput(RotmemError):
    status = 422


class TooLarge(RotmemError):
    status = 413


class NotFound(RotmemError):
    status = 404


class Unauthorized(RotmemError):
    status = 401


class Forbidden(RotmemError):
    status = 403


class Busy(RotmemError):
    status = 429


class DatabaseDown(RotmemError):
    status = 503


class ModelDown(RotmemError):
    """The model could not be reached, is busy, stalled, or failed in mid-answer."""

    status = 502


class ModelRefused(RotmemError):
    """The model is up and will not take this request."""


class PromptTooLong(ModelRefused):
    status = 413
