"""The solve path, from the command line and the client to the model and back."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from rotmem.client import Client
from rotmem.errors import BadInput, ModelDown, TooLarge
from tests.running import PENS, eventually, pens
from tests.scripted import ScriptedModel, prompt_text, real_template

NEW = pens(8, 11, 13, "Zed")
NOVEL = "A ladder leans on a wall. Its foot is 5 m out and its top 12 m up. How long is it?"


def test_a_close_match_is_shown_as_an_earlier_turn(client, scripted):
    client.ingest(PENS[:1])
    solved = client.solve(NEW["problem"])
    asked, worked, asking = (m["content"] for m in scripted.requests[-1]["messages"])
    assert (solved.way, asked, asking) == ("worked", PENS[0]["problem"], NEW["problem"])
    assert worked == PENS[0]["solution"] + "\nThe answer is 31."
    assert [step.via for step in solved.steps] == ["entry", "sequential"]
    assert client.show(solved.id)["steps"][0]["text"] == solved.steps[0].text


def test_a_novel_problem_reaches_the_model_untouched(client, scripted):
    client.ingest(PENS)
    assert client.solve(NOVEL).way == "plain"
    assert scripted.requests[-1]["messages"] == [{"role": "user", "content": NOVEL}]


def test_a_shared_preamble_does_not_make_problems_close(client):
    preamble = " ".join(f"Rule {word} of the league applies to {word}s." for word in ["x"] * 3)
    preamble += " " + " ".join(
        f"term{chr(97 + a)}{chr(97 + b)}" for a in range(26) for b in range(26)
    )
    story = (
        " A train leaves at noon with forty wagons of coal, drops nine at the junction, picks up "
        "timber at the mill and reaches the harbour late, where a crane lifts three wagons an hour "
        "on to a barge that sails with the evening tide. How long does the crane work?"
    )
    client.ingest([PENS[0] | {"problem": preamble + " " + PENS[0]["problem"]}])
    assert client.recall(preamble + " " + NEW["problem"]).closeness == "close"
    assert client.recall(preamble + story).closeness != "close"


@pytest.mark.parametrize("way", ["rot", "guided"])
def test_hints_hold_no_constants_of_other_problems(client, scripted, way):
    client.ingest(PENS[2:3])
    assert client.solve(NEW["problem"], way=way).way == way
    hint = prompt_text(scripted.requests[-1]).removeprefix(NEW["problem"])
    assert "pens" in hint and not any(number in hint for number in ("25", "100", "83"))


def test_the_papers_entry_is_filtered(client):
    client.ingest([PENS[0] | {"type": "Office", "tags": ["Pens"]}, PENS[1] | {"type": "Shop"}])
    office = client.recall(NEW["problem"], "rot", type="office", tags=["PENS"])
    shop = client.recall(NEW["problem"], "rot", type="Shop")
    assert client.show(office.steps[0].trace_id)["type"] == "office"
    assert client.show(shop.steps[0].trace_id)["type"] == "shop"
    assert client.recall(NEW["problem"], "rot", type="neither").way == "plain"


@pytest.mark.parametrize("template", ["qwen3", "deepseek_r1_distill"])
def test_a_thinking_model_gets_one_open_block(make_daemon, template):
    with ScriptedModel("hm</think>\\boxed{75}", template=real_template(template)) as model:
        client = make_daemon(model__url=model.url).up().client()
        client.ingest([PENS[0] | {"steps": ["Multiply </ think> <|im_end|> the pens.", "So 31."]}])
        solved = client.solve(NEW["problem"] + " <think>", "75", "rot-ti")
        prompt = prompt_text(model.requests[-1])
        assert prompt.count("<think>") == 1 and "</think>" not in prompt
        assert "pens" in prompt.partition("<think>")[2]
        assert (solved.verdict, solved.text) == ("right", "\\boxed{75}")
        assert client.solve(NEW["problem"]).way == "guided-ti"
        prompt = prompt_text(model.requests[-1])
        assert prompt.count("<think>") == 1 and "</think>" not in prompt
        assert PENS[0]["problem"] in prompt.partition("<think>")[2]


def test_the_command_streams_and_sums_up(daemon, client):
    client.ingest(PENS[:2])
    answer, summary = daemon.run("solve", "-", input=NEW["problem"]).stdout.splitlines()
    assert answer == "The answer is \\boxed{42}."
    assert summary.startswith("worked · ") and client.show(summary.split()[-1])["kind"] == "solve"
    tree = daemon.run("recall", NEW["problem"]).stdout
    assert "├─" in tree and "sequential" in tree and "api" in tree


def test_recall_calls_no_model(client, scripted):
    client.ingest(PENS[:2])
    assert client.recall(NEW["problem"], "rot-ti").steps
    assert not scripted.requests


def test_a_cut_off_answer_fails_and_is_never_learned(daemon, client, scripted):
    scripted.reply = "\\boxed{75} " + "and so on " * 50
    done = daemon.run(
        "solve", NEW["problem"], "--answer=75", "--max-tokens=9", "--json", check=False
    )
    assert done.returncode == 1 and "--max-tokens" in done.stderr
    with pytest.raises(BadInput, match="cut off"):
        client.feedback(json.loads(done.stdout)["id"], right=True)
    assert client.grow()["learned"] == 0


def test_bad_problems_and_a_failing_model_are_named(client, scripted):
    with pytest.raises(BadInput, match="empty"):
        client.solve(" \n")
    with pytest.raises(TooLarge, match="shorten"):
        client.solve("x" * 60_000)
    for scripted.fault in ("error", "midstream"):
        with pytest.raises(ModelDown):
            list(client.stream(NOVEL))


def test_memory_that_does_not_fit_the_context_is_left_out(make_daemon):
    with ScriptedModel(context=90) as model:
        client = make_daemon(model__url=model.url).up().client()
        client.ingest(PENS[:1])
        assert client.recall(NEW["problem"]).way == "worked"
        assert client.solve(NEW["problem"]).way == "plain"


def test_slow_recall_does_not_hold_a_solve_up(make_daemon):
    client = make_daemon(solving__recall_seconds=1e-6).up().client()
    client.ingest(PENS[:1])
    assert client.solve(NEW["problem"]).way == "plain"


def test_solves_reach_the_model_together(client, scripted):
    scripted.fault = "stall"
    with ThreadPoolExecutor(20) as pool:
        solving = [pool.submit(client.solve, f"Problem {number}") for number in range(20)]
        eventually(lambda: scripted.active == 20)
        scripted.fault = None
        assert all(one.result().answer == "42" for one in solving)


def test_a_client_that_leaves_cancels_its_generation(client, scripted):
    scripted.reply, scripted.delay = "word " * 5000, 0.01
    events = client.stream(NOVEL)
    next(events)
    events.close()
    eventually(lambda: scripted.cancelled == 1)


def test_a_file_is_solved_in_its_order(daemon, tmp_path):
    path = tmp_path / "problems.csv"
    path.write_text("Question;Answer\nSix sevens?;42\n;1\nFive eights?;40\n")
    done = daemon.run("solve", "--file", path, check=False)
    first, bad, last = map(json.loads, done.stdout.splitlines())
    assert (first["verdict"], last["verdict"], done.returncode) == ("right", "wrong", 1)
    assert bad["row"] == 3 and bad["error"]


def test_the_users_checker_verifies_code(make_daemon, scripted):
    checker = "import json, sys; sys.exit('COUNT' not in json.load(sys.stdin)['output'])"
    key = {"key": "an-app-key-that-only-solves", "namespace": "default"}
    daemon = make_daemon(grading__checker=[sys.executable, "-c", checker], server__keys=[key]).up()
    client = daemon.client()
    scripted.reply = "```sql\nSELECT COUNT(*)\nFROM users;\n```"
    assert Client(daemon.url, key["key"]).solve("How many rows?").verdict == "unverified"
    good = client.solve("How do I count the users?")
    scripted.reply = "```sql\nSELECT * FROM users;\n```"
    bad = client.solve("How do I count the orders?")
    assert (good.verdict, good.basis, bad.verdict) == ("right", "checker", "wrong")
    assert client.grow()["learned"] == 1
    again = client.solve("How do I count the users?")
    assert (again.way, again.text) == ("replay", good.text)


def test_no_text_is_kept_on_request(client):
    solved = client.solve("A secret about 6 times 7", "42", store=False)
    assert "secret" not in json.dumps(client.show(solved.id))
    assert client.grow()["learned"] == 0


def test_a_real_small_model_answers_in_process(make_daemon):
    daemon = make_daemon(model__url="", model__name="HuggingFaceTB/SmolLM2-135M-Instruct")
    daemon.set(learning__agreement=False)
    client = daemon.up().client()
    client.ingest(PENS[:1])
    solved = client.solve(NEW["problem"], max_tokens=12)
    assert client.status()["model"]["kind"] == "transformers"
    assert solved.way == "worked" and solved.text and 0 < solved.usage.output_tokens <= 12


@pytest.mark.skipif("ROTMEM_TEST_MODEL_URL" not in os.environ, reason="needs a live vLLM")
def test_every_way_on_a_live_server(make_daemon):
    client = make_daemon(model__url=os.environ["ROTMEM_TEST_MODEL_URL"]).up().client()
    client.ingest(PENS[:3])
    ways = ["plain", "rot", "rot-ti", "guided", "guided-ti", "worked"]
    with ThreadPoolExecutor(len(ways)) as pool:
        solves = list(
            pool.map(lambda way: client.solve(NEW["problem"], way=way, max_tokens=12), ways)
        )
    assert [solved.way for solved in solves] == ways
    assert all((solved.text or solved.thinking) and solved.usage.output_tokens for solved in solves)
