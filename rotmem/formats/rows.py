"""From one parsed row to records, within the limits, and back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from rotmem.domain import MAX_PROBLEM_CHARS, MAX_REQUEST_BYTES, MAX_STEPS, MAX_TRACE_CHARS, Record
from rotmem.errors import BadInput
from rotmem.formats import chats, columns, logs, templates
from rotmem.formats.samples import Sample
from rotmem.formats.shapes import Shape
from rotmem.formats.storable import storable

Need = Literal["solution", "answer", "problem"]

MAX_TAGS = 100
MAX_LABEL_CHARS = 200
MAX_EXTRA_CHARS = 4_000_000
_KEYS = frozenset([*columns.FIELDS, "extra"])


@dataclass(frozen=True)
class Row:
    """One of: a record, a line of an export, or the reason why there is neither."""

    number: int
    """The line of JSON Lines, the row of a spreadsheet, or the place in an array, from 1."""
    record: Record | None = None
    reason: str | None = None
    skipped: bool = False
    """The source flags it as incorrect or cut off, or it is no solved problem. It is no error."""
    exported: Mapping[str, Any] | None = None


def interpret(number: int, row: object, need: Need, fields: Mapping[str, str] = {}) -> list[Row]:
    """Read one parsed row. With `need="solution"` each of its samples gives a Row."""
    columns.check_fields(fields)
    if isinstance(row, Mapping) and "rotmem" in row:
        return [Row(number, exported=row)]
    try:
        cells = _cells(row, need)
        context = _context(cells, fields)
        if not fields.keys() & {"problem", "solution"} and logs.is_log(cells):
            cells, context = logs.call(cells)
        if context and len(context) > MAX_TRACE_CHARS:
            raise BadInput(f"the context has over {MAX_TRACE_CHARS:,} characters; shorten it")
        if not fields and (record := _literal(cells, need)):
            rows = [Row(number, _checked(record))]
        elif need == "solution":
            rows = _traces(number, Shape(cells, fields))
        else:
            rows = [Row(number, _checked(_question(Shape(cells, fields), need)))]
        return [
            replace(r, record=replace(r.record, context=context)) if r.record else r for r in rows
        ]
    except (BadInput, logs.Unusable) as error:
        return [Row(number, reason=str(error), skipped=isinstance(error, logs.Unusable))]


def as_row(record: Record) -> dict[str, Any]:
    """Our own record form, which `interpret` turns back into exactly this record."""
    full = {name: getattr(record, name) for name in columns.FIELDS}
    full |= {"steps": list(record.steps), "tags": list(record.tags), "extra": dict(record.extra)}
    full |= {"context": record.context} if record.context else {}
    short = {name: value for name, value in full.items() if value}
    need: Need = "solution" if record.solution or record.steps else "problem"
    return short if interpret(1, short, need)[0].record == record else full


def _cells(row: object, need: Need) -> dict[str, Any]:
    if isinstance(row, Mapping):
        # The members of `extra` were once columns, so it does not count as a level.
        cells = {storable(str(k)): storable(v, int(k != "extra")) for k, v in row.items()}
        return templates.as_trace(cells) if templates.is_template(cells) else cells
    row = storable(row)
    if chats.is_chat(row):
        return {"messages": row}
    if isinstance(row, str) and need == "problem":
        return {"problem": row}
    raise BadInput('the row is not an object; write it as {"problem": ..., "solution": ...}')


def _context(cells: dict[str, Any], fields: Mapping[str, str]) -> str | None:
    """Takes it out of the row. Beside a `question`, `context` is a passage, and part of that."""
    if (
        "problem" not in cells
        or not isinstance(cells.get("context"), str)
        or "context" in fields.values()
    ):
        return None
    context: str = cells.pop("context")
    return context.strip() or None


def _literal(cells: dict[str, Any], need: Need) -> Record | None:
    """A row with every key of a record is taken as it stands: no tag or `####` is read."""
    if cells.keys() != _KEYS or not isinstance(cells["extra"], dict):
        return None
    steps, tags = cells["steps"], cells["tags"]
    if not (isinstance(steps, list) and isinstance(tags, list)):
        return None
    optional = [cells[name] for name in ("solution", "thinking", "answer", "type")]
    texts = [cells["problem"], *steps, *tags, *(text for text in optional if text is not None)]
    if not all(isinstance(text, str) and text.strip() for text in texts):
        return None
    if not (cells[need] or (need == "solution" and steps)):
        return None
    return replace(Record(**cells), steps=tuple(steps), tags=tuple(tags))


def _question(shape: Shape, need: Need) -> Record:
    answer = shape.reference_answer()
    if answer is None and need == "answer":
        raise shape.columns.missing("answer", columns.GOLD)
    solved = columns.OUTPUTS + columns.REFERENCES + columns.STEPS + columns.THINKING + columns.GOLD
    rest = {k: v for k, v in shape.columns.rest().items() if columns.fold(k) not in solved}
    return Record(shape.problem, answer=answer, type=shape.type, tags=shape.tags, extra=_flat(rest))


def _traces(number: int, shape: Shape) -> list[Row]:
    steps = shape.steps()
    samples = shape.samples()
    rest = shape.columns.rest()
    shared = Record(
        shape.problem, steps=steps, answer=shape.answer, type=shape.type, tags=shape.tags
    )
    if len(samples) > 1:
        # Each sample gets a copy of what they share, so a small row could fill a disk.
        common = [shape.problem, shape.answer, steps, shape.tags, samples[0].reply.thinking]
        size = len(json.dumps([common, _share(rest, samples[0], 0, len(samples))]))
        if size * len(samples) > 4 * MAX_REQUEST_BYTES:
            raise BadInput(f"too large to copy for each of {len(samples)} samples; split the row")
    rows = []
    for index, sample in enumerate(samples):
        which = f"sample {index + 1}: " if len(samples) > 1 else ""
        if sample.skip:
            rows.append(Row(number, reason=which + sample.skip, skipped=True))
            continue
        try:
            text, thinking = chats.split_thinking(sample.reply)
            if columns.blank(text) and not steps:
                text, thinking = thinking or "", None  # the reasoning is all the working there is
            if columns.blank(text) and not steps:
                raise shape.columns.missing("solution", columns.OUTPUTS + columns.REFERENCES)
            record = replace(
                shared,
                solution=None if columns.blank(text) else text,
                thinking=None if columns.blank(thinking) else thinking,
                extra=_flat(_share(rest, sample, index, len(samples))),
            )
            rows.append(Row(number, _checked(record)))
        except BadInput as error:
            rows.append(Row(number, reason=f"{which}{error}"))
    return rows


def _share(rest: dict[str, Any], sample: Sample, index: int, count: int) -> dict[str, Any]:
    """Of a list with one item for each sample, a sample keeps its own."""
    if count == 1:
        return rest
    own = {k: v[index] if isinstance(v, list) and len(v) == count else v for k, v in rest.items()}
    return {name: value for name, value in own.items() if value != sample.reply.text}


def _flat(rest: dict[str, Any]) -> dict[str, Any]:
    others = {name: value for name, value in rest.items() if not columns.blank(value)}
    given = columns.unpacked(others.get("extra"))
    if not isinstance(given, dict):
        return others
    del others["extra"]
    return given | others


def _checked(record: Record) -> Record:
    working = (record.solution or "", record.thinking or "", *record.steps)
    labels = (record.type or "", *record.tags)
    extra = len(json.dumps(record.extra, ensure_ascii=False)) if record.extra else 0
    for size, limit, what in (
        (len(record.problem), MAX_PROBLEM_CHARS, "characters in the problem"),
        (len(record.answer or ""), MAX_PROBLEM_CHARS, "characters in the answer"),
        (sum(map(len, working)), MAX_TRACE_CHARS, "characters in the trace"),
        (len(record.steps), MAX_STEPS, "steps"),
        (len(record.tags), MAX_TAGS, "tags"),
        (max(map(len, labels)), MAX_LABEL_CHARS, "characters in a type or tag"),
        (extra, MAX_EXTRA_CHARS, "characters in the other columns"),
    ):
        if size > limit:
            raise BadInput(f"{size:,} {what}, over the limit of {limit:,}; shorten the row")
    return record
