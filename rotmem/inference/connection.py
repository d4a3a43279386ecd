"""HTTP to one model server, with every network fault turned into ModelDown.

Every token of every stream passes through here, and aiohttp spends less CPU on one than httpx.
"""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from ipaddress import ip_address
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from rotmem.errors import BadInput, ModelDown, RotmemError, ServerReply
from rotmem.inference.wire import faults

CONNECT_SECONDS = 10
IDLE_SECONDS = 3  # vLLM drops a connection after 5 idle seconds; a request must not race with that
_MORE_THAN_KEEP_ALIVE = re.compile(rb"^[ \t]*[^:\s]", re.M)


class Connection:
    def __init__(self, url: str, api_key: str, stall_seconds: float, remedy: str) -> None:
        try:
            given = URL(url)
            base = given.with_path(given.path.rstrip("/") or "/v1")
            self.address = str(base.with_user(None))
        except ValueError:
            raise BadInput("Bad setting model.url: write it as http://HOST:PORT/v1.") from None
        self._base = str(base.with_user(None) if api_key else base)
        self._query, self._key = given.query, api_key.strip()
        self._headers = {"Authorization": f"Bearer {self._key}"} if api_key else {}
        self._proxy = _proxy(base)
        self._stall_seconds = stall_seconds
        self._remedy = remedy
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    @asynccontextmanager
    async def open(
        self,
        path: str,
        body: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Leaving before the reply ends closes the socket, which ends the generation."""
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=self._stall_seconds),
            headers=self._headers,
        )
        method = "GET" if body is None else "POST"
        # A base URL need not end in /v1. The routes that are not OpenAI's lie above it.
        start = self._base if path.startswith("/v1/") else self._base.removesuffix("/v1")
        send = partial(
            self._session.request,
            method,
            start + path.removeprefix("/v1"),
            params=self._query,
            json=body,
            headers=headers,
            proxy=self._proxy,
        )
        try:
            async with asyncio.timeout(self._stall_seconds):
                try:
                    reply = await send()
                except aiohttp.ServerDisconnectedError, aiohttp.ClientOSError:
                    # On a busy machine the server can close an idle connection as it is reused.
                    reply = await send()
        except (aiohttp.ClientError, OSError) as error:
            raise self._down(error, "cannot be reached") from None
        async with reply:
            yield reply

    async def chunks(self, reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        heard = time.monotonic()
        try:
            while chunk := await reply.content.readany():
                alive = _MORE_THAN_KEEP_ALIVE.search(chunk)
                if not alive and time.monotonic() > heard + self._stall_seconds:
                    raise TimeoutError
                yield chunk
                heard = time.monotonic() if alive else heard
        except (aiohttp.ClientError, OSError) as error:
            raise self._down(error, "broke off in mid-answer") from None

    async def read(self, reply: aiohttp.ClientResponse) -> bytes:
        return b"".join([chunk async for chunk in self.chunks(reply)])

    async def failure(self, reply: aiohttp.ClientResponse) -> RotmemError:
        body = await self.read(reply)
        body = body.replace(self._key.encode(), b"...") if len(self._key) > 8 else body
        kind = reply.headers.get("Content-Type", "application/json")
        return faults.failure(
            ServerReply(reply.status, body, kind, faults.passed_on(reply.headers))
        )

    def _down(self, error: Exception, what: str) -> ModelDown:
        if isinstance(error, aiohttp.ClientSSLError):
            return ModelDown(
                f"TLS to the model server at {self.address} failed: check the scheme of "
                "model.url, or name its certificate authority in SSL_CERT_FILE."
            )
        if isinstance(error, TimeoutError) and type(error) is not aiohttp.ConnectionTimeoutError:
            return ModelDown(
                f"The model server at {self.address} sent nothing for {self._stall_seconds:g} s: "
                "restart it, or raise model.stall_seconds."
            )
        return ModelDown(f"The model server at {self.address} {what}: {self._remedy}.")


def _proxy(url: URL) -> str | None:
    """The environment's proxy, unless the server is on this machine."""
    host = url.host or ""
    local = host == "localhost" or host.endswith(".localhost")
    with suppress(ValueError):
        local = ip_address(host).is_loopback or ip_address(host).is_unspecified
    return None if local or proxy_bypass(host) else getproxies().get(url.scheme)
