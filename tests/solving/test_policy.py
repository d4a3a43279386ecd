"""`auto`, by simulation with models that memory helps and harms, and once through the daemon."""

from collections import Counter, defaultdict, deque
from random import Random

import pytest

from rotmem.domain import ModelInfo
from rotmem.solving import policy
from tests.running import PENS, pens

SMALL = ModelInfo("small", "server", True)
THINKER = ModelInfo("thinker", "server", True, thinks=True, prefills=True)
COSTS = {"plain": 4, "capped": 1}


class Simulation:
    def __init__(self, seed, situation="close", model=SMALL):
        self.chance, self.situation = Random(seed), situation
        self.ways = [way for way in policy.candidates(situation, model) if way != "adapt"]
        self.verdicts = defaultdict(lambda: deque(maxlen=policy.WINDOW))

    def run(self, count, plain, others, **named):
        """The share of each way."""
        used = Counter()
        for _ in range(count):
            tallies = {
                way: policy.Tally(len(seen), sum(seen), COSTS.get(way, 2))
                for way, seen in self.verdicts.items()
            }
            best = policy.preferred(self.situation, self.ways, tallies)
            way, _ = policy.varied(best, self.situation, self.ways, tallies, 0, self.chance)
            accuracy = plain if way == "plain" else named.get(way, others)
            self.verdicts[way].append(self.chance.random() < accuracy)
            used[way] += 1 / count
        return used


@pytest.mark.parametrize("seed", range(5))
def test_a_model_that_memory_helps_keeps_it_as_the_control_shrinks(seed):
    simulation = Simulation(seed)
    assert 0.08 < simulation.run(150, 0.3, 0.35, worked=0.6)["plain"] < 0.27
    simulation.run(8000, 0.3, 0.35, worked=0.6)
    late = simulation.run(3000, 0.3, 0.35, worked=0.6)
    assert late["worked"] > 0.9 and 0.01 < late["plain"] < 0.035


@pytest.mark.parametrize("seed", range(5))
def test_a_model_that_memory_harms_loses_it_until_that_changes(seed):
    simulation = Simulation(seed)
    simulation.run(400, 0.7, 0.4)
    assert simulation.run(2000, 0.7, 0.4)["plain"] > 0.9
    simulation.run(6000, 0.7, 0.95)
    assert simulation.run(1000, 0.7, 0.95)["plain"] < 0.05


def test_a_thinking_model_starts_in_the_think_block_and_follows_the_evidence():
    simulation = Simulation(0, model=THINKER)
    assert simulation.run(30, 0.7, 0.7).keys() == {"guided-ti", "plain"}
    simulation.run(6000, 0.7, 0.7, capped=0.85)
    assert simulation.run(500, 0.7, 0.7, capped=0.85)["capped"] > 0.85


@pytest.mark.parametrize(("hits", "way"), [(7, "guided-ti"), (6, "plain")])
def test_shortened_thinking_must_keep_up_with_whole_thinking(hits, way):
    tallies = tallied(plain=(7, 8, 9), **{"guided-ti": (hits, 8, 3)})
    assert policy.preferred("close", ["guided-ti", "capped", "worked"], tallies) == way


def test_a_related_match_is_used_only_on_evidence():
    assert Simulation(0, "related").run(500, 0.3, 0.9).keys() == {"plain"}
    calibrated = {"plain": policy.Tally(100, 30, 4), "guided": policy.Tally(100, 50, 4)}
    assert policy.preferred("related", ["worked", "guided"], calibrated) == "guided"


def test_the_control_falls_without_any_labels():
    def share(controls):
        chance = Random(0)
        draws = [policy.varied("worked", "close", [], {}, controls, chance) for _ in range(3000)]
        return sum(control for _, control in draws) / 3000

    assert 0.17 < share(0) < 0.23 and 0.01 < share(30) < 0.03


def tallied(**ways):
    """Each way's hits, count and cost."""
    return {way: policy.Tally(count, hits, cost) for way, (hits, count, cost) in ways.items()}


def test_only_sure_drafts_are_shown_until_others_prove_as_good():
    assert policy.accepted({}) == {"sure"}
    good = {"likely": tallied(adapt=(6, 10, 1), direct=(2, 10, 2), plain=(5, 10, 9))}
    poor = {"likely": tallied(adapt=(6, 10, 1), direct=(2, 10, 2), plain=(8, 10, 9))}
    assert policy.accepted(good) == {"sure", "likely"} and policy.accepted(poor) == {"sure"}
    assert not policy.accepted({"sure": tallied(adapt=(3, 20, 1), plain=(18, 20, 9))})


def test_one_lucky_thought_does_not_veto_a_tier():
    rivals = tallied(adapt=(6, 8, 1), direct=(4, 8, 2), plain=(4, 7, 9))
    lucky = rivals | tallied(**{"guided-ti": (1, 1, 5)})
    better = rivals | tallied(**{"guided-ti": (10, 10, 5)})
    assert "likely" in policy.accepted({"likely": lucky})
    assert "likely" not in policy.accepted({"likely": better})


def test_thinking_is_given_up_only_for_what_proved_as_accurate():
    ways = ["guided-ti", "worked", "direct"]

    def fallback(**tallies):
        return policy.fallback("plain", ways, {"unusable": tallied(**tallies)})

    assert fallback(direct=(10, 10, 1)) == "plain"
    assert fallback(direct=(7, 10, 1), worked=(6, 10, 2), plain=(9, 10, 9)) == "plain"
    assert fallback(direct=(9, 10, 1), worked=(9, 10, 2), plain=(9, 10, 9)) == "direct"


def test_easy_problems_choose_a_fallback_only_if_it_is_surely_better():
    def fallback(**tallies):
        sure = {"sure": tallied(adapt=(38, 40, 1), **tallies)}
        return policy.fallback("plain", ["guided-ti", "worked", "direct"], sure)

    assert fallback(direct=(8, 8, 1), worked=(8, 8, 1), plain=(7, 8, 9)) == "plain"
    assert fallback(direct=(0, 8, 1), worked=(7, 8, 2), plain=(0, 8, 9)) == "worked"


def test_the_daemon_withdraws_a_harmful_way(make_daemon, scripted):
    daemon = make_daemon(solving__control=True).up()
    client = daemon.client()
    client.ingest(PENS[:1])
    assert any(client.solve(pens(n, 5, 1)["problem"]).control for n in range(2, 90))
    scripted.reply = lambda request: f"\\boxed{{{int(len(request['messages']) == 1)}}}"
    for number in range(12):
        for way in ("plain", "worked"):
            client.trial(pens(number + 2, 4, 1)["problem"], "1", way, calibrate=True)
    (worked,) = client.stats()["comparisons"]
    assert worked["withdrawn"] and worked["accuracy"]["high"] < 0
    assert "withdrawn" in daemon.run("stats").stdout
    daemon.down()
    assert daemon.up().client().solve(pens(8, 11, 13)["problem"], control=False).way == "guided"


def test_one_answer_in_twenty_does_not_keep_thinking():
    def fallback(direct):
        tallies = tallied(direct=(direct, 24, 1), plain=(18, 24, 9))
        return policy.fallback("plain", ["direct"], {policy.UNDRAFTED: tallies})

    assert (fallback(17), fallback(16)) == ("direct", "plain")


def test_showing_a_tier_of_drafts_does_not_cost_the_evidence_for_the_fallback():
    drafts = {
        "sure": tallied(adapt=(9, 10, 1), worked=(0, 10, 2), plain=(9, 10, 9)),
        "likely": tallied(adapt=(4, 6, 1), worked=(3, 6, 2), plain=(0, 6, 9)),
        "unusable": tallied(adapt=(0, 3, 1), worked=(1, 3, 2), plain=(0, 3, 9)),
    }
    assert "likely" in policy.accepted(drafts)
    assert policy.fallback("plain", ["worked", "direct"], drafts) == "worked"
