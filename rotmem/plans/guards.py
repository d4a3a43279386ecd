"""Boundaries that a family has never crossed, past which its plan is not known to hold."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import gcd
from typing import NamedTuple

from rotmem.plans.limits import kinds_of, limits_in, makes_a_choice, places_of
from rotmem.plans.plan import Line, Plan, Values
from rotmem.plans.traces import Instance

MAX_TOTALLED = 4
# With fewer instances, a quantity may seem irrelevant only because it varied little.
ENOUGH_TO_IGNORE = 10


class Guard(NamedTuple):
    test: str
    line: int
    other: int


_TESTS: dict[str, tuple[Callable[[Fraction, Fraction], bool], str]] = {
    "=": (lambda a, b: a == b, "{} = {}"),
    "<": (lambda a, b: a < b, "{} < {}"),
    "<=": (lambda a, b: a <= b, "{} ≤ {}"),
    "divides": (lambda a, b: a != 0 and b % a == 0, "{} divides {}"),
    "coprime": (lambda a, b: _are_coprime(a, b), "{} and {} share no factor"),
    "positive": (lambda a, _: a.numerator > 0, "{} > 0"),
    "unsigned": (lambda a, _: a.numerator >= 0, "{} ≥ 0"),
    "negative": (lambda a, _: a.numerator < 0, "{} < 0"),
    "part": (lambda a, _: a.numerator <= a.denominator, "{} ≤ 1"),
    "clock": (lambda a, _: a < 12, "{} < 12"),
    "whole": (lambda a, _: a.denominator == 1, "{} is whole"),
    "uneven": (lambda a, _: a.denominator != 1, "{} is not whole"),
    "untied": (lambda a, _: a.denominator != 2, "{} does not end in a half"),
    "even": (lambda a, _: a % 2 == 0, "{} is even"),
    "odd": (lambda a, _: a % 2 == 1, "{} is odd"),
    "cents": (lambda a, _: 100 % a.denominator == 0, "{} has at most two decimals"),
    "decimal": (lambda a, _: 10**8 % a.denominator == 0, "{} is a finite decimal"),
}
_IMPLIES = {"<": "<=", "positive": "unsigned", "whole": "cents", "cents": "decimal"}
# Tests that an operation passes whenever its operands do.
_INHERITED = {"whole": ("+", "-", "*"), "unsigned": ("+", "*", "/")}


def holds(guard: Guard, values: Values) -> bool:
    one, other = values[guard.line], values[guard.other]
    return one is not None and other is not None and _TESTS[guard.test][0](one, other)


def explain(guard: Guard, plan: Plan) -> str:
    return _TESTS[guard.test][1].format(plan.term(guard.line), plan.term(guard.other))


def find_guards(
    plan: Plan, equal: Sequence[tuple[int, int]], instances: Sequence[Instance]
) -> tuple[Plan, tuple[Guard, ...]]:
    """The guards that held on every instance, and the plan with the lines that they need.

    Guarding every order between two values would refuse many sound problems by chance, so only
    limits, and values that the answer ignores, are compared with the rest.
    """
    lead = instances[0].reading
    columns = [set(column) for column in zip(*(i.reading.values for i in instances), strict=True)]
    used = plan.feeding(plan.answers[:1])
    limits = limits_in(lead)
    explained = used | limits | {line for pair in equal for line in pair}
    spare = [
        index
        for index, column in enumerate(columns)
        if index not in explained
        and (len(column) > 1 or _is_unused(min(column), lead.quantities[index].form, plan))
    ]
    aside = set(plan.stated) - used if makes_a_choice(lead) else set()
    worked = plan.feeding([*used, *plan.stated]) | set(range(len(columns)))
    wanted = {Guard("=", *pair) for pair in equal} | set(_own_guards(plan, instances[0], worked))

    compared = {*used, *plan.stated, *range(len(columns))}
    if limits - used:
        counts = [
            i for i, kind in enumerate(kinds_of(plan, lead)[: len(columns)]) if kind == {"count"}
        ]
        size, plan = len(plan.lines), _with_totals(plan, [i for i in counts if i not in limits])
        compared.update(range(size, len(plan.lines)))
    kinds = kinds_of(plan, lead)
    for one in {*spare, *limits, *aside}:
        for other in compared - {one}:
            if kinds[one] & kinds[other]:
                wanted.update(_orders(one, other))
    for index in spare:
        if len(columns[index]) > 1 and _may_matter(index, instances):
            low, high = len(plan.lines), len(plan.lines) + 1
            plan = plan.extended(map(Line.constant, (min(columns[index]), max(columns[index]))))
            wanted |= {Guard("<=", low, index), Guard("<=", index, high)}

    for instance in instances:
        values = plan.run(instance.reading.values)
        wanted = {guard for guard in wanted if holds(guard, values)}
    fixed = {index for index, column in enumerate(columns) if len(column) == 1}
    return plan, tuple(sorted(_essential(wanted, plan, fixed)))


def _are_coprime(one: Fraction, other: Fraction) -> bool:
    return one.denominator == other.denominator == gcd(one.numerator, other.numerator) == 1


def _orders(one: int, other: int) -> list[Guard]:
    return [Guard(test, *pair) for test in ("<", "<=") for pair in ((one, other), (other, one))]


def _is_unused(value: Fraction, form: str, plan: Plan) -> bool:
    """Whether a quantity that never varied is absent from the plan, and more than a mere "one"."""
    constants = {plan.lines[line] for line in plan.feeding(plan.answers)}
    return form == "plain" and value > 2 and Line.constant(value) not in constants


def _may_matter(index: int, instances: Sequence[Instance]) -> bool:
    """Whether a quantity that the plan ignores may yet act in jumps, as a rounded price does."""
    traced = [one for one in instances if one.example.steps][:ENOUGH_TO_IGNORE]
    mentions = sum(one.mentions(float(one.reading.values[index])) for one in traced)
    return len(instances) < ENOUGH_TO_IGNORE or 2 * mentions >= len(traced)


def _own_guards(plan: Plan, lead: Instance, lines: set[int]) -> Iterator[Guard]:
    """What each value is by itself: its sign, and whether it comes out even."""
    reading, places = lead.reading, places_of(lead.reading)
    parity = ["even", "odd"] if {"even", "odd"} & {*reading.keys} else []
    for index in lines:
        op, args = plan.lines[index]
        tests = ["unsigned", "whole", *parity]
        if op == "quantity":
            share = reading.quantities[index].form in ("percent", "fraction")
            hour = not {"am", "pm"}.isdisjoint(reading.keys[places[index] : places[index] + 4])
            tests += ["positive", *["part"] * share, *["clock"] * hour]
        elif op == "-":
            tests.append("negative")
        elif op in ("min", "max"):
            yield from _orders(*args)
        elif op in ("floor", "ceil", "round"):
            # "Full boxes and one more" fails on an exact fit, and conventions differ on halves.
            yield Guard("untied" if op == "round" else "uneven", *args, *args)
        if index == plan.answers[0]:
            tests += ["cents", "decimal"]
        yield from (Guard(test, index, index) for test in tests)


def _with_totals(plan: Plan, counts: Sequence[int]) -> Plan:
    """Add sums of the counts: a limit may bear on a total that no step works out."""
    if len(counts) <= MAX_TOTALLED:
        plan = plan.extended(Line("+", pair) for pair in combinations(counts, 2))
    for position, index in enumerate(counts[1:]):
        plan = plan.extended([Line("+", (len(plan.lines) - 1 if position else counts[0], index))])
    return plan


def _essential(guards: set[Guard], plan: Plan, fixed: set[int]) -> Iterator[Guard]:
    """Leave out what follows from other guards, or from the quantities that may not change."""
    implied = {g._replace(test=_IMPLIES[g.test]) for g in guards if g.test in _IMPLIES}
    fixed = fixed | {index for index, line in enumerate(plan.lines) if line.op == "constant"}
    for guard in guards - implied:
        op, args = plan.lines[guard.line]
        inherited = op in _INHERITED.get(guard.test, ()) and all(
            Guard(guard.test, arg, arg) in guards for arg in args
        )
        if not inherited and not {guard.line, guard.other} <= fixed:
            yield guard
