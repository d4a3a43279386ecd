"""A model behind any OpenAI-compatible server. Think prefill needs vLLM or llama.cpp."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Mapping, Sequence, Set
from contextlib import aclosing, asynccontextmanager
from copy import copy
from typing import Any

from rotmem.config import ModelSettings
from rotmem.domain import Message, ModelInfo, ModelKind
from rotmem.errors import ModelDown, ModelRefused, PromptTooLong, RotmemError
from rotmem.inference import quirks
from rotmem.inference.connection import Connection
from rotmem.inference.model import CHAT, Events, Forwarded, Model, Options
from rotmem.inference.template import Template, probe
from rotmem.inference.wire import writing
from rotmem.inference.wire.faults import passed_on
from rotmem.inference.wire.reading import read_events

CHECK_SECONDS = 3
LONGEST_DOUBT_SECONDS = 300
UNAVAILABLE = (502, 503, 504)
_NOT_FOR_CHAT = re.compile(r"embed|minilm|rerank|whisper|\b(bge|e5|gte|tts)\b", re.I)


class ServerModel(Model):
    kind: ModelKind = "server"

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings, settings.name)
        self._connection = Connection(
            settings.url, settings.api_key, settings.stall_seconds, "start it, or correct model.url"
        )
        self._probing: asyncio.Task[Template | RotmemError] | None = None
        self._doubts, self._probe_again = 0, float("inf")
        self._listed: dict[str, Any] = {}
        """Each model's owner, which tells the kind of server."""
        self._refused: frozenset[str] = frozenset()
        self._others: dict[str, ServerModel] = {}

    async def start(self) -> None:
        await self.info()

    async def close(self) -> None:
        if self._probing:
            self._probing.cancel()
            self._probing = None
        for other in self._others.values():
            await other.close()
        await self._connection.close()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.name, *self._listed]))

    async def named(self, name: str | None) -> Model:
        if name and not self._listed:
            await self.info()
        if not name or name == self.name or name not in self._listed:
            return self
        if name not in self._others:
            self._others[name] = ServerModel(self._settings.model_copy(update={"name": name}))
            self._others[name]._connection = self._connection
        return self._others[name]

    async def info(self) -> ModelInfo:
        return await self._check(now=False)

    async def ping(self) -> ModelInfo:
        return await self._check(now=True)

    @asynccontextmanager
    async def forward(
        self, body: dict[str, Any], path: str = CHAT, headers: Mapping[str, str] | None = None
    ) -> AsyncIterator[Forwarded]:
        await self._template()
        # A chat model is no stand-in for an embedder.
        keeps = str(body.get("model")) in self._listed or path.endswith("/embeddings")
        request = body if keeps else body | {"model": self.name}
        async with self._connection.open(path, request, headers) as reply:
            if reply.status == 404:
                self._forget()
            if reply.status in (401, 403):
                raise await self._connection.failure(reply)
            kind, chunks = reply.headers.get("Content-Type"), self._connection.chunks(reply)
            yield Forwarded(
                reply.status, kind or "application/json", chunks, passed_on(reply.headers)
            )

    @property
    def _is_llama_cpp(self) -> bool:
        return "llamacpp" in self._listed.values()

    async def _check(self, *, now: bool) -> ModelInfo:
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                if now and await self._served_name() != self.name:
                    self._forget()
                return self._ready(await self._template())
        except RotmemError as error:
            detail = str(error)
        except TimeoutError:
            detail = (
                f"The model server at {self._connection.address} did not answer within "
                f"{CHECK_SECONDS} s: check that it is running and not overloaded."
            )
        self._forget()
        return ModelInfo(self.name, self.kind, ready=False, detail=detail)

    async def _template(self) -> Template:
        """One probe serves all who wait for it, and outlives any of them that gives up."""
        if time.monotonic() >= self._probe_again:
            self._forget()
        probing = self._probing = self._probing or asyncio.create_task(self._probe())
        found = probing.result() if probing.done() else await asyncio.shield(probing)
        if isinstance(found, RotmemError):
            raise copy(found)
        return found

    def _forget(self) -> None:
        """After a fault, the server may come back with another model."""
        if self._probing and self._probing.done():
            self._probing = None

    async def _probe(self) -> Template | RotmemError:
        try:
            self.name, self._probe_again = await self._served_name(), float("inf")
            try:
                return await probe(self._render)
            except ModelRefused:
                return Template()
            except ModelDown:
                # A gateway may fail in any way on a route that it lacks. That is no outage if
                # the list of models still comes. It may also be a passing fault.
                await self._served_name()
                wait = min(2**self._doubts - 1, LONGEST_DOUBT_SECONDS)
                self._doubts, self._probe_again = self._doubts + 1, time.monotonic() + wait
                return Template()
        except RotmemError as error:
            self._probing = None
            return error

    async def _served_name(self) -> str:
        wanted = self._settings.name
        async with self._connection.open("/v1/models") as reply:
            if reply.status != 200:
                if wanted and reply.status not in UNAVAILABLE:  # the list is not needed
                    return wanted
                error = await self._connection.failure(reply)
                if reply.status != 429:  # it is no reply to the caller's request
                    error.reply = None
                raise error
            body = await self._connection.read(reply)
        try:
            owners = {str(m["id"]): m.get("owned_by") for m in json.loads(body)["data"]}
        except ValueError, LookupError, TypeError:
            owners = {}
        if not wanted and not owners:
            raise ModelRefused(
                f"{self._connection.address} lists no model: correct model.url, or set model.name."
            )
        self._listed = owners
        # Other servers take names that they do not list.
        if wanted and wanted not in owners and "vllm" in owners.values():
            raise ModelRefused(
                f"{self._connection.address} serves {', '.join(owners)}, not {wanted}: "
                "correct model.name, or leave it empty."
            )
        # Ollama lists its newest model first, embedders included.
        chosen = [self.name] if self.name in owners else []
        return wanted or min([*chosen, *owners], key=lambda name: bool(_NOT_FOR_CHAT.search(name)))

    async def _render(self, messages: Sequence[Message], switches: Options) -> str:
        if self._is_llama_cpp:
            request = {"messages": _turns(messages), "chat_template_kwargs": switches}
            return str((await self._ask("/apply-template", request, "prompt"))[0])
        ids, _ = await self._encode_chat(messages, switches)
        return str((await self._ask("/detokenize", {"tokens": ids}, "prompt"))[0])

    async def _encode_chat(
        self, messages: Sequence[Message], switches: Options
    ) -> tuple[list[int], int]:
        if self._is_llama_cpp:
            text = {"content": await self._render(messages, switches), "add_special": True}
            [defaults] = await self._ask("/props", None, "default_generation_settings")
            return (await self._ask("/tokenize", text, "tokens"))[0], defaults["n_ctx"]
        request = {
            "messages": _turns(messages),
            "add_generation_prompt": True,
            "chat_template_kwargs": switches,
        }
        ids, context = await self._ask("/tokenize", request, "tokens", "max_model_len")
        return ids, context

    async def _encode(self, text: str) -> list[int]:
        request = {"content" if self._is_llama_cpp else "prompt": text, "add_special_tokens": False}
        return list((await self._ask("/tokenize", request, "tokens"))[0])

    async def _ask(self, path: str, request: Options | None, *fields: str) -> list[Any]:
        async with self._connection.open(
            path, request and {**request, "model": self.name}
        ) as reply:
            if reply.status != 200:
                raise await self._connection.failure(reply)
            body = await self._connection.read(reply)
        try:
            answer = json.loads(body)
            if "text" in answer:  # SGLang's name for it
                answer = {"prompt": answer["text"]} | answer
            return [answer[field] for field in fields]
        except ValueError, LookupError, TypeError:
            raise ModelRefused(
                f"The model server's {path} does not answer as vLLM's does: choose another way."
            ) from None

    async def _chat(
        self, messages: Sequence[Message], options: Options, limit: int | None, callers: Set[str]
    ) -> Events:
        request = {**options, "messages": _turns(messages)}
        # Ollama, whose models belong to "library", reads only the older name.
        newer = "max_completion_tokens" in callers and self._listed.get(self.name) != "library"
        if limit:
            limited = request | {"max_completion_tokens" if newer else "max_tokens": limit}
            try:
                async with aclosing(self._stream(CHAT, limited, callers)) as events:
                    async for event in events:
                        yield event
                return
            except PromptTooLong:
                pass  # Less room than the limit is left, so the context is the tighter bound.
        async with aclosing(self._stream(CHAT, request, callers)) as events:
            async for event in events:
                yield event

    def _complete(self, ids: list[int], options: Options, limit: int) -> Events:
        # In text completions `logprobs` is a count, and `echo` would repeat the prompt.
        shared = {k: v for k, v in options.items() if k not in ("logprobs", "top_logprobs", "echo")}
        shared |= {"logprobs": 1} if options.get("top_logprobs") else {}
        request = shared | {"prompt": ids, "max_tokens": limit}
        return self._stream("/v1/completions", request, options.keys())

    async def _stream(self, path: str, request: dict[str, Any], callers: Set[str]) -> Events:
        """A request that is refused for a field of rotmem's own is sent again without it."""
        fixed = {"model": self.name, "stream": True, "stream_options": {"include_usage": True}}
        refused, callers = self._refused, callers - fixed.keys()
        try:
            while True:
                sent = quirks.without(refused, request | fixed, callers)
                async with self._connection.open(path, sent) as reply:
                    if reply.status == 200:
                        self._refused = refused
                        chunks = self._connection.chunks(reply)
                        async for event in read_events(chunks, passed_on(reply.headers)):
                            yield event
                        return
                    if reply.status == 404:
                        self._forget()
                    error = await self._connection.failure(reply)
                field = quirks.blamed(error, sent, callers)
                if not field or field in refused or isinstance(error, PromptTooLong):
                    raise error
                refused |= {field}
        except ModelDown as error:
            if error.status != 429:
                self._forget()
            raise


def _turns(messages: Sequence[Message]) -> list[Mapping[str, Any]]:
    return [writing.turn(message) for message in messages]
