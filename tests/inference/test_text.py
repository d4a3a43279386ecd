import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotmem.domain import Delta, Finish, Usage
from rotmem.errors import ModelDown, ModelRefused, PromptTooLong, ServerReply
from rotmem.inference.escape import escape
from rotmem.inference.splitter import Splitter
from rotmem.inference.stops import Stops
from rotmem.inference.template import Template
from rotmem.inference.wire.faults import failure
from rotmem.inference.wire.reading import read_events
from tests.scripted import real_template

SEEN = Template(seen=True, tags=frozenset())
seeded = settings(derandomize=True, deadline=None, max_examples=150)
fragments = st.lists(st.sampled_from(["<think>", "</think>", "<", "</th", "ink>", "a", " ", "\n"]))


def split(pieces, reason="stop", **how):
    splitter = Splitter(**how)
    deltas = [*(splitter.feed(Delta(piece)) for piece in pieces), splitter.flush(reason)]
    return "".join(d.thinking for d in deltas if d), "".join(d.text for d in deltas if d)


@pytest.mark.parametrize(
    ("written", "how", "expected"),
    [
        ("\n<think>a<b</think>\n\n4", {"opened": False}, ("a<b", "4")),
        ("a</think>4", {"opened": True}, ("a", "4")),
        ("<think>a</think>4", {"opened": True}, ("a", "4")),
        ("Write <think>x</think>", {"opened": False}, ("", "Write <think>x</think>")),
        ("<th", {"opened": False}, ("", "<th")),
        ("it is 4", {"opened": True}, ("it is 4", "it is 4")),
        ("maybe 4 <", {"opened": True, "reason": "length"}, ("maybe 4 <", "")),
        ("maybe 4 <", {"opened": True, "thinks": False, "reason": "length"}, ("", "maybe 4 <")),
        ("12</think>34", {"opened": True, "thinks": False}, ("", "12\n34")),
    ],
)
def test_thinking_is_separated_from_the_answer(written, how, expected):
    assert split([written], **how) == split(written, **how) == expected


@seeded
@given(fragments, st.booleans(), st.booleans())
def test_the_split_does_not_depend_on_where_chunks_end(pieces, opened, thinks):
    how = {"opened": opened, "thinks": thinks}
    whole = "".join(pieces)
    assert split(pieces, **how) == split([whole], **how) == split(whole, **how)


@seeded
@given(st.lists(st.text("ab", max_size=3)), st.text("ab", min_size=1, max_size=4))
def test_text_ends_before_a_stop_string(pieces, stop):
    stops = Stops([stop])
    passed = "".join(stops.feed(piece) for piece in pieces if not stops.reached)
    assert passed + stops.held == "".join(pieces).partition(stop)[0]


@pytest.mark.parametrize(
    "name",
    ["qwen3", "deepseek_r1_distill", "llama3_1", "mistral_nemo", "gemma3", "gemma4", "gptoss"],
)
def test_the_control_strings_of_real_templates_stay_text(name):
    pattern = r"<[|｜][^<>\s]+>|<\w+\|>|</?think>|<\w+_of_\w+>|\[/?[A-Z_]{4,}\]"
    controls = set(re.findall(pattern, real_template(name)))
    assert controls
    for control in controls:
        escaped = escape(f"<{control}>", SEEN)
        assert control not in escaped
        assert escaped.replace("\u200b", "") == f"<{control}>"


@pytest.mark.parametrize(
    "text",
    ["a<b|c>d", "<p>x <s>y</s><br/></p>", "0<|x|<1, |y|>2", "<a|b> <0|H|0>", "[A] [0,1]", "f <| x"],
)
def test_ordinary_text_is_unharmed(text):
    assert escape(text, SEEN) == text


def test_html_is_escaped_where_the_template_uses_it_or_is_unknown():
    for template in (Template(seen=True, tags=frozenset({"s"})), Template()):
        assert not re.search("</?s>", escape("<s>x</s>", template))


def test_a_lone_surrogate_is_replaced():
    assert escape("ä\ud800中", SEEN) == "ä?中"


@pytest.mark.parametrize("unit", ["<", "<|", "<|" + "a" * 70, "[", "<" + "a" * 70])
def test_escaping_a_megabyte_is_quick(unit):
    began = time.process_time()
    escape(unit * (10**6 // len(unit)), SEEN)
    assert time.process_time() - began < 2


async def events_of(*chunks):
    async def source():
        for chunk in chunks:
            yield chunk

    return [event async for event in read_events(source(), {})]


@pytest.mark.anyio
async def test_a_stream_may_be_cut_at_any_byte():
    stream = (
        ': ping\r\n\r\ndata:{"choices":[{"delta":{"content":null,"reasoning":"中"}}]}\r\n\r\n'
        'data: {"choices":[{"delta":{"content":"ä\u2028"},"finish_reason":"stop"}]}\n\n'
        'data: {"choices":[],"usage":{"prompt_tokens":3,"completion_tokens":2}}\n\ndata: [DONE]\n\n'
    ).encode()
    expected = [Delta(thinking="中"), Delta("ä\u2028"), Finish("stop", Usage(3, 2))]
    assert await events_of(*(bytes([byte]) for byte in stream)) == expected


@pytest.mark.anyio
@pytest.mark.parametrize(
    "data",
    [
        b'{"error": {"message": "engine\\ndead"}}',
        b'{"choices": [{"delta": {}, "finish_reason": "error"}]}',
        b'{"choices": [{"delta": {"content": "half"}}]}',
        b"<html>",
        b"[1]",
    ],
)
async def test_a_failure_inside_a_stream_is_model_down(data):
    with pytest.raises(ModelDown, match=r"^[^\n]+$"):
        await events_of(b"data: " + data + b"\n\n")


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (400, b'{"error": {"message": "The maximum context length is 9"}}', PromptTooLong),
        (400, b'{"message": "top_p must be in (0, 1]"}', ModelRefused),
        (429, b"slow down", ModelDown),
        (502, b"<html>\n\xff</html>", ModelDown),
    ],
)
def test_error_replies_are_told_apart(status, body, kind):
    assert type(failure(ServerReply(status, body, "", {}))) is kind
