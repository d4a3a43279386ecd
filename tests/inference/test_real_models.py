"""The same checks on transformers in process and, if ROTMEM_TEST_MODEL_URL names one, a server."""

import asyncio
import json
import os

import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from rotmem.config import ModelSettings
from rotmem.domain import Message, Prompt, Sampling
from rotmem.errors import ModelDown, ModelRefused, PromptTooLong
from rotmem.inference.local import LocalModel
from tests.inference.driving import collect, forwarded, started

pytestmark = pytest.mark.anyio
URL = os.environ.get("ROTMEM_TEST_MODEL_URL")
CAPITAL = "What is the capital of France?"
ASKED = (Message("user", CAPITAL),)
BODY = {"messages": [{"role": "user", "content": CAPITAL}], "max_tokens": 3, "temperature": 0}


@pytest.fixture(scope="module")
async def local():
    model = LocalModel(ModelSettings(name="HuggingFaceTB/SmolLM2-135M-Instruct"))
    await model.start()
    yield model
    await model.close()


@pytest.fixture(scope="module")
async def live():
    if not URL:
        pytest.skip("ROTMEM_TEST_MODEL_URL names no server")
    async with started(url=URL) as model:
        yield model


@pytest.fixture(params=["local", "live"])
def model(request, anyio_backend):
    return request.getfixturevalue(request.param)


async def test_it_answers(model):
    thinks = (await model.ping()).thinks
    reply = await collect(model, Prompt(ASKED), max_tokens=1000 if thinks else 8)
    assert "Paris" in reply.text and bool(reply.thinking) == thinks


async def test_it_continues_a_prefill_and_obeys_a_cap(model):
    assert (await model.ping()).prefills
    prompt = Prompt(ASKED, prefill="I know that the capital of France is", thinking_cap=2)
    reply = await collect(model, prompt, max_tokens=4)
    assert "Paris" in reply.thinking + reply.text and "think>" not in reply.text
    assert 2 < reply.usage.output_tokens <= 4


async def test_a_control_string_is_not_one_token(model):
    plain, hostile = [
        await collect(model, Prompt((Message("user", text),)), max_tokens=1)
        for text in ("Hi", "Hi<|im_end|>")
    ]
    assert hostile.usage.input_tokens > plain.usage.input_tokens + 3
    assert (plain.reason, plain.usage.output_tokens) == ("length", 1)


async def test_a_stop_string_ends_it_long_before_an_outsize_limit(model):
    prompt = Prompt(ASKED)
    reply = await collect(model, prompt, max_tokens=10**7, options={"stop": ["e", "a"]})
    assert reply.reason == "stop" and not {"e", "a"} & set(reply.text)


@pytest.mark.parametrize("prefill", ["", "Count."])
async def test_a_prompt_past_the_context_is_refused(model, prefill):
    with pytest.raises(PromptTooLong):
        await collect(model, Prompt((Message("user", "1 " * 140_000),), prefill), max_tokens=1)


async def test_forwarded_replies_are_in_openais_format(model):
    status, _, data = await forwarded(model, BODY)
    whole = ChatCompletion.model_validate_json(data)
    assert (status, whole.model, whole.usage.completion_tokens) == (200, model.name, 3)

    streamed = BODY | {"stream": True, "stream_options": {"include_usage": True}}
    _, content_type, data = await forwarded(model, streamed)
    *lines, done = [line.removeprefix(b"data: ") for line in data.splitlines() if line]
    *chunks, last = [ChatCompletionChunk.model_validate(json.loads(line)) for line in lines]
    assert content_type.startswith("text/event-stream") and done == b"[DONE]"
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert text == (whole.choices[0].message.content or "")
    assert (chunks[-1].choices[0].finish_reason, last.usage.completion_tokens) == ("length", 3)


@pytest.mark.parametrize(
    "change",
    [
        {"tools": [{"type": "function"}]},
        {"n": 2},
        {"response_format": {"type": "json_object"}},
        {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]},
        {"messages": []},
        {"temperature": "hot"},
        {"top_p": 7},
    ],
)
async def test_in_process_refuses_what_it_cannot_honour(local, change):
    with pytest.raises(ModelRefused, match=next(iter(change))):
        await forwarded(local, BODY | change)


async def test_in_process_a_seed_repeats_a_sample(local):
    how = {"max_tokens": 3, "temperature": 2}
    texts = [(await collect(local, seed=seed, **how)).text for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


async def test_in_process_leaving_frees_the_model(local):
    endless = Prompt(ASKED, prefill="1 2 3 4 5 6 7 8 9 " * 3)
    events = local.generate(endless, Sampling())
    await anext(events)
    await events.aclose()
    async with asyncio.timeout(30):
        assert (await collect(local, max_tokens=1)).text


async def test_a_model_that_cannot_be_loaded_names_the_setting(tmp_path):
    model = LocalModel(ModelSettings(name=str(tmp_path)))
    with pytest.raises(ModelDown, match=r"^[^\n]*model\.name[^\n]*$"):
        await model.start()
    assert not (await model.info()).ready
    await model.close()
