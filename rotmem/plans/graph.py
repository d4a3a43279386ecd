"""Candidate values of a family, each computed on many of its instances at once.

Floats are enough to find a plan, and quick. The proof runs it again in exact arithmetic.
"""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

from rotmem.plans.plan import MAX_EXPONENT, OPERATIONS, Line, Plan

MAX_DEPTH = 60
MAX_SIZE = 1e45
_SLACK = 1e-9


def _power(base: float, exponent: float) -> float:
    return math.pow(base, round(exponent)) if abs(exponent) <= MAX_EXPONENT else math.inf


APPROXIMATE: dict[str, Callable[..., float]] = {
    **cast(dict[str, Callable[..., float]], OPERATIONS),  # most work on floats as they are
    "^": _power,
    "floor": lambda x: math.floor(x + _SLACK),
    "ceil": lambda x: math.ceil(x - _SLACK),
    "round": lambda x: math.floor(x + 0.5 + _SLACK),
    "numerator": lambda x: Fraction(x).limit_denominator(1000).numerator,
    "denominator": lambda x: Fraction(x).limit_denominator(1000).denominator,
}
# Floor and round agree on half of all numbers, so on the made-up ones each leaves its own mark.
_MARKS = {op: math.log(3 + n) for n, op in enumerate(APPROXIMATE) if op.isalpha()}


def close(one: float, other: float) -> bool:
    return abs(one - other) <= _SLACK * (1 + abs(other))


@dataclass(frozen=True, eq=False)
class Node:
    op: str
    operands: tuple[Node, ...]
    values: tuple[float, ...]
    """On each instance, and last on made-up quantities that are in no relation to each other."""
    sources: int = 0
    """A bit for each quantity that it depends on."""
    terms: tuple[int, ...] = ()
    """The arguments of a `quantity` or `constant` line."""
    depth: int = 0


class Graph:
    """The nodes accepted so far. Nodes that agree on every instance are held once."""

    def __init__(self, rows: Sequence[Sequence[Fraction]]) -> None:
        self.size = len(rows)
        self.nodes: list[Node] = []
        self.consumed: set[Node] = set()
        self.restated: set[Node] = set()
        """Other forms of a quantity, such as 15 and 0.85 for 15%. They are no steps."""
        self.twins: list[tuple[Node, Node]] = []
        """Different formulas that agree on every instance. A new problem may part them."""
        self._weights = [math.sqrt(row + 2) for row in range(self.size)]
        self._by_values: dict[str, Node] = {}
        self._held: dict[Node, Node] = {}
        self.quantities: list[Node] = []
        for index, column in enumerate(zip(*rows, strict=True)):
            values = (*map(float, column), 4 + 2 * math.sin(index * index + 1))
            self.quantities.append(Node("quantity", (), values, 1 << index, (index,)))
            # One that never varies is as good as a constant: the wording will hold it fixed.
            self.adopt(self.quantities[-1] if len(set(column)) > 1 else self.constant(column[0]))

    def constant(self, value: Fraction | int) -> Node:
        terms = (value.numerator, value.denominator)
        return Node("constant", (), (float(value),) * (self.size + 1), terms=terms)

    def make(self, op: str, *operands: Node | None) -> Node | None:
        """An operation on nodes, or None when it is undefined on some instance."""
        given = tuple(node for node in operands if node is not None)
        if len(given) < len(operands):
            return None
        try:
            values = tuple(map(APPROXIMATE[op], *(node.values for node in given), strict=False))
        except ArithmeticError, ValueError:
            return None
        if op in _MARKS:
            values = (*values[:-1], _MARKS[op] + sum(node.values[-1] for node in given))
        depth = 1 + max(given[0].depth, given[-1].depth)
        sizes = [abs(value) for value in values if value] or [1]
        if depth > MAX_DEPTH or max(sizes) > MAX_SIZE or min(sizes) < 1 / MAX_SIZE:
            return None
        return Node(op, given, values, given[0].sources | given[-1].sources, depth=depth)

    def adopt(self, node: Node) -> Node:
        """Accept a node with all that it is made of, and return the one that stands for it."""
        if node in self._held:
            return self._held[node]
        rebuilt = node
        if node.operands:
            operands = tuple(map(self.adopt, node.operands))
            self.consumed.update(operands)
            rebuilt = self.make(node.op, *operands) or node
        held = self._by_values.setdefault(self.fingerprint(node), rebuilt)
        if held is rebuilt:
            self.nodes.append(held)
        elif not close(held.values[-1], rebuilt.values[-1]):
            self.twins.append((held, rebuilt))
        self._held[node] = self._held[held] = held
        return held

    def fingerprint(self, node: Node) -> str:
        return f"{sum(map(operator.mul, self._weights, node.values, strict=False)) + math.pi:.11g}"

    def to_plan(
        self, answers: Sequence[Node], stated: Sequence[Node], pairs: Iterable[tuple[Node, Node]]
    ) -> tuple[Plan, list[tuple[int, int]]]:
        """The plan that computes these nodes, and the lines on which it computes each pair."""
        lines = {Line("quantity", node.terms): i for i, node in enumerate(self.quantities)}
        placed: dict[Node, int] = {}

        def place(node: Node) -> int:
            if node not in placed:
                line = Line(node.op, tuple(map(place, node.operands)) or node.terms)
                placed[node] = lines.setdefault(line, len(lines))
            return placed[node]

        # The traces' own order first, so that the steps read as theirs do.
        written = tuple(map(place, stated))
        results = tuple(dict.fromkeys(map(place, answers)))
        equal = sorted({(place(one), place(other)) for one, other in pairs})
        return Plan(tuple(lines), results, written), equal
