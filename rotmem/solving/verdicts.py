"""Whether a solve is right: by an expected answer, the user's checker, or later feedback."""

from rotmem.domain import Basis, Verdict
from rotmem.errors import BadInput, NotFound
from rotmem.grading import check
from rotmem.memory import evidence
from rotmem.memory.base import Memory
from rotmem.solving.request import Request
from rotmem.store import solves, traces
from rotmem.store.rows import Json, StoredSolve


def judge(
    memory: Memory,
    request: Request,
    text: str,
    answer: str | None,
    finish: str,
    vetted: tuple[Verdict, Basis | None] | None,
) -> tuple[Verdict, Basis | None]:
    """`vetted` is what the checker has said of this text already."""
    if request.answer:
        verdict = _grade(memory, request.answer, request.problem, text, finish)
        if verdict != "unverified":
            return verdict, "expected"
    if memory.settings.grading.checker and request.use.is_checked and finish == "stop":
        verdict = vetted[0] if vetted else checked(memory, request, text, answer)
        if verdict != "unverified":
            return verdict, "checker"
    return "unverified", None


def checked(memory: Memory, request: Request, text: str, answer: str | None) -> Verdict:
    settings = memory.settings.grading
    return check(settings.checker, settings.checker_seconds, request.problem, text, answer)


def feedback(
    memory: Memory, namespace: str, id: str, right: bool | None, answer: str | None
) -> Json:
    """The latest word counts. What it contradicts has left recall and replay when this returns."""
    if right is None and not answer:
        raise BadInput("Feedback needs a verdict or an answer: give --right, --wrong or --answer.")
    with memory.database.change(namespace) as session:
        solve = next(iter(solves.get(session, [id])), None)
        if solve is None:
            raise NotFound(f"There is no solve {id} in {namespace}: check the id and namespace.")
        verdict, expected = _reconsider(memory, solve, right, answer)
        basis = None if verdict == "unverified" else "feedback"
        solve = solves.update(session, id, verdict=verdict, basis=basis, expected=expected)
        assert solve is not None
        evidence.note(session, solve)
        if verdict != "right":
            traces.erase(session, [row.id for row in traces.of_solves(session, [id])])
        evidence.reconcile(memory.grader, session, evidence.keys_of(solve))
    return {"id": id, "verdict": verdict, "basis": basis}


def _reconsider(
    memory: Memory, solve: StoredSolve, right: bool | None, answer: str | None
) -> tuple[Verdict, str | None]:
    """The new verdict, and the answer that is now expected."""
    if right and solve.finish != "stop":
        raise BadInput("That output was cut off, so it cannot be right: solve it again.")
    if solve.problem is None:
        if right is None:
            raise BadInput("That solve kept no text to compare with: give --right or --wrong.")
        return ("right" if right else "wrong"), None
    expected = answer or solve.expected
    graded: Verdict = "unverified"
    if expected:
        text = solve.text or solve.answer or ""  # a replay of what was forgotten has no text
        graded = _grade(memory, expected, solve.problem, text, solve.finish)
    if right is None:
        return graded, expected
    verdict: Verdict = "right" if right else "wrong"
    # An earlier expected answer that this verdict overrules was itself a mistake.
    return verdict, expected if answer or graded in (verdict, "unverified") else None


def _grade(memory: Memory, expected: str, problem: str, text: str, finish: str) -> Verdict:
    return memory.grader.grade(expected, text, problem) if finish == "stop" else "wrong"
