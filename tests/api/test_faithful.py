"""In front of servers that are not vLLM."""

import asyncio
import json

import pytest
from aiohttp import web

from rotmem.domain import Prompt
from rotmem.errors import ModelDown
from tests.inference.driving import QUESTION, ask, collect, started
from tests.running import PENS, pens
from tests.scripted import ANSWER, ScriptedModel, prompt_text, real_template

SAID = "6 * 7 = 42. The answer is 42."


def stream(*deltas, finish="stop", **last):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    chunks += [{"choices": [{"delta": {}, "finish_reason": finish}], **last}] if finish else []
    text = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    return lambda _: web.Response(text=text, content_type="text/event-stream")


def refuse(field):
    error = {"error": {"message": "Unsupported parameter", "param": field}}
    return lambda body: web.json_response(error, status=400) if field in body else None


@pytest.fixture
def post(daemon, namespace, client):
    def send(content="What is 6 times 7?", **fields):
        body = {"model": "m", "messages": [{"role": "user", "content": content}]} | fields
        return http.post(f"/v1/chat/completions?namespace={namespace}", json=body)

    with daemon.http() as http:
        yield send


@pytest.mark.parametrize("more", [{}, {"stream": True}, {"logprobs": True}])
@pytest.mark.parametrize("status", [400, 402, 403, 429])
def test_a_refusal_arrives_as_it_was_sent(post, scripted, status, more):
    body = {"error": {"message": "Slow down.", "code": "their_own_code"}}
    headers = {"Retry-After": "30", "OpenAI-Organization": "ours"}
    scripted.raw = lambda _: web.json_response(body, status=status, headers=headers)
    reply = post(**more)
    assert (reply.status_code, reply.json(), reply.headers["Retry-After"]) == (status, body, "30")
    assert "OpenAI-Organization" not in reply.headers and len(scripted.requests) == 1


@pytest.mark.parametrize("finish", ["eos", "eos_token", "STOP", "end_turn"])
def test_every_name_for_a_finished_answer(post, scripted, finish):
    scripted.raw = stream({"content": SAID}, finish=finish)
    reply = post(rotmem={"answer": "42"}).json()
    assert (reply["rotmem"]["verdict"], reply["choices"][0]["finish_reason"]) == ("right", finish)


@pytest.mark.parametrize("finish", [None, "abort", "insufficient_system_resource"])
def test_a_broken_call_has_no_verdict_and_its_tokens_count(daemon, client, post, scripted, finish):
    scripted.raw = stream(*[{"content": "so "}] * 200, finish=finish)
    assert post(rotmem={"answer": "42"}).status_code == 502
    stats = client.stats()
    assert (stats["solves"], stats["failed_calls"], stats["output_tokens"]) == (0, 1, 200)
    with daemon.http() as http:
        metrics = http.get("/metrics", params={"namespace": client.namespace}).text
    assert f'namespace="{client.namespace}",way="failed"}} 200' in metrics


@pytest.mark.parametrize(
    ("deltas", "thinking"),
    [
        ([{"reasoning_content": SAID}], SAID),
        (
            [
                {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]},
                {"content": [{"type": "text", "text": SAID}]},
            ],
            "Hm",
        ),
    ],
)
def test_an_answer_is_found_wherever_it_is(post, scripted, deltas, thinking):
    scripted.raw = stream(*deltas)
    message = post().json()["choices"][0]["message"]
    assert (message["content"], message["reasoning"]) == (SAID, thinking)


def test_what_rotmem_does_not_read_goes_through(post, scripted, client):
    usage = {"prompt_tokens": 9, "completion_tokens": 20, "total_tokens": 309}
    usage["completion_tokens_details"] = {"reasoning_tokens": 280}
    notes = [{"type": "url_citation"}]
    deltas = {"refusal": "I will "}, {"refusal": "not.", "annotations": notes}
    scripted.raw = stream(*deltas, usage=usage, system_fingerprint="fp")
    reply = post(max_completion_tokens=500).json()
    assert scripted.requests[-1]["max_completion_tokens"] == 500
    assert (reply["usage"], reply["system_fingerprint"]) == (usage, "fp")
    said = {"role": "assistant", "content": None, "refusal": "I will not.", "annotations": notes}
    assert reply["choices"][0]["message"] == said
    assert client.stats()["output_tokens"] == 300
    streamed = post(stream=True, stream_options={"include_usage": True}).text
    assert '"refusal": "I will "' in streamed and '"reasoning_tokens": 280' in streamed


@pytest.mark.parametrize("status", [400, 403, 500])
@pytest.mark.parametrize("way", ["auto", "worked", "guided"])
def test_what_fails_with_memory_is_sent_again_without(post, scripted, client, status, way):
    client.ingest(PENS[:2])
    client.grow()
    problem = pens(8, 11, 20)["problem"]
    failing = web.json_response
    scripted.raw = lambda b: None if prompt_text(b) == problem else failing({}, status=status)
    reply = post(problem, rotmem={"way": way}).json()
    assert (reply["rotmem"]["way"], reply["choices"][0]["message"]["content"]) == ("plain", ANSWER)


@pytest.mark.parametrize("field", ["max_tokens", "stream", "stream_options", "temperature"])
def test_a_field_of_our_own_that_is_refused_is_refused_once(field):
    async def twice():
        async with started(url=server.url) as model:
            return [await collect(model, max_tokens=50) for _ in range(2)]

    with ScriptedModel() as server:
        server.raw = refuse(field)
        assert [reply.text for reply in asyncio.run(twice())] == [ANSWER] * 2
    assert [field in body for body in server.requests] == [True, False, False]
    assert 50 in server.requests[-1].values()


def test_a_field_of_the_callers_is_not_dropped(post, scripted):
    scripted.raw = refuse("temperature")
    assert post(temperature=0.5).json()["error"]["param"] == "temperature"


def test_keep_alives_alone_are_a_stall():
    async def comments():
        while True:
            yield b": keep-alive\n\n"
            await asyncio.sleep(0.05)

    with ScriptedModel() as server, pytest.raises(ModelDown, match="stall_seconds"):
        server.raw = lambda _: web.Response(body=comments(), content_type="text/event-stream")
        ask(server.url, settings={"stall_seconds": 0.4})


@pytest.mark.parametrize("status", [401, 405, 500])
def test_a_named_model_needs_no_list(status):
    with ScriptedModel(vllm=False) as server:
        server.listing = status
        assert ask(server.url, settings={"name": "scripted"}).text == ANSWER


def test_the_model_does_not_change_by_itself_and_one_fault_does_not_end_its_thinking():
    async def watch():
        async with started(url=server.url) as model:
            server.name, server.others, server.tokenizing = "newer", ["first"], 200
            return await model.ping()

    with ScriptedModel(name="nomic-embed-text", template=real_template("qwen3")) as server:
        server.others, server.tokenizing = ["first"], 503
        info = asyncio.run(watch())
    assert (info.name, info.thinks) == ("first", True)


def test_gpt_oss_thinks_without_a_block():
    with ScriptedModel(template=real_template("gptoss")) as server:
        ask(server.url, Prompt(QUESTION, thinks=False))
    assert server.requests[-1]["reasoning_effort"] == "low"


def test_a_hosted_server_gets_the_messages_as_they_were_sent(make_daemon):
    part = {"type": "text", "text": "Be kind.", "cache_control": {"type": "ephemeral"}}
    messages = [{"role": "developer", "content": [part]}, {"role": "user", "content": "Why?"}]
    with (
        ScriptedModel(vllm=False) as server,
        make_daemon(model__url=server.url).up().http() as http,
    ):
        assert http.post("/v1/chat/completions", json={"messages": messages}).json()["rotmem"]
    assert server.requests[-1]["messages"] == messages
