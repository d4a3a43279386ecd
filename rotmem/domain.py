"""The values that pass between layers. Standard library only, so that the CLI starts quickly."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

WayName = Literal[
    "auto", "plain", "direct", "adapt", "rot", "rot-ti", "guided", "guided-ti", "capped", "worked",
    "replay",
]  # fmt: skip
Baseline = Literal["cot-sc", "rag", "few-shot", "bot", "random", "concise"]
Verdict = Literal["right", "wrong", "unverified"]
Evidence = Literal["strong", "weak"]
Basis = Literal["expected", "feedback", "checker", "agreement"]
Closeness = Literal["close", "related", "absent"]
Via = Literal["entry", "sequential", "semantic"]
Role = Literal["system", "user", "assistant"]
ModelKind = Literal["server", "vllm", "transformers"]

WAY_MEANINGS = {
    "auto": "The cheapest way that the evidence supports.",
    "replay": "No model is called: a proven plan or an identical problem gives the answer.",
    "adapt": "The model drafts only the method, and rotmem checks it and works it out.",
    "worked": "The model sees the nearest solutions, and answers without thinking.",
    "direct": "The model answers without thinking, and without memory.",
    "guided-ti": "The model's thinking starts from the nearest problem and its solution.",
    "guided": "The steps of the nearest solution are added to the question as a hint.",
    "capped": "As guided, with a limit on thinking.",
    "rot-ti": "The model's thinking starts from the paper's walk through the graph.",
    "rot": "The paper's walk through the graph is added to the question as a hint.",
    "plain": "The model alone, as the caller asked.",
}
INGESTED = "ingested"
"""The way of a solve that stands for an ingested trace, and bears the verdicts on it."""
MODEL_PLACES = {"server": "at model.url", "vllm": "in a vLLM child", "transformers": "in process"}

MAX_REQUEST_BYTES = 32 * 2**20
MAX_PROBLEM_CHARS = 50_000
MAX_TRACE_CHARS = 1_000_000
MAX_STEPS = 500
MAX_NESTING = 64


@dataclass(frozen=True)
class Record:
    """A trace as it is handed in, or a question, which has no solution."""

    problem: str
    solution: str | None = None
    steps: tuple[str, ...] = ()
    thinking: str | None = None
    answer: str | None = None
    """A gold answer: one that the source states apart from the solution, never a model's guess."""
    type: str | None = None
    tags: tuple[str, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)
    """The row's other fields, kept and not used."""
    context: str | None = None
    """The system prompt that it was solved under. It serves only requests that have the same."""

    @property
    def worked(self) -> str:
        return self.solution or "\n".join(self.steps)


@dataclass(frozen=True)
class StepText:
    text: str
    abstract: str
    """The same step without its problem's constants."""


@dataclass(frozen=True)
class Example:
    """Strong evidence about one problem, as plans see it."""

    id: str
    problem: str
    answer: str
    right: bool = True
    """False when `answer` is known to be wrong."""
    replayed: bool = False
    """Replay produced the answer, so it can contradict a plan but not prove one."""
    steps: tuple[str, ...] = ()
    solution: str = ""
    """The verified reply, as it was written."""


@dataclass(frozen=True)
class Message:
    role: Role
    content: str
    sent: Mapping[str, Any] | None = field(default=None, compare=False)
    """The caller's own form of it."""


@dataclass(frozen=True)
class Prompt:
    messages: tuple[Message, ...]
    prefill: str = ""
    """Text that starts the model's own think block, which is left open."""
    thinking_cap: int | None = None
    """After this many tokens the think block is closed for the model."""
    thinks: bool = True
    """False turns thinking off, where the model has a way to."""
    scored: bool = False
    """Asks for the reply's log-probability, where the server gives one."""


@dataclass(frozen=True)
class Sampling:
    """What is None is left to the settings, and then to the model."""

    max_tokens: int | None = None
    temperature: float | None = None
    seed: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Other OpenAI request fields, such as `top_p` and `stop`."""
    callers: frozenset[str] = frozenset()
    """The names of the fields that the caller set. A server's refusal of one is the caller's."""


@dataclass(frozen=True)
class ToolCall:
    """rotmem passes calls on, and never makes one."""

    id: str
    name: str
    arguments: str
    index: int = 0
    """In a stream, which call this is a piece of."""
    rest: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Delta:
    text: str = ""
    thinking: str = ""
    calls: tuple[ToolCall, ...] = ()
    rest: Mapping[str, Any] = field(default_factory=dict)
    """The server's other fields, such as `refusal` and `annotations`."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens
        )


@dataclass(frozen=True)
class Passed:
    """What a server said around its message, as it said it."""

    fields: dict[str, Any] = field(default_factory=dict)
    choice: dict[str, Any] = field(default_factory=dict)
    usage: dict[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Finish:
    """The last event of a generation. Only the reason `stop` means a finished answer."""

    reason: str
    usage: Usage
    logprob: float | None = None
    passed: Passed = field(default_factory=Passed, compare=False)


@dataclass(frozen=True)
class ModelInfo:
    name: str
    kind: ModelKind
    ready: bool
    thinks: bool = False
    prefills: bool = False
    """Whether a think block can be started for the model."""
    detail: str = ""
    """Why it is not ready, with the remedy."""


@dataclass(frozen=True)
class Match:
    """A solved problem near the one that was asked."""

    trace_id: str
    problem: str
    score: float
    """Meaning and wording together; 1 for the same problem."""
    cosine: float
    source: str
    evidence: Evidence
    answer: str | None = None
    method: str | None = None


@dataclass(frozen=True)
class Step:
    """A step as a walk met it. A replayed step has no id, and its trace is a family or a record."""

    id: int | None
    trace_id: str
    position: int
    text: str
    via: Via
    score: float
    source: str = ""


@dataclass(frozen=True)
class Replayed:
    answer: str
    text: str
    steps: tuple[str, ...]
    support: int
    """How many verified solutions stand behind it."""
    origin: str
    """The id of the family, trace or solve that it comes from."""
    wording_of: str = ""
    """The id of the trace or solve whose solution its text is made from."""


@dataclass(frozen=True)
class Recall:
    """What memory contributes to one problem."""

    way: str
    closeness: Closeness = "absent"
    matches: tuple[Match, ...] = ()
    steps: tuple[Step, ...] = ()
    replay: Replayed | None = None
    type: str | None = None
    tags: tuple[str, ...] = ()
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Each cheaper way, with why `auto` would not take it."""


@dataclass(frozen=True)
class Timing:
    """Seconds."""

    retrieval: float = 0
    first_token: float = 0
    decoding: float = 0
    total: float = 0


@dataclass(frozen=True)
class Solve:
    id: str
    way: str
    model: str
    answer: str | None
    text: str
    thinking: str
    finish: str
    verdict: Verdict
    basis: Basis | None
    steps: tuple[Step, ...]
    usage: Usage
    timing: Timing
    situation: str | None = None
    """What `auto` found: `replay`, `close`, `related` or `absent`. None for a way given by name."""
    control: bool = False
    support: int | None = None
    recorded: bool = False
    draft: str | None = None
    """`sure`, `likely`, `doubtful` or `unusable`, if the model drafted a method."""
    declined: Mapping[str, str] = field(default_factory=dict)
    """Each way that was tried first, with why it did not answer."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Each cheaper way that `auto` did not try, with why."""
    calls: tuple[ToolCall, ...] = ()
    """If there are any, `answer` has them as JSON."""

    @property
    def reply(self) -> str:
        """What is graded and learned."""
        return self.answer if self.calls and self.answer else self.text
