-- Joins the given traces' steps, both ways, to the nearest of their scope; gives those that gained.
WITH near AS (
    SELECT s.id AS ours, n.id AS theirs, (1 - n.distance) / 2 AS weight
    FROM unnest(%(traces)s::text[]) AS given (trace_id)
    CROSS JOIN LATERAL (
        SELECT id, embedding FROM steps
        WHERE namespace = {ns} AND trace_id = given.trace_id OFFSET 0
    ) s
    CROSS JOIN LATERAL (
        SELECT id, embedding <#> s.embedding AS distance FROM steps
        WHERE namespace = {ns} AND {visible}
        ORDER BY (embedding <#> s.embedding) {exact} LIMIT %(degree)s + 1
    ) n
    WHERE n.id <> s.id AND (1 - n.distance) / 2 >= %(threshold)s
), added AS (
    INSERT INTO edges (namespace, source, target, sequential, weight)
    SELECT {ns}, pair.source, pair.target, false, weight
    FROM near, LATERAL (VALUES (ours, theirs), (theirs, ours)) pair (source, target)
    ON CONFLICT DO NOTHING
    RETURNING source
)
SELECT DISTINCT source FROM added
