"""A text-to-SQL assistant that learns, with SQLite as its checker.

Only its base URL knows of rotmem. Give the daemon this file as the checker of one namespace:

    [grading.checkers]
    shop = ["python", "/path/to/text_to_sql.py", "--check"]

    OPENAI_BASE_URL=http://127.0.0.1:8687/v1 OPENAI_API_KEY=... python text_to_sql.py
"""

import argparse
import json
import sqlite3
import sys
import time

SCHEMA = "CREATE TABLE orders (id INTEGER, city TEXT, total INTEGER)"
SYSTEM = f"Reply with one SQLite query and nothing else.\n{SCHEMA}"
CITIES = ["Lyon", "Graz", "Porto", "Turku", "Ghent", "Split", "Cork", "Brno", "Faro", "L'Aquila"]
ORDERS = [(at, city) for at, city in enumerate(CITIES) for _ in range(at + 1)]
RIGHT, WRONG, UNVERIFIED = 0, 1, 2


def run(query: str) -> list[tuple[object, ...]]:
    """On a throwaway copy that can only be read, and only briefly."""
    database = sqlite3.connect(":memory:")
    database.execute(SCHEMA)
    database.executemany("INSERT INTO orders VALUES (?, ?, 10)", ORDERS)
    reading = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)
    database.set_authorizer(lambda action, *_: 0 if action in reading else sqlite3.SQLITE_DENY)
    database.set_progress_handler(lambda: True, 1_000_000)
    return database.execute(query).fetchall()


def check() -> int:
    """The app knows how many orders a city has, and says so in the request's metadata."""
    solve = json.load(sys.stdin)
    expected = (solve["metadata"] or {}).get("count")
    try:
        rows = run(solve["answer"] or "")
    except sqlite3.Error:
        return WRONG
    return UNVERIFIED if expected is None else RIGHT if rows == [(int(expected),)] else WRONG


def ask(pause: float) -> None:
    from openai import OpenAI

    client = OpenAI(default_headers={"X-Rotmem-Namespace": "shop"})
    model = client.models.list().data[0].id
    for count, city in enumerate(CITIES, 1):
        question = f"How many orders came from {city}?"
        reply = client.chat.completions.create(
            model=model,
            messages=[{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}],
            metadata={"count": str(count)},
        )
        query = " ".join((reply.choices[0].message.content or "").split())
        print(f"{reply.rotmem['way']:<8}{reply.usage.completion_tokens:>5}  {query}", flush=True)
        time.sleep(pause)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--check", action="store_true", help="judge the solve on standard input")
    parser.add_argument("--pause", type=float, default=12, help="seconds for learning, each time")
    options = parser.parse_args()
    sys.exit(check() if options.check else ask(options.pause))
