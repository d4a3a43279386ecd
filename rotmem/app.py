"""Builds everything below from the settings, and closes it in reverse order."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from rotmem.config import EmbeddingSettings, Settings
from rotmem.embedding import Embedder
from rotmem.errors import RotmemError
from rotmem.grading import Grader
from rotmem.home import Home
from rotmem.inference import has_room_for_embedder, open_model
from rotmem.memory import upgrade
from rotmem.memory.base import Memory
from rotmem.solving.solver import Solver
from rotmem.store import derivation, vectors
from rotmem.store.database import Database
from rotmem.store.embedded import EmbeddedPostgres


@dataclass(frozen=True)
class App:
    settings: Settings
    home: Home
    key: str = field(repr=False)
    """The owner's key, which may do everything in every namespace."""
    memory: Memory
    solver: Solver

    def use_embedder(self, name: str) -> None:
        """Queues every trace to be embedded again, unless this is the embedder in use."""
        if name != self.memory.embedder.name:
            self.memory.embedder = _adopt(self.memory.database, name, self.settings.embedding)


@asynccontextmanager
async def open_app(settings: Settings, home: Home, reembed: bool = False) -> AsyncIterator[App]:
    """With `reembed`, the embedder of the settings replaces that of the database."""
    async with AsyncExitStack() as stack:
        model = open_model(settings.model, home.logs)  # first: it sets torch's environment
        url = settings.database.url
        if not url:
            postgres = EmbeddedPostgres(home.postgres, home.logs / "postgres.log")
            stack.callback(postgres.stop)
            postgres.start()
            url = postgres.url
        database = Database(url)
        stack.callback(database.close)
        database.migrate(settings.database.allow_old_pgvector)
        with database.write() as session:
            derivation.adopt(session, upgrade.RULES)
        with database.read() as session:
            name = embedder_name(None if reembed else vectors.embedder(session), settings.embedding)
        embedder = _adopt(database, name, settings.embedding)
        grader = Grader(settings.grading.seconds)
        stack.callback(grader.close)
        memory = Memory(settings, database, embedder, grader)
        stack.callback(lambda: memory.embedder.close())
        stack.push_async_callback(model.close)
        await model.start()
        key = settings.server.api_key or await asyncio.to_thread(home.own_key)
        solver = Solver(memory, model)
        stack.push_async_callback(solver.late_checks.close)
        yield App(settings, home, key, memory, solver)


def embedder_name(stored: str | None, settings: EmbeddingSettings) -> str:
    if stored is None:
        return settings.model
    if stored != settings.model and "model" in settings.model_fields_set:
        raise RotmemError(
            f"This memory was embedded with {stored}, but embedding.model is {settings.model}: "
            "set it back, or run `rotmem reembed` to change over."
        )
    return stored


def _adopt(database: Database, name: str, settings: EmbeddingSettings) -> Embedder:
    embedder = Embedder(name, settings, has_room_for_embedder())
    with database.write() as session:
        vectors.adopt_embedder(session, name, embedder.dimensions)
    return embedder
