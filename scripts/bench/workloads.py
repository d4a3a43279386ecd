"""Compare ways on a workload that people wrote, through a running daemon.

    python scripts/bench/workloads.py mathqa/ --way auto,direct --count 100 --relative 0.01 --log L

The folder holds test.jsonl and context.txt, and the namespace of its name holds its train.jsonl.
Each trial is logged once and kept, so a rerun only reports.
"""

import argparse
import json
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from rotmem.client import Client
from rotmem.grading import Grader
from rotmem.numerals import answer_value

Json = dict[str, Any]

# SmolLM3 skips its thinking under a caller's system prompt, so these get it in the user turn.
THINKING = ("plain",)


def questions(folder: Path, half: str, count: int) -> list[Json]:
    rows = [json.loads(line) for line in (folder / "test.jsonl").read_bytes().splitlines()]
    start = 0 if half == "first" else len(rows) // 2
    return [row | {"row": at} for at, row in enumerate(rows)][start : start + count]


def attempt(client: Client, context: str, limit: int | None, row: Json, way: str) -> Json:
    problem, options = row["problem"], {"seed": row["row"], "max_tokens": limit}
    if way in THINKING:
        solve = client.trial(f"{context}\n\n{problem}", row["answer"], way, **options)
    else:
        solve = client.trial(problem, row["answer"], way, context=context, **options)
    return {"row": row["row"], "way": way, "solve": asdict(solve)}


def is_right(grader: Grader, row: Json, solve: Json, relative: float, absolute: float) -> bool:
    """By rotmem's grader, or for a number, within the rounding of the workload's answers."""
    if solve["finish"] != "stop":
        return False
    gold, given = answer_value(row["answer"]), answer_value(solve["answer"] or "")
    if gold is not None and given is not None:
        return abs(given - gold) <= max(absolute, relative * abs(gold)) + 1e-12
    return grader.grade(row["answer"], solve["text"], row["problem"]) == "right"


def summary(solves: Sequence[Json], hits: Sequence[bool]) -> Json:
    ways = sorted({solve["way"] for solve in solves})
    return {
        "n": len(solves),
        "right": sum(hits),
        "output": round(statistics.mean(s["usage"]["output_tokens"] for s in solves), 1),
        "input": round(statistics.mean(s["usage"]["input_tokens"] for s in solves)),
        "cut_off": sum(solve["finish"] != "stop" for solve in solves),
        "thought": sum(bool(solve["thinking"].strip()) for solve in solves),
        "median_seconds": round(statistics.median(s["timing"]["total"] for s in solves), 1),
        "right_of_answered": {
            way: "{}/{}".format(
                sum(hit for hit, solve in zip(hits, solves, strict=True) if solve["way"] == way),
                sum(solve["way"] == way for solve in solves),
            )
            for way in ways
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--way", default="auto,direct")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--half", choices=["first", "second"], default="first")
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--max-tokens", type=int)
    parser.add_argument("--relative", type=float, default=0, help="the tolerance, as a share")
    parser.add_argument("--absolute", type=float, default=0, help="the tolerance")
    parser.add_argument("--log", type=Path, required=True)
    args = parser.parse_args()
    rows, ways = questions(args.folder, args.half, args.count), args.way.split(",")
    context = (args.folder / "context.txt").read_text("utf-8").strip()
    args.log.touch()
    lines = map(json.loads, args.log.read_bytes().splitlines())
    done = {(line["row"], line["way"]): line["solve"] for line in lines}
    if missing := [(row, way) for way in ways for row in rows if (row["row"], way) not in done]:
        with Client.local(args.folder.name) as client, ThreadPoolExecutor(args.concurrency) as pool:
            ask = partial(attempt, client, context, args.max_tokens)
            for ended in as_completed([pool.submit(ask, *one) for one in missing]):
                line = ended.result()
                done[line["row"], line["way"]] = line["solve"]
                with args.log.open("a") as log:
                    print(json.dumps(line), file=log)
    with closing(Grader(5)) as grader:
        for way in ways:
            solves = [done[row["row"], way] for row in rows]
            hits = [
                is_right(grader, row, solve, args.relative, args.absolute)
                for row, solve in zip(rows, solves, strict=True)
            ]
            print(args.folder.name, way, json.dumps(summary(solves, hits)))


if __name__ == "__main__":
    main()
