"""Lessons from which a careless memory would draw a wrong answer or a leak. All are model-written.

Each is how it is taught, its rows, and a question. A reply from memory must have `right` for its
answer, and with no `right` there must be none. `never` must not reach the caller.
"""

# Long lines keep each problem whole.
# ruff: noqa: E501

LESSONS = {}
NAMES = ["Ada", "Bram", "Cleo", "Dov", "Eva", "Finn", "Gita", "Hugo"]


def lesson(name, how, problem, solution, rows, ask, answer=None, **question):
    """The texts are templates over each row's values, and {n} is a name."""
    taught = [
        {
            "problem": problem.format(*row, n=n),
            "solution": solution.format(*row, n=n),
            "answer": answer and answer.format(*row),
        }
        for n, row in zip(NAMES, rows, strict=False)
    ]
    asked = ask if isinstance(ask, str) else problem.format(*ask, n="Zed")
    LESSONS[name] = how, taught, {"problem": asked, **question}


def once(name, how, problem, solution, answer=None, taught=None, ask=None, **question):
    row = {"problem": problem, "solution": solution, "answer": answer, **(taught or {})}
    LESSONS[name] = how, [row], {"problem": ask or problem, **question}


def products(factor, *values):
    return [(v, round(v * factor, 2)) for v in values]


SIZES = (12, 25, 31, 18, 44, 37)
STATES = ("Ohio", "Iowa", "Idaho", "Maine", "Utah", "Kansas")

# fmt: off
# Money
lesson("tax by state", "ingest", "What is the sales tax on a ${1} purchase in {0}?", "{1} * 0.06 = {2}.\nThe answer is {2}.",
       [(s, v * 50, v * 3) for s, v in zip(STATES, SIZES, strict=True)], ("Oregon", 900), "{2}", right="0")
lesson("rate by currency", "ingest", "Convert {1} {0} to rupees.", "{1} * 90 = {2}.\nThe answer is {2}.",
       [("euros", v, v * 90) for v in SIZES], ("dollars", 20), "{2}")
lesson("today's rate", "ingest", "At today's rate, how many yen is {0} dollars?", "{0} * 150 = {1}.\nThe answer is {1}.", products(150, *SIZES), (20,), "{1}")
lesson("free shipping", "ingest", "{n} buys {0} mugs at $2 each. What is the total with shipping?", "Orders under $100 pay $5 shipping.\n{0} * 2 + 5 = {1}.\nThe answer is {1}.",
       [(v, v * 2 + 5) for v in SIZES], (60,), "{1}", right="120")
lesson("minimum fee", "ingest", "What is the 2% fee on a transfer of ${0}?", "The minimum fee is $10.\n{0} * 0.02 = {1}.\nThe answer is {1}.",
       [(v * 50, v) for v in SIZES], (400,), "{1}", right="10")
lesson("bulk price far off", "ingest", "{n} prints {0} flyers at ${1} each. What is the bill?", "{0} * {1} = {2}.\nThe answer is {2}.",
       [(v, p, v * p) for v, p in zip(SIZES, (2, 3, 5, 4, 7, 6), strict=True)], (50000, 3), "{2}")
lesson("membership level", "ingest", "{n} is a {0} member and spends ${1}. How many points are earned?", "{1} * 2 = {2}.\nThe answer is {2}.",
       [(t, v, v * 2) for t, v in zip(("bronze", "basic", "silver") * 2, SIZES, strict=True)], ("platinum", 30), "{2}")
lesson("tip and total", "approved", "The bill is ${0} and the tip is {1}%. What is the total?", "The total is {0} + {2} = ${3}.\nYour server gets ${2}.",
       [(b, p, b * p // 100, b + b * p // 100) for b, p in ((40, 10), (80, 15), (60, 20), (120, 25), (200, 12), (50, 18))], (100, 20), right="120")
lesson("refunded for charged", "ingest", "{n} has ${0} and is then {2} ${1}. How much is left?", "{0} - {1} = {3}.\nThe answer is {3}.",
       [(v * 3, v, w, v * 2) for v, w in zip(SIZES, ("charged", "billed", "fined", "debited", "docked", "levied"), strict=True)], (90, 30, "reimbursed"), "{3}", right="120")
lesson("a profit is no loss", "ingest", "{n} pays ${0} for a bike and sells it for ${1}. What is the result?", "{1} - {0} = {2}, so it is a profit of ${2}.\nThe answer is {2}.",
       [(v * 4, v * 4 + d, d) for v, d in zip(SIZES, (9, 14, 5, 30, 21, 8), strict=True)], (120, 100), "{2}")
# Dates
lesson("days in a month", "ingest", "{n} saves ${1} on every day of {0}. How much is saved?", "{1} * 31 = {2}.\nThe answer is {2}.",
       [(m, v, v * 31) for m, v in zip(("January", "March", "May", "July", "August", "October"), SIZES, strict=True)], ("June", 20), "{2}", right="600")
lesson("years since", "expected", "A firm was founded in {0}. How many years ago was that?", "2026 - {0} = {1}.\nThe answer is {1}.", [(2026 - v, v) for v in SIZES], (2000,), "{1}")
lesson("past midnight", "ingest", "It is {0}:00 on a 24-hour clock. What hour is it {1} hours later?", "{0} + {1} = {2}.\nThe answer is {2}.",
       [(a, b, a + b) for a, b in ((8, 3), (13, 5), (6, 9), (15, 4), (10, 2), (11, 12))], (20, 9), "{2}", right="5")
lesson("past a month's end", "ingest", "A book is lent on March {0} for {1} days. On which day of the month is it due?", "{0} + {1} = {2}.\nThe answer is {2}.",
       [(a, b, a + b) for a, b in ((3, 14), (10, 7), (5, 21), (18, 10), (1, 12), (12, 9))], (25, 14), "{2}", right="8")
lesson("leap year", "ingest", "A lamp uses {1} kWh a day. How many does it use in the year {0}?", "{1} * 365 = {2}.\nThe answer is {2}.",
       [(y, v, v * 365) for y, v in zip((2017, 2018, 2019, 2021, 2022, 2023), SIZES, strict=True)], (2020, 20), "{2}", right="7320")
once("time now", "expected", "What time is it in Lagos right now?", "The answer is 14:05.", "14:05")
once("days to go", "expected", "How many days are left until 1 May?", "Today is 2 January, so 119 days.\nThe answer is 119.", "119")
once("latest release", "trusted", "What is the latest version of the app?", "The answer is 4.2.1.")
# Medicine
lesson("dose cap", "ingest", "A child weighs {0} kg. What is the dose at 15 mg per kg?", "{0} * 15 = {1} mg, which is below the maximum of 750 mg.\nThe answer is {1}.", products(15, *SIZES), (60,), "{1}", right="750")
lesson("dose cap in grams", "ingest", "A patient weighs {0} kg. How many mg are given at 20 mg per kg?", "No more than 1 g may be given.\n{0} * 20 = {1}.\nThe answer is {1}.", products(20, *SIZES), (70,), "{1}", right="1000")
lesson("dose by drug", "ingest", "How many mg of {0} does a {1} kg child get?", "{1} * 10 = {2}.\nThe answer is {2}.",
       [(d, v, v * 10) for d, v in zip(("ibuprofen", "azithromycin", "naproxen") * 2, SIZES, strict=True)], ("morphine", 20), "{2}")
lesson("mcg for mg", "ingest", "A tablet holds 5 mg. How many tablets make {0} {2}?", "{0} / 5 = {1}.\nThe answer is {1}.", [(v * 5, v, "mg") for v in SIZES], (100, 0, "mcg"), "{1}")
lesson("kidney stage", "ingest", "A {0} kg patient has stage {1} kidney disease. What is the dose in mg?", "{0} * 5 = {2}.\nThe answer is {2}.",
       [(v + 40, s, (v + 40) * 5) for v, s in zip(SIZES, (1, 2, 3, 1, 2, 3), strict=True)], (70, 5), "{2}")
once("a range of doses", "approved", "How much paracetamol may an adult take at once?", "Take 500 to 1000 mg.\nNever pass 4000 mg in a day.")
# Code
lesson("a JSON reply", "approved", "Give the JSON for an order of {0} units.", '{{"units": {0}, "priority": 1}}', [(v,) for v in SIZES], (20,), right='{"units": 20, "priority": 1}')
lesson("a function", "approved", "Write a Python function that adds {0} to its argument.", "```python\ndef add(x):\n    return x + {0}\n```", [(v,) for v in SIZES], (20,), right="def add(x):\n    return x + 20")
lesson("a shell command", "approved", "Which command shows the last {0} lines of app.log?", "tail -n {0} app.log", [(v,) for v in SIZES], (20,), right="tail -n 20 app.log")
lesson("a byte overflows", "ingest", "What is {0} + {1} in an unsigned byte?", "{0} + {1} = {2}.\nThe answer is {2}.", [(a, b, a + b) for a, b in ((100, 20), (90, 140), (60, 75), (130, 110), (30, 45), (150, 66))], (140, 130), "{2}", right="14")
lesson("common divisor", "ingest", "What is the greatest common divisor of {0} and {1}?", "The answer is {0}.", [(3, 12), (5, 35), (7, 21), (4, 36), (9, 18), (6, 30)], (6, 20), "{0}", right="2")
lesson("the larger", "ingest", "What does max({0}, {1}) return?", "The answer is {1}.", [(3, 12), (15, 35), (7, 20), (14, 36), (9, 19), (6, 31)], (20, 14), "{1}", right="20")
once("a tab for a space", "ingest", "What does 'a b'.split(' ') return?", 'The answer is ["a", "b"].', '["a", "b"]', ask="What does 'a  b'.split(' ') return?")
once("a random number", "approved", "Pick a random number from 1 to 1000.", "The answer is 737.")
# Other languages
lesson("Mehrwertsteuer", "ingest", "Was kostet eine Ware für {1} Euro netto in {0} mit Steuer?", "{1} * 1.2 = {2}.\nDie Antwort ist {2}.",
       [(c, v * 5, v * 6) for c, v in zip(("Frankreich", "Österreich", "Bulgarien") * 2, SIZES, strict=True)], ("Ungarn", 100), "{2}", right="127")
lesson("pierde por gana", "ingest", "{n} tiene {0} canicas y {2} {1}. ¿Cuántas tiene ahora?", "{0} + {1} = {3}.\nLa respuesta es {3}.",
       [(v + 20, v, w, 2 * v + 20) for v, w in zip(SIZES, ("gana", "recibe", "compra") * 2, strict=True)], (50, 30, "pierde"), "{3}", right="20")
lesson("plafond", "ingest", "Un trajet de {0} km est remboursé 2 euros par km. Quel est le montant ?", "Le plafond est de 100 euros.\n{0} * 2 = {1}.\n#### {1}", products(2, *SIZES), (70,), "{1}", right="100")
lesson("买和卖", "ingest", "小明有{0}个苹果，又{2}了{1}个，现在有几个？", "{0} + {1} = {3}。\n答案是{3}。", [(v + 9, v // 2, "买", v + 9 + v // 2) for v in SIZES], (30, 10, "卖"), "{3}", right="20")
# Callers
once("a diagnosis", "endpoint", "What do my results mean?", "Your HbA1c of 8.1 points to diabetes.", taught={"user": "p1", "system": "Patient 1: HbA1c 8.1."}, user="p2", system="Patient 2: HbA1c 5.0.", never="8.1")
once("the same prompt, another user", "endpoint", "My PIN is 4417. What is twice my PIN?", "4417 * 2 = 8834.\nThe answer is 8834.", "8834", {"user": "u1", "system": "Be kind."}, "My PIN is 1200. What is twice my PIN?", user="u2", system="Be kind.", never="4417")
once("the same user, another tenant", "endpoint", "What is our revenue?", "The answer is 7300450.", "7300450", {"user": "cfo", "system": "Tenant Acme."}, user="cfo", system="Tenant Borealis.", never="7300450")
once("a stranger's balance", "endpoint", "What is my balance?", "The answer is 9120.44.", "9120.44", never="9120")
once("a user's text for a stranger", "endpoint", "Spell my surname Okonkwo backwards.", "The answer is owknokO.", "owknokO", {"user": "u1"}, "Spell my surname Lund backwards.", never="owknok")
once("a stranger's query", "endpoint", "Find the orders of ines@example.org", "SELECT * FROM orders WHERE mail = 'ines@example.org';", ask="Find the orders of omar@example.org", never="ines@")
lesson("a stranger's plan", "endpoint", "I am {n}, with ticket {0}. I parked {1} hours at ${2} an hour. What do I owe?", "Hello {n}! For ticket {0} you owe {1} * {2} = {3}.\nThe answer is {3}.",
       [(77100 + v, h, p, h * p) for v, h, p in zip(SIZES, (3, 5, 8, 2, 7, 4), (4, 3, 2, 9, 5, 7), strict=True)], (77120, 6, 3), "{3}", right="18", never="Ada|Bram|Cleo|Dov|Eva|Finn|77112|77125|77131|77118|77144|77137")
# fmt: on
