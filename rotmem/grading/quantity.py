"""Plain numbers, with their units, read exactly."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from rotmem.grading.units import CURRENCIES, PART, Unit, singular, unit
from rotmem.numerals import spelled

SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "万": 10**4,
    "million": 10**6,
    "millionen": 10**6,
    "亿": 10**8,
    "billion": 10**9,
    "trillion": 10**12,
}
_DIGITS = r"(?:\d{1,3}(?:[,\ ]\d{3})+|\d+)"
_NUMBER = re.compile(
    rf"""(?P<sign>[-+]?)\ ?(?P<currency>[¤€£¥₹]?)\ ?(?P<late_sign>-?)
    (?: (?:(?P<whole>\d+)\ ?)?\\frac\{{(?P<top>-?\d+)\}}\{{(?P<bottom>\d+)\}}
      | (?:(?P<whole2>\d+)\ )?(?P<top2>\d+)\ ?/\ ?(?P<bottom2>\d+)
      | (?P<decimal>(?:{_DIGITS}(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{{1,3}}(?!\d))?)
    )(?P<rest>.*)""",
    re.X,
)
_POWER_OF_TEN = re.compile(r"(?<=\d) ?(?:\\times|\\cdot|\*) ?10\^(?:\{(-?\d+)\}|(\d))")
_CONTINENTAL = re.compile(r"^([-¤€£ ]*)(\d{1,3}(?:[. ]\d{3})+|\d+),(\d{1,2})(?![\d,])")


@dataclass(frozen=True)
class Quantity:
    value: Fraction
    unit: Unit
    places: int | None
    """The digits after its decimal point; None for a fraction or an integer."""


def quantity(text: str) -> Quantity | None:
    """The number that `text`, in normal notation, is; None when it is anything more."""
    text = _POWER_OF_TEN.sub(r"e\1\2", text)
    if words := spelled(text):
        text = f"{words[0]}{words[1]}"
    found = _NUMBER.fullmatch(text)
    if not found:
        return None
    places = None
    if decimal := found["decimal"]:
        value = Fraction(re.sub("[, ]", "", decimal))
        if "." in decimal and "e" not in decimal.lower():
            places = len(decimal.partition(".")[2])
    elif bottom := int(found["bottom"] or found["bottom2"]):
        value = Fraction(int(found["top"] or found["top2"]), bottom)
        value += int(found["whole"] or found["whole2"] or 0)
    else:
        return None
    rest = re.sub(r"^(?:\^\{? ?)?(?:st|nd|rd|th)\b(?: ?\})?", "", found["rest"])
    while (scale := PART.search(rest)) and singular(scale[0]) in SCALES:
        value, rest, places = value * SCALES[singular(scale[0])], rest[scale.end() :], None
    names = unit(rest)
    if names is None:
        return None
    if found["currency"]:
        names = replace(names, currency=CURRENCIES[found["currency"]])
    negative = (found["sign"] == "-") != bool(found["late_sign"])
    return Quantity(-value if negative else value, names, places)


def continental(text: str) -> Quantity | None:
    """The same, of a number with a decimal comma: 1.250,50."""
    found = _CONTINENTAL.match(text)
    if not found:
        return None
    return quantity(f"{found[1]}{re.sub('[. ]', '', found[2])}.{found[3]}{text[found.end() :]}")
