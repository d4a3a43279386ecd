"""`rotmem mcp` with the official client, and the Python client under asyncio."""

import asyncio
import json
import sys

import mcp

from rotmem.async_client import AsyncClient
from rotmem.client import _made
from rotmem.domain import Delta, Recall, Solve
from tests.running import PENS, pens

KEY = "a key that may only solve"


def agent(daemon, **env):
    command = {"command": sys.executable, "args": ["-m", "rotmem", "mcp"]}
    return mcp.Client(mcp.StdioServerParameters(**command, env=daemon.env | env))


def test_an_agent_remembers_recalls_solves_and_judges(daemon, client):
    async def use():
        async with agent(daemon) as tools:

            async def call(name, **arguments):
                return json.loads((await tools.call_tool(name, arguments)).content[0].text)

            names = {tool.name for tool in (await tools.list_tools()).tools}
            assert names == {"recall", "solve", "feedback", "remember"}
            assert (await call("remember", **PENS[0]))["added"] == 1
            found = await call("recall", problem=pens(8, 11, 20)["problem"])
            assert found["solved"][0]["solution"] == PENS[0]["solution"]
            assert (await call("recall", problem="Why is the sky blue?"))["solved"] == []
            solved = await call("solve", problem="Six sevens?")
            assert (await call("feedback", id=solved["id"], answer="42"))["verdict"] == "right"
            refused = await tools.call_tool("remember", PENS[1] | {"answer": "1"})
            assert refused.is_error and "contradicts" in refused.content[0].text

    asyncio.run(use())


def test_an_agent_keeps_to_its_key(make_daemon):
    daemon = make_daemon(server__keys=[{"key": KEY, "namespace": "shop"}]).up()

    async def use():
        async with agent(daemon, ROTMEM_KEY=KEY) as tools:
            assert not (await tools.call_tool("solve", {"problem": "Six sevens?"})).is_error
            for name, arguments in ("recall", {"problem": "Six?"}), ("remember", PENS[0]):
                assert "may only solve" in (await tools.call_tool(name, arguments)).content[0].text

    asyncio.run(use())
    assert daemon.client("shop").stats()["solves"] == 1


def test_the_client_can_be_awaited(daemon, namespace, scripted):
    async def use():
        async with AsyncClient(daemon.client(namespace)) as memory:
            solves = await asyncio.gather(*(memory.solve(f"Question {n}?") for n in range(20)))
            return solves, [event async for event in memory.stream("Six sevens?")]

    scripted.delay = 0.1
    solves, (*deltas, last) = asyncio.run(use())
    assert {one.answer for one in solves} == {"42"} and scripted.peak > 10
    assert {type(one) for one in deltas} == {Delta} and isinstance(last, Solve)


def test_the_client_ignores_fields_that_it_does_not_know():
    step = {"id": 1, "trace_id": "t", "position": 0, "text": "a", "via": "entry", "score": 1}
    found = _made(Recall, {"way": "rot", "steps": [step | {"newer": 1}], "newer": 2})
    assert found.steps[0].text == "a"
