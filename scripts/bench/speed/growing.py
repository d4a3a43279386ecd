"""Large graphs: copies of the real one, with seeded noise on every vector, loaded in bulk."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from pgvector import HalfVector

from rotmem.config import EmbeddingSettings
from rotmem.embedding import Embedder
from rotmem.memory.recall import CANDIDATES
from rotmem.store import graph, indexes, search
from rotmem.store.database import Session
from scripts.bench.speed.timing import Workload, database_of, latency, report, seconds
from tests.running import Daemon

NOISE = 0.5  # its length; a copy's cosine to its original is about 0.9
RARE = "id < 't_029'"  # ids are hexadecimal digests, so this is 1% of traces
STRIDE = 10**7
PROBLEMS = "SELECT trace_id, false, embedding FROM problems WHERE namespace = %s"
STEPS = "SELECT id, position = 0, embedding FROM steps WHERE namespace = %s"
STEP_TYPES = {"id": "int8", "trace_id": "text", "position": "int4", "text": "text"}


class Graph:
    def __init__(self, daemon: Daemon, workload: Workload) -> None:
        self._database, self._copies = database_of(daemon), 1
        embedder = Embedder(EmbeddingSettings().model, EmbeddingSettings())
        self._queries = np.array([embedder.one(text) for text in workload.unseen])
        with self._database.read() as session:
            session.run(f"UPDATE traces SET tags = '{{rare}}', labelled = true WHERE {RARE}")
            self._steps = session.all("SELECT * FROM steps")
            self._problems = session.all("SELECT * FROM problems")

    def grow_to(self, size: int) -> None:
        copies = range(self._copies, -(-size // len(self._steps)))
        if not copies:
            return
        self._copies = copies.stop
        with self._database.read() as session:
            # Faster than ingest would be: no checks of keys, and the indexes are built at the end.
            session.run("SET session_replication_role = replica; SET maintenance_work_mem = '3GB'")
            for index in session.column(
                "SELECT indexname FROM pg_indexes WHERE indexname ~ '^near'"
            ):
                session.run(f"DROP INDEX {index}")
            for copy in copies:
                self._add_copy(session, copy)
            self._fill_small_namespace(session)
            session.run("RESET session_replication_role; DELETE FROM sizes")
            for table in ("traces", "steps", "edges"):
                session.run(
                    f"INSERT INTO sizes SELECT namespace, '{table}', count(*) "
                    f"FROM {table} GROUP BY 1"
                )
            built = seconds(lambda: indexes.prepare(session, 0))
            report("index build", steps=graph.sizes(session)["steps"], seconds=built)
            session.run("VACUUM ANALYZE")
            session.run("CHECKPOINT")
        with self._database.read("small") as session:
            indexes.prepare(session, 0)

    def agreement(self) -> None:
        """How often each entry is the one that an exact search finds."""
        for namespace in ["default"] + ["small"] * (self._copies > 1):
            with self._database.read(namespace) as session:
                self._agree(session, "problem", _nearest, PROBLEMS)
                self._agree(session, "the paper's rule", _entry, STEPS)
                if namespace == "default":
                    tagged = f"{STEPS} AND {RARE.replace('id', 'trace_id')}"
                    self._agree(
                        session, "that under a 1% tag", partial(_entry, tags=["rare"]), tagged
                    )

    def _agree(self, session: Session, name: str, enter: Callable, candidates: str) -> None:
        exact, found = self._exact(session, candidates), []
        times = latency(lambda query: found.append(enter(session, query)), self._queries)
        share = float(np.mean(np.array(found, object) == exact))
        report(f"entry by {name}", steps=graph.sizes(session)["steps"], exact=share, **times)

    def _exact(self, session: Session, candidates: str) -> np.ndarray:
        queries = self._queries.astype(np.float16).astype(np.float32)
        best, ids = np.full(len(queries), -np.inf), np.zeros(len(queries), object)
        with (
            session.connection.transaction(),
            session.connection.cursor("all", binary=True) as rows,
        ):
            rows.execute(candidates, [session.namespace])
            while part := rows.fetchmany(20_000):
                vectors = np.array([row[2].to_numpy() for row in part], np.float32)
                scores = 0.8 * queries @ vectors.T + np.float32([0.2 * row[1] for row in part])
                better = scores.max(axis=1) > best
                ids[better] = np.array([row[0] for row in part], object)[scores.argmax(1)][better]
                best = np.maximum(best, scores.max(axis=1))
        return ids

    def _add_copy(self, session: Session, copy: int) -> None:
        rng, mark, shift = np.random.default_rng(copy), f"_{copy}", copy * STRIDE
        session.run(
            """INSERT INTO traces (namespace, id, problem, problem_key, record, answer, sources,
                                   evidence, tags, labelled)
            SELECT namespace, id || %(mark)s, problem, problem_key || %(mark)s, record, answer,
                   sources, evidence, tags, labelled
            FROM traces WHERE namespace = {ns} AND id = ANY (%(ids)s)""",
            mark=mark,
            ids=[row["trace_id"] for row in self._problems],
        )
        session.run(
            """INSERT INTO answers (namespace, trace_id, problem, problem_key, shape, answer,
                                    correct, replayed, seen)
            SELECT namespace, trace_id || %(mark)s, problem, problem_key || %(mark)s, shape, answer,
                   correct, replayed, true
            FROM answers WHERE namespace = {ns} AND trace_id = ANY (%(ids)s)""",
            mark=mark,
            ids=[row["trace_id"] for row in self._problems],
        )
        session.copy(
            "problems",
            {"trace_id": "text", "embedding": "halfvec"},
            ((row["trace_id"] + mark, vector) for row, vector in _noisy(self._problems, rng)),
        )
        session.copy(
            "steps",
            STEP_TYPES | {"abstract": "text", "embedding": "halfvec"},
            (
                (s["id"] + shift, s["trace_id"] + mark, s["position"], s["text"], s["abstract"], v)
                for s, v in _noisy(self._steps, rng)
            ),
        )
        session.run(
            f"""INSERT INTO edges SELECT namespace, source + {shift}, target + {shift}, sequential,
            weight FROM edges
            WHERE namespace = {{ns}} AND source < {STRIDE} AND target < {STRIDE}"""
        )

    def _fill_small_namespace(self, session: Session) -> None:
        for table, column in (("traces", "id"), ("problems", "trace_id"), ("steps", "trace_id")):
            session.run(f"DELETE FROM {table} WHERE namespace = 'small'")
            session.run(
                f"""INSERT INTO {table}
                SELECT (jsonb_populate_record(t, '{{"namespace": "small"}}')).* FROM {table} t
                WHERE namespace = {{ns}} AND {RARE.replace("id", column)}"""
            )


def _nearest(session: Session, query: np.ndarray) -> str:
    return search.nearest(session, query, CANDIDATES, [""])[0].id


def _entry(session: Session, query: np.ndarray, tags: Sequence[str] = ()) -> int:
    entry = search.papers_entry(session, 0.8, [""], tags=tags)
    return search.walk(session, query, entry, search.Rule(1), "text")[0].id


def _noisy(rows: list[dict], rng: np.random.Generator) -> Iterator[tuple[dict, HalfVector]]:
    vectors = np.array([row["embedding"].to_numpy() for row in rows], np.float32)
    vectors += rng.standard_normal(vectors.shape, np.float32) * NOISE / np.sqrt(vectors.shape[1])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return zip(rows, map(HalfVector, vectors), strict=True)
