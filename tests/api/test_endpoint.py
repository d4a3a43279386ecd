"""The OpenAI endpoint through the official package, for requests that get memory."""

import os
import subprocess
import sys
from pathlib import Path

import openai
import pytest

from tests.running import PENS, eventually, pens
from tests.scripted import ANSWER, TOKEN, prompt_text

QUESTION = {"role": "user", "content": "What is 6 times 7?"}
SYSTEM = {"role": "system", "content": "Answer in French."}
NEW = {"role": "user", "content": pens(8, 13, 9, "Ada")["problem"]}
EXAMPLE = Path(__file__).parents[2] / "examples" / "openai_client.py"


def connect(daemon, namespace, key=None):
    return openai.OpenAI(
        base_url=f"{daemon.url}/v1",
        api_key=key or daemon.key,
        default_headers={"X-Rotmem-Namespace": namespace},
        max_retries=0,
    )


def ask(chat, *messages, rotmem=None, **options):
    return chat.chat.completions.create(
        model="any", messages=messages or [QUESTION], extra_body={"rotmem": rotmem}, **options
    )


def text_of(chunks, field="content"):
    return "".join(getattr(c.choices[0].delta, field, None) or "" for c in chunks if c.choices)


@pytest.fixture
def chat(daemon, namespace):
    with connect(daemon, namespace) as chat:
        yield chat


@pytest.fixture
def taught(client):
    client.ingest(PENS)
    client.grow()


def test_models(chat):
    assert [model.id for model in chat.models.list()] == ["scripted"]
    assert chat.models.retrieve("scripted").id == "scripted"
    with pytest.raises(openai.NotFoundError, match="ask for scripted"):
        chat.models.retrieve("some/other")


def test_a_reply_is_a_solve(chat, client):
    reply = ask(chat)
    type(reply).model_validate(reply.to_dict())
    choice = reply.choices[0]
    assert (reply.model, choice.message.content) == ("scripted", ANSWER)
    assert choice.finish_reason == "stop"
    assert reply.usage.completion_tokens == len(TOKEN.findall(ANSWER))
    assert reply.usage.total_tokens > reply.usage.completion_tokens
    outcome = {"way": "plain", "answer": "42", "verdict": "unverified", "recorded": True}
    assert reply.rotmem == outcome
    solve = client.show(reply.id)
    assert (solve["origin"], solve["private"], solve["conditioned"]) == ("endpoint", True, False)
    assert client.feedback(reply.id, answer="42")["verdict"] == "right"
    assert client.grow()["learned"] == 1


@pytest.mark.parametrize("usage", [True, False])
def test_a_stream(chat, client, scripted, usage):
    scripted.reply = 'Say "@" in é.\n' + ANSWER
    chunks = list(
        ask(chat, stream=True, stream_options={"include_usage": usage}, rotmem={"answer": 42})
    )
    for chunk in chunks:
        type(chunk).model_validate(chunk.to_dict())
    assert chunks[0].choices[0].delta.role == "assistant"
    assert text_of(chunks) == scripted.reply and len(chunks) > 10
    assert chunks[-1 - usage].choices[0].finish_reason == "stop"
    assert bool(chunks[-1].usage) == usage and chunks[-1].rotmem["verdict"] == "right"
    [id] = {chunk.id for chunk in chunks}
    assert client.show(id)["text"] == scripted.reply


def test_reasoning_has_both_names(chat, scripted):
    scripted.reply = f"<think>Six sevens.</think>{ANSWER}"
    message, chunks = ask(chat).choices[0].message, list(ask(chat, stream=True))
    for name in ("reasoning", "reasoning_content"):
        assert getattr(message, name) == text_of(chunks, name) == "Six sevens."
    assert message.content == text_of(chunks) == ANSWER


def test_the_prompt_and_options_reach_the_model(chat, scripted):
    options = {"temperature": 0.3, "top_p": 0.5, "seed": 7, "stop": ["END"], "store": False}
    parts = {"role": "user", "content": [{"type": "text", "text": QUESTION["content"]}]}
    idle = {"n": 1, "tools": [], "logprobs": False, "response_format": {"type": "text"}}
    developer = SYSTEM | {"role": "developer"}
    reply = ask(
        chat, developer, parts, rotmem={"way": "plain"}, max_completion_tokens=3, **options, **idle
    )
    [sent] = scripted.requests
    assert sent["messages"] == [SYSTEM, QUESTION] and "rotmem" not in sent
    assert sent.items() >= (options | {"max_completion_tokens": 3}).items()
    assert (reply.choices[0].finish_reason, reply.rotmem["answer"]) == ("length", None)


def test_replay_is_only_where_it_is_faithful(chat, scripted, taught):
    replayed = ask(chat, NEW, max_tokens=100)
    assert (replayed.rotmem["way"], replayed.rotmem["answer"]) == ("replay", "95")
    assert text_of(ask(chat, NEW, stream=True)) == replayed.choices[0].message.content
    assert ask(chat, SYSTEM, NEW, rotmem={"replay": True}).rotmem["way"] == "replay"
    assert not scripted.requests and replayed.usage.total_tokens == 0

    assert ask(chat, SYSTEM, NEW).rotmem["way"] == "worked"
    assert scripted.requests[0]["messages"][0] == SYSTEM
    for options in ({"max_tokens": 5}, {"stop": "="}, {"rotmem": {"replay": False}}):
        assert ask(chat, NEW, **options).rotmem["way"] == "worked"
    *_, last = ask(chat, NEW, max_tokens=5, stream=True)
    assert (last.rotmem["way"], last.choices[0].finish_reason) == ("worked", "length")


def test_the_problem_within_a_conversation(chat, client, scripted, taught):
    earlier = {"role": "assistant", "content": "Shall I solve it?", "reasoning": "Hm."}
    go = {"role": "user", "content": "Yes."}
    reply = ask(chat, NEW, earlier, go, rotmem={"problem": NEW["content"]})
    assert reply.rotmem["way"] == "worked"
    said = [message["content"] for message in scripted.requests[0]["messages"]]
    assert said[2:] == [NEW["content"], earlier["content"], "Yes."]
    solve = client.show(reply.id)
    assert solve["problem"] == NEW["content"] and solve["conditioned"]


def test_no_text_is_kept_or_learned(chat, client):
    reply = ask(chat, rotmem={"answer": "42"}, store=False)
    solve = client.show(reply.id)
    assert solve["verdict"] == "right"
    assert [solve[name] for name in ("problem", "text", "answer", "expected")] == [None] * 4
    assert client.grow()["learned"] == 0 and client.recall(QUESTION["content"]).way == "plain"


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("[", "not a JSON object"),
        ("[" * 100_000, "not a JSON object"),
        ('{"messages": []}', "messages"),
        ('{"messages": [{"role": "user"}], "max_tokens": 0}', "max_tokens"),
        ('{"messages": [{"role": "user"}], "rotmem": {"anser": 1}}', "rotmem.anser"),
        ('{"messages": [{"role": "user"}], "rotmem": {"way": "best"}}', "rotmem.way"),
        ('{"messages": [{"role": "user"}], "rotmem": {"namespace": "b"}}', "two namespaces"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_request(daemon, body, fault):
    reply = daemon.http().post("/v1/chat/completions?namespace=a", content=body)
    assert reply.status_code == 400 and fault in reply.json()["error"]["message"]


def test_odd_characters(daemon, namespace):
    body = r'{"messages": [{"role": "user", "content": "1\u0000 + \ud800 2"}]}'
    reply = daemon.http().post(f"/v1/chat/completions?namespace={namespace}", content=body)
    assert reply.json()["rotmem"]["recorded"]


@pytest.mark.parametrize("stream", [False, True])
def test_failures_before_the_first_chunk_are_http_errors(chat, scripted, stream):
    with pytest.raises(openai.BadRequestError, match="maximum context length"):
        ask(chat, {"role": "user", "content": "!" * 40_000}, stream=stream)
    scripted.fault = "error"
    with pytest.raises(openai.InternalServerError, match="scripted failure"):
        ask(chat, stream=stream)


@pytest.mark.parametrize("choices", [1, 2], ids=["memory", "bypass"])
def test_a_stream_that_breaks_ends_in_an_error(chat, client, scripted, choices):
    scripted.fault, scripted.delay = "midstream", 0.01
    with pytest.raises(openai.APIError, match="mid-answer"):
        list(ask(chat, stream=True, n=choices))
    assert client.stats()["solves"] == 0


@pytest.mark.parametrize("choices", [1, 2], ids=["memory", "bypass"])
def test_a_leaving_client_ends_the_generation(chat, scripted, choices):
    scripted.reply, scripted.delay = "word " * 5000, 0.05
    with ask(chat, stream=True, n=choices) as stream:
        next(stream)
    eventually(lambda: scripted.cancelled == 1)
    with pytest.raises(openai.APITimeoutError):
        ask(chat, n=choices, timeout=2)
    eventually(lambda: scripted.cancelled == len(scripted.requests))


def test_namespaces_that_opt_in_and_the_example(make_daemon, scripted):
    opted = {"endpoint__learn_in": ["open"], "endpoint__replay_in": ["open"]}
    opted["endpoint__share_in"] = ["open"]
    daemon = make_daemon(learning__interval_seconds=0.2, **opted).up()
    chat = connect(daemon, "open")
    first = ask(chat, SYSTEM, QUESTION, rotmem={"answer": "42"})
    assert not daemon.client("open").show(first.id)["private"]
    assert ask(chat, SYSTEM, QUESTION).rotmem["way"] == "replay"

    def baker(request):
        words = prompt_text(request).split()[::-1]
        sold, each, trays = [int(word) for word in words if word.isdigit()][:3]
        made = trays * each
        return f"{trays} * {each} = {made}\n{made} - {sold} = {made - sold}\n#### {made - sold}"

    scripted.reply = baker
    env = os.environ | {"OPENAI_BASE_URL": f"{daemon.url}/v1", "OPENAI_API_KEY": daemon.key}
    table = subprocess.check_output([sys.executable, EXAMPLE, "--pause=2"], env=env, text=True)
    rows = [line.split() for line in table.splitlines()[1:]]
    assert (rows[0][1], rows[-1][1]) == ("plain", "replay") and "worked" in {row[1] for row in rows}
    assert {row[2] for row in rows} == {"right"}
