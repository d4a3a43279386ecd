"""A model that transformers runs in this process, one generation at a time."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any

from rotmem.config import ModelSettings
from rotmem.domain import Delta, Finish, Message, ModelInfo
from rotmem.errors import ModelDown, NotFound
from rotmem.inference import chat_format
from rotmem.inference.model import CHAT, Events, Forwarded, Model, Options, room
from rotmem.inference.template import Template, probe

if TYPE_CHECKING:
    from rotmem.inference.weights import Weights

# A thinking model would take minutes for one answer on a CPU.
DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
NOT_LOADED = "The model is not loaded: wait for the daemon to start, or run `rotmem up`."


class LocalModel(Model):
    kind = "transformers"

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings, settings.name or DEFAULT_MODEL)
        # Read when torch is first imported. By default its threads spin while they wait, which
        # makes decoding several times slower as soon as another process wants a core.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        self._worker = ThreadPoolExecutor(1, "model")
        self._loaded: Weights | None = None
        self._found: Template | None = None

    async def start(self) -> None:
        self._loaded = await asyncio.get_running_loop().run_in_executor(self._worker, self._load)
        self._found = await probe(self._render)

    async def close(self) -> None:
        self._loaded = self._found = None
        await asyncio.to_thread(self._worker.shutdown, cancel_futures=True)

    async def info(self) -> ModelInfo:
        if self._found:
            return self._ready(self._found)
        return ModelInfo(self.name, self.kind, ready=False, detail=NOT_LOADED)

    @asynccontextmanager
    async def forward(
        self, body: dict[str, Any], path: str = CHAT, headers: Mapping[str, str] | None = None
    ) -> AsyncIterator[Forwarded]:
        if path != CHAT:
            raise NotFound(f"The model in this process cannot serve this at {path}: set model.url.")
        async with aclosing(self.generate(*chat_format.read_request(body))) as events:
            yield await chat_format.write_reply(body, self.name, events)

    def _load(self) -> Weights:
        from rotmem.inference.weights import Weights  # imports torch

        return Weights(self.name)

    @property
    def _weights(self) -> Weights:
        if not self._loaded:
            raise ModelDown(NOT_LOADED)
        return self._loaded

    async def _template(self) -> Template:
        if not self._found:
            raise ModelDown(NOT_LOADED)
        return self._found

    async def _render(self, messages: Sequence[Message], switches: Options) -> str:
        return self._weights.render(messages, switches)

    async def _encode_chat(
        self, messages: Sequence[Message], switches: Options
    ) -> tuple[list[int], int]:
        return await self._encode(await self._render(messages, switches)), self._weights.context

    async def _encode(self, text: str) -> list[int]:
        return await asyncio.to_thread(self._weights.encode, text)

    async def _chat(
        self, messages: Sequence[Message], options: Options, limit: int | None, callers: Set[str]
    ) -> Events:
        ids, context = await self._encode_chat(messages, chat_format.read_switches(options))
        async with aclosing(self._complete(ids, options, room(len(ids), context, limit))) as events:
            async for event in events:
                yield event

    async def _complete(self, ids: list[int], options: Options, limit: int) -> Events:
        loop = asyncio.get_running_loop()
        pieces: asyncio.Queue[str | None] = asyncio.Queue()
        left = threading.Event()
        job: asyncio.Future[Finish] = loop.run_in_executor(
            self._worker,
            self._weights.generate,
            ids,
            chat_format.read_decoding(options),
            limit,
            lambda text: loop.call_soon_threadsafe(pieces.put_nowait, text),
            lambda: left.is_set() or not self._loaded,
        )
        job.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while (text := await pieces.get()) is not None:
                yield Delta(text)
            if job.cancelled() or not self._loaded:
                raise ModelDown("The daemon is stopping: ask again after `rotmem up`.")
            yield job.result()
        finally:
            left.set()
            job.cancel()
