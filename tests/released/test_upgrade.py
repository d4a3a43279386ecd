"""What release 0.1.0 stored opens whole. It wrote both files here, from one memory."""

import gzip
import json
from pathlib import Path

import psycopg
import pytest

from tests.conftest import new_database
from tests.running import PENS, pens
from tests.safety.teaching import chat

HERE = Path(__file__).parent
OLD = [json.loads(line) for line in (HERE / "export-1.jsonl").read_text("utf-8").splitlines()]
CARD = {"problem": "How much credit is left on my card?", "user": "bob"}


@pytest.fixture(params=["database", "export"])
def upgraded(request, make_daemon, postgres):
    if request.param == "export":
        daemon = make_daemon().up()
        daemon.run("ingest", HERE / "export-1.jsonl")
    else:
        url = new_database(postgres, "template0")
        with psycopg.connect(url) as connection:
            connection.execute(gzip.decompress((HERE / "database-0001.sql.gz").read_bytes()))
        daemon = make_daemon(database__url=url).up()
    assert "failed" not in daemon.client().grow()
    return daemon


def test_all_is_there_and_is_learned_by_the_new_rules(upgraded):
    client = upgraded.client()
    new = {line.get("id"): line for line in map(json.loads, client.lines("GET", "/v1/export"))}
    for line in (line for line in OLD if "id" in line):
        kept = {k: v for k, v in line.items() if k not in ("rotmem", "answer", "conditioned")}
        assert new[line["id"]].items() >= kept.items()
    assert client.status()["steps"] > 0 and client.stats()["recurrence"]["by_method"] >= 14

    # The numbers that were misread from SQL are gone, with the plan that they proved.
    queries = [line for line in new.values() if "invoices" in json.dumps(line)]
    assert len(queries) == 12 and all(line["answer"].startswith("SELECT") for line in queries)
    query = client.recall("Write SQL that lists the invoices of client 30.").replay
    assert query.text == "SELECT * FROM invoices WHERE client_id = 30;"
    for problem in (
        "A shopper in Hungary buys a lamp for €200 net. What is the price with VAT?",
        "What is 13 times 13?",
    ):
        assert client.recall(problem).replay is None
    fresh = pens(11, 7, 20, "Yul")
    assert client.solve(fresh["problem"]).text == fresh["solution"]
    assert client.solve("What is  the capital of Peru?").answer == "Lima"
    assert client.ingest(PENS, "pens")["added"] == 0

    # Whose traffic it was is not known, so it serves only where callers are pooled.
    assert chat(upgraded, "default", CARD)["rotmem"]["way"] == "plain"
    upgraded.down()
    upgraded.set(endpoint__share_in=["default"])
    assert chat(upgraded.up(), "default", CARD)["rotmem"]["answer"] == "740"
