"""The ways that make one call, whose reply is shown as the model writes it."""

from dataclasses import replace

from rotmem.domain import Prompt, Recall, Step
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


def solutions(search: Search) -> Recalled | None:
    """A close match alone. A model copies a lone example, so a looser one has others beside it."""
    return _solved("worked", search, 1 if search.closeness == "close" else len(search.matches))


def best_solution(search: Search) -> Recalled | None:
    return _solved("guided-ti", search, 1)


def _solved(way: str, search: Search, count: int) -> Recalled | None:
    shown: list[Step] = []
    examples: list[tuple[str, str]] = []
    room = search.room
    for match, whole in search.worked(search.matches[:count]):
        steps = prompts.within(whole, room - len(match.problem))
        if not steps or (examples and steps != prompts.within(whole, search.room)):
            break  # only the best is worth showing in part
        shown += steps
        examples.append((match.problem, prompts.solution(steps, match.answer)))
        room -= sum(map(len, examples[-1]))
    return Recalled(search.found(way, shown), tuple(examples[::-1])) if shown else None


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


def reminded(attempt: Attempt, given: Recalled) -> Events:
    """With its numbers: a model puts the wrong ones into steps that have only names for them."""
    prompt = Prompt(attempt.request.conversation, prompts.reminder(*given.examples[0]))
    return attempt.calls.stream(prompt, attempt.request.sampling)
