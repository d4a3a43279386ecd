"""Each scope's index of methods, kept in this process. It only proposes ids: Postgres decides."""

import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

from rotmem.methods import Entry, Index
from rotmem.store import methods
from rotmem.store.database import Session

MAX_ENTRIES = 10_000  # the latest of a scope; older traces are found by their embeddings
MAX_HELD = 60_000
CHECK_SECONDS = 1
REBUILD_SHARE = 0.05  # of the time, at most, so that steady learning does not slow recall


@dataclass
class _Held:
    index: Index | None
    size: int
    version: int
    due: float


class Indexes:
    def __init__(self) -> None:
        self._held: OrderedDict[tuple[str, str], _Held] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, session: Session, scopes: Sequence[str]) -> list[Index]:
        found = (self._current(session, scope) for scope in scopes)
        return [index for index in found if index]

    def drop(self, namespace: str) -> None:
        with self._lock:
            for key in [key for key in self._held if key[0] == namespace]:
                del self._held[key]

    def expire(self, namespace: str) -> None:
        with self._lock:
            for key, held in self._held.items():
                held.due *= key[0] != namespace

    def _current(self, session: Session, scope: str) -> Index | None:
        key, now = (session.namespace, scope), time.monotonic()
        with self._lock:
            held = self._held.setdefault(key, _Held(None, 1, 0, 0))
            self._held.move_to_end(key)
            if now < held.due and (held.index or not held.version):
                return held.index
            held.due = now + CHECK_SECONDS  # meanwhile, others use what is there
        version = methods.latest(session, [scope]).get(scope, 0)
        if version != held.version or (version and not held.index):
            entries = [Entry(*row) for row in methods.entries(session, scope, MAX_ENTRIES)]
            held.index, held.size, held.version = Index(entries), len(entries) + 1, version
            held.due = now + max(CHECK_SECONDS, (time.monotonic() - now) / REBUILD_SHARE)
        with self._lock:
            excess = sum(one.size for one in self._held.values()) - MAX_HELD
            while excess > 0:
                excess -= self._held.popitem(last=False)[1].size
        return held.index
