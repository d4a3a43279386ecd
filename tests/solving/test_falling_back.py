"""What `auto` does with a problem that no draft answers."""

import time

import pytest

from rotmem.solving import advice, patience, policy
from tests.running import PENS, eventually
from tests.scripted import ScriptedModel, prompt_text, real_template
from tests.solving.test_adapt import REWORDED, drafting, is_draft

FAR = "Prove that every bounded monotone sequence of reals converges."
LOOSE = "A shop orders 6 boxes of pens for the office. How many pens does it have?"
UNLIKE = "Each of 6 crates holds 15 markers. After Zoe hands 22 to pupils, how many are left?"


def riddle(number):
    """Prose has no method, so none of these is drafted."""
    name = "".join("bcdfghklmn"[int(digit)] + "a" for digit in str(number))
    return f"Which word does the {name} clan use to greet a traveller at the {name[::-1]} gate?"


@pytest.mark.parametrize(("unthinking", "way"), [("hello", "direct"), ("begone", "plain")])
def test_undrafted_problems_lose_their_thinking_only_on_evidence(make_daemon, unthinking, way):
    def reply(request):
        off = request.get("chat_template_kwargs") == {"enable_thinking": False}
        return f"\\boxed{{{unthinking}}}" if off else "Let me see.\n</think>\n\\boxed{hello}"

    with ScriptedModel(reply, template=real_template("qwen3")) as model:
        client = make_daemon(model__url=model.url).up().client()
        solution = {"solution": "Their greeting is well known.\n\\boxed{hello}", "answer": "hello"}
        client.ingest([{"problem": riddle(n), **solution} for n in range(100, 160)])
        client.ingest(PENS[:1])  # only a context that has a method is calibrated
        assert client.recall(riddle(999)).way == "plain"
        assert client.grow()["calibrated"] == 40
        eventually(lambda: client.recall(riddle(999)).way == way)
        assert client.recall(FAR).way == "plain"


@pytest.mark.parametrize(("misses", "way"), [(0, "guided-ti"), (1, "plain")])
def test_thinking_from_a_match_is_given_up_when_it_lags(make_daemon, misses, way):
    with ScriptedModel("Hm.\n</think>\n\\boxed{hello}", template=real_template("qwen3")) as model:
        client = make_daemon(model__url=model.url).up().client()
        solution = "Their greeting is well known.\n\\boxed{hello}"
        client.ingest([{"problem": riddle(100), "solution": solution, "answer": "hello"}])
        close = f"{riddle(100)} Be exact."
        assert client.recall(close).way == "guided-ti"
        for turn in range(policy.MIN_TO_WITHDRAW):
            client.trial(close, "hello", "plain", calibrate=True)
            client.trial(close, "begone" if turn < misses else "hello", "guided-ti", calibrate=True)
        time.sleep(advice.EVIDENCE_SECONDS)
        assert client.solve(close).way == way


def test_loose_matches_are_shown_together_and_none_is_blamed(client, scripted):
    client.ingest(PENS)
    client.grow()
    assert client.recall(LOOSE).closeness == "related"
    solved = client.solve(LOOSE, "7", way="worked")
    shown = [row for row in PENS if row["problem"] in prompt_text(scripted.requests[-1])]
    assert solved.verdict == "wrong" and len(shown) > 1
    assert not client.grow().get("debited")
    assert [step["text"] for step in client.show(solved.id)["steps"]] == [
        step.text for step in solved.steps
    ]


def test_drafts_that_are_never_shown_stop_and_come_back(client, scripted):
    client.ingest(PENS)
    client.grow()
    scripted.reply = drafting("Let me think about that.")
    for _ in range(patience.DECLINED_IN_A_ROW + 2 * patience.ONE_IN):
        client.solve(REWORDED)
    assert sum(map(is_draft, scripted.requests)) == patience.DECLINED_IN_A_ROW + 2
    scripted.reply = drafting("6 * 15 - 22")
    ways = [client.solve(REWORDED).way for _ in range(patience.ONE_IN + 2)]
    assert ways[-3:] == ["adapt"] * 3


@pytest.mark.parametrize(("answer", "way"), [("68", "adapt"), ("7", "plain")])
def test_a_loose_problem_is_drafted_only_where_most_drafts_pay(client, scripted, answer, way):
    client.ingest(PENS)
    client.grow()
    scripted.reply = drafting("6 * 15 - 22")
    before = client.recall(UNLIKE)
    assert (before.closeness, before.way) == ("absent", "plain")
    for _ in range(policy.MIN_TO_JUDGE):
        client.trial(REWORDED, answer, "adapt", calibrate=True)
    time.sleep(advice.EVIDENCE_SECONDS)
    assert client.solve(UNLIKE).way == way
    assert client.recall(FAR).way == "plain"


@pytest.mark.parametrize(("thought_out", "way"), [(0, "worked"), (6, "plain")])
def test_a_loose_problem_gets_examples_where_thinking_mostly_fails(make_daemon, thought_out, way):
    with ScriptedModel(drafting("6 * 15 - 22"), template=real_template("qwen3")) as model:
        client = make_daemon(model__url=model.url).up().client()
        client.ingest(PENS)
        client.grow()
        for _ in range(policy.MIN_TO_JUDGE):
            client.trial(REWORDED, "68", "adapt", calibrate=True)
        for turn in range(policy.MIN_TO_JUDGE):
            for rival, is_right in ("worked", True), ("plain", turn < thought_out):
                model.reply = f"</think>\\boxed{{{68 if is_right else 7}}}"
                client.trial(REWORDED, "68", rival, calibrate=True, draft="sure")
        model.reply = "No formula fits."
        time.sleep(advice.EVIDENCE_SECONDS)
        solved = client.solve(UNLIKE)
        assert (solved.way, list(solved.declined)) == (way, ["adapt"])
        assert client.solve(FAR).way == "plain"


@pytest.mark.parametrize(
    ("reply", "expected", "verdict"),
    [
        ("The answer is 14, 33.", "33, 14", "right"),
        ("The answer is 14 for Ada and 33 for Ben.", "33, 14", "right"),
        ("The answer is Ada: 14, Ben: 33.", "33, 14", "right"),
        ("The answer is 32.8125.", "32.8", "right"),
        ("SELECT b FROM u WHERE n > 3;", "SELECT a FROM t WHERE n > 3;", "unverified"),
    ],
)
def test_only_a_calibration_forgives_rounding_and_order(client, scripted, reply, expected, verdict):
    scripted.reply, problem = reply, "How many has each?"
    assert client.trial(problem, expected, "plain", calibrate=True).verdict == verdict
    assert client.solve(problem, expected, "plain").verdict == "unverified"
