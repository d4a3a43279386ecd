"""What the three set-ups share: sampling, limits, think prefill and the cap on thinking."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence, Set
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass, field, replace
from typing import Any

from rotmem.config import ModelSettings
from rotmem.domain import Delta, Finish, Message, ModelInfo, ModelKind, Prompt, Sampling
from rotmem.errors import ModelRefused, PromptTooLong
from rotmem.inference.escape import escape
from rotmem.inference.splitter import Splitter
from rotmem.inference.template import CLOSE, THINKING_ON, Template

Events = AsyncGenerator[Delta | Finish]
Options = Mapping[str, Any]

CHAT = "/v1/chat/completions"
THINKING_SAMPLING = {"temperature": 0.6, "top_p": 0.95, "top_k": 20}  # Qwen3 loops when greedy
FORCED_CLOSE = f"\n{CLOSE}\n\n"
OWN_FIELDS = {"max_tokens", "max_completion_tokens", "messages", "prompt", "n"}


@dataclass(frozen=True)
class Forwarded:
    status: int
    content_type: str
    chunks: AsyncIterator[bytes]
    headers: Mapping[str, str] = field(default_factory=dict)


class Model(ABC):
    kind: ModelKind

    def __init__(self, settings: ModelSettings, name: str) -> None:
        self._settings = settings
        self.name = name

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def info(self) -> ModelInfo:
        """What was last learned of the model. Never raises."""

    async def ping(self) -> ModelInfo:
        """The same, having checked that the model can be reached now."""
        return await self.info()

    @property
    def names(self) -> list[str]:
        """Of the models that may be asked for, this one first."""
        return [self.name]

    async def named(self, name: str | None) -> Model:
        """The model that a request asks for, if there is one of that name; otherwise this one."""
        return self

    @abstractmethod
    def forward(
        self, body: dict[str, Any], path: str = CHAT, headers: Mapping[str, str] | None = None
    ) -> AbstractAsyncContextManager[Forwarded]:
        """The model's own reply to a request."""

    async def generate(self, prompt: Prompt, sampling: Sampling) -> Events:
        """Deltas and then one Finish. Closing the generator ends the generation."""
        template = await self._template()
        messages = [replace(m, content=escape(m.content, template)) for m in prompt.messages]
        if template.seen:  # it is given text, and may not know the role `developer`
            messages = [replace(message, sent=None) for message in messages]
        options = self._options(sampling, template, prompt)
        limit = min(filter(None, (sampling.max_tokens, self._settings.max_tokens)), default=None)
        capped = prompt.thinking_cap is not None and (template.thinks or not template.seen)
        if prompt.prefill or capped:
            if not template.prefills:
                raise ModelRefused(
                    f"The think block of {self.name} cannot be started or capped: serve it with "
                    "vLLM and a template that allows thinking, or choose another way."
                )
            opens_on_request = not template.opener
            splitter = Splitter(opened=True, thinks=template.thinks or opens_on_request)
            start = template.opener + escape(prompt.prefill, template)
            events = self._intervene(messages, start, prompt.thinking_cap, options, limit, splitter)
        elif not prompt.thinks and template.opens and not (template.switches or "tools" in options):
            splitter = Splitter(opened=False)  # it always opens a block, so that is closed for it
            events = self._intervene(messages, FORCED_CLOSE, None, options, limit, splitter)
        else:
            switches = options.get("chat_template_kwargs")
            off = isinstance(switches, dict) and switches.get("enable_thinking") is False
            off = template.switches and (off or options.get("reasoning_effort") == "none")
            splitter = Splitter(opened=template.opens and not off)
            events = self._chat(messages, options, limit, sampling.callers)
        async with aclosing(events):
            async for event in events:
                if isinstance(event, Finish):
                    finish = event
                elif delta := splitter.feed(event):
                    yield delta
        if delta := splitter.flush(finish.reason):
            yield delta
        yield finish

    async def _intervene(
        self,
        messages: Sequence[Message],
        start: str,
        cap: int | None,
        options: Options,
        limit: int | None,
        splitter: Splitter,
    ) -> Events:
        """Continues from `start` by token ids: as a chat message it would follow a closed block."""
        ids, context = await self._encode_chat(messages, THINKING_ON)
        ids += await self._encode(start)
        budget = room(len(ids), context, limit)
        first = min(budget, cap or budget)
        written = []
        async with aclosing(self._complete(ids, options, first)) as events:
            async for event in events:
                if isinstance(event, Finish):
                    finish = event
                else:
                    written.append(event.text)
                    yield event
        if finish.reason == "length" and first < budget:
            closing = FORCED_CLOSE if splitter.in_block else ""
            ids = ids + await self._encode("".join(written) + closing)
            if (left := min(budget - first, context - len(ids))) > 0:
                if closing:
                    yield Delta(closing)
                async with aclosing(self._complete(ids, options, left)) as events:
                    async for event in events:
                        if isinstance(event, Finish):
                            finish = Finish(event.reason, finish.usage + event.usage)
                        else:
                            yield event
        yield finish

    def _options(self, sampling: Sampling, template: Template, prompt: Prompt) -> Options:
        options: dict[str, Any] = {}
        if prompt.scored and template.seen:  # an unknown server may refuse to give them
            options.update(logprobs=True, top_logprobs=1)
        if sampling.temperature is not None:
            options["temperature"] = sampling.temperature
        elif self._settings.temperature != "auto":
            options["temperature"] = self._settings.temperature
        elif template.seen:  # an unknown server keeps its defaults: some reject any other value
            options.update(
                THINKING_SAMPLING if template.thinks and prompt.thinks else {"temperature": 0}
            )
        if sampling.seed is not None:
            options["seed"] = sampling.seed
        given = sampling.options.items()
        options |= {k: v for k, v in given if v is not None and k not in OWN_FIELDS}
        if template.switches and not prompt.thinks:
            own = options.get("chat_template_kwargs")
            options["chat_template_kwargs"] = {"enable_thinking": False} | (
                own if isinstance(own, dict) else {}
            )
        if template.takes_effort and not prompt.thinks:
            options.setdefault("reasoning_effort", "low")
        return options

    def _ready(self, template: Template) -> ModelInfo:
        return ModelInfo(self.name, self.kind, True, template.thinks, template.prefills)

    @abstractmethod
    async def _template(self) -> Template: ...

    @abstractmethod
    async def _encode_chat(
        self, messages: Sequence[Message], switches: Options
    ) -> tuple[list[int], int]:
        """The token ids of the rendered prompt, and the size of the model's context."""

    @abstractmethod
    async def _encode(self, text: str) -> list[int]: ...

    @abstractmethod
    def _chat(
        self, messages: Sequence[Message], options: Options, limit: int | None, callers: Set[str]
    ) -> Events:
        """The reply as the model writes it, think tags included."""

    @abstractmethod
    def _complete(self, ids: list[int], options: Options, limit: int) -> Events: ...


def room(used: int, context: int, limit: int | None) -> int:
    """How many tokens may follow a prompt of `used` tokens."""
    if used >= context:
        raise PromptTooLong(
            f"The prompt takes {used:,} tokens and the model's context holds {context:,}: "
            "shorten the problem or use a model with a longer context."
        )
    return min(context - used, limit or context)
