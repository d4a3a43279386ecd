"""Types and tags from the nearest problems that were given some."""

from collections import defaultdict
from collections.abc import Sequence

from rotmem.store.rows import Neighbour

MIN_COSINE = 0.4
SHARPNESS = 6  # a nearer neighbour's vote counts for more
MIN_TAG_SHARE = 0.3


def vote(neighbours: Sequence[Neighbour]) -> tuple[str | None, list[str]]:
    types: defaultdict[str, float] = defaultdict(float)
    tags: defaultdict[str, float] = defaultdict(float)
    total = 0.0
    for row in neighbours:
        if row.labelled and row.cosine >= MIN_COSINE:
            weight = row.cosine**SHARPNESS
            total += weight
            if row.type:
                types[row.type] += weight
            for tag in row.tags:
                tags[tag] += weight
    return (
        max(types, key=types.__getitem__, default=None),
        sorted(tag for tag, weight in tags.items() if weight >= MIN_TAG_SHARE * total),
    )
