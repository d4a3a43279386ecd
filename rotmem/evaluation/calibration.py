"""Evidence for `auto` from traces in memory, each held out in its turn."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from rotmem.client import Client
from rotmem.domain import ModelInfo, Solve
from rotmem.errors import NotFound, RotmemError
from rotmem.evaluation.log import Log, Trials
from rotmem.evaluation.measures import SWITCH
from rotmem.evaluation.pool import Pool, Task, recorded
from rotmem.evaluation.questions import Question
from rotmem.evaluation.trials import Asking, trial
from rotmem.home import Home
from rotmem.solving import policy

MAX_SAMPLE = 10_000


def folder(url: str | None, namespace: str, model: str) -> Path:
    """One log for each body of evidence, wherever the command is run, so nothing counts twice."""
    home = Home()
    home.create()
    return home.path / "calibration" / f"{namespace}-{_digest(f'{url} {model}')}"


def run(client: Client, pool: Pool, asking: Asking, count: int, model: ModelInfo) -> None:
    rows = client.call("GET", "/v1/traces/sample", count=min(count, MAX_SAMPLE), seed=asking.seed)
    if not rows:
        raise RotmemError("No trace has a strong answer to calibrate on: ingest some with answers.")
    # An earlier run's failures may be of traces that are not in this sample.
    pool.log.trials = {key: line for key, line in pool.log.trials.items() if "solve" in line}
    # Several traces of one problem are one question.
    named = {_digest((asking.context or r["context"] or "") + r["problem"]): r for r in rows}
    questions = [
        Question(id, r["problem"], r["answer"], context=r["context"]) for id, r in named.items()
    ]

    def attempt(wanted: list[tuple[Question, str]]) -> None:
        drafts = {one.id: (pool.log.solve(one.id, "adapt") or {}).get("draft") for one, _ in wanted}
        tasks = pool.missing([_scored(client, asking, q, way, drafts[q.id]) for q, way in wanted])
        pool.watcher.expect(len(tasks))
        pool.run(tasks)

    attempt([(one, "adapt") for one in questions])
    attempt(
        [
            (one, way)
            for one in questions
            if (first := pool.log.solve(one.id, "adapt"))
            for way in ("plain", *policy.candidates(first["situation"], model))
        ]
    )


def by_situation(trials: Trials) -> dict[str, Trials]:
    found: dict[str, Trials] = {}
    for (question, way), line in trials.items():
        undrafted = way == "adapt" and not line.get("solve", {}).get("draft")
        if not undrafted and (plain := trials.get((question, "plain"), {}).get("solve")):
            found.setdefault(plain["situation"], {})[question, way] = line
    return found


def _scored(
    client: Client, asking: Asking, question: Question, way: str, draft: str | None
) -> Task:
    """The log outlives `forget`, so it gets no text but the words that are counted."""
    task = trial(client, asking, question, way, calibrate=True, draft=draft)

    def call() -> Solve:
        solve = recorded(task.call)
        counted = " ".join(SWITCH.findall(f"{solve.thinking} {solve.text}"))
        steps = tuple(replace(step, text="") for step in solve.steps)
        return replace(solve, answer=None, text=counted, thinking="", steps=steps)

    return Task(Question(question.id, "", ""), way, call)


def drop_if_erased(client: Client, log: Log) -> None:
    """Erasing a namespace takes its evidence with it, and the log must follow."""
    if strong := [solve for solve in log.solves() if solve["basis"]]:
        try:
            client.show(strong[-1]["id"])
        except NotFound:
            log.restart(log.head["settings"])


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]
