"""/metrics as Prometheus reads it, and the daemon with its database down."""

import psycopg
from prometheus_client.parser import text_string_to_metric_families

from rotmem.store.embedded import EmbeddedPostgres
from tests.scripted import ANSWER, TOKEN

CHAT = {"messages": [{"role": "user", "content": "What is 6 times 7?"}]}


def scrape(http, **params):
    """A function that sums the samples of a name that have the given labels."""
    reply = http.get("/metrics", params=params).raise_for_status()
    samples = [s for family in text_string_to_metric_families(reply.text) for s in family.samples]
    return lambda name, **labels: sum(
        s.value
        for s in samples
        if s.name == f"rotmem_{name}" and labels.items() <= s.labels.items()
    )


def test_solves_tokens_latencies_and_backlog(daemon, client, namespace):
    http = daemon.http()
    client.solve("What is 6 times 7?", "42")
    client.solve("What is 6 times 7?")
    client.solve("What is 6 times 8?", "48")
    http.post("/v1/chat/completions", json=CHAT | {"n": 2}, params={"namespace": namespace})
    total = scrape(http, namespace=namespace)
    assert total("solves_total") == 4
    for way, verdict in [
        ("plain", "right"), ("plain", "wrong"), ("replay", "unverified"), ("bypass", "unverified"),
    ]:  # fmt: skip
        assert total("solves_total", way=way, verdict=verdict) == 1
    assert total("tokens_total", direction="output") == 3 * len(TOKEN.findall(ANSWER))
    assert total("tokens_total", direction="input") == client.stats()["input_tokens"]
    assert total("solve_seconds_count", phase="total") == 4
    assert total("solve_seconds_count", phase="first_token") == 2
    assert total("backlog") == client.status()["pending"] >= 2
    client.grow()
    everything = scrape(http)
    assert everything("backlog", namespace=namespace) == 0
    assert everything("database_up") == everything("model_up") == 1


def test_failed_and_set_aside_work(make_daemon, database_url):
    daemon = make_daemon(learning__interval_seconds=3600).up()
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("ALTER TABLE traces ADD CHECK (solve_id IS NULL)")
    client = daemon.client()
    client.solve("What is 6 times 7?", "42")
    failed = client.grow()["failed"]
    total = scrape(daemon.http())
    assert total("job_failures_total", kind="learn") == failed >= 3
    assert (total("set_aside", kind="learn"), total("backlog", kind="learn")) == (1, 0)


def test_with_postgres_down(make_daemon, tmp_path):
    postgres = EmbeddedPostgres(tmp_path / "postgres", tmp_path / "postgres.log")
    postgres.start()
    try:
        keys = [{"key": "a" * 16, "namespace": "app"}]
        daemon = make_daemon(database__url=postgres.url, server__keys=keys).up()
        daemon.client("app").solve("What is 6 times 7?", "42")
        app, owner = daemon.http("a" * 16), daemon.http()
        assert app.post("/v1/chat/completions", json=CHAT).json()["rotmem"]["way"] == "replay"
    finally:
        postgres.stop()

    assert daemon.http("b" * 16).post("/v1/chat/completions", json=CHAT).status_code == 401
    assert app.post("/v1/chat/completions?namespace=other", json=CHAT).status_code == 403
    reply = app.post("/v1/chat/completions", json=CHAT).json()
    assert reply["choices"][0]["message"]["content"] == ANSWER
    assert (reply["rotmem"]["way"], reply["rotmem"]["recorded"]) == ("plain", False)
    streamed = app.post("/v1/chat/completions", json=CHAT | {"stream": True}).text
    assert streamed.endswith('"recorded": false}}\n\ndata: [DONE]\n\n')
    passed = app.post("/v1/chat/completions", json=CHAT | {"n": 2})
    assert passed.is_success and passed.headers["X-Rotmem-Recorded"] == "false"
    assert app.get("/v1/models").is_success
    health = owner.get("/health").json()
    assert (health["status"], health["database"]) == ("degraded", "down")
    total = scrape(owner)
    assert (total("database_up"), total("model_up"), total("unrecorded_solves_total")) == (0, 1, 3)
