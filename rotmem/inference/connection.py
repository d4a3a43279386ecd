"""HTTP to one model server, with every network fault turned into ModelDown.

Every token of every stream passes through here, and aiohttp spends less CPU on one than httpx.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from ipaddress import ip_address
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from rotmem.errors import BadInput, ModelDown

CONNECT_SECONDS = 10
IDLE_SECONDS = 3  # vLLM drops a connection after 5 idle seconds; a request must not race with that


class Connection:
    def __init__(self, url: str, api_key: str, stall_seconds: float, remedy: str) -> None:
        try:
            root = URL(url.rstrip("/").removesuffix("/v1"))
            self.address = f"{str(root.with_user(None)).rstrip('/')}/v1"
        except ValueError:
            raise BadInput("Bad setting model.url: write it as http://HOST:PORT/v1.") from None
        self._root = str(root.with_user(None) if api_key else root).rstrip("/")
        self._headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
        self._proxy = _proxy(root)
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
        send = partial(
            self._session.request,
            method,
            self._root + path,
            json=body,
            headers=headers,
            proxy=self._proxy,
        )
        try:
            async with asyncio.timeout(self._stall_seconds):
                try:
                    reply = await send()
                except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                    # On a busy machine the server can close an idle connection as it is reused.
                    reply = await send()
        except (aiohttp.ClientError, OSError) as error:
            raise self._down(error, "cannot be reached") from None
        async with reply:
            yield reply

    async def chunks(self, reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        try:
            while chunk := await reply.content.readany():
                yield chunk
        except (aiohttp.ClientError, OSError) as error:
            raise self._down(error, "broke off in mid-answer") from None

    async def read(self, reply: aiohttp.ClientResponse) -> bytes:
        return b"".join([chunk async for chunk in self.chunks(reply)])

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
