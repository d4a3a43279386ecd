"""Measure replay offline: coverage and precision on unseen instances, and on look-alikes.

    python scripts/bench/replay.py --split odd --gsm8k-train train.jsonl

The learner is not told the families: it gets their traces mixed with the background problems.
"""

import argparse
import json
import re
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from families import Row, generate
from lookalikes import lookalikes

from rotmem.domain import Example
from rotmem.plans import Family, Replay, learn, replay, shape

Memory = dict[str, list[Family]]


def background(path: Path) -> list[Row]:
    rows = map(json.loads, path.read_bytes().splitlines())
    return [
        {
            "problem": row["question"],
            "solution": re.sub(r"<<[^>]*>>", "", row["answer"]),
            "answer": row["answer"].rpartition("####")[2].strip(),
        }
        for row in rows
    ]


def remember(rows: Sequence[Row]) -> tuple[Memory, float]:
    """The families of each bucket, and the processor time that the slowest bucket took."""
    buckets = defaultdict(list)
    for number, row in enumerate(rows):
        steps = tuple(row["solution"].partition("####")[0].splitlines())
        example = Example(
            str(number), row["problem"], row["answer"], steps=steps, solution=row["solution"]
        )
        buckets[shape(example.problem)].append(example)
    memory, slowest = {}, 0.0
    for key, examples in buckets.items():
        start = time.process_time()
        memory[key] = learn(examples)
        slowest = max(slowest, time.process_time() - start)
    return memory, slowest


def ask(memory: Memory, problem: str) -> Replay | None:
    return replay(memory.get(shape(problem), []), problem)


def measure(
    traces: list[Row], others: list[Row], questions: list[Row], count: int
) -> dict[str, Any]:
    memory, slowest = remember([*others, *traces])
    replayed, wrong, seconds = [], [], []
    for row in questions:
        start = time.process_time()
        found = ask(memory, row["problem"])
        seconds.append(time.process_time() - start)
        if found:
            replayed.append(row)
            if abs(Fraction(found.answer.rstrip("%")) - Fraction(row["answer"])) > 1e-9:
                wrong.append({**row, "replayed": found.answer})
    proven = {row["family"] for row in replayed}
    alike = lookalikes([row for row in (*traces, *questions) if row["family"] in proven], count)
    fooled = [row for row in alike if ask(memory, row["problem"])]
    return {
        "families": len({row["family"] for row in questions}),
        "families_replayed": len(proven),
        "questions": len(questions),
        "replayed": len(replayed),
        "coverage": round(len(replayed) / len(questions), 4),
        "precision": round(1 - len(wrong) / len(replayed), 4) if replayed else None,
        "wrong": wrong,
        "lookalikes": dict(Counter(row["change"] for row in alike)),
        "lookalikes_replayed": fooled,
        "slowest_bucket_learned_ms": round(1000 * slowest, 1),
        "median_shape_and_replay_ms": round(1000 * statistics.median(seconds), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--split", choices=["even", "odd"], default="even")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--traces", type=int, nargs="+", default=[20, 5], help="traces a family")
    parser.add_argument("--questions", type=int, default=50, help="unseen instances a family")
    parser.add_argument("--lookalikes", type=int, default=2000)
    parser.add_argument("--gsm8k-train", type=Path, help="background problems, as JSON Lines")
    args = parser.parse_args()
    others = background(args.gsm8k_train) if args.gsm8k_train else []
    for count in args.traces:
        traces, questions = generate(args.split, count, args.questions, args.seed)
        result = measure(traces, others, questions, args.lookalikes)
        print(json.dumps({"split": args.split, "traces_a_family": count, **result}))


if __name__ == "__main__":
    main()
