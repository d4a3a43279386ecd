"""A plan: a short list of operations from a problem's quantities to its answer."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from rotmem.numerals import Quantity, written

MAX_BITS = 256
MAX_EXPONENT = 64
MAX_TERM_DEPTH = 5

Values = list[Fraction | None]
"""One for each line of a plan; None where it is undefined or out of bounds."""


def _power(base: Fraction, exponent: Fraction) -> Fraction | None:
    if exponent.denominator != 1 or abs(exponent) > MAX_EXPONENT:
        return None
    return base**exponent.numerator


OPERATIONS: dict[str, Callable[..., Fraction | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": _power,
    "min": min,
    "max": max,
    "abs": abs,
    "floor": lambda x: Fraction(math.floor(x)),
    "ceil": lambda x: Fraction(math.ceil(x)),
    "round": lambda x: Fraction(math.floor(x + Fraction(1, 2))),
    "numerator": lambda x: Fraction(x.numerator),
    "denominator": lambda x: Fraction(x.denominator),
}
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_ATOM = 4


def apply(op: str, operands: Sequence[Fraction | None]) -> Fraction | None:
    """One operation in exact arithmetic, on numbers of bounded size."""
    if operands[0] is None or operands[-1] is None:
        return None
    try:
        value = OPERATIONS[op](*operands)
    except ZeroDivisionError:
        return None
    if (
        value is None
        or max(value.numerator.bit_length(), value.denominator.bit_length()) > MAX_BITS
    ):
        return None
    return value


class Line(NamedTuple):
    op: str
    args: tuple[int, ...]
    """Earlier lines; for `quantity` its position, and for `constant` its two terms."""

    @classmethod
    def constant(cls, value: Fraction) -> Line:
        return cls("constant", (value.numerator, value.denominator))


@dataclass(frozen=True)
class Plan:
    lines: tuple[Line, ...]
    """The problem's quantities come first, in order."""
    answers: tuple[int, ...]
    """The line that gives the answer, then any rivals that the evidence cannot tell from it."""
    stated: tuple[int, ...]
    """The lines whose values the family's traces write down."""

    def extended(self, lines: Iterable[Line]) -> Plan:
        return Plan((*self.lines, *lines), self.answers, self.stated)

    def run(self, quantities: Sequence[Fraction]) -> Values:
        values: Values = []
        for op, args in self.lines:
            if op == "quantity":
                values.append(quantities[args[0]])
            elif op == "constant":
                values.append(Fraction(*args))
            else:
                values.append(apply(op, [values[arg] for arg in args]))
        return values

    def operands(self, index: int) -> tuple[int, ...]:
        op, args = self.lines[index]
        return args if op in OPERATIONS else ()

    def feeding(self, results: Iterable[int]) -> set[int]:
        """These lines, and all that they are computed from."""
        needed = set(results)
        for index in reversed(range(len(self.lines))):
            if index in needed:
                needed.update(self.operands(index))
        return needed

    def steps(self, quantities: Sequence[Quantity]) -> list[str]:
        """The computation with one problem's numbers."""
        values = self.run([quantity.value for quantity in quantities])
        labels = {i: written(v) for i, v in enumerate(values) if v is not None}
        labels |= {i: _as_given(quantity) for i, quantity in enumerate(quantities)}
        shown = self._shown()
        known = {i: labels[i] for i in labels if i in shown or not self.operands(i)}
        return [f"{self._formula(index, known)[0]} = {labels[index]}" for index in shown]

    def outline(self) -> list[str]:
        """The computation with names for its values."""
        names = self.names()
        return [f"{names[index]} = {self._formula(index, names)[0]}" for index in self._shown()]

    def names(self) -> dict[int, str]:
        names = {index: f"s{number}" for number, index in enumerate(self._shown(), 1)}
        for index, (op, args) in enumerate(self.lines):
            if op not in OPERATIONS:
                names[index] = f"q{args[0] + 1}" if op == "quantity" else written(Fraction(*args))
        return names | ({self.answers[0]: "answer"} if self.operands(self.answers[0]) else {})

    def term(self, index: int) -> str:
        """A line by its name, or as a formula when it has none."""
        names = self.names()
        return names.get(index) or self._formula(index, names, MAX_TERM_DEPTH)[0]

    def _shown(self) -> list[int]:
        needed = sorted(self.feeding(self.answers[:1]))
        uses = [arg for index in needed for arg in self.operands(index)]
        return [
            index
            for index in needed
            if index == self.answers[0]
            or (self.operands(index) and (index in self.stated or uses.count(index) > 1))
        ]

    def _formula(self, index: int, labels: dict[int, str], depth: int = -1) -> tuple[str, int]:
        """A line in terms of labelled lines, and how tightly that text binds."""
        op = self.lines[index].op
        if op not in OPERATIONS:
            return labels[index], _ATOM
        if depth == 0:
            return "…", _ATOM
        parts = [
            (labels[arg], 0 if set("/-") & set(labels[arg]) else _ATOM)
            if arg in labels
            else self._formula(arg, labels, depth - 1)
            for arg in self.operands(index)
        ]
        if op not in _PRECEDENCE:
            return f"{op}({', '.join(text for text, _ in parts)})", _ATOM
        level = _PRECEDENCE[op]
        needed = (level + (op == "^"), level + (op in "-/^"))
        left, right = (t if b >= n else f"({t})" for (t, b), n in zip(parts, needed, strict=True))
        return f"{left} {op.replace('*', '×')} {right}", level

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Plan:
        lines = tuple(Line(op, tuple(map(int, args))) for op, args in data["lines"])
        return cls(lines, tuple(data["answers"]), tuple(data["stated"]))

    def to_json(self) -> dict[str, Any]:
        # A constant's terms can outgrow the integers that JSON readers keep exact.
        lines = [[op, [str(a) if op == "constant" else a for a in args]] for op, args in self.lines]
        return {"lines": lines, "answers": list(self.answers), "stated": list(self.stated)}


def _as_given(quantity: Quantity) -> str:
    if quantity.form == "percent":
        return f"{written(quantity.value * 100)}%"
    return str(quantity.value) if quantity.form == "fraction" else written(quantity.value)
