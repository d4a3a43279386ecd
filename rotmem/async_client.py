"""The Python client for asyncio.

async with AsyncClient(Client.local()) as memory:
    solve = await memory.solve("What is 6 times 7?")
"""

import asyncio
from collections.abc import AsyncIterator, Generator
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from inspect import isgeneratorfunction
from typing import Any, Self

from rotmem.client import Client

MAX_AT_ONCE = 512


class AsyncClient:
    """Every method of Client, awaited. One that yields is iterated with `async for`."""

    def __init__(self, client: Client) -> None:
        self._client, self._threads = client, ThreadPoolExecutor(MAX_AT_ONCE, "rotmem")

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
        self._threads.shutdown(wait=False)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._client, name)
        if not callable(found):
            return found
        if isgeneratorfunction(found):
            return wraps(found)(lambda *given, **named: _each(found(*given, **named)))

        @wraps(found)
        async def call(*given: Any, **named: Any) -> Any:
            return await asyncio.wrap_future(self._threads.submit(partial(found, *given, **named)))

        return call


async def _each(items: Generator[Any]) -> AsyncIterator[Any]:
    # One thread, so that it is closed after the read under way.
    reader = ThreadPoolExecutor(1, "rotmem")
    try:
        while (item := await asyncio.wrap_future(reader.submit(next, items, None))) is not None:
            yield item
    finally:
        reader.submit(items.close)
        reader.shutdown(wait=False)
