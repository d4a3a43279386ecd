"""A checked draft as a reply, in the form of the verified solutions behind it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from rotmem import structured
from rotmem.methods import algebra, systems
from rotmem.methods.focus import excerpt
from rotmem.methods.method import Method
from rotmem.methods.sums import Sum, numbers_in
from rotmem.numerals import written
from rotmem.plans.arithmetic import Expression, Operation
from rotmem.plans.figures import Figure, figures, written_like
from rotmem.plans.tokens import token

PLACES = 4
_WANTS_WORDS = re.compile(
    r"expla|expli|erklär|tutor|teach|step.by.step|show (?:your|the) work", re.I
)


@dataclass(frozen=True)
class Shown:
    """A solved problem that the model is shown."""

    id: str
    problem: str
    solution: str
    answer: str
    method: Method
    private: bool = False
    """Its text may be another caller's."""

    @property
    def excerpt(self) -> str:
        return excerpt(self.problem, [value for value, _ in self.method.copied])

    @property
    def is_sum(self) -> bool:
        return self.method.kind in ("formula", "equations")

    def is_like(self, other: Shown) -> bool:
        """Whether the two can be examples for one draft."""
        same = self.method.kind == other.method.kind or (self.is_sum and other.is_sum)
        return same and self.problem != other.problem


class Reply(NamedTuple):
    text: str
    answer: str
    wording_of: str


def of_block(method: Method, shown: Sequence[Shown]) -> Reply:
    """Words around the block stay only if another solution has the very same."""
    frames = {
        one.id: structured.frame(one.solution) for one in shown if one.method.kind == method.kind
    }
    id, (before, after) = next(iter(frames.items()))
    if len({one.problem for one in shown if frames.get(one.id) == (before, after)}) < 2:
        before, after = structured.fence((before, after))
    return Reply(before + method.draft + after, method.draft, id)


def of_sum(found: Sum, problem: str, instructions: str, shown: Sequence[Shown]) -> Reply | None:
    """A solution retold with these values where its words fit, or else the bare working."""
    results = found.results()
    if results is None:
        return None
    answer = ", ".join(_rounded(result, shown) for result in results)
    key = found.method(problem).key
    for one in shown:
        if one.method.key == key and found.formula is not None and not found.equations:
            text = _retold(one, found.formula, answer)
            if text and _fits(text, one, problem, shown) and len(_keys(text)) > 4:
                return Reply(text, answer, one.id)
    if _WANTS_WORDS.search(instructions):
        return None
    for one in shown:
        if (closing := _closing(one, answer)) and _fits(closing, one, problem, shown):
            return Reply("\n".join([*_working(found), closing]), answer, one.id)
    return Reply("\n".join([*_working(found), f"\\boxed{{{answer}}}"]), answer, shown[0].id)


def _rounded(result: Fraction, shown: Sequence[Shown]) -> str:
    """As the verified answers are, with at least four digits that count."""
    if result.denominator > 1 and all("/" in one.answer for one in shown):
        return str(result)
    places = max(2, *(figure.places for one in shown for figure in figures(one.answer)))
    return written(round(result, min(PLACES, places + 2 * (abs(result) < 1))))


def _working(found: Sum) -> list[str]:
    known = systems.solve(found.equations) or {}
    lines = [" = ".join(map(algebra.text, pair)) for pair in found.equations]
    lines += [f"{name} = {written(round(value, PLACES))}" for name, value in known.items()]

    def worked(part: Expression) -> Expression:
        """One line for each run of one operation."""
        if not isinstance(part, Operation):
            return part
        line = algebra.text(flat(part))
        result = round(algebra.value(part, known) or Fraction(0), PLACES)
        lines.append(f"{line} = {written(result)}")
        return result

    def flat(part: Operation) -> Operation:
        first, *others = part.operands
        runs_on = isinstance(first, Operation) and first.op == part.op
        head = flat(first) if runs_on and isinstance(first, Operation) else worked(first)
        return Operation(part.op, (head, *map(worked, others)))

    worked(found.formula or Fraction(0))
    return list(dict.fromkeys(lines))


def _closing(one: Shown, answer: str) -> str | None:
    """Its last line, if that has its answer and no other number."""
    line = one.solution.strip().splitlines()[-1]
    found, own, new = (list(figures(text)) for text in (line, one.answer, answer))
    if len(new) != len(found) or sorted(f.value for f in own) != sorted(f.value for f in found):
        return None
    if len(new) > 1 and "=" in line:  # its unknowns may have other names
        return None
    return _replaced(line, dict(zip(found, answer.split(", "), strict=True)))


def _retold(one: Shown, formula: Expression, answer: str) -> str | None:
    """Its solution with each value replaced by the one at the same place in this formula."""
    theirs = Sum.read(one.method.draft)
    pairs = list(_paired(theirs.formula, formula)) if theirs and theirs.formula else []
    if not pairs or any(old is None or new is None for old, new in pairs):
        return None
    changes, given = {}, numbers_in(one.problem)
    for figure in figures(one.solution):
        meant = {new for old, new in pairs if old is not None and figure.shows(old)}
        if len(meant) > 1 or (not meant and (figure.text[0].isdigit() or figure.value in given)):
            return None
        if (new := next(iter(meant), None)) is not None:
            if new < 0:
                return None
            changes[figure] = answer if new == pairs[0][1] else written_like(figure.text, new)
    return _replaced(one.solution, changes, signs=False)


def _paired(old: Expression, new: Expression) -> Iterator[tuple[Fraction | None, Fraction | None]]:
    yield algebra.value(old), algebra.value(new)
    if isinstance(old, Operation) and isinstance(new, Operation) and old.op == new.op:
        for pair in zip(old.operands, new.operands, strict=True):
            yield from _paired(*pair)
    elif isinstance(old, Operation) or isinstance(new, Operation):
        yield None, None


def _replaced(text: str, changes: dict[Figure, str], signs: bool = True) -> str:
    for figure, new in sorted(changes.items(), reverse=True):
        before = text[: figure.start]
        text = (
            (re.sub(r"[-−](?=\\?\$?$)", "", before) if signs else before) + new + text[figure.end :]
        )
    return text


def _fits(text: str, source: Shown, problem: str, shown: Sequence[Shown]) -> bool:
    """Whether no word belongs to the other problem: each is in this one, or is common wording."""
    foreign = _keys(text) - _keys(problem)
    others = set().union(*(_keys(one.solution) for one in shown if one.problem != source.problem))
    alone = not source.private and len(shown) == 1
    return foreign.isdisjoint(_keys(source.problem)) and (alone or foreign <= others)


def _keys(text: str) -> set[str]:
    words = map(token, re.findall(r"[^\W\d_]+", text))
    return {word.key for word in words if word.kind not in ("joint", "link")}
