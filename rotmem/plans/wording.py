"""A family's wording: its fixed words, its slots, and who is who among them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

from rotmem.plans import lexicon
from rotmem.plans.alignment import SLOT, Pattern, align, common_pattern
from rotmem.plans.slots import Filler, Pairing, Slot, spelling
from rotmem.plans.tokens import NUMBER, Reading, Token, token

_SENSITIVE = {"meaning", *lexicon.MEASURES.values()}
_TELLS_APART = {
    measure: {token(word).key for word in words}
    for measure, words in lexicon.INTERCHANGEABLE.items()
}
# The lexicon is English: in another language nothing says which new words are harmless.
MIN_ENGLISH_SHARE = 0.15

_BEFORE_A_PLACE = frozenset({"in", "from", "at", "on", "to", "into", "for", "of", "the", "a"})
APART, OVERLAP, WITHIN, AROUND, SAME = "aowrs"


@dataclass(frozen=True)
class Wording:
    pattern: Pattern
    display: str
    slots: tuple[Slot, ...]
    relations: tuple[str, ...]
    """For each pair of slots, how their fillers have been related: the same, apart, ..."""
    pairings: tuple[Pairing, ...]
    constants: tuple[str | None, ...]
    """The value of each quantity that never varied."""
    forms: tuple[tuple[str, ...], ...]
    names: tuple[str, ...]
    """The capitalised words among the fixed ones."""
    casts: tuple[str, ...]
    """The names and pronouns seen together, where only gender tells whom a pronoun means."""
    labels: tuple[tuple[str, ...], ...] = ()
    """For each quantity that may be a label, the only values that it takes."""

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> Wording:
        # One instance with a clause of its own would blur the slots around that clause.
        frames = [tuple([t.key for t in r.tokens if t.kind == "link"]) for r in readings]
        counts = Counter(frames)
        if max(counts.values()) > len(readings) / 2:
            readings = [
                r
                for r, frame in zip(readings, frames, strict=True)
                if counts[frame] > 1 or len(counts) == 1
            ]
        pattern = common_pattern(reading.keys for reading in readings)
        aligned = [(r, spans) for r in readings if (spans := align(pattern, r.keys)) is not None]
        # Instances that differ by more than a slot can hold share no wording.
        if not aligned:
            return cls.of(readings[:1])
        rows = [_fillers(reading, spans) for reading, spans in aligned]
        fixed = list(_fixed(*aligned[0]))
        grammar = sum(t.kind in ("link", "joint", "pronoun") and t.key.isalpha() for t in fixed)
        english = grammar >= MIN_ENGLISH_SHARE * sum(t.text.isalpha() for t in fixed)
        kinds = sorted({t.kind for row in rows for filler in row for t in filler} & _SENSITIVE)
        free = {kind for kind, keys in _TELLS_APART.items() if keys.isdisjoint(pattern)}
        columns = list(zip(*(reading.quantities for reading, _ in aligned), strict=True))
        constants = [str(c[0].value) if len({q.value for q in c}) == 1 else None for c in columns]
        return cls(
            pattern=pattern,
            display=_display(pattern, fixed, constants),
            slots=tuple(Slot.of(c, english) for c in zip(*rows, strict=True)),
            relations=tuple(map(_allowed, zip(*map(_relations, rows), strict=True))),
            pairings=tuple(Pairing.of(kind, rows, kind in free) for kind in kinds),
            constants=tuple(constants),
            forms=tuple(tuple(sorted({q.form for q in column})) for column in columns),
            names=tuple(dict.fromkeys(t.key for t in fixed if _is_name(t))),
            casts=tuple(sorted({cast for one in aligned if (cast := _cast(*one))})),
        )

    def fits(self, reading: Reading) -> bool:
        """Whether the whole problem is safely one more instance."""
        spans = align(self.pattern, reading.keys)
        if spans is None or not self._same_problem(reading, spans):
            return False
        fillers = _fillers(reading, spans)
        if not all(p.admits(fillers) for p in self.pairings if p.kind in _TELLS_APART):
            return False
        if not all(q.form in f for q, f in zip(reading.quantities, self.forms, strict=True)):
            return False
        if _cast(reading, spans) not in ("", *self.casts):
            return False
        if any(s and str(v) not in s for s, v in zip(self.labels, reading.values, strict=False)):
            return False
        uses = Counter(key for filler in fillers for key in {t.key for t in filler})
        for slot, filler, (start, end) in zip(self.slots, fillers, spans, strict=True):
            if spelling(filler) in slot.seen:
                continue
            # A new filler that the fixed words also name would make two things one.
            if all(t.key in self.pattern for t in filler):
                return False
            things = self._kindred(slot) | _things(reading, start, end, uses, slot.is_varied)
            if not slot.admits(filler, reading.tokens[start - 1] if start else None, things):
                return False
        return True

    def closed(self, labels: tuple[tuple[str, ...], ...], actors: bool) -> Wording:
        """The same, taking no word or label that it has not seen, and no name but of `actors`."""
        before = [key for key, after in pairwise(("`.", *self.pattern)) if after == SLOT]
        acting = {at for at, key in enumerate(before) if key not in _BEFORE_A_PLACE}
        for pair, allowed in zip(combinations(range(len(before)), 2), self.relations, strict=True):
            if APART not in allowed and acting.intersection(pair):
                acting.update(pair)
        return replace(
            self,
            slots=tuple(
                replace(
                    one, takes_names=one.takes_names and actors and at in acting, takes_nouns=False
                )
                for at, one in enumerate(self.slots)
            ),
            pairings=tuple(replace(p, interchangeable=False) for p in self.pairings),
            labels=labels,
        )

    def fillers(self, reading: Reading) -> list[Filler] | None:
        spans = align(self.pattern, reading.keys)
        return None if spans is None else _fillers(reading, spans)

    def _kindred(self, slot: Slot) -> set[str]:
        """The words seen in slots that draw on the same stock as this one."""
        return {key for one in self.slots if one.words & slot.words for key in one.words}

    def claims(self, reading: Reading) -> bool:
        """Whether a problem differs only in incidental words, so that its evidence counts.

        This is wider than `fits`: a contradiction is not excused by a name or noun being new.
        """
        if not self._required.issubset(reading.keys):
            return False
        lost = [name for name in self.names if name not in reading.keys]
        new = (t.key for t in reading.tokens if _is_name(t) and t.key not in self.pattern)
        renamed = dict(zip(lost, dict.fromkeys(new), strict=False))
        spans = align(tuple(renamed.get(key, key) for key in self.pattern), reading.keys)
        return spans is not None and self._same_problem(reading, spans)

    @cached_property
    def _required(self) -> frozenset[str]:
        return frozenset(self.pattern).difference([SLOT, *self.names])

    def _same_problem(self, reading: Reading, spans: list[tuple[int, int]]) -> bool:
        fillers = _fillers(reading, spans)
        expected = {(place, p.kind) for p in self.pairings for place in p.places}
        found = {
            (place, t.kind) for place, f in enumerate(fillers) for t in f if t.kind in _SENSITIVE
        }
        return (
            all(c in (None, str(v)) for c, v in zip(self.constants, reading.values, strict=True))
            and found <= expected
            and all(p.admits(fillers) for p in self.pairings if p.kind not in _TELLS_APART)
            and all(slot.frames_fit(f) for slot, f in zip(self.slots, fillers, strict=True))
            and all(
                relation in allowed
                for relation, allowed in zip(_relations(fillers), self.relations, strict=True)
            )
        )

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Wording:
        fields = _frozen(data)
        fields["slots"] = tuple(Slot(**slot) for slot in fields["slots"])
        fields["pairings"] = tuple(Pairing(**pairing) for pairing in fields["pairings"])
        return cls(**fields)


def _frozen(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _frozen(value) for name, value in data.items()}
    return tuple(map(_frozen, data)) if isinstance(data, list | tuple) else data


def _things(reading: Reading, start: int, end: int, uses: Counter[str], varied: bool) -> set[str]:
    """The words of a filler of which the problem shows that they only name something.

    Any other may change the computation: "destroys 4 figs", "10 overtime hours".
    """
    keys = set(reading.keys[start:end])
    before = reading.tokens[start - 1] if start else token(".")
    after = reading.tokens[end] if end < len(reading.tokens) else token(".")
    if after.kind in ("number", *lexicon.MEASURES.values()):
        return set()
    if repeated := {key for key in keys if uses[key] > 1}:
        return repeated
    # One that stands once must be a whole noun, on which the question does not turn.
    asked = max((at for at, key in enumerate(reading.keys[:-1]) if key == "`."), default=0)
    counted = before.kind == "number" and "many" in reading.keys[asked:]
    noun = before.kind != "word" and before.key not in ("is", "was", "be") and after.kind != "word"
    return keys if varied and noun and not counted and end <= asked else set()


def _is_name(word: Token) -> bool:
    return word.kind == "word" and word.text[0].isupper()


def _fillers(reading: Reading, spans: list[tuple[int, int]]) -> list[Filler]:
    return [reading.tokens[start:end] for start, end in spans]


def _inside(spans: list[tuple[int, int]]) -> set[int]:
    return {index for start, end in spans for index in range(start, end)}


def _fixed(reading: Reading, spans: list[tuple[int, int]]) -> Iterator[Token]:
    inside = _inside(spans)
    return (word for index, word in enumerate(reading.tokens) if index not in inside)


def _cast(reading: Reading, spans: list[tuple[int, int]]) -> str:
    """The names and the pronoun, if that is first used after two names; else nothing."""
    inside = _inside(spans)
    names: dict[str, None] = {}
    settled = set()
    for index, word in enumerate(reading.tokens):
        starts_sentence = not index or reading.keys[index - 1] in ("`.", "?", "`!")
        continues_name = index and _is_name(reading.tokens[index - 1])
        if _is_name(word) and (index in inside or not starts_sentence) and not continues_name:
            names[word.key] = None
        elif word.kind == "pronoun" and len(names) < 2:
            settled.add(word.key)
        elif word.kind == "pronoun" and word.key not in settled:
            return " ".join([*names, word.key])
    return ""


def _relations(fillers: Sequence[Filler]) -> list[str]:
    things = [{t.key for t in filler if t.kind not in ("joint", "link")} for filler in fillers]
    return [_relation(one, other) for one, other in combinations(things, 2)]


def _relation(one: set[str], other: set[str]) -> str:
    if one.isdisjoint(other):
        return APART
    if one == other:
        return SAME
    return WITHIN if one < other else AROUND if one > other else OVERLAP


def _allowed(seen: Sequence[str]) -> str:
    """The relations that two slots may have, given those that they have had."""
    allowed = set(seen)
    # Slots that mostly name one thing were apart only by an odd plural, such as "cacti".
    if 2 * sum(relation in (WITHIN, AROUND, SAME) for relation in seen) > len(seen):
        allowed -= {APART, OVERLAP}
    return "".join(sorted(allowed | {OVERLAP} if APART in allowed else allowed))


def _display(pattern: Pattern, fixed: list[Token], constants: list[str | None]) -> str:
    words, quantities = iter(fixed), enumerate(constants, 1)
    text = ""
    for key in pattern:
        shown = "{…}" if key == SLOT else next(words).text
        if key == NUMBER:
            number, constant = next(quantities)
            shown = shown if constant else f"{{q{number}}}"
        text += shown if shown in (".", ",", "?", "!", ":", ";", "'s") else f" {shown}"
    return text.strip()
