"""Dates, which are neither subtractions nor fractions."""

import re
from contextlib import suppress
from datetime import datetime

from dateutil import parser

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = (
    r"(?i:(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|{_MONTH}\ {_DAY}(?:,?\ \d{{4}})?|{_DAY}\.?\ (?:of\ )?{_MONTH}(?:,?\ \d{{4}})?"
    rf"|{_MONTH}\ \d{{4}})(?:(?:T|,?\ |\ at\ )\d\d?:\d\d(?::\d\d)?(?:\ ?[ap]m)?)?(?!\d))"
)
_WHOLE = re.compile(rf"(?:[A-Z][a-z]+day,? )?({DATE})")
# What a date leaves out is filled from a default, so two defaults show what it states.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2)

Parts = tuple[int | None, ...]


def readings(text: str) -> set[Parts]:
    """The dates that a text may mean: two for 03/05/2026, and none if it is no date."""
    found = _WHOLE.fullmatch(text)
    if not found:
        return set()
    date, parts = found[1], set()
    orders = [False] if date[:4].isdigit() else [True] if "." in date[:3] else [False, True]
    for first in orders:
        with suppress(ValueError, OverflowError):
            one, other = (parser.parse(date, default=d, dayfirst=first) for d in _DEFAULTS)
            pairs = zip(one.timetuple()[:6], other.timetuple()[:6], strict=True)
            parts.add(tuple(a if a == b else None for a, b in pairs))
    return parts


def same_date(gold: set[Parts], answer: set[Parts]) -> bool | None:
    if len(gold) == 1 and gold == answer:
        return True
    possible = any(
        all(a == b or None in (a, b) for a, b in zip(one[:3], other[:3], strict=True))
        for one in gold
        for other in answer
    )
    return None if possible or not (gold and answer) else False
