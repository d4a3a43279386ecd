"""The dashboard over HTTP: who gets in, what they see, and the geometry of its pictures."""

import sys
from datetime import date
from urllib.parse import urlsplit

import httpx
import pytest

from rotmem.api import gate
from rotmem.api.dashboard import charts, drawing
from tests.running import PENS, pens

TODAY = date(2025, 3, 10)
BROWSING = {"Accept": "text/html"}


@pytest.fixture
def stranger(daemon):
    with httpx.Client(base_url=daemon.url, timeout=60, trust_env=False) as http:
        yield http


def new_ticket(daemon, key=None):
    with daemon.http(key) as http:
        return urlsplit(http.post("/v1/dashboard/tickets").json()["path"]).fragment


def signed_in(daemon, key=None):
    url, body = f"{daemon.url}/dashboard/sign-in", {"ticket": new_ticket(daemon, key)}
    return daemon.http(httpx.post(url, json=body, timeout=60, trust_env=False).json()["token"])


def test_the_page_takes_a_key(daemon, stranger, client, namespace):
    client.solve("A secret problem")
    with daemon.http() as http:
        page = http.get("/", params={"namespace": namespace})
    assert page.status_code == 200 and "A secret problem" in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert page.headers["cache-control"] == "no-store"
    for path in ("/", "/docs", "/dashboard/show/t_1", "/openapi.json"):
        for headers in ({}, BROWSING):
            refused = stranger.get(path, params={"namespace": namespace}, headers=headers)
            assert refused.status_code == 401 and "secret" not in refused.text


def test_the_command_opens_a_link_that_works_once(daemon, stranger, namespace, tmp_path):
    browser, opened = tmp_path / "browser.py", tmp_path / "opened"
    browser.write_text(f"import sys; open({str(opened)!r}, 'w').write(sys.argv[1])")
    before = daemon.env
    daemon.env = before | {"BROWSER": f"'{sys.executable}' '{browser}' %s"}
    try:
        daemon.run("dashboard", "--no-open")
        assert not opened.exists()
        link = daemon.run("dashboard").stdout.strip()
    finally:
        daemon.env = before
    assert opened.read_text() == link and namespace in link and daemon.key not in link
    body = {"ticket": urlsplit(link).fragment}
    with daemon.http(body["ticket"]) as http:
        assert http.get("/").status_code == 401
    assert [stranger.post("/dashboard/sign-in", json=body).status_code for _ in "12"] == [200, 401]


def test_tokens_expire(monkeypatch):
    tokens, now = gate.Tokens(60), gate.time.time()
    token = tokens.issue(gate.Grant("one"))
    assert tokens.find(token) == gate.Grant("one")
    monkeypatch.setattr(gate.time, "time", lambda: now + 3600)
    assert tokens.find(token) is None


def test_the_cookie_opens_nothing(daemon, stranger, client, namespace):
    id = client.solve("A secret problem").id
    stranger.post("/dashboard/sign-in", json={"ticket": new_ticket(daemon)})
    assert list(stranger.cookies.values()) == ["1"]
    stranger.params = {"namespace": namespace}
    assert "secret" not in stranger.get("/", headers=BROWSING).text
    assert stranger.get("/").status_code == 401
    assert stranger.post(f"/v1/solves/{id}/feedback", json={"right": True}).status_code == 401


def test_a_session_serves_the_dashboard_at_its_own_origin_only(daemon, stranger):
    other = {"Origin": "http://127.0.0.1:1"}
    with signed_in(daemon) as http:
        assert http.get("/openapi.json", headers={"Origin": daemon.url}).status_code == 200
        for headers in (other, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
            assert http.get("/", headers=headers).status_code == 403
        assert http.get("/", headers={"Host": f"rebound.test:{daemon.port}"}).status_code == 401
        for path in ("/v1/forget", "/v1/traces", "/v1/dashboard/tickets"):
            assert http.post(path, json={}).status_code == 403
        http.post("/dashboard/sign-out")
        assert http.get("/").status_code == 401
    body = {"ticket": new_ticket(daemon)}
    assert stranger.post("/dashboard/sign-in", json=body, headers=other).status_code == 403


def test_keys_keep_their_bounds(make_daemon):
    bound, solver = "bound-key-0123456789", "solver-key-0123456789"
    keys = [
        {"key": bound, "namespace": "ours", "scope": "all"},
        {"key": solver, "namespace": "ours"},
    ]
    daemon = make_daemon(server__keys=keys).up()
    with daemon.client("theirs") as theirs:
        id = theirs.solve("Their problem").id
    with signed_in(daemon, bound) as http:
        page = http.get("/", params={"solve": id}).text
        assert "ours" in page and "their" not in page.lower().replace("their names", "")
        assert http.get("/?namespace=theirs").status_code == 403
        assert http.get(f"/dashboard/show/{id}").status_code == 404
    with daemon.http(solver) as http:
        assert http.get("/").status_code == http.post("/v1/dashboard/tickets").status_code == 403
    with signed_in(daemon) as http:
        assert "<option>theirs</option>" in http.get("/").text


def test_every_kind_of_solve_has_its_pages(daemon, client, namespace):
    client.ingest(PENS[:2])
    asked = PENS[2]["problem"]
    expected = {
        client.solve(asked, way="plain", max_tokens=2).id: "cut off",
        client.solve(asked, store=False).id: "No text was kept",
        client.solve(PENS[0]["problem"]).id: "1 verified solution<",
        (guided := client.solve(asked, way="guided")).id: "have since left the graph",
    }
    client.forget(source="api")
    assert guided.steps
    with daemon.http() as http:
        http.params = {"namespace": namespace}
        for id, words in expected.items():
            assert words in http.get(f"/dashboard/show/{id}").text
            assert words in http.get("/", params={"solve": id}).text


def test_savings_show_once_there_is_a_control(daemon, client, namespace):
    client.ingest([PENS[0], *({"problem": "Pick one.", "solution": n, "answer": n} for n in "12")])
    problem, answer = PENS[0]["problem"], PENS[0]["answer"]
    with daemon.http() as http:
        http.params = {"namespace": namespace}
        for _ in range(10):
            assert client.solve(problem, answer).way == "replay"
        assert "needs 10 comparable control solves" in http.get("/").text
        client.ingest(PENS)
        client.grow()
        fresh = pens(8, 11, 20)
        for _ in range(10):
            control = client.trial(fresh["problem"], fresh["answer"], "plain", calibrate=True)
        page = http.get("/").text
    saved = 10 * control.usage.output_tokens
    assert f"<b>{saved}</b>estimated" in page and f": {saved} saved</title>" in page
    assert "+100%" in page and "Strong answers that conflict" in page


def test_the_api_page_lists_the_daemons_routes(daemon):
    with signed_in(daemon) as http:
        page, paths = http.get("/docs").text, http.get("/openapi.json").json()["paths"]
    assert all(f"<b>{path}</b>" in page for path in paths)
    assert 'href="#SolveBody"' in page and "https://" not in page


def day(name, **counts):
    return {"day": name, "traces": 0, "learned": 0, "output_tokens": 0, "saved_tokens": 0} | counts


def test_growth_carries_over_from_before_the_window():
    days = [day("2024-01-01", traces=30), day("2025-03-10", traces=5, learned=2)]
    titles = [bar.title for bar in charts.growth(days, TODAY).bars]
    assert len(titles) == charts.MOST_DAYS + 1 and titles[0].endswith(": 30 ingested")
    assert titles[-2:] == ["2025-03-10: 33 ingested", "2025-03-10: 2 learned"]


def test_a_loss_hangs_below_zero():
    chart = charts.savings([day("2025-03-09", output_tokens=3000, saved_tokens=-1000)], TODAY)
    zero = next(y for y, label in chart.levels if label == "0")
    generated, lost = chart.bars
    assert generated.y + generated.height == pytest.approx(zero) == lost.y
    assert generated.height == pytest.approx(3 * lost.height)
    assert [label for _, label in chart.levels] == ["-1k", "0", "1k", "2k", "3k"]


def test_a_crossing_leaves_the_next_step_as_a_neighbour():
    steps = [
        {"id": 1, "trace_id": "a", "text": "", "via": "entry"},
        {"id": 7, "trace_id": "b", "text": "", "via": "semantic"},
    ]
    edges = [
        {"source": 1, "target": to, "sequential": to == 2, "weight": weight}
        | {"trace_id": "c", "text": str(to)}
        for to, weight in {7: 0.99, 8: 0.86, 9: 0.95, 10: 0.9, 2: 1}.items()
    ]
    drawn = drawing.draw(steps, edges)
    seen = [(node.text, node.via) for node in drawn.steps[0].neighbours]
    assert seen == [("2", "sequential"), ("9", "semantic"), ("10", "semantic")]
    assert drawn.left_out == 1
