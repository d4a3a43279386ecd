"""One namespace's slow work, and what a bystander in another feels of it."""

import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from itertools import count

from faultrun.rig import REPLY, Rig, wait

from rotmem.client import Client
from tests.running import PENS, pens

ENDLESS = "9^{9^{9}}"
NAMESPACES = 1000
MOST_RATIO = 3
PAUSE_SECONDS = 0.005
Hog = Callable[[Rig, Client], AbstractContextManager[object]]


@contextmanager
def slow_comparisons(rig: Rig, hog: Client) -> Iterator[None]:
    ids = [hog.solve(f"Question {number}?").id for number in range(34)]
    with ThreadPoolExecutor(len(ids)) as pool:
        answers = [f"{ENDLESS} + {number}" for number in range(4)] + ["42"] * 30
        sent = [pool.submit(hog.feedback, i, answer=a) for i, a in zip(ids, answers, strict=True)]
        yield
    for one in sent:
        one.result()


@contextmanager
def unread_exports_and_streams(rig: Rig, hog: Client) -> Iterator[None]:
    rig.control(reply=" ".join(["x" * 50_000] * 10))
    before, body = hog.stats()["solves"], {"problem": "Go on.", "stream": True}
    with rig.daemon.http() as http, ExitStack() as unread:
        http.params = {"namespace": hog.namespace}
        for _ in range(24):
            unread.enter_context(http.stream("POST", "/v1/solve", json=body))
        wait(lambda: hog.stats()["solves"] == before + 24, "the unread streams")
        rig.control(reply=REPLY)
        for _ in range(24):
            unread.enter_context(http.stream("GET", "/v1/export"))
        yield


@contextmanager
def statistics_over_a_conflict(rig: Rig, hog: Client) -> Iterator[None]:
    hog.solve("A disputed question?", "42")
    hog.feedback(hog.solve("A disputed question?", way="plain").id, right=False, answer=ENDLESS)
    with _repeated(lambda: (hog.stats(), time.sleep(0.1))):
        yield


@contextmanager
def a_backlog_in_many_namespaces(rig: Rig, hog: Client) -> Iterator[None]:
    """One verified solve is copied into each. A new verdict must be learned ahead of them."""
    first = hog.solve("A question for all?", "42")
    with rig.connect() as connection:
        names = "SELECT string_agg(column_name, ', ') FROM information_schema.columns"
        names += " WHERE table_name = 'solves' AND column_name NOT IN ('namespace', 'strong')"
        (columns,) = connection.execute(names).fetchone()
        connection.execute(
            f"""WITH copied AS (
                INSERT INTO solves (namespace, {columns}) SELECT 'crowd' || n, {columns}
                FROM solves, generate_series(1, {NAMESPACES}) n WHERE id = '{first.id}'
                RETURNING namespace, id)
            INSERT INTO work (namespace, kind, key) SELECT namespace, 'learn', id FROM copied"""
        )
        try:
            time.sleep(1)
            latest = hog.solve("A new question?", "42")
            wait(lambda: hog.show(latest.id)["trace_id"], "a new verdict to be learned", 20)
            yield
        finally:
            connection.execute("DELETE FROM work WHERE namespace LIKE 'crowd%'")


@contextmanager
def one_problem_over_and_over(rig: Rig, hog: Client) -> Iterator[None]:
    with _repeated(lambda: hog.solve("Six sevens?", "42")):
        yield


HOGS: list[Hog] = [
    slow_comparisons,
    unread_exports_and_streams,
    statistics_over_a_conflict,
    one_problem_over_and_over,
    a_backlog_in_many_namespaces,
]


def felt(rig: Rig, seconds: float) -> dict[str, dict[str, float]]:
    """For each hog: the bystander's p99, its ratio to that when idle, and its unrecorded solves."""
    numbers, found = count(30), {}
    with rig.daemon.client("bystander") as client, rig.daemon.client("hog") as hog:
        client.ingest(PENS)
        client.grow()

        def watch(burden: AbstractContextManager[object]) -> tuple[float, int]:
            times, unrecorded = [], 0
            with burden:
                until = time.monotonic() + seconds
                while (began := time.monotonic()) < until or len(times) < 2:
                    problem = pens(next(numbers), 12, 5)["problem"].replace("orders", "is sent")
                    unrecorded += not client.solve(problem, control=False).recorded
                    times.append(1000 * (time.monotonic() - began))
                    time.sleep(PAUSE_SECONDS)
            return statistics.quantiles(times, n=100, method="inclusive")[-1], unrecorded

        watch(nullcontext())
        idle, _ = watch(nullcontext())
        for one in HOGS:
            p99, unrecorded = watch(one(rig, hog))
            figures = {"p99_ms": round(p99, 1), "ratio": round(p99 / idle, 1)}
            found[one.__name__] = figures | {"unrecorded": unrecorded}
    return found


@contextmanager
def _repeated(act: Callable[[], object]) -> Iterator[None]:
    going = True

    def repeat() -> None:
        while going:
            act()

    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield
        finally:
            going = False
        repeating.result()
