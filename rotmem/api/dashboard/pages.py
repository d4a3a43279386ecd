"""What each page is given."""

from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response

from rotmem.api.bodies import Finding, Id, Label
from rotmem.api.caller import Caller, Keeper
from rotmem.api.dashboard import charts, drawing, reference
from rotmem.api.dashboard.rendering import render
from rotmem.memory import forget
from rotmem.memory.base import Memory
from rotmem.memory.show import show
from rotmem.solving import listing, stats
from rotmem.store import namespaces, search, solves, traces
from rotmem.store.database import Row
from rotmem.store.listing import Filter

router = APIRouter(include_in_schema=False)

RECENT = 15


@router.get("/")
def overview(caller: Keeper, solve: Label | None = None) -> Response:
    """`solve` is shown beside the box for trying one; by default, the latest."""
    memory, namespace = caller.app.memory, caller.namespace()
    recent = listing.page(memory, namespace, "solves", Filter(), None, RECENT)["solves"]
    with memory.database.read(namespace) as session:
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
        solve=shown,
        walk=shown and _walk(memory, namespace, shown),
    )


@router.get("/dashboard/list/{kind}")
def many(kind: listing.Kind, finding: Annotated[Finding, Query()], caller: Keeper) -> Response:
    memory, namespace = caller.app.memory, caller.namespace()
    page = listing.page(memory, namespace, kind, finding.filter, finding.after, finding.limit)
    asked = finding.model_dump(exclude_defaults=True, exclude={"after"}) | {"namespace": namespace}
    return render(
        "list",
        **_header(caller),
        kind=kind,
        rows=page[kind],
        finding=finding,
        first=finding.after and f"?{urlencode(asked)}",
        following=page["next"] and f"?{urlencode(asked | {'after': page['next']})}",
    )


@router.post("/dashboard/forget/{id}")
async def erase(id: Id, caller: Keeper) -> dict[str, Any]:
    """A session may forget one item at a time, and not an import or a namespace."""
    return await caller.run(None, forget.forget, id, members=True)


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
