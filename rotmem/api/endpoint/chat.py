"""An OpenAI chat request, as far as rotmem reads it."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rotmem.api.bodies import Answer, Body, Label, Text
from rotmem.domain import WayName
from rotmem.errors import BadInput
from rotmem.formats import clean
from rotmem.inference.wire.writing import text_of


class Extras(Body):
    """The request's `rotmem` object. The model server never sees it."""

    answer: Answer | None = None
    way: WayName = "auto"
    problem: Text | None = None
    replay: bool | None = None
    context: Label | None = None
    id: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9-][A-Za-z0-9_-]{6,98}$")
    verdict: bool = False


class Turn(BaseModel):
    model_config = ConfigDict(extra="allow")
    role: str
    content: Any = None

    @property
    def text(self) -> str | None:
        """None when the content is anything more than text."""
        text = text_of(self.content)
        return text and clean(text)


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class Chat(BaseModel):
    """Fields that are not named here are the model server's to judge."""

    model_config = ConfigDict(extra="allow")
    model: str | None = None
    messages: list[Turn] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    store: bool | None = None
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    seed: int | None = None
    rotmem: Extras = Extras()

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}

    @property
    def problem(self) -> str:
        return self.rotmem.problem or self.messages[-1].text or ""


def as_object(raw: bytes) -> dict[str, Any]:
    try:
        body = json.loads(raw)
    except ValueError, RecursionError:
        body = None
    if not isinstance(body, dict):
        raise BadInput("The body is not a JSON object: send one.")
    return body


def read(body: dict[str, Any]) -> Chat:
    return _validated(Chat, body | {"rotmem": extras(body)})


def extras(body: dict[str, Any]) -> Extras:
    given = body.get("rotmem")
    return _validated(Extras, {} if given is None else given, "rotmem")


def _validated[Shape: BaseModel](kind: type[Shape], fields: Any, *within: str) -> Shape:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, (*within, *fault["loc"])))
        raise BadInput(f"{place}: {fault['msg']}. Correct that field.") from None
