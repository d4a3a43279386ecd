"""The one solve path, for the CLI, HTTP, the OpenAI endpoint and evaluation."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace

from rotmem import shape
from rotmem.domain import Delta, Finish, Solve, Timing, Usage, Verdict
from rotmem.errors import DatabaseDown, ModelDown, ModelRefused, RotmemError
from rotmem.grading import final_answer
from rotmem.inference import Model
from rotmem.memory.base import Memory
from rotmem.solving import policy, records, verdicts, vetting
from rotmem.solving.advice import PLAIN, Advice, Adviser
from rotmem.solving.calls import Calls, Output
from rotmem.solving.checks import LateChecks
from rotmem.solving.request import Request
from rotmem.solving.shares import Slots, Threads
from rotmem.solving.ways import WAYS, Attempt

log = logging.getLogger(__name__)

RECORD_SECONDS = 10
NOTHING = Output("", "", Finish("stop", Usage()))


@dataclass(frozen=True)
class Start:
    """The first event of a solve. It comes once it is known which way answers."""

    id: str
    way: str
    model: str


@dataclass(frozen=True)
class End:
    solve: Solve
    output: Output
    """With all that the server said."""


Event = Start | Delta | End


class Solver:
    def __init__(self, memory: Memory, model: Model) -> None:
        self.memory, self.model = memory, model
        self.adviser = Adviser(memory)
        self.late_checks = LateChecks(memory)
        self.threads = Threads()
        # A trial learns its family's plans again. Several at once would starve live solves.
        self._holding_out = asyncio.Lock()
        limit = memory.settings.solving.max_queued
        refusal = f"{limit} solves are under way: retry shortly, or raise solving.max_queued."
        self.slots = Slots(limit, max(1, limit // 16), 2 * limit, refusal)
        self.failure_observers: list[Callable[[str, Usage], None]] = []
        """Each is told of every solve that the model failed, with the tokens that it took."""
        self.observers: list[Callable[[str, Solve], None]] = []
        """Each is told of every finished solve, with its namespace."""

    async def stream(self, namespace: str, request: Request) -> AsyncGenerator[Event]:
        """A Start, Deltas, then the End. Closing it early cancels the generation."""
        calls = Calls(await self.model.named(request.model))
        climbing = self.climb(namespace, request, calls, request.id or records.new_id())
        with self.slots.one(namespace):
            try:
                async with aclosing(climbing) as events:
                    async for event in events:
                        yield event
            except ModelDown, ModelRefused:
                if not request.is_test:
                    await self.count_failure(namespace, calls.model.name, calls.usage)
                raise

    async def count_failure(self, namespace: str, model: str, usage: Usage) -> None:
        for observe in self.failure_observers:
            observe(namespace, usage)
        with suppress(DatabaseDown, TimeoutError):
            saving = asyncio.to_thread(records.save_failure, self.memory, namespace, model, usage)
            await asyncio.wait_for(saving, RECORD_SECONDS)

    async def solve(self, namespace: str, request: Request) -> Solve:
        return (await last(self.stream(namespace, request))).solve

    async def climb(
        self, namespace: str, request: Request, calls: Calls, id: str
    ) -> AsyncGenerator[Event]:
        """Each way in its turn, until one answers."""
        began, attempt = time.monotonic(), Attempt(request, self.memory, calls)
        advice = first = await self._advise(namespace, attempt, PLAIN)
        retrieval = time.monotonic() - began
        while True:
            way, output, vetted, started = WAYS[advice.way], None, None, False
            start = Start(id, advice.way, calls.model.name)
            try:
                async with aclosing(way.run(attempt, advice.given)) as events:
                    async for event in events:
                        if not started and not way.composes:
                            started = True
                            yield start
                        if isinstance(event, Output):
                            output = event
                        else:
                            yield event
            except (ModelRefused, ModelDown) as error:
                unable = way.prefills and not (await calls.model.info()).prefills
                if started or not way.adds or not _may_be_ours(error, unable):
                    raise
                attempt.declined[advice.way] = "the server failed on what rotmem had added"
                advice = replace(PLAIN, situation=advice.situation, skipped=advice.skipped)
                continue
            if way.composes and request.origin != "calibration":
                refusal, vetted = await self._vet(namespace, attempt, advice, output)
                if advice.way == "adapt":
                    shown = bool(output and not refusal)
                    self.adviser.note_draft(namespace, request, calls.model.name, shown)
                if refusal or output is None:
                    attempt.declined[advice.way] = refusal
                    advice = await self._advise(namespace, attempt, advice)
                    continue
                output = _delivered(request, output)
                yield start
                yield Delta(output.text, calls=output.calls)
            break
        output = output or NOTHING  # in a calibration, a draft that is of no use is a miss
        advice = replace(advice, situation=advice.situation or first.situation)
        output = calls.total(output)
        solve = _solve(id, attempt, advice, output)
        if request.answer or verdicts.is_for_checker(self.memory, namespace, request, solve):
            facts = self.memory, namespace, request, solve, vetted
            verdict, basis = await self.threads.run(namespace, verdicts.judge, *facts)
            solve = replace(solve, verdict=verdict, basis=basis)
        timing = replace(solve.timing, retrieval=retrieval, total=time.monotonic() - began)
        drafted = attempt.draft.method if attempt.draft and advice.way == "adapt" else None
        made = records.Making(
            advice.given.scope, output.wording_of, drafted.key if drafted else None
        )
        solve = await self.record(namespace, request, replace(solve, timing=timing), made)
        unchecked = solve.recorded and not (request.waits or solve.basis or vetted)
        if unchecked and verdicts.is_for_checker(self.memory, namespace, request, solve):
            self.late_checks.begin(namespace, request, solve)
        yield End(solve, output)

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
            async with asyncio.timeout(RECORD_SECONDS):
                await saving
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
        model, declined = await attempt.calls.model.info(), list(attempt.declined)
        facts = namespace, request, model, declined, earlier.search
        if request.is_test:  # a measurement must not quietly become one of `plain`
            async with self._holding_out:
                return await asyncio.to_thread(self.adviser.advise, *facts)
        try:
            async with asyncio.timeout(self.memory.settings.solving.recall_seconds):
                return await asyncio.to_thread(self.adviser.advise, *facts)
        except Exception as error:
            log.warning("solving without memory", extra={"error": type(error).__name__})
            return PLAIN

    async def _vet(
        self, namespace: str, attempt: Attempt, advice: Advice, output: Output | None
    ) -> tuple[str, Verdict | None]:
        """Why a reply that rotmem wrote may not be shown, and the checker's verdict if it ran."""
        request = attempt.request
        doubt = (
            vetting.of_draft(attempt.draft, advice.accepts)
            if advice.way == "adapt" and attempt.draft
            else ""
        )
        if output is None or (doubt := doubt or vetting.of_reply(request, output.text)):
            return doubt, None
        if not self.memory.settings.grading.checker_of(namespace):
            return "", None
        solve = replace(_solve(records.new_id(), attempt, advice, output), usage=Usage())
        facts = self.memory, namespace, request, solve
        verdict = await self.threads.run(namespace, verdicts.checked, *facts)
        if verdict != "wrong":
            return "", verdict
        if request.use.is_checked:  # so that it revokes the plan. Its tokens count in the reply's.
            rejected = replace(solve, verdict=verdict, basis="checker")
            made = records.Making(advice.given.scope, output.wording_of)
            await self.record(namespace, replace(request, answer=None), rejected, made)
        return "the checker rejected it", None


def _may_be_ours(error: RotmemError, unable: bool) -> bool:
    """Whether the request might be served as it came. A busy or silent server would not."""
    if isinstance(error, ModelRefused):
        return not unable
    reply = error.reply
    return bool(
        reply and reply.status >= 500 and "retry-after" not in map(str.lower, reply.headers)
    )


def _delivered(request: Request, output: Output) -> Output:
    """Calls go as calls, and not as their text."""
    calls = tuple(
        replace(c, index=at) for at, c in enumerate(request.shape.admits(output.text) or ())
    )
    return replace(output, text="", calls=calls) if calls else output


def _solve(id: str, attempt: Attempt, advice: Advice, output: Output) -> Solve:
    request, recall, answer = attempt.request, advice.given.recall, output.answer
    if answer is None and output.finish.reason == "stop":
        said = shape.calls_as_text(output.calls) if output.calls else None
        answer = said or final_answer(output.text, request.problem)
    return Solve(
        id=id,
        way=recall.way,
        model=attempt.calls.model.name,
        answer=answer,
        text=output.text,
        thinking=output.thinking,
        finish=output.finish.reason,
        verdict="unverified",
        basis=None,
        steps=recall.steps,
        usage=output.finish.usage,
        timing=Timing(0, output.first_token, output.decoding),
        situation=advice.situation,
        control=advice.control,
        support=recall.replay.support if recall.replay else None,
        draft=attempt.draft.tier if attempt.draft else _tier(request, advice),
        declined=dict(attempt.declined),
        skipped={way: why for way, why in advice.skipped.items() if way not in attempt.declined},
        calls=output.calls,
    )


def _tier(request: Request, advice: Advice) -> str | None:
    rival = request.origin == "calibration" and request.way != "adapt"
    near = advice.situation in policy.COMPARED
    return request.draft or (policy.UNDRAFTED if rival and near else None)


async def last(events: AsyncGenerator[Event]) -> End:
    async with aclosing(events):
        [end] = [event async for event in events if isinstance(event, End)]
    return end
