"""What follows a number: a measure, a currency, or words such as "apples" and "loss"."""

import re
import threading
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

CURRENCIES = {
    spelling: spellings.split()[0]
    for spellings in re.findall(
        r"[^|]+", "¤ dollar usd|€ euro eur|£ gbp|¥ yuan yen jpy cny 元|₹ rupee inr|cent ¢"
    )
    for spelling in spellings.split()
}
_PERCENT = frozenset({"%", "percent", "prozent"})
_POWERS = {"square": 2, "sq": 2, "cubic": 3}
# After a number these change its value or make it a bound, so they are no unit.
_NOT_UNITS = frozenset(
    re.findall(
        r"\w+",
        "or and not plus minus times over squared cubed factorial sqrt root sin cos tan log exp "
        "mod half halve third fourth fifth sixth seventh eighth ninth tenth hundredth least most "
        "dozen hundred thousand million billion trillion",
    )
)
PART = re.compile(r"° ?[CF]\b|[^\W\d_]+|\^[23]|[^ .]")
_lock = threading.Lock()  # a registry defines prefixed units as it meets them


@dataclass(frozen=True)
class Unit:
    measure: tuple[tuple[str, int], ...] = ()
    """Units by pint's names, each with its power."""
    currency: str = ""
    percent: bool = False
    words: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.measure or self.currency or self.percent or self.words)

    @property
    def is_angle(self) -> bool:
        return self.measure == (("degree", 1),)


def unit(text: str) -> Unit | None:
    """None when the text is more of the formula."""
    parts = PART.findall(text)
    if not parts:
        return Unit()
    attached = text[0].isascii() and text[0].isalpha()
    if parts[0][0] == "^" or (attached and (len(parts[0]) == 1 or not is_measure(parts[0]))):
        return None
    measure: list[tuple[str, int]] = []
    words, currency, percent, sign, power = set(), "", False, 1, 1
    for index, part in enumerate(parts):
        name = singular(part)
        # Alone, most single letters are variables.
        variable = len(parts) == 1 and len(part) == 1 and part.islower() and part not in "mglshµ"
        if name in _NOT_UNITS or (variable and part.isascii()):
            return None
        if name in CURRENCIES:
            currency = CURRENCIES[name]
        elif name in _PERCENT:
            percent = True
        elif name in ("/", "per", "pro") or (name in ("a", "an") and part.islower()):
            sign = -1
        elif name in _POWERS:
            power = _POWERS[name]
        elif part in ("^2", "^3") and measure:
            measure[-1] = measure[-1][0], measure[-1][1] * int(part[1])
        elif known := _name(part):
            if known.startswith("degree_") and measure == [("degree", 1)]:  # "degrees Celsius"
                measure = []
            measure.append((known, sign * power))
            power = 1
        elif part.isalpha() and (len(part) > 2 or not part.islower() or index > 0):
            words.add(name if sign > 0 else f"/{name}")
        else:
            return None
    if parts[0] == "/" and not measure and not any(len(word) > 3 for word in words):
        return None
    return Unit(tuple(sorted(measure)), currency, percent, frozenset(words))


def is_measure(word: str) -> bool:
    return singular(word) in {*CURRENCIES, *_PERCENT} or _name(word) is not None


def singular(word: str) -> str:
    return word.lower().removesuffix("s") or word


def same_thing(one: Unit, other: Unit) -> bool | None:
    """Whether values in these units can be compared. A unit may be left out."""
    if not one or not other:
        return True
    if one.currency and other.currency:
        if one.currency != other.currency and "cent" not in (one.currency, other.currency):
            return False
        if one.measure != other.measure:
            return None
    elif one.currency or other.currency:
        counted = other if one.currency else one
        if counted.measure or counted.percent or not counted.words <= one.words & other.words:
            return None
    elif one.measure and other.measure:
        if _dimensions(one) != _dimensions(other):
            return None if one.is_angle or other.is_angle else False
    elif one.measure or other.measure or one.percent != other.percent:
        return None
    # "Red apples" are "apples". A loss is no profit, though only a reader knows it.
    rates = {word for word in one.words ^ other.words if word[0] == "/"}
    return (not rates and (one.words <= other.words or other.words <= one.words)) or None


def converted(value: Fraction, source: Unit, target: Unit) -> Fraction:
    """Between units of the same thing."""
    if source.currency and target.currency and source.currency != target.currency:
        return value / 100 if source.currency == "cent" else value * 100
    if not (source.measure and target.measure) or source.measure == target.measure:
        return value
    with _lock:
        moved = _registry().Quantity(float(value), _pint(source)).m_as(_pint(target))
    return Fraction(f"{moved:.12g}")


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    registry.define("@alias degree_Celsius = Celsius")
    registry.define("@alias degree_Fahrenheit = Fahrenheit")
    # pint takes a byte for a plain number, and "b" for a barn.
    registry.define("bit = [information] = b")
    return registry


@lru_cache(maxsize=4096)
def _name(word: str) -> str | None:
    word = "degree" if word == "°" else word.replace(" ", "")
    with _lock:
        for spelling in dict.fromkeys((word, word.lower())):
            for prefix, name, _ in _registry().parse_unit_name(spelling):
                # Short prefixes make units of words: "cats" would be centi-atmospheres.
                doubtful = len(word) > 3 and word.islower() and word.endswith("s")
                if not (prefix and doubtful) or spelling.startswith(prefix):
                    return str(prefix + name)
    return None


def _pint(one: Unit) -> Any:
    return _registry().UnitsContainer(dict(one.measure))


def _dimensions(one: Unit) -> Any:
    with _lock:
        return _registry().get_dimensionality(_pint(one))
