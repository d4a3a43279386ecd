"""The geometry of a walk: its steps down the left, and their neighbours to the right. Pure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

ROW, NEIGHBOUR_PITCH = 88, 26
NEIGHBOURS = 3


@dataclass(frozen=True)
class Node:
    y: float
    """Of its middle."""
    trace_id: str
    text: str
    via: str
    """The kind of edge that reaches it, or `entry`."""
    weight: float | None = None
    neighbours: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Drawing:
    steps: list[Node]
    height: int
    left_out: int
    """Weaker edges, for which there is no room."""


def draw(steps: Sequence[Mapping[str, Any]], edges: Sequence[Mapping[str, Any]]) -> Drawing:
    taken = {(one["id"], after["id"]) for one, after in pairwise(steps)}
    leaving = defaultdict(list)
    for edge in sorted(edges, key=lambda e: (not e["sequential"], -e["weight"], e["target"])):
        if (edge["source"], edge["target"]) not in taken:
            leaving[edge["source"]].append(edge)
    nodes = []
    for at, step in enumerate(steps):
        y, shown = ROW * (at + 0.5), leaving[step["id"]][:NEIGHBOURS]
        neighbours = tuple(
            Node(
                y + NEIGHBOUR_PITCH * (place - (len(shown) - 1) / 2),
                edge["trace_id"],
                edge["text"],
                "sequential" if edge["sequential"] else "semantic",
                None if edge["sequential"] else edge["weight"],
            )
            for place, edge in enumerate(shown)
        )
        nodes.append(Node(y, step["trace_id"], step["text"], step["via"], None, neighbours))
    left_out = sum(len(others[NEIGHBOURS:]) for others in leaving.values())
    return Drawing(nodes, ROW * len(steps), left_out)
