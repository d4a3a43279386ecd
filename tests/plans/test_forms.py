"""A replay is a verified solution's own wording, with the new problem's values and names."""

import pytest

from rotmem.domain import Example
from rotmem.plans import learn, replay

ROWS = [
    ("Ana", 3, 14),
    ("Bodo", 7, 9),
    ("Carla", 5, 22),
    ("Dirk", 12, 8),
    ("Emil", 9, 31),
    ("Fatma", 4, 17),
]


def taught(problem, solution, answer="{3}"):
    def example(row):
        texts = [text.format(*row, row[1] * row[2]) for text in (problem, answer, solution)]
        return Example(
            row[0], texts[0], texts[1], steps=(*texts[2].split("\n"),), solution=texts[2]
        )

    return learn([example(row) for row in ROWS])


@pytest.mark.parametrize(
    ("problem", "solution", "answer", "name"),
    [
        (
            "{0} buys {1} pens at ${2} each. What is the cost?",
            "Good question, {0}! We multiply.\n{1} × ${2} = ${3}.00\nSo it is **${3}**.",
            "{3}",
            "Quinn",
        ),
        (
            "{0} fährt {1} Stunden mit {2} km/h. Wie weit ist das?",
            "{0} fährt {1} * {2} = {3} km.\nDie Antwort ist {3} km.",
            "{3} km",
            "Dirk",
        ),
        (
            "{0} has {1} crates of {2} kg. What is the load?",
            "LOAD={3};UNIT=kg\n#### {3}",
            "{3}",
            "Quinn",
        ),
    ],
    ids=["a tutor", "German", "a required format"],
)
def test_the_form_survives(problem, solution, answer, name):
    found = replay(taught(problem, solution, answer), problem.format(name, 6, 13))
    assert (found.text, found.answer) == (
        solution.format(name, 6, 13, 78),
        answer.format(0, 0, 0, 78),
    )


def test_a_pronoun_follows_the_problem():
    def example(row, she, her):
        problem = f"{row[0]} has {row[1]} bags and {she} puts {row[2]} figs in each. How many figs?"
        total = row[1] * row[2]
        text = f"{she.title()} fills {her} bags with {row[1]} * {row[2]} = {total} figs."
        return Example(row[0], problem, str(total), steps=(text,), solution=text)

    genders = [("she", "her"), ("he", "his")]
    families = learn([example(row, *genders[at % 2]) for at, row in enumerate(ROWS)])
    for gender in genders:
        new = example(("Quinn", 6, 13), *gender)
        assert replay(families, new.problem).text == new.solution


def test_what_only_one_problem_explains_is_not_repeated():
    problem = "{0} buys {1} pens at ${2} each. What is the cost?"
    families = taught(problem, "Billed to account {0}son.\n{1} * {2} = {3}.")
    assert [family.state for family in families] == ["unproven"]
    assert "worded" in families[0].reason


def test_answers_with_no_solution_behind_them_are_not_replayed():
    problem = "{0} buys {1} pens at ${2} each. What is the cost?"
    families = learn([Example(r[0], problem.format(*r), str(r[1] * r[2])) for r in ROWS])
    assert replay(families, problem.format("Quinn", 6, 13)) is None
