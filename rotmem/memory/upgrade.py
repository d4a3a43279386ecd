"""Deriving again what an earlier version of the rules derived."""

from collections.abc import Sequence
from dataclasses import replace

from rotmem.grading import final_answer
from rotmem.memory import evidence, ingest, scopes
from rotmem.memory.base import Memory
from rotmem.store import answers, derivation, graph, solves, work
from rotmem.store.rows import StoredSolve, Trace

RULES = 3
"""Raise it with any change to how answers, keys, shapes, families, steps or methods are made."""


def reread(memory: Memory, namespace: str, _: Sequence[str]) -> dict[str, int]:
    """In one transaction, so that no plan is proven before the evidence against it is back."""
    with memory.database.change(namespace) as session:
        disputed = []
        for traces in derivation.pages(session, Trace):
            for trace in traces:
                new = reading(trace)
                if new != trace:
                    derivation.correct(session, new.id, new.problem_key, new.answer)
                if new.state == "contradicted" or new.evidence == "weak":
                    disputed.append(new.problem_key)
            answers.add(session, [row for trace in traces for row in evidence.of_trace(trace)])
        for page in derivation.pages(session, StoredSolve):
            for solve in page:
                if (answer := answer_of(solve)) != solve.answer:
                    solves.update(session, solve.id, answer=answer)
            answers.add(session, [row for solve in page for row in evidence.of_solve(solve)])
        derivation.drop_orphaned_proposals(session)
        return {"contradicted": evidence.reconcile(memory.grader, session, disputed)}


def rebuild(memory: Memory, namespace: str, ids: Sequence[str]) -> dict[str, int]:
    """A few traces at a time, so that the others go on serving."""
    with memory.database.change(namespace) as session:
        graph.remove(session, ids)
        work.add(session, "index", ids)  # in case of a crash before the next line
        work.add(session, "method", ids)
    return ingest.index(memory, namespace, ids)


def reading(trace: Trace) -> Trace:
    """With its key and its answer as they are read today."""
    answer = ingest.answer_of(trace.received)
    return replace(trace, problem_key=scopes.key(trace.scope, trace.problem), answer=answer)


def answer_of(solve: StoredSolve) -> str | None:
    if solve.way in ("replay", "adapt") or not solve.text or solve.finish != "stop":
        return solve.answer
    return final_answer(solve.text, solve.problem or "")
