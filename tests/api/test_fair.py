"""One caller's slow work stays that caller's. The fault run times the same."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg

from tests.running import eventually

ENDLESS = "9^{9^{9^{9}}} + 1"


def test_slow_feedback_holds_no_lock_and_a_conflict_is_listed(make_daemon):
    daemon = make_daemon(grading__seconds=8).up()
    client = daemon.client()
    solves = [client.solve(f"Question {n}?") for n in range(34)]
    with ThreadPoolExecutor(34) as pool:
        slow = [pool.submit(client.feedback, s.id, answer=ENDLESS) for s in solves[:4]]
        quick = [pool.submit(client.feedback, s.id, answer="42") for s in solves[4:]]
        assert {one.result()["verdict"] for one in quick} == {"right"}
        assert daemon.client("other").solve("Six sevens?", "42").recorded
        assert not any(one.done() for one in slow)
    assert {one.result()["verdict"] for one in slow} == {"unverified"}
    client.solve("Question 0?", "42")
    assert [one["problem"] for one in client.stats()["conflicts"]] == ["Question 0?"]


def test_what_nobody_reads_keeps_nobody_out(make_daemon, scripted):
    daemon = make_daemon(solving__max_queued=2, server__unread_seconds=3).up()
    client, scripted.reply = daemon.client(), " ".join(["x" * 50_000] * 60)
    with daemon.http() as http, ExitStack() as unread:
        for count in range(1, 5):
            body = {"problem": "Go on.", "stream": True, "way": "plain"}
            reply = unread.enter_context(http.stream("POST", "/v1/solve", json=body))
            assert reply.status_code == 200
            eventually(lambda count=count: client.stats()["solves"] == count)
        exports = [unread.enter_context(http.stream("GET", "/v1/export")) for _ in range(6)]
        assert [reply.status_code for reply in exports] == [200] * 4 + [429] * 2
        assert http.get("/v1/export?namespace=other").status_code == 200
        eventually(lambda: http.get("/v1/export").status_code == 200)


def test_a_new_verdict_is_learned_ahead_of_a_backlog(make_daemon, database_url):
    client = make_daemon(learning__interval_seconds=0.2).up().client("zebra")
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute(
            """INSERT INTO work (namespace, kind, key) SELECT 'n' || n, kind, 's_gone'
            FROM generate_series(1, 3000) n, unnest(ARRAY['learn', 'review', 'link']) kind"""
        )
        solve = client.solve("Six sevens?", "42")
        eventually(lambda: client.show(solve.id)["trace_id"])
        assert connection.execute("SELECT count(*) FROM work").fetchone()[0] > 3000


def test_old_repeats_leave_their_sums_and_the_evidence(make_daemon):
    daemon = make_daemon(learning__verified_days=1e-7).up()
    client = daemon.client()
    for _ in range(20):
        client.solve("Six sevens?", "42", "plain")
    before = client.stats()
    time.sleep(0.05)
    assert client.grow()["expired"] >= 11  # eight are evidence, and one is a trace
    copy = daemon.client("copy")
    for _ in range(2):
        copy.ingest(map(json.loads, client.lines("GET", "/v1/export")))
    for after in client.stats(), copy.stats():
        assert all(after[name] == before[name] for name in ("solves", "output_tokens", "ways"))
    assert client.solve("Six sevens?").way == "replay"
