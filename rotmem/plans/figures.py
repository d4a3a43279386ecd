"""The numbers of a written solution: where each stands, and how to write another in its manner."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from rotmem.numerals import DIGITS, NUMBER_WORDS, decimal, quantity_at, written

_FIGURE = re.compile(
    r"\\[dt]?frac\{(?P<top>[0-9]+)\}\{(?P<bottom>[0-9]+)\}"
    r"|(?<![\w./])(?P<top2>[0-9]+)/(?P<bottom2>[0-9]+)(?![.,]?[0-9]|/)"
    rf"|(?P<digits>{DIGITS})|(?P<word>[A-Za-z]+)"
)
_NO_NUMBERS = ("a", "an", "first", "second", "once")
MAX_PLACES = 8
PLACES = 4


class Figure(NamedTuple):
    start: int
    end: int
    text: str
    value: Fraction

    @property
    def places(self) -> int:
        return len(self.text.partition(".")[2])

    def shows(self, value: Fraction | None) -> bool:
        """Whether this is the value, or a rounding of it."""
        if value is None or not self.places:
            return value == self.value
        return 2 * abs(value - self.value) <= Fraction(1, 10 ** min(self.places, MAX_PLACES))


def figures(text: str) -> Iterator[Figure]:
    for found in _FIGURE.finditer(text):
        value = None
        if found["digits"]:
            value = decimal(found[0])
        elif not found["word"]:
            top, bottom = (decimal(found[n] or found[f"{n}2"]) for n in ("top", "bottom"))
            value = top / bottom if top is not None and bottom else None
        elif (word := found[0].lower()) in NUMBER_WORDS and word not in _NO_NUMBERS:
            said = quantity_at([word], 0)
            value = said[0].value if said else None
        if value is not None:
            yield Figure(*found.span(), found[0], value)


def terms(fraction: Figure) -> list[Figure]:
    """Of "12/4", which may be a division and no number."""
    return [
        Figure(fraction.start + at.start(), fraction.start + at.end(), at[0], Fraction(at[0]))
        for at in re.finditer("[0-9]+", fraction.text)
    ]


def is_fraction(text: str) -> bool:
    return "/" in text or "frac" in text


def written_like(model: str, value: Fraction, rounds: bool = False) -> str:
    """A value that no short decimal gives is rounded, unless the model is a fraction."""
    if is_fraction(model) and value.denominator > 1:
        spelled = iter((value.numerator, value.denominator))
        return re.sub("[0-9]+", lambda _: str(next(spelled)), model)
    places = len(model.partition(".")[2])
    if rounds or is_fraction(written(value)):
        value = round(value + Fraction(1, 10**20), min(places, MAX_PLACES) if rounds else PLACES)
    whole, _, rest = written(value).partition(".")
    if model.endswith("0") or (places == 2 and rest):
        rest = rest.ljust(min(places, MAX_PLACES), "0")
    return (f"{int(whole):,}" if "," in model and whole != "-0" else whole) + (rest and f".{rest}")
