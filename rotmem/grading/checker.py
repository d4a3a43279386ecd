"""The user's own checker: a command that judges an output by its exit status."""

import json
import logging
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress

from rotmem.domain import Verdict

log = logging.getLogger(__name__)


def check(command: Sequence[str], seconds: float, facts: Mapping[str, object]) -> Verdict:
    """Run `command` on the facts as JSON: 0 is right, 1 wrong, all else unverified."""
    request = json.dumps(facts)
    try:
        status = _run(command, seconds, request.encode() + b"\n")
    except subprocess.TimeoutExpired:
        log.warning("the checker ran past %g s: raise grading.checker_seconds", seconds)
    except (OSError, ValueError) as error:
        log.warning("the checker did not start (%s): correct grading.checker", error)
    else:
        if status in (0, 1):
            return "right" if status == 0 else "wrong"
        log.warning("the checker exited with %d: it must exit 0 (right) or 1 (wrong)", status)
    return "unverified"


def _run(command: Sequence[str], seconds: float, request: bytes) -> int:
    # A file, not a pipe, so that a checker which never reads cannot block us. What it prints is
    # dropped because it may quote the problem, which stays out of the log.
    with tempfile.TemporaryFile() as stdin:
        stdin.write(request)
        stdin.seek(0)
        process = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    try:
        return process.wait(seconds)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
