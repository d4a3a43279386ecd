-- The paper's entry among a few traces, in one pass over their steps.
SELECT id FROM steps
WHERE namespace = {ns} AND trace_id = ANY (%(few)s::text[])
  AND trace_id <> ALL (%(excluded)s::text[]) AND {visible}
ORDER BY -%(weight)s::float8 * (embedding <#> %(query)b)
         + (1 - %(weight)s::float8) * (position = 0)::int DESC, id
LIMIT 1
