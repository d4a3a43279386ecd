"""`rotmem doctor`, with the daemon up and down."""

import asyncio
import json
import shutil

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from rotmem import doctor
from rotmem.config import DatabaseSettings, Settings
from rotmem.home import Home
from rotmem.inference import Gpu
from tests.conftest import new_database
from tests.running import free_port
from tests.scripted import ScriptedModel, real_template


def examine(daemon, *options):
    done = daemon.run(*options, "doctor", "--json", check=False)
    report = json.loads(done.stdout)
    assert report["ok"] == (done.returncode == 0)
    return report["ok"], {check["name"]: check for check in report["checks"]}


def test_a_running_daemon_is_asked(daemon, scripted):
    ok, checks = examine(daemon)
    assert ok and " ".join(checks) == "daemon database pgvector embedder model prefill disk gpu"
    assert checks["database"]["detail"].startswith("Postgres 18")
    assert "384 dimensions" in checks["embedder"]["detail"]
    assert "<think>" in scripted.requests[-1]["prompt"]


def test_a_model_that_lists_itself_but_cannot_generate_fails(daemon, scripted):
    scripted.fault = "error"
    ok, checks = examine(daemon)
    assert not ok and checks["model"]["state"] == "failed"


def test_a_daemon_elsewhere_is_asked_too(daemon, make_daemon):
    elsewhere = make_daemon(key=daemon.key)
    ok, checks = examine(elsewhere, "--url", daemon.url)
    assert ok and "pgvector" in checks and "disk" not in checks


def test_with_no_daemon_nothing_is_started_or_made(make_daemon):
    down = make_daemon(database__url="")
    ok, checks = examine(down)
    assert ok and "rotmem up" in checks["daemon"]["detail"]
    assert {checks[name]["state"] for name in ("database", "pgvector", "model")} == {"ok"}
    assert not down.home.path.exists()


def test_each_failure_names_its_remedy_and_no_password(make_daemon, tmp_path):
    (tmp_path / "file").touch()
    broken = make_daemon(
        tmp_path / "file" / "home",
        database__url=make_conninfo(host=str(tmp_path), user="ada", password="hunter2"),
        model__url=f"http://127.0.0.1:{free_port()}/v1",
    )
    done = broken.run("doctor", check=False)
    failed = [line for line in done.stdout.splitlines() if line.startswith("failed")]
    remedies = ("database.url", "model.url", "ROTMEM_HOME")
    assert all(remedy in line for line, remedy in zip(failed, remedies, strict=True))
    assert done.returncode and "hunter2" not in done.stdout + done.stderr


def test_an_external_database_is_looked_at(database_url):
    postgres, vector = doctor._database(
        doctor._inspect_database(DatabaseSettings(url=database_url))
    )
    assert (postgres.state, vector.state) == ("ok", "ok") and vector.detail.startswith("0.")


@pytest.mark.parametrize(
    ("setup", "remedy"),
    [
        ("SELECT", "as an administrator"),
        ("CREATE SCHEMA apart; CREATE EXTENSION vector SCHEMA apart", "search_path"),
    ],
)
def test_a_database_that_up_would_refuse_fails(postgres, make_daemon, namespace, setup, remedy):
    url = new_database(postgres, "template0")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE ROLE {namespace} LOGIN; {setup}")
        connection.execute(f"ALTER DATABASE {connection.info.dbname} OWNER TO {namespace}")
    daemon = make_daemon(database__url=make_conninfo(url, user=namespace))
    ok, checks = examine(daemon)
    assert not ok and remedy in checks["database"]["detail"]
    assert remedy in daemon.run("up", check=False).stderr


def test_a_taken_port_fails(daemon, make_daemon):
    other = make_daemon()
    other.set(server__port=daemon.port)
    ok, checks = examine(other)
    assert not ok and "server.port" in checks["daemon"]["detail"]


@pytest.mark.parametrize(("vllm", "state"), [(True, "ok"), (False, "warning")])
def test_prefill_is_tried_on_the_server(tmp_path, vllm, state):
    with ScriptedModel(template=real_template("qwen3"), vllm=vllm) as model:
        settings = Settings(model={"url": model.url})
        served, prefill = asyncio.run(doctor._try_model(settings, Home(tmp_path)))
    assert (served.state, prefill.state) == ("ok", state)
    assert ("/v1/completions" in model.paths) == vllm


@pytest.mark.parametrize(("free", "state"), [(2**20, "failed"), (2**30, "warning"), (2**33, "ok")])
def test_free_space(tmp_path, monkeypatch, free, state):
    usage = shutil.disk_usage(tmp_path)._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert doctor._disk(Home(tmp_path)).state == state


@pytest.mark.parametrize(
    ("free", "vllm", "state", "words"),
    [
        (20_000, True, "ok", "20,000"),
        (900, True, "failed", "stop"),
        (20_000, False, "warning", "pip"),
    ],
)
def test_the_gpu(monkeypatch, free, vllm, state, words):
    monkeypatch.setattr(doctor, "gpus", lambda: [Gpu("A card", free, 24_000)])
    monkeypatch.setattr(doctor, "find_spec", lambda _: vllm)
    check = doctor._gpu(Settings(), served=False, running=False)
    assert check.state == state and words in check.detail
