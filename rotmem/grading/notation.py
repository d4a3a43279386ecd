"""One spelling for the many ways to write the same answer."""

import re
import unicodedata

_SYMBOLS = str.maketrans(
    {
        "−": "-",
        "–": "-",
        "×": r"\times ",
        "·": r"\cdot ",
        "÷": r"\div ",
        "π": r"\pi ",
        "∞": r"\infty ",
        "∪": r"\cup ",
        "∈": r"\in ",
        "≤": r"\le ",
        "≥": r"\ge ",
        "≠": r"\ne ",
        "±": r"\pm ",
        "≈": r"\approx ",
        "²": "^2",
        "³": "^3",
        "½": r"\frac{1}{2}",
        "¼": r"\frac{1}{4}",
        "¾": r"\frac{3}{4}",
    }
)
_TEXT = r"\\(?:text(?:bf|it|rm|normal)?|mathrm|mbox) ?\{([^{}]*)\}"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\\$", "¤"),
        (r"^(-?)\$(?=[^$]*$)", r"\1¤"),
        (r"\$|(?<!\\)\\[()\[\]]|^\*\*|\*\*$|`", ""),
        (r"\*\*", "^"),
        (r"\{,\}|,\\! ?", ","),
        (r"(?<=\d)\\,(?=\d{3})", ""),
        (r"\\(?:left|right|[bB]igg?|displaystyle)(?![a-zA-Z])|\\!", ""),
        (r"(?<!\\)\\[ ,;:]|\\q?quad|~", " "),
        (r"\\[dtc](frac|binom)", r"\\\1"),
        (r"\\frac ?(\d) ?(\d)", r"\\frac{\1}{\2}"),
        (r"\\frac ?(\d) ?\{", r"\\frac{\1}{"),
        (r"(\\frac\{\d+\}) ?(\d)", r"\1{\2}"),
        (r"\\(le|ge)q(?:slant)?", r"\\\1"),
        (r"√ ?\(([^()]*)\)|(?<![\\a-z])sqrt ?\(([^()]*)\)", r"\\sqrt{\1\2}"),
        (r"√ ?(\d+|[a-z])", r"\\sqrt{\1}"),
        (r"√", r"\\sqrt"),
        (r"(?<![\\a-zA-Z])(pi\b|(?:sin|cos|tan|log|ln|exp)(?=\())", r"\\\1"),
        (r"\^\(([^()]*)\)|\^(-?\d\d+|-\d)", r"^{\1\2}"),
        (r"([_^])\{(\w)\}(?!\d)", r"\1\2"),
        (r"\^ ?\{? ?\\circ(?: ?\})?(?<![^{]\\circ\})|\^ ?\\circ|\\degree", "°"),
        (r"\\%", "%"),
        (r"\\math(?:bf|it) ?\{([^{}]*)\}", r"\1"),
        (_TEXT, r" \1 "),
        (r"\+ ?\\infty", r"\\infty"),
        (r" +", " "),
        (r" \^", "^"),
    ]
]
_NAMED = re.compile(r"[a-zA-Z](?:_\w)? ?= ?([^=,]+)")
_MATH_WORDS = frozenset({"sin", "cos", "tan", "cot", "sec", "csc", "log", "exp", "mod"})
_WORD = re.compile(r"\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|([^\W\d_]{3,}|[\u3040-\u9fff])")


def normal(answer: str) -> str:
    """Without markup, spacing commands or a closing full stop. A dollar sign becomes ¤."""
    text = " ".join(unicodedata.normalize("NFC", answer.translate(_SYMBOLS)).split())
    text = "".join(chr(ord(c) - 0xFEE0) if "！" <= c <= "～" else c for c in text)
    text = text.rstrip(".。")
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = text.strip().rstrip(".。 ")
    return re.sub(r"^\{([^{},]*)\}$", r"\1", text)


def compact(text: str) -> str:
    """Without the spaces that carry no meaning: the one in "1 1/2" does."""
    return re.sub(r"(?<![\da-zA-Z]) | (?![\da-zA-Z])|(?<=\d) (?=[a-zA-Z])", "", text)


def unnamed(text: str) -> str:
    """The value of "x = 5"."""
    named = _NAMED.fullmatch(text)
    return named[1] if named else text


def words(text: str) -> list[str]:
    """The runs of letters that read as language and not as a product of variables."""
    return [word for word in _WORD.findall(text) if word and word not in _MATH_WORDS]
