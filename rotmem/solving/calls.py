"""One request's model calls, whichever ways make them."""

import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any

from rotmem.domain import Delta, Finish, Prompt, Sampling, ToolCall, Usage
from rotmem.formats import clean
from rotmem.inference import Model
from rotmem.inference.wire import writing
from rotmem.inference.wire.joining import added, joined

CHARS_PER_TOKEN = 4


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
    rest: Mapping[str, Any] = field(default_factory=dict)


Events = AsyncGenerator[Delta | Output]


class Calls:
    """Every call counts, whether or not its output is shown."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.made: list[Output] = []
        self._unfinished = Usage()

    @property
    def usage(self) -> Usage:
        return sum((call.finish.usage for call in self.made), self._unfinished)

    async def stream(self, prompt: Prompt, sampling: Sampling) -> Events:
        began, first, finish = time.monotonic(), 0.0, None
        deltas = []
        try:
            async with aclosing(self.model.generate(prompt, sampling)) as events:
                async for event in events:
                    first = first or time.monotonic()
                    if isinstance(event, Finish):
                        finish = event
                    else:
                        deltas.append(event)
                        yield event
        finally:
            if deltas and not finish:
                self._unfinished += _estimate(prompt, len(deltas))
        assert finish
        if not finish.usage.output_tokens:  # the server does not count
            finish = replace(finish, usage=_estimate(prompt, len(deltas)))
        said, times = joined(deltas), (first - began, time.monotonic() - first)
        calls = tuple(
            replace(c, name=clean(c.name), arguments=clean(c.arguments)) for c in said.calls
        )
        text, thinking = clean(said.text), clean(said.thinking)
        self.made.append(Output(text, thinking, finish, *times, calls=calls, rest=said.rest))
        yield self.made[-1]

    async def whole(self, prompt: Prompt, sampling: Sampling) -> Output:
        async with aclosing(self.stream(prompt, sampling)) as events:
            while isinstance(event := await anext(events), Delta):
                pass
        return event

    def total(self, output: Output) -> Output:
        """The output that is shown, with the tokens and time of all."""
        counts = added((writing.usage(call.finish) for call in self.made), (int, float))
        passed = replace(output.finish.passed, usage=counts)
        return replace(
            output,
            finish=replace(output.finish, usage=self.usage, passed=passed),
            first_token=sum(call.first_token for call in self.made),
            decoding=sum(call.decoding for call in self.made),
        )


def _estimate(prompt: Prompt, pieces: int) -> Usage:
    return Usage(
        sum(len(message.content) for message in prompt.messages) // CHARS_PER_TOKEN, pieces
    )
