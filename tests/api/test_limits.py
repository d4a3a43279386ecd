"""At each limit the input is served; past it the refusal is clear and costs no generation."""

import http.client
from concurrent.futures import ThreadPoolExecutor

import pytest

from rotmem.api.bodies import MAX_ROWS
from rotmem.domain import (
    MAX_NESTING,
    MAX_PROBLEM_CHARS,
    MAX_REQUEST_BYTES,
    MAX_STEPS,
    MAX_TRACE_CHARS,
)
from tests.running import PENS, eventually

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def api(daemon, namespace):
    with daemon.http() as api:
        api.params = {"namespace": namespace}
        yield api


def message(reply, status):
    assert reply.status_code == status, reply.text
    return reply.json()["error"]["message"]


def nested(levels):
    return [nested(levels - 1)] if levels else 1


def test_a_large_request_is_refused_before_it_is_sent(daemon):
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=60)
    headers = {"Authorization": f"Bearer {daemon.key}", "Content-Length": MAX_REQUEST_BYTES + 1}
    connection.request("POST", "/v1/traces", headers=headers)
    reply = connection.getresponse()
    assert reply.status == 413 and b"32 MiB" in reply.read()
    connection.close()


@pytest.mark.parametrize("path", ["/v1/traces", "/v1/chat/completions"])
def test_a_large_request_of_unstated_size_is_refused(api, path):
    pieces = (b" " * 2**20 for _ in range(MAX_REQUEST_BYTES // 2**20 + 1))
    assert "32 MiB" in message(api.post(path, content=pieces, headers=JSON), 413)


@pytest.mark.parametrize("path", ["/v1/solve", "/v1/recall"])
def test_the_length_of_a_problem(api, scripted, path):
    longest = "Add them. " * (MAX_PROBLEM_CHARS // 10)
    assert "50,000" in message(api.post(path, json={"problem": longest + "?"}), 413)
    assert not scripted.requests
    assert api.post(path, json={"problem": longest}).status_code == 200


def test_the_rows_of_a_request(api):
    rows = [PENS[0]] * (MAX_ROWS + 1)
    for body in (rows, {"traces": rows}):
        assert "10,000" in message(api.post("/v1/traces", json=body), 413)


def test_a_row_past_a_limit_is_rejected_and_the_rest_go_in(client):
    steps = [f"Add {n} to the total." for n in range(MAX_STEPS + 1)]
    past = {
        MAX_PROBLEM_CHARS: PENS[0] | {"problem": "x" * (MAX_PROBLEM_CHARS + 1)},
        MAX_TRACE_CHARS: PENS[0] | {"solution": "x" * (MAX_TRACE_CHARS + 1)},
        MAX_STEPS: {"problem": "Sum them.", "steps": steps},
        MAX_NESTING: PENS[0] | {"note": nested(MAX_NESTING + 1)},
    }
    within = [
        {"problem": "Sum them.", "steps": steps[1:]},
        PENS[0] | {"note": nested(MAX_NESTING - 1)},
    ]
    result = client.ingest([*past.values(), *within])
    assert result["added"] == len(within)
    for limit, rejected in zip(past, result["rejected"], strict=True):
        assert f"{limit:,}" in rejected["reason"]


@pytest.mark.parametrize("path", ["/v1/traces", "/v1/solve", "/v1/chat/completions"])
@pytest.mark.parametrize("levels", [300, 900, 100_000])
def test_deep_nesting_is_no_server_error(api, path, levels):
    deep = "[" * levels + "]" * levels
    reply = api.post(path, content=f'{{"problem": {deep}, "messages": {deep}}}', headers=JSON)
    if reply.status_code == 200:
        assert "nested" in reply.json()["rejected"][0]["reason"]
    else:
        assert reply.status_code in (400, 422) and reply.json()["error"]["message"]


def test_a_full_queue_refuses_while_the_others_still_wait(make_daemon, scripted):
    daemon = make_daemon(solving__max_queued=2).up()
    question = {"problem": "What is 6 times 7?"}
    chat = {"model": "scripted", "messages": [{"role": "user", "content": question["problem"]}]}
    scripted.fault = "stall"
    with daemon.http() as api, ThreadPoolExecutor() as pool:
        waiting = [pool.submit(api.post, "/v1/solve", json=question) for _ in range(2)]
        eventually(lambda: scripted.active == 2)
        refusals = [
            api.post("/v1/solve", json=question),
            api.post("/v1/solve", json=question | {"stream": True}),
            api.post("/v1/chat/completions", json=chat),
        ]
        scripted.fault = None
        for reply in refusals:
            assert "solving.max_queued" in message(reply, 429) and reply.headers["Retry-After"]
        assert [one.result().status_code for one in waiting] == [200, 200]
        assert api.post("/v1/solve", json=question).status_code == 200
