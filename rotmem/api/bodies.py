"""What requests hold."""

from typing import Annotated, Any, Literal

from fastapi import Path
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from rotmem.config import Namespace
from rotmem.domain import MAX_TRACE_CHARS, Baseline, Sampling, Verdict, WayName
from rotmem.formats import clean
from rotmem.methods import Tier
from rotmem.solving.request import Request, under
from rotmem.store.listing import Filter

MAX_ROWS = 10_000


def _text(value: Any) -> Any:
    """An answer is often sent as a number."""
    return clean(str(value)) if type(value) in (str, int, float) else value


Text = Annotated[str, BeforeValidator(_text)]
Label = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_text)]
Source = Annotated[str, Field(min_length=1, max_length=4096), BeforeValidator(_text)]
Answer = Annotated[str, Field(max_length=100_000), BeforeValidator(_text)]
Context = Annotated[str, Field(max_length=MAX_TRACE_CHARS), BeforeValidator(_text)]
Choice = Annotated[str, Field(max_length=4096), BeforeValidator(_text)]
Id = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,100}$")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")
    namespace: Namespace | None = None


class RecallBody(Body):
    problem: Text
    way: WayName = "auto"
    type: Label | None = Field(default=None, description="A filter for the paper's entry")
    tags: list[Label] = Field(default=[], max_length=100, description="Any of them; likewise")
    context: Context | None = Field(default=None, description="A system prompt")

    def request(self, **more: Any) -> Request:
        messages = under(self.context, self.problem)
        return Request(
            self.problem, self.way, type=self.type, tags=tuple(self.tags), messages=messages, **more
        )


class Asking(RecallBody):
    answer: Answer | None = Field(default=None, description="The expected answer")
    max_tokens: int | None = Field(default=None, ge=1, le=10**7)
    temperature: float | None = Field(default=None, ge=0, le=2)
    seed: int | None = Field(default=None, ge=0, lt=2**62)

    def request(self, **more: Any) -> Request:
        sampling = Sampling(self.max_tokens, self.temperature, self.seed)
        return super().request(
            answer=(self.answer or "").strip() or None, sampling=sampling, **more
        )


class SolveBody(Asking):
    stream: bool = Field(default=False, description="Server-sent events: start, delta..., solve")
    store: bool = Field(default=True, description="False keeps no text")
    control: bool = Field(default=True, description="False keeps it out of the control group")


class TrialBody(Asking):
    way: WayName | Baseline = "auto"  # type: ignore[assignment]
    samples: int = Field(default=3, ge=1, le=64, description="For cot-sc")
    draft: Tier | None = Field(default=None, description="With calibrate: as `adapt` reported")
    calibrate: bool = Field(default=False, description="Keep the score as evidence for `auto`")


class FeedbackBody(Body):
    verdict: Literal["right", "wrong"] | None = None
    right: bool | None = Field(default=None, description="The verdict, as true or false")
    answer: Answer | None = Field(default=None, description="The right answer")
    clear: bool = Field(default=False, description="Take back the verdict and the expected answer")


class TracesBody(Body):
    traces: list[Any] = Field(max_length=MAX_ROWS, description="Rows as `rotmem ingest` reads them")
    source: Source = "api"
    trusted: bool = Field(default=False, description="Strong evidence, even with no gold answer")
    context: Context | None = Field(default=None, description="For the rows that name none")


class ForgetBody(Body):
    id: Label | None = None
    source: Source | None = None
    members: bool = Field(default=False, description="The id is a family's: erase all its members")


class Finding(BaseModel):
    search: Annotated[str, Field(max_length=200), BeforeValidator(_text)] = Field(
        default="", description="Words that are all in the problem, its answer or its id"
    )
    verdict: Verdict | Literal[""] = Field(default="", description="Of solves")
    way: Choice = Field(default="", description="Of solves")
    state: Choice = Field(default="", description="Of traces and families")
    source: Choice = Field(default="", description="Of traces")
    method: Choice = Field(default="", description="Of traces: a method's id")
    after: Choice = Field(default="", description="The `next` of the page before")
    limit: int = Field(default=50, ge=1, le=1000)

    @property
    def filter(self) -> Filter:
        return Filter(**self.model_dump(exclude={"after", "limit"}))


class ReembedBody(Body):
    model: Source
