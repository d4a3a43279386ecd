"""What a key may do, and that nothing crosses namespaces."""

import json
import re

import httpx
import pytest

from tests.conftest import PATIENT, QUIET, new_database
from tests.running import PENS, Daemon, pens
from tests.scripted import prompt_text

# The namespace `private` is taught. `ours` has keys of both scopes, and `app` a solving one.
FULL, SOLVE, APP = "full" * 4, "solve" * 4, "app" * 6
KEYS = [
    {"key": FULL, "namespace": "ours", "scope": "all"},
    {"key": SOLVE, "namespace": "ours"},
    {"key": APP, "namespace": "app"},
]
NEW = pens(8, 13, 9)["problem"]
CHAT = {"messages": [{"role": "user", "content": NEW}]}
OPENAI = {
    f"/v1/{name}"
    for name in ("chat/completions", "responses", "messages", "completions", "embeddings")
}
SOLVING = OPENAI | {"/v1/solve", "/v1/models", "/v1/models/{name}"}
PAGES = [
    ("GET", "/"),
    ("GET", "/dashboard/show/{id}"),
    ("GET", "/dashboard/list/{kind}"),
    ("POST", "/dashboard/forget/{id}"),
]
BODIES = {
    "/v1/solve": {"problem": NEW},
    "/v1/recall": {"problem": NEW},
    "/v1/trial": {"problem": NEW},
    "/v1/chat/completions": CHAT,
    "/v1/messages": CHAT,
    "/v1/responses": {"input": NEW},
    "/v1/completions": {"prompt": NEW},
    "/v1/embeddings": {"input": NEW},
    "/v1/solves/{id}/feedback": {"right": False},
    "/v1/traces": {"traces": PENS[:1]},
    "/v1/forget": {"source": "api"},
    "/v1/reembed": {"model": "sentence-transformers/all-MiniLM-L6-v2"},
}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory, postgres, model_server):
    settings = {
        "database__url": new_database(postgres),
        "model__url": model_server.url,
        "server__keys": KEYS,
        "endpoint__learn_in": ["app"],
    }
    with Daemon(tmp_path_factory.mktemp("home"), **QUIET, **PATIENT, **settings) as daemon:
        for name in ("private", "app"):
            daemon.client(name).ingest(PENS)
            daemon.client(name).grow()
        yield daemon


@pytest.fixture(scope="module")
def private_ids(keyed):
    """A solve, a trace and a family."""
    owner = keyed.client("private")
    solve = owner.solve(NEW, "95")
    return [solve.id, owner.recall(NEW).matches[0].trace_id, owner.stats()["families"][0]["id"]]


@pytest.fixture
def routes(keyed, scripted):
    """From the API's own description, so that a new route is tested too."""
    paths = keyed.http().get("/openapi.json").json()["paths"]
    found = [(method.upper(), path) for path in paths for method in paths[path]]
    return [route for route in found + PAGES if route[1] != "/health"]


def call(http, method, path, body=None, **options):
    body = BODIES.get(path) if body is None else body
    path = path.replace("{kind}", "solves")
    return http.request(method, re.sub(r"{\w+}", "scripted", path), json=body, **options)


def test_every_route_wants_a_key(keyed, routes):
    for http in (keyed.http(FULL[:-1]), httpx.Client(base_url=keyed.url, trust_env=False)):
        assert {call(http, *route).status_code for route in routes} == {401}


def test_a_solving_key_only_solves(keyed, routes):
    http = keyed.http(APP)
    for method, path in routes:
        assert call(http, method, path).status_code == (200 if path in SOLVING else 403), path
    solved = http.post("/v1/solve", json={"problem": NEW, "way": "worked"}).json()
    assert (solved["way"], solved["steps"]) == ("worked", [])


def test_a_solving_key_does_not_teach(keyed, scripted):
    http, owner = keyed.http(APP), keyed.client("app")
    for path, body in [
        ("/v1/solve", {"problem": NEW, "answer": "1"}),
        ("/v1/chat/completions", CHAT | {"rotmem": {"answer": "1"}}),
        ("/v1/chat/completions", CHAT | {"rotmem": {"answer": 0}, "n": 2}),
    ]:
        assert http.post(path, json=body).status_code == 403
    id = http.post("/v1/chat/completions", json=CHAT).json()["id"]
    assert owner.show(id)["private"]  # although its namespace has opted in


def test_a_bound_key_cannot_name_another_namespace(keyed, routes, scripted):
    http = keyed.http(FULL)
    for method, path in routes:
        if path.startswith("/v1/models"):  # they hold nothing of a namespace
            continue
        tries = [
            {"params": {"namespace": "private"}},
            {"headers": {"X-Rotmem-Namespace": "private"}},
        ]
        if path in BODIES:
            named = {"namespace": "private"}
            tries.append({"body": BODIES[path] | ({"rotmem": named} if path in OPENAI else named)})
        for options in tries:
            assert call(http, method, path, **options).status_code == 403, (path, options)
    assert call(http, "POST", "/v1/reembed").status_code == 403
    assert not scripted.requests


def test_no_id_crosses(keyed, private_ids):
    http = keyed.http(FULL)
    for id in private_ids:
        for reply in (
            http.get(f"/v1/show/{id}"),
            http.get(f"/dashboard/show/{id}"),
            http.post(f"/v1/solves/{id}/feedback", json={"right": False}),
        ):
            assert reply.status_code == 404, reply.url
        assert not http.post("/v1/forget", json={"id": id}).is_success
        assert "pens" not in http.get("/", params={"solve": id}).text
    assert http.post("/v1/forget", json={"source": "api"}).status_code == 404
    assert http.delete("/v1/namespace?namespace=ours").is_success
    assert [keyed.client("private").show(id)["id"] for id in private_ids] == private_ids


@pytest.mark.parametrize("way", ["auto", "replay", "worked", "guided", "rot", "rag", "random"])
def test_no_recall_or_replay_crosses(keyed, scripted, way):
    http, problem = keyed.http(FULL), PENS[0]["problem"]
    asked = {"problem": problem, "way": way}
    assert not http.post("/v1/trial", json=asked | {"problem": NEW}).json()["steps"]
    if way not in ("rag", "random"):  # baselines, which only a trial takes
        recalled = http.post("/v1/recall", json=asked).json()
        assert (recalled["matches"], recalled["steps"], recalled["replay"]) == ([], [], None)
        assert http.post("/v1/solve", json=asked).json()["way"] == "plain"
        chat = keyed.http(SOLVE).post("/v1/chat/completions", json=CHAT | {"rotmem": {"way": way}})
        assert chat.json()["rotmem"]["way"] == "plain"
    assert {prompt_text(request) for request in scripted.requests} <= {problem, NEW}


def test_no_figure_or_export_crosses(keyed, private_ids):
    http = keyed.http(FULL)
    http.delete("/v1/namespace?namespace=ours")
    stats, status = http.get("/v1/stats").json(), http.get("/v1/status").json()
    assert not any(stats[name] for name in ("traces", "solves", "families", "sources", "days"))
    assert not any(status[name] for name in ("traces", "steps", "edges", "pending"))
    assert http.get("/v1/traces/sample").json() == []
    assert not any(http.get("/v1/recurrence").json().values())
    assert not any(http.post("/v1/grow").json().values())
    for path in ("/v1/export", "/"):
        assert "pens" in keyed.http().get(path, params={"namespace": "private"}).text
        assert not re.search("pens|private", http.get(path).raise_for_status().text)

    http.post("/v1/solve", json={"problem": "What is 6 times 7?"})
    series = [line for line in http.get("/metrics").text.splitlines() if not line.startswith("#")]
    assert series and all('namespace="ours"' in line for line in series)
    assert 'namespace="private"' in keyed.http().get("/metrics").text


def test_restoring_an_export_stays_in_the_keys_namespace(keyed, private_ids):
    http, owner = keyed.http(FULL), keyed.client("private")
    rows = [json.loads(line) for line in owner.lines("GET", "/v1/export")]
    before = owner.stats()
    assert http.post("/v1/traces", json={"traces": rows}).json()["added"] >= len(PENS)
    assert http.delete("/v1/namespace?namespace=ours").is_success
    assert owner.stats() == before
