"""Which words may stand where a family's instances differ."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from rotmem.plans import lexicon
from rotmem.plans.tokens import INCIDENTAL, Token

Filler = tuple[Token, ...]

MAX_ITEM_WORDS = 6
# So many different nouns in one place show that the choice of noun does not matter.
MANY_NOUNS = 8
# A slot that nearly always holds one filler is a fixed word with a stray exception.
DOMINANT_SHARE = 0.85


@dataclass(frozen=True)
class Slot:
    seen: tuple[str, ...]
    """Every filler so far, as its keys joined by spaces."""
    frames: tuple[str, ...]
    """The function words that those fillers had."""
    longest: int
    takes_names: bool
    takes_nouns: bool

    @classmethod
    def of(cls, fillers: Sequence[Filler], english: bool) -> Slot:
        counts = Counter(spelling(filler) for filler in fillers)
        longest = max(map(len, fillers))
        words = [[t for t in filler if t.kind == "word"] for filler in fillers]
        common = {t.key for found in words for t in found if not t.text[0].isupper()}
        dominated = max(counts.values()) >= DOMINANT_SHARE * len(fillers)
        takes_nouns = (
            english
            and not dominated
            and 2 * sum(map(bool, words)) > sum(map(bool, fillers))
            and bool(common)
        )
        capitals = sum(any(t.text[0].isupper() for t in found) for found in words)
        return cls(
            seen=tuple(sorted(text for text, count in counts.items() if count > dominated)),
            frames=tuple(sorted({_frame(filler) for filler in fillers})),
            longest=longest,
            takes_names=english and (takes_nouns or 2 * capitals > len(fillers)),
            takes_nouns=takes_nouns,
        )

    @property
    def is_varied(self) -> bool:
        return len(self.seen) >= MANY_NOUNS

    @property
    def words(self) -> set[str]:
        return {key for seen in self.seen for key in seen.split() if key.startswith(INCIDENTAL)}

    def frames_fit(self, filler: Filler) -> bool:
        return _frame(filler) in self.frames

    def admits(self, filler: Filler, before: Token | None, known: Collection[str]) -> bool:
        """Whether a filler is one that was seen, or a new name or noun of the same build.

        `known` holds the words of which the problem or the family shows that they name a thing.
        """
        if spelling(filler) in self.seen:
            return True
        if not 0 < len(filler) <= min(self.longest + 2, MAX_ITEM_WORDS):
            return False
        if filler[-1].kind == "joint" or self.longest > MAX_ITEM_WORDS:
            return False
        return all(
            word.key in self.words or word.kind != "word" or self._takes(word, previous, known)
            for previous, word in zip((before, *filler), filler, strict=False)
        )

    def _takes(self, word: Token, previous: Token | None, known: Collection[str]) -> bool:
        if word.text[0].isupper():
            return self.takes_names
        verb = previous is not None and (
            previous.text.lower() in lexicon.BEFORE_A_VERB
            or (previous.kind == "word" and previous.text[0].isupper())
        )
        return self.takes_nouns and not verb and word.key in known


@dataclass(frozen=True)
class Pairing:
    """Which units of one measure, or which words of direction, have stood in the slots together.

    Hours go with minutes and minutes with seconds, so such slots take only the pairs seen. Slots
    that were seen to vary apart from each other are judged one by one.
    """

    kind: str
    places: tuple[int, ...]
    seen: tuple[tuple[str, ...], ...]
    independent: bool
    interchangeable: bool
    """Any word of the kind will do, as one currency does for another."""

    @classmethod
    def of(cls, kind: str, rows: Sequence[Sequence[Filler]], interchangeable: bool) -> Pairing:
        places = sorted(
            {n for row in rows for n, filler in enumerate(row) if _of_kind(filler, kind)}
        )
        counts = Counter(tuple(_of_kind(row[place], kind) for place in places) for row in rows)
        columns = [Counter(column) for column in zip(*counts.elements(), strict=True)]
        # Once is not enough for "fewer": that instance may have agreed by chance.
        least = 2 if kind == "meaning" else 1
        seen = [
            r
            for r in counts
            if all(c[w] >= least or not w for c, w in zip(columns, r, strict=True))
        ]
        independent = len(counts) > max(map(len, columns))
        single = all(len(set(row) - {""}) <= 1 for row in counts)
        free = interchangeable and (independent or single)
        return cls(kind, tuple(places), tuple(sorted(seen)), independent, free)

    def admits(self, fillers: Sequence[Filler]) -> bool:
        found = tuple(_of_kind(fillers[place], self.kind) for place in self.places)
        if self.interchangeable:
            return any(_counts(found) == _counts(seen) for seen in self.seen)
        if self.independent:
            return all(any(seen[n] == words for seen in self.seen) for n, words in enumerate(found))
        return found in self.seen


def _of_kind(filler: Filler, kind: str) -> str:
    return " ".join([t.key for t in filler if t.kind == kind])


def _counts(row: tuple[str, ...]) -> list[int]:
    return [len(words.split()) for words in row]


def spelling(filler: Filler) -> str:
    return " ".join(t.key for t in filler)


def _frame(filler: Filler) -> str:
    return " ".join(t.key for t in filler if t.kind == "link")


def phrases(fillers: Sequence[Filler]) -> dict[str, Filler]:
    """What a solution may call things: "2" fills slot 2, and "2:0/3" is its first of 3 parts."""
    parts = [
        [found for _, run in groupby(filler, _sort) if (found := _core(tuple(run)))]
        for filler in fillers
    ]
    known = Counter(t.key for filler in fillers for t in filler)
    named = {}
    for slot, filler in enumerate(fillers):
        named[str(slot)] = _core(filler)
        # In "red cards", the word that more slots have is the thing and the rest describes it.
        split = [
            tuple(run) for part in parts[slot] for _, run in groupby(part, lambda t: known[t.key])
        ]
        named |= {f"{slot}:{at}/{len(split)}": part for at, part in enumerate(split) if split[1:]}
    return {name: phrase for name, phrase in named.items() if phrase}


def _sort(word: Token) -> tuple[str, bool]:
    return "word" if word.kind == "joint" else word.kind, word.text[0].isupper()


def _core(filler: Filler) -> Filler:
    """Without the articles, pronouns and marks around it."""
    kept = [at for at, t in enumerate(filler) if t.kind not in ("joint", "pronoun", "link")]
    return filler[kept[0] : kept[-1] + 1] if kept else ()
