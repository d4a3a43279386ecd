"""The recursive CTE against the paper's algorithm, done the slow and obvious way."""

import itertools

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rotmem.domain import StepText
from rotmem.store import graph, indexes, search, traces
from rotmem.store.database import Database
from rotmem.store.rows import Trace
from rotmem.store.vectors import adopt_embedder
from tests.conftest import new_database

DIMENSIONS = 6
NAMES = (f"graph{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def database(postgres):
    database = Database(new_database(postgres))
    with database.write() as session:
        adopt_embedder(session, "random", DIMENSIONS)
    yield database
    database.close()


def unit(rng, count):
    """As Postgres stores them, in half precision."""
    vectors = rng.normal(0.5, 1, (count, DIMENSIONS))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors.astype(np.float16).astype(np.float32)


def trace(id, **facts):
    texts = {"id": id, "problem": id, "problem_key": id, "scope": "", "record": {}, "answer": None}
    origin = {"sources": ["test"], "evidence": "weak", "solve_id": None}
    return Trace(**texts | origin | {"type": None, "tags": [], "labelled": False} | facts)


def build(session, rng, lengths, degree):
    nodes, embedded, rows = [], [], []
    for number, length in enumerate(lengths):
        id, vectors = f"t_{number:05}", unit(rng, length)
        labels = {"type": str(rng.choice(["a", "b"])), "tags": [str(rng.choice(["x", "y", "z"]))]}
        rows.append(trace(id, labelled=True, **labels))
        embedded.append(graph.Embedded(id, "", vectors[0], [StepText("s", "s")] * length, vectors))
        nodes += [{"at": (id, i), "vector": v, **labels} for i, v in enumerate(vectors)]
    traces.add(session, rows)
    for start in range(0, len(embedded), 3):  # in parts, so that old steps must gain edges
        part = embedded[start : start + 3]
        graph.add(session, part)
        graph.link(session, [one.trace_id for one in part], 0.85, degree)
    return nodes


def paper(nodes, query, type, tags, least):
    def cos(node, vector=query):
        return float(node["vector"] @ vector)

    def best(options):
        ranked = sorted(options, key=lambda option: -option[0])
        assume(len(ranked) < 2 or ranked[0][0] - ranked[1][0] > 1e-5)
        return ranked[0] if ranked else None

    allowed = [n for n in nodes if type in (None, n["type"]) and (not tags or n["tags"][0] in tags)]
    first = best((0.8 * cos(n) + 0.2 * (n["at"][1] == 0), n) for n in allowed)
    walk = [(first[1], "entry")] if first else []
    while 0 < len(walk) < 8:
        here, options = walk[-1][0], []
        for node in nodes:
            if any(node is seen for seen, _ in walk):
                continue
            if node["at"] == (here["at"][0], here["at"][1] + 1):
                options.append((cos(node) + 1, node, "sequential"))
            elif (cos(node, here["vector"]) + 1) / 2 >= 0.85:
                options.append((cos(node), node, "semantic"))
        hop = best(options)
        if hop is None or hop[0] < least:
            break
        walk.append(hop[1:])
    return [(*node["at"], via) for node, via in walk]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32),
    lengths=st.lists(st.integers(1, 10), min_size=1, max_size=10),
    type=st.sampled_from([None, "a"]),
    tags=st.sampled_from([(), ("x",), ("x", "y")]),
    least=st.sampled_from([0.85, 0.3]),
)
def test_the_walk_is_the_papers(database, seed, lengths, type, tags, least):
    rng = np.random.default_rng(seed)
    query = unit(rng, 1)[0]
    with database.change(next(NAMES)) as session:
        nodes = build(session, rng, lengths, degree=200)
        entry = search.papers_entry(session, 0.8, [""], type, tags)
        rows = search.walk(session, query, entry, search.Rule(8, least), "text")
    walked = [(row.trace_id, row.position, row.via) for row in rows]
    assert walked == paper(nodes, query, type, tags, least)


def test_semantic_edges_go_both_ways_and_are_capped(database):
    with database.change(next(NAMES)) as session:
        build(session, np.random.default_rng(0), [5] * 40, degree=3)
        edges = session.all("SELECT * FROM edges WHERE namespace = {ns} AND NOT sequential")
        assert graph.sizes(session) == {"traces": 40, "steps": 200, "edges": len(edges) + 160}
    pairs = {(edge["source"], edge["target"]) for edge in edges}
    assert pairs == {(target, source) for source, target in pairs}
    assert np.bincount([source for source, _ in pairs]).max() == 3
    assert min(edge["weight"] for edge in edges) >= 0.85


def test_the_nearest_is_found_among_clusters_of_near_copies(postgres):
    def unit(vectors):
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    rng, database = np.random.default_rng(3), Database(new_database(postgres))
    topics = rng.normal(size=(12, 96))
    originals, queries = (unit(rng.normal(size=(count, 12)) @ topics) for count in (100, 300))
    copies = [unit(originals + rng.normal(0, 0.04, originals.shape)) for _ in range(45)]
    vectors = np.concatenate([originals, *copies]).astype(np.float16).astype(np.float32)
    ids = [f"t_{number}" for number in range(len(vectors))]
    with database.write() as session:
        adopt_embedder(session, "random", 96)
        traces.add(session, [trace(id) for id in ids])
        graph.add(
            session, [graph.Embedded(id, "", v, [], []) for id, v in zip(ids, vectors, strict=True)]
        )
    with database.read() as session:
        indexes.prepare(session, len(ids))
        found = [search.nearest(session, query, 1, [""])[0].id for query in queries]
    database.close()
    assert np.mean(np.array(found) == np.array(ids)[(queries @ vectors.T).argmax(axis=1)]) > 0.965


def test_prepared_searches_use_their_indexes(database):
    """After five runs psycopg prepares a statement, and Postgres may then keep one plan for it."""
    rng = np.random.default_rng(2)
    with database.change("other") as session:
        build(session, rng, [4] * 30, degree=4)
    with database.read("large") as session:
        indexes.prepare(session, 1000)
        with session.connection.transaction():
            build(session, rng, [4] * 250, degree=4)
        session.run("ANALYZE")
        for query in unit(rng, 12):
            search.nearest(session, query, 5, [""])
            search.walk(
                session, query, search.papers_entry(session, 0.8, [""]), search.Rule(8), "text"
            )

        def plan(fragment):
            (row,) = session.all(
                """SELECT name, cardinality(parameter_types) AS count FROM pg_prepared_statements
                WHERE strpos(statement, %(part)s) > 0 AND strpos(statement, {ns}) > 0""",
                part=fragment,
            )
            nulls = ", ".join(["NULL"] * row["count"])
            return "\n".join(session.column(f"EXPLAIN EXECUTE {row['name']}({nulls})"))

        plans = [plan(part) for part in ("found.cosine", "RECURSIVE")]
    assert "near_problems" in plans[0]
    assert "near_steps" in plans[1] and "near_first" in plans[1]
    assert "edges_pkey" in plans[1] and "steps_pkey" in plans[1]
    assert not any("Seq Scan" in one for one in plans)
