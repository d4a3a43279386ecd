"""Opening a file, telling its format from its content, and streaming its rows."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import IO, Any, cast

from rotmem.errors import BadInput
from rotmem.formats import json_files, parquet, tables, workbooks
from rotmem.formats.columns import check_fields
from rotmem.formats.rows import Need, Row, interpret
from rotmem.formats.text import NOT_UTF8, SAMPLE_BYTES, Parsed, Text

_PATIENCE = 1000
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or locked Excel workbook; save it as .xlsx with no password",
    b"7z\xbc\xaf": "a 7z archive; unpack it, and give the files in it",
    b"Rar!\x1a": "a RAR archive; unpack it, and give the files in it",
    b"%PDF-": "a PDF; save its data as CSV or JSON Lines",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it through zstdcat and read -",
    b"\xfd7zXZ": "compressed with xz; pipe it through xzcat and read -",
    b"BZh": "compressed with bzip2; pipe it through bzcat and read -",
    b"version https://git-lfs": "a Git LFS pointer; fetch the file with git lfs pull",
}


def read(
    path: str,
    need: Need,
    fields: Mapping[str, str] = {},
    progress: Callable[[int], None] | None = None,
) -> Iterator[Row]:
    """The rows of a file, or of standard input for `-`. `progress` gets the bytes read so far.

    A file that gives nothing raises BadInput. One that breaks off ends with a bad row.
    """
    check_fields(fields)
    parsed = _parsed(path, fields, progress or (lambda _: None))
    last = 0
    try:
        for row in _unless_unmapped(_interpreted(parsed, need, fields)):
            last = row.number
            yield row
    except BadInput as error:
        if not last:
            raise BadInput(f"{'standard input' if path == '-' else path}: {error}") from None
        yield Row(last + 1, reason=f"reading stopped here: {error}")


def _interpreted(parsed: Parsed, need: Need, fields: Mapping[str, str]) -> Iterator[Row]:
    for number, row in parsed:
        if isinstance(row, BadInput):
            yield Row(number, reason=str(row))
        else:
            yield from interpret(number, row, need, fields)


def _unless_unmapped(rows: Iterator[Row]) -> Iterator[Row]:
    """When row after row wants the same option, that is one fault of the file, said once."""
    held: list[Row] = []
    for row in rows:
        held.append(row)
        if "--field" not in (row.reason or "") or row.reason != held[0].reason:
            yield from held
            yield from rows
            return
        if len(held) == _PATIENCE:
            break
    if not held:
        raise BadInput("there are no rows; check that it is the right file")
    if len(held) > 1:
        raise BadInput(str(held[0].reason))
    yield from held


def _parsed(path: str, fields: Mapping[str, str], progress: Callable[[int], None]) -> Parsed:
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            stream = io.BufferedReader(_Counted(file, progress), SAMPLE_BYTES)
            zipped = stream.peek().startswith(b"\x1f\x8b")
            if zipped:
                stream = io.BufferedReader(cast(Any, gzip.GzipFile(fileobj=stream)), SAMPLE_BYTES)
            start = stream.peek()
            for magic, what in _UNSUPPORTED.items():
                if start.startswith(magic):
                    raise BadInput(f"it is {what}")
            if start[257:262] == b"ustar" and b"\0" in start[:257]:
                raise BadInput("it is a tar archive; unpack it, and give the files in it")
            if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                yield from workbooks.rows(stream, fields)
            elif not start.startswith(b"PAR1"):
                yield from _text_rows(Text(stream), fields)
            elif zipped or not file.seekable():
                yield from parquet.piped_rows(stream)
            else:
                size = file.seek(0, os.SEEK_END)
                floor = len(start)
                yield from parquet.rows(file, lambda done: progress(max(floor, int(done * size))))
    except EOFError, zlib.error, gzip.BadGzipFile:
        raise BadInput("the gzip data is damaged or cut short; copy the file again") from None
    except UnicodeError:
        raise BadInput(NOT_UTF8) from None
    except OSError as error:
        raise BadInput(f"{error.strerror or error}; give the path of a readable file") from None


def _text_rows(text: Text, fields: Mapping[str, str]) -> Parsed:
    if not any(line.strip() for line in text.head):
        return iter(())
    return json_files.rows(text, fields) if json_files.is_json(text) else tables.rows(text, fields)


class _Counted(io.RawIOBase):
    """Reports how much has been read, which a pipe cannot tell."""

    def __init__(self, file: IO[bytes], progress: Callable[[int], None]) -> None:
        self._file = file
        self._progress = progress
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._count += len(data)
        self._progress(self._count)
        return len(data)
