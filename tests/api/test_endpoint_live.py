"""The official package, through a daemon, against the server that ROTMEM_TEST_MODEL_URL names."""

import os

import openai
import pytest

from tests.conftest import PATIENT, QUIET, new_database
from tests.running import Daemon

URL = os.environ.get("ROTMEM_TEST_MODEL_URL")
pytestmark = pytest.mark.skipif(not URL, reason="ROTMEM_TEST_MODEL_URL names no server")

CAPITAL = {"role": "user", "content": "What is the capital of France?"}
SYSTEM = {"role": "system", "content": "You answer in one short sentence."}


@pytest.fixture(scope="module")
def chat(tmp_path_factory, postgres):
    settings = {"database__url": new_database(postgres), "model__url": URL}
    with Daemon(tmp_path_factory.mktemp("home"), **QUIET, **PATIENT, **settings) as daemon:
        yield openai.OpenAI(base_url=f"{daemon.url}/v1", api_key=daemon.key, max_retries=0)


def ask(chat, messages=(CAPITAL,), max_tokens=12, extra=None, **options):
    return chat.chat.completions.create(
        model=chat.models.list().data[0].id,
        messages=messages,
        max_tokens=max_tokens,
        temperature=0,
        extra_body={"chat_template_kwargs": {"enable_thinking": False}} | (extra or {}),
        **options,
    )


def judge(chat, reply):
    return chat.post(f"/solves/{reply.id}/feedback", body={"right": False}, cast_to=object)


def test_a_stream_under_a_system_prompt(chat):
    chunks = list(ask(chat, [SYSTEM, CAPITAL], stream=True, stream_options={"include_usage": True}))
    assert "Paris" in "".join(chunk.choices[0].delta.content or "" for chunk in chunks[:-1])
    assert chunks[-2].choices[0].finish_reason == "stop"
    assert chunks[-1].usage.prompt_tokens > 10 and chunks[-1].rotmem["recorded"]
    assert judge(chat, chunks[0])["verdict"] == "wrong"


def test_a_limit_and_a_stop_string(chat):
    cut = ask(chat, max_tokens=2)
    assert (cut.choices[0].finish_reason, cut.usage.completion_tokens) == ("length", 2)
    stopped = ask(chat, stop=["Paris"]).choices[0]
    assert stopped.finish_reason == "stop" and "Paris" not in stopped.message.content


def test_a_bypass_takes_feedback_by_the_servers_id(chat):
    reply = ask(chat, max_tokens=2, n=2, logprobs=True, extra={"temperature": 0.5})
    assert [len(choice.logprobs.content) for choice in reply.choices] == [2, 2]
    *_, last = ask(chat, max_tokens=2, logprobs=True, stream=True)
    assert judge(chat, reply)["verdict"] == judge(chat, last)["verdict"] == "wrong"


@pytest.mark.parametrize("options", [{}, {"stream": True}, {"logprobs": True}])
def test_the_servers_refusal_is_the_same_through_rotmem(chat, options):
    refusals = []
    for client in chat, openai.OpenAI(base_url=URL, api_key="none"):
        with pytest.raises(openai.BadRequestError) as refused:
            ask(client, [{"role": "user", "content": "1 " * 20_000}], None, **options)
        refusals.append(refused.value.body)
    assert refusals[0] == refusals[1]
