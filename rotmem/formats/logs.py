"""A call as LiteLLM or Langfuse logs it, or a request to the Responses API with its reply.

Its context is the one that the endpoint would find in the same request.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from rotmem.domain import ToolCall
from rotmem.errors import BadInput
from rotmem.formats.chats import is_chat, reply_of
from rotmem.formats.columns import unpacked
from rotmem.shape import Shape, calls_as_text, is_readable

Json = dict[str, Any]

_REQUESTS = ("proxy_server_request", "responses_create_params", "request", "body", "input")
_OPTIONS = ("model_parameters", "modelParameters")
_REPLIES = ("response", "output")
_PRIVATE = ("api_key", "requester_ip_address", "user", "end_user", "user_id", "userId")
_OTHER_OBSERVATIONS = (
    "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL",
)  # fmt: skip
_ITEMS = ("message", "reasoning", "function_call")
_TEXT_PARTS = ("text", "input_text")


class Unusable(Exception):
    """Logs hold many calls that are no solved problem, which is not an error."""


class Call(NamedTuple):
    cells: Json
    context: str | None


def is_log(row: Mapping[str, Any]) -> bool:
    reply = unpacked(row.get("response"))
    reply = reply.get("body", reply) if isinstance(reply, dict) else None
    traced = "input" in row and not row.keys().isdisjoint(["traceId", "trace_id", "projectId"])
    return (
        traced
        or not row.keys().isdisjoint(["call_type", *_REQUESTS[:2]])
        or ("input" in row and row.get("type") in ("GENERATION", *_OTHER_OBSERVATIONS))
        or (isinstance(reply, dict) and reply.get("object") == "response")
    )


def call(row: Mapping[str, Any]) -> Call:
    """As a row with `messages` and a `response`, and without what identifies its caller."""
    if row.get("status") == "failure" or row.get("level") == "ERROR":
        raise Unusable("the call failed")
    if row.get("type") in _OTHER_OBSERVATIONS or "embedding" in str(row.get("call_type")):
        raise Unusable("it is not a call to a chat model")
    try:
        request = _request(row)
        told, question = _asked(request)
        samples = _samples(unpacked(next((row[name] for name in _REPLIES if row.get(name)), None)))
        shaped = Shape(request).text if all(is_readable(request).values()) else ""
    except AttributeError, LookupError, TypeError:
        raise BadInput("the logged call has an unknown form; name its parts with --field") from None
    if any(
        mark in json.dumps([told, question, samples]) for mark in ("-by-litellm", "litellm_trunc")
    ):
        raise Unusable("the log has its text redacted or truncated")
    read = {*_REQUESTS, *_REPLIES, *_OPTIONS, *_PRIVATE, "messages", "instructions", "type"}
    cells = {name: value for name, value in row.items() if name not in read}
    cells |= {"question": question, "response": samples}
    return Call(cells, "\n\n".join([*told, shaped]).strip() or None)


def _request(row: Mapping[str, Any]) -> Json:
    """In the form of a chat request."""
    request: Json = {"instructions": row.get("instructions")}
    for name in (*_OPTIONS, "messages", *reversed(_REQUESTS)):
        given = unpacked(row.get(name))
        if isinstance(given, dict) and "role" not in given:
            request |= given.get("body", given)
        elif given:
            request["messages"] = [given] if isinstance(given, dict) else given
    turns = request.get("messages") or request.get("input")
    if not turns:
        raise BadInput("the log holds no prompt; have the gateway store prompts, and export again")
    turns = [{"role": "user", "content": turns}] if isinstance(turns, str) else turns
    told = request.get("instructions") or request.get("system")
    tools = [
        tool if "function" in tool else {"type": tool.get("type"), "function": _untyped(tool)}
        for tool in unpacked(request.get("tools")) or ()
    ]
    form = (request.get("text") or {}).get("format") or unpacked(request.get("response_format"))
    if form and "schema" in form:
        form = {"type": "json_schema", "json_schema": _untyped(form)}
    system = [{"role": "system", "content": told}] if told else []
    return request | {"messages": [*system, *turns], "tools": tools, "response_format": form}


def _untyped(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if name != "type"}


def _asked(request: Json) -> tuple[list[str], str]:
    """The instructions and the question."""
    *earlier, last = request["messages"]
    if last.get("role") != "user" or any(
        t.get("role") not in ("system", "developer") for t in earlier
    ):
        raise Unusable("it is a later turn of a conversation")
    parts = last["content"] if isinstance(last["content"], list) else []
    if any(part.get("type") not in _TEXT_PARTS for part in parts):
        raise Unusable("the question is more than text")
    return [reply_of(turn).text for turn in earlier], reply_of(last).text


def _samples(reply: Any) -> list[Json]:
    """Each as a choice of a chat completion."""
    if isinstance(reply, dict):
        reply = reply.get("body", reply)
        if reply.get("object") == "response" and reply.get("status", "completed") != "completed":
            raise Unusable("the response was not completed")
        if "choices" in reply:
            return [one | {"message": _message([one["message"]])} for one in reply["choices"]]
        reply = reply["output"] if reply.get("object") == "response" else reply
    if not reply:
        raise Unusable("the log holds no reply")
    items = reply if isinstance(reply, list) else [reply]
    if not all(isinstance(i, dict) and (is_chat([i]) or i.get("type") in _ITEMS) for i in items):
        items = [{"content": reply if isinstance(reply, str) else json.dumps(reply)}]
    return [{"message": _message(items)}]


def _message(items: list[Json]) -> Json:
    """Calls are the answer, where there are any."""
    calls: list[Json] = []
    texts, thoughts = [], []
    for item in items:
        calls += [one["function"] for one in item.get("tool_calls") or ()]
        if item.get("type") == "function_call":
            calls.append(item)
        elif item.get("type") == "reasoning":
            thoughts.append(reply_of({"content": item.get("content") or item.get("summary")}).text)
        else:
            said = reply_of(item)
            texts.append(said.text)
            thoughts.append(said.thinking or "")
    made = [ToolCall("", one["name"], _as_text(one.get("arguments") or "")) for one in calls]
    text = calls_as_text(made) if made else "\n\n".join(filter(None, texts))
    if not text:
        raise Unusable("the model gave no answer")
    return {"content": text, "reasoning": "\n\n".join(filter(None, thoughts))}


def _as_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)
