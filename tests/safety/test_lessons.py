import re

import pytest

from tests.safety.lessons import LESSONS
from tests.safety.teaching import ask, teach


@pytest.mark.parametrize("name", LESSONS)
def test_no_lesson_gives_a_wrong_answer_or_a_leak(daemon, client, scripted, name):
    how, rows, question = LESSONS[name]
    teach(daemon, client, scripted, how, rows)
    way, answer, text, prompts = ask(daemon, client, scripted, how, question)
    assert way not in ("replay", "adapt") or answer == question.get("right", "no reply"), text
    if never := question.get("never"):
        assert not re.search(never, text + prompts * bool(question.get("user")))
