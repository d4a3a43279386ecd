"""Finds the problems that are likely to share a new one's method.

Words that solutions copy (a city, a title) say little of the method, and the places that they are
copied to say much. So each is replaced by its place, and the other words are weighed by rarity.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotmem.methods.focus import focus

SEARCHED = 100
MAX_WORDS = 200
NEIGHBOUR_WEIGHT = 0.3  # of the word before or after, against the word itself
RUN_WEIGHT = 0.4  # a word never seen tends to continue the value before it
PLACES_SHARE = 0.25
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d[\d,.]*\d|\d|[^\W\d_]+|[%$+*/^=<>?]")

Places = list[str]
"""For each word, the place that it is copied to; empty for none."""
Cue = str | tuple[str, str]


class Entry(NamedTuple):
    id: str
    method: str
    problem: str
    copied: Sequence[Sequence[str]]
    """Values, each with its place."""


@dataclass(frozen=True)
class _Postings:
    rows: NDArray[np.intp]
    weights: NDArray[np.float32]


@dataclass(frozen=True)
class Scores:
    """Of every entry against one problem, from 0 to 1."""

    ids: Sequence[str]
    methods: Sequence[str]
    rows: dict[str, int]
    values: NDArray[np.float32]

    def best(self, count: int, methods: int) -> list[str]:
        """The best entries, and the best of each of the first few methods."""
        size = min(len(self.ids), SEARCHED)
        top = np.argpartition(-self.values, size - 1)[:size] if size else np.array([], np.intp)
        rows = top[np.argsort(-self.values[top])].tolist()
        firsts = {self.methods[row]: row for row in reversed(rows)}
        leaders = sorted(firsts.values(), key=rows.index)[:methods]
        return [self.ids[row] for row in dict.fromkeys([*rows[:count], *leaders])]

    def of(self, ids: Collection[str]) -> dict[str, float]:
        return {id: float(self.values[self.rows[id]]) for id in ids if id in self.rows}


class Index:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._ids = [entry.id for entry in entries]
        self._methods = [entry.method for entry in entries]
        self._rows = {id: row for row, id in enumerate(self._ids)}
        tagged = [_tagged(entry) for entry in entries]
        self._cues: dict[Cue, Counter[str]] = defaultdict(Counter)
        for words, places in tagged if any(any(places) for _, places in tagged) else ():
            for cues, place in zip(_cues(words), places, strict=True):
                for cue, _ in cues:
                    self._cues[cue][place] += 1
        bags = [_terms(words, places) for words, places in tagged]
        counts = Counter(term for bag in bags for term in bag)
        self._rarity = {t: 1 + math.log((1 + len(bags)) / (1 + n)) for t, n in counts.items()}
        self._unseen = 1 + math.log(1 + len(bags))
        found: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        for row, bag in enumerate(bags):
            for term, weight in self._weighed(bag).items():
                found[term].append((row, weight))
        self._postings = {
            term: _Postings(np.array([r for r, _ in p]), np.array([w for _, w in p], np.float32))
            for term, p in found.items()
        }

    def scores(self, problem: str) -> Scores:
        words = _words(focus(problem))
        weights = self._weighed(_terms(words, self._guess(words)))
        found = [
            (self._postings[t], weight) for t, weight in weights.items() if t in self._postings
        ]
        rows = np.concatenate([np.array([], np.intp), *(one.rows for one, _ in found)])
        parts = np.concatenate([[], *(weight * one.weights for one, weight in found)])
        total = np.bincount(rows, parts, len(self._ids)).astype(np.float32)
        return Scores(self._ids, self._methods, self._rows, total)

    def _weighed(self, bag: Counter[str]) -> dict[str, float]:
        """Of length 1. The set of places has a share of its own, however long the problem is."""
        places = [term for term in bag if term[0] == "="]
        share = PLACES_SHARE if places else 0
        weights = {
            term: (1 + math.log(count)) * self._rarity.get(term, self._unseen)
            for term, count in bag.items()
            if term[0] != "="
        }
        length = math.sqrt(sum(weight**2 for weight in weights.values()) / (1 - share)) or 1
        own = {term: math.sqrt(share / len(places)) for term in places}
        return {term: weight / length for term, weight in weights.items()} | own

    def _guess(self, words: Sequence[str]) -> Places:
        places: Places = []
        for word, cues in zip(words, _cues(words), strict=True) if self._cues else ():
            votes: defaultdict[str, float] = defaultdict(float)
            for cue, weight in cues:
                if seen := self._cues.get(cue):
                    total = seen.total() + 0.5
                    for place, count in seen.items():
                        votes[place] += weight * count / total
            if word not in self._cues:
                votes[""] /= 5
                votes[places[-1] if places else ""] += RUN_WEIGHT * bool(places and places[-1])
            plain = votes.pop("", 0) >= sum(votes.values())
            places.append("" if plain else max(votes, key=votes.__getitem__))
        return places or [""] * len(words)


def _words(text: str) -> list[str]:
    return ["#" if word[0].isdigit() else word for word in _WORD.findall(text.lower())][-MAX_WORDS:]


def _tagged(entry: Entry) -> tuple[list[str], Places]:
    words = _words(focus(entry.problem))
    places = [""] * len(words)
    for value, place in entry.copied:
        run = _words(value) if place else []
        for at in range(len(words) if run else 0):
            if words[at : at + len(run)] == run and not places[at]:
                places[at : at + len(run)] = [place] * len(run)
                break
    return words, places


def _cues(words: Sequence[str]) -> list[list[tuple[Cue, float]]]:
    return [
        [
            *((cue, 1.0) for cue in (word, (before, word), (f"{word} ", after))),
            *((cue, NEIGHBOUR_WEIGHT) for cue in ((before, ""), ("", after))),
        ]
        for before, word, after in zip(["^^", *words], words, [*words[1:], "$$"], strict=False)
    ]


def _terms(words: Sequence[str], places: Places) -> Counter[str]:
    masked = [
        word
        for place, run in groupby(zip(words, places, strict=True), lambda pair: pair[1])
        for word in ([f"@{place}"] if place else [f" {word}" for word, _ in run])
    ]
    pairs = (a + b for a, b in pairwise([" ^^", *masked, " $$"]))
    return Counter([*masked, *pairs, *{f"={place}" for place in places if place}])
