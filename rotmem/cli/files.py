"""What the commands that read files share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress


def _fields(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in one for one in given):
        raise click.BadParameter("write it as problem=COLUMN")
    return {name.strip().lower(): column for name, column in (one.split("=", 1) for one in given)}


fields_option = click.option(
    "--field",
    "fields",
    multiple=True,
    callback=_fields,
    metavar="NAME=COLUMN",
    help="Read problem, solution, steps, thinking, answer, type or tags from this column.",
)


def progress_bar() -> Progress:
    """On standard error. Each task has a `note`."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=4,
    )


def _context(_: click.Context, __: click.Parameter, path: Path | None) -> str | None:
    try:
        return path.read_text("utf-8-sig").strip() if path else None
    except UnicodeError:
        raise click.BadParameter("it is not UTF-8 text: save it so.") from None


context_option = click.option(
    "--context",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=_context,
    help="A file with the system prompt that the problems are asked under.",
)
