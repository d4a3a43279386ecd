"""What commands share: where the daemon is, their common options, and printing."""

import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rotmem.errors import BadInput

if TYPE_CHECKING:
    from rotmem.client import Client
    from rotmem.config import Settings

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass
class Place:
    config: Path | None
    namespace: str | None
    url: str | None
    json: bool = False

    def client(self) -> Client:
        # httpx would load its own command line, and with it rich and pygments.
        sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
        from rotmem.client import Client

        if self.url:
            return Client(self.url, os.environ.get("ROTMEM_KEY", ""), self.namespace)
        return Client.local(self.namespace, self.config)

    def settings(self) -> Settings:
        from rotmem.config import load
        from rotmem.home import Home

        return load(Home().config(self.config))

    def report(self, data: object, text: Callable[[], str] | str) -> None:
        if self.json:
            click.echo(json.dumps(data))
        else:
            say(text if isinstance(text, str) else text())


def command(function: Callable[..., None]) -> click.Command:
    """A command that takes a Place first. Its options may follow the command's name too."""

    @wraps(function)
    def run(config: Path | None, namespace: str | None, as_json: bool, **options: Any) -> None:
        given: Place = click.get_current_context().obj
        place = Place(config or given.config, namespace or given.namespace, given.url, as_json)
        function(place, **options)

    made = click.command()(run)
    made.params += [
        click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."),
        click.Option(["--namespace"], help="The pool of memory. [default]"),
        click.Option(["--config"], type=click.Path(path_type=Path), hidden=True),
    ]
    return made


def say(text: str, end: str = "\n", err: bool = False) -> None:
    """Stored text must not steer the terminal."""
    click.echo(_CONTROL.sub("", text) + end, nl=False, err=err)


def brief(text: str, width: int = 100) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def text_argument(value: str) -> str:
    if value != "-":
        return value
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeError:
        raise BadInput("Standard input is not UTF-8: save the problem as UTF-8.") from None
