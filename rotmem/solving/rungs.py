"""Why `auto` passed over each way that is cheaper than the one that it took."""

from rotmem.domain import ModelInfo
from rotmem.memory.recall import Search
from rotmem.solving import policy
from rotmem.solving.request import Request

LADDER = ("replay", "adapt", "worked", "guided-ti")
_LEVELS = {"direct": "worked", "guided": "guided-ti", "capped": "guided-ti"}


def skipped(
    way: str, is_control: bool, search: Search, request: Request, model: ModelInfo
) -> dict[str, str]:
    level = _LEVELS.get(way, way)
    cheaper = LADDER[: LADDER.index(level)] if level in LADDER else LADDER
    return {
        rung: _why(rung, is_control, search, request)
        for rung in cheaper
        if rung != "guided-ti" or (model.thinks and model.prefills)
    }


def _why(rung: str, is_control: bool, search: Search, request: Request) -> str:
    if rung == "replay" and not search.memory.settings.solving.replay:
        return "solving.replay is off"
    if rung == "replay" and search.unreplayed:
        return search.unreplayed
    if is_control:
        return "chance made this solve a control"
    if rung == "replay":
        return "it has proved less accurate here"
    if search.closeness == "absent":
        return "nothing in memory is near it"
    if rung == "adapt" and not search.can_draft:
        return "no near problem has a verified method"
    if rung == "adapt" and search.fit < policy.NEAR:
        return "the nearest method fits too loosely"
    if request.thinks is (rung != "guided-ti") or (request.shape.text and rung != "adapt"):
        return "the request's own options rule it out"
    return "the evidence here does not favour it"
