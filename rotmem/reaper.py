"""Runs a command and ends its whole process group when the command or the daemon ends.

A daemon that is killed with SIGKILL cannot clean up, yet Postgres must stop, and vLLM's engine
processes, which hold the GPU, outlive their parent. Start `command(...)` as a group leader.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_SECONDS = 5


def command(kept: list[str], stop: int = signal.SIGTERM, grace: int = GRACE_SECONDS) -> list[str]:
    """`stop` is the signal that asks `kept` to end, and `grace` the seconds that it gets."""
    return [sys.executable, "-IS", __file__, str(os.getpid()), str(int(stop)), str(grace), *kept]


def keep(daemon: int, stop: int, grace: int, kept: list[str]) -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    try:
        child = subprocess.Popen(kept)
        while os.getppid() == daemon and child.poll() is None and not stopping.is_set():
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.2)
        child.send_signal(stop)
        print(f"The process ended with status {child.wait(grace)}", flush=True)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    keep(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
