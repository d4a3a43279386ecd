"""Each namespace's share of what all of them use, so that its slow work stays its own."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from rotmem.errors import Busy

THREADS = 8


class Threads:
    def __init__(self) -> None:
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def run[**P, T](
        self, namespace: str, work: Callable[P, T], /, *arguments: P.args, **named: P.kwargs
    ) -> T:
        """Work that may be slow. What waits its turn holds no thread and no connection."""
        turns = self._turns.setdefault(namespace, asyncio.Semaphore(THREADS))
        await turns.acquire()
        running = asyncio.ensure_future(asyncio.to_thread(work, *arguments, **named))
        running.add_done_callback(lambda _: turns.release())  # a thread outlives a cancelled wait
        return await asyncio.shield(running)


class Slots:
    """Past `usual`, only a namespace that holds under `assured` gets one, up to `most` in all."""

    def __init__(self, usual: int, assured: int, most: int, refusal: str) -> None:
        self._usual, self._assured, self._most, self._refusal = usual, assured, most, refusal
        self._held: Counter[str] = Counter()
        self.taken = 0

    @contextmanager
    def one(self, namespace: str) -> Iterator[None]:
        if self.taken >= (self._most if self._held[namespace] < self._assured else self._usual):
            raise Busy(self._refusal)
        self._held[namespace] += 1
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1
            self._held[namespace] -= 1
            if not self._held[namespace]:
                del self._held[namespace]
