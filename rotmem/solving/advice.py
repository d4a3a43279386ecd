"""Which way a request takes next, and what memory gives it."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from rotmem.domain import ModelInfo, Recall
from rotmem.memory import scopes
from rotmem.memory.base import Memory
from rotmem.memory.recall import Search
from rotmem.solving import outcomes, policy, rungs
from rotmem.solving.patience import Patience
from rotmem.solving.request import Request
from rotmem.solving.ways import WAYS, Recalled
from rotmem.store import solves
from rotmem.store.database import Session

EVIDENCE_SECONDS = 1
MAX_REMEMBERED = 10_000


@dataclass(frozen=True)
class Advice:
    given: Recalled
    situation: str | None = None
    control: bool = False
    accepts: frozenset[str] = frozenset()
    """The tiers of draft that may be shown."""
    search: Search | None = None
    skipped: Mapping[str, str] = field(default_factory=dict)

    @property
    def way(self) -> str:
        return self.given.recall.way


PLAIN = Advice(Recalled(Recall("plain")))


class Adviser:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._chance, self._patience = Random(), Patience()
        self._evidence: dict[tuple[str, ...], tuple[float, Any]] = {}

    def advise(
        self,
        namespace: str,
        request: Request,
        model: ModelInfo,
        declined: Sequence[str] = (),
        search: Search | None = None,
    ) -> Advice:
        """After a way has declined, it is asked again with the earlier advice's search."""
        with self._memory.database.read(namespace) as session:
            search = search or Search(self._memory, session, request.query)
            search.session = session
            if request.way == "auto":
                advice = self._climb(search, request, model, declined)
                passed = rungs.skipped(advice.way, advice.control, search, request, model)
                return replace(advice, skipped=passed)
            situation = None
            if request.origin == "calibration":
                situation = "replay" if self._replay(search) else search.closeness
            given = _recalled("plain" if declined else request.way, search, request)
            if situation and request.way == "adapt" and (situation == "replay" or not given.shown):
                given = Recalled(Recall("adapt"))  # no draft would be made, so none is paid for
            accepts = policy.TIERS if situation else self._accepted(search, request, model, given)
            passed = {"replay": search.unreplayed} if search.unreplayed else {}
            return Advice(given, situation, False, frozenset(accepts), search, passed)

    def explain(self, namespace: str, request: Request, model: ModelInfo) -> Recall:
        """With the matches, which a replay and `plain` do not wait for."""
        advice = self.advise(namespace, request, model)
        assert advice.search
        with self._memory.database.read(namespace) as advice.search.session:
            found = advice.search.found(advice.way)
        recall = replace(advice.given.recall, skipped=advice.skipped)
        return replace(recall, closeness=found.closeness, matches=found.matches)

    def _climb(
        self, search: Search, request: Request, model: ModelInfo, declined: Sequence[str]
    ) -> Advice:
        """The cheapest rung that the evidence supports."""
        replay = None if declined else self._replay(search)
        situation = "replay" if replay else self._situation(search, model)
        ways = [way for way in policy.candidates(situation, model) if _is_allowed(way, request)]
        if model.thinks and situation == "related" and not _is_familiar(search):
            barred = policy.barred_if_unfamiliar(self._drafts(search.session, model.name))
            ways = [way for way in ways if way not in barred]
        if not ways:
            return replace(PLAIN, situation=situation, search=search)
        tallies = self._tallies(search.session, model.name, situation, ways)
        by_chance = self._memory.settings.solving.control and request.control
        chance = self._chance if by_chance and not (request.is_test or declined) else None
        drafts = (
            "adapt" in ways and "adapt" not in declined and not policy.withdrawn("adapt", tallies)
        )
        others = [way for way in ways if way != "adapt"]
        way = _preferred(search, model, situation, others, tallies)
        if way != "replay":
            evidence = self._drafts(search.session, model.name)
            if drafts and self._is_drafted(search, request, model, situation, evidence):
                way = "adapt"
            elif "adapt" in declined or not policy.is_settled(tallies):
                standing = [one for one in others if not policy.withdrawn(one, tallies)]
                way = policy.fallback(way, standing, evidence)
        if chance:
            controls = self._remembered(
                (search.session.namespace, model.name, situation, "controls"),
                lambda: solves.count_controls(search.session, model.name, situation, policy.KNOWN),
            )
            way, control = policy.varied(way, situation, ways, tallies, controls, chance)
            if control:
                return Advice(PLAIN.given, situation, True, search=search)
        given = replay if replay and way == "replay" else _recalled(way, search, request)
        accepts = self._accepted(search, request, model, given)
        if way == "adapt" and not accepts:
            return self._climb(search, request, model, ["adapt"])
        return Advice(given, situation, False, accepts, search)

    def _situation(self, search: Search, model: ModelInfo) -> str:
        loose = search.closeness == "absent" and search.can_draft
        if loose and policy.mostly_pay(self._drafts(search.session, model.name)):
            return "related"
        return search.closeness

    def _is_drafted(
        self,
        search: Search,
        request: Request,
        model: ModelInfo,
        situation: str,
        evidence: policy.Drafts,
    ) -> bool:
        kind = _kind(search.session.namespace, model.name, request)
        return (
            search.can_draft
            and policy.is_worth_drafting(situation, search.fit, search.is_agreed, evidence)
            and (request.is_test or self._patience.allows(kind))
        )

    def note_draft(self, namespace: str, request: Request, model: str, shown: bool) -> None:
        if not request.is_test:
            self._patience.note(_kind(namespace, model, request), shown)

    def _replay(self, search: Search) -> Recalled | None:
        recall = WAYS["replay"].recall
        return recall(search) if recall and self._memory.settings.solving.replay else None

    def _accepted(
        self, search: Search, request: Request, model: ModelInfo, given: Recalled
    ) -> frozenset[str]:
        if not given.shown:
            return frozenset()
        # rotmem words a sum's reply. Other instructions may want other words, unless the owner
        # has calibrated under them.
        foreign = given.shown[0].is_sum and not scopes.has_context(
            search.scope_of(given.shown[0].id)
        )
        if given.shown[0].is_sum and request.shape.text:
            return frozenset()
        if foreign and request.instructions and "" not in request.use.replays:
            scope = scopes.scope(request.instructions)
            if not solves.is_calibrated(search.session, model.name, scope):
                return frozenset()
        return policy.accepted(self._drafts(search.session, model.name))

    def _tallies(
        self, session: Session, model: str, situation: str, ways: Sequence[str]
    ) -> dict[str, policy.Tally]:
        prices = self._memory.settings.model
        key = (session.namespace, model, situation, *ways)
        return self._remembered(
            key, lambda: outcomes.tallies(session, prices, model, situation, ways)
        )

    def _drafts(self, session: Session, model: str) -> policy.Drafts:
        prices = self._memory.settings.model
        return self._remembered(
            (session.namespace, model), lambda: outcomes.drafts(session, prices, model)
        )

    def _remembered[T](self, key: tuple[str, ...], read: Callable[[], T]) -> T:
        until, found = self._evidence.get(key, (0, None))
        if time.monotonic() > until:
            if len(self._evidence) > MAX_REMEMBERED:
                self._evidence.clear()
            found = read()
            self._evidence[key] = time.monotonic() + EVIDENCE_SECONDS, found
        return found  # type: ignore[no-any-return]


def _preferred(
    search: Search,
    model: ModelInfo,
    situation: str,
    ways: Sequence[str],
    tallies: Mapping[str, policy.Tally],
) -> str:
    """After an example that jumps from equations to their solution, a model guesses its own."""
    way = policy.preferred(situation, ways, tallies)
    imitating = ("worked",) if model.thinks else ("worked", "guided")
    if way in imitating and search.has_equations:
        return policy.preferred(situation, ways, tallies, imitating)
    return way


def _is_familiar(search: Search) -> bool:
    """Evidence that thinking is needless says nothing of a problem that only shares some words."""
    return search.fit >= policy.NEAR or search.is_linked


def _kind(namespace: str, model: str, request: Request) -> tuple[str, str, str]:
    return namespace, model, scopes.context_of(request.use.scope)


def _is_allowed(way: str, request: Request) -> bool:
    """The caller's own switch for thinking wins, and a draft sees no earlier turns."""
    needs, turns = WAYS[way].thinks, sum(m.role != "system" for m in request.conversation)
    if way == "adapt" and turns > 1:
        return False
    # An example turn would teach a model to write a call as text, and a prefill loses the format.
    if request.shape.tools and way not in ("replay", "adapt", "direct", "plain"):
        return False
    if request.shape.format and WAYS[way].prefills:
        return False
    return needs is None or request.thinks in (None, needs)


def _recalled(way: str, search: Search, request: Request) -> Recalled:
    """A way that memory has nothing for is `plain`. The caller's switch may change it too."""
    if not _is_allowed(way, request):
        way = {"guided-ti": "guided", "capped": "guided", "rot-ti": "rot"}.get(way, "plain")
        way = way if _is_allowed(way, request) else "plain"
    recall = WAYS[way].recall
    return (recall(search) or PLAIN.given) if recall else Recalled(Recall(way))
