"""A verified solution with holes, and filling them with another problem's values and names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rotmem.numerals import HYPHEN
from rotmem.plans import lexicon
from rotmem.plans.figures import written_like
from rotmem.plans.plan import Values
from rotmem.plans.slots import Filler, phrases
from rotmem.plans.tokens import NUMBER, Reading

_OTHER_GENDER = {"he": "she", "she": "he", "his": "her", "him": "her", "hers": "his"} | {
    "himself": "herself",
    "herself": "himself",
}
_ARTICLE = re.compile(r"\b([Aa])n? $")


class Hole(NamedTuple):
    kind: Literal["value", "rounded", "quantity", "words", "plural", "singular", "pronoun"]
    places: tuple[Any, ...]
    """Lines, quantities, slots or phrases. Where the evidence allows several, all must agree."""
    model: str
    """What the solution has here."""


@dataclass(frozen=True)
class Form:
    origin: str
    parts: tuple[str | Hole, ...]

    def fill(
        self, problem: str, reading: Reading, fillers: Sequence[Filler], values: Values
    ) -> str | None:
        """None where a hole has no one faithful filling."""
        text, named = "", phrases(fillers)
        for part, following in zip(self.parts, (*self.parts[1:], ""), strict=True):
            if isinstance(part, str):
                text += part
                continue
            found = {
                _pronoun(part.model.lower(), fillers[at], following)
                if part.kind == "pronoun"
                else _filling(part, at, problem, reading, named, values)
                for at in part.places
            }
            if len({one and one.lower() for one in found}) != 1 or not (new := min(found, key=str)):
                return None
            if part.model[0].isupper():
                new = new[0].upper() + new[1:]
            if new[0].isalpha() and (article := _ARTICLE.search(text[-4:])):
                text = text[: -len(article[0])] + article[1] + ("n " if new[0] in "aeiou" else " ")
            text += new
        return text

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Form:
        parts = (p if isinstance(p, str) else Hole(p[0], tuple(p[1]), p[2]) for p in data["parts"])
        return cls(data["origin"], tuple(parts))


def typed(pieces: Sequence[str]) -> re.Pattern[str]:
    """These pieces together, with the hyphens and stops that reading drops."""
    spelled = r"[\s.-]*".join(re.escape(piece) for piece in pieces if piece != HYPHEN)
    return re.compile(rf"(?<![^\W\d]){spelled}(?![^\W\d])" if spelled[-1:].isalpha() else spelled)


def plural(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return word + ("es" if re.search("(?:[sxz]|[cs]h)$", word) else "s")


def _singular(word: str) -> str | None:
    guesses = (word[:-2], f"{word[:-3]}y", word[:-1])
    return next((guess for guess in guesses if plural(guess) == word), None)


def _filling(
    hole: Hole, at: Any, problem: str, reading: Reading, named: dict[str, Filler], values: Values
) -> str | None:
    if hole.kind in ("value", "rounded"):
        value = values[at]
        return None if value is None else written_like(hole.model, value, hole.kind == "rounded")
    if hole.kind == "quantity":
        pieces = [token for token in reading.tokens if token.key == NUMBER][at].text.split()
    else:
        pieces = [token.text for token in named.get(at, ())]
    found = typed(pieces).search(problem) if pieces else None
    if found is None:
        return None
    words = found[0] if hole.model[0].isupper() or hole.kind != "quantity" else found[0].lower()
    return {"plural": plural, "singular": _singular}.get(hole.kind, str)(words)


def _pronoun(word: str, filler: Filler, following: str | Hole) -> str | None:
    genders = {token.key for token in filler if token.kind == "pronoun"}
    if len(genders) != 1:
        return None
    if lexicon.AGREEMENT.get(word, word) in genders:
        return word
    if word != "her":
        return _OTHER_GENDER[word]
    after = re.match(r" (?:([\w$]+)|$)", following) if isinstance(following, str) else None
    return "his" if after and after[1] not in lexicon.LINKS | lexicon.JOINTS else "him"
