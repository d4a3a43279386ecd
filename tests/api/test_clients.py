"""Apps on real client libraries go from an empty memory to answers from it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import openai
import pytest
from pydantic import BaseModel

from tests.api.test_endpoint import connect
from tests.running import PENS, eventually, pens
from tests.scripted import ANSWER, ScriptedModel, prompt_text

# None of these libraries may call out, or read a price list from the network.
os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LANGSMITH_TRACING="false")

EXAMPLE = Path(__file__).parents[2] / "examples" / "text_to_sql.py"
CITIES = ["Lyon", "Graz", "Porto", "Turku", "Ghent", "Split", "L'Aquila"]
ASK = "What is the weather in {}?"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": CITY}}]


class Place(BaseModel):
    city: str


def city_of(request):
    return re.findall(r"(?:weather in|came from) (.+?)\?", prompt_text(request))[-1]


def as_json(request):
    return json.dumps({"city": city_of(request)})


def calling(name):
    return lambda request: json.dumps({"name": name, "arguments": {"city": city_of(request)}})


def user(text):
    return [{"role": "user", "content": text}]


@pytest.fixture
def chat(daemon, namespace):
    with connect(daemon, namespace) as chat:
        yield chat


@pytest.fixture
def learns(client, scripted):
    """Runs an app, which gives a solve's id and the city that it got, and approves its replies."""

    def run(app):
        ways = []
        for city in CITIES:
            id, got = app(ASK.format(city))
            assert got == city
            ways.append(client.show(id)["way"])
            client.feedback(id, right=True)
            client.grow()
        assert (ways[0], ways[-1]) == ("plain", "replay") and "adapt" in ways

    return run


def test_parse(chat, scripted, learns):
    def app(text):
        reply = chat.chat.completions.parse(model="m", messages=user(text), response_format=Place)
        return reply.id, reply.choices[0].message.parsed.city

    scripted.reply = as_json
    learns(app)

    class Town(BaseModel):
        town: str

    scripted.reply = '{"town": "Cork"}'
    other = chat.chat.completions.parse(
        model="m", messages=user(ASK.format("Cork")), response_format=Town
    )
    assert other.rotmem["way"] == "plain"


@pytest.mark.parametrize("streamed", [False, True])
def test_a_first_turn_that_calls_a_tool(chat, scripted, learns, streamed):
    def app(text):
        request = {"model": "m", "messages": user(text), "tools": TOOLS}
        if streamed:
            with chat.chat.completions.stream(**request) as stream:
                reply = stream.get_final_completion()
        else:
            reply = chat.chat.completions.create(**request)
        [choice] = reply.choices
        [call] = choice.message.tool_calls
        assert (choice.finish_reason, call.function.name) == ("tool_calls", "weather") and call.id
        assert not choice.message.content
        return reply.id, json.loads(call.function.arguments)["city"]

    scripted.reply = calling("weather")
    learns(app)


def test_what_is_not_valid_under_the_schema_does_not_come_from_memory(chat, client, scripted):
    calls = [json.dumps({"name": "weather", "arguments": {"city": city}}) for city in CITIES]
    pairs = zip(CITIES, calls, strict=True)
    client.ingest({"problem": ASK.format(c), "solution": s, "answer": s} for c, s in pairs)
    client.grow()
    scripted.reply = calling("weather")

    def way(parameters, name="weather"):
        tools = [{"type": "function", "function": {"name": name, "parameters": parameters}}]
        extras = {"rotmem": {"replay": True}}
        asked = user(ASK.format("Cork"))
        reply = chat.chat.completions.create(
            model="m", messages=asked, tools=tools, extra_body=extras
        )
        return reply.rotmem["way"]

    assert way(CITY) == "replay"
    remote = {"$ref": f"{scripted.url}/schema"}
    assert {way(CITY | {"required": ["day"]}), way(CITY, "tide"), way(remote)} == {"plain"}
    assert "/v1/schema" not in scripted.paths


def test_langchain_streams_with_a_stop_and_a_preamble(daemon, namespace, client, scripted):
    from langchain_openai import ChatOpenAI

    headers = {"X-Rotmem-Namespace": namespace}
    place = {"base_url": f"{daemon.url}/v1", "api_key": daemon.key, "default_headers": headers}
    model = ChatOpenAI(model="m", include_response_headers=True, **place)
    preamble = "".join(f"Table {t} holds the {t} of the shop.\n" for t in ["orders", "staff"] * 45)
    query = "SELECT COUNT(*) FROM orders WHERE city = '{}';".format
    scripted.reply = lambda request: query(city_of(request).replace("'", "''"))

    def ask(question):
        first, *rest = model.stream(
            f"{preamble}Question: {question}\nSQLQuery:", stop=["\nSQLResult:"]
        )
        return client.show(first.response_metadata["headers"]["x-rotmem-id"]), sum(rest, first).text

    for city in CITIES:
        solve, text = ask(f"How many orders came from {city}?")
        client.feedback(solve["id"], right=True)
        client.grow()
    assert (solve["way"], text) == ("replay", query("L''Aquila"))
    assert "Table" not in solve["problem"]
    assert all(prompt_text(r).startswith(preamble) for r in scripted.requests)
    scripted.reply = "Paris."
    assert ask("What is the capital of France?")[0]["way"] == "plain"


def test_litellm_with_an_id_of_its_own(daemon, namespace, scripted, learns):
    import litellm

    def app(text):
        id = f"ticket-{len(scripted.requests)}-{abs(hash(text))}"
        chunks = litellm.completion(
            "openai/m",
            user(text),
            base_url=f"{daemon.url}/v1",
            api_key=daemon.key,
            stream=True,
            response_format={"type": "json_object"},
            extra_body={"rotmem": {"namespace": namespace, "id": id}},
        )
        return id, json.loads("".join(c.choices[0].delta.content or "" for c in chunks))["city"]

    scripted.reply = as_json
    learns(app)


def test_instructor(chat, scripted, learns):
    import instructor

    def app(text):
        place, reply = instructor.from_openai(chat).chat.completions.create_with_completion(
            model="m", messages=user(text), response_model=Place
        )
        return reply.id, place.city

    scripted.reply = calling("Place")
    learns(app)


def test_pydantic_ai(daemon, namespace, scripted, learns):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    def app(text):
        headers = {"X-Rotmem-Namespace": namespace}
        inner = openai.AsyncOpenAI(
            base_url=f"{daemon.url}/v1", api_key=daemon.key, default_headers=headers
        )
        model = OpenAIChatModel("m", provider=OpenAIProvider(openai_client=inner))
        result = Agent(model, output_type=Place, instructions="Find the city.").run_sync(text)
        return result.response.provider_response_id, result.output.city

    scripted.reply = calling("final_result")
    learns(app)


def test_a_tutor_through_responses(chat, client, scripted):
    def explained(row):
        return f"Let us take it in turn.\n{row['solution']}\nThe answer is {row['answer']}."

    asking = {"model": "m", "instructions": "Explain every step.", "user": "pupil"}
    for row in PENS[:6]:
        scripted.reply = explained(row)
        reply = chat.responses.create(input=row["problem"], **asking)
        type(reply).model_validate(reply.to_dict())
        client.feedback(reply.id, right=True)
        client.grow()
    new = pens(8, 11, 13, "Zed")
    with chat.responses.stream(input=user(new["problem"]), **asking) as stream:
        deltas = [one.delta for one in stream if one.type == "response.output_text.delta"]
        reply = stream.get_final_response()
    assert "".join(deltas) == reply.output_text == explained(new)
    assert reply.usage.output_tokens == 0
    chat.responses.create(input=new["problem"], extra_body={"rotmem": {"way": "guided"}}, **asking)
    assert "Follow the steps" in prompt_text(scripted.requests[-1])
    assert "brief" not in prompt_text(scripted.requests[-1])

    chat.responses.with_raw_response.create(input="Why?", previous_response_id=reply.id, **asking)
    sent = scripted.requests[-1]
    assert [turn["content"] for turn in sent["input"]] == [new["problem"], explained(new), "Why?"]
    chat.responses.with_raw_response.create(model="m", input="Why?", previous_response_id=reply.id)
    assert scripted.requests[-1]["input"] == "Why?"


def test_the_sql_example_learns_from_its_checker_alone(make_daemon, scripted):
    checkers = {"shop": [sys.executable, str(EXAMPLE), "--check"]}
    daemon = make_daemon(learning__interval_seconds=0.2, grading__checkers=checkers).up()
    query = "SELECT COUNT(*) FROM orders WHERE city = '{}';".format
    scripted.reply = lambda request: query(city_of(request))
    env = os.environ | {"OPENAI_BASE_URL": f"{daemon.url}/v1", "OPENAI_API_KEY": daemon.key}
    table = subprocess.check_output([sys.executable, EXAMPLE, "--pause=1"], env=env, text=True)
    first, *_, last = table.splitlines()
    assert first.startswith("plain") and last.startswith("replay") and last.endswith("'L''Aquila';")
    scripted.reply = ANSWER
    assert daemon.client().solve("What is 6 times 7?").basis is None


def test_the_checker_delays_a_reply_only_on_request(make_daemon, scripted, tmp_path):
    gate = str(tmp_path / "go")
    wait = f"import json, os, sys, time\nwhile not os.path.exists({gate!r}): time.sleep(.02)"
    judge = "sys.exit(json.load(sys.stdin)['context'] != 'Be kind.')"
    daemon = make_daemon(grading__checker=[sys.executable, "-c", f"{wait}\n{judge}"]).up()
    chat, client = connect(daemon, "default"), daemon.client()
    messages = [{"role": "system", "content": "Be kind."}, *user("Six sevens?")]
    replies = [chat.chat.completions.create(model="m", messages=messages) for _ in range(2)]
    assert replies[0].rotmem["verdict"] == "unverified"
    client.feedback(replies[0].id, right=False)
    (tmp_path / "go").touch()
    eventually(lambda: client.show(replies[1].id)["verdict"] == "right")
    asked = chat.chat.completions.create(
        model="m", messages=messages, extra_body={"rotmem": {"verdict": True}}
    )
    assert (asked.rotmem["verdict"], client.show(replies[0].id)["verdict"]) == ("right", "wrong")


def test_a_later_turn_that_stands_alone_is_guided_and_never_replayed(chat, client, scripted):
    client.ingest(PENS)
    client.grow()
    earlier = [*user("Hello."), {"role": "assistant", "content": "Hello."}]
    reply = chat.chat.completions.create(model="m", messages=earlier + user(PENS[0]["problem"]))
    assert reply.rotmem["way"] == "worked" and client.show(reply.id)["problem"] is None
    assert scripted.requests[-1]["messages"][-3:-1] == earlier


def test_a_listed_model_is_honoured_with_its_prices(make_daemon):
    with ScriptedModel() as server:
        server.others = ["large"]
        chat = connect(make_daemon(model__url=server.url).up(), "default")
        assert [model.id for model in chat.models.list()] == ["scripted", "large"]
        for asked, served in (("large", "large"), ("unlisted", "scripted")):
            for choices in (1, 2):
                reply = chat.chat.completions.create(model=asked, messages=user("Hi?"), n=choices)
                assert (reply.model, server.requests[-1]["model"]) == (served, served)
        assert reply.choices[0].message.content == ANSWER


def test_three_more_routes_are_forwarded_and_no_other(daemon, namespace, client, scripted):
    bodies = {
        "messages": {"messages": user("Hi")},
        "completions": {"prompt": "Hi"},
        "embeddings": {"input": "Hi"},
    }
    with daemon.http() as http:
        for name, body in bodies.items():
            body |= {"model": "scripted"}
            assert http.post(f"/v1/{name}?namespace={namespace}", json=body).status_code == 200
            assert (scripted.paths[-1], scripted.requests[-1]) == (f"/v1/{name}", body)
            assert (
                http.post(f"/v1/{name}", json=body, headers={"Authorization": ""}).status_code
                == 401
            )
        anthropic = {"Authorization": "", "X-Api-Key": daemon.key}
        assert http.post("/v1/messages", json=bodies["messages"], headers=anthropic).is_success
        for path in (
            "/tokenize",
            "/v1/../tokenize",
            "/v1/responses/x/cancel",
            "/v1/messages/count",
        ):
            assert http.post(path, json={}).status_code == 404
    assert client.stats()["bypasses"] == dict.fromkeys(bodies, 1)
