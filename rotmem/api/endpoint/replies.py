"""A solve in OpenAI's format, whole or streamed."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

from rotmem.domain import Delta, Solve
from rotmem.errors import BadInput, PromptTooLong, RotmemError
from rotmem.inference.wire import writing
from rotmem.solving.solver import End, Event, Start


@contextmanager
def openai_statuses() -> Iterator[None]:
    """A server's refusal goes on as it came. Bad input is 400, which OpenAI's clients catch."""
    try:
        yield
    except RotmemError as error:
        error.is_passed_on = bool(error.reply and error.reply.status < 500)
        if isinstance(error, BadInput | PromptTooLong):
            error.status = 400
        raise


def whole(end: End) -> dict[str, Any]:
    solve, output = end.solve, end.output
    said = Delta(output.text, output.thinking, output.calls, output.rest)
    return writing.whole(solve.id, solve.model, said, output.finish) | {"rotmem": outcome(solve)}


async def streamed(events: AsyncGenerator[Event], with_usage: bool) -> AsyncGenerator[bytes]:
    with openai_statuses():
        async with aclosing(events):
            async for one in events:
                if isinstance(one, Start):
                    stream = writing.Stream(one.id, one.model)
                    yield stream.opening()
                elif isinstance(one, Delta):
                    yield stream.piece(one)
                else:
                    ending = stream.ending(one.output.finish, with_usage, rotmem=outcome(one.solve))
    yield ending


def outcome(solve: Solve) -> dict[str, Any]:
    return {name: getattr(solve, name) for name in ("way", "answer", "verdict", "recorded")}
