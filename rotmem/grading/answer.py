"""An answer, with the kind that says how it is read and compared."""

from dataclasses import dataclass
from typing import Any, Literal

from rotmem import structured
from rotmem.grading.compare import POLAR

Kind = Literal["value", "polar", "json", "sql", "code"]
"""A value is a number with its unit, a date, a choice, a formula, a list or a short text."""


@dataclass(frozen=True)
class Answer:
    text: str
    kind: Kind
    unit: str = ""
    stated: bool = True
    """The output marks it as its answer, or is nothing else. Otherwise it was read from prose."""
    sentence: str = ""
    """The prose that it was read from."""
    is_bound: bool = False
    """The prose says "more than" or "up to" of it."""
    rival: str = ""
    """Another value that the prose may mean."""

    @classmethod
    def of(cls, text: str, **facts: Any) -> Answer:
        if block := structured.unfenced(text):
            return cls(text, block.kind, **facts)
        return cls(text, "polar" if text.lower().strip(". ") in POLAR else "value", **facts)

    @property
    def whole(self) -> str:
        return f"{self.text} {self.unit}".strip()
