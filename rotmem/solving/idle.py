"""Learning that costs tokens: agreement, proposed plans and compiled methods."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from zlib import crc32

from rotmem import methods
from rotmem.domain import Message, Prompt, Sampling
from rotmem.errors import PromptTooLong
from rotmem.memory import evidence, families
from rotmem.memory.methods import can_compile, solution_of
from rotmem.solving import budget, calibration, prompts
from rotmem.solving.calls import Calls, Output
from rotmem.solving.solver import Solver
from rotmem.store import answers, solves, traces, work
from rotmem.store import methods as stored
from rotmem.store.rows import StoredSolve, Trace

# Greedy samples would agree with a greedy solve, right or wrong.
AGREEMENT_TEMPERATURE = 0.8
SAMPLE_TOKENS = 4000  # beyond twice the solve's own length, so that one loop cannot spend the day
PROPOSAL_TOKENS = 2000
AUDIT_ONE_IN = 10  # labelled solves that are sampled too, to measure agreement's precision
FORMULA_TOKENS = 120
SOLUTION_CHARS = 1200
COMPILE = (
    "{problem}\n\nA right solution ends:\n{solution}\n\n"
    "Write it as one formula over the problem's numbers."
)
COMPILED = (
    COMPILE.format(
        problem="A van goes 90 km in 2 hours. How far does it go in 50 minutes?",
        solution="Its speed is 45 km/h, and 50 minutes are 5/6 of an hour. The answer is 37.5.",
    ),
    "90 / 2 * 50 / 60",
)


async def agree(solver: Solver, namespace: str, ids: Sequence[str]) -> dict[str, int]:
    memory = solver.memory

    def unsampled() -> list[StoredSolve]:
        with memory.database.read(namespace) as session:
            return [row for row in solves.get(session, ids) if _is_due(row)]

    def note(id: str, agreed: bool) -> int:
        with memory.database.change(namespace) as session:
            solve = solves.update(session, id, agreed=agreed)
            if not (agreed and solve and solve.basis is None and not solve.expected):
                return 0
            solve = solves.update(session, id, verdict="right", basis="agreement")
            assert solve is not None
            evidence.note(session, solve)
            return 1

    verified = 0
    for solve in await asyncio.to_thread(unsampled):
        agreed = await _all_agree(solver, namespace, solve)
        verified += await asyncio.to_thread(note, solve.id, agreed)
    return {"agreed": verified}


async def propose(solver: Solver, namespace: str, shapes: Sequence[str]) -> dict[str, int]:
    memory = solver.memory

    def note(shape: str, members: int, text: str) -> None:
        with memory.database.change(namespace) as session:
            answers.propose(session, shape, members, text)
            work.add(session, "plan", [shape])

    asked = 0
    for shape in shapes:
        if wanted := await asyncio.to_thread(families.wanted_proposal, memory, namespace, shape):
            prompt = replace(_asking(wanted[1]), thinks=False)  # the proof does the checking
            output = await _sample(solver, namespace, prompt, Sampling(PROPOSAL_TOKENS))
            await asyncio.to_thread(note, shape, wanted[0], output.text if output else "")
            asked += 1
    return {"proposed": asked}


async def compile(solver: Solver, namespace: str, ids: Sequence[str]) -> dict[str, int]:
    """Asks once for the method of a solution that shows none."""
    memory = solver.memory

    def waiting() -> list[Trace]:
        with memory.database.read(namespace) as session:
            return [trace for trace in traces.get(session, ids) if can_compile(trace)]

    def note(trace: Trace, draft: str) -> bool:
        method = methods.compiled(trace.problem, draft, trace.answer or "")
        with memory.database.change(namespace) as session:
            stored.note_compiled(session, trace.id, method.draft if method else "")
            work.add(session, "method", [trace.id] if method else [])
        return method is not None

    async def ask(trace: Trace) -> bool:
        text = COMPILE.format(problem=trace.problem, solution=solution_of(trace)[-SOLUTION_CHARS:])
        prompt = Prompt(prompts.with_examples(_asking(text).messages, [COMPILED]), thinks=False)
        output = await _sample(solver, namespace, prompt, Sampling(FORMULA_TOKENS, 0))
        return await asyncio.to_thread(note, trace, output.text if output else "")

    return {"compiled": sum(await budget.each(solver, ask, await asyncio.to_thread(waiting)))}


JOBS = {"calibrate": calibration.calibrate, "compile": compile, "propose": propose, "agree": agree}
BATCHES = {"compile": budget.AT_ONCE}  # the others take one item at a time


def _is_due(solve: StoredSolve) -> bool:
    audited = crc32(solve.id.encode()) % AUDIT_ONE_IN == 0
    return solve.agreed is None and (solve.basis is None or audited)


async def _all_agree(solver: Solver, namespace: str, solve: StoredSolve) -> bool:
    """The samples get no memory, and stop at the first that differs."""
    grader, problem, answer = solver.memory.grader, solve.problem or "", solve.answer or ""
    sampling = Sampling(SAMPLE_TOKENS + 2 * solve.output_tokens, AGREEMENT_TEMPERATURE)
    for _ in range(solver.memory.settings.learning.agreement_samples):
        output = await _sample(solver, namespace, _asking(problem), sampling)
        if output is None or output.finish.reason != "stop":
            return False
        if await asyncio.to_thread(grader.grade, answer, output.text, problem) != "right":
            return False
    return True


def _asking(text: str) -> Prompt:
    return Prompt((Message("user", text),))


async def _sample(
    solver: Solver, namespace: str, prompt: Prompt, sampling: Sampling
) -> Output | None:
    async def call(calls: Calls, left: int) -> Output:
        limit = min(left, sampling.max_tokens or left)
        return await calls.whole(prompt, replace(sampling, max_tokens=limit))

    with suppress(PromptTooLong):
        return await budget.spend(solver, namespace, prompt.messages[-1].content, call)
    return None
