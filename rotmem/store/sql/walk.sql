-- From one step, move to the unvisited neighbour with the highest reward until none is good enough.
-- `<#>` is the negated inner product, which for unit vectors is minus the cosine.
-- No edge joins two scopes, so a walk stays in that of its entry.
WITH RECURSIVE walk AS (
    SELECT id, trace_id, position, 'entry' AS via, -(embedding <#> %(query)b) AS score,
           ARRAY[id] AS path
    FROM steps WHERE namespace = {ns} AND id = (
{entry}
    )
  UNION ALL
    SELECT hop.id, hop.trace_id, hop.position, hop.via, hop.score, walk.path || hop.id
    FROM walk, LATERAL (
        SELECT s.id, s.trace_id, s.position, -(s.embedding <#> %(query)b) AS score,
               CASE WHEN e.sequential THEN 'sequential' ELSE 'semantic' END AS via,
               -(s.embedding <#> %(query)b) + e.sequential::int AS reward
        FROM edges e
        CROSS JOIN LATERAL (
            SELECT * FROM steps WHERE namespace = {ns} AND id = e.target OFFSET 0
        ) s
        WHERE e.namespace = {ns} AND e.source = walk.id
          AND e.target <> ALL (walk.path) AND s.trace_id <> ALL (%(excluded)s::text[])
          AND (e.sequential OR %(crossing)s)
        ORDER BY reward DESC, s.id LIMIT 1
    ) hop
    WHERE cardinality(walk.path) < %(max_steps)s AND hop.reward >= %(min_reward)s::float8
)
SELECT walk.id, walk.trace_id, walk.position, walk.via, walk.score, s.{form} AS text,
       (SELECT sources[1] FROM traces WHERE namespace = {ns} AND id = walk.trace_id) AS source
FROM walk CROSS JOIN LATERAL (
    SELECT text, abstract FROM steps WHERE namespace = {ns} AND id = walk.id OFFSET 0
) s
ORDER BY cardinality(walk.path)
