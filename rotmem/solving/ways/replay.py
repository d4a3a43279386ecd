"""`replay`: no model is called."""

from rotmem.domain import Finish, Recall, Step, Usage
from rotmem.memory.recall import Search
from rotmem.memory.replay import Declined, replay
from rotmem.solving.calls import Events, Output
from rotmem.solving.ways.way import Attempt, Recalled


def recall(search: Search) -> Recalled | None:
    try:
        found, scope = replay(search.memory, search.session, search.query)
    except Declined as doubt:
        search.unreplayed = str(doubt)
        return None
    steps = tuple(
        Step(None, found.origin, at, text, "sequential" if at else "entry", 1)
        for at, text in enumerate(found.steps)
    )
    return Recalled(Recall("replay", steps=steps, replay=found), scope=scope)


async def run(_: Attempt, given: Recalled) -> Events:
    if found := given.recall.replay:
        finish = Finish("stop", Usage())
        yield Output(found.text, "", finish, answer=found.answer, wording_of=found.wording_of)
