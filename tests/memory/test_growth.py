"""What gets into memory, and what gets out."""

import json
import time

import psycopg
import pytest

from rotmem.errors import NotFound
from tests.running import PENS, eventually, pens

NEW = pens(8, 11, 13, "Zed")


def solved_rightly(client, scripted, row, **options):
    scripted.reply = f"{row['solution']}\nThe answer is {row['answer']}."
    return client.solve(row["problem"], **options)


def test_ingest_reports_each_row_and_keeps_the_good_ones(daemon, client, tmp_path):
    rows = [
        {"question": "Two nests hold 4 eggs each?", "answer": "2*4=<<2*4=8>>8 eggs.\n#### 8"},
        {"problem": "Wie viele Äpfel?\x00 \ud800 苹果", "solution": "Es sind 3 + 4 = 7."},
        {"problem": "What is 2 + 2?", "solution": "It is \\boxed{5}.", "answer": "4"},
        {"problem": "A long one", "solution": "We add 1 + 1 = 2 again.\n" * 4200},
    ]
    path = tmp_path / "mixed.jsonl"
    path.write_text("\n".join([*map(json.dumps, rows), "{broken", json.dumps(rows[0])]))
    done = daemon.run("ingest", path, "--json", check=False)
    result = json.loads(done.stdout)
    assert (done.returncode, result["added"], result["duplicates"]) == (1, 3, 1)
    assert [one["row"] for one in result["rejected"]] == [3, 5]
    assert "contradicts" in result["rejected"][0]["reason"]
    trace = client.show(client.recall(rows[0]["question"], "worked").matches[0].trace_id)
    assert [step["text"] for step in trace["steps"]] == ["2*4=8 eggs."]
    assert (trace["evidence"], trace["sources"]) == ("strong", ["mixed.jsonl"])
    assert trace["record"]["solution"] == rows[0]["answer"]


def test_a_dry_run_stores_nothing(daemon, client):
    shown = daemon.run("ingest", "-", "--dry-run", input=json.dumps(PENS[0])).stdout
    assert "3 * 12 = 36" in shown and "strong" in shown
    assert client.status()["traces"] == 0


def test_only_verified_solves_are_learned(client, scripted):
    right = solved_rightly(client, scripted, PENS[0], answer=PENS[0]["answer"])
    later = solved_rightly(client, scripted, PENS[1])
    assert client.solve(PENS[2]["problem"], PENS[2]["answer"]).verdict == "wrong"
    assert (right.basis, later.verdict, client.grow()["learned"]) == ("expected", "unverified", 1)
    assert client.feedback(later.id, answer=PENS[1]["answer"])["verdict"] == "right"
    assert (client.grow()["learned"], client.grow()["learned"]) == (1, 0)
    assert client.show(client.show(later.id)["trace_id"])["basis"] == "feedback"


def test_the_scheduler_alone_grows_the_graph(make_daemon, scripted):
    client = make_daemon(learning__interval_seconds=0.1).up().client()
    client.feedback(solved_rightly(client, scripted, PENS[0]).id, right=True)
    eventually(lambda: client.status()["traces"])
    assert client.solve(NEW["problem"]).way == "worked"


def test_a_wrong_solve_leaves_recall_at_once_and_can_return(client, scripted):
    solved = solved_rightly(client, scripted, PENS[0], answer=PENS[0]["answer"])
    client.grow()
    client.feedback(solved.id, right=False)
    assert client.recall(PENS[0]["problem"]).way == "plain"
    assert client.grow()["learned"] == 0 and client.status()["steps"] == 0
    client.feedback(solved.id, right=True)
    assert client.grow()["learned"] == 1


def test_a_strong_answer_takes_a_weak_trace_out(client):
    client.ingest([{"problem": PENS[0]["problem"], "solution": "The answer is 30."}])
    weak = client.recall(PENS[0]["problem"]).matches[0].trace_id
    assert client.recall(PENS[0]["problem"]).way == "worked"
    client.ingest(PENS[:1], source="gold")
    assert client.show(weak)["state"] == "contradicted"
    client.forget(source="gold")
    client.grow()
    assert [match.trace_id for match in client.recall(NEW["problem"]).matches] == [weak]


def test_one_shape_does_not_flood_the_graph(client, scripted):
    for number in range(2, 62):
        row = pens(number, 7 + number % 5, 3)
        solved_rightly(client, scripted, row, answer=row["answer"], way="plain")
    client.grow()
    assert client.status()["traces"] == 24
    client.ingest([pens(number, 13, 4) for number in range(2, 102)])
    client.grow()
    assert client.stats()["states"] == {"thinned": 100, "active": 24}
    assert client.recall(pens(101, 13, 4)["problem"]).replay.answer == "1309"


def test_a_trace_that_keeps_failing_is_retired(client):
    client.ingest(PENS[:1])
    solves = [client.solve(pens(n, 9, 2)["problem"], "1", "worked") for n in range(2, 9)]
    client.feedback(solves[0].id, right=False)  # the same verdict again is no second debit
    client.grow()
    trace = client.show(solves[0].steps[0].trace_id)
    assert (trace["state"], trace["debits"]) == ("active", 7)
    client.solve(NEW["problem"], "1", "worked")
    assert client.grow()["retired"] == 1
    assert client.recall(pens(30, 3, 3)["problem"]).way == "plain"


def test_old_traces_gain_tags_and_edges_from_new_ones(client):
    client.ingest(PENS[:1])
    client.grow()
    old, edges = client.recall(NEW["problem"]).matches[0].trace_id, client.status()["edges"]
    client.ingest([PENS[1] | {"type": "Arithmetic", "tags": ["stock"]}])
    assert client.grow()["tagged"] == 1
    assert (client.show(old)["type"], client.show(old)["tags"]) == ("arithmetic", ["stock"])
    assert client.recall(NEW["problem"], "rot").type == "arithmetic"
    assert client.status()["edges"] >= 2 * edges + 2


def test_forgetting_leaves_no_text_behind(make_daemon, scripted, database_url):
    client = make_daemon().up().client()
    scripted.reply = "The xylophone rule gives 6 * 7 = 42.\nThe answer is 42."
    solved = client.solve("Six sevens?", "42")
    client.grow()
    assert "xylophone" in client.solve("Six sevens?").text
    scripted.reply = "42"
    client.solve("Six eights?", way="worked")
    assert client.forget(client.show(solved.id)["trace_id"]) == {"traces": 1, "solves": 1}
    with psycopg.connect(database_url) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        for (table,) in tables.fetchall():
            assert "xylophone" not in str(connection.execute(f"TABLE {table}").fetchall())
    assert client.solve("Six sevens?").way == "plain"
    with pytest.raises(NotFound):
        client.show(solved.id)


def test_undoing_an_import_keeps_what_another_brought(daemon, client):
    client.ingest(PENS[:4], source="a")
    client.ingest(PENS[3:], source="b")
    assert daemon.json("forget", "--source", "a")["traces"] == 3
    assert daemon.json("forget", "--source", "b")["traces"] == 5
    assert [client.status()[name] for name in ("traces", "steps", "edges")] == [0, 0, 0]


def test_unverified_solves_expire(make_daemon):
    client = make_daemon(learning__unverified_days=1e-7).up().client()
    kept, lost = client.solve("Six sevens?", "42"), client.solve("Seven sixes?")
    time.sleep(0.05)
    client.grow()
    assert client.show(kept.id)["verdict"] == "right"
    with pytest.raises(NotFound):
        client.show(lost.id)


def test_an_item_that_always_fails_is_set_aside(make_daemon, database_url):
    daemon = make_daemon().up()
    client = daemon.client()
    bad, _ = client.solve("Six sevens?", "42"), client.solve("A meaning of life?", "42")
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("ALTER TABLE traces ADD CONSTRAINT no CHECK (problem <> 'Six sevens?')")
        assert client.grow()["learned"] == 1
        assert client.status()["pending"] == 0 and bad.id in daemon.run("status").stdout
        connection.execute("ALTER TABLE traces DROP CONSTRAINT no")
    assert client.grow()["learned"] == 1 and not client.status()["set_aside"]


def test_agreement_is_opt_in_with_a_server(client, scripted):
    client.solve("Six sevens?")
    assert client.grow()["learned"] == 0 and len(scripted.requests) == 1


def test_agreement_learns_weakly_without_memory_and_within_budget(make_daemon, scripted):
    daemon = make_daemon(learning__agreement=True, learning__daily_tokens=900)
    client = daemon.up().client()
    client.ingest(PENS[:1])
    agreed, doubted = solved_rightly(client, scripted, NEW), client.solve("Six sevens?")
    scripted.requests.clear()
    scripted.reply = lambda request: f"It is \\boxed{{{75 if 'pens' in str(request) else 1}}}."
    assert client.grow()["learned"] == 1
    assert all(len(r["messages"]) == 1 and r["temperature"] > 0 for r in scripted.requests)
    assert client.show(doubted.id)["verdict"] == "unverified"
    trace = client.show(client.show(agreed.id)["trace_id"])
    assert (trace["evidence"], trace["basis"]) == ("weak", "agreement")
    assert client.recall(NEW["problem"], "worked").matches[0].trace_id == trace["id"]
    assert client.recall(NEW["problem"]).replay is None
    client.feedback(agreed.id, right=True)
    client.grow()
    assert client.show(trace["id"])["evidence"] == "strong"
    assert client.stats()["agreement"]["right"] == 1
    for number in range(2, 12):
        client.solve(pens(number, 5, 1)["problem"])
    client.grow()
    assert 700 < sum(client.stats()["learning"].values()) < 950
    assert client.status()["pending_idle"] > 0


def test_agreement_gives_way_to_a_live_request(make_daemon, scripted):
    client = make_daemon(learning__agreement=True, learning__interval_seconds=0.1).up().client()
    scripted.delay = 0.02
    scripted.reply = lambda request: "so " * (5000 if request["temperature"] else 20) + "\\boxed{4}"
    client.solve("Two twos?")
    eventually(lambda: len(scripted.requests) >= 2 and scripted.active)
    client.solve("Four ones?")
    eventually(lambda: scripted.cancelled)
