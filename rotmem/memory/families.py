"""Learning the families and plans of a shape from its strong evidence."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import log
from typing import Any

from rotmem import plans
from rotmem.domain import Example, Record
from rotmem.grading import Grader
from rotmem.grading.extract import CALCULATOR
from rotmem.memory import scopes
from rotmem.memory.base import Memory
from rotmem.memory.segment import segment
from rotmem.store import answers, work
from rotmem.store.database import Row, Session
from rotmem.store.rows import Json, Statement, StoredFamily

MAX_SOLUTIONS = 120
MAX_PROPOSALS = 6
# Learning reads every answer of a shape. With more than these, it waits for news or for growth.
CROWDED = 30
GROWTH = 1.25


def family_id(shape: str, position: int) -> str:
    return f"f_{shape}_{position}"


def find(session: Session, id: str) -> StoredFamily | None:
    named = re.fullmatch(r"f_(\w+)_(\d{1,6})", id)
    rows = answers.families(session, named[1]) if named else []
    return next((row for row in rows if family_id(row.shape, row.position) == id), None)


def example(said: Statement, solved: Record | None = None) -> Example:
    found = Example(said.origin, said.problem, said.answer, said.correct, said.replayed)
    if solved is None or not said.correct:
        return found
    steps = segment(replace(solved, steps=()) if solved.solution else solved)
    text = CALCULATOR.sub("", solved.worked)
    return replace(found, steps=tuple(step.text for step in steps), solution=text)


def from_json(body: Json) -> plans.Family | plans.TextFamily:
    return (plans.TextFamily if "template" in body else plans.Family).from_json(body)


def derive_texts(
    grader: Grader, session: Session, shape: str, without: str | None = None
) -> tuple[list[int], list[plans.TextFamily]]:
    rows = [row for row in answers.of_shape(session, shape) if row.problem_key != without]
    solved = answers.replies(session, shape)
    examples = [replace(example(row), solution=solved.get(row.origin, "")) for row in rows]
    return [row.id for row in rows], plans.learn_texts(examples, grader.equal)


def derive(
    session: Session, shape: str, without: str | None = None
) -> tuple[list[int], list[Example], list[plans.Family]]:
    """The answers read, as ids and as examples, and their families. `without` is a problem key."""
    rows = [row for row in answers.of_shape(session, shape) if row.problem_key != without]
    solved = {
        t.solve_id or t.id: t.received for t in answers.solutions(session, shape, MAX_SOLUTIONS)
    }
    examples = [example(row, solved.get(row.origin)) for row in rows]
    proposals = [row["text"] for row in answers.proposals(session, shape)]
    return [row.id for row in rows], examples, plans.learn(examples, proposals)


def weigh(memory: Memory, namespace: str, shapes: Sequence[str]) -> Counter[str]:
    """Learns those shapes again whose new answers call for it."""
    with memory.database.read(namespace) as session:
        rows = answers.tally(session, shapes)
    due = [
        row["shape"]
        for row in rows
        if row["fresh"] and (_has_grown(row) or not _pass_over(memory, namespace, row["shape"]))
    ]
    return learn(memory, namespace, due)


def learn(memory: Memory, namespace: str, shapes: Sequence[str]) -> Counter[str]:
    changes: Counter[str] = Counter()
    with memory.database.read(namespace) as session:
        shared = answers.shared_shapes(session, shapes)
    for shape in shared:
        families: Sequence[plans.Family | plans.TextFamily]
        with memory.database.read(namespace) as session:
            if shape.startswith(scopes.TEXTS):
                (seen, families), lacking = derive_texts(memory.grader, session, shape), False
            else:
                seen, examples, families = derive(session, shape)
                lacking = any(plans.proposal_prompt(one, examples) for one in families)
        rows = _stored(shape, families)
        with memory.database.change(namespace) as session:
            before = Counter(row.state for row in answers.families(session, shape))
            answers.save_families(session, shape, seen, rows)
            if lacking:
                work.add(session, "propose", [shape])
        after = Counter(row.state for row in rows) - before
        changes.update(plans_proven=after["proven"], plans_revoked=after["revoked"])
    return changes


def wanted_proposal(memory: Memory, namespace: str, shape: str) -> tuple[int, str] | None:
    """A family's size and a prompt for its plan. The model is asked again when it has doubled."""
    with memory.database.read(namespace) as session:
        asked = [row["members"] for row in answers.proposals(session, shape)]
        if len(asked) >= MAX_PROPOSALS:
            return None
        _, examples, families = derive(session, shape)
    for family in families:
        size = len(family.members)
        if size >= 2 * max(asked, default=0) and (text := plans.proposal_prompt(family, examples)):
            return size, text
    return None


def _stored(shape: str, families: Sequence[plans.Family | plans.TextFamily]) -> list[StoredFamily]:
    return [
        StoredFamily(shape, at, one.state, replace(one, members=()).to_json(), [*one.members])
        for at, one in enumerate(families)
    ]


def _has_grown(tally: Row) -> bool:
    before, now = max(1, tally["count"] - tally["fresh"]), tally["count"]
    return bool(now <= CROWDED or int(log(before, GROWTH)) < int(log(now, GROWTH)))


def _pass_over(memory: Memory, namespace: str, shape: str) -> bool:
    """Marks a shape's new answers as seen, unless they are news."""
    with memory.database.read(namespace) as session:
        rows, fresh = answers.families(session, shape), answers.unseen(session, shape)
        known: list[Any] = [from_json(row.body | {"members": row.members}) for row in rows]
        is_news = plans.is_news_of_text if shape.startswith(scopes.TEXTS) else plans.is_news
        if is_news(
            [example(row) for row in fresh], known, partial(answers.problems, session, shape)
        ):
            return False
    with memory.database.change(namespace) as session:
        if answers.families(session, shape) != rows:  # they may contradict what was learned since
            return False
        answers.mark_seen(session, [row.id for row in fresh])
    return True
