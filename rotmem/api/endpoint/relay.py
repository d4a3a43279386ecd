"""Passing a request through: the model's own reply, byte for byte, counted and not kept."""

import json
import re
import time
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress
from typing import Any

from rotmem.api.streams import EventStream
from rotmem.domain import Solve, Timing, Usage
from rotmem.inference.wire import failure
from rotmem.solving import records
from rotmem.solving.request import Request
from rotmem.solving.solver import Solver
from rotmem.solving.use import Use

TAIL_BYTES = 16_384  # a stream ends with its finish reason and usage
# The server's id becomes the solve's, for feedback, if it is long enough to be unique.
_ID = re.compile(r"[A-Za-z0-9_-]{20,100}")
_UNREAD = Request("(passed through)", use=Use(keeps_text=False, is_private=True), origin="endpoint")


class Relay(EventStream):
    """Takes its status and content type from the model server before the first byte leaves."""

    def __init__(self, solver: Solver, namespace: str, body: dict[str, Any], reason: str) -> None:
        super().__init__(self._forward(body))
        self._solver, self._namespace, self._reason = solver, namespace, reason
        self._began = time.monotonic()
        self.headers["X-Rotmem-Bypass"] = reason

    async def _forward(self, body: dict[str, Any]) -> AsyncGenerator[bytes, None]:
        async with self._solver.admit(), self._solver.model.forward(body) as reply:
            if reply.status in (401, 403):  # about rotmem's key, which the body may quote
                raise failure(reply.status, b"")
            self.status_code, self.headers["Content-Type"] = reply.status, reply.content_type
            if reply.status != 200 or not reply.content_type.startswith("text/event-stream"):
                whole = b"".join([chunk async for chunk in reply.chunks])
                if reply.status == 200:
                    self.headers["X-Rotmem-Recorded"] = json.dumps(await self._record([whole]))
                yield whole
                return
            tail, ended = b"", False
            async for chunk in reply.chunks:
                tail = tail[-TAIL_BYTES:] + chunk
                # Before it is sent, as a client hangs up on reading it.
                if not ended and tail[-16:].rstrip().endswith((b"data: [DONE]", b"data:[DONE]")):
                    ended = True
                    await self._record(_payloads(tail))
                yield chunk
            if not ended:
                await self._record(_payloads(tail))

    async def _record(self, payloads: Iterable[bytes]) -> bool:
        id, finish, usage = summary(payloads)
        solve = Solve(
            id=id,
            way="bypass",
            model=self._solver.model.name,
            answer=None,
            text="",
            thinking="",
            finish=finish,
            verdict="unverified",
            basis=None,
            steps=(),
            usage=usage,
            timing=Timing(total=time.monotonic() - self._began),
        )
        return (
            await self._solver.record(
                self._namespace, _UNREAD, solve, records.Making(bypass=self._reason)
            )
        ).recorded


def summary(payloads: Iterable[bytes]) -> tuple[str, str, Usage]:
    """The id, finish reason and usage of a reply, from those of its parts that can be read."""
    id, finish, usage = records.new_id(), "unknown", Usage()
    for payload in payloads:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            said = json.loads(payload)
            if _ID.fullmatch(str(said.get("id"))):
                id = said["id"]
            for choice in said.get("choices") or ():
                finish = choice.get("finish_reason") or finish
            if counts := said.get("usage"):
                usage = Usage(int(counts["prompt_tokens"]), int(counts["completion_tokens"]))
    return id, finish, usage


def _payloads(stream: bytes) -> list[bytes]:
    return [line.removeprefix(b"data:") for line in stream.splitlines() if line]
