"""What memory cannot serve faithfully passes through unchanged."""

import json
from collections import Counter

import httpx
import pytest

from rotmem.domain import MAX_PROBLEM_CHARS, Usage
from rotmem.inference.wire.reading import summary
from tests.scripted import ANSWER, TOKEN

USER = {"role": "user", "content": "What is 6 times 7?"}
ASSISTANT = {"role": "assistant", "content": "It is"}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
TOOL = {"type": "function", "function": {"name": "times"}}
CASES = [
    ("tools", {"tools": [TOOL, {"type": "web_search"}]}),
    ("tools", {"messages": [USER, ASSISTANT, {"role": "tool", "content": "42"}]}),
    ("format", {"response_format": {"type": "structural_tag"}}),
    ("format", {"guided_choice": ["41", "42"]}),
    ("format", {"structured_outputs": {"regex": "[0-9]+"}}),
    ("choices", {"n": 2}),
    ("logprobs", {"logprobs": True}),
    ("logprobs", {"prompt_logprobs": 0}),
    ("conversation", {"messages": [USER, ASSISTANT, USER]}),
    ("conversation", {"messages": [USER, {"role": "system", "content": "Be brief."}]}),
    ("prefill", {"messages": [USER, ASSISTANT]}),
    ("size", {"messages": [USER | {"content": "a" * (MAX_PROBLEM_CHARS + 1)}]}),
    ("size", {"messages": [USER | {"content": " "}]}),
    ("option", {"logit_bias": {"7": -100}}),
    ("option", {"a_field_of_next_year": False}),
    ("option", {"messages": [USER | {"name": "Ada"}]}),
    ("media", {"modalities": ["text", "audio"]}),
]


@pytest.fixture
def post(daemon, namespace):
    with daemon.http() as http:
        extras = {"rotmem": {"namespace": namespace}}
        yield lambda body: http.post("/v1/chat/completions", json=body | extras)


def test_each_is_forwarded_unchanged_and_counted(post, client, scripted):
    for reason, fields in CASES:
        body = {"model": "scripted", "messages": [USER]} | fields
        reply = post(body)
        assert (reply.status_code, reply.headers["X-Rotmem-Bypass"]) == (200, reason), fields
        assert scripted.requests[-1] == body and reply.headers["X-Rotmem-Recorded"] == "true"
    stats = client.stats()
    assert stats["bypasses"] == Counter(reason for reason, _ in CASES) and not stats["ways"]
    assert stats["output_tokens"] == len(CASES) * len(TOKEN.findall(ANSWER))


def test_an_image_passes_through(post, scripted):
    messages = [USER | {"content": [{"type": "text", "text": "What is this?"}, IMAGE]}]
    assert post({"messages": messages}).headers["X-Rotmem-Bypass"] == "media"
    assert scripted.requests[0]["messages"] == messages


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({}, None),
        ({"stream": True, "stream_options": {"include_usage": True}}, None),
        ({"stream": True}, "error"),
        ({"max_tokens": 10**6}, None),
    ],
)
def test_the_reply_is_the_servers_own(post, client, scripted, fields, fault):
    scripted.fault = fault
    body = {"model": "scripted", "messages": [USER], "n": 2} | fields
    direct = httpx.post(f"{scripted.url}/chat/completions", json=body, trust_env=False)
    scripted.requests.clear()  # its ids count requests
    reply = post(body)
    assert (reply.status_code, reply.content) == (direct.status_code, direct.content)
    assert reply.headers["Content-Type"] == direct.headers["Content-Type"]
    served, stats = reply.is_success, client.stats()
    assert (stats["solves"], stats["output_tokens"]) == (
        served,
        served * len(TOKEN.findall(ANSWER)),
    )


def test_what_is_read_of_a_reply():
    id = "chatcmpl-0123456789abcdef"
    last = {"id": id, "choices": [{"finish_reason": "tool_calls"}], "usage": None}
    usage = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 4}}
    parts = [b'off": 1}', b"[]", json.dumps(last).encode(), json.dumps(usage).encode(), b"[DONE]"]
    assert summary(parts) == (id, "stop", Usage(3, 4))
    assert summary([b'{"id": "chatcmpl-7"}'])[0] is None
