"""Every way of solving. `solve`, the endpoint, `eval` and the baselines all run from this table."""

from functools import partial

from rotmem.solving.ways import adapt, baselines, prompted, replay
from rotmem.solving.ways.way import Attempt, Recalled, Way

__all__ = ["WAYS", "Attempt", "Recalled", "Way"]


def _paper(name: str) -> partial[Recalled | None]:
    return partial(prompted.papers_walk, name)


def _guided(name: str) -> partial[Recalled | None]:
    return partial(prompted.best_match_in_outline, name)


WAYS: dict[str, Way] = {
    "replay": Way(replay.recall, replay.run, composes=True),
    "adapt": Way(adapt.recall, adapt.run, thinks=False, composes=True),
    "worked": Way(prompted.solutions, prompted.unthinking),
    "direct": Way(None, prompted.unthinking, thinks=False),
    "guided": Way(_guided("guided"), prompted.hinted),
    "guided-ti": Way(prompted.best_solution, prompted.reminded, thinks=True, prefills=True),
    "capped": Way(_guided("capped"), prompted.capped, thinks=True, prefills=True),
    "rot": Way(_paper("rot"), prompted.hinted),
    "rot-ti": Way(_paper("rot-ti"), prompted.prefilled, thinks=True, prefills=True),
    "plain": Way(None, prompted.as_asked),
    "rag": Way(partial(baselines.nearest, "rag", 1), prompted.as_asked),
    "few-shot": Way(partial(baselines.nearest, "few-shot", 5), prompted.unthinking),
    "random": Way(baselines.by_chance, prompted.as_asked),
    "bot": Way(baselines.template, baselines.buffer_of_thoughts),
    "cot-sc": Way(None, baselines.vote),
    "concise": Way(None, baselines.concise),
}
