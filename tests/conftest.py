"""One real Postgres and one daemon for the whole run. A test gets a namespace or a database."""

import os
import secrets

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from rotmem.store.database import Database
from rotmem.store.embedded import EmbeddedPostgres
from tests.running import Daemon
from tests.scripted import ANSWER, ScriptedModel

QUIET = {"solving__control": False, "learning__interval_seconds": 3600}
"""Settings under which nothing happens by chance or by the clock."""
PATIENT = {"solving__recall_seconds": 60, "grading__seconds": 60}


def pytest_configure():
    """The developer's own settings must not reach a test."""
    for name in list(os.environ):
        if name.startswith("ROTMEM_") and not name.startswith("ROTMEM_TEST_"):
            del os.environ[name]


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pg")
    server = EmbeddedPostgres(folder / "postgres", folder / "postgres.log")
    server.start()
    with psycopg.connect(server.url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE migrated")
    Database(make_conninfo(server.url, dbname="migrated")).migrate()
    yield server
    server.stop()


def new_database(postgres, template="migrated"):
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return make_conninfo(postgres.url, dbname=name)


@pytest.fixture
def database_url(postgres):
    return new_database(postgres)


@pytest.fixture(scope="session")
def model_server():
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def scripted(model_server):
    """The model server of every daemon here, as good as new."""
    model_server.reply, model_server.delay, model_server.fault = ANSWER, 0, None
    model_server.logprob, model_server.raw = -0.001, None
    model_server.requests.clear()
    model_server.peak = model_server.cancelled = 0
    return model_server


@pytest.fixture(scope="session")
def shared_daemon(tmp_path_factory, postgres, model_server):
    settings = {"database__url": new_database(postgres), "model__url": model_server.url}
    with Daemon(tmp_path_factory.mktemp("home"), **QUIET, **PATIENT, **settings) as running:
        yield running


@pytest.fixture
def namespace():
    return f"n{secrets.token_hex(6)}"


@pytest.fixture
def daemon(shared_daemon, scripted, namespace):
    """Its commands run in the test's namespace."""
    shared_daemon.set(namespace=namespace)
    return shared_daemon


@pytest.fixture
def client(daemon, namespace):
    with daemon.client(namespace) as client:
        yield client


@pytest.fixture
def make_daemon(tmp_path, scripted, database_url):
    """Makes daemons that are not yet up. They share a database; `database__url=""` embeds one."""
    made = []

    def make(home=None, **settings):
        usual = QUIET | PATIENT | {"database__url": database_url, "model__url": scripted.url}
        made.append(Daemon(home or tmp_path / f"home{len(made)}", **usual | settings))
        return made[-1]

    yield make
    for one in made:
        one.down()
