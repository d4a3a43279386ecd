"""Steps without their problem's constants: each value becomes a name such as [boxes]."""

import re
from collections import Counter
from functools import partial

from rotmem.memory.segment.numbers import NUMBER, WORD, key, numbers
from rotmem.memory.segment.spans import CODE, mask
from rotmem.plans import lexicon
from rotmem.structured import unfenced

# Facts of the world and of geometry, which belong to the method unless the problem gave them.
_CONVERSIONS = frozenset({"0", "1", "2", "7", "12", "24", "52", "60", "90", "100", "180", "360"})
_VALUE = re.compile(rf"{NUMBER.pattern}|(?i:{WORD.pattern})", re.A)
_RESULT = re.compile(
    rf"(?:[=≈]|\bis) ?\\?\$?-?((?>{NUMBER.pattern}))(?![\d.,]*+ ?(?:[-+*/×^(x]|\\[a-z]|[a-z]\b))"
)
_WORKED = re.compile(r"[-+*/×÷x] ?[^=]{1,30}[=≈] ?\\?\$?-?$")
_POWER_OR_INDEX = re.compile(r"(?:\^\{?-?|[a-zA-Z]_\{?(?:[a-z] ?[-+] ?)?|\\sqrt\[|\b[a-zA-Z])$")
_LABEL = re.compile(r"(?:\b(?:[Ee]quation|[Ss]tep|[Cc]ase) \(?|[a-zA-Z]_\{?)$")
_HOLE = r"\[[^\W\d][\w ]*\]"
_NEXT_WORD = re.compile(r" ?(?:(%)|\\?\$? ?(?:\\text\{ ?)?([^\W\d_]{2,20})\b)")
_LAST_WORD = re.compile(r"(?<!\\)\b[^\W\d_]{3,20}\b")
_UNNAMING = (
    lexicon.LINKS | lexicon.JOINTS | {*lexicon.AGREEMENT, "more", "less", "times", "she", "he"}
)
_LIST = re.compile(rf"({_HOLE}(, ?| ?\+ ?){_HOLE})(?:\2{_HOLE}){{4,}}")


def abstracts(texts: list[str], problem: str, answer: str | None) -> list[str]:
    """One value keeps one placeholder through all the steps, so the flow of values still shows."""
    if unfenced("\n".join(texts)):  # code, a query or JSON, whose numbers may be its method
        return texts
    answer = answer or ""
    given, final = numbers(re.sub(r"[_^]\{?[0-3](?!\d)", "", problem)), numbers(answer)
    results = {key(number) for text in texts for number in _RESULT.findall(text)}
    meanings = {key(m[0]): _meaning(m, True) for m in reversed([*_VALUE.finditer(problem[-5000:])])}
    names: dict[str, str] = {}
    taken: Counter[str] = Counter()

    def replace(match: re.Match[str], masked: str, computed: set[int]) -> str:
        if masked[match.start()] == CODE:
            return match[0]
        value = key(match[0])
        before = match.string[max(0, match.start() - 10) : match.start()]
        if match[0].isalpha():
            structural = value not in final and (value == "2" or value not in given)
        elif _is_notation(match, before):
            structural = True
        elif value in ("0", "1"):
            structural = value != key(answer)
        else:
            structural = value in _CONVERSIONS and not (
                value in given or value in results or value in final
            )
        if structural:
            return match[0]
        # A result that happens to equal an earlier value is another quantity.
        if value not in names or (
            match.start() in computed
            and _WORKED.search(match.string, max(0, match.start() - 40), match.start())
        ):
            stated = meanings.get(value) if value not in names else None
            word = stated or _meaning(match, False) or ("result" if value in results else "value")
            taken[word] += 1
            names[value] = f"[{word}]" if taken[word] == 1 else f"[{word} {_letters(taken[word])}]"
        name = names[value]
        return f"{{{name}}}" if before.endswith(("^", "_", r"\sqrt")) else name

    hidden = []
    for text in map(_braced, _without_answer(texts, answer)):
        computed = {found.start(1) for found in _RESULT.finditer(text)}
        hidden.append(_VALUE.sub(partial(replace, masked=mask(text), computed=computed), text))
    return [_LIST.sub(r"\1\2…", text) for text in hidden]


def _meaning(number: re.Match[str], looks_back: bool) -> str | None:
    """The word that says what a number counts: the one after it, or else one just before."""
    after = _NEXT_WORD.match(number.string, number.end())
    words = [after[2] or "percent"] if after else []
    if looks_back:
        clause = re.split(r"[.,;\d]", number.string[max(0, number.start() - 30) : number.start()])[
            -1
        ]
        words += _LAST_WORD.findall(clause.partition(" ")[2])[::-1]
    return next((word for word in words if word.islower() and word not in _UNNAMING), None)


def _is_notation(match: re.Match[str], before: str) -> bool:
    """A small power, an index, or the number of a list item or an equation."""
    if match[0] in ("0", "1", "2", "3") and _POWER_OR_INDEX.search(before):
        return True
    bullet = before.endswith("\n") and match.string.startswith(". ", match.end())
    return len(match[0]) == 1 and (bullet or bool(_LABEL.search(before)))


def _without_answer(texts: list[str], answer: str) -> list[str]:
    """An answer that is a name, a letter or a formula would outlive the numbers' removal."""
    answer = re.sub(r"^\\text(?:bf)?\{(.*)\}$", r"\1", answer).strip("$ ")
    if unfenced(answer) or "```" in "".join(texts[-1:]):
        return texts
    if not texts or not 0 < len(answer) < 200 or NUMBER.fullmatch(answer.lstrip("-\\$")):
        return texts
    spelled = " ?".join(map(re.escape, answer.replace(" ", "")))
    pattern = re.compile(rf"(?<![\w\\]){spelled}(?!\w)")
    start = 0 if re.search(r"[\d\\]", answer) else len(texts) - 1
    return texts[:start] + [pattern.sub("[answer]", text) for text in texts[start:]]


def _braced(text: str) -> str:
    return re.sub(r"(\\[dt]?frac) ?(\d)(\d)", r"\1{\2}{\3}", text) if "frac" in text else text


def _letters(count: int) -> str:
    """B for the second of a name. A digit would be taken for a value."""
    return "" if count < 1 else _letters((count - 1) // 26) + chr(65 + (count - 1) % 26)
