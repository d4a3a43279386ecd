"""A query or a JSON reply with holes, and the wording of the problems that fill them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rotmem import structured
from rotmem.domain import Example

MAX_CHARS = 2000
MAX_HOLES = 12
MAX_VALUE_CHARS = 120
NUMBER = r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w|\.\d)"
_LITERALS = {
    "json": re.compile(rf'"(?P<text>(?:[^"\\]|\\.)*)"(?P<key>\s*:)?|(?P<number>{NUMBER})'),
    "sql": re.compile(
        rf"""'(?P<text>(?:[^']|'')*)'|(?P<key>"[^"]*"|`[^`]*`)|(?P<number>{NUMBER})"""
    ),
}


class Place(NamedTuple):
    """A hole in a reply."""

    value: int
    """Which of the problem's values goes here; -1 for a number that is computed from them."""
    quoted: bool
    is_pattern: bool = False


@dataclass(frozen=True)
class Template:
    kind: str
    asked: tuple[str, ...]
    """The problem's words before, between and after its values."""
    numeric: tuple[bool, ...]
    reply: tuple[str | Place, ...]

    def values_in(self, problem: str) -> tuple[str, ...] | None:
        """None unless the problem has this wording, and in one way only."""
        problem = problem.strip()
        if not (problem.startswith(self.asked[0]) and problem.endswith(self.asked[-1])):
            return None
        found = [_cut(self.asked, problem, last) for last in (False, True)]
        values = found[0] if found[0] == found[1] else None
        if values is None or not all(0 < len(value) <= MAX_VALUE_CHARS for value in values):
            return None
        pairs = zip(values, self.numeric, strict=True)
        return values if all(re.fullmatch(NUMBER, v) for v, numeric in pairs if numeric) else None

    def write(self, values: Sequence[str], computed: Sequence[str]) -> str | None:
        """None where a value cannot be kept as text in its place."""
        numbers, parts = iter(computed), []
        for part in self.reply:
            if isinstance(part, str):
                parts.append(part)
                continue
            value = next(numbers) if part.value < 0 else values[part.value]
            if not part.quoted and re.match(r"-?0\d", value):
                return None
            if self.kind == "json":
                parts.append(json.dumps(value, ensure_ascii=False)[1:-1])
            elif re.search(r"[\\%_]" if part.is_pattern else r"\\", value):
                return None  # what these mean in a string depends on the database
            else:
                parts.append(value.replace("'", "''"))
        return "".join(parts)

    @cached_property
    def display(self) -> str:
        return (
            "".join(f"{text}{{v{at}}}" for at, text in enumerate(self.asked[:-1], 1))
            + self.asked[-1]
        )


@dataclass(frozen=True)
class Filled:
    """One example, taken apart."""

    example: Example
    template: Template
    values: tuple[str, ...]
    numbers: tuple[str, ...]
    """Those of the reply that the problem does not have."""
    constants: tuple[str, ...]
    """Its strings that the problem does not have, but for a tool's name."""


def take_apart(example: Example) -> Filled | None:
    block, problem = structured.unfenced(example.answer), example.problem.strip()
    if block is None or block.kind == "code" or max(len(problem), len(block.text)) > MAX_CHARS:
        return None
    literals = [found for found in _LITERALS[block.kind].finditer(block.text) if not found["key"]]
    contents = [_content(found, block.kind) for found in literals]
    spans = _spans(problem, contents)
    if spans is None or not 0 < len(spans) <= MAX_HOLES:
        return None
    values = tuple(problem[start:end] for start, end in spans)
    reply: list[str | Place] = []
    numbers, constants, done = [], [], 0
    for found, content in zip(literals, contents, strict=True):
        quoted = found["number"] is None
        if content not in values and quoted:
            is_tool = (
                re.search(r'\{\s*"name":\s*$', block.text[: found.start()])
                and '"arguments"' in block.text
            )
            constants += [] if is_tool else [content]
            continue
        start, end = found.span("text" if quoted else "number")
        if quoted and block.kind == "sql":
            start, end = start + _wildcards(found["text"]), end - _wildcards(found["text"][::-1])
        numbers += [] if content in values else [content]
        like = bool(re.search(r"(?i)like\s*$", block.text[: found.start()]))
        reply += [
            block.text[done:start],
            Place(values.index(content) if content in values else -1, quoted, like),
        ]
        done = end
    edges = [0, *(edge for span in spans for edge in span), len(problem)]
    asked = tuple(problem[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
    numeric = tuple(bool(re.fullmatch(NUMBER, value)) for value in values)
    template = Template(block.kind, asked, numeric, (*reply, block.text[done:]))
    return Filled(example, template, values, tuple(numbers), tuple(constants))


def _content(literal: re.Match[str], kind: str) -> str:
    if literal["number"] is not None:
        return literal[0]
    return (
        str(json.loads(literal[0]))
        if kind == "json"
        else literal["text"].replace("''", "'").strip("%")
    )


def _wildcards(text: str) -> int:
    return len(text) - len(text.lstrip("%"))


def _spans(problem: str, contents: Sequence[str]) -> list[tuple[int, int]] | None:
    """Where the problem has these values, and its other numbers. None if it has one twice."""
    spans: list[tuple[int, int]] = []
    for content in sorted(set(filter(str.strip, contents)), key=len, reverse=True):
        found = re.finditer(rf"(?<![\w.]){re.escape(content)}(?!\w|\.\d)", problem)
        free = [one.span() for one in found if not _overlaps(one, spans)]
        if len(free) > 1:
            return None
        spans += free
    return sorted(
        spans + [n.span() for n in re.finditer(NUMBER, problem) if not _overlaps(n, spans)]
    )


def _overlaps(found: re.Match[str], spans: Sequence[tuple[int, int]]) -> bool:
    return any(start < found.end() and found.start() < end for start, end in spans)


def _cut(asked: Sequence[str], problem: str, last: bool) -> tuple[str, ...] | None:
    """At the first places where the fixed words stand, or at the last."""
    if len(problem) < sum(map(len, asked)):
        return None
    rest, values = problem[len(asked[0]) : len(problem) - len(asked[-1])], []
    for between in asked[-2:0:-1] if last else asked[1:-1]:
        if not between or between not in rest:
            return None
        left, _, right = rest.rpartition(between) if last else rest.partition(between)
        value, rest = (right, left) if last else (left, right)
        values.append(value)
    return (rest, *reversed(values)) if last else (*values, rest)
