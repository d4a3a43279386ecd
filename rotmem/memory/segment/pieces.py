"""Lines and sentences, cut only outside formulas, and joined again when there are too many."""

import re
from dataclasses import dataclass
from itertools import pairwise

from rotmem.memory.segment.spans import INLINE, mask

_SENTENCE_END = re.compile(
    rf"(?<=[.!?])[ \t]+(?=[A-ZÄÖÜ{INLINE}])|(?<=[。！？])(?=[^”）\s])|(?<=[^\w\s.,:;])  +(?=[A-Z])"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Dr|Prof|St|vs|Nr|No|bzw|ca|approx|Fig|Eq|e\.g|i\.e|[A-Za-z])"
    r"|(?:^|\b(?:[Aa]m|[Ii]m|de[rmn]|Step) )[ *]*\d\d?)\.$"
)
_WORK = re.compile(r"\d|[=<>≈≡≤≥]|\\[a-zA-Z]{2}")


@dataclass(frozen=True)
class Piece:
    text: str
    masked: str

    @classmethod
    def of(cls, text: str) -> Piece:
        return cls(text, mask(text))

    def __getitem__(self, where: slice) -> Piece:
        return Piece(self.text[where], self.masked[where])

    def lines(self) -> list[Piece]:
        return [self[line.start() : line.end()] for line in re.finditer(".+", self.masked)]

    def paragraphs(self) -> list[Piece]:
        return self._cut([gap.end() for gap in re.finditer(r"\n[ \t]*\n", self.masked)])

    def sentences(self) -> list[Piece]:
        ends = _SENTENCE_END.finditer(self.masked)
        return self._cut(
            [
                end.end()
                for end in ends
                if not _ABBREVIATION.search(self.masked[max(0, end.start() - 12) : end.start()])
            ]
        )

    def _cut(self, places: list[int]) -> list[Piece]:
        parts = (self[start:end] for start, end in pairwise([0, *places, len(self.text)]))
        return [part for part in parts if part.text.strip()]


def has_work(text: str) -> bool:
    return bool(_WORK.search(text))


def at_most(limit: int, texts: list[str]) -> list[str]:
    """Join the shortest neighbours until `limit` are left. Nothing is dropped."""
    if len(texts) > 8 * limit:
        size = len(texts) // (4 * limit)
        texts = ["\n".join(texts[start : start + size]) for start in range(0, len(texts), size)]
    texts = list(texts)
    while len(texts) > limit:
        first = min(range(len(texts) - 1), key=lambda i: len(texts[i]) + len(texts[i + 1]))
        texts[first : first + 2] = [f"{texts[first]}\n{texts[first + 1]}"]
    return texts
