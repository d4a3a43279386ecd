"""Trials of ways against a memory that stays as it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args
from zlib import crc32

from rotmem.client import Client, Json
from rotmem.domain import Baseline, WayName
from rotmem.errors import BadInput
from rotmem.evaluation.pool import Pool, Task
from rotmem.evaluation.questions import Question

PREFILLED = ("rot-ti", "guided-ti", "capped")
WAYS: tuple[str, ...] = (
    *dict.fromkeys(["plain", *get_args(WayName)]),
    *get_args(Baseline),
)


@dataclass(frozen=True)
class Asking:
    """What every request of a run shares."""

    seed: int
    max_tokens: int | None
    temperature: float | None
    samples: int
    context: str | None = None

    def options(self, question: Question) -> Json:
        """Every way gets the same seed for a question, in whichever order they run."""
        return {
            "max_tokens": self.max_tokens,
            "temperature": self.temperature,
            "seed": crc32(f"{self.seed}:{question.id}".encode()),
            "type": question.type,
            "tags": question.tags,
            "context": self.context or question.context,
        }


def named_ways(given: Iterable[str], model: Json) -> list[str]:
    """`all` is every way that this model can take."""
    ways: list[str] = []
    for name in (name.strip() for one in given for name in one.split(",")):
        if name == "all":
            ways += [way for way in WAYS if model["prefills"] or way not in PREFILLED]
        elif name in WAYS:
            ways.append(name)
        else:
            raise BadInput(f"There is no way {name!r}: choose from {', '.join(WAYS)}, or all.")
    return list(dict.fromkeys(ways))


def trial(client: Client, asking: Asking, question: Question, way: str, **more: Any) -> Task:
    options = asking.options(question) | more
    call = partial(
        client.trial, question.problem, question.answer, way, samples=asking.samples, **options
    )
    return Task(question, way, call)


def compare(
    client: Client, pool: Pool, asking: Asking, questions: Sequence[Question], ways: Sequence[str]
) -> None:
    """Question by question, so that a run cut short still has its pairs."""
    tasks = pool.missing([trial(client, asking, one, way) for one in questions for way in ways])
    if tasks:
        _note_memory(pool, client.status())
    pool.watcher.expect(len(tasks))
    pool.run(tasks)
    if tasks:
        _note_memory(pool, client.status())


def _note_memory(pool: Pool, status: Json) -> None:
    sizes = {name: status[name] for name in ("traces", "steps", "edges", "pending")}
    seen = pool.log.head.get("memory", [])
    if seen[-1:] == [sizes]:
        return
    if seen:
        changes = [f"{k} {seen[-1][k]:,} to {v:,}" for k, v in sizes.items() if seen[-1][k] != v]
        pool.watcher.warn(f"Memory has changed since this evaluation began: {', '.join(changes)}.")
    elif sizes["pending"]:
        pool.watcher.warn("Memory is still learning: run `rotmem grow` first for steady figures.")
    pool.log.note(memory=[*seen, sizes])
