"""Holding a trace out is heavy work, which live solves must not wait behind."""

import asyncio
import threading

from rotmem.app import open_app
from rotmem.config import Settings
from rotmem.home import Home
from rotmem.solving.request import Request


def test_trials_recall_one_at_a_time_and_a_live_solve_passes_them(tmp_path, database_url, scripted):
    settings = Settings(
        database={"url": database_url},
        model={"url": scripted.url},
        solving={"recall_seconds": 60},
    )
    home, begun, freed = Home(tmp_path / "home"), [], threading.Event()
    home.create()

    async def run():
        async with open_app(settings, home) as app:
            solver, advise = app.solver, app.solver.adviser.advise

            def held(namespace, request, *rest):
                begun.append(request.is_test)
                assert not request.is_test or freed.wait(60)
                return advise(namespace, request, *rest)

            solver.adviser.advise = held
            trial = Request("What is 6 times 7?", answer="42", origin="trial")
            trials = asyncio.gather(*[solver.solve("default", trial) for _ in range(8)])
            while not begun:
                await asyncio.sleep(0.01)
            live = await solver.solve("default", Request("What is 7 times 6?"))
            meanwhile = [*begun]
            freed.set()
            return live, meanwhile, await trials

    live, meanwhile, trials = asyncio.run(run())
    assert (live.answer, meanwhile) == ("42", [True, False])
    assert [one.verdict for one in trials] == ["right"] * 8
