"""Takes an empty rotmem to guided and then replayed answers, with the `openai` package alone.

    export OPENAI_BASE_URL=http://127.0.0.1:8687/v1 OPENAI_API_KEY=...   # rotmem's key
    python examples/openai_client.py

It asks problems of one family in rounds, and tells rotmem each right answer afterwards.
`rotmem dashboard` shows the same solves.
"""

import argparse
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from openai import OpenAI

NAMES = ["Ada", "Ben", "Cleo", "Dov", "Eva", "Finn", "Gita", "Hugo"]
ROUND = 3
MAX_ROUNDS = 8


def problems():
    chance = random.Random(0)
    while True:
        name = chance.choice(NAMES)
        trays, each, sold = chance.randint(3, 9), chance.randint(10, 20), chance.randint(2, 25)
        problem = (
            f"{name} bakes {trays} trays of rolls, with {each} rolls on every tray, "
            f"and sells {sold} rolls. How many rolls are left? Show the arithmetic briefly."
        )
        yield problem, str(trays * each - sold)


def ask(client, model, max_tokens, problem, answer):
    """Returns the way in which it was answered, and a line of the table."""
    reply = client.chat.completions.create(
        model=model,
        messages=[{"role": "user", "content": problem}],
        max_tokens=max_tokens,
        user="the example",  # what a named user teaches can guide that user's later problems
    )
    judged = client.post(f"/solves/{reply.id}/feedback", body={"answer": answer}, cast_to=object)
    way, tokens = reply.rotmem["way"], reply.usage.completion_tokens
    return way, f"{way:<10}{judged['verdict']:<12}{tokens:>6}  {problem.partition(' How')[0]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--pause", type=float, default=12, help="seconds for learning, each round")
    parser.add_argument("--max-tokens", type=int, default=1024, help="of each answer")
    options = parser.parse_args()
    client, family = OpenAI(), problems()
    model = client.models.list().data[0].id
    print(f"round  {'way':<10}{'verdict':<12}tokens  problem")
    with ThreadPoolExecutor(ROUND) as pool:
        for number in range(1, MAX_ROUNDS + 1):
            asked = [
                pool.submit(ask, client, model, options.max_tokens, *next(family))
                for _ in range(ROUND)
            ]
            results = [one.result() for one in asked]
            for _, line in results:
                print(f"{number:<7}{line}", flush=True)
            if any(way == "replay" for way, _ in results):
                return
            time.sleep(options.pause)
    sys.exit("Nothing was replayed: raise --pause, or see `rotmem status` for pending work.")


if __name__ == "__main__":
    main()
