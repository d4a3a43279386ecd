"""A text file whose first lines can be looked at before it is read, even from a pipe."""

import io
import re
from collections.abc import Iterator
from typing import Any

import chardet

from rotmem.domain import MAX_REQUEST_BYTES
from rotmem.errors import BadInput

MAX_ROW_CHARS = MAX_REQUEST_BYTES
TOO_LONG = f"the row is over the limit of {MAX_ROW_CHARS:,} characters; shorten it"
NOT_UTF8 = "the text is not UTF-8, UTF-16 or Windows-1252 throughout; save it as UTF-8"
SAMPLE_BYTES = 2**20
_HEAD_LINES = 30
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# Any bytes pass for Windows-1252. These would be UTF-8 or another alphabet, read as nonsense.
_NOT_WESTERN = re.compile(rb"\xc3[\x80-\xbf]|\xe2[\x80-\x88][\x80-\xbf]|[\xa1-\xff]{6}")
_UNDECODED = re.compile("[\udc80-\udcff]")

Parsed = Iterator[tuple[int, object]]
"""Numbered rows. One that could not be parsed is a BadInput, so that the rest can follow."""


class Text:
    def __init__(self, stream: io.BufferedReader[Any]) -> None:
        sample = stream.peek()
        found = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=_ENCODINGS)
        if found["encoding"] == "Windows-1252" and _NOT_WESTERN.search(sample):
            raise BadInput(NOT_UTF8)
        # Undecodable bytes are let through so that they cost their own row and not the file.
        self._file = io.TextIOWrapper(stream, found["encoding"] or "utf-8-sig", "surrogateescape")
        self.head: list[str] = []
        size = filled = 0
        while filled < _HEAD_LINES and size < MAX_ROW_CHARS and (line := self._line()):
            if not filled and is_decoration(line):
                line = "\n"
            self.head.append(line)
            size += len(line)
            filled += not line.isspace()

    def lines(self) -> Iterator[str]:
        """Every line. One that is too long is cut to MAX_ROW_CHARS."""
        head = iter(self.head)
        while line := next(head, "") or self._line():
            yield line
            while line and not line.endswith("\n"):
                line = next(head, "") or self._line()

    def read(self, size: int) -> str:
        """The next piece of about `size` characters."""
        piece = "".join(self.head) or self._file.read(size)
        self.head = []
        return piece

    def _line(self) -> str:
        return self._file.readline(MAX_ROW_CHARS)


def is_decoration(line: str) -> bool:
    """A Markdown fence or a comment, as around data pasted from a chat or a web page."""
    return line.startswith(("```", "//"))


def fault(row: str) -> BadInput | None:
    """What keeps this text from being a row, whatever its format."""
    if len(row) >= MAX_ROW_CHARS:
        return BadInput(TOO_LONG)
    return BadInput(NOT_UTF8) if not row.isascii() and _UNDECODED.search(row) else None
