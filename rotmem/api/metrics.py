"""Prometheus metrics. Counters are this daemon's, since it started; the queue is the database's."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fastapi import APIRouter, FastAPI, Request, Response
from prometheus_client import Counter, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from rotmem.api.caller import Keeper
from rotmem.api.status import HEALTH_SECONDS
from rotmem.app import App
from rotmem.domain import Solve, Usage
from rotmem.errors import DatabaseDown
from rotmem.jobs import Jobs
from rotmem.store import totals, work
from rotmem.store.database import Row

router = APIRouter(tags=["service"])

TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"
BUCKETS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 60, 180, 600)  # a replay to a long thought


class Meters:
    def __init__(self, app: App, jobs: Jobs) -> None:
        self._app, self._jobs = app, jobs

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"rotmem_{name}", meaning, ["namespace", *labels], registry=None)

        self._solves = counter("solves", "Solves, by their verdict on finishing", "way", "verdict")
        self._tokens = counter("tokens", "Tokens that solves took", "way", "direction")
        self._unrecorded = counter("unrecorded_solves", "Solves that could not be recorded")
        self._failed = counter("failed_calls", "Requests that the model failed or refused")
        self._seconds = Histogram(
            "rotmem_solve_seconds",
            "Time that solves took",
            ["namespace", "way", "phase"],
            buckets=BUCKETS,
            registry=None,
        )

    def observe(self, namespace: str, solve: Solve) -> None:
        self._solves.labels(namespace, solve.way, solve.verdict).inc()
        self._count(namespace, solve.way, solve.usage)
        self._unrecorded.labels(namespace).inc(not solve.recorded)
        for phase, seconds in vars(solve.timing).items():
            if seconds:  # a replay decodes nothing, and a bypass is timed only as a whole
                self._seconds.labels(namespace, solve.way, phase).observe(seconds)

    def observe_failure(self, namespace: str, usage: Usage) -> None:
        self._failed.labels(namespace).inc()
        self._count(namespace, totals.FAILED, usage)

    def _count(self, namespace: str, way: str, usage: Usage) -> None:
        self._tokens.labels(namespace, way, "input").inc(usage.input_tokens)
        self._tokens.labels(namespace, way, "output").inc(usage.output_tokens)

    async def read(self) -> list[Metric]:
        solver = self._app.solver
        queue, model = await asyncio.gather(self._queue(), solver.model.ping())
        failures = CounterMetricFamily("rotmem_job_failures", "Failed attempts", labels=["kind"])
        for kind, count in dict(self._jobs.failures).items():
            failures.add_metric([kind], count)
        meters = self._solves, self._tokens, self._unrecorded, self._failed, self._seconds
        return [
            *(family for meter in meters for family in meter.collect()),
            *self._work(queue or []),
            failures,
            GaugeMetricFamily("rotmem_live_solves", "Solves under way", solver.slots.taken),
            GaugeMetricFamily("rotmem_database_up", "Postgres answers", queue is not None),
            GaugeMetricFamily("rotmem_model_up", "The model is ready", model.ready),
        ]

    async def _queue(self) -> list[Row] | None:
        def count() -> list[Row]:
            with self._app.memory.database.read() as session:
                return work.counts(session)

        try:
            return await asyncio.wait_for(asyncio.to_thread(count), HEALTH_SECONDS)
        except DatabaseDown, TimeoutError:
            return None

    def _work(self, queue: list[Row]) -> Iterator[Metric]:
        # Work that would spend tokens is queued even where it never runs, and is no backlog there.
        spends = self._app.settings.learning.spends_on(self._app.solver.model.kind)
        for name, column, meaning in (
            ("rotmem_backlog", "pending", "Work that waits for a job"),
            ("rotmem_set_aside", "set_aside", "Work that failed too often to be tried again"),
        ):
            family = GaugeMetricFamily(name, meaning, labels=["namespace", "kind"])
            for row in queue:
                if row["kind"] in spends or row["kind"] not in work.IDLE_KINDS:
                    family.add_metric([row["namespace"], row["kind"]], row[column])
            yield family


@dataclass(frozen=True)
class View(Collector):
    """All series, or only those of one namespace."""

    families: list[Metric]
    namespace: str | None

    def collect(self) -> Iterable[Metric]:
        for family in self.families:
            family.samples = [
                sample
                for sample in family.samples
                if self.namespace in (None, sample.labels.get("namespace"))
                and not sample.name.endswith("_created")
            ]
            yield family


def install(api: FastAPI, app: App, jobs: Jobs) -> None:
    api.state.meters = meters = Meters(app, jobs)
    app.solver.observers.append(meters.observe)
    app.solver.failure_observers.append(meters.observe_failure)


@router.get("/metrics", response_class=Response)
async def metrics(caller: Keeper, request: Request) -> Response:
    """In Prometheus's text format. A key that is bound to a namespace sees only its series."""
    namespace = caller.namespace() if caller.grant.namespace or caller.asked else None
    view = View(await request.app.state.meters.read(), namespace)
    return Response(await asyncio.to_thread(generate_latest, view), media_type=TEXT_FORMAT)
