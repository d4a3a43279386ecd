"""Sending a file's rows to the daemon, in bounded memory."""

import json
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rotmem import formats
from rotmem.client import Client, Json
from rotmem.errors import TooLarge

Batch = list[tuple[int, Any]]
"""Rows with their numbers in the file."""

BATCH_ROWS = 256
BATCH_BYTES = 2 * 2**20
IN_FLIGHT = 2  # one batch is embedded while the one before it is written
MAX_REJECTED = 100_000  # that are listed


class Upload:
    """Its counts run on from one file to the next."""

    def __init__(self, client: Client, trusted: bool, context: str | None) -> None:
        self._client, self._trusted, self._context = client, trusted, context
        self.counts = Counter(added=0, duplicates=0, skipped=0)
        self.rejected: list[Json] = []

    def send(self, file: str, rows: Iterable[formats.Row], source: str) -> Iterator[int]:
        """After each batch, gives the number of traces added so far."""
        flying: deque[tuple[Batch, Future[Json]]] = deque()
        with ThreadPoolExecutor(IN_FLIGHT) as pool:
            for batch in _batches(self._usable(file, rows)):
                # An export's lines refer to earlier ones, so they go in order.
                while len(flying) >= (1 if "rotmem" in batch[0][1] else IN_FLIGHT):
                    yield self._settle(file, *flying.popleft())
                body = [row for _, row in batch]
                sent = pool.submit(self._client.ingest, body, source, self._trusted, self._context)
                flying.append((batch, sent))
            while flying:
                yield self._settle(file, *flying.popleft())

    def _usable(self, file: str, rows: Iterable[formats.Row]) -> Iterator[tuple[int, Any]]:
        unfinished = None
        for row in rows:
            if row.exported and row.exported.get("kind") in ("start", "end"):
                unfinished = row.number if row.exported["kind"] == "start" else None
            if row.record or row.exported:
                yield row.number, formats.as_row(row.record) if row.record else row.exported
            elif row.skipped:
                self.counts["skipped"] += 1
            else:
                self._reject(file, row.number, row.reason)
        if unfinished:
            reason = "the export has no end line, so it is cut off; export again"
            self._reject(file, unfinished, reason)

    def _settle(self, file: str, batch: Batch, sent: Future[Json]) -> int:
        try:
            result = sent.result()
        except TooLarge as error:  # so large a row travels alone
            self._reject(file, batch[0][0], str(error))
        else:
            self.counts.update({name: result[name] for name in self.counts})
            for one in result["rejected"]:
                self._reject(file, batch[one["row"] - 1][0], one["reason"])
        return self.counts["added"]

    def _reject(self, file: str, number: int, reason: str | None) -> None:
        if len(self.rejected) < MAX_REJECTED:
            self.rejected.append({"file": file, "row": number, "reason": reason})


def _batches(rows: Iterable[tuple[int, Any]]) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for row in rows:
        more = len(json.dumps(row))
        if batch and (len(batch) >= BATCH_ROWS or size + more > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += more
    if batch:
        yield batch
