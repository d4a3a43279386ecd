"""What the store gives back."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from rotmem.domain import Basis, Evidence, Record, Verdict

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Trace:
    id: str
    problem: str
    problem_key: str
    scope: str
    record: Json
    """As it was received."""
    answer: str | None
    sources: list[str]
    evidence: Evidence
    solve_id: str | None
    type: str | None
    tags: list[str]
    labelled: bool
    state: str = "active"
    credits: int = 0
    debits: int = 0
    compiled: str | None = None
    created_at: datetime | str | None = None

    @property
    def received(self) -> Record:
        fields = {name: value for name, value in self.record.items() if value}
        fields |= {name: tuple(fields.get(name, ())) for name in ("steps", "tags")}
        return Record(**fields)


@dataclass(frozen=True, kw_only=True)
class StoredSolve:
    id: str
    origin: str
    bypass: str | None
    private: bool
    scope: str
    problem: str | None
    """None, with the other texts, where none is kept."""
    text: str | None
    thinking: str | None
    answer: str | None
    expected: str | None
    type: str | None
    tags: list[str]
    model: str
    way: str
    situation: str | None
    control: bool
    support: int | None
    finish: str
    verdict: Verdict
    basis: Basis | None
    input_tokens: int
    output_tokens: int
    timing: Json
    walk: list[Json]
    guides: list[str]
    replayed_from: str | None = None
    wording_of: str | None = None
    draft: str | None = None
    declined: Json = field(default_factory=dict)
    skipped: Json = field(default_factory=dict)
    method: str | None = None
    agreed: bool | None = None
    credited: int = 0
    created_at: datetime | str | None = None

    @property
    def strong(self) -> bool:
        return self.basis not in (None, "agreement")


@dataclass(frozen=True, kw_only=True)
class Statement:
    """That an answer to a problem is right, or is wrong."""

    origin: str
    problem: str
    problem_key: str
    shape: str
    answer: str
    correct: bool
    replayed: bool
    repeatable: bool
    of_trace: bool = False
    id: int = 0


@dataclass(frozen=True)
class Stated:
    """All the statements that say the same of one problem."""

    problem_key: str
    answer: str
    correct: bool
    replayed: bool
    repeatable: bool
    count: int
    origin: str


@dataclass(frozen=True)
class StoredFamily:
    shape: str
    position: int
    state: str
    body: Json
    members: list[str]


@dataclass(slots=True)  # a frozen one is slower to make, and a recall makes dozens
class Neighbour:
    id: str
    problem: str
    problem_key: str
    scope: str
    answer: str | None
    source: str
    evidence: Evidence
    type: str | None
    tags: list[str]
    labelled: bool
    standing: float
    method: str | None
    cosine: float


@dataclass(frozen=True)
class Tally:
    """A way's latest verdicts."""

    way: str
    count: int
    hits: int
    input_tokens: float
    output_tokens: float
