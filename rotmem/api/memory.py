"""Routes that teach, read and erase memory."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BeforeValidator

from rotmem.api.bodies import MAX_ROWS, Finding, ForgetBody, Id, ReembedBody, TracesBody
from rotmem.api.caller import Keeper
from rotmem.errors import BadInput, DatabaseDown, TooLarge
from rotmem.inference.checkup import checkup
from rotmem.memory import feeding, forget, review, show
from rotmem.solving import calibration, listing, stats
from rotmem.store import traces, work

router = APIRouter(prefix="/v1", tags=["memory"])


def _wrapped(body: Any) -> Any:
    """Rows may come bare, as a list or as one record, which may name its namespace."""
    if isinstance(body, list):
        body = {"traces": body}
    elif isinstance(body, dict) and "traces" not in body:
        record = {name: value for name, value in body.items() if name != "namespace"}
        body = {"traces": [record], "namespace": body.get("namespace")}
    rows = body.get("traces") if isinstance(body, dict) else None
    if isinstance(rows, list) and len(rows) > MAX_ROWS:
        raise TooLarge(f"The request has {len(rows):,} rows: send {MAX_ROWS:,} at most at a time.")
    return body


@router.post("/traces")
async def add_traces(
    body: Annotated[TracesBody, BeforeValidator(_wrapped)], caller: Keeper
) -> dict[str, Any]:
    """Takes this body, a bare list of rows, or one bare row. A row may be a line of an export.

    Rows are numbered from 1. A bad row is rejected, and the rest go in.
    """
    facts = body.traces, body.source, body.trusted, body.context
    return await caller.run(body.namespace, feeding.feed, *facts)


@router.get("/traces/sample")
def sample(
    caller: Keeper,
    count: Annotated[int, Query(ge=1, le=10_000)] = 100,
    seed: Annotated[int, Query(ge=0, lt=2**62)] = 0,
) -> list[dict[str, str | None]]:
    """The owner's problems with strong answers, for calibration."""
    with caller.app.memory.database.read(caller.namespace()) as session:
        rows = traces.sample(
            session, count, seed, strong=True, scopes=traces.owners_scopes(session)
        )
    return [
        {
            "id": one.id,
            "problem": one.problem,
            "answer": one.answer,
            "context": one.record["context"],
        }
        for one in rows
    ]


@router.get("/recurrence")
async def recurrence(caller: Keeper) -> dict[str, Any]:
    """How many problems recur, in wording and in method, and what calibrating on them will cost."""
    app, namespace = caller.app, caller.namespace()
    await app.solver.threads.run(namespace, caller.jobs.grow, namespace, "method")
    found = await caller.run(None, review.recurrence)
    model = await app.solver.model.info()
    due = (
        app.settings.learning.calibration_problems
        and found["with_method"] >= calibration.MIN_TRACES
    )
    paid = due and model.kind == "server"
    return found | {"calibration": calibration.estimate(app.settings, model) if paid else None}


@router.get("/list/{kind}")
async def find(
    kind: listing.Kind, finding: Annotated[Finding, Query()], caller: Keeper
) -> dict[str, Any]:
    """A page of them: solves and traces newest first, families and methods largest first."""
    return await caller.run(None, listing.page, kind, finding.filter, finding.after, finding.limit)


@router.get("/show/{id}")
async def show_one(id: Id, caller: Keeper) -> dict[str, Any]:
    """A trace, solve or family, with its evidence and origin."""
    return await caller.run(None, show.show, id)


@router.post("/forget")
async def erase(body: ForgetBody, caller: Keeper) -> dict[str, Any]:
    if body.id and not body.source:
        return await caller.run(body.namespace, forget.forget, body.id, body.members)
    if body.source and not body.id:
        return await caller.run(body.namespace, forget.forget_source, body.source)
    raise BadInput("Say what to forget: give an id or a source, and not both.")


@router.delete("/namespace")
async def erase_namespace(caller: Keeper) -> dict[str, int]:
    """Erases everything in the namespace, which must be named."""
    if not caller.asked:
        raise BadInput("Name the namespace to erase with ?namespace=.")
    return await caller.run(None, forget.forget_namespace)


@router.post("/grow")
async def grow(caller: Keeper) -> dict[str, int]:
    """All pending learning, now."""
    namespace = caller.namespace()
    return await caller.app.solver.threads.run(namespace, caller.jobs.grow, namespace)


@router.post("/reembed")
def reembed(body: ReembedBody, caller: Keeper) -> dict[str, Any]:
    """Changes the embedder of every namespace. If it is interrupted, the schedule finishes it."""
    caller.require_owner("changing the embedder")
    caller.app.use_embedder(body.model)
    return {"model": body.model, "indexed": caller.jobs.grow(None, only="index")["indexed"]}


@router.get("/stats")
async def statistics(caller: Keeper) -> dict[str, Any]:
    return await caller.run(None, stats.stats)


@router.get("/checkup", tags=["service"])
async def check_up(caller: Keeper) -> dict[str, Any]:
    """What `rotmem doctor` asks of a running daemon. It generates two tokens."""
    app, namespace = caller.app, caller.namespace()

    def database() -> dict[str, Any]:
        try:
            with app.memory.database.read(namespace) as session:
                set_aside = work.set_aside(session)
            return app.memory.database.versions() | {"set_aside": len(set_aside)}
        except DatabaseDown as error:
            return {"fault": str(error)}

    embedder = app.memory.embedder
    found, model = await asyncio.gather(asyncio.to_thread(database), checkup(app.solver.model))
    return {
        "database": found,
        "embedder": {name: getattr(embedder, name) for name in ("name", "dimensions", "device")},
        "model": model,
    }
