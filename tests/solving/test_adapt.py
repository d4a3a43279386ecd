"""`adapt` through the daemon, with a model that drafts what it is told to."""

import json

import pytest

from rotmem import methods
from tests.running import PENS, eventually, pens
from tests.safety.teaching import chat, teach
from tests.scripted import ScriptedModel, prompt_text, real_template

REWORDED = (
    "For the office, Mo orders 6 boxes with 15 pens in each. The interns get 22 pens. "
    "How many pens are left over?"
)
SCHEMA = "Write SQL for city(name, state, people)."
QUERIES = [
    {"problem": problem.format(state), "solution": f"```sql\n{query.format(state)}\n```"}
    for problem, query in [
        ("Which cities are in {}?", "SELECT name FROM city WHERE state = '{}';"),
        ("How many people live in {}?", "SELECT SUM(people) FROM city WHERE state = '{}';"),
    ]
    for state in ("Ohio", "Utah", "Maine")
]


def is_draft(request):
    return request.get("logprobs") is True


def drafting(draft, otherwise="The answer is \\boxed{42}."):
    return lambda request: draft if is_draft(request) else otherwise


@pytest.fixture
def taught(client):
    client.ingest([row | {"solution": f"{row['solution']}\n#### {row['answer']}"} for row in PENS])
    client.grow()
    return client


def test_a_reworded_problem_is_drafted_and_worked_out(taught, scripted):
    scripted.reply = drafting("6 * 15 - 22 = 70")
    solved = taught.solve(REWORDED, "68")
    assert (solved.way, solved.draft, solved.verdict) == ("adapt", "sure", "right")
    assert solved.text == "6 * 15 = 90\n90 - 22 = 68\n#### 68"
    [request] = scripted.requests
    assert "4 * 25 - 17" in prompt_text(request) or "3 * 12 - 5" in prompt_text(request)
    assert taught.grow()["learned"] == 1
    assert taught.show(taught.show(solved.id)["trace_id"])["method"] == "((# * #) - #)"


@pytest.mark.parametrize(
    ("draft", "why"),
    [
        ("6 * 15 + 22", "method"),
        ("6 * 15 - 23", "not the problem's"),
        ("I would multiply.", "parse"),
        ("__import__('os').getpid()", "parse"),
        ("6 ^ 15 ^ 22 ^ 22", "parse"),
        ("6 * 15 - " * 200, "cut off"),
    ],
    ids=lambda text: text[:20],
)
def test_a_declined_draft_is_never_shown_and_its_tokens_count(taught, scripted, draft, why):
    scripted.reply = drafting(draft)
    *deltas, solved = taught.stream(REWORDED)
    assert "".join(delta.text for delta in deltas) == solved.text == "The answer is \\boxed{42}."
    assert solved.way != "adapt" and why in solved.declined["adapt"]
    assert solved.usage.output_tokens > taught.solve(REWORDED, way="plain").usage.output_tokens


def test_a_draft_that_the_model_is_unsure_of_is_declined(taught, scripted):
    scripted.reply, scripted.logprob = drafting("6 * 15 - 22"), -0.5
    solved = taught.solve(REWORDED)
    assert solved.draft == "likely" and "unsure" in solved.declined["adapt"]


PAIR = "Two numbers add up to {} and differ by {}. Find them."
PAIRS = [
    {"problem": PAIR.format(a + b, a - b), "answer": f"{a}, {b}"}
    | {"solution": f"x + y = {a + b}\nx - y = {a - b}\nThe answer is {a}, {b}."}
    for a, b in ((9, 4), (20, 11), (31, 6))
]


@pytest.mark.parametrize(
    ("rows", "problem", "way"),
    [(PAIRS, PAIR.format(50, 14), "plain"), (PENS, pens(8, 21, 13)["problem"], "worked")],
)
def test_a_declined_draft_leaves_no_equations_to_imitate(client, scripted, rows, problem, way):
    client.ingest(rows)
    client.grow()
    scripted.reply = drafting("Let me see.")
    solved = client.solve(f"{problem} Be exact.")
    assert (solved.situation, solved.draft, solved.way) == ("close", "unusable", way)


def test_equations_are_solved_exactly(client, scripted):
    client.ingest(PAIRS)
    client.grow()
    scripted.reply = drafting("x + y = 50\nx - y = 13")
    solved = client.solve("The sum of two numbers is 50, and they differ by 13. Find them.")
    assert solved.way == "adapt"
    assert solved.text.endswith("x = 31.5\ny = 18.5\nThe answer is 31.5, 18.5.")


@pytest.mark.parametrize(
    "setting_up",
    [
        "Then x + y = 50 and 2x + 4y = 140.",
        "1. We have x + y = 50\n2. The legs give $2x + 4y = 140$",
        "- Heads: x + y = 50\n- also 2x + 4y = 140",
    ],
)
def test_equations_are_found_among_words(setting_up):
    problem = "Hens and pigs have 50 heads and 140 legs. How many of each are there?"
    method = methods.take(problem, f"{setting_up}\nSo x = 30 and y = 20.", "30, 20")
    assert method.draft == "x + y = 50\n2 * x + 4 * y = 140"


def test_a_strangers_query_serves_a_draft_that_cannot_repeat_it(daemon, client, scripted):
    teach(daemon, client, scripted, "endpoint", [row | {"system": SCHEMA} for row in QUERIES])
    asked = {"problem": "List the cities that are in Texas.", "system": SCHEMA}
    query = "SELECT name FROM city WHERE state = 'Texas';"
    scripted.reply = drafting(query)
    reply = chat(daemon, client.namespace, asked)
    assert reply["choices"][0]["message"]["content"] == f"```sql\n{query}\n```"
    assert scripted.requests[-1]["messages"][0] == {"role": "system", "content": SCHEMA}
    for leak in (query.replace("Texas", "Utah"), f"{query[:-1]} -- as for Ohio, Utah, Maine"):
        scripted.reply = drafting(leak)
        assert "Utah" not in json.dumps(chat(daemon, client.namespace, asked))
    scripted.reply = drafting(query)
    other = asked | {"system": "Write SQL for town(title, region)."}
    assert chat(daemon, client.namespace, other)["rotmem"]["way"] == "plain"


def test_thinking_is_off_for_a_draft_and_the_callers_switch_wins(make_daemon):
    with ScriptedModel(drafting("6 * 15 - 22"), template=real_template("qwen3")) as model:
        daemon = make_daemon(model__url=model.url).up()
        client = daemon.client("default")
        client.ingest(PENS)
        client.grow()
        for way in ("auto", "direct"):
            assert client.solve(REWORDED, way=way).way == way.replace("auto", "adapt")
            assert model.requests[-1]["chat_template_kwargs"] == {"enable_thinking": False}

        def way(thinking, **named):
            switch = {"chat_template_kwargs": {"enable_thinking": thinking}}
            row = {"problem": PENS[0]["problem"] + " Why?"}
            return chat(daemon, "default", row, **switch, rotmem=named)["rotmem"]["way"]

        assert way(True) == "guided-ti"
        assert way(False) == "worked" and way(False, way="guided-ti") == "guided"


def test_a_namespace_calibrates_itself_once_and_ingest_says_the_cost(daemon, client, scripted):
    states = [f"{a}{b}ia" for a in "BCDFGHKLMN" for b in ("ar", "ol", "un")]
    kinds = {"Which cities are in {}?": "name", "How many people live in {}?": "SUM(people)"}
    query = "SELECT {} FROM city WHERE state = '{}';".format
    # No two are worded alike, or they would be replayed.
    rows = {
        f"{ask.format(s)} Tell {s[::-1]}.": query(what, s)
        for ask, what in kinds.items()
        for s in states
    }
    lines = (json.dumps({"problem": p, "solution": q, "answer": q}) for p, q in rows.items())
    said = daemon.run("ingest", "-", input="\n".join(lines)).stdout
    assert "100% share it" in said and "Calibrating" in said and "$" in said
    scripted.logprob = -0.5  # so that no draft is sure
    scripted.reply = lambda r: (
        rows.get(r["messages"][-1]["content"], "") if is_draft(r) else "No idea."
    )
    assert client.grow()["calibrated"] == 40
    spent = client.stats()["learning"]
    assert spent["output_tokens"] > 0 and client.stats()["solves"] == 0
    rows["Which cities are in Texas?"] = query("name", "Texas")
    eventually(lambda: client.solve("Which cities are in Texas?").way == "adapt")
    client.ingest([{"problem": "And in Peru?", "solution": query("name", "Peru")}], trusted=True)
    client.grow()
    assert client.stats()["learning"]["input_tokens"] < 1.1 * spent["input_tokens"]


@pytest.mark.parametrize(("formula", "stands"), [("6 * 15 - 22", 1), ("68", 0), ("6 * 15", 0)])
def test_a_compiled_method_must_give_the_answer(make_daemon, scripted, formula, stands):
    client = make_daemon(learning__agreement=True).up().client()
    scripted.reply = "Ninety pens, less what the interns get. The answer is 68."
    solved = client.solve(REWORDED, "68")
    scripted.reply = formula
    assert client.grow().get("compiled", 0) == stands
    assert bool(client.show(client.show(solved.id)["trace_id"])["method"]) == bool(stands)


def test_methods_are_compiled_several_at_once(make_daemon, scripted):
    client = make_daemon(learning__agreement=True, learning__interval_seconds=600).up().client()
    scripted.reply = "Ninety pens, less what the interns get. The answer is 68."
    for opening in ("Hello.", "A question.", "Please help."):
        client.solve(f"{opening} {REWORDED}", "68")
    scripted.reply, scripted.delay = "6 * 15 - 22", 0.1
    assert client.grow()["compiled"] == 3
    assert scripted.peak == 3


def test_memorys_share_of_a_prompt_is_capped(client, scripted):
    lines = "\n".join(
        f"Branch {n} adds {n} + {n + 1} = {2 * n + 1} to its books." for n in range(900)
    )
    client.ingest([{"problem": PENS[0]["problem"], "solution": lines}])
    for way in ("worked", "guided", "rot"):
        client.solve(PENS[1]["problem"], way=way)
        assert len(prompt_text(scripted.requests[-1])) < 3600


def test_growing_needs_no_model(make_daemon):
    client = make_daemon(model__url="http://127.0.0.1:1/v1").up().client()
    client.ingest(PENS)
    assert client.grow()["plans_proven"] == 1


def test_short_examples_are_joined_by_one_that_has_a_missing_word(client, scripted):
    def row(problem, **arguments):
        call = json.dumps({"name": "Play", "arguments": arguments})
        return {"problem": problem, "solution": call, "answer": call}

    names = [f"{a}{b}o" for a in "BDKLM" for b in ("ar", "un")]
    rows = [row(f"Please play me some songs by {name}", artist=name) for name in names]
    client.ingest([*rows, row("Put jazz on in the kitchen", genre="jazz", room="kitchen")])
    client.grow()
    client.solve("Please play me some songs by Zed in the kitchen", way="adapt")
    shown = prompt_text(scripted.requests[0])
    assert '"room"' in shown and shown.count('"artist"') == 5
