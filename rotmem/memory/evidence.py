"""Strong answers and rejections: where they come from, and what they take out of recall."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rotmem.domain import INGESTED
from rotmem.grading import Grader, Slow, stated_answer
from rotmem.memory import scopes
from rotmem.memory.base import Memory
from rotmem.store import answers, traces, work
from rotmem.store.database import Session
from rotmem.store.rows import Json, Stated, Statement, StoredSolve, Trace

MAX_DISPUTES = 200


def of_trace(trace: Trace) -> list[Statement]:
    """A learned trace states nothing of its own: its solve does."""
    if trace.evidence != "strong" or trace.solve_id:
        return []
    record = trace.received
    if not (answer := record.answer or stated_answer(record.worked)):
        return []
    said = _statement(trace.id, trace.scope, trace.problem, answer, True, repeatable=True)
    return [replace(said, of_trace=True)]


def of_solve(solve: StoredSolve) -> list[Statement]:
    """Only a stated answer is evidence, never one that was read from prose."""
    if solve.problem is None:
        return []
    # What speaks against a replay counts in its source's scope. It can only cause doubt there.
    replayed = solve.replayed_from is not None
    scope = solve.scope if solve.replayed_from is None else solve.replayed_from
    say = partial(_statement, solve.id, scope, solve.problem)
    own = solve.answer if replayed else stated_answer(solve.text or "")
    if solve.strong and solve.verdict == "right":
        answer = solve.expected or own
        # One approved reply may be a password or today's date. So may whatever a stranger asks.
        checked = bool(solve.expected or solve.basis == "checker")
        repeatable = checked and not scopes.is_anonymous(solve.scope)
        return [say(answer, True, repeatable)] if answer and not replayed else []
    found = [say(solve.expected, True)] if solve.expected else []
    own = own or (solve.answer if solve.way == INGESTED else None)  # as its trace was read
    if solve.strong and solve.finish == "stop" and own:
        found.append(say(own, False, replayed=replayed))
    return found


def note(session: Session, solve: StoredSolve) -> None:
    """In the transaction that gives a solve its verdict, so that a crash loses nothing."""
    answers.replace(session, solve.id, of_solve(solve))
    if solve.way != "replay":
        work.add(session, "learn", [solve.id])


def keys_of(solve: StoredSolve) -> list[str]:
    """Under which its statements may stand."""
    within = {solve.scope, solve.replayed_from} - {None}
    return [scopes.key(scope or "", solve.problem) for scope in within if solve.problem]


def reconcile(grader: Grader, session: Session, keys: Sequence[str]) -> int:
    """Takes contradicted traces of these problems out of recall, and puts cleared ones back."""
    moves = misplaced(grader, session, keys)
    for state, ids in moves.items():
        traces.set_state(session, ids, state)
    return len(moves["contradicted"])


def misplaced(grader: Grader, session: Session, keys: Sequence[str]) -> dict[str, list[str]]:
    """The traces of these problems that the evidence puts in another state, by that state."""
    said = statements(session, keys)
    moves: dict[str, list[str]] = {"active": [], "contradicted": []}
    for trace in traces.of_problems(session, keys):
        against = is_contradicted(grader, trace, said[trace.problem_key])
        if against != (trace.state == "contradicted"):
            moves["contradicted" if against else "active"].append(trace.id)
    return moves


def statements(session: Session, keys: Sequence[str]) -> defaultdict[str, list[Stated]]:
    found = defaultdict(list)
    for row in answers.of_problems(session, keys) if keys else ():
        found[row.problem_key].append(row)
    return found


def is_contradicted(grader: Grader, trace: Trace, said: Sequence[Stated]) -> bool:
    """Its answer was rejected; or it is weak, and a strong answer differs."""
    return any(
        grader.equal(row.answer, trace.answer, trace.problem) is (not row.correct)
        for row in said
        if trace.answer and (not row.correct or trace.evidence == "weak")
    )


def settled(grader: Grader, problem: str, said: Sequence[Stated], answer: str) -> bool:
    """Whether all that is known of a problem surely agrees with this answer."""
    return all(
        (row.answer == answer or grader.equal(row.answer, answer, problem)) is row.correct
        for row in said
    )


def conflicts(memory: Memory, namespace: str) -> list[Json]:
    with memory.database.read(namespace) as session:
        disputed = answers.disputed(session, MAX_DISPUTES)
        said = statements(session, list(disputed))
    found = []
    for key, problem in disputed.items():
        first = next((one.answer for one in said[key] if one.correct), "")
        if not is_soon_settled(memory.grader, problem, said[key], first):
            listed = [
                {"answer": s.answer, "correct": s.correct, "origin": s.origin} for s in said[key]
            ]
            found.append({"problem": problem, "answers": listed})
    return found


def is_soon_settled(grader: Grader, problem: str, said: Sequence[Stated], answer: str) -> bool:
    for _ in range(2):
        try:
            return settled(grader.hurried, problem, said, answer)
        except Slow:
            grader.start()
    return False


def _statement(
    origin: str,
    scope: str,
    problem: str,
    answer: str,
    correct: bool,
    repeatable: bool = False,
    replayed: bool = False,
) -> Statement:
    return Statement(
        origin=origin,
        problem=problem,
        problem_key=scopes.key(scope, problem),
        shape=scopes.shape(scope, problem, answer),
        answer=answer,
        correct=correct,
        replayed=replayed,
        repeatable=repeatable,
    )
