"""The jobs that read a whole namespace, at a file's size and at ten times that.

    python -m scripts.bench.jobs snips/train.jsonl mathqa/train.jsonl

Each copy of a problem begins with another greeting. None is embedded, as these jobs use no vectors.
"""

import json
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from rotmem.config import Settings
from rotmem.domain import Record
from rotmem.embedding import Embedder
from rotmem.grading import Grader
from rotmem.memory import evidence, families, ingest, methods, upgrade
from rotmem.memory.base import Memory
from rotmem.memory.indexes import Indexes
from rotmem.store import answers, traces
from rotmem.store import methods as stored
from rotmem.store.database import Database
from rotmem.store.embedded import EmbeddedPostgres
from scripts.bench.speed.timing import report, seconds

GREETINGS = ("", "Hi.", "Hello.", "Hey.", "Morning.", "Evening.", "Well.", "So.", "Now.", "Right.")
BATCH, LATER = 256, 9


def add(memory: Memory, namespace: str, records: Sequence[Record]) -> tuple[list[str], list[str]]:
    """Their ids and their shapes."""
    rows = {t.id: t for t in (ingest.draft(one, "bench", "strong", "").trace for one in records)}
    said = [row for trace in rows.values() for row in evidence.of_trace(trace)]
    with memory.database.change(namespace) as session:
        traces.add(session, list(rows.values()))
        answers.add(session, said)
    return list(rows), sorted({row.shape for row in said})


def measure(memory: Memory, namespace: str, records: Sequence[Record]) -> None:
    def timed(job: Callable[..., object], keys: Sequence[str]) -> float:
        parts = [keys[start : start + BATCH] for start in range(0, len(keys), BATCH)]
        return seconds(lambda: [job(memory, namespace, part) for part in parts])

    ids, shapes = add(memory, namespace, records[LATER:])
    times = {"methods": timed(methods.take, ids), "plans": timed(families.weigh, shapes)}
    later = [timed(families.weigh, add(memory, namespace, [one])[1]) for one in records[:LATER]]
    times |= {"one_more_median": statistics.median(later), "one_more_worst": max(later)}
    with memory.database.read(namespace) as session:
        times["index"] = seconds(partial(Indexes(memory.database).of, session, [""]))
        times["recurrence"] = seconds(partial(stored.recurrence, session))
    report(namespace, traces=len(records), **times, reread=timed(upgrade.reread, [""]))


def main() -> None:
    settings = Settings()
    with tempfile.TemporaryDirectory() as folder:
        postgres = EmbeddedPostgres(Path(folder, "postgres"), Path(folder, "log"))
        postgres.start()
        database, grader = Database(postgres.url), Grader(settings.grading.seconds)
        try:
            database.migrate()
            embedder = Embedder(settings.embedding.model, settings.embedding)
            memory = Memory(settings, database, embedder, grader)
            for path in map(Path, sys.argv[1:]):
                rows = [json.loads(line) for line in path.read_bytes().splitlines()]
                for greetings in (GREETINGS[:1], GREETINGS):
                    records = [
                        Record(f"{hi} {r['problem']}".strip(), r["solution"], answer=r["answer"])
                        for hi in greetings
                        for r in rows
                    ]
                    measure(memory, f"{path.parent.name}-{len(greetings)}", records)
        finally:
            grader.close()
            database.close()
            postgres.stop()


if __name__ == "__main__":
    main()
