"""Ingesting files."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rotmem.cli.common import Place, brief, command, counted, say
from rotmem.cli.files import context_option, fields_option, progress_bar
from rotmem.cli.statistics import recurrence_text
from rotmem.errors import BadInput, RotmemError

if TYPE_CHECKING:
    from rotmem.upload import Upload

PREVIEW_ROWS = 5
LISTED = 20


@command
@click.argument("files", nargs=-1, required=True)
@fields_option
@click.option(
    "--dry-run", is_flag=True, help="Show how the first rows are read, and store nothing."
)
@click.option("--trusted", is_flag=True, help="Take solutions with no gold answer as right.")
@context_option
@click.option("--source", help="The name by which `forget --source` undoes this. [the file's]")
def ingest(
    place: Place,
    files: tuple[str, ...],
    fields: dict[str, str],
    dry_run: bool,
    trusted: bool,
    context: str | None,
    source: str | None,
) -> None:
    """Add solved problems to memory.

    Reads JSON Lines, JSON, CSV, TSV, .xlsx and Parquet, gzipped or not, and the logs of
    LiteLLM, Langfuse and the Responses API. - is standard input.

    \b
    rotmem ingest train.jsonl
    rotmem ingest sheet.csv --field problem=Task --dry-run
    """
    if dry_run:
        return _preview(place, files, fields)
    refused = []
    with place.client() as client:
        from rotmem.upload import Upload

        client.status()
        upload = Upload(client, trusted, context)
        for file in files:
            try:
                _send(upload, file, fields, source or ("stdin" if file == "-" else Path(file).name))
            except BadInput as error:  # the other files may be fine
                refused.append(str(error))
        recurrence = client.call("GET", "/v1/recurrence") if upload.counts["added"] else None
    rejected = sorted(upload.rejected, key=lambda one: (files.index(one["file"]), one["row"]))
    total = {**upload.counts, "rejected": rejected, "recurrence": recurrence}
    if not place.json:
        for one in rejected[:LISTED]:
            say(f"{one['file']}, row {one['row']}: {one['reason']}", err=True)
    if len(refused) < len(files):
        place.report(total, lambda: _summary(total))
    if rejected:
        refused.append(f"{counted(len(rejected), 'row')} rejected: --json lists all, with reasons.")
    if refused:
        raise RotmemError("\n".join(refused))


def _send(upload: Upload, file: str, fields: dict[str, str], source: str) -> None:
    from rotmem import formats

    size = Path(file).stat().st_size if Path(file).is_file() else None
    with progress_bar() as bar:
        task = bar.add_task(brief(source, 40), total=size, note="")
        rows = formats.read(file, "solution", fields, lambda read: bar.update(task, completed=read))
        for added in upload.send(file, rows, source):
            bar.update(task, note=f"{added:,} added")


def _preview(place: Place, files: tuple[str, ...], fields: dict[str, str]) -> None:
    from rotmem import formats
    from rotmem.memory.segment import segment

    shown, lines = [], []
    for file in files:
        for row in islice(formats.read(file, "solution", fields), PREVIEW_ROWS):
            parts: dict[str, Any] = {"reason": row.reason or "a line of an export"}
            if record := row.record:
                parts = formats.as_row(record) | {"steps": [step.text for step in segment(record)]}
                parts["evidence"] = "strong" if record.answer else "weak, unless --trusted"
            shown.append({"file": file, "row": row.number, **parts})
            lines.append(f"{file}, row {row.number}")
            for name, value in parts.items():
                if value and name not in ("solution", "extra"):
                    values = value if name == "steps" else [value]
                    lines += [f"  {name:9}{brief(str(one))}" for one in values]
    place.report({"rows": shown}, "\n".join(lines))


def _summary(total: dict[str, Any]) -> str:
    parts = [f"{total['added']:,} added", counted(total["duplicates"], "duplicate")]
    parts += [f"{total['skipped']:,} skipped as incorrect or unusable"] * bool(total["skipped"])
    parts.append(f"{len(total['rejected']):,} rejected")
    recurring = [recurrence_text(total["recurrence"])] if total["recurrence"] else []
    if cost := total["recurrence"] and total["recurrence"]["calibration"]:
        recurring.append(
            f"Calibrating on them runs once, by itself, and takes up to about {cost['tokens']:,} "
            f"of your server's tokens (${cost['dollars']:.2f}). "
            "learning.calibration_problems = 0 turns it off."
        )
    return "\n".join([", ".join(parts), *recurring])
