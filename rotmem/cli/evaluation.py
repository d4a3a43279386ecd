"""Comparing ways on problems with known answers."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from rotmem.cli.common import Place, command, counted, say
from rotmem.cli.files import context_option, fields_option, progress_bar
from rotmem.errors import BadInput, RotmemError

if TYPE_CHECKING:
    from rich.progress import Progress

LINE_SECONDS = 60
# For each kind of run: how it is named in an error, and the options that it has no use for.
UNUSED = {
    "fixed": ("without --stream", ("size", "no_plain")),
    "stream": ("with --stream", ("ways", "samples")),
    "calibration": (
        "with --calibrate",
        ("file", "ways", "samples", "out", "fields", "stream", "size", "no_plain"),
    ),
    "report": (
        "without a FILE",
        (
            *("ways", "limit", "seed", "max_tokens", "temperature", "samples", "concurrency"),
            *("fields", "context", "stream", "size", "no_plain"),
        ),
    ),
}


class Bar:
    """Off a terminal the bar is drawn only at the end, so a line is written now and then."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task = progress.add_task("trials", note="", visible=False)
        self._total = self._done = self.failed = 0
        self._said = time.monotonic()

    def expect(self, count: int) -> None:
        self._total += count
        self._progress.update(self._task, total=self._total, visible=bool(self._total))

    def advance(self, failed: bool) -> None:
        self._done, self.failed = self._done + 1, self.failed + failed
        note = f"{self._done:,} of {self._total:,}, {self.failed:,} failed"
        self._progress.update(self._task, completed=self._done, note=note)
        if not self._progress.console.is_terminal and time.monotonic() > self._said + LINE_SECONDS:
            self._said = time.monotonic()
            self.warn(f"trials: {note}")

    def warn(self, text: str) -> None:
        say(text, err=True)


@command
@click.argument("file", required=False)
@click.option(
    "--way",
    "ways",
    multiple=True,
    default=["plain,auto"],
    help="Repeat it, or use commas: a way of `solve`, cot-sc, rag, few-shot, bot, "
    "random, concise, or all. [plain,auto]",
)
@click.option("--limit", type=click.IntRange(1), help="The first so many of a seeded shuffle.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, help="For order and model. [0]")
@click.option("--max-tokens", type=click.IntRange(1, 10**7), help="Output tokens a model call.")
@click.option("--temperature", type=click.FloatRange(0, 2), help="For all ways but cot-sc.")
@click.option("--samples", type=click.IntRange(1, 64), default=3, help="For cot-sc. [3]")
@click.option("--concurrency", type=click.IntRange(1, 512), default=32, help="In flight. [32]")
@click.option("--out", type=click.Path(path_type=Path), help="For log and report. [eval-FILE]")
@fields_option
@context_option
@click.option("--input-price", type=click.FloatRange(0, 1e6), help="Dollars a million tokens.")
@click.option("--output-price", type=click.FloatRange(0, 1e6), help="Dollars a million tokens.")
@click.option("--stream", is_flag=True, help="Start from an empty memory, and learn in rounds.")
@click.option("--round", "size", type=click.IntRange(1), default=32, help="Questions a round. [32]")
@click.option("--no-plain", is_flag=True, help="Stream without the plain run.")
@click.option("--calibrate", is_flag=True, help="Give auto evidence from held-out traces.")
def eval(
    place: Place,
    file: str | None,
    ways: tuple[str, ...],
    limit: int | None,
    seed: int,
    max_tokens: int | None,
    temperature: float | None,
    samples: int,
    concurrency: int,
    out: Path | None,
    fields: dict[str, str],
    context: str | None,
    input_price: float | None,
    output_price: float | None,
    stream: bool,
    size: int,
    no_plain: bool,
    calibrate: bool,
) -> None:
    """Compare ways on problems with known answers.

    Every trial is logged as it ends, and the same command resumes. With --out and no FILE, it
    reports on that folder.

    \b
    rotmem eval test.jsonl --limit 100 --way plain,auto,rag
    rotmem eval test.jsonl --stream
    rotmem eval --calibrate
    """
    if not (file or calibrate or out):
        raise BadInput("Give a FILE of problems with answers, or --calibrate.")
    kind = "calibration" if calibrate else "report" if not file else "stream" if stream else "fixed"
    _refuse_unused(*UNUSED[kind])
    from rotmem.evaluation import report, runs, trials

    given = {"input": input_price, "output": output_price}
    prices = {name: price for name, price in given.items() if price is not None}
    if out and not file:
        found = runs.reported(out, prices)
        return place.report(found, lambda: report.text(found))
    asking = trials.Asking(seed, max_tokens, temperature, samples, context)
    with place.client() as client, progress_bar() as progress:
        bar = Bar(progress)
        run = runs.Run(client, bar, asking, concurrency, limit, prices)
        if not file:
            found = run.calibrate(place.url)
        elif stream:
            found = run.stream(file, fields, out or _folder("stream", file), size, not no_plain)
        else:
            found = run.compare(file, fields, out or _folder("eval", file), ways)
    place.report(found, lambda: report.text(found))
    if bar.failed:
        raise RotmemError(f"{counted(bar.failed, 'trial')} failed: mend the cause, and run again.")


def _folder(kind: str, file: str) -> Path:
    return Path(f"{kind}-{'stdin' if file == '-' else Path(file).stem}")


def _refuse_unused(when: str, names: tuple[str, ...]) -> None:
    context = click.get_current_context()
    for one in context.command.params:
        if one.name in names and context.get_parameter_source(one.name) != ParameterSource.DEFAULT:
            shown = one.opts[0] if isinstance(one, click.Option) else one.human_readable_name
            raise BadInput(f"{shown} has no use {when}: leave it out.")
