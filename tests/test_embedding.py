from itertools import combinations

from rotmem.config import EmbeddingSettings, GraphSettings
from rotmem.embedding import Embedder

STEPS = [
    "Maya picks 6 * 9 = 54 plums.", "The tank loses 3 litres an hour.", "So y = 2x - 1.",
    "A fifth of the herd are calves.", "The loan costs $40 in interest.", "Sort the rows by date.",
]  # fmt: skip


def test_the_threshold_for_edges_fits_e5():
    embedder = Embedder("intfloat/e5-small-v2", EmbeddingSettings(device="cpu"))
    least = 2 * GraphSettings().edge_threshold - 1
    first, *_ = vectors = embedder.many(STEPS)
    assert max(a @ b for a, b in combinations(vectors, 2)) < least
    assert first @ embedder.one("Maya picks 7 * 8 = 56 plums.") > least
