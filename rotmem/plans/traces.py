"""An example as the learner holds it: its problem read, and its steps read on demand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from rotmem.domain import Example
from rotmem.numerals import answer_value
from rotmem.plans.arithmetic import Expression, Operation, expressions
from rotmem.plans.plan import apply
from rotmem.plans.tokens import Reading, read

MAX_STEPS = 60
MAX_CHARS = 6000


class Step(NamedTuple):
    words: frozenset[str]
    expressions: list[Expression]


@dataclass(frozen=True, eq=False)
class Instance:
    example: Example
    reading: Reading
    answer: Fraction | None

    @classmethod
    def of(cls, example: Example) -> Instance | None:
        reading = read(example.problem)
        return None if reading is None else cls(example, reading, answer_value(example.answer))

    def contradicts(self, answer: Fraction | None) -> bool:
        """Whether this evidence speaks against a plan's answer (None: the plan is undefined)."""
        if self.answer is None and re.search(r"\d", self.example.answer):
            return False  # it may be the plan's answer, written in a way that is not read here
        same = answer is not None and answer == self.answer
        return same != self.example.right

    @property
    def text(self) -> str:
        return self.example.solution

    @property
    def lines(self) -> list[str]:
        return self.text[-MAX_CHARS:].splitlines()

    @cached_property
    def steps(self) -> list[Step]:
        shares = {q.value for q in self.reading.quantities if q.form in ("fraction", "percent")}
        steps, room = [], MAX_CHARS
        # A long trace ends with its clean solution, after the thinking.
        for text in reversed(self.example.steps[-MAX_STEPS:]):
            if room > 0 and (found := expressions(text, shares)):
                steps.append(Step(frozenset(re.findall("[a-z]+", text.lower())), found))
            room -= len(text)
        return steps[::-1]

    @cached_property
    def numbers(self) -> dict[float, bool]:
        """Every value that the steps write or compute, and whether they write it."""
        found = [part for step in self.steps for e in step.expressions for part in parts(e)]
        computed = [value_of(part) for part in found if isinstance(part, Operation)]
        written = [part for part in (*found, self.answer) if isinstance(part, Fraction)]
        numbers = {round(float(value), 6): False for value in computed if value is not None}
        return numbers | {round(float(value), 6): True for value in written}

    def mentions(self, value: float) -> bool:
        return any(rounded in self.numbers for rounded in _roundings(value))

    def writes(self, value: float) -> bool:
        return any(self.numbers.get(rounded) for rounded in _roundings(value))


def _roundings(value: float) -> tuple[float, ...]:
    return (round(value, 6), round(value, 2)) if value > 0.1 else (round(value, 6),)


def value_of(expression: Expression) -> Fraction | None:
    if isinstance(expression, Operation):
        return apply(expression.op, [value_of(operand) for operand in expression.operands])
    return expression if isinstance(expression, Fraction) else None


def parts(expression: Expression) -> Iterator[Expression]:
    yield expression
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from parts(operand)


def alike(one: Step, other: Step) -> bool:
    """Whether two traces' steps say the same thing, so that their numbers correspond in order."""
    shared = len(one.words & other.words)
    return 2 * shared >= min(len(one.words), len(other.words)) and (
        list(map(_structure, one.expressions)) == list(map(_structure, other.expressions))
    )


def _structure(expression: Expression) -> str:
    if isinstance(expression, Operation):
        return f"({expression.op.join(map(_structure, expression.operands))})"
    return "#"
