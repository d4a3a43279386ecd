"""Read a problem into words and quantities, and name its bucket."""

import hashlib
import re
import unicodedata
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from rotmem.numerals import DIGITS, HYPHEN, NUMBER_WORDS, Quantity, quantity_at
from rotmem.plans import lexicon

MAX_TOKENS = 600
MAX_WORD_CHARS = 80
MAX_QUANTITIES = 40
NUMBER = "#"
INCIDENTAL = "~"
"""Begins the key of every word that the lexicon does not list."""

_VULGAR = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4", "⅕": "1/5", "⅛": "1/8"}
_RESPELT = {"’": "'", "−": "-", "\\%": "%", "\\$": "$"} | {k: f" {v}" for k, v in _VULGAR.items()}
_RESPELL = re.compile("|".join(map(re.escape, _RESPELT)))
_COMPOUND = re.compile(r"-(?<=\w-)(?=[^\W\d_]{2})")
_TITLE = re.compile(r"\.(?:(?<=\b(?:Mr|Ms|Dr|St|Mt|Jr)\.)|(?<=\bMrs\.)|(?<=\bProf\.))")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{([0-9]+)\}\{([0-9]+)\}")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_PIECE = re.compile(
    rf"[^\W\d_{_UNSPACED}]+(?:'t\b)?|[0-9]+/[0-9]+(?![.,]?[0-9])|{DIGITS}|\\[A-Za-z]+|'s\b|(?<=s)'|\S"
)


class Token(NamedTuple):
    key: str
    """What is compared: one key for "box" and "boxes", and one for every quantity."""
    kind: str
    """`word` (incidental), `joint`, `link`, `pronoun`, `meaning`, `number`, or a measure."""
    text: str


class Reading(NamedTuple):
    tokens: tuple[Token, ...]
    keys: tuple[str, ...]
    quantities: tuple[Quantity, ...]

    @property
    def values(self) -> tuple[Fraction, ...]:
        return tuple(quantity.value for quantity in self.quantities)


def pieces(text: str) -> list[str]:
    """Words, runs of digits and single marks."""
    text = _RESPELL.sub(lambda found: _RESPELT[found[0]], _LATEX_FRACTION.sub(r" \1/\2", text))
    return _PIECE.findall(_TITLE.sub("", _COMPOUND.sub(HYPHEN, text)))


def read(problem: str) -> Reading | None:
    """None for a problem that no plan could serve: one without quantities, or a very long one."""
    found = pieces(problem)
    if len(found) > MAX_TOKENS or max(map(len, found), default=0) > MAX_WORD_CHARS:
        return None
    lowered = [piece.lower() for piece in found]
    tokens, quantities = [], []
    end = 0
    for index, piece in enumerate(lowered):
        if index < end or piece == HYPHEN:
            continue
        if (piece in NUMBER_WORDS or piece[-1].isdigit()) and (got := quantity_at(lowered, index)):
            quantity, end = got
            quantities.append(quantity)
            tokens.append(Token(NUMBER, "number", " ".join(found[index:end])))
        elif _is_symbol(found[index], tokens[-1].key if tokens else ""):
            tokens.append(Token(f"`{found[index]}", "link", found[index]))
        else:
            tokens.append(token(found[index]))
    if not 0 < len(quantities) <= MAX_QUANTITIES:
        return None
    return Reading(tuple(tokens), tuple([t.key for t in tokens]), tuple(quantities))


@lru_cache(maxsize=8192)
def token(text: str) -> Token:
    """Classify one piece that is not a quantity."""
    word = "'s" if text == "'" else text.lower()
    word = lexicon.AGREEMENT.get(word, word)
    if word in ("he", "she"):
        return Token(word, "pronoun", text)
    if word in lexicon.JOINTS:
        return Token(word, "joint", text)
    if word in lexicon.LINKS:
        return Token(word, "link", text)
    for unit in (word, word.removesuffix("es"), word.removesuffix("s")):
        if unit in lexicon.MEASURES:
            return Token(unit, lexicon.MEASURES[unit], text)
    if is_currency_sign(word):
        return Token(word, "currency", text)
    if word in lexicon.MEANING or word.endswith("n't"):
        return Token(word, "meaning", text)
    if len(word) > 1 and word.isalpha():
        return Token(_stem(word), "word", text)
    # A variable keeps its case, and a literal "#" must not pass for a quantity.
    return Token(f"`{text}", "link", text)


def _is_symbol(text: str, before: str) -> bool:
    """A short word whose capitals may carry its meaning, as in Mb and MB."""
    if len(text) > 3 or text == text.lower() or token(text).kind in ("month", "time"):
        return False
    measured = before in (NUMBER, "`/") or text.lower() in lexicon.MEASURES
    return not text.istitle() or (measured and token(text).kind != "link")


def is_currency_sign(piece: str) -> bool:
    return len(piece) == 1 and unicodedata.category(piece) == "Sc"


def _stem(word: str) -> str:
    """One key for a noun and its plural."""
    bare = word[:3] + word[3:].rstrip("es")
    return INCIDENTAL + bare[:-1] + {"y": "i", "v": "f"}.get(bare[-1], bare[-1])


def skeleton(reading: Reading) -> tuple[str, ...]:
    """The quantities' places, and the words and signs that no name or item contains."""
    return tuple(
        [k for k in reading.keys if k == NUMBER or k in lexicon.ANCHORS or k.startswith("`\\")]
    )


@lru_cache(maxsize=64)  # a request asks once for each of its scopes
def shape(problem: str) -> str:
    """A key that all instances of a family share, and that unrelated problems rarely do."""
    reading = read(problem)
    text = problem if reading is None else " ".join(skeleton(reading))
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
