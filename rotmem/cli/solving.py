"""Solving, recalling and feedback."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, get_args

import click

from rotmem.cli.common import Place, brief, command, counted, say, text_argument
from rotmem.cli.files import context_option, fields_option, progress_bar
from rotmem.domain import Delta, Recall, Solve, Step, WayName
from rotmem.errors import RotmemError

if TYPE_CHECKING:
    from rotmem.client import Client
    from rotmem.formats import Row

way_option = click.option("--way", type=click.Choice(get_args(WayName)), default="auto")
type_option = click.option("--type", help="The problem's type, a filter for rot and rot-ti.")
tag_option = click.option("--tag", "tags", multiple=True, help="A tag, likewise; repeatable.")


@command
@click.argument("problem", required=False)
@click.option("--answer", help="The expected answer. A right solve is learned.")
@way_option
@type_option
@tag_option
@context_option
@click.option("--max-tokens", type=click.IntRange(1), help="[all the context that is left]")
@click.option("--steps", "with_steps", is_flag=True, help="Show the steps that guided it.")
@click.option("--file", help="Solve each problem of a file, and print JSON Lines in its order.")
@fields_option
@click.option("--concurrency", type=click.IntRange(1, 512), default=32, help="With --file. [32]")
def solve(
    place: Place,
    problem: str | None,
    answer: str | None,
    with_steps: bool,
    file: str | None,
    fields: dict[str, str],
    concurrency: int,
    **options: Any,
) -> None:
    """Solve a problem, with whatever memory can add.

    \b
    rotmem solve "A pen costs $3. What do 14 pens cost?" --answer 42
    rotmem solve - --way plain < problem.txt
    rotmem solve --file problems.csv > solved.jsonl
    """
    if (problem is None) == (file is None) or (file and answer):
        raise click.UsageError("Give a PROBLEM, or --file with any answers in the file.")
    with place.client() as client:
        if file:
            return _solve_file(client, file, fields, concurrency, options)
        for event in client.stream(text_argument(problem or ""), answer, **options):
            if not isinstance(event, Delta):
                solved = event
            elif not place.json:
                say(event.thinking, end="", err=True)
                say(event.text, end="")
    if place.json:
        click.echo(json.dumps(asdict(solved)))
    else:
        guide = ["", *walk_tree(solved.steps)] if with_steps and solved.way != "replay" else []
        say("\n".join(["", *guide, _summary(solved)]))
    if solved.finish != "stop":
        raise RotmemError(
            f"The answer was cut off ({solved.finish}): raise --max-tokens or model.max_tokens, "
            "or give the model a longer context."
        )


@command
@click.argument("problem")
@way_option
@type_option
@tag_option
@context_option
def recall(place: Place, problem: str, way: str, **filters: Any) -> None:
    """Show what memory has for a problem. No model is called.

    \b
    rotmem recall "A pen costs $3. What do 14 pens cost?"
    rotmem recall "Solve x^2 - 5x + 6 = 0" --way rot --type algebra
    """
    with place.client() as client:
        found = client.recall(text_argument(problem), way, **filters)
    place.report(asdict(found), lambda: _recall_text(found))


@command
@click.argument("id")
@click.option("--right/--wrong", default=None, help="Your verdict.")
@click.option("--answer", help="The right answer, against which the solve is graded.")
@click.option("--clear", is_flag=True, help="Take back the verdict.")
def feedback(place: Place, id: str, right: bool | None, answer: str | None, clear: bool) -> None:
    """Say whether a solve or a trace was right.

    \b
    rotmem feedback s_5f0c... --right
    rotmem feedback s_5f0c... --answer 42
    """
    with place.client() as client:
        found = client.feedback(id, right, answer, clear)
    place.report(found, "\n".join([f"{id} is {found['verdict']}.", *found["changes"]]))


def walk_tree(steps: tuple[Step, ...]) -> list[str]:
    """A branch for each trace that the walk passes through."""
    lines = []
    for at, step in enumerate(steps):
        if not at or step.trace_id != steps[at - 1].trace_id:
            lines.append(f"{step.trace_id}  {step.source}".rstrip())
        last = at + 1 == len(steps) or steps[at + 1].trace_id != step.trace_id
        lines.append(
            f"{'└─' if last else '├─'} {step.score:5.2f} {step.via:10} {brief(step.text, 400)}"
        )
    return lines


def _recall_text(found: Recall) -> str:
    lines = [f"way {found.way}; the best match is {found.closeness}"]
    lines += [f"  not {way}: {why}" for way, why in found.skipped.items()]
    if found.type or found.tags:
        lines.append(f"filter: {', '.join(filter(None, (found.type, *found.tags)))}")
    if found.replay:
        support = counted(found.replay.support, "verified solution")
        lines.append(f"answer {found.replay.answer}, from {support}")
    if found.matches:
        lines += ["", "matches"]
    lines += [f"  {m.score:.2f} {m.trace_id}  {brief(m.problem, 70)}" for m in found.matches]
    return "\n".join([*lines, "", *walk_tree(found.steps)]).rstrip()


def _summary(solved: Solve) -> str:
    support = f" from {counted(solved.support, 'verified solution')}" if solved.support else ""
    parts = [
        f"{solved.way}{support}{' (control)' * solved.control}",
        f"{solved.usage.input_tokens} tokens in, {solved.usage.output_tokens} out",
        f"{solved.timing.total:.2f} s",
        *(f"not {way}: {why}" for way, why in solved.declined.items()),
        *([solved.verdict] if solved.basis else []),
        solved.id if solved.recorded else "not recorded: the database is down",
    ]
    return " · ".join(parts)


def _solve_file(
    client: Client, file: str, fields: dict[str, str], concurrency: int, options: dict[str, Any]
) -> None:
    from concurrent.futures import Future, ThreadPoolExecutor

    from rotmem import formats

    def one(row: Row) -> dict[str, Any]:
        if row.record is None:
            return {"row": row.number, "error": row.reason or "it is not a problem"}
        known = {"row": row.number, "problem": row.record.problem}
        try:
            told: dict[str, Any] = {"context": options["context"] or row.record.context}
            solved = client.solve(row.record.problem, row.record.answer, **options | told)
        except RotmemError as error:
            return known | {"error": str(error)}
        return known | asdict(solved)

    def in_order() -> Iterator[dict[str, Any]]:
        running: deque[Future[dict[str, Any]]] = deque()
        for row in formats.read(file, "problem", fields):
            running.append(pool.submit(one, row))
            if len(running) > 8 * concurrency:
                yield running.popleft().result()
        bar.update(task, total=done + len(running))
        while running:
            yield running.popleft().result()

    pool, done, failed = ThreadPoolExecutor(concurrency), 0, 0
    try:
        with progress_bar() as bar:
            task = bar.add_task("solving", total=None, note="")
            for done, result in enumerate(in_order(), 1):
                click.echo(json.dumps(result))
                failed += "error" in result or result["finish"] != "stop"
                bar.update(task, completed=done, note=f"{done:,} done")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if failed:
        raise RotmemError(f"{failed:,} of {done:,} rows got no whole answer: their lines say why.")
