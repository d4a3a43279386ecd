"""A request to solve, from whichever interface."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from rotmem.domain import MAX_PROBLEM_CHARS, Message, Sampling
from rotmem.errors import BadInput, TooLarge
from rotmem.memory.recall import Query
from rotmem.shape import Shape
from rotmem.solving.use import Use

Origin = Literal["api", "endpoint", "calibration", "trial"]


@dataclass(frozen=True)
class Request:
    problem: str
    way: str = "auto"
    answer: str | None = None
    type: str | None = None
    tags: tuple[str, ...] = ()
    sampling: Sampling = field(default_factory=Sampling)
    messages: tuple[Message, ...] = ()
    """The conversation that holds the problem, when there is more to it than the problem."""
    use: Use = field(default_factory=Use)
    origin: Origin = "api"
    """A trial leaves no record. A calibration leaves only its score."""
    control: bool = True
    samples: int = 3
    """For a way that votes."""
    draft: str | None = None
    """In a calibration: how sure this problem's draft was."""
    preamble: str = ""
    """What the last message has before the problem."""
    model: str | None = None
    id: str | None = None
    waits: bool = True
    """Whether a model's reply waits for the checker's verdict."""

    def __post_init__(self) -> None:
        if not self.problem.strip():
            raise BadInput("The problem is empty: give its text.")
        if len(self.problem) > MAX_PROBLEM_CHARS:
            raise TooLarge(
                f"The problem has {len(self.problem):,} characters: "
                f"shorten it to at most {MAX_PROBLEM_CHARS:,}."
            )

    @property
    def is_test(self) -> bool:
        return self.origin in ("calibration", "trial")

    @property
    def query(self) -> Query:
        use = self.use
        sources = use.guides, use.examples, use.replays
        return Query(self.problem, self.type, self.tags, self.is_test, *sources)

    @property
    def conversation(self) -> tuple[Message, ...]:
        return self.messages or (Message("user", self.problem),)

    @property
    def instructions(self) -> str:
        told = [m.content for m in self.messages if m.role == "system"]
        return "\n\n".join(filter(None, [*told, self.preamble]))

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.sampling.options)

    @property
    def thinks(self) -> bool | None:
        """The caller's own switch for thinking, if it set one."""
        options = self.sampling.options
        switches = options.get("chat_template_kwargs")
        if isinstance(switches, dict) and isinstance(switches.get("enable_thinking"), bool):
            return bool(switches["enable_thinking"])
        if effort := options.get("reasoning_effort"):
            return bool(effort != "none")
        words = f"{self.instructions} {self.conversation[-1].content[-20:]}".split()
        return False if "/no_think" in words else True if "/think" in words else None


def under(context: str | None, problem: str) -> tuple[Message, ...]:
    """The conversation of a problem with a system prompt."""
    return (Message("system", context), Message("user", problem)) if context else ()
