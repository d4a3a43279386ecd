"""How far a plan may go from the values that proved it. The problem need not state its limits."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import permutations

from rotmem.plans import lexicon
from rotmem.plans.arithmetic import Operation, expressions
from rotmem.plans.guards import Guard, holds
from rotmem.plans.plan import Line, Plan, Values
from rotmem.plans.traces import Instance, parts, value_of

MAX_READ = 24
MAX_LIMITS = 6
REACH = 2  # times the greatest value seen, and the least over this
ANSWER_REACH = 3
GAPS = 3  # of the mean gap between the values seen, which is how far chance leaves the next one
# Where clocks, calendars, angles and bytes start again.
TURNS = (7, 12, 24, 28, 60, 127, 255, 360)
LUCK = 0.002


def find_bounds(plan: Plan, instances: Sequence[Instance]) -> tuple[Plan, tuple[Guard, ...]]:
    """Guards that every instance passes, and the plan with the constants that they need."""
    runs = [plan.run(one.reading.values) for one in instances]
    given = range(len(instances[0].reading.values))
    worked = plan.feeding([plan.answers[0], *plan.stated]).union(given)
    columns = {line: [v for run in runs if (v := run[line]) is not None] for line in worked}
    columns = {line: column for line, column in columns.items() if len(set(column)) > 1}
    solved = [pair for pair in zip(instances, runs, strict=True) if pair[0].example.solution]
    counts = Counter(n for one, run in solved[:MAX_READ] for n in _unexplained(one, run))
    ruled = sum(_mentions_a_rule(one) for one, _ in solved[:MAX_READ])
    # A rule in most solutions may be in other units, or have no number at all.
    tight = 2 * max(ruled, *counts.values(), 0) > len(solved[:MAX_READ])
    limits = [limit for limit, _ in counts.most_common(MAX_LIMITS)]
    counts_on = {plan.lines[at].op for at in worked} <= {"+", "-", "quantity", "constant"}
    guards = list(_relations([line for line in given if line in columns], runs))
    for line, column in sorted(columns.items()):
        low, high = min(column), max(column)
        if tight:
            lows, highs = [low], [high]
        else:
            lows, highs = _reach(low, high, len(column), line in given, line == plan.answers[0])
        if line == plan.answers[0] and counts_on:
            highs += [Fraction(turn) for turn in TURNS if turn / 2 < high <= turn]
        floor = max([*lows, *(c for c in limits if c <= low)], default=None)
        ceiling = min([*highs, *(c for c in limits if c >= high)], default=None)
        for bound in {floor, ceiling} - {None}:
            assert bound is not None
            at, test = len(plan.lines), "<" if bound in limits and bound not in column else "<="
            plan = plan.extended([Line.constant(bound)])
            guards.append(Guard(test, at, line) if bound == floor else Guard(test, line, at))
    return plan, tuple(guards)


def _reach(
    low: Fraction, high: Fraction, count: int, is_given: bool, is_answer: bool
) -> tuple[list[Fraction], list[Fraction]]:
    if is_given:
        gap = GAPS * (high - low) / count
        least = min(low / REACH, low * REACH, Fraction(int(low - gap)))
        return [least if low < 0 else max(least, Fraction(0))], [max(high * REACH, high / REACH)]
    return [], [ANSWER_REACH * high] if is_answer and high > 0 else []


def _unexplained(instance: Instance, run: Values) -> set[Fraction]:
    """The numbers of a solution that neither the plan nor its own arithmetic gives."""
    found = [part for line in instance.lines for e in expressions(line) for part in parts(e)]
    known = {value for value in run if value is not None}
    known |= {v for part in found if isinstance(part, Operation) and (v := value_of(part))}
    for value in instance.reading.values:
        if value % 1:
            known |= {1 - value, 1 + value, Fraction(value.numerator), Fraction(value.denominator)}
    near = {round(value, 2) for value in known} | {round(100 * v, 2) for v in known if v % 1}
    # Arithmetic is full of these, but in a sentence of its own "1 g" is a limit like any other.
    alone = {e for line in instance.lines if "=" not in line for e in expressions(line)}
    near |= {*map(Fraction, (0, 1, 100))} - alone
    return {part for part in found if isinstance(part, Fraction) and round(part, 2) not in near}


def _mentions_a_rule(instance: Instance) -> bool:
    said, asked = (
        set(re.findall("[a-z]+", text.lower()))
        for text in (instance.example.solution, instance.example.problem)
    )
    return not lexicon.RULE_CUES.isdisjoint(said - asked)


def _relations(lines: Sequence[int], runs: Sequence[Values]) -> Iterator[Guard]:
    """What always held between two quantities, such as having no common factor.

    Between many quantities something always does, so there it counts only if luck is unlikely.
    """
    sample = runs[:MAX_READ]
    for pair in permutations(lines, 2):
        for test in ("<=", "divides", *(["coprime"] if pair[0] < pair[1] else [])):
            if all(holds(Guard(test, *pair), run) for run in runs):
                mixed = [[a[pair[0]], b[pair[1]]] for a, b in permutations(sample[:10], 2)]
                chance = sum(holds(Guard(test, 0, 1), values) for values in mixed) / len(mixed)
                if len(lines) == 2 or chance ** len(sample) < LUCK:
                    yield Guard(test, *pair)
