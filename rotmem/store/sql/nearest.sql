-- The traces whose problems are nearest, and those that are named; none if the embedder has changed.
-- Scopes that hold little, as a caller's does, are searched exactly. The setting lasts to the end of
-- the statement, and the search refers to it so as to come after it.
WITH few AS (SELECT {few}), near AS (
    (
        SELECT trace_id, -(embedding <#> %(query)b) AS cosine FROM problems
        WHERE (TABLE few) AND namespace = {ns} AND scope = ANY (%(scopes)s::text[])
        ORDER BY 2 DESC LIMIT %(count)s
    ) UNION ALL
    SELECT found.* FROM (SELECT set_config('hnsw.ef_search', {effort}::text, true) OFFSET 0) wide
    CROSS JOIN LATERAL (
        SELECT trace_id, -(embedding <#> %(query)b) FROM problems
        WHERE NOT (TABLE few) AND namespace = {ns} AND wide.set_config IS NOT NULL AND {visible}
        ORDER BY embedding <#> %(query)b LIMIT %(count)s
    ) found
), named AS (
    SELECT p.* FROM unnest(%(named)s::text[]) AS given (id) CROSS JOIN LATERAL (
        SELECT trace_id, -(embedding <#> %(query)b) FROM problems
        WHERE namespace = {ns} AND trace_id = given.id OFFSET 0
    ) p WHERE given.id NOT IN (SELECT trace_id FROM near)
)
SELECT t.*, found.cosine FROM (TABLE near UNION ALL TABLE named) found CROSS JOIN LATERAL (
    SELECT id, problem, problem_key, scope, answer, sources[1] AS source, evidence, type, tags,
           labelled, standing(credits, debits),
           (SELECT key FROM methods WHERE namespace = {ns} AND trace_id = found.trace_id) AS method
    FROM traces WHERE namespace = {ns} AND id = found.trace_id OFFSET 0
) t
WHERE (SELECT coalesce(name = %(embedder)s, true) FROM embedder WHERE single)
