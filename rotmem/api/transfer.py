"""The route that exports a namespace. `POST /v1/traces` restores one."""

import asyncio
from collections.abc import AsyncGenerator, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from rotmem.api.caller import Keeper
from rotmem.api.streams import EventStream
from rotmem.errors import RotmemError
from rotmem.memory import transfer
from rotmem.solving.shares import Slots

router = APIRouter(prefix="/v1", tags=["memory"])

CHUNK_BYTES = 2**18


class JsonLines(StreamingResponse):
    media_type = "application/jsonl"


@router.get("/export", response_class=JsonLines)
async def export(caller: Keeper, request: Request) -> EventStream:
    """The namespace as of one moment. The last line of a whole export has the kind `end`."""
    namespace = caller.namespace()

    async def admitted() -> AsyncGenerator[bytes]:
        with request.app.state.exports.one(namespace):
            async with aclosing(_chunks(transfer.export(caller.app.memory, namespace))) as chunks:
                async for chunk in chunks:
                    yield chunk

    return EventStream(admitted(), JsonLines.media_type)


def slots() -> Slots:
    """Each export holds a connection until it has been read."""
    return Slots(4, 1, 8, "Other exports are under way: retry when one has ended.")


async def _chunks(lines: Generator[str]) -> AsyncGenerator[bytes]:
    # One thread, so that when the client leaves, the snapshot is closed after the read under way.
    reader, loop, begun = ThreadPoolExecutor(1, "export"), asyncio.get_running_loop(), False
    try:
        while chunk := await loop.run_in_executor(reader, _chunk, lines):
            yield chunk
            begun = True
    except RotmemError as error:
        if begun:  # a reply that ended in good order would pass for a whole one
            raise ConnectionAbortedError from error
        raise
    finally:
        reader.submit(lines.close)
        reader.shutdown(wait=False)


def _chunk(lines: Iterator[str]) -> bytes:
    chunk = bytearray()
    for line in lines:
        chunk += line.encode()
        if len(chunk) >= CHUNK_BYTES:
            break
    return bytes(chunk)
