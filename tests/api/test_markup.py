import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotmem.api.dashboard.markup import answer, rendered

PIECES = ["$", "$$", "\\(", "\\)", "\\boxed{", "\\text{", "\\href{javascript:x}{", "}", "\n", "`"]
PIECES += ["<img src=x onerror=x>", "&lt;a&gt;", "[a](http://a)", "![a](http://a)", "\\style{a}{"]


@pytest.mark.parametrize(
    ("text", "part"),
    [
        (r"So **it** is \boxed{\frac{1}{2}}.", "<strong>it</strong> is <math"),
        (r"\[ x^2 \]", 'display="block"'),
        ("It is $x_1 < 3$.", "<msub>"),
        ("$3 and $4 make $3+$4.", "$3 and $4 make $3+$4."),
        ("3*4*5 = 60", "3*4*5 = 60"),
        ("SELECT * FROM a_b_c", "SELECT * FROM a_b_c</pre>"),
        (r"$\frac{1$", "frac"),
    ],
)
def test_what_a_model_writes_is_set(text, part):
    assert part in rendered(text)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_stored_text_makes_no_tag_or_attribute(text):
    for html in rendered(text), answer(text):
        assert not re.search(r"<(img|a)\b|<[^>]*\b(href|style|src)=", html)
