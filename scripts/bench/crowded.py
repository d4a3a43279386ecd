"""What must stay quick as solves pile up: replays of each kind, searches, and the jobs over them.

python -m scripts.bench.crowded --problems test.jsonl
"""

import argparse
import json
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import httpx

from rotmem.client import Client
from rotmem.shape import Shape
from scripts.bench.speed.timing import database_of, latency, milliseconds, report, seconds
from tests.running import PENS, Daemon, pens

REPEATS, SOLVES, ASKED = 100_000, 200_000, 300
CITIES = ["Oslo", "Lima", "Cairo", "Quito", "Perth", "Turin", "Kyoto", "Porto"]
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
KINDS = {
    "SQL": ("SELECT COUNT(*) FROM orders WHERE city = '{}';", {}),
    "JSON under a schema": (
        '{{"city": "{}"}}',
        {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "a", "schema": SCHEMA},
            }
        },
    ),
    "a call to a tool": (
        '{{"name": "count", "arguments": {{"city": "{}"}}}}',
        {"tools": [{"type": "function", "function": {"name": "count", "parameters": SCHEMA}}]},
    ),
}


def replays(daemon: Daemon, http: httpx.Client) -> None:
    question = "How many orders came from {}?".format
    lessons = {
        "arithmetic": (PENS, [pens(n % 9 + 5, 13, n % 7 + 3)["problem"] for n in range(ASKED)], {})
    }
    for kind, (reply, options) in KINDS.items():
        rows = [{"problem": question(city), "solution": reply.format(city)} for city in CITIES]
        new = [question(a + b.lower()) for a in CITIES for b in CITIES]
        lessons[kind] = rows, list(islice(cycle(new), ASKED)), options
    for number, (kind, (rows, problems, options)) in enumerate(lessons.items()):
        with daemon.client(f"kind{number}") as client:
            client.ingest(rows, trusted=True, context=Shape(options).text or None)
            client.grow()

        def ask(problem: str, number: int = number, options: dict = options) -> None:
            body = {"messages": [{"role": "user", "content": problem}]} | options
            reply = http.post(f"/v1/chat/completions?namespace=kind{number}", json=body)
            assert reply.json()["rotmem"]["way"] == "replay"

        report(f"a replay of {kind}", **latency(ask, problems))


def copy_solve(daemon: Daemon, id: str, count: int, problems: list[str]) -> None:
    """As if it had been given so many times more, to these problems in turn."""
    with database_of(daemon).read() as session:
        columns = session.value(
            """SELECT string_agg(column_name, ', ') FROM information_schema.columns
            WHERE table_name = 'solves'
            AND column_name NOT IN ('id', 'created_at', 'problem', 'strong')"""
        )
        session.run(
            f"""INSERT INTO solves (id, created_at, problem, {columns})
            SELECT 's_' || left(md5(id || n), 20), created_at - n * interval '1 minute',
                   given.problem, {columns}
            FROM solves, generate_series(1, %(count)s) n
            JOIN unnest(%(problems)s::text[]) WITH ORDINALITY given (problem, place)
              ON place = 1 + mod(n, %(kinds)s)
            WHERE id = %(id)s""",
            id=id,
            count=count,
            problems=problems,
            kinds=len(problems),
        )
        session.run("VACUUM ANALYZE solves")


def repeats(daemon: Daemon, client: Client) -> None:
    """The first 3,000 come through the API, and the rest are copies of the last one's record."""
    old, new = PENS[:2]
    client.ingest([old, new])
    for _ in range(3000):
        last = client.solve(old["problem"], old["answer"])
    copy_solve(daemon, last.id, REPEATS - 3000, [old["problem"]])
    client.grow()
    times = milliseconds(client.solve, [old["problem"], new["problem"]] * ASKED)
    repeated, fresh = median(times[::2]), median(times[1::2])
    report("a replay", repeated_ms=repeated, new_ms=fresh, ratio=repeated / fresh)


def searches(daemon: Daemon, client: Client, http: httpx.Client, problems: list[str]) -> None:
    client.ingest(PENS)
    client.grow()
    copy_solve(daemon, client.solve(pens(8, 9, 10)["problem"]).id, SOLVES, problems)
    after = client.list("solves", limit=1)["next"].split(".")
    deep = f"{int(after[0]) - (SOLVES - 100) * 60 * 10**6}.{after[1]}"
    for name, asked in {
        "the first page": {},
        "one of the last pages": {"after": deep},
        "a common word": {"search": "train"},
        "words that are nowhere": {"search": "train zebra"},
        "a verdict that none has": {"verdict": "wrong"},
    }.items():
        params = asked | {"namespace": client.namespace}
        found = latency(
            lambda _, p=params: http.get("/dashboard/list/solves", params=p).raise_for_status(),
            range(5),
        )
        report(f"list: {name}", p50_ms=found["p50_ms"])
    report("seconds", methods=seconds(lambda: client.list("methods")), stats=seconds(client.stats))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--problems", type=Path, required=True, help="texts for the solves")
    lines = parser.parse_args().problems.read_bytes().splitlines()
    settings = {"model__url": "http://127.0.0.1:1/v1", "solving__control": False}
    with tempfile.TemporaryDirectory() as home:
        daemon = Daemon(Path(home), learning__unverified_days=1000, **settings)
        with daemon, daemon.http() as http:
            replays(daemon, http)
            repeats(daemon, daemon.client("repeats"))
            searches(daemon, daemon.client("many"), http, [json.loads(x)["problem"] for x in lines])
        daemon.set(learning__verified_days=1, learning__unverified_days=1)
        with daemon, daemon.client() as client:
            report("seconds", expiry_of_all=seconds(client.grow))


main()
