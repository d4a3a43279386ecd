"""One problem's view of memory: its matches, and the walks that start from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rotmem.domain import Closeness, Match, Recall, Step
from rotmem.embedding import Vectors
from rotmem.memory import closeness, methods, ranking, scopes, tagging
from rotmem.memory.base import Memory
from rotmem.memory.ingest import label
from rotmem.memory.segment import segment
from rotmem.methods import Shown, focus
from rotmem.store import search, traces
from rotmem.store.database import Session
from rotmem.store.rows import Neighbour

CANDIDATES = 16
PROPOSED = 10  # methods, by each scope's index
SHOWN = 5
AGREEING = 3
LOOSEST = 2 / 3  # of `graph.draft`. Among few traces, even those with the method fit loosely.
NEAR = 20  # neighbours, whose methods a draft may have


@dataclass(frozen=True)
class Query:
    problem: str
    type: str | None = None
    tags: Sequence[str] = ()
    held_out: bool = False
    """All that is known of this very problem is left out."""
    guides: Sequence[str] | None = ("",)
    """The scopes whose text may enter a prompt whose reply is shown. None is all of them."""
    examples: Sequence[str] = ("",)
    """Those that may serve a checked draft."""
    replays: Sequence[str] = ("",)


def examples_of_outlines(session: Session, trace_ids: Sequence[str]) -> list[Step]:
    """A template's steps are only an outline: its solution is the worked example."""
    return [
        Step(None, trace.id, at, step.text, "sequential" if at else "entry", 0)
        for trace in traces.outlined(session, trace_ids)
        for at, step in enumerate(segment(replace(trace.received, steps=())))
    ]


class Search:
    """Does each part of the work once, and only when a way needs it."""

    def __init__(self, memory: Memory, session: Session, query: Query) -> None:
        self.session, self.query, self.memory = session, query, memory
        self._settings, self._embedder = memory.settings.graph, memory.embedder
        self.unreplayed = ""
        """Why replay declined, once it has."""

    @cached_property
    def matches(self) -> tuple[Match, ...]:
        """Of the traces that may guide."""
        guides = self.query.guides
        ranked = [one for one in self._ranked if guides is None or one.trace.scope in guides]
        best = ranking.by_method(ranked, SHOWN, self._settings.close)
        return tuple(_match(one.trace, one.wording) for one in best)

    @property
    def closeness(self) -> Closeness:
        best = closeness.closeness(self.matches[0].score if self.matches else -1, self._settings)
        return "related" if best == "absent" and self.fit >= self._settings.draft else best

    @property
    def fit(self) -> float:
        """Of the best example that a draft could have."""
        return self._with_methods[0].fit if self._with_methods else 0

    @property
    def is_agreed(self) -> bool:
        nearest = [one.trace for one in self._with_methods[:AGREEING]]
        distinct = {trace.problem_key for trace in nearest}
        return len(distinct) == AGREEING and len({trace.method for trace in nearest}) == 1

    @property
    def is_linked(self) -> bool:
        """Whether some problem is as near in meaning as two steps that get an edge."""
        nearest = max((row.cosine for row in self._candidates[0]), default=-1)
        return (nearest + 1) / 2 >= self._settings.edge_threshold

    @cached_property
    def has_equations(self) -> bool:
        """Whether the best match is solved by a system of them."""
        ids = [match.trace_id for match in self.matches[:1] if match.method]
        shown = methods.examples(self.session, ids, self.room, SHOWN) if ids else []
        return any(one.method.kind == "equations" for one in shown)

    @property
    def can_draft(self) -> bool:
        return bool(self._with_methods) and self.fit >= LOOSEST * self._settings.draft

    @property
    def room(self) -> int:
        """The most characters that memory may add to a prompt."""
        return self.memory.settings.solving.memory_chars

    def scope_of(self, trace_id: str) -> str:
        return next(row.scope for row in self._candidates[0] if row.id == trace_id)

    def found(self, way: str, steps: Sequence[Step] = ()) -> Recall:
        return Recall(way, self.closeness, self.matches, tuple(steps))

    def examples(self) -> list[Shown]:
        """The nearest problems that have methods, nearest first. Where they are short, more."""
        chosen = ranking.covering(self.query.problem, self._with_methods, SHOWN, 2 * SHOWN)
        return methods.examples(self.session, [one.trace.id for one in chosen], self.room, SHOWN)

    def near_methods(self) -> set[str]:
        return {one.trace.method or "" for one in self._with_methods[:NEAR]}

    def by_cosine(self, count: int) -> list[Match]:
        """The nearest problems by meaning alone."""
        return [_match(row, row.cosine) for row in self._guiding[:count]]

    def worked(self, matches: Sequence[Match]) -> list[tuple[Match, list[Step]]]:
        """Each with its whole solution."""
        ids = [match.trace_id for match in matches]
        steps = examples_of_outlines(self.session, ids)
        if rest := set(ids) - {step.trace_id for step in steps}:
            steps += search.whole(self.session, self._vector, [*rest])
        return [(one, [s for s in steps if s.trace_id == one.trace_id]) for one in matches]

    def guided(self, trace_id: str) -> tuple[Step, ...]:
        rule = search.Rule(2 * self._settings.max_steps, crossing=False)
        return self._walk(search.first_step(trace_id), rule, "abstract", self._vector)

    def paper(self, way: str) -> Recall:
        query, settings, found = self.query, self._settings, self.found(way)
        whole = focus(query.problem) == query.problem
        vector = self._vector if whole else self._embedder.one(query.problem)
        type, tags = query.type and label(query.type), [label(tag) for tag in query.tags]
        if not (type or tags):
            type, tags = tagging.vote(self._guiding[:CANDIDATES])
        entry = search.papers_entry(self.session, settings.entry_weight, query.guides, type, tags)
        rule = search.Rule(settings.max_steps, settings.min_reward)
        steps = self._walk(entry, rule, "abstract", vector)
        if not (steps or query.type or query.tags):  # no trace has both of the inferred labels
            entry = search.papers_entry(self.session, settings.entry_weight, query.guides)
            steps, type, tags = self._walk(entry, rule, "abstract", vector), None, []
        return replace(found, steps=steps, type=type, tags=tuple(tags))

    def _walk(
        self, entry: search.Entry, rule: search.Rule, form: search.Form, vector: Vectors
    ) -> tuple[Step, ...]:
        return tuple(search.walk(self.session, vector, entry, rule, form, self._excluded))

    @cached_property
    def _vector(self) -> Vectors:
        return self._embedder.one(focus(self.query.problem))

    @cached_property
    def _scopes(self) -> list[str]:
        return list(dict.fromkeys([*self.query.examples, *(self.query.guides or ())]))

    @cached_property
    def _excluded(self) -> list[str]:
        if not self.query.held_out:
            return []
        keys = [scopes.key(scope, self.query.problem) for scope in self._scopes]
        return [trace.id for trace in traces.of_problems(self.session, keys)]

    @cached_property
    def _candidates(self) -> tuple[list[Neighbour], dict[str, float]]:
        """The nearest by embedding, then those that the indexes propose; and their scores there."""
        count = CANDIDATES + len(self._excluded)
        scored = [
            i.scores(self.query.problem) for i in self.memory.indexes.of(self.session, self._scopes)
        ]
        named = [id for one in scored for id in one.best(CANDIDATES, PROPOSED)]
        within = None if self.query.guides is None else self._scopes
        rows = search.nearest(
            self.session, self._vector, count, within, named, embedder=self._embedder.name
        )
        rows = [row for row in rows if row.id not in self._excluded]
        return rows, {id: s for one in scored for id, s in one.of([r.id for r in rows]).items()}

    @cached_property
    def _ranked(self) -> list[ranking.Ranked]:
        return ranking.rank(self.query.problem, *self._candidates)

    @cached_property
    def _guiding(self) -> list[Neighbour]:
        guides = self.query.guides
        return [row for row in self._candidates[0] if guides is None or row.scope in guides]

    @cached_property
    def _with_methods(self) -> list[ranking.Ranked]:
        return [
            one
            for one in self._ranked
            if one.trace.method and one.trace.evidence == "strong"
            if one.trace.scope in self.query.examples
        ]


def _match(row: Neighbour, score: float) -> Match:
    return Match(
        row.id, row.problem, score, row.cosine, row.source, row.evidence, row.answer, row.method
    )
