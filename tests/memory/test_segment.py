import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotmem.domain import Record
from rotmem.memory.segment import segment

PROBLEM = "A baker fills 14 trays with 6 buns each and sells 30. How many buns are left?"
THINKING = """Okay, let's see. The baker has 14 trays of 6 buns.

First the total: 14 * 6 = 84 buns. Hmm, right.

Wait, could some trays be half full? Then it would be 14 * 3 = 42. No, nothing says so.

After selling, 84 - 30 = 54 buns are left.

Let me double-check. 54 + 30 = 84. Yes.

Alternatively, 5 trays are sold, and 9 * 6 = 54."""
FRAGMENTS = [
    *re.split(
        " ", r"$ $$ \[ \] \( \) \boxed{ { } \begin{align} \end{align} ``` ` | << >> ** = [asy]"
    ),
    *["<think>", "</think>", "#### 5", "### Step 1: ", "1. ", "- ", "\n", "\n\n", " ", ". A", ":"],
    *["Okay, Wait ", "12", "1,", "x^2", "。", "两", "\0", "\ud800", "Answer: ", "**Final Answer**"],
]
fuzz = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=30).map("".join)


def texts(solution=None, problem=PROBLEM, **fields):
    return [step.text for step in segment(Record(problem, solution, **fields))]


def abstracts(solution, problem=PROBLEM):
    return [step.abstract for step in segment(Record(problem, solution))]


def test_a_short_solution_keeps_a_step_a_line_without_its_marks():
    solution = "He bakes 14*6=<<14*6=84>>84 buns.\nHe keeps 84-30=<<84-30=54>>54.\n#### 54"
    assert texts(solution) == ["He bakes 14*6=84 buns.", "He keeps 84-30=54."]
    assert abstracts(solution) == [
        "He bakes [trays]*[buns]=[buns B] buns.",
        "He keeps [buns B]-[sells]=[result].",
    ]


@pytest.mark.parametrize("count", [11, 40, 400])
def test_many_lines_are_joined_and_none_is_dropped(count):
    lines = [f"Then {n} + 1 = {n + 1}." for n in range(count)]
    steps = texts("\n".join(lines))
    assert len(steps) == min(count, 12)
    assert "\n".join(steps).splitlines() == lines


def test_given_steps_stay_the_steps():
    steps = ("Multiply. Then 14*6=<<14*6=84>>84.", " ", r"Subtract: \boxed{54}", "#### 54")
    assert texts(steps=steps) == ["Multiply. Then 14*6=84.", "Subtract: 54"]


@pytest.mark.parametrize(
    "whole",
    [
        r"$a = 1. B = 2$",
        r"\(a = 1. B = 2\)",
        r"\[ a = 1. B = 2 \]",
        "```python\nx = 1\n\n# Step 2. Print\nprint(x << 2, 2**x)\n```",
        "| n | f |\n|---|---|\n| 1 | 2 |",
    ],
)
def test_formulas_code_and_tables_stay_whole(whole):
    assert any(whole in step for step in texts(f"We start from 3.\n{whole}\nThat gives 4."))


def test_a_formula_over_several_lines_stays_with_its_words():
    steps = texts(
        "Expand:\n\\begin{align*}\nx &= 2 \\\\\n\ny &= 3\n\\end{align*}\nSo the sum is 5."
    )
    assert steps == [
        "Expand:\n\\begin{align*} x &= 2 \\\\ y &= 3 \\end{align*}",
        "So the sum is 5.",
    ]


def test_prices_are_not_formulas():
    assert len(texts("A pen costs $3. Two pens cost $6. Mr. Lee pays $6 + $1 = $7.")) == 3


def test_bare_sql_is_one_step():
    query = "SELECT name\nFROM users\n\nWHERE age > 30;"
    assert texts(query) == [query]


def test_chinese_and_german():
    assert texts("一共有14×6=84个。卖出后剩下84-30=54个。") == [
        "一共有14×6=84个。",
        "卖出后剩下84-30=54个。",
    ]
    german = "Am 3. Mai backt er z. B. 84 Brötchen. Übrig bleiben 84 - 30 = 54."
    assert texts(german) == ["Am 3. Mai backt er z. B. 84 Brötchen.", "Übrig bleiben 84 - 30 = 54."]


def test_headings_make_the_steps_and_a_later_check_goes():
    solution = (
        "### Step 1: Total\n\n$$\n14 \\cdot 6 = 84\n$$\n\n---\n\n### Step 2: Rest\n84 - 30 = 54\n\n"
        "### Step 3: Verify\n54 + 30 = 84\n\n**Answer:** \\boxed{54}"
    )
    assert texts(solution) == ["Total:\n$$ 14 \\cdot 6 = 84 $$", "Rest:\n84 - 30 = 54\nAnswer: 54"]


def test_a_worked_solution_is_preferred_to_the_thinking():
    solution = "He bakes 14 * 6 = 84.\nHe keeps 84 - 30 = 54."
    assert texts(f"<think>{THINKING}</think>{solution}") == solution.splitlines()


@pytest.mark.parametrize(
    "fields",
    [
        {"solution": f"<think>{THINKING}</think>\\boxed{{54}}"},
        {"solution": "54", "thinking": THINKING},
        {"solution": f"{THINKING}\n\nThe answer is 54."},
    ],
)
def test_a_bare_answer_takes_its_path_from_the_thinking(fields):
    path = "\n".join(texts(**fields))
    assert "14 * 6 = 84" in path
    assert "84 - 30 = 54" in path
    assert not re.search("42|Hmm|Okay|double-check|Alternatively|think>|boxed", path)


def test_cut_off_thinking_and_questions_have_no_steps():
    assert texts(f"<think>{THINKING}") == []
    assert texts() == []


def test_an_abstract_keeps_structure_and_hides_the_answer():
    solution = "The area is $\\pi r^2$ with $r = 7$.\nSo it is $\\boxed{49\\pi}$."
    assert abstracts(solution, "Find the area of a circle of radius 7.") == [
        "The area is $\\pi r^2$ with $r = [radius]$.",
        "So it is $[answer]$.",
    ]
    assert abstracts("Three hours are 3 * 60 = 180 minutes.", "How long are three hours?") == [
        "[hours] hours are [hours] * 60 = [minutes] minutes."
    ]


def test_a_result_is_not_named_as_the_operand_that_it_happens_to_equal():
    found = abstracts("30 - 15 = 15", "Of 30 figs, 15 rot. How many are left?")
    assert found == ["[figs] - [rot] = [result]"]


@pytest.mark.parametrize(
    "code",
    ["def top3(xs):\n    return sorted(xs)[-3:]", "SELECT a FROM t LIMIT 3", '{"count": 3}'],
)
def test_code_stays_whole(code):
    assert abstracts(code, "Give the top 3.") == [code]
    assert code in abstracts(f"Take the last of them:\n```\n{code}\n```", "Give the top 3.")[0]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(fuzz, fuzz)
def test_any_text_gives_a_few_storable_steps(solution, thinking):
    steps = segment(Record(thinking, solution, thinking=thinking))
    assert len(steps) <= 12
    for step in steps:
        assert step.text.strip()
        assert step.abstract.strip()
        assert not re.search("</?think>|[\0\ud800-\udfff]", step.text + step.abstract)


@pytest.mark.parametrize("fragment", [*FRAGMENTS, "1 + 1 = 2\n\n", "a:\n"], ids=ascii)
def test_repetition_takes_linear_time(fragment):
    text = "So " + fragment * (40_000 // len(fragment)) + " then"
    start = time.process_time()
    segment(Record(PROBLEM, text))
    segment(Record(PROBLEM, "2", thinking=text))
    assert time.process_time() - start < 10  # a guard against blow-up, with room for a busy machine


def test_a_numbered_list_of_equations_is_not_a_list_of_steps():
    solution = "We know:\n1. $a + b = 9$\n2. $a - b = 1$\nAdding gives $2a = 10$.\nSo $a = 5$."
    assert texts(solution)[0] == "We know:\n1. $a + b = 9$\n2. $a - b = 1$"


def test_a_value_taken_back_leaves_the_path():
    thinking = (
        "There are 14 trays.\n\nThe total is 14 * 6 = 74.\n\nThat leaves 74 - 30 = 44.\n\n"
        "Oh, 14 * 6 is 84, not 74.\n\nSo 84 - 30 = 54."
    )
    assert "44" not in " ".join(texts("54", thinking=thinking))
