"""The one solve path, for the CLI, HTTP, the OpenAI endpoint and evaluation."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace

from rotmem.domain import Basis, Delta, Finish, Solve, Timing, Usage, Verdict
from rotmem.errors import Busy, ModelRefused
from rotmem.grading import final_answer
from rotmem.inference import Model
from rotmem.memory.base import Memory
from rotmem.solving import records, verdicts
from rotmem.solving.advice import PLAIN, Advice, Adviser
from rotmem.solving.calls import Calls, Output
from rotmem.solving.request import Request
from rotmem.solving.ways import WAYS, Attempt

log = logging.getLogger(__name__)

RECORD_SECONDS = 10
# Not every server can count tokens. This errs high: a token for each digit, mark and four letters.
_TOKEN = re.compile(r" ?[A-Za-z]{1,4}|.", re.S)


@dataclass(frozen=True)
class Start:
    """The first event of a solve. It comes once it is known which way answers."""

    id: str
    way: str


Event = Start | Delta | Solve
Judged = tuple[Verdict, Basis | None]


class Solver:
    def __init__(self, memory: Memory, model: Model) -> None:
        self.memory, self.model = memory, model
        self.adviser = Adviser(memory)
        self.live = 0
        """Requests that are being served."""
        self.observers: list[Callable[[str, Solve], None]] = []
        """Each is told of every finished solve, with its namespace."""

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        limit = self.memory.settings.solving.max_queued
        if self.live >= limit:
            raise Busy(f"{limit} solves are under way: retry shortly, or raise solving.max_queued.")
        self.live += 1
        try:
            yield
        finally:
            self.live -= 1

    async def stream(self, namespace: str, request: Request) -> AsyncGenerator[Event, None]:
        """A Start, Deltas, then the Solve. Closing it early cancels the generation."""
        climbing = self.climb(namespace, request, Calls(self.model), records.new_id())
        async with self.admit(), aclosing(climbing) as events:
            async for event in events:
                yield event

    async def solve(self, namespace: str, request: Request) -> Solve:
        return await last(self.stream(namespace, request))

    async def climb(
        self, namespace: str, request: Request, calls: Calls, id: str
    ) -> AsyncGenerator[Event, None]:
        """Each way in its turn, until one answers."""
        began, attempt = time.monotonic(), Attempt(request, self.memory, calls)
        advice = first = await self._advise(namespace, attempt, PLAIN)
        retrieval = time.monotonic() - began
        while True:
            way, output, judged, started = WAYS[advice.way], None, None, False
            try:
                async with aclosing(way.run(attempt, advice.given)) as events:
                    async for event in events:
                        if not started and not way.composes:
                            started = True
                            yield Start(id, advice.way)
                        if isinstance(event, Output):
                            output = event
                        else:
                            yield event
            except ModelRefused:  # what memory added may be what the server will not take
                unable = way.prefills and not (await self.model.info()).prefills
                if started or unable or not way.recall:
                    raise
                attempt.declined[advice.way] = "the server refused the prompt with memory in it"
                advice = replace(PLAIN, situation=advice.situation)
                continue
            if way.composes:
                refusal, judged = await self._vet(namespace, attempt, advice, output)
                if request.origin == "calibration":  # a draft that is of no use is a miss
                    output = output or Output("", "", Finish("stop", Usage()))
                elif refusal or output is None:
                    attempt.declined[advice.way] = refusal
                    advice = await self._advise(namespace, attempt, advice)
                    continue
                yield Start(id, advice.way)
                yield Delta(output.text)
            break
        assert output
        advice = replace(advice, situation=advice.situation or first.situation)
        solve = await self._conclude(id, attempt, advice, calls.total(output), judged)
        timing = replace(solve.timing, retrieval=retrieval, total=time.monotonic() - began)
        made = records.Making(advice.given.scope, output.wording_of)
        yield await self.record(namespace, request, replace(solve, timing=timing), made)

    async def record(
        self, namespace: str, request: Request, solve: Solve, made: records.Making
    ) -> Solve:
        """An answer is worth giving even when it cannot be recorded."""
        if request.origin == "trial":
            return solve
        agree = self.memory.settings.learning.agrees(self.model.kind)
        saving = asyncio.to_thread(
            records.save, self.memory, namespace, request, solve, made, agree
        )
        try:
            await asyncio.wait_for(saving, RECORD_SECONDS)
            solve = replace(solve, recorded=True)
        except Exception as error:
            log.error("solve not recorded", extra={"id": solve.id, "error": type(error).__name__})
        for observe in self.observers:
            observe(namespace, solve)
        return solve

    async def _advise(self, namespace: str, attempt: Attempt, earlier: Advice) -> Advice:
        request = attempt.request
        if request.way == "plain" and request.origin != "calibration":
            return PLAIN
        model, declined = await self.model.info(), list(attempt.declined)
        advising = asyncio.to_thread(
            self.adviser.advise, namespace, request, model, declined, earlier.search
        )
        if request.is_test:  # a measurement must not quietly become one of `plain`
            return await advising
        try:
            return await asyncio.wait_for(advising, self.memory.settings.solving.recall_seconds)
        except Exception as error:
            log.warning("solving without memory", extra={"error": type(error).__name__})
            return PLAIN

    async def _vet(
        self, namespace: str, attempt: Attempt, advice: Advice, output: Output | None
    ) -> tuple[str, Judged | None]:
        """Why a reply that rotmem wrote may not be shown, and the checker's verdict if it ran."""
        request, draft = attempt.request, attempt.draft
        if advice.way == "adapt" and draft and (output is None or draft.tier not in advice.accepts):
            return draft.doubt or "such drafts have proved less accurate here", None
        if output is None or _breaks_a_limit(request, output.text):
            return "the reply would pass max_tokens or a stop string", None
        if request.origin == "calibration" or not self.memory.settings.grading.checker:
            return "", None
        verdict = await asyncio.to_thread(
            verdicts.checked, self.memory, request, output.text, output.answer
        )
        if verdict != "wrong":
            return "", (verdict, "checker" if verdict == "right" else None)
        if request.use.is_checked:  # so that it revokes the plan. Its tokens count in the reply's.
            unpaid = replace(output, finish=replace(output.finish, usage=Usage()))
            rejected = replace(attempt, request=replace(request, answer=None))
            solve = await self._conclude(
                records.new_id(), rejected, advice, unpaid, (verdict, "checker")
            )
            made = records.Making(advice.given.scope, output.wording_of)
            await self.record(namespace, rejected.request, solve, made)
        return "the checker rejected it", None

    async def _conclude(
        self, id: str, attempt: Attempt, advice: Advice, output: Output, checked: Judged | None
    ) -> Solve:
        """Reads the answer from an output and judges it."""
        request, recall, reason = attempt.request, advice.given.recall, output.finish.reason
        answer = output.answer or (
            final_answer(output.text, request.problem) if reason == "stop" else None
        )
        judged: Judged = "unverified", None
        if request.answer or self.memory.settings.grading.checker:
            facts = output.text, answer, reason, checked
            judged = await asyncio.to_thread(verdicts.judge, self.memory, request, *facts)
        return Solve(
            id=id,
            way=recall.way,
            model=self.model.name,
            answer=answer,
            text=output.text,
            thinking=output.thinking,
            finish=reason,
            verdict=judged[0],
            basis=judged[1],
            steps=recall.steps,
            usage=output.finish.usage,
            timing=Timing(0, output.first_token, output.decoding),
            situation=advice.situation,
            control=advice.control,
            support=recall.replay.support if recall.replay else None,
            draft=attempt.draft.tier if attempt.draft else request.draft,
            declined=dict(attempt.declined),
        )


async def last(events: AsyncGenerator[Event, None]) -> Solve:
    async with aclosing(events):
        [solve] = [event async for event in events if isinstance(event, Solve)]
    return solve


def _breaks_a_limit(request: Request, text: str) -> bool:
    limit, stops = request.sampling.max_tokens, request.sampling.options.get("stop") or ()
    stopped = any(str(stop) in text for stop in ([stops] if isinstance(stops, str) else stops))
    return stopped or bool(limit and len(_TOKEN.findall(text)) > limit)
