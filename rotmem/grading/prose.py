"""The result that a sentence states, among the other numbers that it mentions."""

import re
from dataclasses import dataclass

from rotmem.grading.dates import DATE
from rotmem.grading.quantity import SCALES
from rotmem.grading.units import is_measure
from rotmem.numerals import CARDINALS, spelled

_WORD = "|".join(CARDINALS)

_NUMBER = re.compile(
    rf"""(?<![\da-zA-Z_^.{{])
    (?P<number>
        (?:(?<![\w)%])(?<![\d)%]\ )[-−])?(?:\\?[$€£])?
        (?: {DATE} | \d+(?:-\d+)+(?!\ ?=) | \d+(?:\.\d+){{2,}}(?!,\d)
          | \d{{1,3}}(?:\.\d{{3}})+,\d\d?(?!\d)
          | \d\d?\ ?[ap]\.?m\b | \d{{1,2}}:\d\d(?!\d)(?:\ ?[ap]\.?m\b)?
          | (?:\d+\ ?)?\\[dt]?frac\{{\d+\}}\{{\d+\}}
          | (?:\d+\ )?\d+/\d+(?![\d.]\d)
          | \d{{1,3}}(?:(?:,|\{{,\}}|,\\!)\d{{3}})+(?!\d)(?:\.\d+)?
          | \d{{1,3}}(?:\ \d{{3}})+(?![\d/])
          | \d+(?:\.\d+|,\d\d?(?![\d,]))? | \.\d+
          | (?:{_WORD})(?:[-\ ](?:{_WORD}|hundred(?:\ and)?|thousand))*\b(?!-) )
        (?:\ ?\\?%|\ ?(?:{"|".join(SCALES)})(?![a-z]))? )
    (?P<ordinal>(?:st|nd|rd|th)\b)?""",
    re.X | re.I,
)
_RESULT_BEFORE = re.compile(r"(?:=|≈|\\approx|\bequals?(?: to)?)[\s*$\\(]*$")
_STATED_BEFORE = re.compile(
    r"(?:\b(?:is|are|was|were|be|total of|costs?|ist|sind|beträgt|insgesamt)|[:是为共])"
    r"(?: (?:about|approximately|exactly|only|therefore))?[\s*$\\(]*$",
    re.I,
)
_SETTING_BEFORE = re.compile(
    r"\b(?:after|in|for|over|per|within|on|than|from|at|the|each|all|every|of|during|among|"
    r"between|across|with|if|when|since|first|last|next|these|those|his|her|their|nach|für|von)"
    r"[\s*$\\(]*$",
    re.I,
)
_OPERAND_AFTER = re.compile(r"[\s$]*(?:[-+*/×÷=^](?!\*)|x ?[\d$]|\\(?:times|cdot|div))")
_PRECISION_AFTER = re.compile(
    r" ?(?:decimal|significant (?:fig|digit)|sig\.? ?fig|(?:d\.?p|s\.f)\b"
    r"|(?:Nachkomma|Dezimal)stelle)"
)
_COUNTED_BEFORE = re.compile(r"\b(?:has|have|is|are|hat) $")
_ROUNDED_BEFORE = re.compile(
    r"\b(?:(?:round\w*|correct|accurate|truncated)(?: \w+){0,2} to|auf) $", re.I
)
_PLACES_AFTER = re.compile(r" ?(?:place|digit|figure|sf\b|Stelle)")
_IN_FORMULA = re.compile(r"[_^!]|[a-z]\b| ?\\(?:sqrt|pi)| ?[√π]")
_UNIT_AFTER = re.compile(
    r"[*$]*(?:\\\))? ?(?P<unit>(?:square |cubic |degrees? (?=[CF]))?"
    r"(?P<first>° ?[CF]\b|[°€£]|(?!per )[^\W\d_]+)?"
    r"(?:\^?[23²³]\b)?(?P<rate>(?:/| ?per )[^\W\d_]+)*)"
)
_ALTERNATIVE = re.compile(r"\$? (?:or|to) \$?-?\d+(?:\.\d+)?(?![\d/%])")
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|never|nicht|pas|instead of|rather than)|n't)(?: [a-z]+){0,2}[\s*$\\(]*$", re.I
)
_BOUND_BEFORE = re.compile(
    r"(?:\b(?:(?:more|less|fewer|greater) than|at (?:least|most)|up to"
    r"|between(?: \S+ and)?|is (?:over|under))"
    r"|[<>≤≥])[\s*$\\(]*$",
    re.I,
)
_JOINT = re.compile(r",? (?:and|while|und) |, ")
_LABELLED = re.compile(r"[^\d=]+[:=][^=:]+")
_WORKING = re.compile(r"=|. (?:so|since|because|if)\b|^(?:\w+, )?\w{2,}(?:ing|ed) ")


@dataclass(frozen=True)
class Mention:
    number: str
    unit: str
    weight: int
    """3 for the result of a calculation, 2 for a stated value, 1 for any, 0 for a circumstance."""
    is_bound: bool


def mentions(sentence: str) -> list[Mention]:
    found = []
    for match in _NUMBER.finditer(sentence):
        before = sentence[max(0, match.start() - 30) : match.start()]
        after = sentence[match.end() : match.end() + 40]
        number = re.sub(r"\\?[$€£]", "", match["number"]).replace("−", "-")
        number = re.sub(r"(?<=\d)(?:,|\{,\}|,\\!| )(?=\d{3}\b(?!/))", "", number).replace(
            "\\%", "%"
        )
        weight = _weight(before, after, bool(match["ordinal"]))
        if words := spelled(number):
            number = f"{words[0]}{words[1]}"
            weight = weight - 1 if weight == 2 else weight - 2
        if alternative := _ALTERNATIVE.match(after):
            number += alternative[0].replace("$", "")
        sign = re.search("[$€£]", match["number"])
        unit = f"{sign[0].replace('$', 'dollars') if sign else ''} {_unit(after)}".strip()
        found.append(Mention(number, unit, weight, bool(_BOUND_BEFORE.search(before))))
    return found


def result(sentence: str, earlier: str = "") -> Mention | None:
    """The value calculated here or just `earlier`; else one stated; else one that is no setting."""
    found = mentions(sentence)
    best = max((mention.weight for mention in found), default=-1)
    if best < 0:
        return None
    calculated = [mention.number for mention in mentions(earlier) if mention.weight == 3][-1:]
    for mention in found if best < 3 else ():
        if mention.weight > 0 and mention.number in calculated:
            return mention
    return [mention for mention in found if mention.weight == best][-1 if best > 1 else 0]


def side_by_side(sentence: str) -> list[str]:
    """The values of "137 adults and 388 children", or of "adults: 137, children: 388"."""
    parts = _JOINT.split(sentence)
    if _WORKING.search(sentence) and not all(map(_LABELLED.fullmatch, parts)):
        return []
    found = [[one for one in mentions(part) if one.weight > 0] for part in parts]
    values = [one for part in found for one in part]
    if max(map(len, found)) > 1 or len(values) < 2 or not found[-1]:
        return []
    is_compound = len({one.unit for one in values if one.unit}) > 1  # as "2 h and 5 min" is
    return [] if is_compound or any(v.is_bound for v in values) else [v.number for v in values]


def _unit(after: str) -> str:
    found = _UNIT_AFTER.match(after)
    if not found or found["first"] in ("in", "a", "at", "as", "am", "are", "us"):
        return ""
    measured = found["first"] and is_measure(found["first"])
    return found["unit"] if measured or (found["rate"] and not found["first"]) else ""


def _is_precision(before: str, after: str) -> bool:
    """Whether the number only says how another one was rounded."""
    if _PRECISION_AFTER.match(after):
        return not _COUNTED_BEFORE.search(before)
    is_step = re.search(r"(?i)\bto the nearest \$?$", before)
    return bool(is_step or (_ROUNDED_BEFORE.search(before) and _PLACES_AFTER.match(after)))


def _weight(before: str, after: str, ordinal: bool) -> int:
    if _DENIED_BEFORE.search(before):
        return -1
    if re.fullmatch(r" ?= ?[a-zA-Z]\.?", after):
        return 3
    if _OPERAND_AFTER.match(after) and not re.match(r"-[a-z]|/[a-z]", after):
        return -1
    if re.search(r"(?:[+×÷/]|[\d)] ?[-*x]|\\times|\\cdot) ?$", before):
        return -1
    if _is_precision(before, after):
        return -1
    if _IN_FORMULA.match(after) and after[0] not in "!mg":
        return -1
    if _RESULT_BEFORE.search(before) or before.endswith("**"):
        return 3
    if _STATED_BEFORE.search(before):
        return 2
    return 0 if ordinal or after.startswith("-") or _SETTING_BEFORE.search(before) else 1
