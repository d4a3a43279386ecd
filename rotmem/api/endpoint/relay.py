"""Passing a request through: the model's own reply, byte for byte, counted and not kept."""

import json
import time
from collections.abc import AsyncGenerator, Iterable, Mapping
from typing import Any

from rotmem.api.endpoint.replies import openai_statuses
from rotmem.api.streams import EventStream, ahead
from rotmem.domain import Solve, Timing, Usage
from rotmem.errors import ModelDown
from rotmem.inference import Forwarded
from rotmem.inference.wire.reading import payloads, summary
from rotmem.solving import records
from rotmem.solving.request import Request
from rotmem.solving.solver import Solver
from rotmem.solving.use import Use

TAIL_BYTES = 16_384  # a stream ends with its finish reason and usage
_UNREAD = Request("(passed through)", use=Use(keeps_text=False, is_private=True), origin="endpoint")


class Relay(EventStream):
    """Takes its status and content type from the model server before the first byte leaves."""

    def __init__(
        self,
        solver: Solver,
        namespace: str,
        path: str,
        body: dict[str, Any],
        reason: str,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        sent = {name: value for name, value in body.items() if name != "rotmem"}
        super().__init__(ahead(self._forward(path, sent, headers)))
        self._solver, self._namespace, self._reason = solver, namespace, reason
        self._began, self._events = time.monotonic(), 0
        self.headers["X-Rotmem-Bypass"] = reason

    async def _forward(
        self, path: str, body: dict[str, Any], headers: Mapping[str, str] | None
    ) -> AsyncGenerator[bytes]:
        asked = body.get("model")
        self._model = await self._solver.model.named(asked if isinstance(asked, str) else None)
        with openai_statuses(), self._solver.slots.one(self._namespace):
            try:
                async with self._model.forward(body, path, headers) as reply:
                    async for chunk in self._passed(reply):
                        yield chunk
            except ModelDown:
                await self._count_failure()
                raise

    async def _passed(self, reply: Forwarded) -> AsyncGenerator[bytes]:
        self.status_code = reply.status
        self.headers.update({**reply.headers, "Content-Type": reply.content_type})
        if reply.status != 200 or not reply.content_type.startswith("text/event-stream"):
            whole = b"".join([chunk async for chunk in reply.chunks])
            if reply.status == 200:
                self.headers["X-Rotmem-Recorded"] = json.dumps(await self._record([whole]))
            else:
                await self._count_failure()
            yield whole
            return
        tail, ended = b"", False
        async for chunk in reply.chunks:
            tail = tail[-TAIL_BYTES:] + chunk
            self._events += chunk.count(b"data:")
            # Before it is sent, as a client hangs up on reading it.
            if not ended and tail[-16:].rstrip().endswith((b"data: [DONE]", b"data:[DONE]")):
                ended = True
                await self._record(payloads(tail.splitlines()))
            yield chunk
        if not ended:
            await self._record(payloads(tail.splitlines()))

    async def _count_failure(self) -> None:
        await self._solver.count_failure(self._namespace, self._model.name, Usage(0, self._events))

    async def _record(self, parts: Iterable[bytes | bytearray]) -> bool:
        id, finish, usage = summary(parts)
        solve = Solve(
            id=id or records.new_id(),
            way="bypass",
            model=self._model.name,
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
