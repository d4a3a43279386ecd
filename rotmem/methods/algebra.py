"""Formulas and equations as a draft has them: reading, writing and working out. Nothing is run."""

import math
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction

from rotmem.numerals import written
from rotmem.plans.arithmetic import FUNCTIONS, Expression, Operation, parse
from rotmem.plans.plan import apply

MAX_CHARS = 600
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_ATOM = 4
_RESPELT = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\?[$€£]|\\(?:left|right|[()\[\]])|(?<=\d),(?=\d{3}(?!\d))|`", ""),
        (r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))"),
        (r"[×·]|\\times|\\cdot", "*"),
        (r"÷|\\div", "/"),
        (r"[−–]", "-"),
        (r"\^", "**"),
        (r"[\[{]", "("),
        (r"[\]}]", ")"),
        (r"(?<![\w.])0+(?=\d)", ""),
        (r"(?<![\w.])([\d.]+) ?\\?%", r"(\1/100)"),
        (r"(?<![\w.])([\d.]+) ?(?=[A-Za-z]\b|\()|(?<![\w.])([\d.]+)(?=[A-Za-z])", r"\1\2*"),
        (r"\) ?(?=[\w(])", ")*"),
    ]
]


def read(text: str) -> Expression | None:
    """None unless all of the text is one formula. Any name is an unknown."""
    text = text.strip().rstrip(".,")
    if len(text) > MAX_CHARS:
        return None
    for pattern, replacement in _RESPELT:
        text = pattern.sub(replacement, text)
    if re.search(r"[^\w\s+\-*/().,]", text):
        return None
    names = {name: name for name in re.findall(r"[A-Za-z_]\w*", text)}
    found = parse(text.strip(), names, FUNCTIONS | {"sqrt": 1})
    return None if found is None else _signed(found)


def _signed(expression: Expression) -> Expression:
    match expression:
        case Operation("-", (0, Fraction() as number)):
            return -number
        case Operation(op, operands):
            return Operation(op, tuple(map(_signed, operands)))
    return expression


def value(expression: Expression, known: Mapping[str, Fraction] = {}) -> Fraction | None:
    """Exact, but for a root that is not rational."""
    if not isinstance(expression, Operation):
        return known.get(expression) if isinstance(expression, str) else expression
    operands = [value(operand, known) for operand in expression.operands]
    op, base, power = expression.op, operands[0], operands[-1]
    if op == "sqrt":
        op, power = "^", Fraction(1, 2)
    if op == "^" and base is not None and power is not None and power.denominator > 1:
        return Fraction(f"{math.pow(base, power):.12g}") if base >= 0 and 0 < power < 3 else None
    return apply(op, operands)


def leaves(expression: Expression) -> Iterator[Fraction | str]:
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from leaves(operand)
    else:
        yield expression


def text(expression: Expression) -> str:
    return _text(expression)[0]


def _text(expression: Expression) -> tuple[str, int]:
    """With how tightly it binds."""
    if not isinstance(expression, Operation):
        spelled = expression if isinstance(expression, str) else written(expression)
        return spelled, 0 if "/" in spelled or spelled[0] == "-" else _ATOM
    op, parts = expression.op, [_text(operand) for operand in expression.operands]
    if op not in _PRECEDENCE:
        return f"{op}({', '.join(part for part, _ in parts)})", _ATOM
    needed = _PRECEDENCE[op] + (op == "^"), _PRECEDENCE[op] + (op in "-/^")
    left, right = (t if b >= n else f"({t})" for (t, b), n in zip(parts, needed, strict=True))
    return f"{left} {op} {right}", _PRECEDENCE[op]


def outline(expression: Expression, given: set[Fraction]) -> str:
    """The same for all orders and groupings of a sum or a product. `given` numbers are holes."""
    if not isinstance(expression, Operation):
        if isinstance(expression, str):
            return "x"
        return "#" if abs(expression) in given else written(expression)
    for plus, minus in ("+-", "*/"):
        if expression.op in (plus, minus):
            terms = _terms(expression, plus, minus, False)
            parts = sorted((inverse, outline(term, given)) for inverse, term in terms)
            spelled = "".join(f" {minus if inverse else plus} {part}" for inverse, part in parts)
            return f"({spelled[3:]})"
    parts_in_order = [outline(operand, given) for operand in expression.operands]
    return f"{'pow' if expression.op == '^' else expression.op}({', '.join(parts_in_order)})"


def _terms(
    expression: Expression, plus: str, minus: str, inverse: bool
) -> Iterator[tuple[bool, Expression]]:
    if isinstance(expression, Operation) and expression.op in (plus, minus):
        left, right = expression.operands
        yield from _terms(left, plus, minus, inverse)
        yield from _terms(right, plus, minus, inverse != (expression.op == minus))
    else:
        yield inverse, expression
