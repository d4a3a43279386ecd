"""Plans for queries and JSON replies."""

import json
import sqlite3

import pytest

from rotmem.domain import Example
from rotmem.grading.compare import compare
from rotmem.plans import TextFamily, is_news_of_text, learn_texts, replay_text

CITIES = ["Lyon", "Graz", "Porto", "New York", "Ghent", "Split"]
ASK = "How many orders came from {}?"
QUERY = "SELECT COUNT(*) FROM orders WHERE city = '{}';"


def same(gold, answer):
    return compare(gold, answer, "", lambda *_: None)


def solved(pairs, **more):
    return [Example(problem, problem, reply, solution=reply, **more) for problem, reply in pairs]


def answer(examples, problem, fresh=()):
    stored = [json.loads(json.dumps(one.to_json())) for one in learn_texts(examples, same)]
    found = replay_text([TextFamily.from_json(one) for one in stored], problem, fresh, same)
    return found and found.text


TAUGHT = solved((ASK.format(city), QUERY.format(city)) for city in CITIES)


def test_a_value_is_escaped_for_its_place():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE orders AS SELECT ? AS city", ["L'Aquila"])
    assert database.execute(answer(TAUGHT, ASK.format("L'Aquila"))).fetchall() == [(1,)]
    names = [*CITIES, 'The "Hub"']
    calls = solved((ASK.format(name), json.dumps({"city": name})) for name in names)
    assert json.loads(answer(calls, ASK.format('The "Docks"'))) == {"city": 'The "Docks"'}


@pytest.mark.parametrize(
    "value",
    ["Lyon or Graz", "Lyon And Graz", "outside Lyon", "2024", "X'; DROP TABLE orders; --", "A\\"],
)
def test_what_is_not_built_as_the_values_were_goes_to_the_model(value):
    assert answer(TAUGHT, ASK.format(value)) is None


def test_five_varied_answers_prove_it_and_one_contradiction_revokes_it():
    assert answer(TAUGHT[:4], ASK.format("Cork")) is None
    assert answer(TAUGHT[:5], ASK.format("Cork")) == QUERY.format("Cork")
    other = solved([(ASK.format("Peru"), QUERY.format("Peru").replace("city", "country"))])
    rejected = solved([(ASK.format("Peru"), QUERY.format("Peru"))], right=False)
    for against in (other, rejected):
        assert answer(TAUGHT + against, ASK.format("Cork")) is None
        assert answer(TAUGHT, ASK.format("Cork"), fresh=against) is None
    mistake = solved([(ASK.format("Peru"), "SELECT 1;")], right=False)
    assert answer(TAUGHT + mistake, ASK.format("Cork"))


def test_a_constant_may_belong_to_the_name():
    priced = solved((ASK.format(c), json.dumps({"city": c, "currency": "EUR"})) for c in CITIES)
    assert answer(priced, ASK.format("Tokyo")) is None
    calls = [json.dumps({"name": "count", "arguments": {"city": city}}) for city in CITIES]
    assert "Tokyo" in answer(
        solved(zip(map(ASK.format, CITIES), calls, strict=True)), ASK.format("Tokyo")
    )


def test_a_hole_may_be_computed():
    def pair(name, count, price):
        reply = {"buyer": name, "units": count, "total": count * price}
        return f"{name} buys {count} chairs at ${price} each.", json.dumps(reply)

    rows = zip(CITIES, (3, 7, 5, 12, 9, 4), (14, 9, 22, 8, 31, 17), strict=True)
    taught = solved(pair(*row) for row in rows)
    problem, reply = pair("Cork", 6, 13)
    assert answer(taught, problem) == reply
    assert answer(taught, pair("Cork", 6000, 13)[0]) is None


@pytest.mark.parametrize(
    ("taught", "problem", "reply", "right", "news"),
    [
        (6, ASK.format("Cork"), QUERY.format("Cork"), True, False),
        (6, "List the buyers in Cork.", "SELECT name FROM buyers WHERE c = 'Cork';", True, False),
        (6, ASK.format("Cork"), QUERY.format("Cork"), False, True),
        (6, ASK.format("Peru"), "SELECT 1;", True, True),
        (6, ASK.format("Zone 5"), QUERY.format("Zone 5"), True, True),
        (4, ASK.format("Cork"), QUERY.format("Cork"), True, True),
        (2, ASK.format("Cork"), QUERY.format("Cork"), True, True),
    ],
)
def test_only_what_may_change_a_plan_is_news(taught, problem, reply, right, news):
    known, fresh = TAUGHT[:taught], solved([(problem, reply)], right=right)
    problems = [one.problem for one in known + fresh]
    assert is_news_of_text(fresh, learn_texts(known, same), lambda: problems) is news
