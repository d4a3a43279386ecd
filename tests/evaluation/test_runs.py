import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rotmem.errors import BadInput, RotmemError
from rotmem.evaluation import questions
from rotmem.evaluation.runs import Run
from rotmem.evaluation.trials import Asking
from tests.running import PENS, eventually, free_port, pens
from tests.scripted import prompt_text

PAPER = Path(__file__).parents[2] / "scripts" / "paper"
NEW = [pens(boxes, boxes + 7, 3 * boxes + 1) for boxes in range(8, 14)]


class Notes:
    def __init__(self):
        self.expected, self.warnings = 0, []
        self.warn = self.warnings.append

    def expect(self, count):
        self.expected += count

    def advance(self, failed):
        pass


def run(client, limit=None, seed=0):
    return Run(client, Notes(), Asking(seed, 200, None, 3), 8, limit, {})


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def logged(folder):
    return [json.loads(line) for line in (folder / "trials.jsonl").read_text().splitlines()]


@pytest.fixture
def file(tmp_path):
    return write(tmp_path / "new.jsonl", NEW)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def taught(client):
    client.ingest(PENS)
    client.grow()
    return client


def test_the_order_is_seeded_and_bad_rows_are_named(tmp_path):
    file = write(tmp_path / "q.jsonl", [*NEW, {"problem": "What has no answer?"}])
    one, same, other = (questions.read(file, {}, seed) for seed in (0, 0, 1))
    assert one == same and one.digest == other.digest and one.shuffled != other.shuffled
    assert len(one.shuffled) == 6 and one.rejected[0].startswith("row 7")


def test_the_command_compares_ways_and_resumes(daemon, taught, scripted, file, out):
    before = taught.status()
    run(taught, limit=2).compare(file, {}, out, ["plain,auto"])
    scripted.requests.clear()
    done = daemon.run("eval", file, "--out", out, "--max-tokens", 200, "--way", "plain,auto,cot-sc")
    assert len(scripted.requests) == 4 + 6 * 3
    assert len(logged(out)) == 18
    ways = json.loads((out / "report.json").read_text())["ways"]
    assert (ways["auto"]["right"], ways["auto"]["mix"]["replay"]["share"]) == (6, 1)
    assert ways["cot-sc"]["against_plain"]["output_tokens"]["relative"]["value"] == 2
    assert "auto: replay" in done.stdout and "| auto | 6 |" in (out / "report.md").read_text()
    assert (out / "accuracy.png").read_bytes().startswith(b"\x89PNG")
    assert taught.status() == before and taught.stats()["solves"] == 0
    assert daemon.json("eval", "--out", out)["ways"] == ways


def test_a_failure_is_reported_and_tried_again(client, scripted, file, out):
    scripted.fault = "error"
    report = run(client, limit=2).compare(file, {}, out, ["plain"])
    assert report["ways"]["plain"] == {"n": 0, "failed": 2}
    scripted.fault = None
    report = run(client, limit=2).compare(file, {}, out, ["plain"])
    assert report["ways"]["plain"]["n"] == 2 and not report["failures"]


def test_a_changed_file_is_refused_and_a_changed_memory_is_named(client, file, out):
    run(client, limit=1).compare(file, {}, out, ["plain"])
    client.ingest(PENS[:1])
    later = run(client, limit=2)
    later.compare(file, {}, out, ["plain"])
    assert "traces 0 to 1" in later.watcher.warnings[0]
    with pytest.raises(BadInput, match="questions was"):
        run(client).compare(write(Path(file), NEW[1:]), {}, out, ["plain"])


def test_ctrl_c_does_not_wait_for_the_model(daemon, scripted, file, out):
    scripted.fault = "stall"
    command = [sys.executable, "-m", "rotmem", "eval", file, "--out", out, "--concurrency", "4"]
    with subprocess.Popen(
        command,
        env=daemon.env,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            eventually(lambda: scripted.active == 4, 120)
            process.send_signal(signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    eventually(lambda: not scripted.active)
    assert process.returncode and not logged(out) and scripted.peak == 4


def test_options_of_another_kind_of_run_are_refused(daemon, file):
    done = daemon.run("eval", file, "--stream", "--way", "rag", check=False)
    assert done.returncode and "--way has no use with --stream" in done.stderr


def test_a_stream_learns_resumes_and_erases_its_namespace(daemon, client, scripted, tmp_path, out):
    rows = PENS + NEW
    file = write(tmp_path / "stream.jsonl", rows)

    def reply(request):
        if len(scripted.requests) == 4:
            scripted.fault = "error"
        row = max(rows, key=lambda row: prompt_text(request).rfind(row["problem"]))
        return f"{row['solution']}\nThe answer is \\boxed{{{row['answer']}}}."

    scripted.reply = reply
    with pytest.raises(RotmemError, match="Round 2 is not whole"):
        run(client).stream(file, {}, out, 4, True)
    scripted.fault = None
    report = run(client).stream(file, {}, out, 4, True)
    total = report["stream"]["total"]
    assert (total["n"], total["auto"]["accuracy"]["value"]) == (14, 1)
    assert total["replayed"] > 0 and total["against_plain"]["output_tokens"]["value"] < 0
    assert {one["solve"]["way"] for one in logged(out) if one.get("round") == 1} == {"plain"}
    assert (out / "learning.png").exists() and client.stats()["solves"] == 0
    with daemon.client(report["scratch"]) as scratch:
        assert scratch.stats()["solves"] == scratch.status()["traces"] == 0


def test_calibration_counts_a_trace_once(client, scripted, tmp_path, monkeypatch):
    monkeypatch.setenv("ROTMEM_HOME", str(tmp_path))

    def scored():
        return {one["way"]: one["labelled"] for one in client.stats()["comparisons"]}

    client.ingest(PENS[:3])
    report = run(client).calibrate(None)
    (log,) = tmp_path.rglob("calibration/*/trials.jsonl")
    assert "interns" not in log.read_text() and "orders" not in log.read_text()
    assert set(report["situations"]["close"]) == {"plain", "worked", "guided"}
    trials = [json.loads(line) for line in log.read_text().splitlines()[1:]]
    shown = {
        client.show(trial["solve"]["id"])["way"] for trial in trials if trial["way"] != "plain"
    }
    assert shown == {"adapt", "worked", "guided"}
    again = run(client, seed=1)
    again.calibrate(None)
    assert scored() == {"worked": 3, "guided": 3} and not again.watcher.expected

    client.call("DELETE", "/v1/namespace")
    client.ingest(PENS[:3])
    run(client).calibrate(None)
    assert scored() == {"worked": 3, "guided": 3}


def test_the_paper_script_runs_every_way_on_multiple_choice(scripted, tmp_path, out):
    write(tmp_path / "template_library.json", PENS)
    with (tmp_path / "gpqa_diamond.csv").open("w", newline="") as sheet:
        header = ["Question", "Correct Answer", *(f"Incorrect Answer {n}" for n in (1, 2, 3))]
        row = ["Which metal is liquid in a warm room?", "mercury", "iron", "tin", "zinc"]
        csv.writer(sheet).writerows([header, row])
    scripted.reply = "It is \\boxed{mercury}."
    env = {k: v for k, v in os.environ.items() if not k.startswith("ROTMEM_")} | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ROTMEM_MODEL__URL": scripted.url,
        "ROTMEM_SERVER__PORT": str(free_port()),
    }
    command = [PAPER, tmp_path, out, scripted.name, "--max-tokens", "50"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    ways = json.loads((out / "scripted/gpqa_diamond/report.json").read_text())["ways"]
    assert [way["right"] for way in ways.values()] == [1] * 9
    assert not (out / "home/daemon.json").exists()
