"""How `auto` picks a way from verified outcomes. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from rotmem.domain import ModelInfo
from rotmem.intervals import Interval, share_difference

WINDOW = 300  # verdicts a way; older ones stop counting, so a way can earn its place back
FIRST_CONTROL, LAST_CONTROL = 0.2, 0.02
KNOWN = 30  # controls, after which the savings are known
MIN_TO_WITHDRAW = 5
MIN_TO_PREFER = 30
TRIAL_SHARE = 0.05
CHEAPER = 0.9
LAG = 0.05

TIERS = ("sure", "likely", "doubtful")
COMPARED = ("close", "related")  # the situations whose calibration chooses the fallback
UNDRAFTED = "none"  # in a calibration, the tier of a problem that is near memory but got no draft
UNTHINKING = ("direct", "worked")
THINKING = ("guided-ti", "plain")
FALLBACKS = (*UNTHINKING, "guided", *THINKING)
MIN_TO_ACCEPT = 4
MIN_TO_FALL_BACK = 8
MIN_TO_FORGIVE = 20  # among so many, one right answer fewer is chance
TRUSTED = 0.8
NEAR = 0.45  # a problem that fits memory less is drafted only where drafts have proved to pay
MIN_TO_JUDGE = 12
MOSTLY, PAYS, WASTED = 0.5, 0.3, 0.1  # shares of drafts that are shown and right


@dataclass(frozen=True)
class Tally:
    count: int = 0
    hits: int = 0
    cost: float = 0
    """The mean for a solve."""


Drafts = Mapping[str, Mapping[str, Tally]]
"""For each tier of draft, how each way did on the problems whose draft was of that tier."""


def candidates(situation: str, model: ModelInfo) -> list[str]:
    """In the order in which they are used before there is evidence."""
    if situation == "absent":
        return []
    if model.thinks:
        ways = [*(["guided-ti", "capped"] if model.prefills else ["guided"]), "worked", "direct"]
    else:
        ways = ["worked", "guided"]
    return [*(["replay"] if situation == "replay" else []), "adapt", *ways]


def rivals(situation: str, model: ModelInfo) -> list[str]:
    """What a calibration tries beside a draft. Thinking from a match pays only if it is close."""
    if not model.thinks:
        return ["worked", "plain"]
    return [*UNTHINKING, *(THINKING if model.prefills and situation == "close" else ["plain"])]


def varied(
    way: str,
    situation: str,
    ways: Sequence[str],
    tallies: Mapping[str, Tally],
    controls: int,
    chance: Random,
) -> tuple[str, bool]:
    """The way after chance has had its say, and whether it is `plain` as a control."""
    known = max(controls, tallies.get("plain", Tally()).count) >= KNOWN
    if way != "plain" and chance.random() < (LAST_CONTROL if known else FIRST_CONTROL):
        return "plain", True
    # Others get a turn only where verdicts arrive to judge them, and never in a replay's place.
    trials = [one for one in ways if one != way and (situation != "related" or one in tallies)]
    judged = tallies.get(way, Tally()).count >= MIN_TO_PREFER
    if trials and judged and way != "replay" and chance.random() < TRIAL_SHARE:
        return chance.choice(trials), False
    return way, False


def accepted(drafts: Drafts) -> frozenset[str]:
    """A sure draft is shown until it proves worse; another, once it proves as good as the rest."""
    tiers = set()
    for tier in TIERS:
        tallies = drafts.get(tier, {})
        ours, others = tallies.get("adapt", Tally()), _rivals(tallies)
        if tier == "sure":
            good = not any(_is_surely_better(other, ours) for other in others)
        else:
            tried = ours.count >= MIN_TO_ACCEPT and ours.hits > 0 and bool(others)
            good = tried and all(_share(ours) >= _share(other) for other in others)
        if good:
            tiers.add(tier)
    return frozenset(tiers)


def fallback(usual: str, ways: Sequence[str], drafts: Drafts) -> str:
    """Where no draft is shown: the cheapest way that has proved as accurate as any."""
    # Problems with a sure draft are the easy ones. The others all count, as they are few.
    easy = accepted(drafts) & {"sure"}
    pooled, thought = _by_way([t for tier, t in drafts.items() if tier not in easy], ways)
    if thought.count < MIN_TO_FALL_BACK:
        # Easy problems cannot show that thinking is needless, but can that it is not enough.
        pooled, thought = _by_way([*drafts.values()], ways)
        better = [way for way in ways if _is_surely_better(pooled[way], thought)]
        return max(better, key=lambda way: _share(pooled[way]), default=usual)
    judged = {way: one for way, one in pooled.items() if one.count >= MIN_TO_FALL_BACK}
    judged.setdefault(usual, thought)
    best = max(map(_share, judged.values()))
    good = [
        way
        for way, one in judged.items()
        if (one.hits + (one.count >= MIN_TO_FORGIVE)) / one.count >= best
    ]
    return min(good, key=lambda way: (judged[way].cost, way != usual))


def barred_if_unfamiliar(drafts: Drafts) -> Sequence[str]:
    """Such a problem keeps its thinking, unless that mostly fails here and examples mend it."""
    pooled, _ = _by_way([*drafts.values()], ["worked"])
    mends = _is_surely_better(pooled["worked"], pooled["plain"])
    return ("direct",) if mends and _share(pooled["plain"]) < MOSTLY else UNTHINKING


def is_settled(tallies: Mapping[str, Tally]) -> bool:
    """Whether a situation has verdicts enough of its own to choose by."""
    return tallies.get("plain", Tally()).count >= MIN_TO_PREFER


def is_worth_drafting(situation: str, fit: float, agreed: bool, drafts: Drafts) -> bool:
    """`agreed` says that the nearest problems all have one method, as they do for a rewording."""
    useful = _useful(drafts)
    if situation == "close" or useful is None:
        return situation == "close" or fit >= NEAR or agreed
    return useful >= (WASTED if fit >= NEAR else PAYS)


def mostly_pay(drafts: Drafts) -> bool:
    """Whether methods recur so well here that a problem which is like no other is drafted too."""
    return (_useful(drafts) or 0) >= MOSTLY


def is_trusted(drafts: Drafts) -> bool:
    """Whether sure drafts do so well that it is not worth paying to compare them."""
    sure = drafts.get("sure", {}).get("adapt", Tally())
    return sure.count < MIN_TO_WITHDRAW or _share(sure) >= TRUSTED


def preferred(
    situation: str, ways: Sequence[str], tallies: Mapping[str, Tally], doubted: Sequence[str] = ()
) -> str:
    """A close match is used until it proves harmful; a related one only once it proves useful.

    A doubted way too must prove useful first.
    """
    standing = [way for way in ways if not withdrawn(way, tallies)]
    presumed = [way for way in standing if way not in doubted]
    best = presumed[0] if presumed and situation != "related" else "plain"
    if best == "guided-ti" and _lags(tallies.get(best, Tally()), tallies.get("plain", Tally())):
        best = "plain"
    for way in standing:
        if _beats(tallies.get(way, Tally()), tallies.get(best, Tally())):
            best = way
    return best


def withdrawn(way: str, tallies: Mapping[str, Tally]) -> bool:
    return _is_surely_better(tallies.get("plain", Tally()), tallies.get(way, Tally()))


def _useful(drafts: Drafts) -> float | None:
    """The share of drafts that are shown and right; None while too few have been judged."""
    made = {tier: tallies.get("adapt", Tally()) for tier, tallies in drafts.items()}
    count = sum(tally.count for tally in made.values())
    hits = sum(made[tier].hits for tier in accepted(drafts) if tier in made)
    return hits / count if count >= MIN_TO_JUDGE else None


def _by_way(
    tiers: Sequence[Mapping[str, Tally]], ways: Sequence[str]
) -> tuple[dict[str, Tally], Tally]:
    """Each way over these tiers, and thinking as one."""
    pooled = {way: _pooled([t[way] for t in tiers if way in t]) for way in ("plain", *ways)}
    return pooled, _thought(pooled)


def _is_surely_better(ours: Tally, base: Tally) -> bool:
    gap = _gap(ours, base, MIN_TO_WITHDRAW)
    return gap is not None and gap.low > 0


def _lags(ours: Tally, base: Tally) -> bool:
    """Shortened thinking has cost right answers, so it does not get the benefit of the doubt."""
    gap = _gap(ours, base, MIN_TO_WITHDRAW)
    return gap is not None and gap.value < -LAG


def _rivals(tallies: Mapping[str, Tally]) -> list[Tally]:
    """A problem is thought about in one way or the other, so either alone may rest on just one."""
    rest = [tally for way, tally in tallies.items() if way not in ("adapt", *THINKING)]
    return [tally for tally in (_thought(tallies), *rest) if tally.count]


def _thought(tallies: Mapping[str, Tally]) -> Tally:
    return _pooled([tallies[way] for way in THINKING if way in tallies])


def _pooled(tallies: Sequence[Tally]) -> Tally:
    count = sum(one.count for one in tallies)
    cost = sum(one.cost * one.count for one in tallies) / (count or 1)
    return Tally(count, sum(one.hits for one in tallies), cost)


def _share(tally: Tally) -> float:
    return tally.hits / tally.count


def _beats(ours: Tally, best: Tally) -> bool:
    gap = _gap(ours, best, MIN_TO_PREFER)
    return gap is not None and (gap.low > 0 or (gap.value >= 0 and ours.cost < CHEAPER * best.cost))


def _gap(ours: Tally, base: Tally, least: int) -> Interval | None:
    if min(ours.count, base.count) < least:
        return None
    return share_difference(ours.hits, ours.count, base.hits, base.count)
