"""The processes that compare formulas. They are apart as sympy can hang where no signal lands.

One process imports sympy and forks the workers, so a new one takes milliseconds.
"""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

log = logging.getLogger(__name__)

START_SECONDS = 120
"""Importing sympy on a busy machine is slow, and is not charged to the first comparison."""
QUICK_SECONDS = 0.25  # a comparison that takes longer gives way to all other work
MAX_WORKERS = 32
MAX_IDLE = 2
MAX_KNOWN = 50_000

_REPLIES = {b"y": True, b"n": False, b"?": None}


class Slow(Exception):
    """A comparison that its caller had no time for. After `finish`, it takes none."""

    def __init__(self, finish: Callable[[], object]) -> None:
        self.finish = finish


def patiently[**P, T](work: Callable[P, T]) -> Callable[P, T]:
    """For a transaction that compares in a hurry: it is begun again after each slow comparison."""

    @wraps(work)
    def again(*arguments: P.args, **named: P.kwargs) -> T:
        while True:
            try:
                return work(*arguments, **named)
            except Slow as slow:
                slow.finish()

    return again


class _Worker(NamedTuple):
    line: socket.socket
    pid: int


class Workers:
    """Each pair is compared once, even one that times out."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._starting, self._lock = threading.Lock(), threading.Lock()
        self._turns = threading.Semaphore(MAX_WORKERS)
        self._idle: list[_Worker] = []
        self._known: OrderedDict[bytes, bool | type[Slow] | None] = OrderedDict()
        self._parent: tuple[subprocess.Popen[bytes], socket.socket, int] | None = None

    def equal(self, gold: str, answer: str, hurried: bool = False) -> bool | None:
        request = json.dumps([gold, answer]).encode() + b"\n"
        key = sha256(request).digest()
        found = self._known.get(key, Slow)
        futile = hurried and (key in self._known or not self._parent)
        if found is Slow and not futile and self._turns.acquire(blocking=not hurried):
            try:
                found = self._compare(request, hurried)
            finally:
                self._turns.release()
            with self._lock:
                if found is not Slow or key not in self._known:
                    self._known[key] = found
                if len(self._known) > MAX_KNOWN:
                    self._known.popitem(last=False)
        if isinstance(found, type):
            raise Slow(lambda: self.equal(gold, answer))
        return found

    def start(self) -> None:
        with self._starting, suppress(OSError):
            self._running()

    def close(self) -> None:
        with self._starting:
            self._stop()

    def _compare(self, request: bytes, hurried: bool) -> bool | type[Slow] | None:
        try:
            worker, reusable = self._given(request), False
            try:
                reply = _read(worker.line, min(QUICK_SECONDS, self._seconds))
                reusable = len(self._idle) < MAX_IDLE
            except TimeoutError:
                if hurried:
                    return Slow
                os.setpriority(os.PRIO_PROCESS, worker.pid, 19)
                reply = _read(worker.line, max(0.001, self._seconds - QUICK_SECONDS))
            finally:
                if reusable:
                    self._idle.append(worker)
                else:
                    with suppress(OSError), worker.line:
                        os.kill(worker.pid, signal.SIGKILL)
        except OSError as error:
            log.warning("two answers were not compared: %s", error)
            return None
        return _REPLIES[reply]

    def _given(self, request: bytes) -> _Worker:
        with suppress(IndexError, OSError):  # none is idle, or it has been killed
            worker = self._idle.pop()
            worker.line.sendall(request)
            return worker
        worker = self._fork()
        worker.line.sendall(request)
        return worker

    def _fork(self) -> _Worker:
        ours, theirs = socket.socketpair()
        with self._starting, theirs:
            socket.send_fds(self._running(), [b"+"], [theirs.fileno()])
        return _Worker(ours, int(_read(ours, START_SECONDS, 20)))

    def _running(self) -> socket.socket:
        if self._parent and self._parent[0].poll() is None:
            return self._parent[1]
        self._stop()
        (ours, theirs), (lifeline, held) = socket.socketpair(), os.pipe()
        try:
            with theirs:
                process = subprocess.Popen(
                    [
                        sys.executable,
                        "-m",
                        "rotmem.grading.symbolic",
                        f"{lifeline}",
                        f"{self._seconds}",
                    ],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=[lifeline],
                    start_new_session=True,
                    # `-m` imports from the working directory: let that be the one that holds us.
                    cwd=Path(__file__).parents[2],
                )
            _read(ours, START_SECONDS)
        except OSError:
            os.close(held)
            raise
        finally:
            os.close(lifeline)
        self._parent = process, ours, held
        return ours

    def _stop(self) -> None:
        parent, self._parent, idle, self._idle = self._parent, None, self._idle, []
        for worker in idle:
            worker.line.close()
        if parent:
            process, line, held = parent
            with suppress(OSError), line:
                os.killpg(process.pid, signal.SIGKILL)
            os.close(held)
            process.wait()


def _read(line: socket.socket, seconds: float, count: int = 1) -> bytes:
    line.settimeout(seconds)
    try:
        reply = line.recv(count)
    except TimeoutError:
        raise TimeoutError("it took too long; raise grading.seconds to wait longer") from None
    if not reply:
        raise ChildProcessError("the grading worker ended; the next comparison starts another")
    return reply
