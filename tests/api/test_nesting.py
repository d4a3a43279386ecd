"""Python's JSON parser goes far deeper than the code that walks its result can."""

import pytest

from tests.running import PENS

pytestmark = pytest.mark.parametrize("levels", [2_000, 10_000])

ASKED = '"messages": [{"role": "user", "content": "How many?"}]'
TOOL = '{"type": "function", "function": {"name": "f", "parameters": {"default": DEEP}}}'
CALL = '{"id": "1", "type": "function", "function": {"name": "f", "arguments": "DEEP"}}'
SCHEMA = '{"type": "json_schema", "json_schema": {"name": "s", "schema": {"const": DEEP}}}'
REQUESTS = {
    "an unknown field": ("chat/completions", f'{{{ASKED}, "other": DEEP}}'),
    "content": ("chat/completions", '{"messages": [{"role": "user", "content": DEEP}]}'),
    "a tool": ("chat/completions", f'{{{ASKED}, "tools": [{TOOL}]}}'),
    "a schema": ("chat/completions", f'{{{ASKED}, "response_format": {SCHEMA}}}'),
    "a call": (
        "chat/completions",
        f'{{"messages": [{{"role": "assistant", "tool_calls": [{CALL}]}}]}}',
    ),
    "a response": ("responses", '{"input": "How many?", "metadata": {"a": DEEP}}'),
    "a forwarded request": ("embeddings", '{"input": DEEP}'),
    "a problem": ("solve", '{"problem": DEEP}'),
}


def deep(levels):
    return "[" * levels + "1" + "]" * levels


@pytest.mark.parametrize("place", REQUESTS)
def test_a_deep_request_is_no_server_error(daemon, namespace, place, levels):
    path, body = REQUESTS[place]
    headers = {"X-Rotmem-Namespace": namespace, "Content-Type": "application/json"}
    with daemon.http() as http:
        reply = http.post(
            f"/v1/{path}", content=body.replace("DEEP", deep(levels)), headers=headers
        )
    assert reply.status_code < 500, reply.text


def test_a_deep_reply_is_delivered_and_learning_goes_on(daemon, client, scripted, levels):
    scripted.reply = f'{{"a": {deep(levels)}}}'
    solve = client.solve("Give the tree as JSON.", answer='{"a": [2]}')
    assert solve.text == scripted.reply and solve.verdict != "right"
    client.feedback(solve.id, right=True)
    client.ingest([PENS[0], {"problem": "Draw a tree.", "solution": scripted.reply}])
    daemon.run("grow")
    assert client.recall(PENS[1]["problem"]).matches
