"""What a request demands of a reply's form: a response format, or calls to its tools."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import jsonschema_rs

from rotmem.domain import ToolCall

FIELDS = ("tools", "tool_choice", "parallel_tool_calls", "response_format")
AS_JSON = 'To call a tool, reply only with {"name": ..., "arguments": {...}}. The tools are:'


@dataclass(frozen=True)
class Shape:
    options: Mapping[str, Any]
    """The request's fields."""

    @cached_property
    def tools(self) -> dict[str, Any]:
        """The functions that may be called, by name."""
        listed = [tool["function"] for tool in self.options.get("tools") or ()]
        choice = self.options.get("tool_choice")
        named = choice["function"]["name"] if isinstance(choice, dict) else None
        return {f["name"]: f for f in listed if choice != "none" and named in (None, f["name"])}

    @property
    def format(self) -> Mapping[str, Any] | None:
        given = self.options.get("response_format")
        return given if given and given["type"] != "text" else None

    @property
    def text(self) -> str:
        """As part of a context."""
        given = {name: self.options[name] for name in FIELDS if self.options.get(name)}
        return json.dumps(given, sort_keys=True) if self.tools or self.format else ""

    @property
    def instructions(self) -> str:
        """For a draft, which is written as text."""
        return (
            f"{AS_JSON}\n" + "\n".join(map(json.dumps, self.tools.values())) if self.tools else ""
        )

    def admits(self, text: str) -> tuple[ToolCall, ...] | None:
        """The calls that a reply from memory stands for, if any. None if it is not valid here."""
        try:
            data = json.loads(text)
        except ValueError, RecursionError:
            data = None
        items = data if isinstance(data, list) else [data]
        if self.options.get("tools") and items and all(map(_is_call, items)):
            single = len(items) == 1 or self.options.get("parallel_tool_calls") is not False
            return tuple(map(_call, items)) if single and all(map(self._allows, items)) else None
        if self.tools and self.options.get("tool_choice") not in (None, "auto"):
            return None
        if self.format is None:
            # Under tools, data that is no call would reach the caller as if it were speech.
            return None if self.tools and isinstance(data, dict | list) else ()
        schema = self.format.get("json_schema", {}).get("schema", {"type": "object"})
        return () if data is not None and _is_valid(schema, data) else None

    def _allows(self, call: Mapping[str, Any]) -> bool:
        tool = self.tools.get(call["name"])
        if tool is None:
            return False
        schema = tool.get("parameters") or {"properties": {}}
        # An argument that the tool does not name may be another tool's.
        closed = {"additionalProperties": False} if "properties" in schema else {}
        return _is_valid(closed | schema, call["arguments"])


def is_readable(options: Mapping[str, Any]) -> dict[str, bool]:
    """Whether its tools, and its format, are of the kinds that are understood here."""
    tools, choice = options.get("tools") or [], options.get("tool_choice")
    form = options.get("response_format") or {"type": "text"}
    return {
        "tools": isinstance(tools, list)
        and all(map(_is_function, tools))
        and (choice in (None, "none", "auto", "required") or _is_function(choice)),
        "format": isinstance(form, dict)
        and form.get("type") in ("text", "json_object", "json_schema")
        and isinstance(form.get("json_schema", {}), dict),
    }


def calls_as_text(calls: Sequence[ToolCall]) -> str:
    """How memory holds them: one JSON object, or a list of several."""
    items = [{"name": call.name, "arguments": _arguments(call)} for call in calls]
    return json.dumps(items[0] if len(items) == 1 else items, ensure_ascii=False)


def _arguments(call: ToolCall) -> Any:
    try:
        return json.loads(call.arguments or "{}")
    except ValueError, RecursionError:
        return call.arguments


def _is_function(tool: Any) -> bool:
    function = tool.get("function") if isinstance(tool, dict) else None
    return (
        isinstance(function, dict)
        and isinstance(function.get("name"), str)
        and isinstance(function.get("parameters") or {}, dict)
    )


def _is_call(item: Any) -> bool:
    named = isinstance(item, dict) and item.keys() == {"name", "arguments"}
    return named and isinstance(item["name"], str)


def _call(item: Mapping[str, Any]) -> ToolCall:
    arguments = json.dumps(item["arguments"], ensure_ascii=False)
    return ToolCall(f"call_{secrets.token_hex(12)}", item["name"], arguments)


def _is_valid(schema: Any, data: Any) -> bool:
    try:
        return bool(_validator(json.dumps(schema)).is_valid(data))
    except ValueError:  # the schema is at fault, which is for the model's server to say
        return False


@lru_cache(maxsize=256)
def _validator(schema: str) -> Any:
    return jsonschema_rs.validator_for(json.loads(schema), retriever=_fetch_nothing)


def _fetch_nothing(uri: str) -> Any:
    """A caller's schema must not make the daemon read a file or call a host."""
    raise LookupError(uri)
