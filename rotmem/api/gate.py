"""What every request passes first: its key, and the limit on its size. It needs no database.

A browser holds a session token in place of the key, and sends it as a bearer token too. It is
never a cookie, because a browser would send that to every other port of the host.
"""

import re
import secrets
import time
from dataclasses import dataclass
from hashlib import sha256

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rotmem.api import failures
from rotmem.app import App
from rotmem.domain import MAX_REQUEST_BYTES
from rotmem.errors import Forbidden, RotmemError, TooLarge, Unauthorized

TICKET_SECONDS = 120
SESSION_SECONDS = 12 * 3600

OPEN_PATHS = re.compile(r"/health|/dashboard/sign-in|/dashboard/static/[\w.]+")
PAGE_PATHS = re.compile(r"/|/docs|/dashboard/(show|list)/[^/]+")
SESSION_PATHS = re.compile(
    PAGE_PATHS.pattern + r"|/dashboard/(sign-out|forget/[^/]+)|/openapi\.json"
    r"|/v1/solve|/v1/solves/[^/]+/feedback"
)
FRAME_PATH = "/dashboard/frame"

BROWSER_RULES = Headers(
    {
        "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
        "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'",
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
).raw


@dataclass(frozen=True)
class Grant:
    namespace: str | None = None
    """The only one that it may use; None for the owner."""
    solves_only: bool = False
    name: str = "owner"
    """Tells keys apart, and does not give one away."""


class Tokens:
    """Secrets that stand for a grant for a while. One made for a host works at no other."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._live: dict[tuple[bytes, str], tuple[float, Grant]] = {}

    def issue(self, grant: Grant, host: str = "") -> str:
        now, token = time.time(), secrets.token_urlsafe(32)
        while self._live and self._live[oldest := next(iter(self._live))][0] <= now:
            del self._live[oldest]
        self._live[_digest(token), host] = now + self._seconds, grant
        return token

    def find(self, token: str, host: str = "") -> Grant | None:
        until, grant = self._live.get((_digest(token), host), (0, None))
        return grant if time.time() < until else None

    def spend(self, token: str, host: str = "") -> Grant | None:
        grant = self.find(token, host)
        self._live.pop((_digest(token), host), None)
        return grant


class Gate:
    def __init__(self, app: ASGIApp, rotmem: App) -> None:
        self._inner = app
        self.tickets, self.sessions = Tokens(TICKET_SECONDS), Tokens(SESSION_SECONDS)
        # Looked up by digest, so that the time taken says nothing of a key.
        self._grants = {_digest(rotmem.key): Grant()} | {
            _digest(key.key): Grant(
                key.namespace, key.scope == "solve", _digest(f"name {key.key}").hex()
            )
            for key in rotmem.settings.server.keys
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, received = Headers(scope=scope), 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received)
            return message

        async def ruled(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *BROWSER_RULES]
            await send(message)

        scope["gate"] = self
        try:
            if _is_navigation(scope, headers):
                scope["path"] = FRAME_PATH  # it is empty, and its script fetches the page
            elif not OPEN_PATHS.fullmatch(scope["path"]):
                scope["grant"] = self._grant(scope["path"], headers)
            _check_size(int(headers.get("content-length", 0)))
        except RotmemError as error:
            return await failures.response(error)(scope, receive, ruled)
        await self._inner(scope, counted, ruled)

    def _grant(self, path: str, headers: Headers) -> Grant:
        token = bearer(headers)
        if grant := self._grants.get(_digest(token)):
            return grant
        if grant := self.sessions.find(token, headers.get("host", "")):
            require_same_origin(headers)
            if not SESSION_PATHS.fullmatch(path):
                raise Forbidden("A dashboard session cannot do this: send a key.")
            return grant
        raise Unauthorized(
            "The key is missing or wrong: send `Authorization: Bearer KEY` with server.api_key, "
            "or with the content of the file api_key in the home folder."
        )


def bearer(headers: Headers) -> str:
    """Anthropic's clients send the key in a header of its own."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else headers.get("x-api-key", "")


def require_same_origin(headers: Headers) -> None:
    """Sec-Fetch-Site goes first, as a proxy may change Host. Browsers omit it on plain HTTP."""
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site:
        same = site == "same-origin"
    else:
        same = origin is None or origin.partition("://")[2] == headers.get("host")
    if not same:
        raise Forbidden("This request comes from another origin: use the dashboard's own page.")


def _is_navigation(scope: Scope, headers: Headers) -> bool:
    """Following a link, a browser cannot send its token."""
    return (
        scope["method"] == "GET"
        and "authorization" not in headers
        and "text/html" in headers.get("accept", "")
        and PAGE_PATHS.fullmatch(scope["path"]) is not None
    )


def _digest(key: str) -> bytes:
    return sha256(key.encode(errors="surrogatepass")).digest()


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise TooLarge(f"The request is over {MAX_REQUEST_BYTES >> 20} MiB: send it in parts.")
