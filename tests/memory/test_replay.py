"""Replay in the product: when it answers, and what ends it."""

from random import Random
from string import ascii_lowercase

import pytest

from rotmem import plans
from tests.running import PENS, pens

NEW = pens(8, 11, 13, "Zed")
OTHER = pens(11, 7, 20, "Yul")


@pytest.fixture
def proven(client):
    client.ingest(PENS)
    assert client.grow()["plans_proven"] == 1
    return client


def test_a_proven_plan_answers_with_no_model(daemon, proven, scripted):
    solved = proven.solve(NEW["problem"], NEW["answer"])
    assert (solved.way, solved.answer, solved.verdict) == ("replay", "75", "right")
    assert solved.support == len(PENS) and solved.usage.output_tokens == 0
    assert "88" in solved.text and "Ada" not in solved.text and not scripted.requests
    shown = daemon.run("show", solved.steps[0].trace_id).stdout
    assert "proven" in shown and "plan" in shown and "= 31" in shown


def test_a_replay_is_neither_trace_nor_proof(proven):
    proven.solve(NEW["problem"], NEW["answer"])
    assert proven.grow()["learned"] == 0
    assert proven.solve(OTHER["problem"]).support == len(PENS)


@pytest.mark.parametrize(
    "problem",
    [
        NEW["problem"].replace("hands", "does not hand"),
        NEW["problem"].replace("are left over", "were ordered"),
        NEW["problem"] + " Each pen costs $2.",
        pens(2, 3, 50)["problem"],
    ],
)
def test_a_look_alike_goes_to_the_model(proven, problem):
    assert proven.solve(problem).way != "replay"


def test_a_rejection_revokes_at_once_and_for_good(proven):
    solved = proven.solve(NEW["problem"])
    proven.feedback(solved.id, right=False)
    assert proven.solve(OTHER["problem"]).way == "worked"
    proven.ingest([pens(number, 17, 9) for number in range(2, 12)])
    proven.grow()
    assert proven.solve(OTHER["problem"]).way == "worked"
    assert proven.show(solved.steps[0].trace_id)["state"] == "revoked"


def test_a_verified_contradiction_revokes_at_once(proven):
    proven.solve(NEW["problem"], "76", "plain")
    assert proven.solve(OTHER["problem"]).way == "worked"


def test_forgetting_takes_support_away(proven):
    for row in PENS[3:]:
        proven.forget(proven.recall(row["problem"]).replay.origin)
    assert proven.solve(NEW["problem"]).way == "worked"
    proven.grow()
    assert proven.solve(NEW["problem"]).way == "worked"


def test_weak_traces_are_replayed_only_once_trusted(client):
    rows = [
        {"problem": row["problem"], "solution": f"{row['solution']}\n\\boxed{{{row['answer']}}}"}
        for row in PENS
    ]
    client.ingest(rows)
    client.grow()
    assert {client.solve(row["problem"]).way for row in (NEW, PENS[0])} == {"worked"}
    assert client.ingest(rows, "vouched", trusted=True)["duplicates"] == len(rows)
    client.grow()
    assert {client.solve(row["problem"]).way for row in (NEW, PENS[0])} == {"replay"}
    client.forget(source="vouched")
    assert {client.solve(row["problem"]).way for row in (NEW, PENS[0])} == {"worked"}


def test_conflicting_answers_are_listed_and_not_replayed(daemon, client):
    client.ingest(PENS[:1])
    assert client.solve(f"  {PENS[0]['problem']}\r\n").answer == "31"
    client.ingest([{"problem": PENS[0]["problem"], "solution": "It is 32.", "answer": "32"}])
    assert client.solve(PENS[0]["problem"]).way == "worked"
    (conflict,) = client.stats()["conflicts"]
    assert {one["answer"] for one in conflict["answers"]} == {"31", "32"}
    assert "conflict" in daemon.run("stats").stdout


def test_a_trial_does_not_see_its_own_trace(proven):
    own = proven.recall(PENS[0]["problem"]).replay.origin
    assert proven.trial(PENS[0]["problem"], "31", "auto").support == len(PENS) - 1
    for way in ("worked", "rot", "guided", "rag", "random", "bot"):
        steps = proven.trial(PENS[0]["problem"], "31", way).steps
        assert steps and own not in {step.trace_id for step in steps}
    assert proven.stats()["solves"] == 0


def test_a_setting_turns_replay_off(make_daemon):
    client = make_daemon(solving__replay=False).up().client()
    client.ingest(PENS)
    client.grow()
    assert {client.solve(row["problem"]).way for row in (NEW, PENS[0])} == {"worked"}


def test_a_large_family_passes_over_agreement_and_never_a_contradiction(client):
    client.ingest([pens(boxes, each, 3) for boxes in range(4, 20) for each in range(4, 18)])
    client.grow()
    client.ingest([pens(31, 7, 3)])
    client.grow()
    solved = client.solve(pens(25, 11, 3)["problem"])
    assert (solved.way, solved.support) == ("replay", 224)
    client.solve(pens(32, 7, 3)["problem"], "1", "plain")
    assert client.grow()["plans_revoked"] == 1
    assert client.solve(pens(25, 11, 3)["problem"]).way != "replay"


def test_a_family_is_found_one_by_one_in_a_crowded_shape(client):
    def stranger(number):
        w = ["".join(Random(9 * number + at).choices(ascii_lowercase, k=7)) for at in range(9)]
        problem = "{} {} 3 {} {} 4 {} every {} then {} 5 {}. How many {}?".format(*w)
        return {"problem": problem, "solution": "It is 3 + 4 + 5 = 12.", "answer": "12"}

    assert plans.shape(stranger(0)["problem"]) == plans.shape(NEW["problem"])
    client.ingest([stranger(number) for number in range(88)])
    client.grow()
    for row in PENS:
        client.ingest([row])
        client.grow()
    assert client.solve(NEW["problem"]).support == len(PENS)
