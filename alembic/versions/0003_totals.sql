-- A day's sums for solves that have expired, and for calls that failed and made no solve.
CREATE TABLE totals (
    namespace text COLLATE "C",
    day date,
    model text,
    situation text,                   -- empty for none, as is bypass
    way text,                         -- `failed` for a call that failed
    bypass text,
    declined boolean,
    solves bigint NOT NULL,
    labelled bigint NOT NULL DEFAULT 0,
    hits bigint NOT NULL DEFAULT 0,
    agreed bigint NOT NULL DEFAULT 0,
    agreed_labelled bigint NOT NULL DEFAULT 0,
    agreed_hits bigint NOT NULL DEFAULT 0,
    input float8 NOT NULL,
    output float8 NOT NULL,
    input_squares float8 NOT NULL DEFAULT 0,
    output_squares float8 NOT NULL DEFAULT 0,
    products float8 NOT NULL DEFAULT 0,
    PRIMARY KEY (namespace, day, model, situation, way, bypass, declined)
);

CREATE INDEX solves_ageing ON solves (created_at) WHERE basis IS NOT NULL OR expected IS NOT NULL;

ALTER TABLE solves
    ADD skipped jsonb NOT NULL DEFAULT '{}',  -- why the cheaper ways were not tried
    ADD method text COLLATE "C";              -- the key of the one that was drafted

-- Lists are paged by time and id.
DROP INDEX solves_recent;
CREATE INDEX solves_recent ON solves (namespace, created_at, id);
CREATE INDEX traces_recent ON traces (namespace, created_at, id);
