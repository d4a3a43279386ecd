"""Read the arithmetic in a step, as people and models write it. Nothing is ever executed."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from rotmem.numerals import HYPHEN, NUMBER_WORDS, decimal, quantity_at
from rotmem.plans.tokens import is_currency_sign, pieces

MAX_STEP_CHARS = 2000
MAX_RUN = 80
MAX_UNIT_WORDS = 6


class Operation(NamedTuple):
    op: str
    operands: tuple[Expression, ...]


type Expression = Fraction | str | Operation
"""A number, a name, or an operation on expressions."""

_OPERATORS = {
    **{sign: sign for sign in "+-*/()"},
    **dict.fromkeys(("×", "·", "⋅", "\\times", "\\cdot", "multiplied"), "*"),
    **dict.fromkeys(("÷", "\\div", "divided"), "/"),
    **{"–": "-", "plus": "+", "minus": "-", "^": "**", "[": "(", "]": ")", "{": "(", "}": ")"},
}
_BINARY = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
FUNCTIONS = {"floor": 1, "ceil": 1, "round": 1, "abs": 1, "min": 2, "max": 2}
_TEXT = re.compile(r"\\(?:text|textbf|mathrm|mathbf|boxed)\{([^{}]*)\}")
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_MARKUP = re.compile(r"\\left|\\right|\\[,;! ]|\*\*(?![0-9(])|(?<![0-9)])\*\*|[&`]")
_DELIMITER = re.compile(r"\\[\[\]()]|\n")
_LIST_MARK = re.compile(r"^[ #*]{0,8}(?:[0-9]{1,2}[.)] |step [0-9]{1,2}\b|- )", re.I | re.M)
_STOP_WORDS = frozenset({"is", "are", "was", "so", "then", "because", "and", "equals", "gives"})


def expressions(step: str, shares: Collection[Fraction] = ()) -> list[Expression]:
    """Each stretch of arithmetic and each lone number in a step, in order.

    `shares` are the problem's own fractions: written as 2/3, one is a number and not a division.
    """
    text = _LIST_MARK.sub("", step[:MAX_STEP_CHARS]).replace("{,}", ",")
    text = _MARKUP.sub(" ", _DELIMITER.sub(" ; ", text))
    for _ in range(3):
        text = _FRACTION.sub(_as_division, _TEXT.sub(r" \1 ", text))
    found: list[Expression] = []
    words = [piece.lower() for piece in pieces(text) if not is_currency_sign(piece)]
    for run in _runs(_symbols(words, shares)):
        found += _parse_run(run)
    return found


def _as_division(found: re.Match[str]) -> str:
    if found[1].isdigit() and found[2].isdigit():
        return f"({found[1]}/{found[2]})"
    return f"(({found[1]}) / ({found[2]}))"


def _symbols(words: list[str], shares: Collection[Fraction]) -> Iterator[Fraction | str]:
    """Numbers and words, with "half of 8" and "3 times 8" spelt as products."""
    end = 0
    for index, word in enumerate(words):
        if index < end or word == HYPHEN:
            continue
        found = quantity_at(words, index) if word in NUMBER_WORDS or word[-1].isdigit() else None
        if found is None:
            yield word
            continue
        (value, form), end = found
        if form == "ordinal":
            continue
        if "/" in word and form == "fraction" and value not in shares:
            top, bottom = word.split("/")
            yield from ("(", Fraction(top), "/", Fraction(bottom), ")")
        else:
            yield value
        of = form in ("fraction", "percent") and words[end : end + 1] == ["of"]
        if (of or form == "multiple") and "".join(words[end + of : end + of + 1])[:1].isdigit():
            end += of
            yield "*"


def _runs(symbols: Iterator[Fraction | str]) -> Iterator[list[Fraction | str]]:
    """Unbroken stretches of numbers and operators, with the units between them left out."""
    items = list(symbols)
    run: list[Fraction | str] = []
    skipped = 0
    for item, following in zip(items, [*items[1:], ""], strict=False):
        operand_next = isinstance(following, Fraction) or following in ("(", "[", "{")
        after_operand = bool(run) and (isinstance(run[-1], Fraction) or run[-1] == ")")
        symbol = item if isinstance(item, Fraction) else _OPERATORS.get(item)
        if item in ("x", "times") and operand_next:
            symbol = "*"
        per_unit = item == "/" and after_operand and not operand_next
        unit = symbol is None and str(item).isalpha() and item not in _STOP_WORDS
        if item == "by" and run and not after_operand:
            continue
        if (per_unit or unit) and after_operand and skipped < MAX_UNIT_WORDS:
            skipped += 1
            continue
        if after_operand and symbol == "(" and not skipped:
            run.append("*")
        elif symbol is None or (after_operand and (symbol == "(" or isinstance(symbol, Fraction))):
            yield run
            run = []
        if symbol is not None:
            run.append(symbol)
        skipped = 0
    yield run


def _parse_run(run: list[Fraction | str]) -> list[Expression]:
    """The run as one expression, or failing that its numbers one by one."""
    numbers = {f"n{i}": item for i, item in enumerate(run) if isinstance(item, Fraction)}
    if 1 < len(numbers) < len(run) <= MAX_RUN:
        source = " ".join(item if isinstance(item, str) else f"n{i}" for i, item in enumerate(run))
        source = source.lstrip("+-*/) ").rstrip("+-*/( ")
        unclosed = source.count("(") - source.count(")")
        if (parsed := parse("(" * -unclosed + source + ")" * unclosed, numbers)) is not None:
            return [parsed]
    return list(numbers.values())


def parse(
    source: str, names: Mapping[str, Expression], functions: Mapping[str, int] = FUNCTIONS
) -> Expression | None:
    """A formula over the given names, or None when the text is anything else."""
    try:
        return _convert(ast.parse(source, mode="eval").body, names, functions)
    except SyntaxError, ValueError, KeyError, RecursionError, MemoryError:
        return None


def _convert(
    node: ast.expr, names: Mapping[str, Expression], functions: Mapping[str, int]
) -> Expression:
    match node:
        case ast.Name(name):
            return names[name]
        case ast.Constant(int() | float() as number) if (value := decimal(str(number))) is not None:
            return value
        case ast.UnaryOp(ast.USub(), operand):
            return Operation("-", (Fraction(0), _convert(operand, names, functions)))
        case ast.BinOp(left, op, right):
            operands = (_convert(left, names, functions), _convert(right, names, functions))
            if isinstance(op, ast.FloorDiv):
                return Operation("floor", (Operation("/", operands),))
            return Operation(_BINARY[type(op)], operands)
        case ast.Call(ast.Name(name), args, []) if functions.get(name) == len(args):
            return Operation(name, tuple(_convert(arg, names, functions) for arg in args))
    raise ValueError("not arithmetic")
