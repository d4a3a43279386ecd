import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from rotmem.grading import Grader, Slow, check

ENDLESS = "9^{9^{9^{9}}} + 1"


def workers(parent):
    found = set()
    for child in parent.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "rotmem.grading.symbolic" in child.cmdline():
                found.add(child)
    return found


def ends(process):
    deadline = time.monotonic() + 5
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    return True


def python(code):
    return [sys.executable, "-c", code]


def test_plain_numbers_need_neither_sympy_nor_a_worker():
    code = (
        "import sys, psutil; from rotmem.grading import Grader; g = Grader(5)\n"
        "assert g.equal('1/2', '0.5') and g.equal('3', '4') is False\n"
        "assert 'sympy' not in sys.modules and not psutil.Process().children()"
    )
    subprocess.run(python(code), check=True)


def test_a_timeout_is_unverified_and_the_worker_is_replaced():
    others = workers(psutil.Process())
    with closing(Grader(1)) as grader:
        assert grader.grade("7", rf"\boxed{{{ENDLESS}}}") == "unverified"
        assert grader.hurried.equal("7", ENDLESS) is None  # it is not tried twice
        assert grader.equal("2x", "x + x")
        ours = workers(psutil.Process()) - others
    assert len(ours) == 2 and all(map(ends, ours))


def test_a_slow_comparison_keeps_no_other_waiting():
    with closing(Grader(60)) as grader, ThreadPoolExecutor(4) as pool:
        slow = [pool.submit(grader.equal, f"{n}", ENDLESS) for n in range(4)]
        assert grader.equal("2x", "x + x") and not any(one.done() for one in slow)
        with pytest.raises(Slow):
            grader.hurried.equal("8", ENDLESS)
        time.sleep(0.5)
        grader.close()


def test_threads_get_their_own_replies(grader):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda n: grader.equal("4x", f"x + {n}x"), range(8)))
    assert replies == [n == 3 for n in range(8)]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it ends at its time limit")
def test_a_busy_worker_ends_when_its_parent_is_killed():
    code = (
        "from rotmem.grading import Grader; g = Grader(60); g.equal('2x', 'x + x')\n"
        f"print(flush=True); g.equal('7', {ENDLESS!r})"
    )
    with subprocess.Popen(python(code), stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        both = workers(psutil.Process(parent.pid))
        time.sleep(0.5)
        parent.kill()
    assert len(both) == 2 and all(map(ends, both))


@pytest.mark.parametrize(("status", "verdict"), [(0, "right"), (1, "wrong"), (2, "unverified")])
def test_the_checkers_exit_status_is_the_verdict(status, verdict):
    assert check(["sh", "-c", f"exit {status}"], 10, {"problem": "p" * 500_000}) == verdict


def test_the_checker_gets_json_on_standard_input():
    expected = {"problem": "wie groß?", "output": "$(exit 3)\n\0", "answer": None}
    code = f"import json, sys; sys.exit(json.load(sys.stdin) != {expected!a})"
    assert check(python(code), 10, expected) == "right"


def test_a_missing_checker_is_logged_without_the_problem(tmp_path, caplog):
    assert check([str(tmp_path / "absent")], 1, {"problem": "private words"}) == "unverified"
    assert "grading.checker" in caplog.text
    assert "private words" not in caplog.text


def test_a_slow_checker_is_killed_with_its_children(tmp_path):
    pid = tmp_path / "pid"
    command = ["sh", "-c", 'sleep 60 & echo $! > "$0"; wait', str(pid)]
    assert check(command, 1, {}) == "unverified"
    with suppress(psutil.NoSuchProcess):
        assert ends(psutil.Process(int(pid.read_text())))
