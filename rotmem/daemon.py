"""Start order and shutdown."""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import uvicorn
import uvloop

from rotmem import logs
from rotmem.api import create_api
from rotmem.app import open_app
from rotmem.config import Settings
from rotmem.domain import Solve
from rotmem.home import Address, Home
from rotmem.jobs import Jobs
from rotmem.listening import bind

log = logging.getLogger(__name__)

THREADS = 256
YOUNG_OBJECTS = 20_000
# Behind an ingest, a recall waits this long for the interpreter, many times over.
SWITCH_SECONDS = 0.0005


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, home: Home, address: Address) -> None:
        super().__init__(config)
        self._home, self._address = home, address

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own raises the signal again afterwards, before the rest has been closed."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self.handle_exit)
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._home.announce(self._address)
        log.info("ready", extra={"url": self._address.url})


def serve(settings: Settings, home: Home, background: bool, reembed: bool) -> None:
    with home.occupy(), bind(settings.server.host, settings.server.port) as listener:
        logs.start(home.logs, settings.log.level, to_stderr=not background)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # until the server takes over
        sys.setswitchinterval(SWITCH_SECONDS)
        uvloop.run(_serve(settings, home, listener, reembed))
        log.info("stopped")


async def _serve(settings: Settings, home: Home, listener: socket.socket, reembed: bool) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    async with open_app(settings, home, reembed) as app:
        app.solver.observers.append(_log_solve)
        jobs = Jobs(app)
        config = uvicorn.Config(
            create_api(app, jobs),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_keep_alive=75,  # longer than clients keep a connection, or they race its close
            timeout_graceful_shutdown=round(settings.server.drain_seconds),
        )
        gc.freeze()  # or each full collection would walk all that the libraries hold
        gc.set_threshold(YOUNG_OBJECTS)
        stack = ExitStack()
        stack.enter_context(jobs.scheduled())
        try:
            await Server(config, home, Address(settings.server.url, app.key)).serve([listener])
        finally:
            await asyncio.to_thread(stack.close)  # a job may need the event loop to end


def _log_solve(namespace: str, solve: Solve) -> None:
    facts = {"id": solve.id, "way": solve.way, "verdict": solve.verdict, "finish": solve.finish}
    log.info("solved", extra={"namespace": namespace, **facts, **vars(solve.usage)})
