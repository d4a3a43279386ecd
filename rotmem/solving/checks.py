"""The user's checker, run after a reply has gone."""

import asyncio
import logging

from rotmem.domain import Solve
from rotmem.memory.base import Memory
from rotmem.solving import verdicts
from rotmem.solving.request import Request
from rotmem.solving.shares import Threads

log = logging.getLogger(__name__)


class LateChecks:
    """A check that is dropped, as past the limit or at a stop, leaves its solve unverified."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._threads = Threads()
        self._waiting: set[asyncio.Task[None]] = set()

    def begin(self, namespace: str, request: Request, solve: Solve) -> None:
        if len(self._waiting) < self._memory.settings.solving.max_queued:
            task = asyncio.create_task(self._check(namespace, request, solve))
            self._waiting.add(task)
            task.add_done_callback(self._waiting.discard)

    async def close(self) -> None:
        if self._waiting:
            await asyncio.wait(self._waiting, timeout=self._memory.settings.grading.checker_seconds)

    async def _check(self, namespace: str, request: Request, solve: Solve) -> None:
        try:
            facts = self._memory, namespace, request, solve
            await self._threads.run(namespace, verdicts.check_late, *facts)
        except Exception as error:
            log.warning("solve not checked", extra={"id": solve.id, "error": type(error).__name__})
