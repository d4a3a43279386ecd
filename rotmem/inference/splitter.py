"""Separates thinking from the answer in a stream whose think tags may be cut anywhere."""

from dataclasses import replace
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
        self._separated = self._replied = False

    @property
    def in_block(self) -> bool:
        return self._state == "block" or (self._state == "start" and self._opened)

    def feed(self, delta: Delta) -> Delta | None:
        if self._state == "answer":
            return delta
        if delta.thinking and self._state == "start":
            self._state, self._separated = "gap", True  # the server separates the two itself
        self._block.append(delta.thinking)
        self._replied |= bool(delta.calls or delta.rest.get("refusal"))
        rest, self._held, inside = self._held + delta.text, "", ""
        if self._state == "start":
            rest = self._start(rest.lstrip())
        if self._state == "block":
            inside, rest = self._inside(rest)
        if self._state == "gap" and (rest := rest.lstrip()):
            self._state = "answer"
        text, thinking = (rest, delta.thinking + inside) if self._thinks else (inside + rest, "")
        said = text or thinking or delta.calls or delta.rest
        return replace(delta, text=text, thinking=thinking) if said else None

    def flush(self, reason: str) -> Delta | None:
        """What is still held. A model that stops inside its block has given its answer there."""
        if (self.in_block or (self._separated and self._state == "gap")) and self._thinks:
            stopped = reason == "stop" and not self._replied
            text = ("".join(self._block) + self._held).strip() if stopped else ""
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
