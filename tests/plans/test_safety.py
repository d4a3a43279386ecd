"""What a proven plan must refuse, and what takes its proof away."""

from dataclasses import replace
from random import Random

import pytest

from rotmem.domain import Example
from rotmem.plans import learn, proposal_prompt, replay
from tests.plans.hard_families import MEN, THINGS, WOMEN, examples

STORY = (
    "{a} has {x} {item}s and {b} has {y} {side} {item}s than {a}. {b} packs them equally into "
    "{z} boxes and sells 2 boxes an hour. How many {item}s does {b} sell in {t} hours?"
)
NEW = {
    "a": "Ngozi",
    "b": "Pelle",
    "item": "walnut",
    "side": "fewer",
    "x": 90,
    "y": 18,
    "z": 12,
    "t": 3,
}


def story(**changes):
    return STORY.format(**{**NEW, **changes})


def solved(count, side="fewer", seed=0):
    rng, made = Random(seed), []
    for number in range(count):
        a, b = rng.sample(WOMEN + MEN, 2)
        each, z, y, t = (
            rng.randint(5, 30),
            rng.randint(9, 20),
            rng.randint(3, 40),
            rng.randint(2, 4),
        )
        x, sign = (each * z + y, "-") if side == "fewer" else (each * z - y, "+")
        problem = story(a=a, b=b, item=rng.choice(THINGS), side=side, x=x, y=y, z=z, t=t)
        steps = (
            f"{b} has {x} {sign} {y} = {each * z}.",
            f"A box holds {each * z} / {z} = {each}.",
            f"{b} sells {each} * 2 * {t} = {each * 2 * t}.",
        )
        made.append(
            Example(
                f"{side}{seed}-{number}",
                problem,
                str(each * 2 * t),
                steps=steps,
                solution="\n".join(steps),
            )
        )
    return made


def drawn(make, count=20):
    """Answers without steps, from a function that gives a problem and its answer."""
    rng = Random(0)
    pairs = (map(str, make(rng)) for _ in range(count))
    return [
        Example(str(i), problem, answer, solution=answer)
        for i, (problem, answer) in enumerate(pairs)
    ]


TRACES = solved(20)
FAMILIES = learn(TRACES)


def states(evidence, proposals=()):
    return [family.state for family in learn(evidence, proposals)]


def test_a_new_name_and_noun_are_replayed_with_their_own_numbers():
    found = replay(FAMILIES, story(a="Mary Ann", item="tin soldier"))
    assert (found.answer, found.support, found.family) == ("36", 20, 0)
    assert found.steps == ("90 - 18 = 72", "72 / 12 = 6", "6 × 2 × 3 = 36")
    assert (
        found.text
        == "Pelle has 90 - 18 = 72.\nA box holds 72 / 12 = 6.\nPelle sells 6 * 2 * 3 = 36."
    )


def test_a_family_describes_itself():
    described = FAMILIES[0].describe()
    assert described["wording"].startswith("{…} has {q1} {…} and {…} has {q2} fewer {…} than")
    assert described["plan"] == ["s1 = q1 - q2", "s2 = s1 / q3", "answer = s2 × 2 × q5"]
    assert {"s1 ≥ 0", "s2 is whole"} <= set(described["guards"])


@pytest.mark.parametrize(
    "problem",
    [
        story(side="more"),
        story().replace("does Pelle sell", "does Pelle not sell"),
        story().replace("does Pelle sell", "does Ngozi sell"),
        story().replace("How many walnuts", "How many boxes"),
        story().replace("How many walnuts", "How many pecans"),
        story().replace("How many walnuts", "How many cracked walnuts"),
        story().replace("than Ngozi", "than Bo"),
        story().replace("3 hours", "3 minutes"),
        story().replace("sells 2", "sells 3"),
        story().replace(" equally", ""),
        story() + " Round up.",
        "Yesterday " + story(),
        story(b="Ngozi"),
        story(b="Everyone"),
        story(b="Pelle and Bo"),
        story(item="dozen walnut"),
        story(item="pound"),
        story(item="boxe"),
        story(y="18%"),
        story(y="twice", x=74),
        story(y=-18),
        story(y=102),
        story(z=7),
        story(z=0),
        story(t=2.5),
    ],
)
def test_a_lookalike_goes_to_the_model(problem):
    assert replay(FAMILIES, problem) is None


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("wages", "works 6 hours a day for 5 days", "works 9 hours a day for 6 days"),
        ("hire", "more than $5,", "more than $90,"),
        ("offers", "take $300 a week", "take $5000 a week"),
        ("coaches", "The 120 pupils", "The 150 pupils"),
    ],
)
def test_a_boundary_that_was_never_crossed_is_not_crossed(name, inside, outside):
    problem = {
        "wages": "Ivo earns $20 an hour, and double for any time over 40 hours in a week. This "
        "week he works 6 hours a day for 5 days and gets $50 in tips. What does he make?",
        "hire": "Hiring a canoe costs $0.8 a minute. After 20 minutes the rate falls to $0.5, and "
        "after 40 minutes from the start it falls to $0.2. If the bill is more than $5, 10% is "
        "taken off. What does a 100-minute hire cost?",
        "offers": "Uma can work 30 hours a week at $25 an hour, or take $300 a week with a 10% "
        "bonus. The job lasts 8 weeks and she picks the better offer. What does she earn?",
        "coaches": "Lakeside School takes 50 boys and 70 girls to a festival 40 miles away. The "
        "120 pupils need one adult for every ten of them. A coach seats 45 and costs $300. What do "
        "the coaches cost?",
    }[name]
    families = learn(examples(name, 20))
    assert replay(families, problem) is not None
    assert replay(families, problem.replace(inside, outside)) is None


def test_rivals_that_the_evidence_cannot_part_must_agree():
    def square_bed(rng):
        side, price = rng.randint(3, 30), rng.randint(2, 90)
        return (
            f"A bed is {side} m by {side} m, at ${price} a unit. What is the cost?",
            side**2 * price,
        )

    families = learn(drawn(square_bed))
    assert replay(families, "A bed is 4 m by 4 m, at $5 a unit. What is the cost?").answer == "80"
    assert replay(families, "A bed is 4 m by 6 m, at $5 a unit. What is the cost?") is None


def test_units_that_changed_together_must_stay_together():
    text = "A film runs for {} {}s, then {} more {}s. How many {}s is that?".format

    def film(rng):
        big, little = rng.choice([("hour", "minute"), ("minute", "second")])
        x, y = rng.randint(2, 9), rng.randint(5, 50)
        return text(x, big, y, little, little), 60 * x + y

    families = learn(drawn(film))
    assert replay(families, text(2, "hour", 7, "minute", "minute")).answer == "127"
    assert replay(families, text(2, "hour", 7, "second", "second")) is None
    assert replay(families, text(2, "jiffy", 7, "minute", "minute")) is None


def test_a_new_verb_or_a_noun_that_carries_a_number_is_refused():
    text = "A farmer has {} {}s and he {} {}. How many legs do the rest have?".format

    def farm(rng):
        x, y = rng.randint(20, 90), rng.randint(2, 19)
        return text(
            x, rng.choice(["cow", "goat", "pig"]), rng.choice(["ships", "auctions"]), y
        ), 4 * (x - y)

    families = learn(drawn(farm))
    assert replay(families, text(30, "pig", "ships", 5)).answer == "100"
    assert replay(families, text(30, "hen", "ships", 5)) is None
    assert replay(families, text(30, "pig", "breeds", 5)) is None


def test_another_language_takes_only_the_words_it_has_seen():
    text = "Jonas hat {} {} und verschenkt {} davon. Wie viele bleiben ihm?".format

    def gift(rng):
        x, y = rng.randint(20, 90), rng.randint(2, 19)
        return text(x, rng.choice(["Äpfel", "Murmeln", "Karten"]), y), x - y

    families = learn(drawn(gift))
    assert replay(families, text(30, "Äpfel", 4)).answer == "26"
    assert replay(families, text(30, "Dutzend", 4)) is None


def test_more_and_fewer_are_two_families():
    families = learn(TRACES + solved(8, "more"))
    assert sorted((f.state, f.support) for f in families) == [("proven", 8), ("proven", 20)]
    assert [replay(families, story(side=side)).answer for side in ("fewer", "more")] == ["36", "54"]


@pytest.mark.parametrize(
    "lookalike",
    [
        story(side="more"),
        story().replace("3 hours", "3 days"),
        story().replace("Pelle sell", "Ngozi sell"),
    ],
)
def test_a_solved_lookalike_neither_joins_nor_revokes(lookalike):
    other = Example("other", lookalike, "54")
    for families, fresh in ((learn([*TRACES, other]), []), (FAMILIES, [other])):
        assert replay(families, story(), fresh).answer == "36"
        assert replay(families, lookalike, fresh) is None


@pytest.mark.parametrize(
    "evidence",
    [
        Example("bad", story(), "37"),
        Example("bad", story(), "no solution"),
        Example("bad", story(), "36", right=False),
        Example("bad", story(), "36", right=False, replayed=True),
        Example("bad", story(y=102), "0"),
        Example("bad", story(z=7), "59"),
        Example("bad", story(a="Jean Luc", item="small striped glass bead"), "37"),
        replace(TRACES[0], id="bad", answer="1", steps=()),
    ],
)
def test_one_contradiction_revokes_for_good(evidence):
    assert replay(FAMILIES, story(x=114), fresh=[evidence]) is None
    for more in (0, 60):
        families = learn([*TRACES, evidence, *solved(more, seed=1)])
        assert [family.state for family in families] == ["revoked"]
        assert "bad" in families[0].members and "bad" in families[0].reason
        assert replay(families, story(x=114)) is None


def test_a_new_name_is_no_excuse_even_where_names_never_varied():
    text = "Each day Ivo picks {} figs and Uma picks {}. How many do they pick in all?"

    def figs(rng):
        x, y = rng.randint(2, 90), rng.randint(2, 90)
        return text.format(x, y), x + y

    renamed = Example("bad", text.format(3, 4).replace("Ivo", "Bo"), "12")
    assert states(drawn(figs)) == ["proven"]
    assert states([*drawn(figs), renamed]) == ["revoked"]


def test_rejecting_another_answer_is_no_contradiction():
    wrong = Example("wrong", story(), "99", right=False)
    assert replay(learn([*TRACES, wrong]), story(), fresh=[wrong]).answer == "36"


def test_a_proof_needs_five_varied_answers_that_were_not_replayed():
    replayed = [replace(trace, replayed=True) for trace in TRACES[4:]]
    renamed = [Example(name, story(a=name), "36", steps=("90 - 18 = 72",)) for name in WOMEN]
    assert states(TRACES[:2]) == []
    assert states(TRACES[:4]) == states(TRACES[:4] + replayed) == states(renamed) == ["unproven"]
    assert states(TRACES[:5]) == ["proven"]


def test_a_percent_sign_is_kept():
    marked = [replace(e, answer=e.answer + "%") for e in examples("mosaic", 8)]
    assert replay(learn(marked), marked[0].problem).answer == marked[0].answer


BARE = [replace(example, steps=()) for example in examples("hire", 12)]
PROPOSAL = """Here is the computation:
```python
first = q2 * q1  # at the full rate
second = (q4 - q2) × q3
bill = first + second + max(q8 - q4, 0) * q5
answer = bill * (1 - q7)
```"""


def test_a_proposal_is_asked_for_only_where_it_could_be_proven():
    (family,) = learn(BARE)
    prompt = proposal_prompt(family, BARE)
    assert sum(example.problem in prompt for example in BARE) == 2 and "q8 = " in prompt
    assert proposal_prompt(learn(BARE[:4])[0], BARE[:4]) is None
    assert proposal_prompt(FAMILIES[0], TRACES) is None


def test_a_proposal_faces_the_same_proof():
    families = learn(BARE, ["I cannot.", PROPOSAL])
    unseen = examples("hire", 1, seed=1)[0]
    assert replay(families, unseen.problem).answer == unseen.answer
    assert states(BARE, [PROPOSAL.replace("1 - q7", "1 + q7")]) == ["unproven"]
    assert states([*BARE, replace(unseen, answer="1", steps=())], [PROPOSAL]) == ["revoked"]


def test_a_proposal_is_data(tmp_path):
    mark = tmp_path / "ran"
    doubling = "a0 = q1\n" + "\n".join(f"a{i + 1} = a{i} * a{i} / a{i}" for i in range(60))
    replies = [f"answer = open('{mark}', 'w')", "answer = 9**9**9**9", "answer = q99", doubling]
    assert states(BARE, replies) == ["unproven"]
    assert not mark.exists()


def test_a_half_is_not_rounded_until_the_family_has_shown_how():
    text = "A fig costs ${}, rounded to a whole dollar. What do {} figs cost?".format

    def figs(rng):
        price, count = rng.randint(2, 9) + rng.choice([0.2, 0.4, 0.6, 0.8]), rng.randint(2, 90)
        steps = (f"{price} is about {round(price)}", f"{round(price)} * {count}")
        return Example(
            text(price, count),
            text(price, count),
            str(round(price) * count),
            steps=steps,
            solution=str(round(price) * count),
        )

    rng = Random(0)
    families = learn([figs(rng) for _ in range(20)])
    assert replay(families, text(2.6, 10)).answer == "30"
    assert replay(families, text(2.5, 10)) is None


def test_noon_is_a_boundary():
    text = "A shift runs from {} am to {} pm at ${} an hour. What does it pay?".format

    def shift(rng):
        start, end, rate = rng.randint(6, 11), rng.randint(1, 8), rng.randint(10, 40)
        return text(start, end, rate), (12 + end - start) * rate

    families = learn(drawn(shift))
    assert replay(families, text(9, 5, 10)).answer == "80"
    assert replay(families, text(9, 12, 10)) is None


def test_a_pronoun_that_may_point_at_someone_else_is_refused():
    text = "{} has {} figs and {} has {} figs. How many figs will {} have after eating 2 of them?"

    def make(rng):
        woman, man, ours = rng.choice(WOMEN), rng.choice(MEN), rng.randint(5, 90)
        first, second, pronoun = rng.choice([(woman, man, "she"), (man, woman, "he")])
        return text.format(first, ours, second, rng.randint(5, 90), pronoun), ours - 2

    traces = drawn(make)
    families = learn(traces)
    first, _, _, _, _, second, *rest = traces[0].problem.split()
    same, other = ("she", "he") if "she" in rest else ("he", "she")
    assert replay(families, text.format(first, 40, second, 30, same)).answer == "38"
    assert replay(families, text.format(first, 40, second, 30, other)) is None
    assert replay(families, text.format("Ngozi", 40, "Pelle", 30, "he")) is None
