"""Whether a solve is right: by an expected answer, the user's checker, or later feedback."""

from rotmem.domain import Basis, Solve, Verdict
from rotmem.errors import BadInput, NotFound
from rotmem.grading import Grader, check, patiently
from rotmem.memory import evidence
from rotmem.memory.base import Memory
from rotmem.solving.request import Request
from rotmem.store import solves, traces
from rotmem.store.database import Session
from rotmem.store.rows import Json, StoredSolve

Judged = tuple[Verdict, Basis | None]
UNVERIFIED: Judged = "unverified", None


def judge(
    memory: Memory, namespace: str, request: Request, solve: Solve, vetted: Verdict | None
) -> Judged:
    """`vetted` is what the checker has said of this reply already."""
    if request.answer:
        verdict = _grade(memory.grader, request.answer, request.problem, solve.reply, solve.finish)
        if verdict != "unverified":
            return verdict, "expected"
    if is_for_checker(memory, namespace, request, solve) and (vetted or request.waits):
        verdict = vetted or checked(memory, namespace, request, solve)
        if verdict != "unverified":
            return verdict, "checker"
    return UNVERIFIED


def is_for_checker(memory: Memory, namespace: str, request: Request, solve: Solve) -> bool:
    has_one = bool(memory.settings.grading.checker_of(namespace))
    return has_one and request.use.is_checked and solve.finish == "stop"


def checked(memory: Memory, namespace: str, request: Request, solve: Solve) -> Verdict:
    settings = memory.settings.grading
    facts = {"problem": request.problem, "output": solve.reply, "answer": solve.answer}
    metadata = request.sampling.options.get("metadata")
    around = {"context": request.instructions, "metadata": metadata, "namespace": namespace}
    return check(settings.checker_of(namespace), settings.checker_seconds, facts | around)


def check_late(memory: Memory, namespace: str, request: Request, solve: Solve) -> None:
    """Feedback that came meanwhile stands."""
    if (verdict := checked(memory, namespace, request, solve)) != "unverified":
        _settle_unless_judged(memory, namespace, solve.id, verdict)


@patiently
def _settle_unless_judged(memory: Memory, namespace: str, id: str, verdict: Verdict) -> None:
    with memory.database.change(namespace) as session:
        if not any(stored.strong for stored in solves.get(session, [id])):
            _settle(memory, session, id, verdict=verdict, basis="checker")


def _settle(memory: Memory, session: Session, id: str, **values: object) -> None:
    if solve := solves.update(session, id, **values):
        evidence.note(session, solve)
        if solve.verdict != "right":
            traces.erase(session, [trace.id for trace in traces.of_solves(session, [id])])
        evidence.reconcile(memory.grader.hurried, session, evidence.keys_of(solve))


@patiently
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
        _settle(memory, session, id, verdict=verdict, basis=basis, expected=expected)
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
        graded = _grade(memory.grader.hurried, expected, solve.problem, text, solve.finish)
    if right is None:
        return graded, expected
    verdict: Verdict = "right" if right else "wrong"
    # An earlier expected answer that this verdict overrules was itself a mistake.
    return verdict, expected if answer or graded in (verdict, "unverified") else None


def _grade(grader: Grader, expected: str, problem: str, text: str, finish: str) -> Verdict:
    return grader.grade(expected, text, problem) if finish == "stop" else "wrong"
