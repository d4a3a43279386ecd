"""Checks each thing that rotmem depends on: through the daemon if it runs, or else directly."""

import asyncio
import os
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Literal

from rotmem.app import embedder_name
from rotmem.client import Client
from rotmem.config import DatabaseSettings, Settings
from rotmem.domain import MODEL_PLACES
from rotmem.embedding import Embedder
from rotmem.errors import RotmemError
from rotmem.home import Home
from rotmem.inference import gpus, has_room_for_embedder, open_model
from rotmem.inference.checkup import checkup
from rotmem.inference.launch import memory_arguments
from rotmem.listening import bind
from rotmem.store import inspection
from rotmem.store.database import Database
from rotmem.store.migrate import MIN_PGVECTOR

Facts = dict[str, Any]

LEAST_FREE = 2**28
ENOUGH_FREE = 2 * 2**30  # Postgres lets its write-ahead log grow to 1 GiB


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str
    """Unless all is well, it names the remedy."""


def remote(client: Client) -> list[Check]:
    """The disk and GPU of another machine cannot be seen from here."""
    return _daemon(client.url, client.call("GET", "/v1/checkup"))


def local(settings: Settings, home: Home, namespace: str | None) -> list[Check]:
    """A running daemon is asked, as its settings may not be this shell's."""
    if address := home.address():
        with Client(address.url, address.key, namespace) as client:
            found = client.call("GET", "/v1/checkup")
        gpu = _gpu(settings, served=found["model"]["kind"] == "server", running=True)
        return [*_daemon(address.url, found), _disk(home), gpu]
    starting = bool(home.occupant())
    found = _inspect_database(settings.database)
    return [
        Check("daemon", "warning", "starting: wait for it.") if starting else _port(settings),
        *_database(found),
        _load_embedder(settings, found.get("embedder")),
        *asyncio.run(_try_model(settings, home)),
        _disk(home),
        _gpu(settings, bool(settings.model.url), starting),
    ]


def _daemon(url: str, found: Facts) -> list[Check]:
    checks = [Check("daemon", "ok", f"up at {url}"), *_database(found["database"])]
    if count := found["database"].get("set_aside"):
        detail = f"{count} set aside: `rotmem status` lists them, and `rotmem grow` retries them."
        checks.append(Check("jobs", "warning", detail))
    return [*checks, _embedder(found["embedder"]), *_model(found["model"])]


def _port(settings: Settings) -> Check:
    try:
        bind(settings.server.host, settings.server.port).close()
    except RotmemError as error:
        return Check("daemon", "failed", str(error))
    return Check("daemon", "warning", "not running: `rotmem up` starts it.")


def _inspect_database(settings: DatabaseSettings) -> Facts:
    try:
        if not settings.url:
            return inspection.embedded()
        return Database(settings.url).rehearse(settings.allow_old_pgvector)
    except RotmemError as error:
        return {"fault": str(error)}


def _database(found: Facts) -> list[Check]:
    if "fault" in found:
        return [Check("database", "failed", found["fault"])]
    version, least = found["pgvector"], ".".join(map(str, MIN_PGVECTOR))
    vector = Check("pgvector", "ok", version)
    if tuple(map(int, version.split("."))) < MIN_PGVECTOR:  # the settings allow it
        remedy = f"install {least} or later, and run ALTER EXTENSION vector UPDATE if it is in use."
        vector = Check("pgvector", "warning", f"{version}: {remedy}")
    return [Check("database", "ok", f"Postgres {found['postgres']}"), vector]


def _load_embedder(settings: Settings, stored: str | None) -> Check:
    try:
        name = embedder_name(stored, settings.embedding)
        embedder = Embedder(name, settings.embedding, has_room_for_embedder())
    except RotmemError as error:
        return Check("embedder", "failed", str(error))
    embedder.close()
    return _embedder(vars(embedder))


def _embedder(found: Facts) -> Check:
    return Check("embedder", "ok", "{name}, {dimensions} dimensions, on {device}".format(**found))


async def _try_model(settings: Settings, home: Home) -> list[Check]:
    """A model of rotmem's own takes minutes to load, so it is tried only in a running daemon."""
    model = open_model(settings.model, home.logs)
    if model.kind != "server":
        detail = (
            f"{model.name} {MODEL_PLACES[model.kind]}, not tried: `rotmem up`, then check again."
        )
        return [Check("model", "warning", detail)]
    try:
        return _model(await checkup(model))
    finally:
        await model.close()


def _model(found: Facts) -> list[Check]:
    if found["fault"]:
        return [Check("model", "failed", found["fault"])]
    prefill = Check("prefill", "ok", "the think block can be started for the model")
    if found["prefill_fault"]:
        remedy = "Let /v1/completions through to vLLM."
        prefill = Check("prefill", "failed", f"{found['prefill_fault']} {remedy}")
    elif not found["prefills"]:
        detail = (
            "not possible here, which rules out rot-ti, guided-ti and capped: "
            "serve the model with vLLM, its /tokenize route and a template that allows thinking."
        )
        prefill = Check("prefill", "warning", detail)
    elif not found["thinks"]:
        prefill = Check("prefill", "ok", "works, though this model does not think by itself")
    return [Check("model", "ok", f"{found['name']} {MODEL_PLACES[found['kind']]}"), prefill]


def _disk(home: Home) -> Check:
    folder = next(path for path in (home.path, *home.path.parents) if os.path.exists(path))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        return Check("disk", "failed", f"Cannot write in {folder}: set ROTMEM_HOME to another one.")
    free = shutil.disk_usage(folder).free
    detail = f"{free / 2**30:,.1f} GiB free for {home.path}"
    if free >= ENOUGH_FREE:
        return Check("disk", "ok", detail)
    remedy = "free some space, or move the folder and set ROTMEM_HOME."
    return Check("disk", "warning" if free >= LEAST_FREE else "failed", f"{detail}: {remedy}")


def _gpu(settings: Settings, served: bool, running: bool) -> Check:
    """`served`: the model runs at `model.url`, so it needs nothing of this machine."""
    found = gpus()
    detail = "; ".join(f"{g.name}, {g.free_mib:,} of {g.total_mib:,} MiB free" for g in found)
    if served:
        return Check("gpu", "ok", detail or "none, and the model server needs none here")
    if not found:
        remedy = "set model.url to a server, or check the driver with nvidia-smi."
        return Check("gpu", "warning", f"none, so the model is small and slow: {remedy}")
    if not find_spec("vllm"):
        return Check("gpu", "warning", f"{detail}, but no vLLM: pip install 'rotmem[vllm]'.")
    try:
        if not running:  # or else it is our own vLLM that holds the memory
            memory_arguments(found[0], settings.model.vllm_args)
    except RotmemError as error:
        return Check("gpu", "failed", str(error))
    return Check("gpu", "ok", detail)
