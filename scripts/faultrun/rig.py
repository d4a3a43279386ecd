"""A daemon with its embedded Postgres and a scripted model, and the faults that befall them."""

import errno
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from random import Random
from typing import IO

import httpx
import psutil
import psycopg

from tests.running import Daemon, free_port

ROOT = Path(__file__).parents[2]
DISK_MIB = 512
STALL_SECONDS = 2
PATIENCE = 180
REPLY = (
    "First count the full crates: 5 * 8 = 40 items.\n"
    "Then add the loose ones: 40 + 2 = 42 items.\n"
    "The answer is \\boxed{42}."
)


class Failed(Exception):
    pass


def wait(condition: Callable[[], object], what: str, seconds: float = PATIENCE) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise Failed(f"waited {seconds} s for {what}")
        time.sleep(0.05)


@contextmanager
def small_disk(folder: Path) -> Iterator[bool]:
    """Whether `folder` is now a tmpfs of its own. No other disk is ever filled."""
    options = f"size={DISK_MIB}m,mode=0700"
    command = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]
    mounted = subprocess.run(command, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Rig:
    """It restarts a killed daemon or model server, as systemd would, and repairs nothing else."""

    def __init__(self, home: Path, output: IO, random: Random, **settings: object) -> None:
        self._output, self._random, self._port = output, random, free_port()
        self.daemon = Daemon(
            home,
            model__url=f"http://127.0.0.1:{self._port}/v1",
            model__stall_seconds=STALL_SECONDS,
            learning__interval_seconds=0.2,
            learning__agreement=True,
            learning__agreement_samples=1,
            learning__daily_tokens=10**9,
            grading__seconds=60,
        )
        self.daemon.set(**settings)
        self.daemon.key = self.daemon.env["ROTMEM_SERVER__API_KEY"] = os.urandom(16).hex()
        self._home = self.daemon.home
        self._started, self._descendants = [], set()

    def start(self) -> None:
        self._start_model()
        self._start_daemon()

    def stop(self) -> list[psutil.Process]:
        """Gives the processes that outlived the daemon, and ends them."""
        self._note_descendants()
        for process in reversed(self._started):
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE)
            process.kill()
        with suppress(Failed):
            wait(lambda: not self._survivors(), "children to end", 20)
        orphans = self._survivors()
        for process in orphans:
            with suppress(psutil.Error):
                process.kill()
        return orphans

    def connect(self) -> psycopg.Connection:
        sockets = (self._home.postgres / "data/postmaster.pid").read_text().splitlines()[4]
        return psycopg.connect(host=sockets, user="rotmem", dbname="postgres", autocommit=True)

    def control(self, **changes: object) -> None:
        httpx.post(f"http://127.0.0.1:{self._port}/control", json=changes, trust_env=False)

    # Each fault holds while its `with` block runs.

    @contextmanager
    def kill_daemon(self) -> Iterator[None]:
        self._note_descendants()
        self._server.kill()
        self._server.wait()
        yield
        self._start_daemon()

    @contextmanager
    def kill_postgres(self) -> Iterator[None]:
        self._postmaster().kill()
        yield

    @contextmanager
    def kill_postgres_backend(self) -> Iterator[None]:
        backends = [p for p in self._postmaster().children() if "rotmem" in _title(p)]
        self._random.choice(backends).kill()
        yield

    @contextmanager
    def kill_model(self) -> Iterator[None]:
        self._model.kill()
        self._model.wait()
        yield
        self._start_model()

    def stall_model(self) -> AbstractContextManager[None]:
        return self._misbehave("stall")

    def cut_model_stream(self) -> AbstractContextManager[None]:
        return self._misbehave("midstream")

    @contextmanager
    def fill_disk(self) -> Iterator[None]:
        self._note_descendants()
        filler = self._home.path / "filler"
        with filler.open("wb", buffering=0) as file:
            try:
                for _ in range(DISK_MIB + 1):
                    file.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
        if self._random.random() < 0.5:  # so that the write-ahead log needs room too
            with suppress(psycopg.Error, OSError, IndexError), self.connect() as connection:
                connection.execute("SELECT pg_switch_wal()")
        yield
        filler.unlink()

    @contextmanager
    def _misbehave(self, fault: str) -> Iterator[None]:
        self.control(fault=fault)
        yield
        self.control(fault=None)

    def _start_daemon(self) -> None:
        self._server = self._spawn("rotmem", "serve", stdout=self._output)
        wait(lambda: self._home.address() or self._server.poll() is not None, "the daemon")
        if self._server.poll() is not None:
            raise Failed(f"the daemon did not start (status {self._server.returncode})")

    def _start_model(self) -> None:
        options = ["--port", str(self._port), "--reply", REPLY, "--delay", "0.003"]
        self._model = self._spawn("tests.scripted", *options, stdout=subprocess.PIPE)
        self._model.stdout.readline()

    def _spawn(self, module: str, *arguments: str, stdout: IO | int) -> subprocess.Popen:
        process = subprocess.Popen(
            [sys.executable, "-m", module, *arguments],
            env=self.daemon.env,
            cwd=ROOT,
            stdout=stdout,
            stderr=self._output,
        )
        self._started.append(process)
        return process

    def _postmaster(self) -> psutil.Process:
        self._note_descendants()
        pid = int((self._home.postgres / "data/postmaster.pid").read_text().splitlines()[0])
        (process,) = [one for one in self._survivors() if one.pid == pid]
        return process

    def _note_descendants(self) -> None:
        """An orphan can no longer be found through its parent."""
        self._descendants.update(psutil.Process().children(recursive=True))

    def _survivors(self) -> list[psutil.Process]:
        return [process for process in self._descendants if _title(process)]


def _title(process: psutil.Process) -> str:
    """Empty for a process that has ended."""
    with suppress(psutil.Error):
        return " ".join(process.cmdline()) if process.is_running() else ""
    return ""
