"""One request's model calls, whichever ways make them."""

import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from rotmem.domain import Delta, Finish, Prompt, Sampling, ToolCall, Usage
from rotmem.formats import clean
from rotmem.inference import Model


@dataclass(frozen=True)
class Output:
    text: str
    thinking: str
    finish: Finish
    first_token: float = 0
    decoding: float = 0
    answer: str | None = None
    """Set where rotmem wrote the text, and so knows it."""
    wording_of: str | None = None
    calls: tuple[ToolCall, ...] = ()


Events = AsyncGenerator[Delta | Output, None]


class Calls:
    """Every call counts, whether or not its output is shown."""

    def __init__(self, model: Model, watch: Callable[[Delta], None] | None = None) -> None:
        self.model, self._watch = model, watch
        self.made: list[Output] = []

    async def stream(self, prompt: Prompt, sampling: Sampling) -> Events:
        began, first = time.monotonic(), 0.0
        deltas = []
        async with aclosing(self.model.generate(prompt, sampling)) as events:
            async for event in events:
                first = first or time.monotonic()
                if isinstance(event, Finish):
                    finish = event
                    continue
                deltas.append(event)
                if self._watch:
                    self._watch(event)
                yield event
        text = clean("".join(delta.text for delta in deltas))
        thinking = clean("".join(delta.thinking for delta in deltas))
        times = first - began, time.monotonic() - first
        self.made.append(Output(text, thinking, finish, *times, calls=_joined(deltas)))
        yield self.made[-1]

    async def whole(self, prompt: Prompt, sampling: Sampling) -> Output:
        async with aclosing(self.stream(prompt, sampling)) as events:
            while isinstance(event := await anext(events), Delta):
                pass
        return event

    def total(self, output: Output) -> Output:
        """The output that is shown, with the tokens and time of all."""
        usage = sum((call.finish.usage for call in self.made), Usage())
        return replace(
            output,
            finish=replace(output.finish, usage=usage),
            first_token=sum(call.first_token for call in self.made),
            decoding=sum(call.decoding for call in self.made),
        )


def _joined(deltas: Sequence[Delta]) -> tuple[ToolCall, ...]:
    pieces = defaultdict(list)
    for delta in deltas:
        for piece in delta.calls:
            pieces[piece.index].append(piece)
    return tuple(
        ToolCall(
            parts[0].id, clean(parts[0].name), clean("".join(p.arguments for p in parts)), index
        )
        for index, parts in sorted(pieces.items())
    )
