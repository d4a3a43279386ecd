"""Replies that stop being worked on when their client leaves."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine, Mapping
from contextlib import aclosing
from typing import Any

from starlette.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from rotmem.api import failures
from rotmem.errors import RotmemError
from rotmem.inference.wire.writing import event

MAX_AHEAD_BYTES = 32 * 2**20


class Left(RotmemError):
    status = 499


async def while_connected[T](receive: Receive, working: Coroutine[Any, Any, T]) -> T:
    async def leaving() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    task, watch = asyncio.create_task(working), asyncio.create_task(leaving())
    try:
        await asyncio.wait([task, watch], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watch.cancel()
        if task.cancel():
            await asyncio.wait([task])
    if task.cancelled():
        raise Left("The client left.")
    return task.result()


async def ahead(chunks: AsyncGenerator[bytes]) -> AsyncGenerator[bytes]:
    """Made whether or not the client reads, so that a paused one holds no slot."""
    held, arrived, taken = bytearray(), asyncio.Event(), asyncio.Event()

    async def fill() -> None:
        async with aclosing(chunks):
            async for chunk in chunks:
                held.extend(chunk)
                arrived.set()
                if len(held) > MAX_AHEAD_BYTES:
                    taken.clear()
                    await taken.wait()

    filling = asyncio.create_task(fill())
    filling.add_done_callback(lambda _: arrived.set())
    try:
        while held or not filling.done():
            if not held:
                arrived.clear()
                await arrived.wait()
                continue
            chunk, held[:] = bytes(held), b""
            taken.set()
            yield chunk
        filling.result()
    finally:
        if filling.cancel():
            await asyncio.wait([filling])


class EventStream(StreamingResponse):
    """A failure before the first chunk is an HTTP error; after it, the last event."""

    def __init__(
        self,
        chunks: AsyncGenerator[bytes],
        media_type: str = "text/event-stream",
        headers: Mapping[str, str] = {},
    ) -> None:
        super().__init__(
            chunks, media_type=media_type, headers={"Cache-Control": "no-store", **headers}
        )
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def in_time(message: Message) -> None:
            async with asyncio.timeout(scope["app"].state.app.settings.server.unread_seconds):
                await send(message)

        try:
            await while_connected(receive, self._send(in_time))
        except Left:
            pass
        except TimeoutError:  # a reply that ended in good order would pass for a whole one
            raise ConnectionAbortedError from None
        except RotmemError as error:
            await failures.response(error)(scope, receive, send)

    async def _send(self, send: Send) -> None:
        async with aclosing(self._chunks) as chunks:
            chunk, last = await anext(chunks, b""), b""
            start = {"status": self.status_code, "headers": self.raw_headers}
            await send({"type": "http.response.start", **start})
            try:
                while chunk:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                    chunk = await anext(chunks, b"")
            except RotmemError as error:
                last = event(failures.body(error))
        await send({"type": "http.response.body", "body": last})
