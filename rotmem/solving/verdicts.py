"""Whether a solve is right: by an expected answer, the user's checker, or later feedback."""

import re

from rotmem import structured
from rotmem.domain import INGESTED, Basis, Solve, Verdict
from rotmem.errors import BadInput, NotFound
from rotmem.grading import Grader, check, patiently
from rotmem.memory import effects, evidence, scopes
from rotmem.memory.base import Memory
from rotmem.methods.sums import are_about, stated_numbers
from rotmem.solving import records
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
        if request.origin == "calibration" and _is_near(solve.answer or "", request.answer):
            return "right", "expected"
    if is_for_checker(memory, namespace, request, solve) and (vetted or request.waits):
        verdict = vetted or checked(memory, namespace, request, solve)
        if verdict != "unverified":
            return verdict, "checker"
    return UNVERIFIED


def _is_near(answer: str, expected: str) -> bool:
    """A draft has the examples' rounding and order. The other ways must not lose to it by those."""
    is_block = structured.unfenced(expected) and re.search("[A-Za-z]", expected)
    return not is_block and are_about(stated_numbers(answer), expected)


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
        if solve.way == INGESTED and not solve.answer:  # it has none that could be contradicted
            state = "retired" if solve.verdict == "wrong" else "active"
            traces.set_state(session, [solve.wording_of or ""], state)
        evidence.reconcile(memory.grader.hurried, session, evidence.keys_of(solve))


def feedback(
    memory: Memory, namespace: str, id: str, right: bool | None, answer: str | None, clear: bool
) -> Json:
    """The latest word counts. What it contradicts has left recall and replay when this returns."""
    if clear == (right is not None or bool(answer)):
        raise BadInput("Feedback needs --right, --wrong or --answer, or else --clear alone.")
    with memory.database.read(namespace) as session:
        solve = _judged(session, id)
    doubts = solve.basis is not None or not (right or (answer and answer == solve.answer))
    with effects.watched(memory, namespace, [id, solve.id], doubts) as changes:
        verdict, basis = _revise(memory, namespace, solve.id, right, answer)
    if verdict == "right" != solve.verdict and solve.text and solve.way != "replay":
        changes.append("It counts as evidence from now on.")
    return {"id": id, "verdict": verdict, "basis": basis, "changes": changes}


def _judged(session: Session, id: str) -> StoredSolve:
    """A verdict on a trace is one on its solve. An ingested trace is given a solve to bear it."""
    for trace in traces.get(session, [id]):
        id = trace.solve_id or f"s_{scopes.digest(trace.id)[:20]}"
        if not trace.solve_id:
            solves.add(session, records.of_trace(id, trace))
    for solve in solves.get(session, [id]):
        return solve
    raise NotFound(f"There is no solve {id} in {session.namespace}: check the id and namespace.")


@patiently
def _revise(
    memory: Memory, namespace: str, id: str, right: bool | None, answer: str | None
) -> Judged:
    with memory.database.change(namespace) as session:
        solve, cleared = _judged(session, id), right is None and not answer
        verdict, expected = UNVERIFIED if cleared else _reconsider(memory, solve, right, answer)
        basis: Basis | None = None if verdict == "unverified" else "feedback"
        _settle(memory, session, id, verdict=verdict, basis=basis, expected=expected)
    return verdict, basis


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
