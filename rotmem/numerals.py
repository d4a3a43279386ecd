"""Quantities as people write them: 1,200; 15%; 2/3; "twice"; "three-quarters"."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

Form = Literal["plain", "percent", "fraction", "multiple", "ordinal"]

# The hyphen inside a compound, as opposed to a minus sign.
HYPHEN = "\u2011"
DIGITS = (
    r"[0-9]{1,3}(?:,[0-9]{3}){1,8}(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+"
)
MAX_DIGITS = 40
_FLOAT_NOISE = Fraction(1, 10**11)


def _numbered(words: str, start: int, step: int = 1) -> dict[str, int]:
    return {word: start + step * i for i, word in enumerate(words.split())}


_SMALL = _numbered(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""",
    0,
)
_TENS = _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
CARDINALS = _SMALL | _TENS
_ORDINALS = _numbered(
    """third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""",
    3,
)
_PARTS = {**_ORDINALS, "half": 2, "quarter": 4, "hundredth": 100}
_FACTORS = _numbered("double triple quadruple quintuple sextuple septuple octuple", 2)
_MULTIPLES = {
    **_numbered("once twice thrice", 1),
    **_numbered("twins triplets quadruplets quintuplets sextuplets", 2),
    **{word + ending: n for word, n in _FACTORS.items() for ending in ("", "s", "d")},
}
NUMBER_WORDS = frozenset({*_SMALL, *_TENS, *_PARTS, *_MULTIPLES, "a", "an", "first", "second"})
_BEFORE_A_RANK = frozenset({"the", "his", "her", "their", "its", "every", "each", "'s"})
_RANKED = frozenset({"place", "grade", "grader", "graders", "floor"})
_COINS = frozenset({"coins", "cents", "pennies", "nickels", "dimes"})


class Quantity(NamedTuple):
    value: Fraction
    """A percentage is held as its share: 15% is 3/20."""
    form: Form


def quantity_at(pieces: Sequence[str], start: int) -> tuple[Quantity, int] | None:
    """The quantity that begins at a lower-case piece, and the index after it."""
    word = pieces[start]
    if word in _MULTIPLES:
        return Quantity(Fraction(_MULTIPLES[word]), "multiple"), start + 1
    form: Form = "fraction"
    found = _fraction(pieces, start)
    if found is None:
        if word == "first" or word in _ORDINALS:
            return Quantity(Fraction(_ORDINALS.get(word, 1)), "ordinal"), start + 1
        if word == "second" and _at(pieces, start - 1) in _BEFORE_A_RANK - {"each", "every"}:
            return Quantity(Fraction(2), "ordinal"), start + 1
        form, found = "plain", _mixed(pieces, start)
    if found is None:
        return None
    value, end = found
    following = _at(pieces, end)
    if following in ("%", "percent"):
        return Quantity(value / 100, "percent"), end + 1
    if following == "per" and _at(pieces, end + 1) == "cent":
        return Quantity(value / 100, "percent"), end + 2
    if following == "times":
        return Quantity(value, "multiple"), end + 1
    if following in ("st", "nd", "rd", "th"):
        return Quantity(value, "ordinal"), end + 1
    return Quantity(value, form), end


def spelled(text: str) -> tuple[Fraction, str] | None:
    """The whole number that a text starts with in words, and the rest of the text."""
    pieces = list(re.finditer(r"[a-z]+|\S", text[:200].lower()))
    words = [HYPHEN if piece[0] == "-" else piece[0] for piece in pieces]
    found = _cardinal(words, 0) if words and words[0] in CARDINALS else None
    return found and (found[0], text[pieces[found[1] - 1].end() :])


def _at(pieces: Sequence[str], index: int) -> str:
    return pieces[index] if 0 <= index < len(pieces) else ""


def _mixed(pieces: Sequence[str], start: int) -> tuple[Fraction, int] | None:
    """A number with any part that follows it: "2 1/2", "two and a half"."""
    found = _cardinal(pieces, start)
    if found is None:
        return None
    whole, end = found
    part = None
    if _at(pieces, end) == "and" and _at(pieces, end + 1) == "a":
        part = _fraction(pieces, end + 1)
    elif "/" in _at(pieces, end):
        part = _fraction(pieces, end)
    return (whole + part[0], part[1]) if part and part[0] < 1 else found


def _cardinal(pieces: Sequence[str], start: int) -> tuple[Fraction, int] | None:
    word = pieces[start]
    if word[-1].isdigit():
        value = decimal(word)
        return None if value is None else (value, start + 1)
    total, end = 0, start
    for scale, size in (("thousand", 1000), ("hundred", 100), (None, 1)):
        at = end + (end > start and _at(pieces, end) in ("and", HYPHEN))
        count, after = _below_hundred(pieces, at)
        if scale and _at(pieces, at) == "a":
            count, after = 1, at + 1
        if after > at and (scale is None or _at(pieces, after) == scale):
            total, end = total + count * size, after + (scale is not None)
    return (Fraction(total), end) if end > start else None


def _below_hundred(pieces: Sequence[str], start: int) -> tuple[int, int]:
    word = _at(pieces, start)
    if word in _TENS:
        at = start + 1 + (_at(pieces, start + 1) == HYPHEN)
        ones = _SMALL.get(_at(pieces, at), 0)
        return (_TENS[word] + ones, at + 1) if 0 < ones < 10 else (_TENS[word], start + 1)
    return (_SMALL[word], start + 1) if word in _SMALL else (0, start)


def _fraction(pieces: Sequence[str], start: int) -> tuple[Fraction, int] | None:
    word = _at(pieces, start)
    if "/" in word:
        top, bottom = map(decimal, word.split("/"))
        return (top / bottom, start + 1) if top is not None and bottom else None
    if word in _PARTS:
        ranks = _at(pieces, start - 1) in _BEFORE_A_RANK or _at(pieces, start + 1) in _RANKED
        return None if ranks and word != "half" else (Fraction(1, _PARTS[word]), start + 1)
    count = 1 if word in ("a", "an") else _SMALL.get(word)
    joined = _at(pieces, start + 1) == HYPHEN
    name = _at(pieces, start + 1 + joined)
    parts, end = _PARTS.get(name.removesuffix("s")), start + 2 + joined
    if not count or not parts:
        return None
    # "Three quarters" may be coins, and "two fifth graders" are children.
    coins = name == "quarters" and (
        count > 3 or bool(_COINS & {*pieces[max(start - 30, 0) : end + 30]})
    )
    doubtful = coins or (count > 1 and not name.endswith("s"))
    if doubtful and not joined and _at(pieces, end) not in ("of", "as", "the"):
        return None
    return Fraction(count, parts), end


def decimal(text: str) -> Fraction | None:
    """The value of a run of digits, or None when it is not one or is absurdly long."""
    if len(text) > MAX_DIGITS or not re.fullmatch(DIGITS, text):
        return None
    whole, _, places = text.replace(",", "").partition(".")
    value = Fraction(int(whole + places), 10 ** len(places))
    if len(places) < 10:
        return value
    # A program printed this: 0.3333333333333333 stands for a third.
    simple = value.limit_denominator(10_000)
    return simple if abs(simple - value) <= _FLOAT_NOISE * value else value


_DRESSING = re.compile(r"\\(?:boxed|text|mathrm|[,!; ()])|\\(?=[$%])|[$€£¥₹{}]")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{([0-9]+)\}\{([0-9]+)\}")
_ANSWER = re.compile(rf"(-?)({DIGITS})(?:/([0-9]+))? ?%?((?:[ /][a-z°]+[²³]?){{0,4}})\.?")
_SCALING = re.compile(
    r"\b(?:hundred|thousand|[a-z]+illion|dozen|pi|squared|cubed|am|pm|[a-fi-kn-rt-z]\b)"
)


def answer_value(answer: str) -> Fraction | None:
    """The number that an answer states, at face value ("50%" is 50); None for anything else."""
    if len(answer) > 4 * MAX_DIGITS:
        return None
    text = _DRESSING.sub("", _LATEX_FRACTION.sub(r" \1/\2", answer)).replace("−", "-")
    found = _ANSWER.fullmatch(" ".join(text.lower().split()).replace("- ", "-"))
    if found is None or _SCALING.search(found[4]):
        return None
    top, bottom = decimal(found[2]), decimal(found[3] or "1")
    if top is None or not bottom:
        return None
    return -top / bottom if found[1] else top / bottom


def written(value: Fraction) -> str:
    """A value exactly: as a decimal where a short one exists, otherwise as a fraction."""
    scaled = abs(value) * 10**8
    if scaled.denominator != 1:
        return str(value)
    whole, places = divmod(scaled.numerator, 10**8)
    return f"{'-' * (value < 0)}{whole}.{places:08d}".rstrip("0").removesuffix(".")
