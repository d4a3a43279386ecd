"""rotmem beside LiteLLM's proxy, both in front of a server that answers at once.

    python -m scripts.bench.proxy --train train.jsonl --test test.jsonl --litellm VENV/bin/litellm

LiteLLM runs as one worker, from an environment of its own: pip install 'litellm[proxy]'.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import aiohttp
import httpx
import uvloop
from aiohttp import web

from scripts.bench.speed.timing import report
from tests.running import Daemon, eventually, free_port

ROUNDS, ALONE, TOGETHER, AT_ONCE = 3, 200, 600, 16
KEY = "sk-only-for-this-benchmark"
MESSAGE = {"role": "assistant", "content": "The answer is 42."}
USAGE = {"prompt_tokens": 50, "completion_tokens": 6, "total_tokens": 56}


def serve(port: int) -> None:
    async def complete(request: web.Request) -> web.Response:
        streamed = (await request.json()).get("stream")
        choice = {"index": 0, "finish_reason": "stop", "delta" if streamed else "message": MESSAGE}
        reply = {"id": "1", "created": 0, "model": "m", "choices": [choice], "usage": USAGE}
        if not streamed:
            return web.json_response(reply | {"object": "chat.completion"})
        text = f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n"
        return web.Response(text=text, content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=port, print=None, access_log=None)


@contextmanager
def running(command: list[Any], port: int, **env: str) -> Iterator[str]:
    def answers() -> bool:
        try:
            return bool(httpx.get(f"http://127.0.0.1:{port}/ready", trust_env=False))
        except httpx.TransportError:
            return False

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), env=os.environ | env, **quiet) as process:
        try:
            eventually(answers, 180)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


async def load(url: str, bodies: list[dict[str, Any]], at_once: int) -> tuple[float, float]:
    """The median milliseconds of a request, and requests a second."""
    waiting, times = iter(bodies), []

    async def caller(http: aiohttp.ClientSession) -> None:
        for body in waiting:
            began = time.perf_counter()
            async with http.post(f"{url}/chat/completions", json=body) as reply:
                assert (await reply.json()).get("rotmem", {}).get("recorded", True)
            times.append(time.perf_counter() - began)

    headers = {"Authorization": f"Bearer {KEY}"}
    async with aiohttp.ClientSession(headers=headers, raise_for_status=True) as http:
        began = time.perf_counter()
        await asyncio.gather(*(caller(http) for _ in range(at_once)))
        return 1000 * statistics.median(times), len(times) / (time.perf_counter() - began)


def compare(routes: dict[str, tuple[str, dict[str, Any]]], problems: list[str]) -> None:
    """They take turns. No problem is asked twice of one while there are others."""
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in routes}
    ahead = {name: cycle(problems) for name in routes}

    def run(name: str, count: int, at_once: int) -> tuple[float, float]:
        url, more = routes[name]
        turns = ([{"role": "user", "content": text}] for text in islice(ahead[name], count))
        return uvloop.run(load(url, [{"model": "m", "messages": t} | more for t in turns], at_once))

    for name in routes:
        run(name, ALONE, AT_ONCE)
    for _ in range(ROUNDS):
        for name in routes:
            results[name].append((run(name, ALONE, 1)[0], run(name, TOGETHER, AT_ONCE)[1]))
    for name, rounds in results.items():
        latency, rate = map(statistics.median, zip(*rounds, strict=True))
        report(name, p50_ms=latency, requests_a_second=rate)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--litellm", type=Path, help="its command; without it, rotmem runs alone")
    args = parser.parse_args()
    problems = [json.loads(line)["problem"] for line in args.test.read_bytes().splitlines()]
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        code = f"from scripts.bench.proxy import serve; serve({port})"
        server = stack.enter_context(running([sys.executable, "-c", code], port))
        settings = {"model__url": server, "model__name": "m", "server__api_key": KEY}
        daemon = stack.enter_context(Daemon(folder, learning__calibration_problems=0, **settings))
        daemon.run("ingest", args.train)
        daemon.run("grow")
        routes = {
            "the server alone": (server, {}),
            "rotmem, recalling and recording": (f"{daemon.url}/v1", {}),
            "rotmem, passing through": (f"{daemon.url}/v1", {"logit_bias": {"1": 0}}),
        }
        if args.litellm:
            served = {"model": "openai/m", "api_base": server, "api_key": "none"}
            config = {"model_list": [{"model_name": "m", "litellm_params": served}]}
            (folder / "litellm.yaml").write_text(json.dumps(config))
            command = [args.litellm, "--config", folder / "litellm.yaml", "--host", "127.0.0.1"]
            command += ["--port", port := free_port(), "--num_workers", 1]
            env = {"LITELLM_MASTER_KEY": KEY, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
            routes["LiteLLM"] = stack.enter_context(running(command, port, **env)), {}
        compare(routes, problems)
        report("ways", **stack.enter_context(daemon.client()).stats()["ways"])


if __name__ == "__main__":
    main()
