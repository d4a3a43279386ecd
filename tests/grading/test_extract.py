import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotmem.grading import final_answer
from rotmem.grading.compare import compare

FRAGMENTS = [
    *re.split(
        " ", r"\boxed{ \boxed \text{ \frac{1}{0} { } \( \) \[ \] $ $$ ** * #### << >> = ( ) ^ _"
    ),
    *[
        "<think>",
        "</think>",
        "The answer is ",
        "1",
        "1,000",
        "2.5",
        "/",
        "%",
        "A",
        "x",
        "é",
        "答案是",
    ],
    *[" ", "\n", ". ", ",", "-", " or ", "million", " cm", "is ", "²", "٣", "\0", "\ud800", "e9"],
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"Thus \boxed{\frac{1}{\sqrt{2}}}.", r"\frac{1}{\sqrt{2}}"),
        (r"\boxed{\{1, 2\}}", r"\{1, 2\}"),
        (r"We get \boxed{3}. No, I misread it: \boxed{4}.", "4"),
        (r"\boxed{3}. Wait, I added wrongly. The answer is 4.", "4"),
        (r"$x = \boxed{1}$ and $x = \boxed{2}$", "1, 2"),
        (r"Put it in \boxed{}. The answer is 6.", "6"),
        ("3 + 4 = 7\n#### 7", "7"),
        ("#### Working\n3 + 4 = 7 pens", "7"),
        ("The answer is $1,200.", "1200"),
        ("The answer is: -3.5", "-3.5"),
        (r"The final answer is $2\sqrt{5}$.", r"2\sqrt{5}"),
        ("The answer is 8 because 2 boxes hold 4 each.", "8"),
        ("**Answer:** (C) 40 km", "C"),
        ("So the best is option D.", "D"),
        ("5 * 3 = 15\nAns: B", "B"),
        ("8 * 9 = 72 kg.\nSo 8 crates weigh 72 kg.", "72"),
        ("So the total after 5 days is:", None),
        ("The answer is Lisbon.", "Lisbon"),
        ("The capital of Portugal is Lisbon.", "Lisbon"),
        ("With 3 boxes she fills **18 jars** in 2 hours.", "18"),
        ("So she has 12 apples left after 3 days.", "12"),
        ("After 3 days, she has 12 apples.", "12"),
        ("The cost of the 4 chairs is $96.50.", "96.50"),
        ("So he walks 3 * 4 = 12 miles in 4 days. I hope this helps!", "12"),
        ("Therefore, 25% of the class stayed.", "25%"),
        ("所以她还剩12个苹果。", "12"),
        ("Die Antwort ist 42.", "42"),
        ("<think>Perhaps \\boxed{1}.</think>It is 2.", "2"),
        ("42", "42"),
        ("The town has 17 000 people.", "17000"),
        ("<think>The answer is 5", None),
        (r"The answer is \boxed{\frac{1}{", None),
        ("I am unable to work this out from what was given.", None),
        ("```python\nprint(3)\n```", "print(3)"),
        ("", None),
    ],
)
def test_final_answer(text, answer):
    assert final_answer(text) == answer


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(texts, texts)
def test_no_text_crashes_extraction_or_comparison(one, other):
    answer = final_answer(one)
    assert answer is None or answer.strip()
    assert compare(one, other, one, lambda *_: None) in (True, False, None)


@pytest.mark.parametrize("fragment", [*FRAGMENTS, r"\boxed{1},", "1 ", "answer: "], ids=ascii)
def test_repetition_takes_linear_time(fragment):
    text = "So " + fragment * (100_000 // len(fragment)) + " then"
    start = time.process_time()
    final_answer(text)
    compare(text[3:1900], "1", text, lambda *_: None)
    assert time.process_time() - start < 1


@pytest.mark.parametrize(
    ("question", "output", "answer"),
    [
        ("How many of each?", "The answer is 137 adults and 388 children.", "137, 388"),
        ("Find the numbers.", "Therefore, the two numbers are 30 and 12.", "30, 12"),
        ("Find both prices.", "So a shirt costs $12 and a cap costs $3.50.", "12, 3.50"),
        ("How much is at each rate?", "She has $3,000 at 8% and $2,000 at 5%.", "3000, 2000"),
        ("How many has each?", "Ada has 8, Ben has 11, and Cleo has 4.", "8, 11, 4"),
        ("Find length and width.", "The length is 14 m and the width is 9 m.", "14, 9"),
        ("How many of each?", "The answer is: Owls: 27, Parrots: 108, Doves: 32.", "27, 108, 32"),
        ("Find both prices.", "The answer is: Scarf costs $4, Jacket costs $53.", "4, 53"),
        ("Give both.", "The answer is: width = 5 inches, length = 51 inches.", "5, 51"),
        ("Wie viele sind es jeweils?", "Es sind 12 Ziegen und 30 Schafe.", "12, 30"),
        ("How many pens do Ada and Ben have?", "Ada has 3 and Ben has 3 + 4 = 7.", "7"),
        ("How many ride in each?", "Using 3 buses, the load is 20.", "20"),
        ("How old is each twin?", "Dividing both sides by 4, we get x = 8.", "8"),
        ("What do the cloth and 8 napkins cost?", "It is $58 for the cloth and 8 napkins.", "58"),
        ("How many goats are there?", "There are 12 goats and 30 sheep.", "12"),
    ],
)
def test_a_question_that_asks_for_several_values_gets_them_all(question, output, answer):
    assert final_answer(output, question) == answer


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        ("So, rounded to 2 decimals, each pays 3.33.", "3.33"),
        ("Rounded to 2 places, each pays 3.33.", "3.33"),
        ("Each pays 3.33, rounding it off to 2 places.", "3.33"),
        ("So, correct to 3 d.p., she walks 1.414 km.", "1.414"),
        ("To 2 dp, he pays 4.17.", "4.17"),
        ("To 3 sig figs it weighs 12.3 kg.", "12.3"),
        ("Rounded to 4 digits, we get 3.142.", "3.142"),
        ("Rounding to the nearest 10, we get 340.", "340"),
        ("To the nearest $0.05, each pays $3.35.", "3.35"),
        ("Auf 2 Stellen gerundet zahlt jeder 3,33.", "3,33"),
        ("She travels to 5 places.", "5"),
        ("It rounds to 12.", "12"),
        ("The result has 3 significant figures.", "3"),
    ],
)
def test_how_an_answer_was_rounded_is_not_the_answer(output, answer):
    assert final_answer(output, "What does each get?") == answer
