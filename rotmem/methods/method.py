"""One solution's method."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal

Kind = Literal["formula", "equations", "sql", "json"]


@dataclass(frozen=True)
class Method:
    kind: Kind
    outline: str
    """The program with holes for its values. Solutions with one outline share a method."""
    draft: str
    """The program with this problem's values, as a model is to write it."""
    copied: tuple[tuple[str, str], ...] = ()
    """Each value that comes from the problem, with the name of its place."""
    constants: tuple[str, ...] = ()
    """The values that do not."""

    @property
    def key(self) -> str:
        return "m_" + sha256(f"{self.kind} {self.outline}".encode()).hexdigest()[:16]

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Method:
        copied = tuple((value, place) for value, place in data["copied"])
        return cls(data["kind"], data["outline"], data["draft"], copied, tuple(data["constants"]))
