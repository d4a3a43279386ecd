"""The questions of an evaluation, in their seeded order."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from random import Random

from rotmem import formats
from rotmem.errors import BadInput


@dataclass(frozen=True)
class Question:
    id: str
    """Its row in the file, or the trace that it comes from."""
    problem: str
    answer: str
    type: str | None = None
    tags: tuple[str, ...] = ()
    context: str | None = None


@dataclass(frozen=True)
class Questions:
    shuffled: list[Question]
    digest: str
    """Of what was read, so a file may move but not change."""
    rejected: list[str]


def read(path: str, fields: Mapping[str, str], seed: int) -> Questions:
    """The whole file is shuffled, so that a smaller limit is a prefix of a larger one."""
    found, rejected, digest = [], [], sha256()
    for row in formats.read(path, "answer", fields):
        if (record := row.record) and record.answer:
            one = Question(
                str(row.number),
                record.problem,
                record.answer,
                record.type,
                record.tags,
                record.context,
            )
            found.append(one)
            digest.update(
                json.dumps([one.id, one.problem, one.answer, one.type, one.tags]).encode()
            )
        else:
            rejected.append(f"row {row.number}: {row.reason or 'it is not a question'}")
    if not found:
        first = f" ({rejected[0]})" if rejected else ""
        raise BadInput(f"{path} holds no question{first}: give rows with a problem and an answer.")
    Random(seed).shuffle(found)
    return Questions(found, digest.hexdigest()[:16], rejected)
