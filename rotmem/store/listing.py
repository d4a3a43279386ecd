"""Pages of what a namespace holds. The words of a search may be in any order and case."""

import re
from dataclasses import dataclass
from datetime import datetime

from rotmem.store.database import Row, Session, columns_of
from rotmem.store.rows import StoredFamily

Place = tuple[datetime, str]
"""That of the last row of the page before."""

_BEFORE = "AND (created_at, id) < (%(time)s, %(id)s)"


@dataclass(frozen=True)
class Filter:
    search: str = ""
    verdict: str = ""
    way: str = ""
    state: str = ""
    source: str = ""
    method: str = ""

    def sql(self, text: str, **tests: str) -> tuple[str, Row]:
        """Conditions for the words in `text`, and for those of `tests` that are asked for."""
        words = {
            f"w{at}": re.sub(r"([!-/:-@[-`{-~])", r"\\\1", w)
            for at, w in enumerate(self.search.split())
        }
        found = [f"{text} ~* %({name})s" for name in words]
        found += [test for name, test in tests.items() if getattr(self, name)]
        return " AND ".join(found) or "true", vars(self) | words


def solves(session: Session, wanted: Filter, after: Place | None, count: int) -> list[Row]:
    tests, values = wanted.sql(
        "concat_ws(' ', problem, answer, expected, id) COLLATE \"default\"",
        verdict="verdict = %(verdict)s",
        way="way = %(way)s",
    )
    return _newest(
        session,
        f"""SELECT id, created_at, left(problem, 300) AS problem, left(answer, 100) AS answer, way,
                  control, bypass, finish, verdict, basis, input_tokens, output_tokens
        FROM solves WHERE namespace = {{ns}} AND origin <> 'calibration' AND {tests}""",
        values,
        after,
        count,
    )


def traces(session: Session, wanted: Filter, after: Place | None, count: int) -> list[Row]:
    tests, values = wanted.sql(
        "concat_ws(' ', problem, answer, type, tags, id) COLLATE \"default\"",
        state="state = %(state)s",
        source="%(source)s = ANY (sources)",
        method="id IN (SELECT trace_id FROM methods WHERE namespace = {ns} AND key = %(method)s)",
    )
    return _newest(
        session,
        f"""SELECT id, created_at, left(problem, 300) AS problem, left(answer, 100) AS answer,
                  state, evidence, sources
        FROM traces WHERE namespace = {{ns}} AND {tests}""",
        values,
        after,
        count,
    )


def _newest(session: Session, sql: str, values: Row, after: Place | None, count: int) -> list[Row]:
    time, id = after or (None, None)
    sql += f" {_BEFORE if after else ''} ORDER BY created_at DESC, id DESC LIMIT %(count)s"
    return session.all(sql, time=time, id=id, count=count, **values)


def families(session: Session, wanted: Filter, start: int, count: int) -> list[StoredFamily]:
    """Found by the problems of their members."""
    words, values = wanted.sql("problem")
    return session.rows(
        StoredFamily,
        f"""SELECT {columns_of(StoredFamily)} FROM families f WHERE namespace = {{ns}}
        AND %(state)s IN ('', state) AND (%(search)s = '' OR members && ARRAY(
            SELECT coalesce(trace_id, solve_id) COLLATE "default" FROM answers
            WHERE namespace = {{ns}} AND shape = f.shape AND {words}))
        ORDER BY state = 'unproven', cardinality(members) DESC, shape, position
        OFFSET %(start)s LIMIT %(count)s""",
        start=start,
        count=count,
        **values,
    )


def methods(session: Session, wanted: Filter, start: int, count: int) -> list[Row]:
    """Those that several problems share, the commonest first."""
    words, values = wanted.sql("concat_ws(' ', m.body->>'outline', t.problem)")
    return session.all(
        f"""SELECT m.key AS id, min(m.body->>'kind') AS kind, min(m.body->>'outline') AS outline,
                  count(DISTINCT t.problem_key) AS problems, min(left(t.problem, 300)) AS problem
        FROM methods m CROSS JOIN LATERAL (
            SELECT problem, problem_key FROM traces
            WHERE namespace = {{ns}} AND id = m.trace_id OFFSET 0
        ) t WHERE m.namespace = {{ns}} AND m.key IS NOT NULL GROUP BY m.key
        HAVING count(DISTINCT t.problem_key) > 1 AND bool_or({words})
        ORDER BY 4 DESC, 1 OFFSET %(start)s LIMIT %(count)s""",
        start=start,
        count=count,
        **values,
    )


def uses_of_methods(session: Session) -> list[Row]:
    """A solve that drafted none has the method of the solution that it was given."""
    return session.all(
        """SELECT coalesce(method,
            (SELECT key FROM methods WHERE namespace = {ns} AND trace_id = given),
            (SELECT m.key FROM traces t JOIN methods m ON m.namespace = {ns} AND m.trace_id = t.id
             WHERE t.namespace = {ns} AND t.solve_id = given LIMIT 1)) AS method,
            model, situation, solves, output
        FROM (SELECT method, model, situation, count(*) AS solves, sum(output_tokens) AS output,
                     CASE WHEN method IS NULL THEN coalesce(wording_of, guides[1] COLLATE "C") END
                     AS given
              FROM solves WHERE namespace = {ns} AND guides <> '{}' GROUP BY 1, 2, 3, 6) used"""
    )
