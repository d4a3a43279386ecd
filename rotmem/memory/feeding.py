"""Rows from outside, of any shape, into memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from typing import Any

from rotmem import formats
from rotmem.errors import BadInput
from rotmem.memory import ingest, transfer
from rotmem.memory.base import Memory

BATCH = 256


def feed(
    memory: Memory,
    namespace: str,
    rows: Sequence[Any],
    source: str,
    trusted: bool,
    context: str | None,
) -> dict[str, Any]:
    drafts, exported, rejected = [], {}, []
    counts = Counter(added=0, duplicates=0, skipped=0)
    for number, given in enumerate(rows, 1):
        for row in formats.interpret(number, given, "solution"):
            try:
                if row.record:
                    record = replace(row.record, context=row.record.context or context)
                    drafts.append(ingest.checked(memory, record, source, trusted))
                elif row.exported:
                    exported[number] = row.exported
                elif row.skipped:
                    counts["skipped"] += 1
                else:
                    raise BadInput(row.reason)
            except BadInput as error:
                rejected.append((number, str(error)))
    lines = iter(exported.items())
    while some := dict(islice(lines, BATCH)):
        outcome = transfer.restore(memory, namespace, some)
        counts.update(outcome.counts)
        rejected += outcome.rejected.items()
    for start in range(0, len(drafts), BATCH):
        batch = drafts[start : start + BATCH]
        added = ingest.ingest(memory, namespace, batch)
        counts.update(added=added, duplicates=len(batch) - added)
    rejected.sort(key=itemgetter(0))
    return {**counts, "rejected": [{"row": row, "reason": reason} for row, reason in rejected]}
