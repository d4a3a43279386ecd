"""Finding a row's columns, by their usual names or by the user's `--field` options."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from rotmem.domain import MAX_TRACE_CHARS
from rotmem.errors import BadInput
from rotmem.formats.storable import storable

FIELDS = ("problem", "solution", "steps", "thinking", "answer", "type", "tags")
_SEPARATORS = re.compile(r"[\W_]+")


@lru_cache(maxsize=4096)
def _fold(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()


def fold(name: str) -> str:
    """A name without its case and separators: `Ground Truth` and `ground_truth` are one."""
    return _fold(name[:200])


def names(listed: str) -> tuple[str, ...]:
    return tuple(fold(name) for name in listed.split())


# Each list is in order of preference.
STATEMENTS = names("problem question problem_text question_text problem_statement")
PROMPTS = names("query instruction prompt input")
CHATS = names("messages conversations conversation chat")
TRANSCRIPTS = names("text")
OUTPUTS = names(
    "response responses model_response model_output model_solution full_response output outputs"
    " completion completions generation generations generated_text generated_solution"
    " generated_responses message_content samples"
)
GUESSES = names("model_answer prediction")
REFERENCES = names(
    "solution solutions worked_solution reference_solution gold_solution gt_cot rationale"
    " explanation cot chain_of_thought equation"
)
STEPS = names("steps solution_steps reasoning_steps")
THINKING = names(
    "thinking reasoning reasoning_content reasoning_trace message_thinking thought thoughts"
)
GOLD = names(
    "ground_truth ground_truth_answer gtruth_answer gt gt_answer gold gold_answer correct_answer"
    " expected_answer reference_answer answer final_answer answer_key target expected"
    " expected_output"
)
TYPES = names("type subject problem_type category topic subdomain")
TAGS = names("tags tag knowledge_tags knowledge_tag topics")
ASKING = frozenset(STATEMENTS + PROMPTS + CHATS + TRANSCRIPTS)

_NESTS = names("reward_model ground_truth extra_info metadata meta doc request body")
_NESTED = frozenset(STATEMENTS + CHATS + REFERENCES + GOLD + TYPES + TAGS)


class Cell(NamedTuple):
    name: str
    value: Any


class Columns:
    """One row. It notes which columns were taken, since the rest are kept as `extra`."""

    def __init__(self, row: Mapping[str, Any], fields: Mapping[str, str]) -> None:
        self.row = row
        self.fields = fields
        self._taken: set[str] = set()
        self._cells: dict[str, Cell] = {}
        mapped = {fold(path) for path in fields.values()}
        for name, value in row.items():
            folded = fold(name)
            if folded not in mapped and not blank(value):
                self._cells.setdefault(folded, Cell(name, value))
        self._unnest(row, "")

    def _unnest(self, nest: Mapping[str, Any], prefix: str) -> None:
        for name, value in nest.items():
            if isinstance(value, dict) and fold(name) in _NESTS:
                self._cells.pop(fold(name), None)
                self._unnest(value, f"{prefix}{name}.")
            elif prefix and fold(name) in _NESTED and not blank(value):
                self._cells.setdefault(fold(name), Cell(prefix + name, value))

    def find(self, wanted: Iterable[str]) -> Cell | None:
        """The first of these columns that holds something."""
        return next((self._cells[name] for name in wanted if name in self._cells), None)

    def take(self, wanted: Iterable[str], field: str = "") -> Cell | None:
        """As `find`, but a `--field` option for `field` comes first, and the column is used up."""
        cell = self._mapped(field) if field in self.fields else self.find(wanted)
        if cell:
            self.use(cell)
        return None if cell is None or blank(cell.value) else cell

    def use(self, cell: Cell) -> None:
        self._taken.add(cell.name)

    def used(self, cell: Cell) -> bool:
        return cell.name in self._taken

    def rest(self) -> dict[str, Any]:
        return {name: value for name, value in self.row.items() if name not in self._taken}

    def missing(self, field: str, usual: Iterable[str]) -> BadInput:
        wanted = {fold(self.fields[field])} if field in self.fields else set(usual)
        for name, value in self.row.items():
            if fold(name) in wanted and blank(value):
                return BadInput(f"the {field} is empty; fill in {name!r}")
        return BadInput(
            f"no {field} among the columns {listing(self.row)};"
            f" name its column with --field {field}=COLUMN"
        )

    def _mapped(self, field: str) -> Cell | None:
        path = self.fields[field]
        try:
            name = _key(self.row, path)
            return Cell(name, self.row[name])
        except LookupError:
            pass
        value: Any = self.row
        try:
            for part in path.split("."):
                value = unpacked(value)
                value = value[_key(value, part) if isinstance(value, dict) else int(part)]
        except LookupError, TypeError, ValueError:
            if field in ("problem", "solution", "answer"):
                raise BadInput(
                    f"no column {path!r} among {listing(self.row)}; correct --field {field}={path}"
                ) from None
            return None
        return Cell(path, value)


def _key(row: Mapping[str, Any], name: str) -> str:
    return name if name in row else {fold(key): key for key in row}[fold(name)]


def check_fields(fields: Mapping[str, str]) -> None:
    for field in fields:
        if field not in FIELDS:
            raise BadInput(f"--field cannot set {field!r}; choose one of {', '.join(FIELDS)}")


def listing(columns: Iterable[str]) -> str:
    quoted = [repr(name[:40]) for name in columns]
    return ", ".join(quoted[:20]) + (", ..." if len(quoted) > 20 else "") or "(none)"


def blank(value: object) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == [] or value == {}


def text_of(cell: Cell, field: str) -> str:
    """A scalar as text. A spreadsheet's 27.0 is 27."""
    value = cell.value
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    raise BadInput(
        f"the {field} in {cell.name[:40]!r} is not text;"
        f" point to the text with --field {field}=COLUMN.KEY"
    )


def unpacked(value: Any) -> Any:
    """A list or object that a table holds as text, in JSON's spelling or in Python's."""
    if not (isinstance(value, str) and value.startswith(("[", "{"))):
        return value
    with suppress(ValueError, RecursionError):
        return storable(json.loads(value))
    if len(value) <= MAX_TRACE_CHARS and value.startswith(("['", '["', "[{'", "{'")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            parsed = ast.literal_eval(value)
            if repr(parsed) == value:  # NumPy's ['a' 'b'] would parse too, as ['ab']
                return storable(parsed)
    return value
