"""The ways that make one call, whose reply is shown as the model writes it."""

from dataclasses import replace

from rotmem.domain import Match, Prompt, Recall, Step
from rotmem.memory.recall import Search
from rotmem.solving import prompts
from rotmem.solving.calls import Events
from rotmem.solving.ways.way import Attempt, Recalled


def papers_walk(way: str, search: Search) -> Recalled | None:
    return _fitted(search, search.paper(way))


def best_match_in_outline(way: str, search: Search) -> Recalled | None:
    if not search.matches:
        return None
    return _fitted(search, search.found(way, search.guided(search.matches[0].trace_id)))


def best_match(search: Search) -> Recalled | None:
    if not search.matches:
        return None
    steps, example = worked(search, search.matches[0])
    return Recalled(search.found("worked", steps), (example,)) if steps else None


def worked(search: Search, match: Match) -> tuple[tuple[Step, ...], tuple[str, str]]:
    steps = prompts.within(search.worked(match.trace_id), search.room - len(match.problem))
    return steps, (match.problem, prompts.solution(steps, match.answer))


def _fitted(search: Search, recall: Recall) -> Recalled | None:
    steps = prompts.within(recall.steps, search.room)
    return Recalled(replace(recall, steps=steps)) if steps else None


def as_asked(attempt: Attempt, given: Recalled, thinks: bool = True) -> Events:
    messages = prompts.with_examples(
        attempt.request.conversation, given.examples, attempt.request.preamble
    )
    return attempt.calls.stream(Prompt(messages, thinks=thinks), attempt.request.sampling)


def unthinking(attempt: Attempt, given: Recalled) -> Events:
    return as_asked(attempt, given, thinks=attempt.request.thinks is True)


def hinted(attempt: Attempt, given: Recalled, cap: int | None = None) -> Events:
    request = attempt.request
    messages = prompts.hint(request.conversation, given.recall.steps, bool(request.instructions))
    return attempt.calls.stream(Prompt(messages, thinking_cap=cap), attempt.request.sampling)


def capped(attempt: Attempt, given: Recalled) -> Events:
    return hinted(attempt, given, attempt.memory.settings.solving.thinking_cap)


def prefilled(attempt: Attempt, given: Recalled) -> Events:
    prompt = Prompt(attempt.request.conversation, prompts.thought(given.recall.steps))
    return attempt.calls.stream(prompt, attempt.request.sampling)
