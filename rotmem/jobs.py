"""The schedule. APScheduler is only the clock: work and locks are in Postgres.

Every job can be run twice on an item to no ill effect, and an item leaves the queue only after
its job has committed. So a crash at any point loses nothing and duplicates nothing.
"""

import asyncio
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from apscheduler.schedulers.background import BackgroundScheduler

from rotmem.app import App
from rotmem.errors import Busy, DatabaseDown, ModelDown
from rotmem.memory import families, ingest, learn, methods, review, upgrade
from rotmem.solving import idle
from rotmem.solving.budget import NotNow
from rotmem.store import totals, work
from rotmem.store.database import Row

log = logging.getLogger(__name__)

Handler = Callable[[str, Sequence[str]], Mapping[str, int]]

SLICE_SECONDS = 0.5  # then the other jobs and namespaces get a turn
RETENTION_SECONDS = 3600  # between looks at old verified solves, of which many may have to stay
GROW_SWEEPS = 6  # the longest chain of work that causes work
EXPIRY_BATCH = 5000
CHANGES = ("learned", "indexed", "relinked", "tagged", "thinned", "retired", "plans_proven")


@dataclass(frozen=True)
class Job:
    handle: Handler
    batch: int


class Jobs:
    def __init__(self, app: App) -> None:
        self._database, self._settings = app.memory.database, app.settings.learning
        self._loop = asyncio.get_running_loop()
        self._stopping = threading.Event()
        self._retain_at = 0.0
        self.failures: Counter[str] = Counter()
        """By kind, since this daemon started."""
        memory = app.memory
        self._free = {
            "reread": Job(partial(upgrade.reread, memory), 1),
            "learn": Job(partial(learn.learn, memory), 32),
            "index": Job(partial(ingest.index, memory), 128),
            "rebuild": Job(partial(upgrade.rebuild, memory), 128),
            "method": Job(partial(methods.take, memory), 256),
            "link": Job(partial(ingest.link, memory), 128),
            "review": Job(partial(review.review, memory), 64),
            "weigh": Job(partial(families.weigh, memory), 128),
            "plan": Job(partial(families.learn, memory), 128),
        }
        self._costly = {
            kind: Job(partial(self._await, partial(handle, app.solver)), idle.BATCHES.get(kind, 1))
            for kind, handle in idle.JOBS.items()
            if kind in self._settings.spends_on(app.solver.model.kind)
        }

    @contextmanager
    def scheduled(self) -> Iterator[None]:
        clock = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        for tick in (
            partial(self._catch_up, self._free),
            partial(self._catch_up, self._costly),
            self._expire,
        ):
            clock.add_job(
                partial(self._tick, tick),
                "interval",
                seconds=self._settings.interval_seconds,
                next_run_time=datetime.now(UTC),
            )
        clock.start()
        try:
            yield
        finally:
            self._stopping.set()
            clock.shutdown()

    def grow(self, namespace: str | None, only: str | None = None) -> dict[str, int]:
        """All pending work of a namespace, or of all; work that was set aside is tried again."""
        jobs = {only: self._free[only]} if only else self._free | self._costly
        changes = Counter(dict.fromkeys(CHANGES, 0))
        if namespace:
            with self._database.read(namespace) as session:
                work.retry(session)
        for _ in range(GROW_SWEEPS):
            for row in self._waiting(jobs, namespace):
                self._run_now(row, jobs[row["kind"]], changes)
        return dict(changes, expired=self._expire(thorough=not only))

    def _run_now(self, row: Row, job: Job, changes: Counter[str]) -> None:
        try:
            while not self._run(row, job, changes):
                if self._stopping.wait(0.05):
                    raise Busy("The daemon is stopping: the work goes on when it is next started.")
        except NotNow:
            pass

    def _tick(self, tick: Callable[[], object]) -> None:
        try:
            tick()
        except (DatabaseDown, ModelDown) as error:
            log.warning("jobs wait", extra={"error": type(error).__name__})
        except NotNow:
            pass

    def _catch_up(self, jobs: Mapping[str, Job]) -> None:
        """Namespaces take turns, and between them those with the newest verdicts."""
        served: dict[str, float] = {}
        while jobs and not self._stopping.is_set():
            changes: Counter[str] = Counter()
            began, rows = time.monotonic(), self._waiting(jobs)
            until = began + max(2 * SLICE_SECONDS, 10 * (time.monotonic() - began))
            newest = sorted(rows, key=lambda row: (row["kind"] != "learn", -row["last"]))
            longest = sorted(rows, key=lambda row: served.get(row["namespace"], 0))
            turns = (row["namespace"] for pair in zip(newest, longest, strict=True) for row in pair)
            more = False
            for count, namespace in enumerate(dict.fromkeys(turns)):
                if count > 1 and time.monotonic() > until:
                    more = True
                    break
                more |= self._serve(namespace, jobs, changes)
                served[namespace] = time.monotonic()
            if +changes:
                log.info("grew", extra={"changes": dict(+changes)})
            if not more:
                return

    def _serve(self, namespace: str, jobs: Mapping[str, Job], changes: Counter[str]) -> bool:
        """A slice of each kind of its work, with what that causes. Whether time ran out on any."""
        done: set[str] = set()
        more = False
        while left := [row for row in self._waiting(jobs, namespace) if row["kind"] not in done]:
            row, until = left[0], time.monotonic() + SLICE_SECONDS
            done.add(row["kind"])
            finished = self._run(row, jobs[row["kind"]], changes, until)
            more |= not finished and time.monotonic() > until
        return more

    def _waiting(self, jobs: Mapping[str, Job], namespace: str | None = None) -> list[Row]:
        with self._database.read() as session:
            rows = work.waiting(session, namespace)
        return [row for kind in jobs for row in rows if row["kind"] == kind]

    def _run(self, row: Row, job: Job, changes: Counter[str], until: float = float("inf")) -> bool:
        """Whether it got through all that was waiting."""
        namespace, kind, place = row["namespace"], row["kind"], 0
        with self._database.turn(f"{namespace}/{kind}") as ours:
            while ours and time.monotonic() < until and not self._stopping.is_set():
                with self._database.read(namespace) as session:
                    place, items = work.take(session, kind, place, row["last"], job.batch)
                if not items:
                    return True
                self._attempt(namespace, kind, job, items, changes)
        return False

    def _attempt(
        self, namespace: str, kind: str, job: Job, items: list[Row], changes: Counter[str]
    ) -> None:
        ids = [id for item in items for id in item["ids"]]
        try:
            changes.update(job.handle(namespace, [item["key"] for item in items]))
        except DatabaseDown, ModelDown, NotNow:
            raise
        except Exception as error:
            if len(items) > 1:  # find the item at fault, and let the others through
                for item in items:
                    self._attempt(namespace, kind, job, [item], changes)
                return
            self.failures[kind] += 1
            changes["failed"] += 1
            log.exception("job failed", extra={"job": kind, "item": items[0]["key"]})
            with self._database.read(namespace) as session:
                work.fail(session, kind, ids, type(error).__name__)
        else:
            with self._database.read(namespace) as session:
                work.finish(session, kind, ids)

    def _await(
        self, handle: Callable[..., Coroutine[Any, Any, dict[str, int]]], *arguments: Any
    ) -> dict[str, int]:
        """The model belongs to the event loop."""
        future = asyncio.run_coroutine_threadsafe(handle(*arguments), self._loop)
        while not wait([future], timeout=0.1).done:
            if self._stopping.is_set():
                future.cancel()
                raise NotNow
        return future.result()

    def _expire(self, thorough: bool = False) -> int:
        ages = {totals.UNVERIFIED: self._settings.unverified_days}
        if self._settings.verified_days and (thorough or time.monotonic() > self._retain_at):
            ages[totals.SPARE] = self._settings.verified_days
            pause = min(RETENTION_SECONDS, self._settings.verified_days * 86_400)
            self._retain_at = time.monotonic() + pause
        total = 0
        with self._database.read() as session:
            for which, days in ages.items():
                expire = partial(totals.expire, session, which, timedelta(days), EXPIRY_BATCH)
                while not self._stopping.is_set() and (count := expire()):
                    total += count
        return total
