"""Find small formulas for a value whose arithmetic nobody wrote down.

A formula must hit the value on two instances before it is built and tried on the others.
Larger formulas are met in the middle: operations are undone from the value, and what remains is
looked up among the known nodes and their pairs.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice, pairwise, permutations, product

from rotmem.plans.graph import APPROXIMATE, Graph, Node, close

MAX_BUILT = 300
MAX_SUM_TERMS = 12
MAX_DEEP_ATOMS = 24
MAX_UNUSED = 8

type Recipe = Node | tuple[str, "Recipe"] | tuple[str, "Recipe", "Recipe"]
Point = tuple[float, float]
Table = dict[float, list[Recipe]]


def _key(x: float, y: float) -> float:
    return ((x * 1.6180339887 + y) * 1e6 + 0.37) // 1


class Search:
    """Formulas over `atoms`, aimed at their values on the first instance and on one other."""

    def __init__(self, graph: Graph, atoms: Sequence[Node], row: int) -> None:
        self._graph = graph
        self._atoms = [(node.values[0], node.values[row], node) for node in atoms]

    def rounds(self, targets: Sequence[Point], size: int) -> Iterator[list[Node]]:
        """Candidates in rounds of growing freedom: up to 2, up to 3, or (4) more operands."""
        ways = [self._two]
        if size >= 3:
            ways += [self._three, self._scaled, self._rounded]
        if size >= 4:
            ways += [self._summed, self._four, self._unused]
        for way in ways:
            recipes = islice((recipe for point in targets for recipe in way(point)), MAX_BUILT)
            yield [node for node in map(self._build, recipes) if node is not None]

    def _build(self, recipe: Recipe) -> Node | None:
        if isinstance(recipe, Node):
            return recipe
        return self._graph.make(recipe[0], *map(self._build, recipe[1:]))

    @cached_property
    def _singles(self) -> Table:
        return _table(self._atoms)

    @cached_property
    def _pair_values(self) -> list[tuple[float, float, Recipe]]:
        pairs: list[tuple[float, float, Recipe]] = []
        for index, (ax, ay, a) in enumerate(self._atoms):
            for bx, by, b in self._atoms[index:]:
                if a.sources or b.sources:
                    pairs += [(ax + bx, ay + by, ("+", a, b)), (ax * bx, ay * by, ("*", a, b))]
        for (ax, ay, a), (bx, by, b) in permutations(self._atoms, 2):
            if a.sources or b.sources:
                pairs.append((ax - bx, ay - by, ("-", a, b)))
                if bx and by:
                    pairs.append((ax / bx, ay / by, ("/", a, b)))
        return pairs

    @cached_property
    def _pairs(self) -> Table:
        return _table(self._pair_values)

    def _two(self, target: Point) -> Iterator[Recipe]:
        return _complete(target, self._atoms, self._singles)

    def _three(self, target: Point) -> Iterator[Recipe]:
        return _complete(target, self._atoms, self._pairs)

    def _four(self, target: Point) -> Iterator[Recipe]:
        yield from _complete(target, self._pair_values, self._pairs)
        yield from self._peeled(target, self._atoms[:MAX_DEEP_ATOMS])

    def _unused(self, target: Point) -> Iterator[Recipe]:
        """Up to six operands, for steps that were skipped: what no step has used must be in them.

        Quantities that belong together, such as a count and its price, tend to be neighbours.
        """
        used = self._graph.consumed | self._graph.restated
        unused = [node for _, _, node in self._atoms if node.sources and node not in used]
        near = {*pairwise(unused[:MAX_UNUSED]), *pairwise(unused[:MAX_UNUSED][::-1])}
        terms: list[tuple[float, float, Recipe]] = [*self._atoms[:MAX_UNUSED]]
        terms += [p for p in self._pair_values if isinstance(p[2], tuple) and p[2][1:] in near]
        return self._peeled(target, terms)

    def _peeled(
        self, target: Point, terms: Sequence[tuple[float, float, Recipe]]
    ) -> Iterator[Recipe]:
        """A pair, combined with one of the terms and then with another."""
        for ax, ay, term in terms:
            for x, y, op, first in _undo(target, ax, ay):
                for inner in _complete((x, y), terms, self._pairs):
                    yield (op, inner, term) if first else (op, term, inner)

    def _scaled(self, target: Point) -> Iterator[Recipe]:
        """A node times or over a round factor that only general knowledge supplies."""
        x, y = target
        for ax, ay, atom in self._atoms:
            if ax and x and not close(ax, ay) and close(x / ax * ay, y):
                for op, factor in (("*", x / ax), ("/", ax / x)):
                    if factor > 1 and close(factor, round(factor, 2)):
                        yield op, atom, self._graph.constant(Fraction(round(factor * 100), 100))

    def _rounded(self, target: Point) -> Iterator[Recipe]:
        quotients = (p for p in self._pair_values if isinstance(p[2], tuple) and p[2][0] == "/")
        for x, y, recipe in (*self._atoms, *quotients):
            if abs(x - target[0]) < 1:
                for op in ("floor", "ceil", "round"):
                    if (APPROXIMATE[op](x), APPROXIMATE[op](y)) == target:
                        yield op, recipe

    def _summed(self, target: Point) -> Iterator[Recipe]:
        """A total of many terms, each added, taken away or left out."""
        terms = [atom for atom in self._atoms if atom[2].sources][:MAX_SUM_TERMS]
        half = len(terms) // 2
        right = {_key(x, y): signs for x, y, signs in reversed(_sums(terms[half:]))}
        for x, y, signs in _sums(terms[:half]):
            rest = right.get(_key(target[0] - x, target[1] - y))
            if rest is not None and 1 in signs + rest:
                signed = zip(signs + rest, terms, strict=True)
                first, *others = sorted(((s, t[2]) for s, t in signed if s), key=lambda t: -t[0])
                total: Recipe = first[1]
                for sign, node in others:
                    total = ("+" if sign > 0 else "-", total, node)
                yield total


def _sums(terms: Sequence[tuple[float, float, Node]]) -> list[tuple[float, float, tuple[int, ...]]]:
    sums: list[tuple[float, float, tuple[int, ...]]] = [(0, 0, ())]
    for tx, ty, _ in terms:
        sums = [
            (x + sign * tx, y + sign * ty, (*signs, sign))
            for (x, y, signs), sign in product(sums, (0, 1, -1))
        ]
    return sums


def _table(entries: Iterable[tuple[float, float, Recipe]]) -> Table:
    table: Table = {}
    for x, y, recipe in entries:
        table.setdefault(_key(x, y), []).append(recipe)
    return table


def _undo(target: Point, ax: float, ay: float) -> list[tuple[float, float, str, bool]]:
    """What the other operand would have to be, for each operation, and whether it comes first."""
    x, y = target
    needed = [
        (x - ax, y - ay, "+", True),
        (x + ax, y + ay, "-", True),
        (ax - x, ay - y, "-", False),
    ]
    if min(abs(ax), abs(ay), abs(x), abs(y)) > 1e-12:
        needed += [(x / ax, y / ay, "*", True), (x * ax, y * ay, "/", True)]
        needed.append((ax / x, ay / y, "/", False))
    return needed


def _complete(
    target: Point, operands: Iterable[tuple[float, float, Recipe]], table: Table
) -> Iterator[Recipe]:
    for ax, ay, known in operands:
        for x, y, op, first in _undo(target, ax, ay):
            for other in table.get(_key(x, y), ()):
                yield (op, other, known) if first else (op, known, other)
