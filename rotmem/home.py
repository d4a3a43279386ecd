"""The home folder, and how a running daemon is found there."""

import fcntl
import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from platformdirs import user_data_path

from rotmem.errors import RotmemError


@dataclass(frozen=True)
class Address:
    url: str
    key: str = field(repr=False)


class Home:
    def __init__(self, path: Path | None = None) -> None:
        chosen = path or Path(os.environ.get("ROTMEM_HOME") or user_data_path("rotmem"))
        self.path = chosen.expanduser().absolute()
        self.logs = self.path / "logs"
        self.postgres = self.path / "postgres"
        self._lock = self.path / "daemon.lock"
        self._address = self.path / "daemon.json"

    def config(self, given: Path | None = None) -> Path | None:
        own = self.path / "config.toml"
        return given or (own if own.exists() else None)

    def create(self) -> None:
        try:
            for folder in (self.path, self.logs):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise RotmemError(
                f"Cannot create {self.path}: {error.strerror}. Set ROTMEM_HOME to another folder."
            ) from None

    def own_key(self) -> str:
        """The key that is used when the settings give none."""
        path = self.path / "api_key"
        if not path.exists():
            write_private(path, secrets.token_urlsafe(32))
        return path.read_text("utf-8").strip()

    @contextmanager
    def occupy(self) -> Iterator[None]:
        """The kernel lets go of this lock however the daemon ends, so it is never stale."""
        self.create()
        with self._lock.open("a") as lock:
            for _ in range(10):  # `occupant` holds it for an instant
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    time.sleep(0.02)
            else:
                raise RotmemError(f"rotmem already runs in {self.path}: `rotmem down` stops it.")
            self._address.unlink(missing_ok=True)
            lock.truncate(0)
            print(os.getpid(), file=lock, flush=True)
            try:
                yield
            finally:
                self._address.unlink(missing_ok=True)

    def occupant(self) -> int | None:
        """The daemon's process id, from the moment that it starts."""
        try:
            with self._lock.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(self._lock.read_text("utf-8") or 0) or None
        except FileNotFoundError, NotADirectoryError:
            pass
        except OSError as error:
            raise RotmemError(
                f"Cannot read {self.path}: {error.strerror}. Be its owner, or set ROTMEM_HOME."
            ) from None
        return None

    def announce(self, address: Address) -> None:
        write_private(self._address, json.dumps(asdict(address)))

    def address(self) -> Address | None:
        try:
            return Address(**json.loads(self._address.read_bytes())) if self.occupant() else None
        except FileNotFoundError:
            return None


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and readable by its owner only."""
    draft = path.with_suffix(".new")
    with open(draft, "w", encoding="utf-8", opener=lambda p, f: os.open(p, f, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave an empty key
    draft.replace(path)
