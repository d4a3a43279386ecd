"""What each number of a solution stands for, as the family's other solutions bear out."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, product

from rotmem.plans.arithmetic import Expression, Operation, expressions
from rotmem.plans.figures import Figure, figures, is_fraction, terms
from rotmem.plans.form import Hole
from rotmem.plans.plan import Line, Plan, apply
from rotmem.plans.traces import Instance

MAX_LINES = 400
MAX_READINGS = 8
Column = tuple[Fraction | None, ...]


class Roles:
    """Lines that a solution's numbers may be, each with its value on every instance."""

    def __init__(self, plan: Plan, instances: Sequence[Instance]) -> None:
        self._instances = instances
        self._written = [list(figures(one.text)) for one in instances]
        self._parts = [
            [*found, *(term for one in found if is_fraction(one.text) for term in terms(one))]
            for found in self._written
        ]
        self._outlines = [_outline(one.text) for one in instances]
        self.lines = list(plan.lines)
        self._columns: list[Column] = [
            *zip(*(plan.run(i.reading.values) for i in instances), strict=True)
        ]
        self._by_column = {column: at for at, column in reversed([*enumerate(self._columns)])}
        one, hundred = self._constant(Fraction(1)), self._constant(Fraction(100))
        for at in range(len(instances[0].reading.values)):
            if {i.reading.quantities[at].form for i in instances} - {"plain"}:
                shares = [at, self._make("-", one, at), self._make("+", one, at)]
                for line in shares:
                    self._make("*", line, hundred)
                    self._make("numerator", line)
                    self._make("denominator", line)
                self._make("/", one, at)
        for at in sorted(plan.feeding([plan.answers[0], *plan.stated])):
            if any(value and 0 < value < 1 for value in self._columns[at]):
                self._make("*", at, hundred)

    def holes(self, row: int, taken: Sequence[range]) -> list[tuple[Figure, Hole]] | None:
        """The figures of one solution that change with the problem. None if one is a riddle."""
        instance = self._instances[row]
        for line in instance.lines:
            for expression in expressions(line):
                if isinstance(expression, Operation) and len(self.lines) < MAX_LINES:
                    self._follow(expression, row)
        found = []
        for place, figure in enumerate(self._written[row]):
            if any(figure.start in span for span in taken):
                continue
            pairs = self._explain(figure, row, place)
            if pairs is None and is_fraction(figure.text):
                halves = [self._explain(term, row, None) for term in terms(figure)]
                pairs = None if None in halves else [p for half in halves for p in half or ()]
            if pairs is None:
                return None
            found += pairs
        return found

    def shows(self, holes: Sequence[Hole], line: int) -> bool:
        """Whether some hole has this line's values, or their size where a sign stands before it."""
        wanted = tuple(value and abs(value) for value in self._columns[line])
        return any(
            tuple(value and abs(value) for value in self._columns[at]) == wanted
            for hole in holes
            for at in hole.places
        )

    def _explain(
        self, figure: Figure, row: int, place: int | None
    ) -> list[tuple[Figure, Hole]] | None:
        """An empty list for a constant."""
        self._constant(figure.value)
        for at in list(self._by_column.values()):
            if (value := self._columns[at][row]) and value < 0 and figure.shows(-value):
                self._make("-", self._constant(Fraction(0)), at)
        fitting = [at for c, at in self._by_column.items() if figure.shows(c[row])]
        if is_fraction(figure.text) and str(figure.value) != "/".join(
            t.text for t in terms(figure)
        ):
            # Not in lowest terms: a quantity as the problem has it, or else a division.
            given = [t.text for t in self._instances[row].reading.tokens if t.kind == "number"]
            own = tuple(at for at, text in enumerate(given) if text == figure.text)
            return [(figure, Hole("quantity", own, figure.text))] if own else None
        scores = {at: self._support(at, row, place) for at in fitting}
        best = [at for at in fitting if scores[at] == max(scores.values())]
        varying = [at for at in best if len(set(self._columns[at])) > 1]
        if not varying:
            twins, mentions = scores[best[0]]
            shared = twins or 2 * mentions >= len(self._instances) - 1
            return [] if shared or (mentions and len(fitting) == 1) else None
        exact = [at for at in best if self._columns[at][row] == figure.value]
        return [(figure, Hole("value" if exact else "rounded", tuple(exact or best), figure.text))]

    def _support(self, line: int, row: int, place: int | None) -> tuple[int, int]:
        """How many other solutions have the line's value at the same place, and how many at all."""
        twins = mentions = 0
        for other, value in enumerate(self._columns[line]):
            theirs = self._written[other]
            if other == row or value is None:
                continue
            if place is not None and self._outlines[other] == self._outlines[row]:
                twins += theirs[place].shows(value)
            mentions += self._instances[other].mentions(float(value)) or any(
                figure.value == value for figure in self._parts[other]
            )
        return twins, mentions

    def _follow(self, expression: Expression, row: int) -> list[int]:
        if not isinstance(expression, Operation):
            number = Figure(0, 0, "", Fraction(expression))
            found = [at for c, at in self._by_column.items() if c[row] == number.value]
            found = found or [self._constant(number.value)]
            return sorted(found, key=lambda at: self._support(at, row, None), reverse=True)[:2]
        choices = product(*(self._follow(operand, row) for operand in expression.operands))
        return [self._make(expression.op, *lines) for lines in islice(choices, MAX_READINGS)]

    def _constant(self, value: Fraction) -> int:
        return self._add(Line.constant(value), (value,) * len(self._instances))

    def _make(self, op: str, *lines: int) -> int:
        rows: Iterator[Column] = zip(*(self._columns[line] for line in lines), strict=True)
        return self._add(Line(op, lines), tuple(apply(op, operands) for operands in rows))

    def _add(self, line: Line, column: Column) -> int:
        if column not in self._by_column:
            self._by_column[column] = len(self.lines)
            self.lines.append(line)
            self._columns.append(column)
        return self._by_column[column]


def _outline(text: str) -> list[str]:
    """The marks between a text's figures, which are the same in solutions written alike."""
    found = list(figures(text))
    starts, ends = [0, *(f.end for f in found)], [*(f.start for f in found), len(text)]
    return [re.sub(r"[^-+*/=×÷\n]", "", text[a:b]) for a, b in zip(starts, ends, strict=True)]
