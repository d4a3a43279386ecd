"""What each page is given."""

from datetime import UTC, datetime
from typing import Any, get_args

from fastapi import APIRouter, Request, Response

from rotmem.api.bodies import Id, Label
from rotmem.api.caller import Caller, Keeper
from rotmem.api.dashboard import charts, drawing, reference
from rotmem.api.dashboard.rendering import render
from rotmem.domain import WayName
from rotmem.memory.base import Memory
from rotmem.memory.show import show
from rotmem.solving import stats
from rotmem.store import namespaces, search, solves, traces
from rotmem.store.database import Row

router = APIRouter(include_in_schema=False)

RECENT = 15


@router.get("/")
def overview(caller: Keeper, solve: Label | None = None) -> Response:
    """`solve` is shown beside the box for trying one; by default, the latest."""
    memory, namespace = caller.app.memory, caller.namespace()
    with memory.database.read(namespace) as session:
        recent = solves.recent(session, RECENT)
        chosen = [one.id for one in solves.get(session, [solve or ""])] + [r["id"] for r in recent]
    shown = show(memory, namespace, chosen[0]) if chosen else None
    found, today = stats.overview(memory, namespace), datetime.now(UTC).date()
    return render(
        "overview",
        **_header(caller),
        stats=found,
        enough=stats.ENOUGH,
        growth=charts.growth(found["days"], today),
        savings=charts.savings(found["days"], today),
        recent=recent,
        ways=get_args(WayName),
        solve=shown,
        walk=shown and _walk(memory, namespace, shown),
    )


@router.get("/dashboard/show/{id}")
def one(id: Id, caller: Keeper) -> Response:
    memory, namespace = caller.app.memory, caller.namespace()
    found = show(memory, namespace, id)
    walk = None if found["kind"] == "family" else _walk(memory, namespace, found)
    return render(found["kind"], **_header(caller), **{found["kind"]: found}, walk=walk)


@router.get("/docs")
def docs(caller: Keeper, request: Request) -> Response:
    document = request.app.openapi()
    return render(
        "docs",
        namespace=caller.namespace(),
        namespaces=[],
        version=document["info"]["version"],
        operations=reference.operations(document),
        schemas=reference.schemas(document),
    )


def _header(caller: Caller) -> dict[str, Any]:
    namespace, choices = caller.namespace(), []
    if not caller.grant.namespace:
        with caller.app.memory.database.read() as session:
            choices = sorted({"default", namespace, *namespaces.in_use(session)})
    return {"namespace": namespace, "namespaces": choices}


def _walk(memory: Memory, namespace: str, found: Row) -> drawing.Drawing:
    with memory.database.read(namespace) as session:
        steps = found["steps"]
        if found["kind"] == "trace":
            steps = [
                step | {"trace_id": found["id"], "via": "sequential" if at else "entry"}
                for at, step in enumerate(steps)
            ]
        elif found["way"] == "replay":  # it took no walk, so the solution behind it is drawn
            ids = [found["wording_of"] or ""]
            ids += [trace.id for trace in traces.of_solves(session, ids)]
            steps = [
                s | {"via": "sequential" if s["position"] else "entry"}
                for s in search.steps_of(session, ids)
            ]
        edges = search.edges_from(session, [step["id"] for step in steps if step["id"]])
    return drawing.draw(steps, edges)
