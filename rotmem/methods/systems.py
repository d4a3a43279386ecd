"""Small systems of linear equations, solved exactly."""

from collections.abc import Sequence
from fractions import Fraction

from rotmem.methods import algebra
from rotmem.plans.arithmetic import Expression, Operation

MAX_UNKNOWNS = 6
MAX_EQUATIONS = 8
Equation = tuple[Expression, Expression]
Linear = dict[str, Fraction]
"""A coefficient for each unknown, and the constant under ""."""
_ONE: Linear = {"": Fraction(1)}


class _Nonlinear(Exception):
    pass


def unknowns(equations: Sequence[Equation]) -> list[str]:
    found = (leaf for pair in equations for side in pair for leaf in algebra.leaves(side))
    return list(dict.fromkeys(leaf for leaf in found if isinstance(leaf, str)))


def solve(equations: Sequence[Equation]) -> dict[str, Fraction] | None:
    """None unless there is exactly one solution."""
    names = unknowns(equations)
    if not 0 < len(names) <= MAX_UNKNOWNS or len(equations) > MAX_EQUATIONS:
        return None
    try:
        rows = [_ratio(Operation("-", pair))[0] for pair in equations]
    except _Nonlinear:
        return None
    pivots: dict[str, Linear] = {}
    for name in names:
        row = next((row for row in rows if row.get(name)), None)
        if row is None:
            return None
        pivot = _scaled(row, 1 / row[name])
        rows = [_sum(other, _scaled(pivot, -other.get(name, 0))) for other in rows]
        pivots = {n: _sum(p, _scaled(pivot, -p.get(name, 0))) for n, p in pivots.items()}
        pivots[name] = pivot
    found = {name: -pivots[name].get("", Fraction(0)) for name in names}
    sides = [[algebra.value(side, found) for side in pair] for pair in equations]
    return found if all(left is not None and left == right for left, right in sides) else None


def _ratio(expression: Expression) -> tuple[Linear, Linear]:
    """Above and below the line, so that x / y = 3 / 4 is linear too."""
    if isinstance(expression, str):
        return {expression: Fraction(1)}, _ONE
    if (number := algebra.value(expression)) is not None:
        return {"": number}, _ONE
    if not isinstance(expression, Operation) or expression.op not in ("+", "-", "*", "/"):
        raise _Nonlinear
    (a, b), (c, d) = map(_ratio, expression.operands)
    if expression.op in "*/":
        c, d = (c, d) if expression.op == "*" else (d, c)
        return _product(a, c), _product(b, d)
    c = _scaled(c, Fraction(1 if expression.op == "+" else -1))
    return (_sum(a, c), b) if b == d else (_sum(_product(a, d), _product(c, b)), _product(b, d))


def _product(one: Linear, other: Linear) -> Linear:
    for factor, rest in ((one, other), (other, one)):
        if not any(name and value for name, value in factor.items()):
            return _scaled(rest, factor.get("", Fraction(0)))
    raise _Nonlinear


def _scaled(row: Linear, factor: Fraction | int) -> Linear:
    return {name: value * factor for name, value in row.items()}


def _sum(one: Linear, other: Linear) -> Linear:
    return {name: one.get(name, Fraction(0)) + other.get(name, 0) for name in one | other}
