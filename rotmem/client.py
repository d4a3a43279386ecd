"""The Python client. The CLI uses it too, so it imports nothing heavy.

with Client.local() as memory:
    solve = memory.solve("What is 6 times 7?", answer="42")
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from inspect import getmembers, isclass
from pathlib import Path
from typing import Any, Self, get_args
from urllib.parse import quote, urlsplit

import httpx

from rotmem import errors
from rotmem.domain import Delta, Recall, Solve
from rotmem.errors import RotmemError
from rotmem.home import Home

Json = dict[str, Any]

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_ERRORS: dict[str, type[RotmemError]] = dict(getmembers(errors, isclass))


class NoDaemon(RotmemError):
    status = 503


class Client:
    """Safe to share between threads. Every failure is a RotmemError."""

    def __init__(self, url: str, key: str, namespace: str | None = None) -> None:
        self.url, self.key, self.namespace = url.rstrip("/"), key, namespace
        place = urlsplit(url)
        if place.scheme not in ("http", "https") or not (key.isascii() and key.isprintable()):
            raise RotmemError("Give a URL that starts with http:// or https://, and an ASCII key.")
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}".strip()},
            timeout=httpx.Timeout(None, connect=10),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=64),
            trust_env=place.hostname not in LOOPBACK,  # a proxy must not see the key
            verify=place.scheme == "https",  # loading certificates is a tenth of a CLI call
        )

    @classmethod
    def local(cls, namespace: str | None = None, config: Path | None = None) -> Self:
        """For the daemon of this home folder, or else the one that the settings name with a key."""
        home = Home()
        if address := home.address():
            return cls(address.url, address.key, namespace)
        from rotmem.config import load

        server = load(home.config(config)).server
        if not server.api_key:
            raise NoDaemon(f"No daemon is running in {home.path}: start it with `rotmem up`.")
        return cls(server.url, server.api_key, namespace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def status(self) -> Json:
        return dict(self.call("GET", "/v1/status"))

    def stats(self) -> Json:
        return dict(self.call("GET", "/v1/stats"))

    def ingest(
        self,
        rows: Iterable[Mapping[str, Any]],
        source: str = "api",
        trusted: bool = False,
        context: str | None = None,
    ) -> Json:
        body = {"traces": list(rows), "source": source, "trusted": trusted, "context": context}
        return dict(self.call("POST", "/v1/traces", body))

    def recall(self, problem: str, way: str = "auto", **options: Any) -> Recall:
        found = self.call("POST", "/v1/recall", {"problem": problem, "way": way, **options})
        return _made(Recall, found)

    def solve(
        self, problem: str, answer: str | None = None, way: str = "auto", **options: Any
    ) -> Solve:
        body = {"problem": problem, "answer": answer, "way": way, **options}
        return _made(Solve, self.call("POST", "/v1/solve", body))

    def stream(
        self, problem: str, answer: str | None = None, way: str = "auto", **options: Any
    ) -> Iterator[Delta | Solve]:
        """Deltas, then the Solve. Closing the iterator cancels the generation."""
        body = {"problem": problem, "answer": answer, "way": way, "stream": True, **options}
        for line in self.lines("POST", "/v1/solve", body):
            data = json.loads(line.removeprefix("data: "))
            if "error" in data:
                raise _error(data["error"])
            if data["event"] in ("delta", "solve"):
                yield _made(Delta, data) if data["event"] == "delta" else _made(Solve, data)

    def trial(self, problem: str, answer: str, way: str, **options: Any) -> Solve:
        """A solve that leaves memory as it is, and does not see the problem's own traces."""
        body = {"problem": problem, "answer": answer, "way": way, **options}
        return _made(Solve, self.call("POST", "/v1/trial", body))

    def feedback(
        self, id: str, right: bool | None = None, answer: str | None = None, clear: bool = False
    ) -> Json:
        path = f"/v1/solves/{quote(id, safe='')}/feedback"
        return dict(self.call("POST", path, {"right": right, "answer": answer, "clear": clear}))

    def list(self, kind: str, search: str = "", **filters: Any) -> Json:
        """A page of solves, traces, families or methods. Give its `next` as `after` for more."""
        given = {name: value for name, value in filters.items() if value}
        return dict(self.call("GET", f"/v1/list/{quote(kind, safe='')}", search=search, **given))

    def show(self, id: str) -> Json:
        return dict(self.call("GET", f"/v1/show/{quote(id, safe='')}"))

    def forget(
        self, id: str | None = None, source: str | None = None, members: bool = False
    ) -> Json:
        return dict(
            self.call("POST", "/v1/forget", {"id": id, "source": source, "members": members})
        )

    def grow(self) -> Json:
        return dict(self.call("POST", "/v1/grow"))

    def call(self, method: str, path: str, /, body: object = None, **params: Any) -> Any:
        """Any route of the API."""
        with self._request(method, path, body, params) as response:
            return json.loads(response.read())

    def lines(self, method: str, path: str, body: object = None) -> Iterator[str]:
        """A streamed reply's lines, less the empty ones."""
        with self._request(method, path, body, {}) as response:
            yield from filter(None, response.iter_lines())

    @contextmanager
    def _request(
        self, method: str, path: str, body: object, params: Json
    ) -> Iterator[httpx.Response]:
        content = None if body is None else json.dumps(body)  # escaped, so surrogates survive
        headers = {"Content-Type": "application/json"}
        params = ({"namespace": self.namespace} if self.namespace else {}) | params
        try:
            with self._http.stream(
                method, path, content=content, headers=headers, params=params or None
            ) as response:
                if response.status_code >= 300:
                    response.read()
                    raise self._refusal(response)
                yield response
        except httpx.ConnectError:
            raise NoDaemon(f"No daemon answers at {self.url}: start it with `rotmem up`.") from None
        except httpx.TransportError:
            raise NoDaemon(
                f"The daemon at {self.url} broke off: check `rotmem status`, then try again."
            ) from None

    def _refusal(self, response: httpx.Response) -> RotmemError:
        try:
            return _error(response.json()["error"])
        except ValueError, KeyError, TypeError:
            return NoDaemon(f"{self.url} answered {response.status_code}, and not as rotmem does.")


def _error(fault: Json) -> RotmemError:
    error = _ERRORS.get(fault["type"], RotmemError)(fault["message"])
    error.status = fault["code"]
    return error


def _made[T](kind: type[T], data: Json) -> T:
    """A newer daemon's other fields are ignored."""
    values = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name in data:
            value, inner = data[field.name], (field.type, *get_args(field.type))
            part = next((one for one in inner if isclass(one) and is_dataclass(one)), None)
            if isinstance(value, list):
                value = tuple(_made(part, one) if part else one for one in value)
            elif part and value is not None:
                value = _made(part, value)
            values[field.name] = value
    return kind(**values)
