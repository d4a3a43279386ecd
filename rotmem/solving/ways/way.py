"""What a way is, and what it works with."""

from collections.abc import Callable
from dataclasses import dataclass, field

from rotmem.domain import Recall
from rotmem.memory.base import Memory
from rotmem.memory.recall import Search
from rotmem.methods import Checked, Shown
from rotmem.solving.calls import Calls, Events
from rotmem.solving.request import Request


@dataclass(frozen=True)
class Recalled:
    """What memory gave a way."""

    recall: Recall
    examples: tuple[tuple[str, str], ...] = ()
    """Problems with their solutions."""
    shown: tuple[Shown, ...] = ()
    near: frozenset[str] = frozenset()
    scope: str | None = None
    """That of a replay's source."""


@dataclass
class Attempt:
    request: Request
    memory: Memory
    calls: Calls
    draft: Checked | None = None
    declined: dict[str, str] = field(default_factory=dict)
    """Why each cheaper way did not answer."""


@dataclass(frozen=True)
class Way:
    recall: Callable[[Search], Recalled | None] | None
    """It gives None where memory has nothing for this way. A way that uses no memory has none."""
    run: Callable[[Attempt, Recalled], Events]
    """Deltas, then the Output. A run that gives nothing has declined."""
    thinks: bool | None = None
    """Whether it needs thinking on, or off."""
    prefills: bool = False
    composes: bool = False
    """rotmem writes its reply, so it is whole before any of it is shown, and may be withheld."""

    @property
    def adds(self) -> bool:
        """Whether the model gets anything that the caller did not send."""
        return self.recall is not None or self.thinks is not None
