"""How alike two problems are. Cosine finds candidates; only wording tells when to abstain."""

import re
import unicodedata
from functools import lru_cache
from hashlib import sha256
from itertools import pairwise, starmap
from math import sqrt

from rotmem.config import GraphSettings
from rotmem.domain import Closeness
from rotmem.methods import focus

WORDING_SHARE = 0.7
TAIL_TERMS = 80
SHORT_TERMS = 40
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d[\d.,/]*|[^\W\d_]+|[.?!=<>+^%]")
_NUMBERS = """one two three four five six seven eight nine ten eleven twelve twenty thirty forty
    fifty hundred half third thirds quarter quarters fifth twice thrice double triple"""
_MASKS = (
    dict.fromkeys(_NUMBERS.split(), "#")
    | dict.fromkeys(["he", "she", "him", "her", "his", "hers"], "@")
    | {"an": "a"}
)
# Words that say nothing of a problem alone, or paired with each other.
_COMMON = """# @ . ? a the of in on at to for and is are was were has have had how many much what if
    does did do it they that with each"""
_PLAIN = frozenset(_COMMON.split())


def problem_key(problem: str) -> str:
    """Equal for identical problems. Spacing and x² against x2 can matter, so they are kept."""
    lines = unicodedata.normalize("NFC", problem).strip().splitlines()
    text = "\n".join(line.rstrip() for line in lines)
    return sha256(text.encode()).hexdigest()[:32]


def score(problem: str, other: str, cosine: float) -> float:
    return WORDING_SHARE * wording(problem, other) + (1 - WORDING_SHARE) * min(1.0, cosine)


def closeness(best: float, settings: GraphSettings) -> Closeness:
    return (
        "close" if best >= settings.close else "related" if best >= settings.related else "absent"
    )


def wording(problem: str, other: str) -> float:
    """Overlap of words and word pairs, with numbers and names masked.

    The ends must overlap too: a long shared preamble does not make two questions alike.
    """
    return min(starmap(_overlap, set(zip(_terms(problem), _terms(other), strict=True))))


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Short problems share stock phrases by chance, so their differences weigh more."""
    size = sqrt(len(ours) * len(theirs)) or 1
    weight = min(2, max(1, SHORT_TERMS / size))
    return max(0.0, 1 - weight * (1 - len(ours & theirs) / size))


def _terms(problem: str) -> tuple[frozenset[str], ...]:
    return (_cached if len(problem) < 1000 else _cached.__wrapped__)(problem)


@lru_cache(maxsize=4096)
def _cached(problem: str) -> tuple[frozenset[str], ...]:
    """Of the whole and of its end; then the same of its question."""
    whole, question = _bags(problem), focus(problem)
    return *whole, *(whole if question == problem else _bags(question))


def _bags(problem: str) -> tuple[frozenset[str], ...]:
    tokens = _TOKEN.findall(problem)
    inner = [token for before, token in pairwise(tokens) if before not in ".?!"]
    names = {token for token in inner if token.istitle() and len(token) > 1}
    if len(names) > 0.2 * len(tokens):  # capitals are not names here, as in German
        names = set()
    words = [
        "#" if token[0].isdigit() else "@" if token in names else _MASKS.get(low, low)
        for token in tokens
        if (low := token.lower())
    ]
    whole = _bag(words)
    return whole, _bag(words[-TAIL_TERMS:]) if len(words) > TAIL_TERMS else whole


def _bag(words: list[str]) -> frozenset[str]:
    pairs = (f"{a} {b}" for a, b in pairwise(words) if a not in _PLAIN or b not in _PLAIN)
    return frozenset([*(word for word in words if word not in _PLAIN), *pairs])
