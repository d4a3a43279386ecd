"""A model server for tests that speaks as vLLM does and says what it is told to.

    with ScriptedModel(reply=lambda request: "It is \\boxed{4}.") as model:
        ...  # model.url, model.requests, model.fault = "stall"

As a program: `python -m tests.scripted --port N`. There `POST /control` with {"fault": ...,
"delay": ..., "reply": TEXT} changes it, and answers with the counters, as `GET /control` does.
"""

import argparse
import asyncio
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution

from aiohttp import web
from jinja2.sandbox import ImmutableSandboxedEnvironment

ANSWER = "The answer is \\boxed{42}."
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
# A token is a word or one other character, so think tags arrive in pieces.
TOKEN = re.compile(r" ?\w+| ?[^\w\s]|\s")


def real_template(name):
    """A real model's chat template, such as `qwen3` or `deepseek_r1_distill`."""
    return distribution("trl").locate_file(f"trl/chat_templates/{name}.jinja").read_text("utf-8")


def prompt_text(request):
    """All that the model was given, from either kind of request."""
    return request.get("prompt") or "\n".join(str(m.get("content")) for m in request["messages"])


class ScriptedModel:
    """
    reply      request body -> text, or the text itself; called in a thread, so it may block
    requests   the bodies of chat and text completions; a `prompt` of ids is turned back into text
    paths      the path of every request, probes included
    others     the names of more models that it lists and serves
    raw        request body -> an aiohttp response in place of a generation, or None
    listing    the status of /v1/models; `tokenizing` is that of /tokenize
    logprob    of each token, for a request that asks
    delay      seconds before each token
    fault      generations only: "error" is a 500; "stall" never answers until the fault is lifted;
               "midstream" drops the connection after half of the reply
    template   a jinja chat template; the default is that of a model that does not think
    reasoning  the chat field that takes the text before `</think>`, as with a reasoning parser
    vllm       False for a server that has only OpenAI's routes
    """

    def __init__(
        self,
        reply=ANSWER,
        *,
        template=CHATML,
        name="scripted",
        context=32768,
        reasoning=None,
        vllm=True,
        api_key=None,
        port=0,
        delay=0.0,
    ):
        self.reply, self.delay, self.fault = reply, delay, None
        self.name, self.context, self.reasoning = name, context, reasoning
        self.vllm, self.api_key, self.port = vllm, api_key, port
        self.others = []
        self.raw, self.listing, self.tokenizing = None, 200, 200
        self.logprob = -0.001
        self.requests, self.paths = [], []
        self.active = self.peak = self.cancelled = 0
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._template = jinja.from_string(template, {"strftime_now": time.strftime})
        self._ids = {}

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        """Entering again after leaving brings the server back on the same port."""
        self._loop = asyncio.new_event_loop()
        self._replies = ThreadPoolExecutor(1024)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._replies.shutdown(wait=False)

    async def _listen(self):
        app = web.Application(client_max_size=2**27, middlewares=[self._admit])
        app.router.add_get("/health", self._control)
        app.router.add_route("*", "/control", self._control)
        app.router.add_get("/v1/models", self._models)
        app.router.add_post("/v1/chat/completions", self._generate)
        for name in ("responses", "messages", "embeddings"):
            app.router.add_post(f"/v1/{name}", self._note)
        if self.vllm:
            app.router.add_post("/v1/completions", self._generate)
            app.router.add_post("/tokenize", self._tokenize)
            app.router.add_post("/detokenize", self._detokenize)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=1024).start()
        self.port = self._runner.addresses[0][1]

    @web.middleware
    async def _admit(self, request, handler):
        self.paths.append(request.path)
        guarded = self.api_key and request.path.startswith("/v1")
        if guarded and request.headers.get("Authorization") != f"Bearer {self.api_key}":
            return _error(401, "Unauthorized")
        return await handler(request)

    async def _control(self, request):
        for name, value in (await request.json() if request.can_read_body else {}).items():
            if name in ("fault", "delay", "reply"):
                setattr(self, name, value)
        shown = {name: getattr(self, name) for name in ("fault", "active", "peak", "cancelled")}
        return web.json_response(shown | {"requests": len(self.requests)})

    async def _models(self, _):
        if self.listing != 200:
            return _error(self.listing, "no list")
        owner = "vllm" if self.vllm else "other"
        model = {"id": self.name, "object": "model", "created": 0, "owned_by": owner}
        return web.json_response(
            {"object": "list", "data": [model, *(model | {"id": n} for n in self.others)]}
        )

    async def _note(self, request):
        self.requests.append(await request.json())
        return web.json_response({"usage": {"input_tokens": 3, "output_tokens": 4}})

    def _render(self, body):
        return self._template.render(
            messages=body["messages"],
            add_generation_prompt=body.get("add_generation_prompt", True),
            **{"bos_token": "", "eos_token": "</s>"} | (body.get("chat_template_kwargs") or {}),
        )

    def _decode(self, ids):
        tokens = list(self._ids)
        return "".join(tokens[i] for i in ids)

    async def _tokenize(self, request):
        if self.tokenizing != 200:
            return _error(self.tokenizing, "not now")
        body = await request.json()
        text = self._render(body) if "messages" in body else body["prompt"]
        ids = [self._ids.setdefault(token, len(self._ids)) for token in TOKEN.findall(text)]
        return web.json_response({"tokens": ids, "count": len(ids), "max_model_len": self.context})

    async def _detokenize(self, request):
        return web.json_response({"prompt": self._decode((await request.json())["tokens"])})

    async def _generate(self, request):
        body = await request.json()
        if isinstance(body.get("prompt"), list):
            body["prompt"] = self._decode(body["prompt"])
        self.requests.append(body)
        if body.get("model") not in (self.name, *self.others):
            return _error(404, f"The model `{body.get('model')}` does not exist.")
        if self.raw and (response := self.raw(body)) is not None:
            return response
        if self.fault == "error":
            return _error(500, "scripted failure")
        chat = "chat" in request.path
        if not (chat or isinstance(body.get("prompt"), str)):
            return _error(400, "A prompt is required.")
        used = len(TOKEN.findall(self._render(body) if chat else body["prompt"]))
        asked = body.get("max_completion_tokens") or body.get("max_tokens") or (0 if chat else 16)
        if used + (asked or 1) > self.context:
            return _error(400, f"This model's maximum context length is {self.context} tokens.")
        self.active += 1
        self.peak = max(self.peak, self.active)
        try:
            while self.fault == "stall":
                await asyncio.sleep(0.02)
            return await self._answer(request, body, chat, used, asked or self.context - used)
        except asyncio.CancelledError, ConnectionError:
            self.cancelled += 1
            raise asyncio.CancelledError from None
        finally:
            self.active -= 1

    async def _answer(self, request, body, chat, used, limit):
        text = self.reply
        if callable(text):
            text = await self._loop.run_in_executor(self._replies, text, body)
        parts = [("content", text)]
        if chat and self.reasoning and "</think>" in text:
            thinking, _, text = text.removeprefix("<think>").partition("</think>")
            parts = [(self.reasoning, thinking), ("content", text)]
        called = json.loads(text) if body.get("tools") and text.startswith('{"name"') else None
        if called:
            parts = [("arguments", json.dumps(called["arguments"]))]
        tokens = [(field, token) for field, part in parts for token in TOKEN.findall(part)]
        reason, tokens = "length" if len(tokens) > limit else "stop", tokens[:limit]
        count = len(tokens)
        usage = {"prompt_tokens": used, "completion_tokens": count, "total_tokens": used + count}
        head = {"id": f"scripted-{len(self.requests)}", "created": 0, "model": body["model"]}
        streamed = bool(body.get("stream"))
        kind = ("chat.completion" + ".chunk" * streamed) if chat else "text_completion"

        def event(fields, reason=None):
            if called:
                first = {"id": "call_1", "type": "function"} if "role" in fields else {}
                name = {"name": called["name"]} if first else {}
                call = first | {"function": name | {"arguments": fields.pop("arguments", "")}}
                fields["tool_calls"], reason = [call | {"index": 0}], reason and "tool_calls"
            said = {"delta" if streamed else "message": fields}
            said = said if chat else {"text": fields.get("content", "")}
            choice = {"index": 0, "finish_reason": reason} | said
            if body.get("logprobs") and chat and fields.get("content"):
                choice["logprobs"] = {"content": [{"token": "", "logprob": self.logprob}]}
            return head | {"object": kind, "choices": [choice]}

        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})

        async def send(data):
            if streamed:
                await response.prepare(request)
                await response.write(f"data: {json.dumps(data)}\n\n".encode())

        await send(event({"role": "assistant", "content": ""}))
        for sent, (field, token) in enumerate(tokens):
            await asyncio.sleep(self.delay)
            while self.fault == "stall":
                await asyncio.sleep(0.02)
            if self.fault == "midstream" and sent >= count // 2:
                request.transport.close()
                return response
            await send(event({field: token}))
        if not streamed:
            whole = {name: "".join(t for f, t in tokens if f == name) for name, _ in parts}
            reply = event({"role": "assistant"} | whole, reason)
            return web.json_response(reply | {"usage": usage})
        await send(event({}, reason))
        if (body.get("stream_options") or {}).get("include_usage"):
            await send(event({}) | {"choices": [], "usage": usage})
        await response.write_eof(b"data: [DONE]\n\n")
        return response


def _error(status, message):
    error = {"message": message, "type": "ScriptedError", "param": None, "code": status}
    return web.json_response({"error": error}, status=status)


def main():
    parser = argparse.ArgumentParser(description="A scripted model server on loopback.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--reply", default=ANSWER)
    parser.add_argument("--delay", type=float, default=0.0, help="seconds before each token")
    with ScriptedModel(**vars(parser.parse_args())) as model:
        print(model.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
