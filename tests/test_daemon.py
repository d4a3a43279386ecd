"""Starting, stopping and storage, through the real command."""

import socket
import stat
import subprocess
import sys
import tomllib
from itertools import pairwise
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest

from rotmem.config import Settings, load
from rotmem.errors import BadInput, RotmemError
from rotmem.store.database import Database
from tests.conftest import new_database
from tests.running import EXAMPLES, PENS, eventually, pens

CONFIG = Path(__file__).parents[1] / "config.toml"


def one_line(done, *words):
    assert done.returncode != 0
    assert len(done.stderr.strip().splitlines()) == 1, done.stderr
    assert all(word in done.stderr for word in words), done.stderr


@pytest.mark.parametrize("folder", ["my home", "a very, very long name " * 5])
def test_memory_outlives_a_stop_and_a_kill(make_daemon, tmp_path, folder):
    tmp_path.chmod(0o700)
    daemon = make_daemon(tmp_path / folder, database__url="")
    assert "scripted" in daemon.run("up").stdout
    daemon.run("ingest", EXAMPLES)
    sizes = {name: daemon.json("status")[name] for name in ("traces", "steps", "edges")}
    assert sizes["traces"] == 40 and sizes["edges"] > sizes["steps"] > 40
    for stop in (daemon.down, daemon.kill):
        children = psutil.Process(daemon.home.occupant()).children(recursive=True)
        stop()
        eventually(lambda: not any(map(is_alive, children)))  # noqa: B023
        daemon.up()
        assert sizes.items() <= daemon.json("status").items()
    for path in (tmp_path, daemon.home.path, daemon.home.postgres, daemon.home.path / "api_key"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_only_health_is_open(daemon):
    with httpx.Client(base_url=daemon.url, trust_env=False) as anonymous:
        assert anonymous.get("/health").json()["status"] == "ok"
        for path in ("/v1/status", "/openapi.json", "/metrics", "/nowhere"):
            assert anonymous.get(path).status_code == 401
    with daemon.http("a wrong key") as stranger, daemon.http() as owner:
        assert stranger.get("/v1/status").status_code == 401
        assert "/v1/solve" in owner.get("/openapi.json").json()["paths"]


def test_what_stops_a_start_is_one_line(make_daemon):
    daemon = make_daemon()
    one_line(daemon.run("status", check=False), "rotmem up")
    with socket.create_server(("127.0.0.1", daemon.port)):
        one_line(daemon.run("up", check=False), str(daemon.port), "server.port")
    daemon.set(graph__max_stepz=3)
    one_line(daemon.run("up", check=False), "graph.max_stepz", "no such setting")


def test_a_newer_database_is_refused_untouched(make_daemon, database_url):
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
        one_line(make_daemon().run("up", check=False), "9999", "upgrade rotmem")
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [("9999",)]
        assert connection.execute("SELECT * FROM embedder").fetchall() == []


def test_an_old_pgvector_is_refused_unless_allowed(database_url):
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("UPDATE pg_extension SET extversion = '0.8.1' WHERE extname = 'vector'")
    with pytest.raises(RotmemError, match="allow_old_pgvector"):
        Database(database_url).migrate()
    Database(database_url).migrate(allow_old_pgvector=True)


def test_migrations_take_turns(postgres):
    url = new_database(postgres, "template0")
    code = "import sys; from rotmem.store.database import Database; Database(sys.argv[1]).migrate()"
    running = [subprocess.Popen([sys.executable, "-c", code, url]) for _ in range(3)]
    assert [one.wait() for one in running] == [0, 0, 0]
    assert Database(url).versions()["pgvector"]


def test_every_key_begins_with_the_namespace(database_url):
    with psycopg.connect(database_url) as connection:
        others = connection.execute(
            """SELECT conrelid::regclass::text FROM pg_constraint
            JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
            WHERE contype IN ('p', 'u', 'f') AND connamespace = 'public'::regnamespace
              AND attname <> 'namespace'"""
        )
        assert {name for (name,) in others} == {"alembic_version", "derivation", "embedder"}


def test_reembed_survives_a_kill_and_another_embedder_is_refused(make_daemon):
    other = "sentence-transformers/all-MiniLM-L12-v2"
    daemon = make_daemon().up()
    daemon.run("ingest", EXAMPLES)
    daemon.client("second").ingest(PENS)
    before = daemon.json("status")
    daemon.down()
    daemon.set(embedding__model=other)
    one_line(daemon.run("up", check=False), before["embedder"], other, "rotmem reembed")
    serving = subprocess.Popen(
        [sys.executable, "-m", "rotmem", "serve", "--reembed"], env=daemon.env
    )
    eventually(daemon.home.address, 600)
    daemon.kill()
    serving.wait()
    daemon.run("reembed")
    after = daemon.json("status")
    assert (after["embedder"], after["steps"]) == (other, before["steps"])
    assert daemon.client("second").recall(pens(8, 11, 13)["problem"]).closeness == "close"


def test_help_imports_nothing_heavy():
    code = "import sys, rotmem.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert not {"torch", "numpy", "pydantic", "httpx", "rich", "fastapi"} & set(loaded.split())


def test_config_toml_shows_every_default_with_a_comment():
    lines = CONFIG.read_text().splitlines()
    assert tomllib.loads(CONFIG.read_text()) == Settings().model_dump(mode="json")
    for above, line in pairwise(lines):
        assert not line[:1].isalpha() or above.startswith("#"), line


def test_the_environment_wins_over_the_file(monkeypatch, tmp_path):
    path = tmp_path / "config.toml"
    path.write_bytes(b"\xef\xbb\xbf[server]\r\nport = 1234\r\ndrain_seconds = 5\r\n")
    monkeypatch.setenv("ROTMEM_SERVER__PORT", "4321")
    monkeypatch.setenv("ROTMEM_LOG__LEVEL", "DEBUG")
    assert load(path).log.level == "debug"
    server = load(path).server
    assert (server.port, server.drain_seconds) == (4321, 5)
    monkeypatch.setenv("ROTMEM_SEVER__PORT", "1")
    with pytest.raises(BadInput, match="ROTMEM_SEVER__PORT"):
        load(path)
