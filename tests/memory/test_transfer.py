"""Export and restore, and a cold copy of the home folder."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import psycopg
import pytest

from rotmem.memory.export_format import KINDS
from rotmem.store import answers, solves, totals
from rotmem.store.database import Database
from tests.running import EXAMPLES, PENS, eventually, pens

NEW, OTHER = pens(8, 11, 13, "Zed"), pens(11, 7, 20, "Yul")
WORKING = "First 6 * 7 = 42 apples.\nSo the answer is \\boxed{42}."
ODD = {
    "problem": "Größe \u2028 是多少 \x85?",
    "solution": "Erst 2 + 2 = 4.\nAlso 4.",
    "note": [{"a": 1}],
}


def lines_of(client):
    return [json.loads(line) for line in client.lines("GET", "/v1/export")]


def content(client):
    """Less the first line, which holds the namespace and the time."""
    return lines_of(client)[1:]


def database_of(daemon):
    return daemon.env["ROTMEM_DATABASE__URL"]


@pytest.fixture
def copy(daemon, namespace):
    with daemon.client(f"{namespace}-copy") as client:
        yield client


@pytest.fixture
def lived(daemon, client, scripted, namespace):
    """A namespace with every kind of line, and a plan that a rejection revoked."""
    scripted.reply = WORKING
    client.ingest(PENS, "pens.jsonl")
    client.ingest([ODD, PENS[0], PENS[1] | {"solution": "Guess 50 + 1 = 51.", "answer": None}])
    client.solve("How many apples are in 6 bags of 7?", "42")
    client.solve(NEW["problem"], NEW["answer"], "worked")
    client.grow()
    client.feedback(client.solve(NEW["problem"].replace("13", "14")).id, right=False)
    client.solve("A private matter.", store=False)
    client.trial(PENS[2]["problem"], PENS[2]["answer"], "plain", calibrate=True)
    client.grow()
    client.solve("How many pears are in 7 bags of 6?", "42", "plain")
    database = Database(database_of(daemon))
    with database.write(namespace) as session:
        answers.propose(session, "0123abcd", 5, "a * b - c")
        solves.spend(session, 30, 12)
        totals.add_failure(session, "scripted", 5, 7)
    database.close()
    return client


def test_a_namespace_is_restored_whole_and_only_once(daemon, lived, copy, tmp_path):
    file, before = tmp_path / "backup.jsonl", content(lived)
    assert {line["kind"] for line in before} == {*KINDS, "end"}
    traces = [line for line in before if line["kind"] == "trace"]
    assert {line["state"] for line in traces} == {"active", "contradicted"}
    assert any(line["debits"] for line in traces) and any(line["solve_id"] for line in traces)
    assert daemon.json("export", file)["traces"] == len(traces)
    assert file.stat().st_mode & 0o777 == 0o600
    for added in (len(traces), 0):
        result = daemon.json("ingest", file, "--namespace", copy.namespace)
        assert (result["added"], result["duplicates"]) == (added, len(traces) - added)
        assert content(copy) == before
    assert copy.status()["steps"] == lived.status()["steps"]
    assert copy.recall(ODD["problem"]).matches[0].problem == ODD["problem"]
    assert lived.grow()["learned"] == copy.grow()["learned"] == 1
    assert copy.stats()["plans"]["revoked"] == 1
    assert copy.recall(OTHER["problem"]).way != "replay"
    ours, theirs = copy.stats(), lived.stats()
    assert ours | {"edges": 0} == theirs | {"edges": 0}


def test_a_pipe_carries_a_proven_plan_to_another_database(daemon, client, make_daemon):
    client.ingest(PENS)
    other = make_daemon().up()
    other.run("ingest", "-", input=daemon.run("export").stdout)
    other.run("grow")
    assert other.json("solve", NEW["problem"])["way"] == "replay"


def test_an_export_holds_one_namespace_at_one_moment(client, copy):
    copy.ingest([ODD])
    client.ingest(row | {"padding": "x" * 2_000_000} for row in PENS)
    lines = client.lines("GET", "/v1/export")
    next(lines)
    client.ingest([NEW])
    counts = json.loads(list(lines)[-1])["counts"]
    assert counts["trace"] == len(PENS)


def test_a_reader_that_leaves_frees_the_snapshot(daemon, client):
    client.ingest(row | {"padding": "x" * 3_000_000} for row in PENS)
    query = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query ^@ 'FETCH'"
    with psycopg.connect(database_of(daemon), autocommit=True) as connection:
        lines = client.lines("GET", "/v1/export")
        next(lines)
        assert connection.execute(query).rowcount == 1
        lines.close()
        eventually(lambda: not connection.execute(query).rowcount)


def test_losing_the_database_in_mid_export_is_a_transport_error(daemon, client):
    client.ingest(row | {"padding": "x" * 3_000_000} for row in PENS)
    with (
        daemon.http() as http,
        psycopg.connect(database_of(daemon)) as connection,
        http.stream("GET", "/v1/export", params={"namespace": client.namespace}) as reply,
    ):
        connection.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE datname = current_database() AND query ^@ 'FETCH'"""
        )
        with pytest.raises(httpx.RemoteProtocolError):
            reply.read()


def test_a_broken_off_export_leaves_the_old_file(make_daemon, tmp_path):
    class Short(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"rotmem": 1, "kind": "start"}\n')

    file = tmp_path / "out" / "backup.jsonl"
    file.parent.mkdir()
    file.write_text("good")
    with HTTPServer(("127.0.0.1", 0), Short) as proxy:
        threading.Thread(target=proxy.handle_request).start()
        url = f"http://127.0.0.1:{proxy.server_port}"
        done = make_daemon().run("--url", url, "export", file, check=False)
    assert done.returncode and "broke off" in done.stderr
    assert list(file.parent.iterdir()) == [file] and file.read_text() == "good"


def test_a_place_that_cannot_be_written_is_named(daemon, tmp_path):
    for place in (tmp_path, tmp_path / "missing" / "backup.jsonl"):
        done = daemon.run("export", place, check=False)
        assert done.returncode and str(place) in done.stderr


def test_an_old_export_does_not_undo_later_feedback(client, scripted):
    scripted.reply = WORKING
    solved = client.solve("How many apples are in 6 bags of 7?", "42")
    assert client.grow()["learned"] == 1
    old = lines_of(client)
    client.feedback(solved.id, right=False)
    client.grow()
    now = content(client)
    client.ingest(old)
    assert content(client) == now


def test_a_restored_answer_contradicts_what_was_here(client, copy):
    client.ingest([PENS[0]])
    copy.ingest([{"problem": PENS[0]["problem"], "solution": "So 3 * 12 = 36.\n\\boxed{36}"}])
    copy.ingest(lines_of(client))
    assert copy.stats()["states"] == {"active": 1, "contradicted": 1}


def test_a_newer_format_and_a_line_out_of_order_are_refused(client, copy):
    client.solve("Six sevens?", "42")
    client.grow()
    lines = lines_of(client)
    result = copy.ingest(line | {"rotmem": 3} for line in lines)
    assert result["added"] == 0 and len(result["rejected"]) == len(lines)
    assert "upgrade rotmem" in result["rejected"][0]["reason"]
    (orphan,) = copy.ingest(line for line in lines if line["kind"] == "trace")["rejected"]
    assert "in order" in orphan["reason"]


def test_a_damaged_line_is_a_rejected_row(lived, copy):
    odd = [None, "", "\x00\ud800", "é" * 9000, -1, 2**70, 1e999, True, [], [None], {"a": {}}]
    odd.append("0001-01-01T00:00:00+12:00")
    samples = {line["kind"]: line for line in lines_of(lived)}.values()
    damaged = []
    for line in samples:
        for name in line.keys() - {"rotmem"}:
            damaged.append({key: value for key, value in line.items() if key != name})
            for value in odd:
                fresh = {"id": f"x{len(damaged)}"} if "id" in line else {}
                damaged.append(line | fresh | {name: value})
    result = copy.ingest([*damaged, NEW])
    assert len(damaged) / 2 < len(result["rejected"]) < len(damaged)
    assert "failed" not in copy.grow()
    assert copy.recall(NEW["problem"]).way == "replay"
    assert copy.stats()["solves"] and content(copy)[-1]["kind"] == "end"


def test_every_column_is_exported_or_derived(database_url):
    derived = {"namespace", "problem_key", "strong"}
    tables = {"solve": "solves", "trace": "traces", "proposal": "proposals", "spending": "spending"}
    with psycopg.connect(database_url) as connection:
        for kind, table in tables.items():
            columns = {one.name for one in connection.execute(f"TABLE {table}").description}
            missing = columns - derived - KINDS[kind].model_fields.keys()
            assert missing == {"trace": {"problem", "scope"}, "proposal": {"id"}}.get(kind, set())


def test_rows_may_come_bare(daemon, client, namespace):
    with daemon.http() as http:
        one = http.post("/v1/traces", json=PENS[0] | {"namespace": namespace})
        many = http.post("/v1/traces", json=PENS[:3], params={"namespace": namespace})
    assert (one.json()["added"], many.json()["added"], client.status()["traces"]) == (1, 2, 3)


def test_a_cold_copy_of_the_home_folder_is_a_backup(make_daemon, tmp_path):
    first = make_daemon(database__url="").up()
    first.run("ingest", EXAMPLES)
    before = first.run("export").stdout.splitlines()[1:]
    first.down()
    archive, home = tmp_path / "home.tar", tmp_path / "restored"
    home.mkdir(mode=0o700)
    subprocess.run(["tar", "-C", first.home.path, "-cf", archive, "."], check=True)
    subprocess.run(["tar", "-C", home, "-xpf", archive], check=True)
    second = make_daemon(home, database__url="").up()
    after = second.run("export").stdout.splitlines()[1:]
    stated = [
        [row["record"] for row in map(json.loads, lines) if "record" in row]
        for lines in (before, after)
    ]
    assert stated[0] == stated[1] != [] and second.key == first.key
    assert second.json("status")["steps"] > 0


def test_an_export_that_lost_its_end_is_reported(daemon, client):
    client.ingest(PENS)
    *lines, _ = client.lines("GET", "/v1/export")
    done = daemon.run("ingest", "-", input="\n".join(lines), check=False)
    assert done.returncode == 1 and "cut off" in done.stderr
