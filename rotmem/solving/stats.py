"""What memory has gained its users, against the control."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from rotmem import intervals
from rotmem.config import ModelSettings
from rotmem.domain import INGESTED
from rotmem.memory import evidence, review
from rotmem.memory.base import Memory
from rotmem.memory.show import family_summary
from rotmem.solving import policy
from rotmem.solving.outcomes import tallies
from rotmem.store import figures, graph, listing, totals, traces
from rotmem.store.database import Row, Session

ENOUGH = 10  # solves on each side, below which a comparison is too thin to show
SHOWN_FAMILIES = 50
NO_SOLVES = (totals.FAILED, INGESTED)
_GROUPS = ("day", "model", "situation", "way", "bypass", "calibration", "declined")


def stats(memory: Memory, namespace: str) -> dict[str, Any]:
    return overview(memory, namespace) | {"recurrence": review.recurrence(memory, namespace)}


def overview(memory: Memory, namespace: str) -> dict[str, Any]:
    """The part that needs no searching."""
    conflicts = evidence.conflicts(memory, namespace)
    with memory.database.read(namespace) as session:
        arms, days = figures.arms(session), figures.traces_by_day(session)
        failed = _sum([arm for arm in arms if arm["way"] == totals.FAILED])
        live = [arm for arm in arms if not arm["calibration"] and arm["way"] not in NO_SOLVES]
        served = [arm for arm in live if not arm["bypass"]]
        total, families = _sum(live), listing.families(session, listing.Filter(), 0, SHOWN_FAMILIES)
        return {
            **graph.sizes(session),
            "states": _count(days, "state", "count"),
            "evidence": _count(days, "evidence", "count"),
            "conflicts": conflicts,
            "sources": traces.sources(session),
            "plans": figures.family_states(session),
            "families": list(map(family_summary, families)),
            "solves": total["solves"],
            "input_tokens": int(total["input"] + failed["input"]),
            "output_tokens": int(total["output"] + failed["output"]),
            "failed_calls": failed["solves"],
            "ways": _count(served, "way", "solves"),
            "bypasses": _count(live, "bypass", "solves"),
            "comparisons": _comparisons(session, memory.settings.model, arms),
            "savings": _savings(session, memory.settings.model, arms),
            "agreement": _agreement(total),
            "learning": figures.spending(session),
            "days": _days(days, live, arms),
        }


def usual_output(session: Session) -> dict[tuple[str, str], float]:
    """The control's mean output tokens for each model and situation that has enough."""
    return _usual_output(figures.arms(session))


def _usual_output(arms: Sequence[Row]) -> dict[tuple[str, str], float]:
    return {
        (model, situation): base["output"] / base["solves"]
        for (model, situation, way), base in _chosen(arms).items()
        if way == "plain" and base["solves"] >= ENOUGH
    }


def _comparisons(session: Session, prices: ModelSettings, arms: Sequence[Row]) -> list[Row]:
    """Each way against the `plain` solves of the same model in the same situation."""
    found, chosen = [], _chosen(arms)
    for (model, situation, way), ours in sorted(chosen.items()):
        if way == "plain":
            continue
        base = chosen.get((model, situation, "plain"), Counter())
        labelled = min(ours["labelled"], base["labelled"]) >= ENOUGH
        counts = ours["hits"], ours["labelled"], base["hits"], base["labelled"]
        dollars = prices.cost(1, 0, model), prices.cost(0, 1, model)
        recent = tallies(session, prices, model, situation, [way])
        found.append(
            {
                "model": model,
                "situation": situation,
                "way": way,
                "withdrawn": policy.withdrawn(way, recent),
                "solves": ours["solves"],
                "control_solves": base["solves"],
                "labelled": ours["labelled"],
                "control_labelled": base["labelled"],
                "output_tokens": _difference(ours, base, 0, 1),
                "dollars": _difference(ours, base, *dollars),
                "accuracy": intervals.share_difference(*counts)._asdict() if labelled else None,
            }
        )
    return found


def _savings(session: Session, prices: ModelSettings, arms: Sequence[Row]) -> Row | None:
    """Of all that `auto` chose, net of declined drafts and of learning. None with no control."""
    chosen, learning = _chosen(arms), figures.spending(session)
    read, written = -learning["input_tokens"], -learning["output_tokens"]
    dollars, counted = prices.cost(read, written), 0
    for arm in arms:
        base = chosen.get((arm["model"], arm["situation"], "plain"))
        used = (arm["way"] != "plain" or arm["declined"]) and not arm["calibration"]
        if used and base and base["solves"] >= ENOUGH:
            less = [arm["solves"] * base[n] / base["solves"] - arm[n] for n in ("input", "output")]
            read, written, counted = read + less[0], written + less[1], counted + arm["solves"]
            dollars += prices.cost(less[0], less[1], arm["model"])
    tokens = {"input_tokens": round(read), "output_tokens": round(written)}
    return {"solves": counted, **tokens, "dollars": dollars} if counted else None


def _chosen(arms: Sequence[Row]) -> dict[tuple[str, str, str], Counter[str]]:
    groups = defaultdict(list)
    for arm in arms:
        # What a draft left to the model is no fair sample of its situation.
        unshown = arm["calibration"] and arm["way"] == "adapt"
        if arm["situation"] and not (arm["declined"] or unshown):
            groups[arm["model"], arm["situation"], arm["way"]].append(arm)
    return {key: _sum(group) for key, group in groups.items()}


def _difference(ours: Counter[str], base: Counter[str], a: float, b: float) -> Row | None:
    """In the mean of a × input + b × output tokens."""
    if min(ours["solves"], base["solves"]) < ENOUGH:
        return None
    means, variance = [], 0.0
    for arm in (ours, base):
        count = arm["solves"]
        mean = (a * arm["input"] + b * arm["output"]) / count
        squares = a * a * arm["input_squares"] + b * b * arm["output_squares"]
        squares += 2 * a * b * arm["products"]
        variance += max(0.0, squares - count * mean**2) / (count - 1) / count
        means.append(mean)
    return intervals.mean_difference(means[0], means[1], variance)._asdict() | {"control": means[1]}


def _agreement(total: Counter[str]) -> Row:
    hits, labelled = total["agreed_hits"], total["agreed_labelled"]
    precision = intervals.share(hits, labelled)._asdict() if labelled >= ENOUGH else None
    return {"agreed": total["agreed"], "labelled": labelled, "right": hits, "precision": precision}


def _days(made: Sequence[Row], solved: Sequence[Row], arms: Sequence[Row]) -> list[Row]:
    """Tokens saved are counted only where there is a control to count them against."""
    controls = _usual_output(arms)
    days: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in made:
        days[row["day"]].update(traces=row["count"], learned=row["count"] * row["learned"])
    for row in solved:
        days[row["day"]].update(solves=row["solves"], output_tokens=int(row["output"]))
        usual = controls.get((row["model"], row["situation"]))
        if usual and (row["way"] != "plain" or row["declined"]):
            days[row["day"]]["saved_tokens"] += round(row["solves"] * usual - row["output"])
    names = ("traces", "learned", "solves", "output_tokens", "saved_tokens")
    return [{"day": day} | {name: days[day][name] for name in names} for day in sorted(days)]


def _sum(arms: Sequence[Row]) -> Counter[str]:
    total: Counter[str] = Counter()
    for arm in arms:
        total.update({name: value for name, value in arm.items() if name not in _GROUPS})
    return total


def _count(rows: Sequence[Row], by: str, of: str) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for row in rows:
        if row[by]:
            counts[row[by]] += row[of]
    return dict(counts.most_common())
