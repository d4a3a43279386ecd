"""Constants that a plan uses and its problems do not state: a tax rate, 31 days, this year."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import product

from rotmem.domain import Example
from rotmem.plans import lexicon
from rotmem.plans.arithmetic import expressions
from rotmem.plans.plan import Line, Plan, apply
from rotmem.plans.tokens import Reading
from rotmem.plans.traces import Instance
from rotmem.plans.wording import Wording

DAYS_A_YEAR = Line.constant(Fraction(365))
YEARS = range(1990, 2100)
STRUCTURAL = frozenset({Fraction(1, 2), Fraction(2), Fraction(3)})
MAX_READ = 12
SMALL_FACTORS = range(2, 13)
_PRESENT = re.compile(
    r"\b(?:today|tomorrow|yesterday|tonight|currently|current|latest|right now|so far"
    r"|(?:this|next|last) (?:year|month|week)|heute|aktuell\w*|hoy|aujourd'hui)\b|今[天年]",
    re.I,
)


def unstated(plan: Plan, wording: Wording) -> set[Fraction]:
    """A unit among the fixed words states its factors: an hour states 60."""
    fixed = {Fraction(value) for value in wording.constants if value}
    known = {Fraction(0), Fraction(1), *fixed}
    known |= {Fraction(n) for key in wording.pattern for n in lexicon.CONVERSIONS.get(key, ())}
    known |= {Fraction(term) for value in fixed for term in (value.numerator, value.denominator)}
    if any("percent" in forms for forms in wording.forms) or {"percent", "percentage", "cent"} & {
        *wording.pattern
    }:
        known.add(Fraction(100))
    # Solutions work with what the fixed quantities give, too: 1.2 for 20% more.
    made = {apply(op, pair) for op in "+-*/" for pair in product(fixed, known)}
    made |= {apply(op, pair) for op in "-/" for pair in product(known, fixed)}
    lines = [plan.lines[line] for line in plan.feeding(plan.answers[:1])]
    return {Fraction(*line.args) for line in lines if line.op == "constant"} - known - made


def are_structural(constants: set[Fraction], instances: Sequence[Instance]) -> bool:
    """As the 2 of an average is: small, and never given by a solution as a fact of its own."""
    solved = [one for one in instances if one.text][:MAX_READ]
    facts = [{e for line in one.lines for e in expressions(line)} for one in solved]
    return constants <= STRUCTURAL and 2 * sum(bool(constants & f) for f in facts) < len(facts)


def follows_the_date(plan: Plan, constants: set[Fraction], examples: Sequence[Example]) -> bool:
    """A year always may. So may a day or a rate, where the problem speaks of the present."""
    added = {plan.lines[at] for line in plan.lines if line.op in ("+", "-") for at in line.args}
    changeable = any(v not in SMALL_FACTORS or Line.constant(v) in added for v in constants)
    present = all(
        speaks_of_the_present(f"{e.problem} {e.solution}") for e in examples if e.solution
    )
    return any(v in YEARS for v in constants) or (changeable and present)


def speaks_of_the_present(problem: str) -> bool:
    return bool(_PRESENT.search(problem))


def labels(plan: Plan, readings: Sequence[Reading]) -> tuple[tuple[str, ...], ...]:
    """The values seen of each quantity that the plan ignores, as "zone 3" is; none of the rest."""
    used = plan.feeding(plan.answers[:1])
    columns = zip(*(reading.values for reading in readings), strict=True)
    return tuple(
        () if index in used else tuple(sorted({str(value) for value in column}))
        for index, column in enumerate(columns)
    )
