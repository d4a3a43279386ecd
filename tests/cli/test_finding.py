"""Finding what memory holds, and putting it right."""

import pytest

from rotmem.errors import BadInput
from tests.running import PENS, pens

NEW = pens(8, 11, 20)["problem"]


@pytest.fixture
def taught(client):
    client.ingest(PENS, source="pens")
    client.grow()
    return client


def test_every_kind_is_searched_and_paged(daemon, taught):
    first = daemon.json("list", "traces", "--limit", 5)
    rest = daemon.json("list", "traces", "--after", first["next"])
    assert len({one["id"] for one in first["traces"] + rest["traces"]}) == 8 and not rest["next"]
    solve = taught.solve(NEW)
    for kind, words in {"solves": "ADA 68", "traces": "cleo", "families": "Gita"}.items():
        assert len(daemon.run("list", kind, "--search", words).stdout.splitlines()) == 1
        assert len(taught.list(kind, words)[kind]) == 1
        assert not any(
            taught.list(kind, odd)[kind] for odd in ("%", "a.a", "(", "किताब", "€", "[_", "\\", "'")
        )
    assert solve.id in daemon.run("list", "solves", "--way", "replay").stdout
    [method] = daemon.json("list", "methods")["methods"]
    assert (method["problems"], method["solves"], method["saved_tokens"]) == (8, 1, None)
    assert len(taught.list("traces", method=method["id"], source="pens")["traces"]) == 8
    with pytest.raises(BadInput, match="next"):
        taught.list("solves", after="soon")


def test_a_method_is_credited_with_what_it_saved(taught):
    for number in range(10):
        taught.trial(pens(number + 3, 11, 9)["problem"], "1", "plain", calibrate=True)
    assert taught.solve(NEW).way == "replay"
    assert taught.list("methods")["methods"][0]["saved_tokens"] == 9  # the script's whole reply


def test_a_trace_is_corrected_and_the_correction_taken_back(daemon, taught):
    [trace] = taught.list("traces", "Cleo")["traces"]
    said = daemon.run("feedback", trace["id"], "--answer", "80").stdout
    assert "Replay has stopped for this family." in said and "has left recall" in said
    assert taught.recall(PENS[2]["problem"]).replay is None
    assert "not replay: a plan for its wording has been revoked" in daemon.run("recall", NEW).stdout
    said = daemon.run("feedback", trace["id"], "--clear").stdout
    assert "Replay has started" in said and "is back in recall" in said
    assert taught.stats()["solves"] == 0
    taught.forget(trace["id"])
    assert taught.list("solves", "Cleo")["solves"] == []


def test_a_family_stays_listed_after_a_verdict_and_can_be_forgotten(daemon, taught):
    taught.forget(taught.list("traces", "Cleo")["traces"][0]["id"])
    [family] = taught.list("families")["families"]
    said = daemon.run("forget", family["id"], "--members").stdout
    assert "Erased 7 traces" in said and "Replay has stopped" in said


def test_a_solve_says_why_the_cheaper_ways_did_not_answer(daemon, taught):
    far = taught.solve(pens(80_000, 11, 20)["problem"])
    assert "beyond the evidence" in far.skipped["replay"] and "adapt" in far.declined
    shown = daemon.run("show", far.id).stdout
    assert "not replay: its words" in shown and "not adapt: the draft" in shown
    assert taught.recall("Why is the sky blue?").skipped["adapt"] == "nothing in memory is near it"


def test_a_trace_with_no_answer_can_be_called_wrong(client):
    client.ingest([{"problem": "Why is the sky blue?", "solution": "It mirrors the sea."}])
    [trace] = client.list("traces")["traces"]
    assert "left recall" in client.feedback(trace["id"], right=False)["changes"][0]
    assert not client.recall("Why is the sky blue?").matches
