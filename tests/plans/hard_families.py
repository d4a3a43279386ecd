"""Families written to be hard: long, with implied arithmetic, word numbers and changing nouns.

Each maker draws one instance as (problem, steps, answer), or None when the draw is unusable.
"""

# Long lines keep each worked step whole.
# ruff: noqa: E501, SIM905

from fractions import Fraction
from random import Random

from rotmem.domain import Example

WOMEN = """Amara Bianca Chiara Dalia Esme Freya Gita Hana Ines Jamila Keiko Lucia Mirela Noor Oksana
    Priya Rosa Sunniva Talia Uma Vesna Wanjiru Ximena Yara Zofia""".split()
MEN = """Anders Bashir Cormac Dmitri Emeka Farid Goran Hiro Ivo Joaquin Kofi Lars Mateo Nikhil Osman
    Pavel Quentin Rafael Soren Tariq Ulrich Viktor Wendell Xavier Yusuf""".split()
THINGS = """marble,sticker,trading card,button,seashell,toy car,postcard,bead,comic book,magnet,
    stamp,paper crane,key ring,acorn,puzzle piece,ribbon,badge,glow stick,crayon,pine cone"""
THINGS = [thing.strip() for thing in THINGS.split(",")]
GOODS = ["flour", "brown rice", "lentils", "sugar", "coffee beans", "oats", "sea salt", "barley"]
PLACES = ["market", "town fair", "festival", "bazaar", "school fete", "harbour", "craft show"]
COLOURS = ["red", "blue", "green", "amber", "violet", "grey", "pink", "teal", "white", "black"]
KIN = ["cousin", "nephew", "niece", "neighbour", "aunt", "uncle", "grandson", "pen pal"]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
SHARES = {
    **{"half": "1/2", "a third": "1/3", "one-third": "1/3", "two-thirds": "2/3", "1/5": "1/5"},
    **{"a quarter": "1/4", "three quarters": "3/4", "two fifths": "2/5", "one-sixth": "1/6"},
}
TIMES = {"twice": 2, "two times": 2, "three times": 3, "thrice": 3, "four times": 4, "5 times": 5}
SMALL = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]

MAKERS = {}


def family(maker):
    MAKERS[maker.__name__] = maker
    return maker


def examples(name, count, seed=0):
    rng, made = Random(f"{name}/{seed}"), {}
    while len(made) < count:
        if drawn := MAKERS[name](rng):
            problem, steps, answer = drawn
            made[problem] = Example(
                f"{seed}-{len(made)}",
                problem,
                n(answer),
                steps=tuple(steps),
                solution="\n".join(steps),
            )
    return list(made.values())


def n(value):
    return f"{float(value):.10g}"


def whole(*values):
    return all(value > 0 and value == int(value) for value in values)


def person(rng):
    if rng.random() < 0.5:
        return rng.choice(WOMEN), "she", "her"
    return rng.choice(MEN), "he", "his"


def share(rng):
    words = rng.choice(list(SHARES))
    return words, Fraction(SHARES[words])


def times(rng):
    return rng.choice(list(TIMES.items()))


def small(rng, low=2, high=12):
    value = rng.randint(low, high)
    return rng.choice([SMALL[value - 2], str(value)]), value


@family
def collection(rng):
    """Fractions and multiples in words, and no step writes its arithmetic."""
    (name, she, her), thing, kin = person(rng), rng.choice(THINGS), rng.choice(KIN)
    (w1, f1), (w2, f2), (w3, k) = share(rng), share(rng), times(rng)
    start, lost, (w4, packs), size = (
        12 * rng.randint(5, 40),
        rng.randint(3, 19),
        small(rng),
        rng.randint(6, 25),
    )
    given = start * f1
    kept = start - given - lost
    traded = kept * f2
    total = kept - traded + k * traded + packs * size
    return whole(given, kept, traded) and (
        f"{name} has {start} {thing}s. {she.title()} gives {w1} of them to {her} {kin} and loses "
        f"{lost} on the bus. Then {she} swaps {w2} of the {thing}s {she} still has for {w3} as many "
        f"new ones, and buys {w4} packs of {size}. How many {thing}s does {name} have now?",
        [
            f"The {kin} gets {given} {thing}s.",
            f"After the bus ride {name} is down to {kept}.",
            f"{she.title()} swaps {traded} and gets {k * traded} back.",
            f"The packs hold {packs * size}, which brings {her} collection to {total} {thing}s.",
        ],
        total,
    )


@family
def stall(rng):
    """Eleven steps, with percentages written as decimals and units inside the equations."""
    (name, she, her), place, c = person(rng), rng.choice(PLACES), rng.choice("$€£")
    a, b, d = rng.sample(THINGS, 3)
    na, extra, (w, k) = 10 * rng.randint(2, 12), rng.randint(5, 30), times(rng)
    pa, pb, pd = rng.sample(range(2, 15), 3)
    off, fee, rent = (
        rng.choice([10, 20, 25, 40, 50]),
        rng.choice([5, 10, 15, 20]),
        rng.randint(20, 60),
    )
    nb, nd, cut = na + extra, k * na, Fraction(pd * (100 - off), 100)
    takings = na * pa + nb * pb + nd * cut
    net = takings * (100 - fee) / 100 - rent
    return whole(net) and (
        f"At the {place}, {name} sells {na} {a}s at {c}{pa} each and {extra} more {b}s than {a}s at "
        f"{c}{pb} each. {she.title()} also sells {w} as many {d}s as {a}s, marked {c}{pd} but with "
        f"{off}% off. The {place} keeps {fee}% of {her} takings and charges {c}{rent} for the table. "
        f"How much does {name} take home?",
        [
            f"{a}s: {na} {a}s x {c}{pa}/{a} = {c}{na * pa}",
            f"{she.title()} sells {na} + {extra} = {nb} {b}s.",
            f"They bring {nb} {b}s × {c}{pb} per {b} = {c}{nb * pb:,}.",
            f"{w.capitalize()} as many as {na} is {nd}.",
            f"The discount is {c}{pd} * {n(off / 100)} = {c}{n(pd - cut)}.",
            f"So a {d} goes for {c}{n(cut)}.",
            f"{c}{n(nd * cut)} comes from {d}s, because {nd}({n(cut)}) = {n(nd * cut)}.",
            f"The takings are {c}{n(takings)}.",
            f"{name} keeps {100 - fee}% of that.",
            f"That is {n(takings)} * {n(1 - fee / 100)} = {n(net + rent)}.",
            f"After the table, {c}{n(net)} is left.",
        ],
        net,
    )


@family
def training(rng):
    """Conversions that no step spells out, and days that change places."""
    (name, she, _), (d1, d2, d3) = person(rng), rng.sample(DAYS, 3)
    sport = rng.choice(["rows", "swims", "cycles", "skates", "climbs", "fences"])
    hours, minutes, (w, f), weeks = (
        rng.randint(1, 4),
        5 * rng.randint(3, 11),
        share(rng),
        rng.randint(3, 30),
    )
    third = (60 * hours + minutes) * f
    week = 60 * hours + minutes + third
    return whole(third, week * weeks / 60) and (
        f"Every week {name} {sport} for {hours} hour{'s' * (hours > 1)} on {d1} and {minutes} minutes "
        f"on {d2}. On {d3} {she} {sport} for {w} of the time of {d1} and {d2} combined. How many "
        f"hours is that in {weeks} weeks?",
        [
            f"{d1} and {d2} come to {60 * hours + minutes} minutes.",
            f"{d3} adds {third} minutes, so a week has {week}.",
            f"Over {weeks} weeks that makes {week * weeks / 60} hours.",
        ],
        week * weeks / 60,
    )


@family
def hire(rng):
    """Tiers, and a threshold that every instance passes."""
    c, item = rng.choice("$€£"), rng.choice(["kayak", "tandem", "rowing boat", "scooter", "canoe"])
    t1, t2, length = rng.randint(10, 25), rng.randint(30, 55), rng.randint(60, 140)
    r3, r2, r1 = (Fraction(r, 20) for r in sorted(rng.sample(range(2, 19), 3)))
    limit, off = rng.randint(5, 20), rng.choice([10, 20, 25, 50])
    bill = t1 * r1 + (t2 - t1) * r2 + (length - t2) * r3
    due = bill * (100 - off) / 100
    return (
        bill > limit
        and whole(due * 100)
        and (
            f"Hiring a {item} costs {c}{n(r1)} a minute. After {t1} minutes the rate falls to {c}{n(r2)}, "
            f"and after {t2} minutes from the start it falls to {c}{n(r3)}. If the bill is more than "
            f"{c}{limit}, {off}% is taken off. What does a {length}-minute hire cost?",
            [
                f"The first {t1} minutes cost {t1} * {n(r1)} = {n(t1 * r1)}.",
                f"The next {t2 - t1} cost {t2 - t1} * {n(r2)} = {n((t2 - t1) * r2)}.",
                f"The last {length - t2} cost {n((length - t2) * r3)}.",
                f"The bill of {n(bill)} is over {limit}, so it shrinks to {n(due)}.",
            ],
            due,
        )
    )


@family
def ages(rng):
    """Algebra, with the equation solved out of sight."""
    a, b, d = rng.sample(WOMEN + MEN, 3)
    (w, k), gap, (wy, years), x = times(rng), rng.randint(2, 15), small(rng), rng.randint(4, 19)
    total = x + k * x + k * x + gap + 3 * years
    return (
        f"{b} is {w} as old as {a}, and {d} is {gap} years older than {b}. In {wy} years their ages "
        f"will add up to {total}. How old is {d} today?",
        [
            f"Let x be {a}'s age, so {b} is {k}x and {d} is {k}x + {gap}.",
            f"Today the ages add up to {total - 3 * years}.",
            f"{2 * k + 1}x + {gap} = {total - 3 * years}",
            f"{2 * k + 1}x = {total - 3 * years - gap}, so x = {x}.",
            f"{d} is {k * x + gap}.",
        ],
        k * x + gap,
    )


@family
def coaches(rng):
    """Rounding up, a stated total that the answer ignores, and an irrelevant number."""
    school, c = (
        rng.choice(["Elm Park", "Northgate", "St. Brigid", "Lakeside", "Kings Cross"]),
        rng.choice("$€£"),
    )
    boys, girls, (w, per), seats = (
        rng.randint(40, 160),
        rng.randint(40, 160),
        small(rng, 6),
        rng.randint(28, 55),
    )
    price, miles = 10 * rng.randint(15, 60), rng.randint(12, 90)
    adults = Fraction(boys + girls, per)
    needed = -(-(boys + girls + adults) // seats)
    return whole(adults) and (
        f"{school} School takes {boys} boys and {girls} girls to a {rng.choice(PLACES)} {miles} miles "
        f"away. The {boys + girls} pupils need one adult for every {w} of them. A coach seats {seats} "
        f"and costs {c}{price}. What do the coaches cost?",
        [
            f"They need {boys + girls}/{per} = {adults} adults, so {boys + girls + adults} people go.",
            f"{boys + girls + adults} ÷ {seats} ≈ {float((boys + girls + adults) / seats):.2f}, so they hire {needed} coaches.",
            f"{needed} x {c}{price} = {c}{needed * price:,}",
        ],
        needed * price,
    )


@family
def pantry(rng):
    """A unit that varies harmlessly, and fractions of a remainder given in lowest terms."""
    (name, she, _), good = person(rng), rng.choice(GOODS)
    unit = rng.choice(["pounds", "kilograms", "ounces", "cups"])
    (w1, f1), (w2, f2), left, spilt = share(rng), share(rng), rng.randint(4, 60), rng.randint(2, 9)
    rest = (1 - f1) * (1 - f2)
    start = (left + spilt) / rest
    return whole(start) and (
        f"{name} uses {w1} of a sack of {good} for a banquet and {w2} of the remainder for staff meals. "
        f"After {she} spills {spilt} {unit}, {left} {unit} are left. How many {unit} of {good} did "
        f"the sack hold?",
        [
            f"The banquet leaves {1 - f1} of the sack.",
            f"The staff meals leave {1 - f1} * {1 - f2} = {rest} of it.",
            f"That is {left} + {spilt} = {left + spilt} {unit}.",
            f"So the sack held {left + spilt} / ({rest}) = {start} {unit}.",
        ],
        start,
    )


@family
def mosaic(rng):
    """Adjacent slots, many like quantities, and a percentage for an answer."""
    c1, c2, c3, c4 = rng.sample(COLOURS, 4)
    thing, name = rng.choice(THINGS), rng.choice(WOMEN + MEN)
    first, (w, k), fewer, more = (
        10 * rng.randint(1, 12),
        times(rng),
        rng.randint(2, 9),
        rng.choice([10, 20, 30, 50]),
    )
    second, third = k * first, first * (100 + more) // 100
    fourth = second - fewer
    extra = rng.randint(3, 80)
    total = first + second + third + fourth + extra
    answer = Fraction(100 * (first + third), total)
    return whole(answer) and (
        f"{name}'s mosaic has {first} {c1} {thing}s, {w} as many {c2} {thing}s, {more} percent more {c3} "
        f"{thing}s than {c1} ones, {fewer} fewer {c4} {thing}s than {c2} ones, and {extra} plain "
        f"{thing}s. What percentage of the {thing}s are {c1} or {c3}?",
        [
            f"There are {second} {c2}, {third} {c3} and {fourth} {c4} {thing}s.",
            f"In all there are {total}.",
            f"{first + third} of {total} is {answer}%.",
        ],
        answer,
    )


@family
def offers(rng):
    """A choice that always falls the same way."""
    (name, she, _), c = person(rng), rng.choice("$€£")
    rate, hours, weeks = rng.randint(14, 30), rng.randint(20, 40), rng.randint(4, 12)
    salary, bonus = 50 * rng.randint(6, 16), rng.choice([5, 10, 20])
    hourly, salaried = rate * hours * weeks, Fraction(salary * weeks * (100 + bonus), 100)
    return (
        hourly > salaried
        and whole(salaried)
        and (
            f"{name} can work {hours} hours a week at {c}{rate} an hour, or take {c}{salary} a week with a "
            f"{bonus}% bonus. The job lasts {weeks} weeks and {she} picks the better offer. What does "
            f"{she} earn?",
            [
                f"By the hour: {hours} * {rate} * {weeks} = {hourly}.",
                f"On salary: {salary} * {weeks} * {n(1 + bonus / 100)} = {salaried}.",
                f"Since {hourly} > {salaried}, {she} earns {c}{hourly}.",
            ],
            hourly,
        )
    )


@family
def wages(rng):
    """Overtime that never happens."""
    name, she, _ = person(rng)
    rate, hours, days, tips = (
        rng.randint(11, 29),
        rng.randint(4, 9),
        rng.randint(3, 6),
        rng.randint(15, 90),
    )
    return hours * days < 40 and (
        f"{name} earns ${rate} an hour, and double for any time over 40 hours in a week. This week "
        f"{she} works {hours} hours a day for {days} days and gets ${tips} in tips. What does {she} make?",
        [
            f"{hours} * {days} = {hours * days} hours",
            f"{hours * days} * {rate} + {tips} = {hours * days * rate + tips}",
        ],
        hours * days * rate + tips,
    )


@family
def tank(rng):
    """A model's own steps: markdown, LaTeX, three different routes, and now and then a slip."""
    name, liquid = (
        rng.choice(WOMEN + MEN),
        rng.choice(["water", "olive oil", "cider", "diesel", "syrup"]),
    )
    size, pct, fill, leak = (
        100 * rng.randint(4, 40),
        5 * rng.randint(2, 14),
        rng.randint(12, 40),
        rng.randint(2, 9),
    )
    held, net = size * pct // 100, fill - leak
    time = Fraction(size - held, net)
    slip = rng.random() < 0.15
    routes = [
        [
            f"**Step 1: Find the {liquid} in the tank.** \\[ {size} \\times \\frac{{{pct}}}{{100}} = {held} \\text{{ liters}} \\]",
            f"**Step 2:** The space left is \\( {size} - {held} = {size - held + 10 * slip} \\).",
            f"**Step 3:** \\[ \\frac{{{size - held}}}{{{fill} - {leak}}} = \\frac{{{size - held}}}{{{net}}} = \\boxed{{{time}}} \\]",
        ],
        [
            f"Okay, so the pump adds {fill} and the leak takes {leak}, so net that's {net} liters a minute.",
            f"Wait, the tank is {pct}% full, so {100 - pct}% is empty. {100 - pct}% of {size} is {size - held}.",
            f"{size - held} divided by {net} is {time}. Let me check: {net} times {time} is {size - held}. Yes.",
        ],
        [
            f"1. Net rate = {fill} liters/minute - {leak} liters/minute = {net + slip} liters/minute",
            f"2. Already there: {n(pct / 100)} * {size:,} = {held:,} liters",
            f"3. Time = ({size:,} - {held:,}) / {net} = {time} minutes",
        ],
    ]
    return whole(time) and (
        f"{name} has a {size:,}-liter tank that is {pct}% full of {liquid}. A pump adds {fill} liters a "
        f"minute while {leak} liters a minute leak out. How many minutes until the tank is full?",
        rng.choice(routes),
        time,
    )


@family
def savings(rng):
    """Compounding, with an answer rounded to the cent."""
    (name, she, her), thing = person(rng), rng.choice(THINGS)
    start, r1, r2, spent = (
        25 * rng.randint(9, 90),
        rng.randint(2, 9),
        rng.randint(2, 9),
        rng.randint(11, 99),
    )
    one = Fraction(start * (100 + r1), 100)
    two = (one - spent) * (100 + r2) / 100
    answer = Fraction(int(two * 100 + Fraction(1, 2)), 100)
    return (
        f"{name} puts ${start:,} in a bank. It grows by {r1}% in the first year. {she.title()} then "
        f"withdraws ${spent} for {thing}s, and the rest grows by {r2}% in the second year. To the "
        f"nearest cent, what is {her} balance?",
        [
            f"After a year: ${start:,} × {n(1 + r1 / 100)} = ${float(one):,.2f}",
            f"Less the {thing}s: ${float(one - spent):,.2f}",
            f"After another: ${float(one - spent):,.2f} × {n(1 + r2 / 100)} ≈ ${float(answer):,.2f}",
        ],
        answer,
    )
