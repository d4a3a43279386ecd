"""The English words on which a computation can turn. Any other word is taken to be incidental."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _verbs(regular: str, irregular: str) -> frozenset[str]:
    # Misspelt forms such as "droped" come along, and match nothing.
    forms = set(_words(irregular))
    for verb in _words(regular):
        bare = verb.removesuffix("e")
        forms |= {verb, verb + "s", bare + "es", bare + "ed", bare + "ing"}
        forms |= {verb + verb[-1] + "ed", verb + verb[-1] + "ing"}
    return frozenset(forms)


# Never part of a name or an item, so every instance of a family has the same ones.
ANCHORS = _words(
    """how what which when where who if than then each every per many much that there but while
    after before until because so both also ? + = * ^ < >"""
)

# These do occur inside items: "bag of chips".
JOINTS = _words("a the of")

LINKS = ANCHORS | _words(
    """and or nor as at by for from in into on onto to with within between among during through
    across along around about against toward towards since via is was be been being am has had does
    did can could will would should must might it its they them their i me my we us our you your
    this these those some any either other others such why whose whom however although though 's"""
)

# Forms that follow from a neighbouring name or number and say nothing of their own.
AGREEMENT = {
    **dict.fromkeys(("him", "his", "himself"), "he"),
    **dict.fromkeys(("her", "hers", "herself"), "she"),
    **{"an": "a", "are": "is", "were": "was", "have": "has", "do": "does"},
    **{"feet": "foot", "pence": "penny", "pennies": "penny", "centuries": "century"},
    **{"children": "child", "people": "person", "men": "man", "women": "woman"},
    **{"mice": "mouse", "geese": "goose", "teeth": "tooth"},
}

BEFORE_A_VERB = _words("he she they i we you it who to then also can could will would must and")

MEANING = _words(
    """everyone everybody everything someone somebody anyone
    not no never none neither nothing nobody non without except excluding including cannot unless
    more less fewer most least fewest greater greatest larger largest smaller smallest bigger
    biggest higher highest lower lowest longer longest shorter shortest taller tallest older oldest
    elder eldest younger youngest faster fastest slower slowest quicker heavier heaviest lighter
    lightest cheaper cheapest dearer costlier pricier wider narrower deeper shallower farther
    further closer nearer nearest earlier later sooner hotter colder warmer cooler better best worse
    worst thicker thinner stronger weaker richer poorer ago hence next last previous following
    former latter over under above below beyond up down off out away back plus minus times extra
    additional another again only all same different equal equally apiece total altogether combined
    together remaining remainder rest left leftover average mean median sum difference product
    quotient ratio percent percentage fraction maximum minimum profit loss discount markup surcharge
    tax interest simple compound net free odd even prime squared cubed root area perimeter volume
    radius diameter circumference upstream downstream opposite forward backward twice few several
    almost nearly exactly approximately instead already originally initially"""
) | _verbs(
    """add subtract multiply divide increase decrease reduce raise gain earn save receive remove
    borrow owe return donate sell buy purchase spend pay give take get lose win find lend steal
    eat drop rise fall grow shrink join leave arrive enter exit deposit withdraw fill drain spill
    discard throw break keep refund use waste consume collect share split exceed double halve""",
    """bought sold spent paid gave given took taken got gotten lost won found lent stole stolen ate
    eaten risen fell fallen grew grown shrank shrunk withdrew withdrawn threw thrown broke broken
    kept multiplies multiplied""",
)

_MEASURES = {
    "time": """millisecond second sec minute min hour hr day night week fortnight month year yr
        decade century semester weekday weekend hourly daily nightly weekly biweekly fortnightly
        monthly quarterly yearly annual annually pm noon midnight""",
    "length": """millimeter millimetre mm centimeter centimetre cm meter metre kilometer kilometre
        km inch foot ft yard yd mile mi furlong league mph kph kmph knot acre hectare cubic""",
    "mass": "milligram mg gram kilogram kilo kg ounce oz pound lb ton tonne",
    "volume": """milliliter millilitre ml cc liter litre gallon quart pint cup teaspoon tsp
        tablespoon tbsp""",
    "coin": "cent penny nickel dime quarter",
    "count": "dozen pair couple hundred thousand million billion trillion gross",
    "physical": """celsius fahrenheit kelvin degree radian watt kilowatt kwh volt joule kilojoule
        calorie kilocalorie bit byte kilobyte megabyte gigabyte terabyte kb mb gb tb""",
    "figure": "triangle square rectangle pentagon hexagon heptagon octagon circle",
    "currency": "dollar euro yen yuan rupee peso franc usd eur gbp",
    "weekday": "monday tuesday wednesday thursday friday saturday sunday",
    "month": """january february march april may june july august september october november
        december""",
}
MEASURES = {word: measure for measure, words in _MEASURES.items() for word in words.split()}

# One of these can stand for another, unless the problem has a word that tells them apart.
INTERCHANGEABLE = {
    "currency": _words("exchange convert cent"),
    "weekday": _words("weekday weekend"),
    "month": _words("day daily"),
}

# In a solution, these say that some rule was checked, whether or not it had an effect.
RULE_CUES = _words(
    """maximum max minimum limit cap capped threshold tier bracket exceed exceeds exceeding below
    under above within eligible qualify qualifies applies apply"""
)
# Just before a quantity, these make it a limit that something is compared with.
LIMIT_CUES = _words(
    """than over above beyond past under below least most exceed exceeds exceeding exceeded reach
    reaches reached maximum minimum max limit limited cap capped capacity threshold budget up within
    until after first only"""
)

OPEN_ENDS = _words("more less fewer over under above below older younger longer shorter")

# With one of these in a problem, its solution may pick between values.
CHOICE_CUES = _words(
    """whichever choose chooses choice pick picks option options best better cheaper cheapest most
    least maximum minimum maximize maximise minimize minimise larger largest smaller smallest
    greater greatest higher highest lower lowest longest shortest faster fastest slower slowest
    heaviest oldest youngest tallest winner wins otherwise unless either enough afford exceeds"""
)

# Whether these are true of a problem depends on its values.
JUDGING = OPEN_ENDS | CHOICE_CUES | RULE_CUES | _words("yes no not even odd exactly evenly")
# Factors that a solution may use without the problem or its steps stating them.
CONVERSIONS = {
    **dict.fromkeys(("second", "minute"), (60,)),
    **dict.fromkeys(("kilometer", "kilometre", "km", "gram", "milliliter", "ml"), (1000,)),
    **dict.fromkeys(("dozen", "inch", "month", "monthly", "pm"), (12,)),
    **{"hour": (60, 24), "week": (7,), "year": (12, 52, 365), "decade": (10,), "weekday": (5,)},
    **{"yard": (3,), "ounce": (16,), "quart": (4,), "quarter": (4,)},
}
