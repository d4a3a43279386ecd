"""The worker's program: formulas compared with math-verify. Only the worker imports this."""

import fcntl
import json
import logging
import os
import re
import resource
import signal
import socket
import sys
from contextlib import suppress
from typing import Any

from latex2sympy2_extended import NormalizationConfig
from math_verify import LatexExtractionConfig, parse, verify
from sympy import Eq, Expr, Symbol

MEMORY_BYTES = 2 * 2**30

# Units are compared before this point; math-verify would drop them, and the m of "2m" with them.
_LATEX = LatexExtractionConfig(
    boxed_match_priority=0,
    normalization_config=NormalizationConfig(
        basic_latex=True,
        units=False,
        malformed_operators=True,
        nits=True,
        boxed="all",
        equations=False,
    ),
)
_DECIMAL = re.compile(r"(?<![\d.])(\d*)\.(\d+)")


def equal(gold: str, answer: str) -> bool | None:
    expected, given = _parse(gold), _parse(answer)
    if expected is None or given is None:
        return None
    # math-verify reads any equation as its right side, so "x + y = 5" would pass for 5.
    for one, other in ((expected, given), (given, expected)):
        if isinstance(one, Eq) and isinstance(other, Expr) and _is_constraint(one):
            return False
    if verify(
        expected, given, allow_set_relation_comp=True, timeout_seconds=None, raise_on_error=True
    ):
        return not _are_far_apart(expected, given)
    return None if _is_rounding(gold, given) or _is_rounding(answer, expected) else False


def _are_far_apart(one: Any, other: Any) -> bool:
    """math-verify takes any difference under 1e-15 for zero, however small the numbers are."""
    if not all(isinstance(side, Expr) and side.is_number for side in (one, other)):
        return False
    left, right = one.evalf(40), other.evalf(40)
    if not (left.is_Float and right.is_Float):
        return False
    return bool(abs(left - right) > abs(left) * 1e-30)


def _is_rounding(text: str, exact: Any) -> bool:
    """Only the problem can say whether 1.41 will do for the root of 2."""
    decimal = _DECIMAL.fullmatch(text.lstrip("-"))
    if not decimal or not isinstance(exact, Expr) or not exact.is_number:
        return False
    return abs(complex(exact) - float(text)) <= 0.5 * 10.0 ** -len(decimal[2])


def _is_constraint(equation: Any) -> bool:
    left = equation.lhs
    return bool(left.free_symbols) and not isinstance(left, Symbol) and not left.is_Function


def _parse(text: str) -> Any:
    # Decimals go in as fractions, because math-verify rounds them to six places.
    exact = _DECIMAL.sub(lambda m: rf"(\frac{{{int(m[1] + m[2])}}}{{{10 ** len(m[2])}}})", text)
    found = parse(
        rf"\boxed{{{exact}}}",
        [_LATEX],
        fallback_mode="no_fallback",
        extraction_mode="first_match",
        parsing_timeout=None,
    )
    return found[0] if found else None


def _end_with_parent(lifeline: int) -> None:
    """When the parent's end closes, Linux sends us all SIGIO, which is fatal even in C code."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def serve(lifeline: int, seconds: float) -> None:
    _end_with_parent(lifeline)
    logging.disable()
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    equal(r"\frac{x}{2} + 1", "0.5(x + 2)")  # The parser builds its tables on first use.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    orders = socket.socket(fileno=0)
    orders.send(b"!")
    while given := socket.recv_fds(orders, 1, 1)[1]:
        with socket.socket(fileno=given[0]) as line:
            if os.fork() == 0:
                try:
                    _work(line, seconds)
                finally:
                    os._exit(0)


def _work(line: socket.socket, seconds: float) -> None:
    line.send(b"%d" % os.getpid())
    for request in line.makefile("rb"):
        # Where SIGIO is not fatal (macOS), this alarm ends a comparison that nobody waits for.
        signal.setitimer(signal.ITIMER_REAL, seconds + 1)
        try:
            same = equal(*json.loads(request))
        except Exception:  # sympy raises every kind on input that it cannot handle
            same = None
        signal.setitimer(signal.ITIMER_REAL, 0)
        line.send({True: b"y", False: b"n", None: b"?"}[same])


if __name__ == "__main__":
    serve(int(sys.argv[1]), float(sys.argv[2]))
