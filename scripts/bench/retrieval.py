"""How well a running daemon finds families, abstains, and tags. No model is called.

    python scripts/bench/retrieval.py families traces.jsonl questions.jsonl novel.jsonl
    python scripts/bench/retrieval.py types math500.jsonl
    python scripts/bench/retrieval.py methods train.jsonl test.jsonl

`families` wants GSM8K train and the traces ingested; `types` MATH train, and `methods` a
workload, with its context.txt.
"""

import json
import os
import re
import sys
from collections import Counter
from pathlib import Path
from random import Random

from rotmem.client import Client

SWAPS = {
    "How many": "What number of", "How much": "What amount of", "each": "every", "has": "owns",
    "buys": "purchases", "bought": "purchased", "total": "sum", "costs": "is priced at",
    "If": "Suppose", "wants to": "would like to", "needs to": "must", "also": "additionally",
    "then": "afterwards", "left": "remaining", "about": "roughly", "per": "for every",
}  # fmt: skip


def load(path: str) -> list[dict]:
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def reworded(problem: str, rng: Random) -> str:
    """Synonyms, the question moved to the front, and a greeting."""
    text = re.sub(rf"\b({'|'.join(SWAPS)})\b", lambda found: SWAPS[found[0]], problem)
    *facts, question = re.split(r"(?<=[.?!])\s+", text)
    return " ".join([rng.choice(["Please help.", "Here is my homework."]), question, *facts])


def families(client: Client, traces: str, questions: str, novel: str) -> None:
    family = {row["problem"]: row["family"] for row in load(traces)}
    asked, unseen, rng = load(questions), load(novel), Random(0)
    filler = " ".join(row["problem"].rpartition(". ")[0] + "." for row in unseen[-40:])
    forms = {
        "as generated": lambda text: text,
        "reworded": lambda text: reworded(text, rng),
        "after 300 characters of other text": lambda text: f"{filler[:300]}. {text}",
        "after 5,000 characters of other text": lambda text: f"{filler[:5000]}. {text}",
    }
    for name, form in forms.items():
        found = [(row, client.recall(form(row["problem"]), "plain")) for row in asked]
        right = [r for row, r in found if family.get(r.matches[0].problem) == row["family"]]
        close = sum(r.closeness == "close" for _, r in found)
        good = sum(r.closeness == "close" for r in right)
        print(f"{name}: of {len(asked)}, {len(right)} right first, {close} close, {good} both")
    print("novel:", Counter(client.recall(row["problem"], "plain").closeness for row in unseen))


def types(client: Client, path: str) -> None:
    rows = load(path)
    given = [client.recall(row["problem"], "rot").type for row in rows]
    hits = sum(type == row["subject"].lower() for type, row in zip(given, rows, strict=True))
    print(f"of {len(rows)}, {hits} got their subject and {given.count(None)} got none")


def methods(client: Client, traces: str, questions: str, half: str = "first") -> None:
    """Of up to 300 problems in one half of a file, those whose method is in memory."""
    family = {row["problem"].strip(): row["family"] for row in load(traces)}
    rows = load(questions)
    rows = (rows[: len(rows) // 2] if half == "first" else rows[len(rows) // 2 :])[:300]
    held = [row for row in rows if row["family"] in family.values()]
    context = Path(traces).with_name("context.txt").read_text("utf-8")
    counts: Counter[str] = Counter()
    for row in held:
        found = client.recall(row["problem"], context=context)
        matched = [family[match.problem] for match in found.matches]
        counts.update(first=matched[0] == row["family"], among=row["family"] in matched)
        counts.update(drafted=found.way == "adapt")
    print(f"of {len(held)}:", {name: f"{count / len(held):.1%}" for name, count in counts.items()})


if __name__ == "__main__":
    with Client.local(os.environ.get("ROTMEM_NAMESPACE")) as local:
        {"families": families, "types": types, "methods": methods}[sys.argv[1]](
            local, *sys.argv[2:]
        )
