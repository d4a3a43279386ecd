"""GSM8K train: rotmem beside the baseline."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from rotmem.client import Client
from rotmem.store import search
from scripts.bench.speed.baseline import MAX_STEPS, MIN_REWARD, Baseline
from scripts.bench.speed.timing import (
    Workload,
    database_of,
    latency,
    milliseconds,
    percentiles,
    report,
    seconds,
)
from tests.running import Daemon

TURN = 100


def against_the_baseline(daemon: Daemon, client: Client, train: Path, workload: Workload) -> None:
    ours = seconds(lambda: daemon.run("ingest", train, check=False))
    report("grow after that ingest: tags, thinning, plans", seconds=seconds(client.grow))
    database, baseline = database_of(daemon), Baseline()
    with database.read() as session:
        problems = session.column("SELECT problem FROM traces")
        steps = session.all("SELECT position, text FROM steps ORDER BY trace_id, position")
        theirs = seconds(lambda: baseline.build(problems, steps))
        report("ingest", steps=len(steps), rotmem_s=ours, baseline_s=theirs, ratio=theirs / ours)

        def in_postgres(query: np.ndarray) -> None:
            entry = search.papers_entry(session, 0.8, [""])
            search.walk(session, query, entry, search.Rule(MAX_STEPS, MIN_REWARD), "abstract")

        queries, others = baseline.embed(workload.questions), baseline.embed(workload.warm_up)
        rivals = {"baseline": baseline.recall, "numpy": baseline.recall_by_numpy}
        _side_by_side("entry and walk", {"rotmem": in_postgres} | rivals, queries, others)
    whole = {
        name: lambda text, rival=rival: rival(baseline.embed(text))
        for name, rival in rivals.items()
    }
    ways = {"rotmem": lambda text: client.recall(text, "rot"), "rotmem, auto": client.recall}
    with threadpool_limits(1, "blas"):  # NumPy's idle threads would slow torch's embedding
        _side_by_side("whole recall", ways | whole, workload.questions, workload.warm_up)
    database.close()


def start_up(daemon: Daemon) -> None:
    report("start-up", up_s=seconds(daemon.up), down_s=seconds(daemon.down))


def _side_by_side(what: str, contenders: dict, inputs: Sequence, warm_up: Sequence) -> None:
    """In turns, as a shared machine's speed drifts."""
    times = {name: [] for name in contenders}
    for act in contenders.values():
        latency(act, warm_up)
    for start in range(0, len(inputs), TURN):
        for name, act in contenders.items():
            times[name] += milliseconds(act, inputs[start : start + TURN])
    found = {name: percentiles(some) for name, some in times.items()}
    for name, figures in found.items():
        ratio = found["baseline"]["p50_ms"] / figures["p50_ms"]
        report(f"{what}: {name}", **figures, times_the_baseline=ratio)
