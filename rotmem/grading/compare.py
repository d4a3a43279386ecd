"""Whether two answers are the same. Only formulas need the worker."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from math import gcd

from rotmem import structured
from rotmem.grading import dates, lists
from rotmem.grading.blocks import same_block
from rotmem.grading.notation import compact, normal, unnamed, words
from rotmem.grading.quantity import SCALES, Quantity, continental, quantity
from rotmem.grading.units import Unit, converted, same_thing, unit

Formulas = Callable[[str, str], bool | None]

MAX_ANSWER_CHARS = 2000
POLAR = dict.fromkeys(("yes", "true", "ja", "oui", "sí", "sì", "да", "是"), True) | dict.fromkeys(
    ("no", "false", "nein", "non", "não", "нет", "否"), False
)

_OPTION = re.compile(r"^[ \t]*\(?([A-J])[).:](.+)$", re.M)
_CHOICE = re.compile(r"(?:(?i:option|choice) )?(?:\(?([A-Ja-j])\)?|\(?([A-J]) ?[).:] ?(.+))")
_ASKS_PERCENT = re.compile(r"percent|prozent|百分|probability|chance|\(\\?%\)|in \\?%", re.I)
_ASKS_SCALE = re.compile(r"\b(?:in|how many) (dozen|thousand|million|billion)s?\b", re.I | re.A)
_CLOCK = re.compile(r"(?=.*[:m])(\d\d?)((?::\d\d){0,2}) ?(?:([ap])\.? ?m)?", re.I)
_PAIR = re.compile(r"(\d+)/(\d+)")
_BASE = re.compile(r"(-?\d[\dA-F.]*|[A-F][\dA-F]+) ?_\{?(\d+)\}?")
# A range, a version or a telephone number, which arithmetic would take for a difference.
_CODE = re.compile(r"\+?\d+(?:-\d+)+|v?\d+(?:\.\d+){2,}")
_QUOTED = re.compile(r"""`?(["'])((?:(?!\1).)*)\1`?\.?""")
_TRAILING_UNIT = re.compile(r"(.*?[\d})]|.*\\pi)( [^\W\d_][^\d\\{}()=<>+-]*(?:\^[23])?|°)")
_SEPARATOR = re.compile(r",? (?:and|or|und|oder) |;")


def compare(gold: str, answer: str, problem: str, formulas: Formulas) -> bool | None:
    """True, False, or None where it cannot be told."""
    if gold.strip() == answer.strip():
        return True if gold.strip() else None
    blocks = structured.unfenced(gold), structured.unfenced(answer)
    if blocks[0] and blocks[1]:
        return same_block(blocks[0], blocks[1])
    # A list of numbers may be an interval or a row of values, which are compared below.
    if any(block and re.search("[a-z]", block.text, re.I) for block in blocks):
        return None
    if max(len(gold), len(answer)) > MAX_ANSWER_CHARS:
        return None
    strings = _QUOTED.fullmatch(gold.strip()), _QUOTED.fullmatch(answer.strip())
    if strings[0] and strings[1]:
        return strings[0][2] == strings[1][2]
    gold, answer = normal(gold), normal(answer)
    if not gold or not answer:
        return None
    if compact(gold) == compact(answer):
        return True
    if gold.lower() in POLAR and answer.lower() in POLAR:
        return POLAR[gold.lower()] == POLAR[answer.lower()]
    if any(days := (dates.readings(gold), dates.readings(answer))):
        return dates.same_date(*days)
    if _CODE.fullmatch(gold) or _CODE.fullmatch(answer):
        return False if _CODE.fullmatch(gold) and _CODE.fullmatch(answer) else None
    if _CHOICE.fullmatch(gold) or _CHOICE.fullmatch(answer):
        return _choices(gold, answer, problem, formulas)
    return _values(gold, answer, problem, formulas)


def _choices(gold: str, answer: str, problem: str, formulas: Formulas) -> bool | None:
    options = {letter: normal(text[:MAX_ANSWER_CHARS]) for letter, text in _OPTION.findall(problem)}
    expected, given = _CHOICE.fullmatch(gold), _CHOICE.fullmatch(answer)
    if expected and given:
        if given[3] and re.fullmatch(r"(?:or|and|,) ?\(?[A-J]\b.*", given[3]):
            return False
        return _letter(expected) == _letter(given)
    choice = expected or given
    assert choice
    text = options.get(_letter(choice)) or choice[3]
    if text:
        gold, answer = (text, answer) if expected else (gold, text)
    elif expected and gold.strip("()").isupper() and not re.search(r"\b[A-J]\b", answer):
        return None  # Without the options, nothing says which letter this value has.
    return _values(gold, answer, problem, formulas)


def _letter(choice: re.Match[str]) -> str:
    return (choice[1] or choice[2]).upper()


def _values(gold: str, answer: str, problem: str, formulas: Formulas) -> bool | None:
    if "=" not in gold or "=" not in answer:
        gold, answer = unnamed(gold), unnamed(answer)
    if compact(gold) == compact(answer):
        return True
    clocks = _CLOCK.fullmatch(gold), _CLOCK.fullmatch(answer)
    if clocks[0] and clocks[1]:
        return _same_time(clocks[0], clocks[1])
    pair = _PAIR.fullmatch(gold)
    if pair and _PAIR.fullmatch(answer) and gcd(int(pair[1]), int(pair[2])) > 1:
        return None  # as a blood pressure is, it may be two numbers
    if re.fullmatch(r"\d+\.\d+", gold) and re.search(r"\bversion", problem, re.I):
        return False if re.fullmatch(r"\d+\.\d+", answer) else None
    bases = _BASE.fullmatch(gold), _BASE.fullmatch(answer)
    if bases[0] and bases[1]:
        return bases[0].groups() == bases[1].groups()
    if base := bases[0] or bases[1]:
        # "52" for 52 in base 8 is right only if the problem has set the base.
        digits_agree = base[1] in (gold, answer)
        return digits_agree and (True if "base" in problem.lower() else None)
    expected, given = quantity(gold), quantity(answer)
    if expected and given:
        return _numbers(expected, given, problem)
    # "3,5" is a number only beside one. By itself it is as likely a list.
    if expected and (comma := continental(answer)):
        return _numbers(expected, comma, problem)
    if given and (comma := continental(gold)):
        return _numbers(comma, given, problem)
    if rows := lists.of_numbers(gold, answer):
        same = _rows(*rows, problem)
        return None if same and any(map(lists.may_be_interval, (gold, answer))) else same
    if (expected or given) and (lists.numbers(gold) or lists.numbers(answer)):
        # "137,388" may be a list that is written with no space.
        return None if re.findall(r"\d", gold) == re.findall(r"\d", answer) else False
    same = _expressions(gold, answer, formulas)
    return _in_order(gold, answer, problem, formulas) if same else same


def _rows(gold: list[Quantity], answer: list[Quantity], problem: str) -> bool | None:
    same = partial(lists.all_same, lambda one, other: _numbers(one, other, problem))
    if (straight := same(gold, answer)) is not False:
        return straight
    by_size = (sorted(row, key=lambda one: one.value) for row in (gold, answer))
    return same(*by_size) and lists.in_any_order(problem)


def _same_time(one: re.Match[str], other: re.Match[str]) -> bool:
    """Where either may be morning or afternoon, it is given the other's."""
    hours = [
        int(t[1]) % 12 + 12 * (t[3].lower() == "p") if t[3] else int(t[1]) for t in (one, other)
    ]
    open_ended = any(not t[3] and 0 < int(t[1]) <= 12 for t in (one, other)) and (
        one[3] or other[3]
    )
    same_hour = hours[0] % 12 == hours[1] % 12 if open_ended else hours[0] == hours[1]
    return same_hour and (one[2] or ":00") == (other[2] or ":00")


def _in_order(gold: str, answer: str, problem: str, formulas: Formulas) -> bool | None:
    """Of two answers that are equal as sets."""
    ours, theirs = (_SEPARATOR.sub(",", side).split(",") for side in (gold, answer))
    if min(len(ours), len(theirs)) < 2 or re.search(r"=|\\\{|\\pm", gold + answer):
        return True
    if forgiven := lists.in_any_order(problem):
        return True
    if any(item.count("(") + item.count("[") != item.count(")") + item.count("]") for item in ours):
        return True  # points and intervals, which were compared in order
    if len(ours) == len(theirs) and all(
        _expressions(one.strip(), other.strip(), formulas)
        for one, other in zip(ours, theirs, strict=True)
    ):
        return True
    return forgiven


def _numbers(gold: Quantity, answer: Quantity, problem: str) -> bool | None:
    if not (comparable := same_thing(gold.unit, answer.unit)):
        return comparable
    if (moved := converted(answer.value, answer.unit, gold.unit)) != answer.value:
        near = abs(moved - gold.value) <= abs(gold.value) / 100
        return moved == gold.value or (None if near else False)
    if gold.unit.percent != answer.unit.percent:
        percent, bare = (gold, answer) if gold.unit.percent else (answer, gold)
        if percent.value == bare.value:
            return bool(_ASKS_PERCENT.search(problem))
        return percent.value == bare.value * 100
    if gold.value == answer.value:
        return True
    if scale := _ASKS_SCALE.search(problem):
        return gold.value * SCALES[scale[1].lower()] == answer.value
    for rounded, exact in ((gold, answer), (answer, gold)):
        if rounded.places and (exact.places or _never_ends(exact.value)):
            digits = abs(rounded.value) * 10**rounded.places
            if round(exact.value, rounded.places) == rounded.value and digits >= 100:
                # Six digits are the same number. Fewer may be, if the problem allows rounding.
                return True if digits >= 10**5 and not exact.places else None
    return False


def _never_ends(value: Fraction) -> bool:
    return pow(10, value.denominator.bit_length(), value.denominator) != 0


def _expressions(gold: str, answer: str, formulas: Formulas) -> bool | None:
    (gold, gold_unit), (answer, answer_unit) = _without_unit(gold), _without_unit(answer)
    if not (comparable := same_thing(gold_unit, answer_unit)):
        return comparable
    if converted(Fraction(1), answer_unit, gold_unit) != 1:
        return None
    gold, answer = _SEPARATOR.sub(",", gold), _SEPARATOR.sub(",", answer)
    if _is_text(gold) or _is_text(answer):
        return _texts(gold, answer)
    if ("=" in gold) != ("=" in answer) and "," in gold:
        # "a = 1, b = 2" lists the values 1, 2.
        gold, answer = (",".join(unnamed(p.strip()) for p in s.split(",")) for s in (gold, answer))
    if gold_unit.is_angle and r"\pi" in answer and not answer_unit:
        gold = rf"({gold})\cdot\frac{{\pi}}{{180}}"
    if answer_unit.is_angle and r"\pi" in gold and not gold_unit:
        answer = rf"({answer})\cdot\frac{{\pi}}{{180}}"
    if ("%" in gold) != ("%" in answer):
        gold, answer = (side.replace("%", r"\cdot\frac{1}{100}") for side in (gold, answer))
    gold, answer = (_for_sympy(side) for side in (gold, answer))
    return compact(gold) == compact(answer) or formulas(gold, answer)


def _for_sympy(text: str) -> str:
    text = text.replace("%", r"\%")
    return text.replace("¤", "").replace("°", "").partition(r"\approx")[0] or text


def _without_unit(text: str) -> tuple[str, Unit]:
    found = _TRAILING_UNIT.fullmatch(text)
    names = unit(found[2]) if found else None
    return (found[1], names) if found and names else (text, Unit())


def _is_text(text: str) -> bool:
    """Letters alone are a word: as a product of variables, "no" would equal "on"."""
    if text.isalpha():
        return len(text) > 1
    return any(not re.search(rf"[\d^{{]{word}|{word}[\^}}]", text) for word in words(text))


def _text(text: str) -> list[str]:
    tokens = re.findall(r"\w+|[^\w\s\"'“”]", text.casefold().rstrip("!"))
    return tokens[1:] if len(tokens) > 1 and tokens[0] in ("the", "a", "an") else tokens


def _texts(gold: str, answer: str) -> bool | None:
    """Two names differ. Two sentences, or a name and a phrase around it, may say the same."""
    one, other = _text(gold), _text(answer)
    if one == other or (not re.search(r"\d \d", gold + answer) and "".join(one) == "".join(other)):
        return gold.isupper() == answer.isupper() or None  # capitals may be the point
    if "," in one and sorted(one) == sorted(other):
        return None  # The same items in another order, which may matter.
    if "not" in set(one) ^ set(other):
        return False
    if max(len(one), len(other)) > 4 or set(one) < set(other) or set(other) < set(one):
        return None
    return False
