from fractions import Fraction

import pytest

from rotmem.numerals import answer_value, written
from rotmem.plans import shape
from rotmem.plans.arithmetic import Operation, expressions
from rotmem.plans.tokens import read
from rotmem.plans.traces import value_of


@pytest.mark.parametrize(
    ("text", "value", "form"),
    [
        ("1,200 cows", "1200", "plain"),
        ("$3.50 each", "7/2", "plain"),
        ("a .5 share", "1/2", "plain"),
        ("15% off", "3/20", "percent"),
        ("fifteen per cent", "3/20", "percent"),
        ("2/3 of it", "2/3", "fraction"),
        (r"$\frac{2}{3}$ of it", "2/3", "fraction"),
        ("three-quarters full", "3/4", "fraction"),
        ("three quarters full", "3/4", "fraction"),
        ("three quarters among the coins", "3", "plain"),
        ("a third of it", "1/3", "fraction"),
        ("on the third day", "3", "ordinal"),
        ("her 21st birthday", "21", "ordinal"),
        ("half as many", "1/2", "fraction"),
        ("2½ cups", "5/2", "plain"),
        ("two and a half cups", "5/2", "plain"),
        ("twenty-five hens", "25", "plain"),
        ("a twenty-minute walk", "20", "plain"),
        ("two thousand three hundred and six hens", "2306", "plain"),
        ("twice as old", "2", "multiple"),
        ("seven times as old", "7", "multiple"),
        ("it tripled", "3", "multiple"),
        ("0.3333333333333333 of it", "1/3", "plain"),
    ],
)
def test_a_quantity_is_read_as_written(text, value, form):
    assert read(text).quantities == ((Fraction(value), form),)


@pytest.mark.parametrize(
    ("step", "values"),
    [
        ("420 figs / 15 figs/minute = 28 minutes", [28]),
        ("21 girls x 3 boys/girl = 63 boys", [63]),
        ("8 tulips × £4 = £32, and $1,200 - $200 = $1,000", [32, 1000]),
        ("1+2(24)=49", [49]),
        ("20% of 50 is 10", [10]),
        ("half of 18, then 12 divided by 4", [9, 3]),
        ("60 / 2/3 = 90", [90]),
        (r"\[ 5000 \times \left(\frac{2.5}{100}\right) = 5000 \cdot 0.025 = 125 \]", [125, 125]),
        (r"\( \frac{12 \text{ km} + 6}{3} = \boxed{6} \)", [6]),
        ("**Step 2:** add **3 + 4** = 7", [7]),
        ("- 2^3 - 1 = 7", [7]),
        ("a 5-minute show (about 2 + 3)", [5]),
    ],
)
def test_arithmetic_is_read_as_written(step, values):
    assert [value_of(e) for e in expressions(step) if isinstance(e, Operation)] == values


@pytest.mark.parametrize(
    ("answer", "value"),
    [("$1,200.50", "2401/2"), ("50%", "50"), (r"\boxed{-\frac{1}{2}}", "-1/2"), ("12 figs", "12")],
)
def test_an_answer_is_taken_at_face_value(answer, value):
    assert answer_value(answer) == Fraction(value)


@pytest.mark.parametrize(
    "answer", [r"2\sqrt{3}", "3, 5", "5 million", "4:30", "5x", "1/0", "B", ""]
)
def test_an_answer_that_is_no_plain_number_has_no_value(answer):
    assert answer_value(answer) is None


def test_values_are_written_exactly():
    values = ["100", "-1/4", "1/3", "0"]
    assert [written(Fraction(value)) for value in values] == ["100", "-0.25", "1/3", "0"]


def test_instances_share_a_shape_and_other_problems_do_not():
    one = "Mr. Oduya has an apple and 12 bags of crisps at $2 each. How much is half of his stock?"
    two = "Ines has a pear and twenty-one figs at €1.50 each. How much is two-thirds of her stock?"
    assert shape(one) == shape(two)
    assert shape(one) != shape("If 12 hens lay 2 eggs in 3 days, how many do they lay?")
    assert shape("Prove it.") != shape("Disprove it.")
