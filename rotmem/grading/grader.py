"""Verdicts on outputs, and on whether a solution agrees with its stated answer."""

import re
from copy import copy
from functools import partial

from rotmem import structured
from rotmem.domain import Verdict
from rotmem.grading import lists, prose
from rotmem.grading.answer import Answer
from rotmem.grading.compare import compare
from rotmem.grading.extract import CALCULATOR, TAIL_CHARS, boxes, read, split_mark
from rotmem.grading.notation import normal
from rotmem.grading.quantity import quantity
from rotmem.grading.units import singular
from rotmem.grading.worker import Workers

_SUFFIX = re.compile(r"(?<=\d) ?(?:\\?%|dozen|thousand|million|billion)$")


class Grader:
    """Safe to share between threads. No comparison of formulas runs longer than `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._workers = Workers(seconds)
        self._formulas = partial(self._workers.equal)

    @property
    def hurried(self) -> Grader:
        """For one who holds a lock or keeps a caller waiting: it raises Slow, and does not wait."""
        other = copy(self)
        other._formulas = partial(self._workers.equal, hurried=True)
        return other

    def start(self) -> None:
        """So that a hurried comparison does not fail for want of a worker."""
        self._workers.start()

    def equal(self, gold: str, answer: str, problem: str = "") -> bool | None:
        """None means a timeout, or that it cannot be told. `problem` supplies the options."""
        return compare(gold, answer, problem, self._formulas)

    def grade(self, gold: str, output: str, problem: str = "") -> Verdict:
        gold = _bare(gold)
        found = read(output, problem, Answer.of(gold).kind)
        same = self._matches(gold, found, problem) if found else None
        return "unverified" if same is None else "right" if same else "wrong"

    def contradicts(self, solution: str, answer: str, problem: str = "") -> bool:
        """Whether `solution` clearly concludes something other than `answer`."""
        worked, mark = split_mark(solution)
        if mark and self.equal(answer, mark, problem) is False:
            return True
        answer = _bare(answer)
        found = read(worked, problem, Answer.of(answer).kind)
        if found is None:
            return False
        if self._matches(answer, found, problem) is not False:
            return False
        # Some sources give only one of several boxed values as the answer.
        readings = [found.text, *boxes(worked)[0][-1:]]
        if not found.stated:
            if not _are_comparable(answer, found.text):
                return False
            readings += _other_readings(worked, found, problem)
        return not any(self._could_mean(answer, reading, problem) for reading in readings)

    def close(self) -> None:
        self._workers.close()

    def _matches(self, gold: str, found: Answer, problem: str) -> bool | None:
        if found.is_bound:
            return None
        given = found.whole
        if found.kind == "json" and Answer.of(gold).kind != "json":
            fields = structured.data(found.text)
            given = str(fields.get("answer", given)) if isinstance(fields, dict) else given
        if found.sentence and lists.numbers(normal(gold[:TAIL_CHARS])):
            given = ", ".join(one.number for one in prose.mentions(found.sentence))
            # A sentence may have other numbers too.
            return self.equal(gold, given, problem) or None
        same = self.equal(gold, given, problem)
        if same is False and found.rival and self.equal(gold, found.rival, problem) is not False:
            return None
        if found.sentence and (expected := quantity(normal(gold[:TAIL_CHARS]))):
            # "A loss of $500" is no "$500 profit".
            said = set(map(singular, re.findall(r"\w+", found.sentence)))
            # Nor are "10 units" 10 mL.
            counted = re.search(rf"\b{re.escape(found.text)} [^\W\d]{{3}}", found.sentence)
            if same and expected.unit.measure and counted and not found.unit:
                return None
            if same and not {word.lstrip("/") for word in expected.unit.words} <= said:
                return None
        return same

    def _could_mean(self, answer: str, reading: str, problem: str) -> bool:
        """Data sets often state 4 for "4 million" or "4%", and 25 cents for "$0.25"."""
        if self.equal(answer, _SUFFIX.sub("", reading), problem) is not False:
            return True
        if re.search(r"\bcents\b", problem) and re.fullmatch(r"\d*\.\d\d?", reading):
            return self.equal(answer, f"{reading} hundred") is not False
        return False


def _bare(gold: str) -> str:
    """An expected query may come in its fence."""
    block = structured.block(gold) if gold.lstrip().startswith("```") else None
    return block.text if block else gold


def _are_comparable(answer: str, reached: str) -> bool:
    """Prose is read less surely than a box, so only a number or a choice counts against it."""
    return all(
        len(text) < 100 and (re.fullmatch("[A-J]", text) or quantity(normal(text)))
        for text in (answer.strip(), reached)
    )


def _other_readings(worked: str, found: Answer, problem: str) -> list[str]:
    """The last line's other numbers; its circumstances too, if its result is merely a given."""
    line = worked.rstrip()[-TAIL_CHARS:].rpartition("\n")[2]
    restated = any(mention.number == found.text for mention in prose.mentions(problem))
    least = 0 if restated or not found.text[-1].isdigit() else 1
    return [m.number for m in prose.mentions(CALCULATOR.sub("", line)) if m.weight >= least]
