"""Routes that say how the daemon is."""

import asyncio
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request

from rotmem.api.caller import Keeper
from rotmem.app import App
from rotmem.errors import DatabaseDown
from rotmem.store import graph, work

router = APIRouter(tags=["service"])

HEALTH_SECONDS = 3


@router.get("/health")
async def health(request: Request) -> dict[str, str]:
    """200 while the daemon answers, as it serves without a database. `status` says how well."""
    app: App = request.app.state.app
    database, model = await asyncio.gather(_database_is_up(app), app.solver.model.ping())
    return {
        "status": "ok" if database and model.ready else "degraded",
        "database": "ok" if database else "down",
        "model": "ok" if model.ready else "down",
    }


@router.get("/v1/status")
async def status(caller: Keeper) -> dict[str, Any]:
    app, namespace = caller.app, caller.namespace()

    def counts() -> dict[str, Any]:
        with app.memory.database.read(namespace) as session:
            backlog = work.backlog(session)
            idle = sum(backlog.get(kind, 0) for kind in work.IDLE_KINDS)
            spent_on = app.settings.learning.spends_on(app.solver.model.kind)
            return {
                **graph.sizes(session),
                "pending": sum(backlog.values()) - idle,
                "pending_idle": sum(backlog.get(kind, 0) for kind in spent_on),
                "set_aside": work.set_aside(session),
            }

    found, model = await asyncio.gather(asyncio.to_thread(counts), app.solver.model.ping())
    return {
        **found,
        "namespace": namespace,
        "model": asdict(model),
        "prices": {
            "input": app.settings.model.input_price,
            "output": app.settings.model.output_price,
        },
        "embedder": app.memory.embedder.name,
        "database": "external" if app.settings.database.url else "embedded",
        "version": version("rotmem"),
    }


async def _database_is_up(app: App) -> bool:
    try:
        await asyncio.wait_for(asyncio.to_thread(app.memory.database.versions), HEALTH_SECONDS)
    except DatabaseDown, TimeoutError:
        return False
    return True
