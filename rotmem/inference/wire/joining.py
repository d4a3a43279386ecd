"""The pieces of a stream as one message, and the counts of several calls as one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rotmem.domain import Delta, ToolCall


def joined(deltas: Sequence[Delta]) -> Delta:
    pieces = defaultdict(list)
    for delta in deltas:
        for piece in delta.calls:
            pieces[piece.index].append(piece)
    calls = tuple(
        ToolCall(
            parts[0].id,
            parts[0].name,
            "".join(part.arguments for part in parts),
            index,
            added(part.rest for part in parts),
        )
        for index, parts in sorted(pieces.items())
    )
    text, thinking = "".join(d.text for d in deltas), "".join(d.thinking for d in deltas)
    return Delta(text, thinking, calls, added(delta.rest for delta in deltas))


def added(parts: Iterable[Mapping[str, Any]], kinds: tuple[type, ...] = (str, list)) -> Any:
    """Values of these kinds add up. Of others, the last stands."""
    total: dict[str, Any] = {}
    for part in parts:
        for name, value in part.items():
            before: Any = total.get(name)
            if isinstance(before, dict) and isinstance(value, dict):
                value = added((before, value), kinds)
            elif type(value) in kinds and type(before) is type(value):
                value = before + value
            total[name] = value
    return total
