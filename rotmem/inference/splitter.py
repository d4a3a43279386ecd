"""Separates thinking from the answer in a stream whose think tags may be cut anywhere."""

from typing import Literal

from rotmem.domain import Delta
from rotmem.inference.template import CLOSE, OPEN


class Splitter:
    def __init__(self, *, opened: bool, thinks: bool = True) -> None:
        """`opened`: the prompt ends inside a block. Unless the model `thinks`, all is answer."""
        self._opened = opened
        self._thinks = thinks
        self._state: Literal["start", "block", "gap", "answer"] = "start"
        self._held = ""
        self._block: list[str] = []

    @property
    def in_block(self) -> bool:
        return self._state == "block" or (self._state == "start" and self._opened)

    def feed(self, delta: Delta) -> Delta | None:
        if self._state == "answer":
            return delta
        if delta.thinking and self._state == "start":
            self._state = "gap"  # the server separates the two itself
        rest, self._held, inside = self._held + delta.text, "", ""
        if self._state == "start":
            rest = self._start(rest.lstrip())
        if self._state == "block":
            inside, rest = self._inside(rest)
        if self._state == "gap" and (rest := rest.lstrip()):
            self._state = "answer"
        text, thinking = (rest, delta.thinking + inside) if self._thinks else (inside + rest, "")
        return Delta(text, thinking, delta.calls) if text or thinking or delta.calls else None

    def flush(self, reason: str) -> Delta | None:
        """What is still held. A model that stops inside its block has given its answer there."""
        if self.in_block and self._thinks:
            text = ("".join(self._block) + self._held).strip() if reason == "stop" else ""
            return Delta(text, self._held) if text or self._held else None
        return Delta(self._held) if self._held else None

    def _start(self, text: str) -> str:
        if text.startswith(OPEN):
            self._state = "block"
            return text.removeprefix(OPEN)
        if OPEN.startswith(text):
            self._held = text
            return ""
        self._state = "block" if self._opened else "answer"
        return text

    def _inside(self, text: str) -> tuple[str, str]:
        inside, closed, rest = text.partition(CLOSE)
        if closed:
            self._state = "gap"
            return inside if self._thinks else inside + "\n", rest
        if (cut := inside.rfind("<")) >= 0 and CLOSE.startswith(inside[cut:]):
            inside, self._held = inside[:cut], inside[cut:]
        self._block.append(inside)
        return inside, ""
