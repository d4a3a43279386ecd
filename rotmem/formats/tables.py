"""Rows from CSV and TSV, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import zip_longest

from rotmem.errors import BadInput
from rotmem.formats import columns
from rotmem.formats.columns import ASKING, fold
from rotmem.formats.text import MAX_ROW_CHARS, NOT_UTF8, Parsed, Text, fault, is_decoration

_DELIMITERS = "\t,;|"
_KNOWN = ASKING | {*columns.OUTPUTS, *columns.REFERENCES, *columns.GOLD, *columns.STEPS}
_NARROW = str.maketrans("０１２３４５６７８９．－\u00a0\u202f", "0123456789.-  ")
_GROUPED = re.compile(r"-?\d{1,3}(?: \d{3})+(?:[.,]\d+)?")
_FORMATTED = re.compile(r"-?\d{1,30}(?:\.0{1,2}|(?:\.\d{1,30})?[eE][-+]\d\d)")
_AMBIGUOUS = re.compile(r"-?(?:[\d.]+,\d+|[1-9]\d{0,2}(?:\.\d{3})+)")
_NUMBER = re.compile(r"-?\d[\d.,]*")


class NoHeader(BadInput):
    pass


def rows(text: Text, fields: Mapping[str, str]) -> Parsed:
    """Rows are numbered as a spreadsheet shows them, so the header counts."""
    csv.field_size_limit(MAX_ROW_CHARS)
    delimiter, header, passed = _layout(text.head, fields)
    named = [name for name in map(fold, header) if name in _KNOWN]
    if repeated := next((name for name in _KNOWN if named.count(name) > 1), None):
        raise BadInput(f"two columns are named {repeated!r}; rename one")
    gold = {fold(fields["answer"])} if "answer" in fields else set(columns.GOLD)
    answers = [name for name in header if fold(name) in gold]
    lines = text.lines()
    for _ in range(passed):
        next(lines)
    for number, cells in enumerate(_records(lines, delimiter), passed + 1):
        if isinstance(cells, BadInput):
            yield number, cells
        elif any(cells[len(header) :]):
            reason = f"more cells than columns; put quotes around text that holds {delimiter!r}"
            yield number, BadInput(reason)
        elif any(cells) and cells != header and (len(cells) > 1 or not is_decoration(cells[0])):
            row = dict(zip_longest(header, cells[: len(header)], fillvalue=""))
            yield number, fault("".join(cells)) or _with_plain_answers(row, answers, delimiter)


def _with_plain_answers(row: dict[str, str], answers: list[str], delimiter: str) -> object:
    """Undo a spreadsheet's number formats: a gold answer may be given back word for word."""
    for name in answers:
        if len(row[name]) > 25:
            continue
        plain = row[name].translate(_NARROW)
        if _GROUPED.fullmatch(plain):
            row[name] = plain = plain.replace(" ", "")
        # Semicolons come from places that write 2,5 and 1.500 for 2.5 and 1500.
        if _AMBIGUOUS.fullmatch(plain) and (delimiter == ";" or _seen_without_points(plain, row)):
            return BadInput(
                f"the answer {plain!r} can be read in two ways; write it with no"
                " thousands separator and with a decimal point, as in 1500, 2.5 or 1.1250"
            )
        if _FORMATTED.fullmatch(plain):
            row[name] = format(Decimal(plain).normalize(), "f")
        elif _NUMBER.fullmatch(plain):
            row[name] = plain
    return row


def _seen_without_points(number: str, row: dict[str, str]) -> bool:
    return "." in number and any(number.replace(".", "") in cell for cell in row.values())


def _records(lines: Iterator[str], delimiter: str) -> Iterator[list[str] | BadInput]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    while True:
        before = reader.line_num
        try:
            yield [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            yield BadInput(
                f"broken quoting over {reader.line_num - before} line(s);"
                ' put the whole cell in quotes, and write a quote inside it as ""'
            )


def _layout(head: list[str], fields: Mapping[str, str]) -> tuple[str, list[str], int]:
    """The delimiter, the column names, and the number of lines before the first row."""
    mapped = {fold(part) for path in fields.values() for part in (path, path.partition(".")[0])}
    filled = [line for line in head if line.strip()]
    if error := fault(filled[0]) or ("\x00" in filled[0] and BadInput(NOT_UTF8)):
        raise error
    by_position = bool(fields) and all(path.isdigit() for path in fields.values())
    best: tuple[int, str, list[str], int] = (0, "", [], 0)
    for index, line in enumerate([] if by_position else head):
        for delimiter in ",\t;|":
            cells = _cells(line, delimiter)
            folded = set(map(fold, cells))
            known = len(folded & (_KNOWN | mapped)) if folded & (ASKING | mapped) else 0
            if known > best[0]:
                best = (known, delimiter, cells, index + 1)
        if best[0] > 1:  # one known word alone may be a title
            break
    if best[0]:
        return best[1:]
    delimiter = next((d for d in _DELIMITERS if all(d in line for line in filled)), "")
    delimiter = delimiter or max(_DELIMITERS, key=lambda d: len(_cells(filled[0], d)))
    table = [_cells(line, delimiter) for line in filled]
    if by_position:
        return delimiter, [str(n) for n in range(1, len(table[0]) + 1)], 0
    if not fields and all(len(cells) == 2 and _NUMBER.fullmatch(cells[1]) for cells in table):
        return delimiter, ["problem", "answer"], 0
    raise NoHeader(
        f"not JSON, and no header names a problem column (the first row is"
        f" {columns.listing(table[0])}); use --field problem=COLUMN, or with no header"
        " --field problem=1 --field solution=2"
    )


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]
