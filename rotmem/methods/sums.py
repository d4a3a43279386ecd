"""Methods that are arithmetic: one formula, or equations."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from rotmem.methods import algebra, systems
from rotmem.methods.method import Method
from rotmem.numerals import DIGITS, NUMBER_WORDS, decimal, quantity_at, written
from rotmem.plans.arithmetic import Expression, Operation, expressions
from rotmem.plans.figures import Figure, figures
from rotmem.plans.tokens import pieces

MAX_LINES = 60
MAX_LEAVES = 40
TOLERANCE = Fraction(1, 100)  # people round on the way, and at the end
CROWDED = 8
BY_CHANCE = frozenset(map(Fraction, (1, 2, 3, 100)))  # among so many numbers, these are no givens
ASKED = "answer"
_CHAIN = re.compile(r"[=≈]|\\approx")
_LEAD_IN = re.compile(r"^(?:[-*] |\d[.)] )?(?:[^\W\d_]{2,} (?=[\w($\\]))*")
_BETWEEN_EQUATIONS = re.compile(r"[;\n]|, | and |\. ")


@dataclass(frozen=True)
class Sum:
    """Equations, if any, and what is asked: a formula, or else every unknown."""

    equations: tuple[systems.Equation, ...] = ()
    formula: Expression | None = None

    @classmethod
    def read(cls, draft: str) -> Sum | None:
        lines = [line for line in re.split(r"[;\n]", draft.strip().strip("`")) if line.strip()]
        sides = [[algebra.read(side) for side in line.split("=")] for line in lines]
        if not 0 < len(lines) <= systems.MAX_EQUATIONS or any(None in line for line in sides):
            return None
        parsed = [[side for side in line if side is not None] for line in sides]
        # A model may go on to work its formula out, which is left to rotmem.
        if (
            len(parsed) == 1
            and algebra.value(parsed[0][0]) is not None
            and all(isinstance(side, Fraction) for side in parsed[0][1:])
        ):
            return cls(formula=parsed[0][0])
        formula = parsed.pop()[1] if parsed[-1][0] == ASKED and len(parsed[-1]) > 1 else None
        if any(len(line) != 2 for line in parsed):
            return None
        return cls(tuple((left, right) for left, right in parsed), formula)

    @property
    def parts(self) -> list[Expression]:
        asked = [] if self.formula is None else [self.formula]
        return [*(side for pair in self.equations for side in pair), *asked]

    @property
    def numbers(self) -> list[Fraction]:
        found = (leaf for part in self.parts for leaf in algebra.leaves(part))
        return [abs(leaf) for leaf in found if isinstance(leaf, Fraction)]

    def results(self) -> list[Fraction] | None:
        known = systems.solve(self.equations) if self.equations else {}
        if known is None or self.formula is None:
            return (known and list(known.values())) or None
        found = algebra.value(self.formula, known)
        return None if found is None else [found]

    def method(self, problem: str) -> Method:
        given = numbers_in(problem)
        if len(given) > CROWDED:
            given -= BY_CHANCE
        lines = [" = ".join(map(algebra.text, pair)) for pair in self.equations]
        outline = sorted(
            " = ".join(sorted(algebra.outline(side, given) for side in pair))
            for pair in self.equations
        )
        if self.formula is not None:
            lines.append((f"{ASKED} = " if lines else "") + algebra.text(self.formula))
            outline.append(algebra.outline(self.formula, given))
        return Method(
            "equations" if self.equations else "formula",
            "; ".join(outline),
            "\n".join(lines),
            tuple((written(number), "") for number in self.numbers if number in given),
            tuple(sorted({written(number) for number in self.numbers if number not in given})),
        )

    def gives(self, answer: str) -> bool:
        return are_about(self.results() or [], answer)


def are_about(numbers: Sequence[Fraction], answer: str) -> bool:
    """Whether an answer states just these, but for rounding and order."""
    stated = stated_numbers(answer)
    return 0 < len(numbers) == len(stated) and all(
        abs(ours - theirs) <= max(TOLERANCE * abs(theirs), Fraction(1, 200))
        for ours, theirs in zip(sorted(numbers), sorted(stated), strict=True)
    )


def numbers_in(problem: str) -> set[Fraction]:
    """Every value that a solution may take from a problem: 15% gives both 15 and 0.15."""
    found = {
        number for text in re.findall(DIGITS, problem) if (number := decimal(text)) is not None
    }
    words = [piece.lower() for piece in pieces(problem)]
    for at, word in enumerate(words):
        if (word in NUMBER_WORDS or word[-1].isdigit()) and (said := quantity_at(words, at)):
            found.add(said[0].value)
    return found


def stated_numbers(answer: str) -> list[Fraction]:
    return [signed(answer, figure) for figure in figures(answer)]


def signed(text: str, figure: Figure) -> Fraction:
    return -figure.value if re.search(r"[-−]\\?\$?$", text[: figure.start][-3:]) else figure.value


def sums_in(solution: str) -> Iterator[Sum]:
    """What a solution may have done, likeliest first. The verified answer decides."""
    lines = solution.splitlines()[-MAX_LINES:]
    yield from _systems(lines)
    for formula in reversed(_formulas(lines)):
        if sum(1 for _ in algebra.leaves(formula)) <= MAX_LEAVES:
            yield Sum(formula=formula)


def _systems(lines: Sequence[str]) -> Iterator[Sum]:
    """The first equations that settle their unknowns. Later ones only solve them."""
    equations: list[systems.Equation] = []
    for piece in _BETWEEN_EQUATIONS.split("\n".join(lines)):
        if piece.count("=") != 1 or not re.search("[A-Za-z]", piece):
            continue
        said = _LEAD_IN.sub("", piece.rpartition(":")[2].strip())
        left, right = map(algebra.read, said.strip(" $").partition("=")[::2])
        if left is None or right is None or not systems.unknowns([(left, right)]):
            continue
        equations.append((left, right))
        if known := systems.solve(equations):
            if len(equations) > 1 or not isinstance(left, str):  # "total = 5 * 4" is a formula
                yield Sum(tuple(equations))
                yield from (Sum(tuple(equations), name) for name in known if len(known) > 1)
            return


def _formulas(lines: Sequence[str]) -> list[Expression]:
    """Each calculation, with the earlier results in it replaced by their own calculations."""
    done: list[tuple[Fraction, Expression, int]] = []
    unused: set[int] = set()

    def expanded(part: Expression) -> tuple[Expression, int]:
        if isinstance(part, Operation):
            operands, sizes = zip(*map(expanded, part.operands), strict=True)
            return Operation(part.op, operands), sum(sizes)
        earlier = [at for at, (result, _, _) in enumerate(done) if result == part]
        # A small whole number that was used up is more likely a given or a constant by now.
        reusable = isinstance(part, Fraction) and (part > 12 or part.denominator > 1)
        if at_hand := [at for at in earlier if at in unused] or (earlier if reusable else []):
            unused.discard(at_hand[-1])
            return done[at_hand[-1]][1:]
        return part, 1

    for line in lines:
        for calculation, result in _calculations(line):
            formula, size = expanded(calculation)
            if size <= MAX_LEAVES:
                unused.add(len(done))
                done.append((result, formula, size))
    return [formula for _, formula, _ in done]


def _calculations(line: str) -> Iterator[tuple[Operation, Fraction]]:
    """Each piece of arithmetic in a line, with its result as the line writes it."""
    sides = [_read_side(side) for side in _CHAIN.split(line)[:MAX_LINES]]
    first: Operation | None = None
    for before, after in zip(sides, [*sides[1:], []], strict=True):
        if before and isinstance(before[-1], Operation):
            first = first or before[-1]
        if first and not (len(after) == 1 and isinstance(after[0], Operation)):
            stated = after[0] if after and isinstance(after[0], Fraction) else algebra.value(first)
            if stated is not None:
                yield first, stated
            first = None


def _read_side(side: str) -> list[Expression]:
    with suppress(RecursionError):
        whole = algebra.read(side)
        if whole is not None and algebra.value(whole) is not None:
            return [whole]
    return expressions(side) if re.search(r"\d", side) else []
