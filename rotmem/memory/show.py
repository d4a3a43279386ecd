"""A trace, solve or family, with its evidence and origin."""

from dataclasses import asdict

from rotmem.errors import NotFound
from rotmem.memory import families, scopes
from rotmem.memory.base import Memory
from rotmem.memory.recall import examples_of_outlines
from rotmem.memory.segment import segment
from rotmem.methods import Method
from rotmem.store import answers, methods, search, solves, traces
from rotmem.store.database import Session
from rotmem.store.rows import Json, StoredFamily, StoredSolve, Trace

SHOWN_MEMBERS = 100
TRACE_FIELDS = """id created_at problem scope record answer sources evidence solve_id state type
    tags labelled credits debits"""
SOLVE_FIELDS = """id created_at origin bypass private scope problem text thinking answer expected
    type tags model way situation draft control support finish verdict basis strong agreed
    input_tokens output_tokens timing guides wording_of declined skipped"""


def show(memory: Memory, namespace: str, id: str) -> Json:
    """`kind` says which of the three it is."""
    with memory.database.read(namespace) as session:
        for trace in traces.get(session, [id]):
            return _trace(session, trace)
        for solve in solves.get(session, [id]):
            return _solve(session, solve)
        if family := families.find(session, id):
            return _family(session, family)
    raise NotFound(f"There is no trace, solve or family {id} in {namespace}: check the id.")


def family_summary(row: StoredFamily) -> Json:
    described = families.from_json(row.body).describe()
    return {
        "id": families.family_id(row.shape, row.position),
        **described,
        "members": len(row.members),
    }


def _trace(session: Session, trace: Trace) -> Json:
    steps = search.steps_of(session, [trace.id]) or [
        {"id": None, "position": at, "text": step.text, "abstract": step.abstract}
        for at, step in enumerate(segment(trace.received))
    ]
    origin = next(iter(solves.get(session, [trace.solve_id or ""])), None)
    basis = origin.basis if origin else "gold" if trace.record.get("answer") else None
    _, body = methods.with_traces(session, [trace.id]).get(trace.id, (None, None))
    method = Method.from_json(body) if body else None
    return {name: getattr(trace, name) for name in TRACE_FIELDS.split()} | {
        "kind": "trace",
        "basis": basis or ("trusted" if trace.evidence == "strong" else "ingested"),
        "steps": steps,
        "family": _family_of(session, trace.scope, trace.problem, trace.solve_id or trace.id),
        "method": method and method.outline,
        "same_method": methods.sharing(session, method.key, SHOWN_MEMBERS) if method else [],
    }


def _solve(session: Session, solve: StoredSolve) -> Json:
    known = {
        (row["trace_id"], row["position"]): row for row in search.steps_of(session, solve.guides)
    }
    form = "text" if solve.way in ("worked", "guided-ti", "adapt") else "abstract"
    steps = [
        hop | {"id": row["id"], "text": row[form]}
        for hop in solve.walk
        if (row := known.get((hop["trace_id"], hop["position"])))
    ]
    if solve.way in ("worked", "guided-ti"):
        steps = [step for guide in solve.guides for step in _as_shown(session, guide, steps)]
    learned = [row.id for row in traces.of_solves(session, [solve.id])]
    return {name: getattr(solve, name) for name in SOLVE_FIELDS.split()} | {
        "conditioned": scopes.has_context(solve.scope),
        "kind": "solve",
        "steps": steps,
        "trace_id": next(iter(learned), None),
        "family": solve.problem and _family_of(session, solve.scope, solve.problem, solve.id),
    }


def _as_shown(session: Session, trace_id: str, walked: list[Json]) -> list[Json]:
    """Of a template, the model saw the example and not the outline."""
    example = [asdict(step) for step in examples_of_outlines(session, [trace_id])]
    return example or [step for step in walked if step["trace_id"] == trace_id]


def _family(session: Session, row: StoredFamily) -> Json:
    members = set(row.members)
    stated = [one for one in answers.of_shape(session, row.shape) if one.origin in members]
    stated.sort(key=lambda one: one.correct)
    names = ("origin", "problem", "answer", "correct", "replayed")
    evidence = [{name: getattr(one, name) for name in names} for one in stated[:SHOWN_MEMBERS]]
    return family_summary(row) | {"kind": "family", "evidence": evidence}


def _family_of(session: Session, scope: str, problem: str, origin: str) -> str | None:
    shapes = scopes.shape(scope, problem), scopes.text_shape(scope)
    for row in (row for shape in shapes for row in answers.families(session, shape)):
        if origin in row.members:
            return families.family_id(row.shape, row.position)
    return None
