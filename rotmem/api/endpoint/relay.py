"""Passing a request through: the model's own reply, byte for byte, counted and not kept."""

import json
import re
import time
from collections.abc import AsyncGenerator, Iterable, Mapping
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
        super().__init__(self._forward(path, sent, headers))
        self._solver, self._namespace, self._reason = solver, namespace, reason
        self._began = time.monotonic()
        self.headers["X-Rotmem-Bypass"] = reason

    async def _forward(
        self, path: str, body: dict[str, Any], headers: Mapping[str, str] | None
    ) -> AsyncGenerator[bytes, None]:
        asked = body.get("model")
        self._model = await self._solver.model.named(asked if isinstance(asked, str) else None)
        async with self._solver.admit(), self._model.forward(body, path, headers) as reply:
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


def summary(payloads: Iterable[bytes]) -> tuple[str, str, Usage]:
    """The id, finish reason and usage of a reply, from those of its parts that can be read."""
    id, finish, usage = records.new_id(), "unknown", Usage()
    for payload in payloads:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            said = json.loads(payload)
            said = said.get("response") or said.get("message") or said  # the other APIs' streams
            if _ID.fullmatch(str(said.get("id"))):
                id = said["id"]
            for choice in said.get("choices") or ():
                finish = choice.get("finish_reason") or finish
            if counts := said.get("usage"):
                usage = Usage(
                    int(
                        counts.get("prompt_tokens")
                        or counts.get("input_tokens")
                        or usage.input_tokens
                    ),
                    int(counts.get("completion_tokens") or counts.get("output_tokens") or 0),
                )
    return id, finish, usage


def _payloads(stream: bytes) -> list[bytes]:
    return [line.removeprefix(b"data:") for line in stream.splitlines() if line]
