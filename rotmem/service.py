"""The daemon as a service of its user: a systemd unit, or a launchd agent on macOS."""

import os
import plistlib
import re
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from math import ceil
from pathlib import Path

from platformdirs import user_config_path

from rotmem.errors import RotmemError
from rotmem.home import Home, write_private

CLOSING_SECONDS = 90  # after the drain: for the job under way, the model and Postgres
RESTART_SECONDS = 5
# A service gets none of the shell's environment, and these decide what the daemon does.
CARRIED = re.compile(
    r"ROTMEM_\w+__\w+|PATH|CUDA_VISIBLE_DEVICES|HF_(HOME|HUB_CACHE|ENDPOINT)"
    r"|SSL_CERT_(FILE|DIR)|REQUESTS_CA_BUNDLE|(?i:(https?|all|no)_proxy)"
)


class Service(ABC):
    path: Path

    def __init__(self, home: Home) -> None:
        self._home = home

    def describe(self, config: Path | None, drain_seconds: float) -> str:
        """The text of its file."""
        command = [sys.executable, "-Pm", "rotmem", "serve"]
        command += ["--config", str(config.absolute())] if config else []
        environment = {k: v for k, v in sorted(os.environ.items()) if CARRIED.fullmatch(k)}
        environment["ROTMEM_HOME"] = str(self._home.path)
        return self._text(command, environment, ceil(drain_seconds) + CLOSING_SECONDS)

    def install(self, text: str) -> None:
        """Starts it, or restarts it. If that fails, its file is left as it was."""
        before = self.path.read_text("utf-8") if self.path.exists() else None
        if before is not None:
            self._stop()
        if self._home.occupant():
            raise RotmemError("A daemon is running by itself: `rotmem down`, then install again.")
        self._home.create()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_private(self.path, text)  # its environment may hold keys
        except OSError as error:
            raise RotmemError(f"Cannot write {self.path} ({error.strerror}): mend that.") from None
        try:
            self._start()
        except RotmemError:
            if before is None:
                self.path.unlink()
            else:
                write_private(self.path, before)
            raise

    def uninstall(self) -> bool:
        """False when it was not installed."""
        if not self.path.exists():
            return False
        self._stop()
        self.path.unlink()
        return True

    @abstractmethod
    def _text(self, command: list[str], environment: dict[str, str], stop_seconds: int) -> str: ...

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _stop(self) -> None:
        """Returns once it has ended."""


class Systemd(Service):
    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self.path = user_config_path() / "systemd" / "user" / "rotmem.service"

    def _text(self, command: list[str], environment: dict[str, str], stop_seconds: int) -> str:
        # The colon turns off the expansion of $NAME.
        words = map(_quoted, [f":{command[0]}", *command[1:]])
        lines = [
            "[Unit]",
            "Description=rotmem, a memory for reasoning models",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            "Type=exec",
            f"ExecStart={' '.join(words)}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
            "Restart=on-failure",
            f"RestartSec={RESTART_SECONDS}",
            "# Only the daemon is asked to stop: running solves need Postgres and the model.",
            "KillMode=mixed",
            f"TimeoutStopSec={stop_seconds}",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"

    def _start(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", self.path.name)

    def _stop(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.path.name)


class Launchd(Service):
    LABEL = "local.rotmem"

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self.path = Path.home() / "Library" / "LaunchAgents" / f"{self.LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"

    def _text(self, command: list[str], environment: dict[str, str], stop_seconds: int) -> str:
        agent = {
            "Label": self.LABEL,
            # launchd would keep a second, unrotated copy of the log.
            "ProgramArguments": [*command, "--background"],
            "EnvironmentVariables": environment,
            "ProcessType": "Interactive",  # with none, launchd throttles its CPU and disk
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": RESTART_SECONDS,
            "ExitTimeOut": stop_seconds,
            "StandardErrorPath": str(self._home.logs / "start.log"),
        }
        return plistlib.dumps(agent).decode()

    def _start(self) -> None:
        _run("launchctl", "bootstrap", self._domain, str(self.path))

    def _stop(self) -> None:
        target = f"{self._domain}/{self.LABEL}"
        if _succeeds("launchctl", "print", target):
            _succeeds("launchctl", "bootout", target)  # it may return while the daemon drains
            deadline = time.monotonic() + plistlib.loads(self.path.read_bytes())["ExitTimeOut"]
            while _succeeds("launchctl", "print", target):
                if time.monotonic() > deadline + RESTART_SECONDS:
                    raise RotmemError(
                        f"The service did not stop: run `launchctl bootout {target}`."
                    )
                time.sleep(0.2)


def of_this_system(home: Home) -> Service:
    return Launchd(home) if sys.platform == "darwin" else Systemd(home)


def _quoted(word: str) -> str:
    """As systemd.syntax(7) reads it; % would start a specifier."""
    escaped = re.sub(r'[\\"\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'


def _run(*command: str) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except OSError as error:
        cause = error.strerror
    else:
        if not done.returncode:
            return
        cause = " ".join(done.stderr.split())
    raise RotmemError(
        f"`{' '.join(command)}` failed ({cause}): run this in a login session, "
        "or have your own supervisor run `rotmem serve`."
    )


def _succeeds(*command: str) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0
