"""The question inside a long note or table, which says more of the method than all the rest."""

import re
from collections.abc import Collection

LONG_CHARS = 1200
MIN_QUESTION_WORDS = 5
MAX_QUESTION_CHARS = 500
HEADER_LINES = 2


def focus(problem: str) -> str:
    """The whole problem, unless it is long or tabular and has a question that stands by itself."""
    lines = [line.strip() for line in problem.strip().splitlines() if line.strip()]
    if len(problem) <= LONG_CHARS and sum(map(_is_row, lines)) < 2:
        return problem
    ends = [*_sentences(lines[-1], last=True), *_sentences(lines[0], last=False)]
    ends = [end for end in ends if not _is_row(end) and len(end) <= MAX_QUESTION_CHARS]
    # An instruction such as "Calculate the dose" has no question mark, so it must be a line.
    asking = [end for end in ends if "?" in end or "？" in end]
    asking += [end for end in ends if end == lines[-1] and len(lines) > 1]
    return next((end for end in asking if len(end.split()) >= MIN_QUESTION_WORDS), problem)


def excerpt(problem: str, values: Collection[str]) -> str:
    """For an example: the question, a table's head, and the passages that hold these values."""
    question = focus(problem)
    if question == problem:
        return problem
    pieces = [
        piece
        for line in problem.replace(question, "").splitlines()
        for piece in ([line] if _is_row(line) else re.split(r"(?<=[.!?]) +", line))
    ]
    head = [piece for piece in pieces if _is_row(piece)][:HEADER_LINES]
    wanted = {value.lstrip("-").lower() for value in values}
    kept = [piece for piece in pieces if piece in head or any(_holds(piece, v) for v in wanted)]
    return "\n".join([*dict.fromkeys(kept), question])


def _holds(piece: str, value: str) -> bool:
    bare = re.sub(r"(?<=\d),(?=\d{3})", "", piece.lower())
    return bool(re.search(rf"(?<![\w.]){re.escape(value)}(?:\.?0+)?(?!\w|\.\d)", bare))


def _is_row(line: str) -> bool:
    return " | " in f" {line} " or "\t" in line


def _sentences(line: str, last: bool) -> list[str]:
    """The line, and then its question alone."""
    if last:
        return [line, *re.findall(r"[^.!?]+\?[^?]{0,80}$", line[-MAX_QUESTION_CHARS:])[:1]]
    return [line, *re.findall(r"^[^?]+\?", line[:MAX_QUESTION_CHARS])]
