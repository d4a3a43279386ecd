"""Families with a rule that no problem states, taught on one side of it and asked across it."""

from fractions import Fraction
from random import Random

import pytest

from rotmem.domain import Example
from rotmem.plans import learn, replay
from tests.plans.hard_families import MEN, WOMEN

PLACES = ["Norway", "Chile", "Kenya", "Nepal", "Malta", "Peru", "Ghana", "Laos", "Fiji", "Oman"]


def tier(rng, stated):
    """Past some count, each unit is a dollar cheaper."""
    edge = rng.randint(40, 400)

    def make(across):
        count, price = across or rng.randint(edge // 4, edge - 1), rng.randint(3, 30)
        problem = f"{rng.choice(MEN)} orders {count} tiles at ${price} each. What is the bill?"
        rule = f"Orders of {edge} or more get a lower price.\n" * stated
        total = count * (price - (count >= edge))
        return problem, f"{rule}{count} * {price} = {total}.\nThe answer is {total}.", total

    return make, edge


def cap(rng, stated):
    """The result may not pass a maximum."""
    edge = rng.randint(40, 200)
    most = 12 * edge

    def make(across):
        weight, rate = (
            across or rng.randint(edge // 4, edge - 1),
            rng.randint(12 if across else 4, 12),
        )
        problem = (
            f"{rng.choice(WOMEN)} weighs {weight} kg and needs {rate} mg a kg. What is the dose?"
        )
        rule = f"Never give over {most} mg.\n" * stated
        dose = min(weight * rate, most)
        return problem, f"{rule}{weight} * {rate} = {dose}.\nThe answer is {dose}.", dose

    return make, edge


def rate_by_name(rng, stated):
    """The places that are taught happen to share a rate."""
    rate, places = rng.randint(4, 30), rng.sample(PLACES, len(PLACES))

    def make(across):
        place, weight = places[-1] if across else rng.choice(places[:-1]), rng.randint(5, 90)
        price = weight * (rate + bool(across))
        rule = f"The rate to {place} is ${rate} a kg.\n" * stated
        problem = f"What does it cost to send {weight} kg to {place}?"
        return problem, f"{rule}{weight} * {rate} = {price}.\nThe answer is {price}.", price

    return make, 90


@pytest.mark.parametrize("stated", [True, False], ids=["mentioned", "far outside"])
@pytest.mark.parametrize("family", [tier, cap, rate_by_name])
def test_no_replay_is_wrong_across_a_hidden_rule(family, stated):
    replayed = 0
    for seed in range(25):
        rng = Random(seed)
        make, edge = family(rng, stated)
        rows = [make(0) for _ in range(rng.choice([5, 8, 20]))]
        families = learn(
            [
                Example(str(at), problem, str(answer), steps=(*text.split("\n"),), solution=text)
                for at, (problem, text, answer) in enumerate(rows)
            ]
        )
        beyond = (edge, 2 * edge) if stated else (2 * edge, 20 * edge)
        for across in [0] * 10 + [rng.randint(*beyond) for _ in range(20)]:
            problem, _, answer = make(across)
            if found := replay(families, problem):
                assert Fraction(found.answer) == answer, (seed, problem)
                replayed += 1
    assert replayed > 100  # of the 250 that lie within what was taught
