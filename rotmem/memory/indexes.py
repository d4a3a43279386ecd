"""Each scope's index of methods, kept in this process. It only proposes ids: Postgres decides."""

import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from rotmem.errors import DatabaseDown
from rotmem.methods import Entry, Index
from rotmem.store import methods
from rotmem.store.database import Database, Session

MAX_ENTRIES = 10_000  # the latest of a scope; older traces are found by their embeddings
MAX_HELD = 60_000
QUICK_ENTRIES = 200  # so few are indexed again while a request waits
CHECK_SECONDS = 1
REBUILD_SHARE = 0.05  # of the time, at most, so that steady learning does not slow recall


@dataclass
class _Held:
    index: Index | None = None
    size: int = 1
    version: int = 0
    due: float = 0
    building: threading.Lock = field(default_factory=threading.Lock)


class Indexes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: OrderedDict[tuple[str, str], _Held] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, session: Session, scopes: Sequence[str]) -> list[Index]:
        found = (self._current(session, scope) for scope in scopes)
        return [index for index in found if index]

    def drop(self, namespace: str) -> None:
        with self._lock:
            for key in [key for key in self._held if key[0] == namespace]:
                del self._held[key]

    def note_change(self, namespace: str) -> None:
        with self._lock:
            for (held_for, _), held in self._held.items():
                if held_for == namespace and held.size <= QUICK_ENTRIES:
                    held.due = 0

    def _current(self, session: Session, scope: str) -> Index | None:
        key = session.namespace, scope
        with self._lock:
            held = self._held.setdefault(key, _Held())
            self._held.move_to_end(key)
        if time.monotonic() < held.due:
            return held.index
        if held.size <= QUICK_ENTRIES:
            with held.building:
                self._build(session, scope, held)
        elif held.building.acquire(blocking=False):
            threading.Thread(target=self._build_aside, args=(*key, held), daemon=True).start()
        return held.index

    def _build_aside(self, namespace: str, scope: str, held: _Held) -> None:
        try:
            with suppress(DatabaseDown), self._database.read(namespace) as session:
                self._build(session, scope, held)
        finally:
            held.building.release()

    def _build(self, session: Session, scope: str, held: _Held) -> None:
        began = time.monotonic()
        if (version := methods.latest(session, scope)) != held.version:
            entries = [Entry(*row) for row in methods.entries(session, scope, MAX_ENTRIES)]
            held.index, held.size, held.version = Index(entries), len(entries) + 1, version
        held.due = began + max(CHECK_SECONDS, (time.monotonic() - began) / REBUILD_SHARE)
        with self._lock:
            excess = sum(one.size for one in self._held.values()) - MAX_HELD
            while excess > 0:
                excess -= self._held.popitem(last=False)[1].size
