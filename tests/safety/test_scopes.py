"""What traffic teaches stays with its context and its caller; and what is forgotten is gone."""

import json
import sys

import pytest

from tests.running import PENS, pens
from tests.safety.teaching import ask, chat, teach
from tests.scripted import prompt_text

NEW = pens(8, 11, 13, "Zed")
SECRET = {"problem": "What is my balance?", "solution": "The answer is 8312.", "answer": "8312"}


def way(daemon, client, row, key=None, **more):
    return chat(daemon, client.namespace, row, key, **more)["rotmem"]["way"]


def test_a_caller_gets_back_what_it_taught_under_that_context_alone(daemon, client, scripted):
    own = {"user": "ann", "system": "You are a teller."}
    teach(daemon, client, scripted, "endpoint", [SECRET | own])
    assert ask(daemon, client, scripted, "endpoint", SECRET | own)[:2] == ("replay", "8312")
    for other in ({"user": "bob"}, {"user": None}, {"system": "You are a vet."}, {"system": None}):
        assert "8312" not in str(ask(daemon, client, scripted, "endpoint", SECRET | own | other))
    for named in ("rot", "guided", "worked", "adapt", "replay"):
        assert way(daemon, client, SECRET | own | {"user": "bob"}, rotmem={"way": named}) == "plain"
        assert client.solve(SECRET["problem"], way=named).way == "plain"


def test_strangers_prove_a_plan_and_guide_nobody(daemon, client, scripted):
    context = {"system": "You count stock."}
    teach(daemon, client, scripted, "endpoint", [row | context for row in PENS])
    found, answer, text, _ = ask(daemon, client, scripted, "endpoint", NEW | context)
    assert (found, answer, text) == ("replay", "75", NEW["solution"])
    unfit = {"problem": NEW["problem"] + " Why?"}
    found, _, text, _ = ask(daemon, client, scripted, "endpoint", unfit | context)
    assert found == "plain" and "Ada" not in text and text.count("interns") == 1
    assert way(daemon, client, NEW) == way(daemon, client, NEW | context | {"user": "u"}) == "plain"


def test_keys_are_callers_unless_the_namespace_pools_them(make_daemon, scripted):
    keys = [{"key": f"the-key-of-{name}-app", "namespace": name} for name in ("default", "team")]
    daemon = make_daemon(server__keys=keys, endpoint__share_in=["team"]).up()
    for key, expected in zip(keys, ("plain", "replay"), strict=True):
        client = daemon.client(key["namespace"])
        teach(daemon, client, scripted, "endpoint", [SECRET | {"user": "ann"}])
        assert way(daemon, client, SECRET | {"user": "ann"}, key["key"]) == expected
    assert way(daemon, client, SECRET | {"system": "You are a vet."}) == "worked"


def test_what_the_owner_ingests_serves_the_context_that_it_names(daemon, client, tmp_path):
    (tmp_path / "prompt.txt").write_text("You count stock.\n")
    rows = "\n".join(map(json.dumps, PENS))
    daemon.run("ingest", "-", "--context", tmp_path / "prompt.txt", input=rows)
    client.grow()
    assert way(daemon, client, NEW | {"system": "You count stock.", "user": "u"}) == "replay"
    assert way(daemon, client, NEW) == way(daemon, client, NEW | {"system": "Hi."}) == "plain"
    dated = NEW | {"system": "It is Monday. You count stock."}
    assert way(daemon, client, dated, rotmem={"context": "You count stock."}) == "replay"


def test_a_callers_rejection_revokes_the_owners_plan(daemon, client):
    client.ingest(PENS)
    client.grow()
    client.feedback(chat(daemon, client.namespace, NEW | {"user": "u"})["id"], right=False)
    assert client.solve(pens(11, 7, 20)["problem"]).way != "replay"


def test_a_replay_that_the_checker_rejects_is_not_delivered(make_daemon, scripted):
    checker = "import json, sys; sys.exit('75' in json.load(sys.stdin)['output'])"
    client = make_daemon(grading__checker=[sys.executable, "-c", checker]).up().client()
    client.ingest(PENS)
    client.grow()
    other = pens(11, 7, 20)["problem"]
    assert client.solve(other).way == "replay"
    *deltas, solved = client.stream(NEW["problem"])
    assert "75" not in "".join(delta.text for delta in deltas)
    assert solved.way == "worked" and solved.declined["replay"] == "the checker rejected it"
    assert client.solve(other).way != "replay"


def everything(client):
    return "\n".join(client.lines("GET", "/v1/export"))


def test_forgetting_a_record_leaves_nothing_in_its_replays(client):
    client.ingest(
        [{"problem": "What is the vault code?", "solution": "#### 55901", "answer": "55901"}]
    )
    solved = client.solve("What is the vault code?", "55901")
    assert solved.way == "replay"
    client.forget(solved.steps[0].trace_id)
    client.grow()
    assert "55901" not in everything(client) and "vault" not in everything(client)
    assert client.show(solved.id)["verdict"] == "right"


@pytest.mark.parametrize("rejected", [False, True])
def test_forgetting_a_family_takes_its_wording_from_its_replays(client, rejected):
    client.ingest(PENS, "office")
    client.grow()
    solved = client.solve(NEW["problem"])
    client.feedback(solved.id, right=not rejected)
    client.forget(source="office")
    assert "That leaves" not in everything(client)
    client.ingest(PENS)
    client.grow()
    assert (client.solve(pens(11, 7, 20)["problem"]).way == "replay") is not rejected


def test_forgetting_takes_back_the_labels_that_neighbours_inherited(client, scripted):
    client.ingest([PENS[0] | {"type": "merger", "tags": ["falcon"]}], "secret")
    client.ingest(PENS[1:])
    client.grow()
    assert everything(client).count("falcon") > 2
    client.forget(source="secret")
    client.grow()
    client.solve(NEW["problem"], way="rot")
    kept = everything(client) + prompt_text(scripted.requests[-1])
    assert "falcon" not in kept and "merger" not in kept
