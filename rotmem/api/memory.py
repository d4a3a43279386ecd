"""Routes that teach, read and erase memory."""

import asyncio
from collections import Counter
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BeforeValidator

from rotmem import formats
from rotmem.api.bodies import MAX_ROWS, ForgetBody, Id, ReembedBody, TracesBody
from rotmem.api.caller import Keeper
from rotmem.errors import BadInput, DatabaseDown, TooLarge
from rotmem.inference.checkup import checkup
from rotmem.memory import forget, ingest, review, show, transfer
from rotmem.solving import calibration, stats
from rotmem.store import traces, work

router = APIRouter(prefix="/v1", tags=["memory"])

BATCH = 256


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
def add_traces(
    body: Annotated[TracesBody, BeforeValidator(_wrapped)], caller: Keeper
) -> dict[str, Any]:
    """Takes this body, a bare list of rows, or one bare row. A row may be a line of an export.

    Rows are numbered from 1. A bad row is rejected, and the rest go in.
    """
    memory, namespace = caller.app.memory, caller.namespace(body.namespace)
    drafts, exported, rejected = [], {}, []
    counts = Counter(added=0, duplicates=0, skipped=0)
    for number, given in enumerate(body.traces, 1):
        for row in formats.interpret(number, given, "solution"):
            try:
                if row.record:
                    record = replace(row.record, context=row.record.context or body.context)
                    drafts.append(ingest.checked(memory, record, body.source, body.trusted))
                elif row.exported:
                    exported[number] = row.exported
                elif row.skipped:
                    counts["skipped"] += 1
                else:
                    raise BadInput(row.reason)
            except BadInput as error:
                rejected.append((number, str(error)))
    lines = iter(exported.items())
    while some := dict(islice(lines, BATCH)):
        outcome = transfer.restore(memory, namespace, some)
        counts.update(outcome.counts)
        rejected += outcome.rejected.items()
    for start in range(0, len(drafts), BATCH):
        batch = drafts[start : start + BATCH]
        added = ingest.ingest(memory, namespace, batch)
        counts.update(added=added, duplicates=len(batch) - added)
    rejected.sort(key=itemgetter(0))
    return {**counts, "rejected": [{"row": row, "reason": reason} for row, reason in rejected]}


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
    await asyncio.to_thread(caller.jobs.grow, namespace, "method")
    found = await asyncio.to_thread(review.recurrence, app.memory, namespace)
    model = await app.solver.model.info()
    due = (
        app.settings.learning.calibration_problems
        and found["with_method"] >= calibration.MIN_TRACES
    )
    paid = due and model.kind == "server"
    return found | {"calibration": calibration.estimate(app.settings, model) if paid else None}


@router.get("/show/{id}")
def show_one(id: Id, caller: Keeper) -> dict[str, Any]:
    """A trace, solve or family, with its evidence and origin."""
    return show.show(caller.app.memory, caller.namespace(), id)


@router.post("/forget")
def erase(body: ForgetBody, caller: Keeper) -> dict[str, int]:
    memory, namespace = caller.app.memory, caller.namespace(body.namespace)
    if body.id and not body.source:
        return forget.forget(memory, namespace, body.id)
    if body.source and not body.id:
        return forget.forget_source(memory, namespace, body.source)
    raise BadInput("Say what to forget: give an id or a source, and not both.")


@router.delete("/namespace")
def erase_namespace(caller: Keeper) -> dict[str, int]:
    """Erases everything in the namespace, which must be named."""
    if not caller.asked:
        raise BadInput("Name the namespace to erase with ?namespace=.")
    return forget.forget_namespace(caller.app.memory, caller.namespace())


@router.post("/grow")
def grow(caller: Keeper) -> dict[str, int]:
    """All pending learning, now."""
    return caller.jobs.grow(caller.namespace())


@router.post("/reembed")
def reembed(body: ReembedBody, caller: Keeper) -> dict[str, Any]:
    """Changes the embedder of every namespace. If it is interrupted, the schedule finishes it."""
    caller.require_owner("changing the embedder")
    caller.app.use_embedder(body.model)
    return {"model": body.model, "indexed": caller.jobs.grow(None, only="index")["indexed"]}


@router.get("/stats")
def statistics(caller: Keeper) -> dict[str, Any]:
    return stats.stats(caller.app.memory, caller.namespace())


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
