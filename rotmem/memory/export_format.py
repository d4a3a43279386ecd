"""The lines of an export: what each kind holds, and reading one back."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, model_validator

from rotmem.domain import (
    MAX_PROBLEM_CHARS,
    MAX_STEPS,
    MAX_TRACE_CHARS,
    Basis,
    Evidence,
    Verdict,
    Via,
)
from rotmem.errors import BadInput
from rotmem.formats.storable import storable
from rotmem.memory.scopes import POOL
from rotmem.store.database import Row

VERSION = 2
WRAPPING_LEVELS = 2  # the line and its record, around fields that may be nested to the limit

# The bounds are those of the columns and their indexes.
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
Scope = Annotated[str, Field(pattern=r"^$|^\w{0,40}/[\w-]{0,60}$")]
Name = Annotated[str, Field(max_length=50)]
Label = Annotated[str, Field(max_length=600)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Total = Annotated[int, Field(ge=0, le=2**53)]
Sum = Annotated[float, Field(ge=0, le=1e30)]
Problem = Annotated[str, Field(pattern=r"\S", max_length=MAX_PROBLEM_CHARS)]
Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9999, 1, 1, tzinfo=UTC))
]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Hop(Part):
    trace_id: Id
    position: Count
    via: Via
    score: float


class Seconds(Part):
    retrieval: float
    first_token: float
    decoding: float
    total: float


class SolveLine(Part):
    id: Id
    created_at: Moment
    origin: Literal["api", "endpoint", "calibration"]
    bypass: Label | None
    private: bool
    scope: Scope
    replayed_from: Scope | None
    wording_of: Id | None
    draft: Name | None
    declined: dict[Name, Label]
    skipped: dict[Name, Label] = {}
    method: Id | None = None
    problem: Problem | None
    text: str | None
    thinking: str | None
    answer: str | None
    expected: str | None
    type: Label | None
    tags: list[Label]
    model: Annotated[str, Field(max_length=500)]
    way: Name
    situation: Name | None
    control: bool
    support: Count | None
    finish: str
    verdict: Verdict
    basis: Basis | None
    agreed: bool | None
    credited: Annotated[int, Field(ge=-1, le=1)]
    input_tokens: Count
    output_tokens: Count
    timing: Seconds
    walk: list[Hop]
    guides: list[Id]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.verdict == "unverified") != (self.basis is None):
            raise ValueError("a verdict and its basis come together")
        if (self.problem is None) != (self.text is None):
            raise ValueError("a problem and its text come together")
        return self


class Received(Part):
    problem: Problem
    solution: str | None = None
    steps: list[str] = Field(default=[], max_length=MAX_STEPS)
    thinking: str | None = None
    answer: str | None = None
    type: str | None = None
    tags: list[str] = []
    extra: dict[str, Any] = {}
    context: str | None = None

    @model_validator(mode="after")
    def _is_solved(self) -> Self:
        size = sum(len(text or "") for text in (self.solution, self.thinking, *self.steps))
        if not (self.solution or self.steps) or size > MAX_TRACE_CHARS:
            raise ValueError(f"a trace has a solution of up to {MAX_TRACE_CHARS:,} characters")
        return self


class TraceLine(Part):
    id: Id
    created_at: Moment
    record: Received
    answer: str | None
    sources: list[str] = Field(min_length=1)
    evidence: Evidence
    solve_id: Id | None
    state: Literal["active", "thinned", "retired", "contradicted"]
    type: Label | None
    tags: list[Label]
    labelled: bool
    credits: Count
    debits: Count
    compiled: str | None


class ProposalLine(Part):
    shape: Id
    members: Count
    text: str


class SpendingLine(Part):
    day: date
    input_tokens: Total
    output_tokens: Total


class TotalsLine(Part):
    day: date
    model: Annotated[str, Field(max_length=500)]
    situation: Name
    way: Name
    bypass: Name
    declined: bool
    solves: Annotated[Total, Field(ge=1)]
    labelled: Total
    hits: Total
    agreed: Total
    agreed_labelled: Total
    agreed_hits: Total
    input: Sum
    output: Sum
    input_squares: Sum
    output_squares: Sum
    products: Sum


class PendingLine(Part):
    job: Literal["learn", "review", "agree"]
    key: Id


KINDS: dict[str, type[Part]] = {
    "solve": SolveLine,
    "trace": TraceLine,
    "proposal": ProposalLine,
    "spending": SpendingLine,
    "totals": TotalsLine,
    "pending": PendingLine,
}
"""In the order of the file, between a `start` and an `end`. A line needs only earlier ones."""


def read(line: Mapping[str, Any]) -> tuple[str, Row]:
    """The line's kind and its fields."""
    fields = storable(line, -WRAPPING_LEVELS)
    version, kind = fields.pop("rotmem"), fields.pop("kind", None)
    if type(version) is int and version > VERSION:
        raise BadInput(f"the export has format {version}, newer than {VERSION}; upgrade rotmem")
    if version == 1:
        if kind == "answer":  # they are read again from their solves and traces
            return kind, {}
        fields = _from_format_1(kind, fields)
    if version not in (1, VERSION) or kind not in ("start", *KINDS, "end"):
        raise BadInput('the key "rotmem" marks a line of an export, which this is not; rename it')
    if kind not in KINDS:
        return kind, {}
    try:
        return kind, KINDS[kind].model_validate(fields).model_dump(mode="json", exclude_unset=True)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, (kind, *fault["loc"])))[:100]
        raise BadInput(f"a damaged line ({place}: {fault['msg']}); export again") from None


def _from_format_1(kind: object, fields: Row) -> Row:
    """As migration 0002 changes a database."""
    if kind != "solve":
        return fields | ({"compiled": None} if kind == "trace" else {})
    context = "unknown" if fields.pop("conditioned", False) else ""
    traffic = fields.get("origin") == "endpoint" or fields.get("private")
    guides = fields.get("guides") if fields.get("way") == "replay" else None
    return fields | {
        "scope": f"{context}/{POOL}" if traffic else "",
        "replayed_from": None if guides is None else "",
        "wording_of": guides[0] if guides and isinstance(guides, list) else None,
        "draft": None,
        "declined": {},
    }
