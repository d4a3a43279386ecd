"""The dashboard in a real Chromium."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.running import PENS, eventually, pens

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync"""
PATIENCE = 60_000
MARKUP = """</textarea></title>"><img src=x onerror="document.title='ran'"><b id=made>{{ 7*7 }}"""

pytestmark = pytest.mark.skipif(
    not CHROMIUM and os.environ.get("CI") != "true", reason="there is no chromium on PATH"
)


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "CI needs chromium on PATH"
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS.split())
        yield browser
        browser.close()


@pytest.fixture
def context(browser):
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        yield context


@pytest.fixture
def page(context, daemon, client):
    """Signed in. It must load nothing from elsewhere, and break no rule of its own."""
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda sent: daemon.url in sent.url or faults.append(sent.url))
    assert page.goto(daemon.url + client.call("POST", "/v1/dashboard/tickets")["path"]).ok
    expect(page.locator("#try")).to_be_visible()
    yield page
    assert not faults


def attempt(page, problem, way="auto"):
    page.get_by_label("Problem", exact=True).fill(problem)
    page.get_by_label("Way", exact=True).select_option(way)
    page.get_by_role("button", name="Solve").click()


def test_signing_in_and_out(page, daemon, namespace):
    assert page.url == f"{daemon.url}/?namespace={namespace}"
    assert page.reload().status == 200
    expect(page.locator("#growth")).to_contain_text("Memory is empty")
    page.locator("#namespace").select_option("default")
    expect(page.locator("body")).to_have_attribute("data-namespace", "default")
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/v1/solve", exact=True)).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.goto(f"{daemon.url}/dashboard/sign-in#spent")
    expect(page.get_by_role("alert")).to_contain_text("has been used or has expired")


def test_a_problem_is_tried_drawn_and_judged(page, client, scripted):
    client.ingest(PENS)
    client.grow()
    attempt(page, pens(8, 11, 20)["problem"], "worked")
    expect(page.locator("#result .judge")).to_be_visible()
    expect(page.locator("#result")).to_contain_text("The answer is 42.")
    expect(page.locator("#result menclose")).to_have_text("42")
    id = page.locator("#result .judge").get_attribute("data-solve")
    expect(page.locator("#walk .step")).to_have_count(len(client.show(id)["steps"]))
    for part in ("#walk .neighbour", ".edge.sequential", ".edge.semantic", ".chart rect"):
        assert page.locator(part).count()
    for verdict in ("right", "wrong"):
        button = page.locator("#recent").get_by_role("button", name=verdict.title())
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")
        assert client.show(id)["verdict"] == verdict
    page.locator("#walk .step").first.click()
    expect(page.locator("h1")).to_contain_text("Trace")
    page.get_by_role("link", name="a family").click()
    expect(page.locator("#evidence")).to_contain_text(PENS[0]["problem"])


def test_output_streams_and_can_be_stopped(page, client, scripted):
    scripted.reply, scripted.delay = "word " * 5000, 0.2
    attempt(page, "Go on and on.")
    expect(page.locator("#result")).to_contain_text("word word")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#result")).to_contain_text("Stopped.")
    eventually(lambda: scripted.cancelled)
    scripted.fault = "error"
    attempt(page, "Fail.")
    expect(page.get_by_role("alert")).to_contain_text("500")
    expect(page.locator("#result")).to_contain_text("Failed.")
    scripted.reply, scripted.delay, scripted.fault = "Fine.", 0, None
    page.get_by_label("Problem", exact=True).press("Control+Enter")
    expect(page.locator("#result")).to_contain_text("Fine.")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_double_click_solves_once_and_the_expected_answer_is_not_kept(page, client, scripted):
    scripted.delay = 0.05
    page.get_by_label("Problem", exact=True).fill("Six sevens?")
    page.get_by_label("Expected answer").fill("42")
    page.get_by_role("button", name="Solve").dblclick(delay=30)
    expect(page.locator("#result [value=right]")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_label("Expected answer")).to_have_value("")
    expect(page.locator("#growth")).to_contain_text("Memory is empty")
    client.grow()
    expect(page.locator("#growth .chart")).to_be_visible()
    assert (len(scripted.requests), scripted.cancelled) == (1, 0)


def test_rows_stay_under_the_pointer_while_traffic_runs(page, client):
    mine = client.solve("Mine?").id
    wrong = page.locator(f"#recent-wrong-{mine}")
    wrong.hover()
    place, others = wrong.bounding_box(), [client.solve(f"Other {n}?").id for n in range(20)]
    for _ in range(2):
        page.mouse.click(place["x"] + 5, place["y"] + 5)
        expect(page.locator(".tiles")).to_contain_text("21")
        expect(page.get_by_role("alert")).to_contain_text("It is wrong.")
    assert [one["id"] for one in client.list("solves", verdict="wrong")["solves"]] == [mine]
    page.locator("h2").first.click()
    expect(page.locator(f"#recent-{others[-1]}")).to_be_visible()


def test_an_old_answer_is_found_and_put_right_on_a_phone(page, client, namespace):
    client.ingest(PENS)
    client.grow()
    replayed = client.solve(pens(8, 11, 20, "Zoë")["problem"])
    for number in range(55):
        client.solve(f"Question {number}?")
    page.set_viewport_size({"width": 375, "height": 700})
    page.get_by_role("link", name="Solves", exact=True).click()
    page.get_by_role("link", name="Next page").click()
    expect(page.locator("#found [data-row]")).to_have_count(6)
    page.get_by_label("Search").fill("PENS zoë")
    page.get_by_role("button", name="Find").click()
    expect(page.locator("#found [data-row]")).to_have_count(1)
    expect(page.get_by_role("button", name="Wrong")).to_be_in_viewport(ratio=1)
    page.get_by_text("More").click()
    page.get_by_label("Correct answer").fill("70")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Replay has stopped for this family")
    expect(page.get_by_role("button", name="Wrong")).to_have_attribute("aria-pressed", "true")
    page.get_by_text("More").click()
    page.get_by_role("button", name="Clear verdict").click()
    expect(page.get_by_role("alert")).to_contain_text("Replay has started for this family")
    page.locator("#found .wide a").click()
    expect(page.locator("#ladder")).to_contain_text("No model is called")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_text("More").click()
    page.get_by_role("button", name="Forget").click()
    expect(page.locator("main")).to_have_text("This is no longer in memory.")
    assert client.list("solves", replayed.id)["solves"] == []


def test_other_tabs_are_emptied_when_their_session_ends(page, daemon, client):
    earlier = page.evaluate("localStorage.getItem('rotmem.session')")
    second, third = page.context.new_page(), page.context.new_page()
    second.goto(daemon.url + client.call("POST", "/v1/dashboard/tickets")["path"])
    expect(second.locator("#try")).to_be_visible()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    with daemon.http(earlier) as http:
        assert http.get("/").status_code == 401
    third.goto(second.url)
    third.get_by_role("button", name="Sign out").click()
    expect(second.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(second.locator("#figures")).to_have_count(0)


def test_stored_text_stays_text(page, daemon, client, scripted, namespace):
    marked = [
        {name: f"{MARKUP} {one[name]}" for name in ("problem", "solution")}
        | {"answer": one["answer"], "type": MARKUP, "tags": [MARKUP]}
        for one in PENS[:3]
    ]
    client.ingest(marked, source=MARKUP)
    client.grow()
    scripted.reply = f"{MARKUP} \\boxed{{<i id=made>}}"
    attempt(page, f"{MARKUP} {PENS[4]['problem']}", "worked")
    id = page.locator("#result .judge").get_attribute("data-solve")
    trace = client.show(client.show(id)["steps"][0]["trace_id"])
    shown = [f"dashboard/show/{one}" for one in (id, trace["id"], trace["family"])]
    for path in ("", *shown, "dashboard/list/solves", "dashboard/list/traces"):
        page.goto(f"{daemon.url}/{path}?namespace={namespace}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, #made").count() == 0 and page.title() != "ran"


def test_a_page_on_another_port_can_neither_read_nor_change(page, daemon, client, tmp_path):
    id = client.solve("A secret problem").id
    (tmp_path / "index.html").write_text(f'<iframe src="{page.url}"></iframe>')
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        other = page.context.new_page()
        other.goto(f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()
    outcomes = other.evaluate(
        """async ([page, feedback]) => {
            const body = '{"verdict": "right"}', headers = {"Content-Type": "application/json"};
            const tries = [
                fetch(page, {credentials: "include"}),
                fetch(feedback, {method: "POST", credentials: "include", body, headers}),
                fetch(feedback, {method: "POST", credentials: "include", body, mode: "no-cors"}),
            ];
            return [localStorage.length, ...(await Promise.allSettled(tries)).map(t => t.status)];
        }""",
        [page.url, f"{daemon.url}/v1/solves/{id}/feedback?namespace={client.namespace}"],
    )
    assert outcomes == [0, "rejected", "rejected", "rejected"]
    assert other.frames[1].url.startswith("chrome-error:")
    assert client.show(id)["verdict"] == "unverified"
