"""An answer with no generation: from the record of an identical problem, or from a proven plan."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import chain

from rotmem import plans
from rotmem.domain import Record, Replayed
from rotmem.grading.extract import CALCULATOR
from rotmem.memory import evidence, families, scopes
from rotmem.memory.base import Memory
from rotmem.memory.recall import Query
from rotmem.memory.segment import segment
from rotmem.plans.constants import speaks_of_the_present
from rotmem.store import answers, solves, traces
from rotmem.store.database import Session
from rotmem.store.rows import Stated

RECENT_YEARS = 10
NO_PLAN = "no proven plan has its wording"


class Declined(Exception):
    """It says why."""


def replay(memory: Memory, session: Session, query: Query) -> tuple[Replayed, str]:
    """With the scope that it comes from."""
    problem = query.problem
    keys = {scope: scopes.key(scope, problem) for scope in query.replays}
    shapes = {scope: (scopes.shape(scope, problem), scopes.text_shape(scope)) for scope in keys}
    held = answers.worth_reading(session, [*keys.values()], [*chain(*shapes.values())])
    known = evidence.statements(session, [key for key in keys.values() if key in held])
    said = [] if query.held_out else [row for rows in known.values() for row in rows]
    doubts = [NO_PLAN if keys else "the request does not allow it"]
    for scope, key in keys.items():
        own = [row for row in said if row.problem_key == key]
        without = key if query.held_out and known[key] else None
        found = _from_record(memory, session, problem, own)
        for source, shape in zip((_from_plan, _from_template), shapes[scope], strict=True):
            try:
                if shape in held:
                    found = found or source(memory, session, shape, problem, without)
            except Declined as doubt:
                doubts.append(str(doubt))
        if found and evidence.is_soon_settled(memory.grader, problem, said, found.answer):
            return found, scope
        if found:
            raise Declined("what has been verified for this problem conflicts")
    raise Declined(doubts[-1])


def _from_record(
    memory: Memory, session: Session, problem: str, said: Sequence[Stated]
) -> Replayed | None:
    proofs = [row for row in said if row.repeatable]
    if not proofs:
        return None
    best = max(proofs, key=lambda row: row.count)
    records = [trace.received for trace in traces.get(session, [best.origin])]
    records += [Record(problem, one.text) for one in solves.get(session, [best.origin]) if one.text]
    for record in records:
        text = CALCULATOR.sub("", record.worked)
        reached = memory.grader.grade(best.answer, text, problem) == "right"
        if reached and not _may_be_stale(problem, text):
            steps = tuple(step.text for step in segment(record))
            support = sum(row.count for row in proofs)
            return Replayed(best.answer, text, steps, support, best.origin, best.origin)
    return None


def _may_be_stale(problem: str, solution: str) -> bool:
    """It brings in a recent year, or it answers for the present from no figures of the problem."""
    year = date.today().year
    brought = set(re.findall(r"\b20\d\d\b", solution)) - set(re.findall(r"\d+", problem))
    worked_out = re.search(r"\d", problem) and "=" in solution and "today's" not in problem.lower()
    return any(-RECENT_YEARS <= int(one) - year <= 1 for one in brought) or (
        speaks_of_the_present(f"{problem} {solution}") and not worked_out
    )


def _from_plan(
    _: Memory, session: Session, shape: str, problem: str, without: str | None
) -> Replayed | None:
    rows, fresh = answers.for_replay(session, shape)
    if not rows:
        return None
    if without is None:
        known = {position: plans.Family.from_json(body) for position, body in rows}
    else:  # the stored plans rest in part on the answer that is held out
        known, fresh = dict(enumerate(families.derive(session, shape, without)[2])), []
    found = plans.replay([*known.values()], problem, [families.example(row) for row in fresh])
    return _replayed(found, shape, known)


def _from_template(
    memory: Memory, session: Session, shape: str, problem: str, without: str | None
) -> Replayed | None:
    rows, fresh = answers.for_replay(session, shape, problem.strip())
    if not rows:
        return None
    known = {position: plans.TextFamily.from_json(body) for position, body in rows}
    if without is not None:
        learned = enumerate(families.derive_texts(memory.grader, session, shape, without)[1])
        known, fresh = {at: one for at, one in learned if one.state != "unproven"}, []
    examples = [families.example(row) for row in fresh]
    found = plans.replay_text([*known.values()], problem, examples, memory.grader.equal)
    worded = any(one.template.values_in(problem) for one in known.values())
    return _replayed(found, shape, known) if worded else None


def _replayed(
    found: plans.Replay | None, shape: str, known: Mapping[int, plans.Family | plans.TextFamily]
) -> Replayed:
    if found is None:
        if any(one.state == "revoked" for one in known.values()):
            raise Declined("a plan for its wording has been revoked")
        raise Declined("its words or values go beyond the evidence of the plan for its wording")
    origin = families.family_id(shape, [*known][found.family])
    return Replayed(found.answer, found.text, found.steps, found.support, origin, found.wording_of)
