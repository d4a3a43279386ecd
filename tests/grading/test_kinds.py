"""Answers of each kind, as replies really state them. All are model-written."""

# Long lines keep each case whole.
# ruff: noqa: E501

import pytest

# fmt: off
RIGHT = [
    ("What do I pay?", "You pay $1,299.99 in total.", "1299.99"),
    ("What do I pay?", "The answer is 250 cents.", "$2.50"),
    ("What do I pay?", "The answer is €40.", "40 EUR"),
    ("What is the revenue?", "The answer is $2.5 million.", "2,500,000"),
    ("What is the wage?", "She earns $18 per hour.", "$18/hour"),
    ("What is the change?", "Revenue fell, so the answer is -12.5%.", "-12.5%"),
    ("When is it due?", "It is due on March 5, 2026.", "2026-03-05"),
    ("When is it due?", "The answer is 5 March 2026.", "March 5th, 2026"),
    ("When is it due?", "The answer is 25/12/2026.", "2026-12-25"),
    ("When does it start?", "The answer is 3:30 pm.", "15:30"),
    ("How long is it?", "The answer is 2 weeks.", "14 days"),
    ("What is the dose?", "Give 0.5 g of it.", "500 mg"),
    ("What is the dose?", "The answer is 250 µg.", "0.25 mg"),
    ("What is the rate?", "The answer is 125 mL/h.", "125 ml per hour"),
    ("How warm is it?", r"\boxed{98.6 °F}", "37 °C"),
    ("Is it safe?", "Yes, the two can be taken together, 4 hours apart.", "yes"),
    ("Write the query.", "```sql\nselect name from users u where u.age > 30 and u.id = 2\n```",
     "SELECT name FROM users WHERE id = 2 AND age > 30;"),
    ("Write the query.", "Here it is:\nSELECT COUNT(*) FROM t;", "select count(*) from t"),
    ("Give JSON.", 'Sure:\n```json\n{"b": [1, 2], "a": null}\n```', '{"a":null,"b":[1,2]}'),
    ("Write it.", "```python\ndef f(x):  # doubles\n    return x*2\n```", "def f(x):\n  return x * 2"),
    ("What is the size?", "The answer is 2 GB.", "2000 MB"),
    ("Sort 3, 1 and 2.", "The answer is 1, 2, 3.", "1,2,3"),
    ("Wie schnell ist er?", "Die Antwort ist 12,5 km/h.", "12.5 km/h"),
    ("Ist das erlaubt?", "Nein, das ist erst ab 18 erlaubt.", "no"),
    ("¿Cuánto cuesta?", "El total es de 45 euros.", "45"),
    ("多少钱？", "答案是300元。", "300"),
    ("How many?", "The answer is one hundred and twenty-five.", "125"),
    ("How much at each rate?", "The answer is $7,200, $2,800.", "7200, 2800"),
    ("How much at each rate?", "The answer is 7200, 2800.", "[7200.0, 2800.0]"),
    ("How many of each?", "The answer is 137 adults and 388 children.", "137, 388"),
    ("Find the values.", "The answer is 388, 137.", "137 and 388"),
    ("How long is each?", "The answer is 2 m and 50 cm.", "200 cm; 0.5 m"),
]
NOT_RIGHT = [
    ("How many are there?", "The answer is 137 and 388.", "137,388"),
    ("How many of each?", "The answer is 388 adults and 137 children.", "137, 388"),
    ("How many of each?", "The answer is 137 adults.", "137, 388"),
    ("How many of each, respectively?", "The answer is 388, 137.", "137 and 388"),
    ("Solve for x and y.", "The answer is y = 1, x = 2.", "x = 1, y = 2"),
    ("For which x does it hold?", "The answer is 1, 2.", "[1, 2]"),
    ("What do I pay?", "The answer is €40.", "$40"),
    ("What do I pay?", "You pay £40.", "40 USD"),
    ("What do I pay?", "The answer is 40 CAD.", "40 AUD"),
    ("What is the rent?", "The rent is $900 per week.", "$900 per month"),
    ("What is the result?", "We made a loss of $500.", "$500 profit"),
    ("What is the change?", "The answer is a 5% decrease.", "5% increase"),
    ("What is the revenue?", "The answer is $2.5 billion.", "$2.5 million"),
    ("What is the revenue?", "The revenue is $25k.", "$25"),
    ("What is the cost?", "It costs more than $100.", "100"),
    ("What is the cost?", "It is between 80 and 100 dollars.", "100"),
    ("What is the cost?", "It isn't $100.", "100"),
    ("When is it due?", "It is due on May 3, 2026.", "2026-03-05"),
    ("When is it due?", "The answer is 03/05/2026.", "2026-05-03"),
    ("When is it due?", "It is due on 5 March 2026.", "5 April 2026"),
    ("When is it due?", "The answer is March 2026.", "2026-03-05"),
    ("Wann ist es fällig?", "Die Antwort ist 5. Mai 2026.", "5. März 2026"),
    ("When does it start?", "It starts at 9 am.", "9 pm"),
    ("How long is it?", "It takes 3 months.", "3 weeks"),
    ("What is the dose?", "Give 5 mcg.", "5 mg"),
    ("What is the dose?", "The answer is 10 mg/day.", "10 mg/kg"),
    ("What is the dose?", "Give 10 units.", "10 mL"),
    ("What is the dose?", "Give 200 to 400 mg.", "400 mg"),
    ("What is the dose?", "Give 5 mg twice daily.", "5 mg once daily"),
    ("What is the pressure?", "The answer is 120/80.", "150/100"),
    ("What is the level?", "The level is 5 mmol/L.", "5 mg/dL"),
    ("Is it safe?", "No, it is not safe. Yes, people do ask.", "yes"),
    ("Write the query.", "SELECT * FROM t WHERE a = 1 OR b = 2", "SELECT * FROM t WHERE a = 1 AND b = 2"),
    ("Write the query.", "SELECT a FROM t ORDER BY a DESC LIMIT 5", "SELECT a FROM t ORDER BY a LIMIT 5"),
    ("Write the query.", "SELECT a FROM t WHERE n = 'bob'", "SELECT a FROM t WHERE n = 'Bob'"),
    ("How many rows?", "SELECT * FROM t LIMIT 5", "5"),
    ("Give JSON.", '{"ok": 1}', '{"ok": true}'),
    ("Give JSON.", '{"id": "7"}', '{"id": 7}'),
    ("Give JSON.", "[3, 2, 1]", "[1, 2, 3]"),
    ("Write it.", "```python\nreturn x - 1\n```", "return x + 1"),
    ("Which version?", "The version is 3.10.", "3.1"),
    ("What is the speed?", "The answer is 20 Mb/s.", "20 MB/s"),
    ("What does it print?", "The answer is HELLO.", "hello"),
    ("Ordne 3, 1 und 2 absteigend.", "Die Antwort ist 1, 2, 3.", "3, 2, 1"),
    ("Wie viel kostet es?", "Es kostet nicht 42 Euro.", "42"),
    ("Combien ?", "La réponse est 1,5 kg.", "15 kg"),
]
# fmt: on


@pytest.mark.parametrize(("problem", "output", "expected"), RIGHT)
def test_right(grader, problem, output, expected):
    assert grader.grade(expected, output, problem) == "right"


@pytest.mark.parametrize(("problem", "output", "expected"), NOT_RIGHT)
def test_not_right(grader, problem, output, expected):
    assert grader.grade(expected, output, problem) != "right"
