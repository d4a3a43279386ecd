from random import Random

import pytest

from rotmem.evaluation import curve, measures, tables

PRICES = {"input": 1.0, "output": 10.0}


def line(question, way, verdict="right", tokens=(10, 100), taken=None, text="", **more):
    solve = {
        "way": taken or way,
        "verdict": verdict,
        "finish": "stop",
        "text": text,
        "thinking": "",
        "steps": [],
        "situation": None,
        "usage": dict(zip(("input_tokens", "output_tokens"), tokens, strict=True)),
        "timing": {"retrieval": 0.01, "first_token": 1, "decoding": 2, "total": 3},
    }
    return {"question": str(question), "way": way, "solve": solve} | more


def keyed(lines):
    return {(one["question"], one["way"]): one for one in lines}


def test_a_way_is_paired_with_plain_only_where_both_have_the_question():
    lines = [line(at, "plain", "wrong", (10, 100 if at < 20 else 900)) for at in range(40)]
    lines += [line(at, "rag", "right" if at % 2 else "wrong", (30, 25)) for at in range(20)]
    rag = measures.by_way(keyed(lines), PRICES)["rag"]
    paired = rag["against_plain"]
    assert (paired["n"], paired["won"], paired["lost"]) == (20, 10, 0)
    assert paired["output_tokens"]["relative"] == {"value": -0.75, "low": -0.75, "high": -0.75}
    assert (rag["output_tokens_per_correct"], rag["total_tokens_per_correct"]) == (50, 110)
    assert rag["dollars"]["value"] == pytest.approx(280e-6)


def test_failed_and_unverified_trials_are_counted_as_such():
    lines = [
        line(1, "auto", taken="replay"),
        line(2, "auto", "unverified", taken="worked", text="However, no. Try this instead."),
        {"question": "3", "way": "auto", "error": "down"},
        {"question": "3", "way": "bot", "error": "down"},
    ]
    found = measures.by_way(keyed(lines), PRICES)
    auto = found["auto"]
    assert (auto["n"], auto["right"], auto["unverified"], auto["failed"]) == (2, 1, 1, 1)
    assert auto["path_switches"]["value"] == 1
    assert auto["mix"]["replay"]["share"] == 0.5
    assert auto["output_tokens"]["low"] is None
    assert found["bot"] == {"n": 0, "failed": 1}


@pytest.mark.parametrize(("up", "down", "count"), [(0.3, 0.05, 30), (0.02, 0.02, 100)])
def test_the_paired_interval_covers_the_truth(up, down, count):
    chance, covered = Random(0), 0
    for _ in range(1000):
        pairs = chance.choices("+-=", [up, down, 1 - up - down], k=count)
        found = measures.paired_shares(pairs.count("+"), pairs.count("-"), count)
        covered += found.low <= up - down <= found.high
    assert covered >= 940


def test_the_curve_charges_learning_to_auto_and_leaves_out_an_unjudged_round():
    lines = [line(at, "plain") for at in range(60)]
    lines += [line(at, "auto", taken="plain", round=1) for at in range(20)]
    lines += [line(at, "auto", "right", (0, 0), "replay", round=2) for at in range(20, 40)]
    lines += [line(at, "auto", "unverified") for at in range(40, 60)]
    learning = {"1": {"input_tokens": 0, "output_tokens": 1000}}
    head = {"rounds": 2, "learning": learning, "settings": {"round": 20}}
    trials = curve.judged(keyed(lines), 2)
    found = curve.figures(trials, head, PRICES)
    assert len(trials) == 100
    assert [(p["auto"]["output_tokens"], p["replayed"]) for p in found["points"]] == [
        (150, 0),
        (0, 1),
    ]
    assert found["total"]["against_plain"]["output_tokens"]["relative"]["value"] == -0.25


def test_tables_fit_a_terminal_with_large_figures():
    lines = [line(at, "plain", "right", (900, 3000 + at)) for at in range(1000)]
    lines += [line(at, "guided-ti", "wrong", (9000, 90_000)) for at in range(1000)]
    for table in tables.of({"ways": measures.by_way(keyed(lines), PRICES)}):
        assert max(map(len, table.text().splitlines())) <= 100
