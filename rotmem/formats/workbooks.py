"""Rows from an Excel workbook. Each sheet is read as the table that it shows."""

import csv
import io
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Mapping
from contextlib import closing
from datetime import datetime, time
from typing import IO, Any

from rotmem.errors import BadInput
from rotmem.formats import tables
from rotmem.formats.text import Parsed, Text

MAX_UNPACKED_BYTES = 2**30
_DAMAGED = "the workbook is damaged; open it in Excel and save it again, or save it as CSV"


def rows(stream: IO[bytes], fields: Mapping[str, str]) -> Parsed:
    """A sheet with no column of problems, such as one of notes, is passed over."""
    import openpyxl

    with tempfile.TemporaryFile() as file, warnings.catch_warnings(action="ignore"):
        shutil.copyfileobj(stream, file)  # a zip's index is at its end
        _check(file)
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except Exception:  # it raises every kind on a damaged part
            raise BadInput(_DAMAGED) from None
        with closing(book):
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            refusals = []
            for sheet in shown:
                try:
                    yield from _sheet_rows(sheet, fields)
                except tables.NoHeader as error:
                    refusals.append(error)
            if refusals and len(refusals) == len(shown):
                raise refusals[0]


def _check(file: IO[bytes]) -> None:
    try:
        parts = {part.filename: part.file_size for part in zipfile.ZipFile(file).infolist()}
    except zipfile.BadZipFile:
        raise BadInput("it is a damaged zip archive or workbook; copy the file again") from None
    if "xl/workbook.xml" not in parts:
        raise BadInput("it is a zip archive, and no .xlsx; unpack it, or save the sheet as CSV")
    if sum(parts.values()) > MAX_UNPACKED_BYTES:
        raise BadInput("the workbook unpacks to over 1 GiB; save its sheets as CSV")


def _sheet_rows(sheet: Any, fields: Mapping[str, str]) -> Parsed:
    sheet.reset_dimensions()  # some programs state them wrongly
    with tempfile.TemporaryFile("w+", encoding="utf-8-sig", newline="") as table:
        try:
            csv.writer(table, "excel-tab").writerows(map(_shown, row) for row in sheet.rows)
        except Exception:
            raise BadInput(_DAMAGED) from None
        table.seek(0)
        text = Text(io.BufferedReader(table.buffer.raw))  # type: ignore[attr-defined]
        if any(line.strip() for line in text.head):
            yield from tables.rows(text, fields)


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) in (int, float):
        return f"{100 * value:.15g}%" if "%" in cell.number_format else f"{value:.15g}"
    return "" if value is None else str(value)
