"""Three daemons, one Postgres, two model servers. ROTMEM_TEST_DATABASE_URL picks the Postgres."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from tests.running import PENS, eventually, pens
from tests.scripted import ScriptedModel

ANIMALS = ["owl", "fox", "elk", "bee", "yak", "emu", "cod", "ant", "hen", "ram", "eel", "gnu"]


def test_each_job_is_done_once_and_all_see_it(make_daemon, scripted, database_url, namespace):
    url = os.environ.get("ROTMEM_TEST_DATABASE_URL", database_url)
    with ScriptedModel() as second, ThreadPoolExecutor(6) as pool:
        daemons = [
            make_daemon(
                database__url=url,
                database__allow_old_pgvector=True,
                model__url=model.url,
                learning__interval_seconds=0.1,
                learning__agreement=True,
                learning__agreement_samples=2,
            )
            for model in (scripted, second, second)
        ]
        clients = [daemon.client(namespace) for daemon in pool.map(lambda one: one.up(), daemons)]
        assert sum(pool.map(lambda client: client.ingest(PENS)["added"], clients * 2)) == len(PENS)
        problems = [f"What does the {animal} stand for?" for animal in ANIMALS]
        list(
            pool.map(lambda client, text: client.solve(text, way="plain"), cycle(clients), problems)
        )
        eventually(lambda: clients[0].status()["traces"] == len(PENS) + len(problems), 60)
        eventually(lambda: not clients[0].status()["pending"])
        for client in clients:
            assert client.solve(pens(8, 11, 13)["problem"]).way == "replay"
            assert client.recall(problems[0]).matches[0].problem == problems[0]
        assert scripted.requests and second.requests
        for daemon in daemons:
            daemon.down()
    logs = "".join((daemon.home.logs / "rotmem.log").read_text() for daemon in daemons)
    done = [json.loads(line).get("changes", {}) for line in logs.splitlines()]
    for change, count in {
        "agreed": len(problems),
        "learned": len(problems),
        "plans_proven": 1,
    }.items():
        assert sum(changes.get(change, 0) for changes in done) == count
