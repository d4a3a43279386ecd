"""Model calls for learning. They keep within the day's tokens, and give way to live requests."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any

from rotmem.domain import Usage
from rotmem.solving.calls import CHARS_PER_TOKEN, Calls
from rotmem.solving.solver import Solver
from rotmem.store import solves

GLANCE_SECONDS = 0.05
AT_ONCE = 16


class NotNow(Exception):
    """The model is busy or down, or the day's budget is spent. The work stays queued."""


async def each[Item, T](
    solver: Solver, work: Callable[[Item], Awaitable[T]], items: Iterable[Item]
) -> list[T]:
    """Several at once, if the model batches. What is begun is paid for, so no failure stops it."""
    turns = asyncio.Semaphore(1 if solver.model.kind == "transformers" else AT_ONCE)

    async def in_turn(item: Item) -> T:
        async with turns:
            return await work(item)

    tasks = [asyncio.create_task(in_turn(item)) for item in items]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]


async def spend[T](
    solver: Solver,
    namespace: str,
    prompt: str,
    work: Callable[[Calls, int], Coroutine[Any, Any, T]],
    gives_way: bool = True,
) -> T:
    """`work` is told how many tokens it may write. `prompt` is about what the model will read."""
    memory = solver.memory

    def account(usage: Usage | None = None) -> int:
        with memory.database.write(namespace) as session:
            if usage:
                solves.spend(session, usage.input_tokens, usage.output_tokens)
            return memory.settings.learning.daily_tokens - solves.spent_today(session)

    prompt_tokens = len(prompt) // CHARS_PER_TOKEN
    left = await asyncio.to_thread(account) - prompt_tokens
    if left <= 0 or (gives_way and solver.slots.taken):
        raise NotNow
    calls = Calls(solver.model)
    task = asyncio.create_task(work(calls, left))
    try:
        while not (await asyncio.wait([task], timeout=GLANCE_SECONDS))[0]:
            if gives_way and solver.slots.taken:
                raise NotNow
        result = task.result()
    finally:
        if task.cancel():  # a call cut short is paid for too
            await asyncio.wait([task])
        usage = calls.usage
        if usage.output_tokens:
            await asyncio.to_thread(account, usage)
    if usage.output_tokens >= left:
        raise NotNow
    return result
