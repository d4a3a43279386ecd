"""Telling a final answer from a worked solution, and finding the one in the other."""

import re

from rotmem import structured

_HASHES = re.compile(r"(?:^|\s)####(?!#)([^\n]{1,200})\Z")
_VALUE = re.compile(r"[A-J]|[-−+$€£(\\]{0,3}(?:\.?\d|[a-z]{1,8}\{).*")
_HEADING = re.compile(r"\d+[.)] +\D")
_BOX = re.compile(r"\\(?:boxed|fbox)\s*(?=\{)")
_BRACE = re.compile(r"\\.|[{}]")
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,}|[\u4e00-\u9fff]{2}")
_SUM = re.compile(r"\d ?[-+*/×÷] ?\$?[\d.]{1,20} ?= ?-?\$?\d")


def is_worked(text: str) -> bool:
    """Whether this reads as a solution and not as a bare answer."""
    if structured.unfenced(text):
        return False
    start = text[:1000]
    return bool(
        len(text) > 1000
        or len(_WORD.findall(start)) >= 8
        or _SUM.search(start)
        or (after_hashes(text) and not text.lstrip().startswith("####"))
    )


def after_hashes(text: str) -> str | None:
    """The N of a closing `#### N`. A Markdown heading is not one."""
    found = _HASHES.search(text.rstrip()[-210:])
    value = found[1].strip().rstrip("!.") if found else ""
    return value if _VALUE.fullmatch(value) and not _HEADING.match(value) else None


def last_box(text: str) -> str | None:
    start = max((box.end() for box in _BOX.finditer(text)), default=None)
    if start is None:
        return None
    depth = 0
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[start + 1 : brace.start()].strip() or None
    return None
