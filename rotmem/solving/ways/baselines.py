"""The ways that evaluation compares with. They are never chosen for a live request."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from zlib import crc32

from rotmem.domain import Match, Prompt
from rotmem.grading import Grader, final_answer
from rotmem.memory import scopes
from rotmem.memory.recall import Search
from rotmem.solving import prompts
from rotmem.solving.calls import Events, Output
from rotmem.solving.ways import prompted
from rotmem.solving.ways.way import Attempt, Recalled
from rotmem.store import traces

VOTE_TEMPERATURE = 0.7
CONCISE = "Be concise: give only the steps that are needed, then the answer."
DISTIL = (
    "Do not solve this. List its given quantities and constraints, and say in one sentence "
    "what is to be found."
)
INSTANTIATE = "What is known:\n{facts}\n\nInstantiate this template to solve it:\n{template}"


def nearest(way: str, count: int, search: Search) -> Recalled:
    """Whole traces by cosine alone, placed as `worked` places its one, the nearest last."""
    return _shown(way, search, search.by_cosine(count)[::-1])


def by_chance(search: Search) -> Recalled:
    query = search.query
    drawn = traces.sample(search.session, 8, crc32(query.problem.encode()), scopes=query.guides)
    others = [
        Match(one.id, one.problem, 0, 0, "", one.evidence, one.answer)
        for one in drawn
        if one.state == "active" and one.problem_key != scopes.key(one.scope, query.problem)
    ]
    return _shown("random", search, others[:1])


def _shown(way: str, search: Search, matches: Sequence[Match]) -> Recalled:
    solved = search.worked(matches)
    examples = tuple((m.problem, prompts.solution(steps, m.answer)) for m, steps in solved)
    return Recalled(search.found(way, [step for _, steps in solved for step in steps]), examples)


def template(search: Search) -> Recalled:
    return prompted.best_match_in_outline("bot", search) or Recalled(search.found("bot"))


async def buffer_of_thoughts(attempt: Attempt, given: Recalled) -> Events:
    facts = await attempt.calls.whole(_noted(attempt, DISTIL), attempt.request.sampling)
    steps = "\n".join(step.text for step in given.recall.steps)
    prompt = _noted(attempt, INSTANTIATE.format(facts=facts.text, template=steps))
    async with aclosing(attempt.calls.stream(prompt, attempt.request.sampling)) as events:
        async for event in events:
            yield event


def concise(attempt: Attempt, _: Recalled) -> Events:
    return attempt.calls.stream(_noted(attempt, CONCISE), attempt.request.sampling)


async def vote(attempt: Attempt, _: Recalled) -> Events:
    request, outputs = attempt.request, []
    for number in range(request.samples):
        seed = None if request.sampling.seed is None else request.sampling.seed + number
        varied = replace(request.sampling, temperature=VOTE_TEMPERATURE, seed=seed)
        outputs.append(await attempt.calls.whole(Prompt(request.conversation), varied))
    yield await asyncio.to_thread(_majority, attempt.memory.grader, request.problem, outputs)


def _noted(attempt: Attempt, note: str) -> Prompt:
    return Prompt(prompts.with_note(attempt.request.conversation, note))


def _majority(grader: Grader, problem: str, outputs: Sequence[Output]) -> Output:
    answers = [final_answer(o.text) if o.finish.reason == "stop" else None for o in outputs]
    votes = [
        sum(bool(ours and other and grader.equal(ours, other, problem)) for other in answers)
        for ours in answers
    ]
    return outputs[votes.index(max(votes))]
