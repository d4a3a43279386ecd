"""Finding what memory holds."""

from typing import Any

import click

from rotmem.cli.common import Place, brief, command, counted, say

FILTERS = {
    "solves": ("verdict", "way"),
    "traces": ("state", "source", "method"),
    "families": ("state",),
    "methods": (),
}


@command
@click.argument("kind", type=click.Choice(list(FILTERS)))
@click.option("--search", default="", help="Words that are all in the problem, answer or id.")
@click.option("--verdict", type=click.Choice(["right", "wrong", "unverified"]), help="Of solves.")
@click.option("--way", help="Of solves.")
@click.option("--state", help="Of traces or families, such as contradicted or revoked.")
@click.option("--source", help="Of traces.")
@click.option("--method", help="Of traces: an id from `rotmem list methods`.")
@click.option("--limit", type=click.IntRange(1, 1000), default=50, help="Rows a page. [50]")
@click.option("--after", help="Where the page before ended.")
def find(
    place: Place, kind: str, search: str, limit: int, after: str | None, **filters: Any
) -> None:
    """List solves, traces, families or the methods that recur.

    \b
    rotmem list solves --search "train speed" --verdict wrong
    rotmem list families --state revoked
    """
    if unused := [name for name, value in filters.items() if value and name not in FILTERS[kind]]:
        raise click.UsageError(f"--{unused[0]} does not apply to {kind}.")
    with place.client() as client:
        page = client.list(kind, search, limit=limit, after=after, **filters)
    lines = [f"{row['id']}  {_line(kind, row)}" for row in page[kind]]
    place.report(page, "\n".join(lines) or f"No {kind} were found.")
    if page["next"] and not place.json:
        say(f"There are more: add --after {page['next']}", err=True)


find.name = "list"


def _line(kind: str, row: dict[str, Any]) -> str:
    if kind == "families":
        return f"{row['state']:9}{row['members']:5,}  {brief(row['wording'], 80)}"
    if kind == "methods":
        saved = "" if row["saved_tokens"] is None else f", {row['saved_tokens']:,} tokens saved"
        uses = f"{counted(row['problems'], 'problem')}, {counted(row['solves'], 'solve')}{saved}"
        return f"{uses}  {brief(row['outline'], 80)}"
    facts = f"{row['way']:10}{row['verdict']:11}" if kind == "solves" else f"{row['state']:13}"
    problem, answer = row["problem"] or "(no text was kept)", row["answer"] or "–"
    when = row["created_at"][:16].replace("T", " ")
    return f"{when}  {facts}{brief(problem, 60)} → {brief(answer, 30)}"
