"""Looking at memory, growing it, and taking things out."""

from typing import Any

import click

from rotmem.cli import lifecycle
from rotmem.cli.common import Place, brief, command, counted, say

FACTS = {
    "trace": "state evidence basis sources solve_id created_at type tags credits debits "
    "family method",
    "solve": "way situation draft verdict basis expected finish model origin bypass created_at "
    "input_tokens output_tokens guides trace_id family",
    "family": "state reason support members",
}


@command
@click.argument("id")
def show(place: Place, id: str) -> None:
    """Show a trace, solve or family, with its evidence and origin.

    \b
    rotmem show t_91b2...
    """
    with place.client() as client:
        found = client.show(id)
    place.report(found, lambda: _show_text(found))


@command
def grow(place: Place) -> None:
    """Do all pending learning now. The daemon also does it by itself."""
    with place.client() as client:
        changes = client.grow()
    parts = [f"{name.replace('_', ' ')} {count:,}" for name, count in changes.items() if count]
    place.report(changes, ", ".join(parts) or "Nothing was left to learn.")


@command
@click.argument("id", required=False)
@click.option("--source", help="Undo an import. `rotmem stats` lists the sources.")
@click.option("--members", is_flag=True, help="ID is a family: erase all its members.")
def forget(place: Place, id: str | None, source: str | None, members: bool) -> None:
    """Erase a trace, a solve or an import, and all that derives from it.

    \b
    rotmem forget t_91b2...
    rotmem forget --source train.jsonl
    """
    with place.client() as client:
        gone = client.forget(id, source, members)
    counts = counted(gone["traces"], "trace"), counted(gone["solves"], "solve")
    place.report(
        gone, "\n".join([f"Erased {counts[0]} and {counts[1]}.", *gone.get("changes", ())])
    )


@command
@click.argument("model", required=False)
def reembed(place: Place, model: str | None) -> None:
    """Change the embedder to MODEL, or to embedding.model.

    Starts the daemon if it is down. If interrupted, it goes on at the next start.

    \b
    rotmem reembed sentence-transformers/all-mpnet-base-v2
    """
    settings = place.settings().embedding
    named = "model" in settings.model_fields_set
    if not (model or named):
        raise click.UsageError("Name a MODEL, or set embedding.model.")
    if not place.url:
        lifecycle.start(place, *["--reembed"] * (named and model in (None, settings.model)))
    with place.client() as client:
        say("Embedding every trace again; `rotmem status` shows what is pending.", err=True)
        done = client.call("POST", "/v1/reembed", {"model": model or settings.model})
    place.report(done, f"The embedder is now {done['model']}.")
    if named and done["model"] != settings.model:
        say(f"Set embedding.model to {done['model']} before the next start.", err=True)


def _show_text(found: dict[str, Any]) -> str:
    kind = found["kind"]
    lines = [f"{kind} {found['id']}"]
    for name in FACTS[kind].split():
        if (value := found[name]) not in (None, []):
            lines.append(f"  {name:14}{', '.join(value) if isinstance(value, list) else value}")
    if kind == "family":
        sections = {
            "wording": [found["wording"]],
            "plan": found["plan"],
            "replayed only while": found["guards"],
            "evidence": [
                f"{one['origin']} {'=' if one['correct'] else '≠'} {one['answer']}  "
                + brief(one["problem"], 60)
                for one in found["evidence"]
            ],
        }
    else:
        sections = {
            "problem": [found["problem"] or "(no text was kept)"],
            "steps" if kind == "trace" else "guided by": [step["text"] for step in found["steps"]],
            "cheaper ways": [
                f"not {way}: {why}"
                for way, why in (found.get("skipped", {}) | found.get("declined", {})).items()
            ],
            "output": [found["text"]] if found.get("text") else [],
            "answer": [found["answer"]] if found["answer"] else [],
        }
    for title, body in sections.items():
        if body:
            lines += ["", title, *(f"  {line}" for text in body for line in text.splitlines())]
    return "\n".join(lines)
