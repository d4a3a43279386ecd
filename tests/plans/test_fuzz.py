"""No text crashes the plan reader, and none takes much more than linear time."""

import gc
import time
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotmem.domain import MAX_PROBLEM_CHARS, Example
from rotmem.numerals import answer_value
from rotmem.plans import Family, learn, replay, shape
from rotmem.plans.arithmetic import expressions
from rotmem.plans.traces import value_of
from tests.plans.hard_families import examples

FRAGMENTS = [
    *r"""0 1 2 7 12 0.5 .25 1,000 1/2 3/0 1e9 0.000000000000000000001 99999999999999999999999999999
    + - * / ^ ** // ( ) [ ] { } = x × ÷ % $ € , . ? : ' 's \frac \times \text \boxed \left \( \]
    a half third quarters twenty hundred and of times twice percent by divided more than not he Ivo
    figs hours pm q1 q2 answer floor max abs ½ ² ٣ 三 İ # ~ `""".split(),  # noqa: SIM905
    *(" ", "\n", "\x00", "\ud800", "\u2011"),
]
TEXT = st.text(max_size=60) | st.builds(
    str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(FRAGMENTS), max_size=30)
)
FUZZ = settings(derandomize=True, deadline=None, database=None, max_examples=150)
TRACES = examples("wages", 6)
FAMILIES = learn(TRACES)


@FUZZ
@given(TEXT)
def test_any_text_can_be_read(text):
    assert len(shape(text)) == 16
    answer_value(text)
    for expression in expressions(text):
        value_of(expression)
    assert replay(FAMILIES, text, [Example("new", text, text)]) is None


@settings(FUZZ, max_examples=40)
@given(st.lists(TEXT, min_size=1, max_size=4), TEXT)
def test_nonsense_in_steps_and_proposals_proves_nothing_false(steps, proposal):
    noisy = [replace(trace, steps=(*steps, *trace.steps[1:])) for trace in TRACES]
    families = learn(noisy, [f"answer = {proposal}"])
    for trace in TRACES:
        found = replay(families, trace.problem)
        assert found is None or found.answer == trace.answer


@settings(FUZZ, max_examples=60)
@given(TEXT, st.lists(st.tuples(TEXT, st.integers(0, 50)), min_size=5, max_size=7))
def test_any_evidence_can_be_learned_stored_and_described(wording, rows):
    evidence = [
        Example(str(i), f"{wording} {filler[:6]} take {n} or {i}", str(n + i), steps=(filler,))
        for i, (filler, n) in enumerate(rows)
    ]
    families = learn(evidence)
    for family in families:
        assert Family.from_json(family.to_json()) == family
        family.describe()
    for example in evidence:
        found = replay(families, example.problem)
        assert found is None or found.answer == example.answer


def seconds(work):
    gc.disable()  # a collection's cost follows the whole test run's heap, not this work
    try:
        start = time.process_time()
        work()
        return time.process_time() - start
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "unit", ["9", "1,", "1/", "1.", "(", "9^", "a-", " ", "\\frac{", "\\text{", "a ", "1+", "*"]
)
def test_long_repetitive_text_is_quick(unit):
    text = unit * (MAX_PROBLEM_CHARS // len(unit))
    long = [Example(str(i), f"{text[:500]} {i}", text, steps=(text,) * 100) for i in range(6)]
    noisy = [replace(trace, steps=(text[:1000],) * 100) for trace in TRACES]
    assert seconds(lambda: (shape(text), replay(FAMILIES, text), learn(long, [text]))) < 1
    assert seconds(lambda: learn(noisy)) < 5


def test_learning_is_linear_in_the_evidence():
    many = examples("wages", 2400)
    few = seconds(lambda: learn(many[:150]))
    assert seconds(lambda: learn(many)) < 64 * few  # 16 times if linear, 256 if quadratic
