"""A model's outputs in a row: one or several, each perhaps flagged as incorrect."""

import re
from typing import Any, NamedTuple

from rotmem.errors import BadInput
from rotmem.formats import chats
from rotmem.formats.chats import Reply
from rotmem.formats.columns import (
    ASKING,
    GOLD,
    GUESSES,
    OUTPUTS,
    REFERENCES,
    THINKING,
    Cell,
    Columns,
    fold,
    listing,
    names,
    text_of,
)
from rotmem.formats.gold import is_worked

MAX_SAMPLES = 1024
_FLAGS = names(
    "is_correct correct correctness correctness_math_verify passed verdict score scores reward"
    " rewards label accuracy acc exact_match is_right"
)
_ENDINGS = names("finish_reason finish_reasons done_reason")
_WRONG = frozenset(["false", "no", "wrong", "incorrect", "0", "0.0", "0.00", "0%", "-1", "-1.0"])
_KNOWN = ASKING | {*GOLD, *REFERENCES, *THINKING}
_MODEL = re.compile(r"(?:deepseek|qwen|qwq|gpt|claude|gemini|llama)(?!.*(?:think|prompt|grade))")
_SAMPLE_TEXT = names("text content") + OUTPUTS + REFERENCES


class Sample(NamedTuple):
    reply: Reply
    skip: str | None = None
    """Why it should not be learnt."""


def model_output(columns: Columns) -> Cell | None:
    """The column that a model wrote, which a row may hold beside a reference solution."""
    if cell := columns.find(OUTPUTS):
        return cell
    if (cell := columns.find(["choices"])) and _completions({"choices": cell.value}):
        return cell
    if (cell := columns.find(GUESSES)) and is_worked(str(cell.value)):
        return cell
    # Harnesses also name the column after the model.
    found = [
        Cell(name, value)
        for name, value in columns.rest().items()
        if isinstance(value, str)
        and fold(name) not in _KNOWN
        and (chats.has_thinking(value) or (_MODEL.match(fold(name)) and is_worked(value)))
    ]
    if len(found) > 1:
        raise BadInput(
            f"{listing(cell.name for cell in found)} all look like a model's output;"
            " choose one with --field solution=COLUMN"
        )
    return found[0] if found else None


def samples_in(cell: Cell) -> list[Sample]:
    value = _completions(cell.value) or cell.value
    if chats.is_chat(value) and isinstance(value, list):
        value = value[-1]
    if not isinstance(value, list):
        value = [value]
    elif fold(cell.name) == "solution" and all(isinstance(line, str) for line in value):
        value = ["\n".join(value)]
    if len(value) > MAX_SAMPLES:
        raise BadInput(f"{len(value)} samples are over the limit of {MAX_SAMPLES}; split the row")
    return [_sample(Cell(cell.name, item)) for item in value]


def flagged(columns: Columns, index: int, count: int) -> str | None:
    """Why the row itself says that sample `index` of `count` should not be learnt."""
    for name in _FLAGS + _ENDINGS:
        if (cell := columns.find([name])) is None or columns.used(cell):
            continue
        value = cell.value
        if isinstance(value, list):
            value = value[index] if len(value) == count else None
        said = str(value).strip().lower()
        if name in _ENDINGS and said == "length":
            return f"cut off, says {cell.name!r}"
        # A `label` may just as well be the answer 0.
        if name in _FLAGS and (value is False if name == "label" else said in _WRONG):
            return f"flagged incorrect by {cell.name!r}"
    return None


def _completions(value: Any) -> list[Any]:
    """The choices of an OpenAI response, alone or as the Batch API wraps it."""
    body = value.get("body", value) if isinstance(value, dict) else None
    choices = body.get("choices") if isinstance(body, dict) else None
    if not isinstance(choices, list):
        return []
    return [c for c in choices if isinstance(c, dict) and ("message" in c or "finish_reason" in c)]


def _sample(cell: Cell) -> Sample:
    if not isinstance(cell.value, dict):
        return Sample(Reply("" if cell.value is None else text_of(cell, "solution")))
    columns = Columns(cell.value, {})
    message = cell.value.get("message")
    reply = chats.reply_of(message if isinstance(message, dict) else cell.value)
    if not any(reply) and message is None:
        reply = Reply(text_of(columns.find(_SAMPLE_TEXT) or cell, "solution"))
    return Sample(reply, flagged(columns, 0, 1))
