-- The version of the rules by which answers, families, steps and methods were derived.
CREATE TABLE derivation (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    version integer NOT NULL
);

-- A scope is whose a text is: a context and a caller. It is empty for the owner's, with no context.
ALTER TABLE solves
    ADD scope text COLLATE "C" NOT NULL DEFAULT '',
    ADD replayed_from text COLLATE "C",   -- the scope of the plan or record that answered
    ADD wording_of text COLLATE "C",      -- the trace or solve whose text the reply is made from
    ADD declined jsonb NOT NULL DEFAULT '{}',  -- why the ways that were tried first did not answer
    ADD draft text;                       -- how sure the draft was, if one was made
ALTER TABLE traces
    ADD scope text COLLATE "C" NOT NULL DEFAULT '',
    ADD compiled text;                    -- the model's formula for it; empty if it gave none
ALTER TABLE problems ADD scope text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE steps ADD scope text COLLATE "C" NOT NULL DEFAULT '';

-- Format 0001 did not record callers, so their traffic serves only where callers are pooled.
UPDATE solves SET scope = CASE WHEN conditioned THEN 'unknown/pool' ELSE '/pool' END
WHERE origin = 'endpoint' OR private;
UPDATE solves SET replayed_from = '', wording_of = guides[1] WHERE way = 'replay';
UPDATE traces t SET scope = s.scope FROM solves s
WHERE s.namespace = t.namespace AND s.id = t.solve_id AND s.scope <> '';
DELETE FROM problems p USING traces t
WHERE t.namespace = p.namespace AND t.id = p.trace_id AND t.scope <> '';
ALTER TABLE solves DROP conditioned;

DROP INDEX solves_replayed;
CREATE INDEX solves_worded ON solves (namespace, wording_of) WHERE wording_of IS NOT NULL;
CREATE INDEX solves_drafted ON solves (namespace, model, draft, way, created_at)
    WHERE draft IS NOT NULL AND (strong OR origin = 'calibration');
CREATE INDEX solves_controls ON solves (namespace, model, situation) WHERE control;
CREATE INDEX solves_calibrating ON solves (namespace, model, scope) WHERE origin = 'calibration';
CREATE INDEX problems_scope ON problems (namespace, scope);
CREATE INDEX steps_scope ON steps (namespace, scope);

-- Answers are read again from their traces and solves at the next start.
TRUNCATE answers, families;
ALTER TABLE answers ADD repeatable boolean NOT NULL;  -- it may be replayed for the same problem

-- Traces with one key share a method. A trace that shows none has a row with no key.
CREATE TABLE methods (
    namespace text COLLATE "C",
    trace_id text COLLATE "C",
    id bigint GENERATED ALWAYS AS IDENTITY,
    scope text COLLATE "C" NOT NULL,
    key text COLLATE "C",
    body jsonb,
    PRIMARY KEY (namespace, trace_id),
    FOREIGN KEY (namespace, trace_id) REFERENCES traces ON DELETE CASCADE,
    CHECK ((key IS NULL) = (body IS NULL))
);
CREATE INDEX methods_scope ON methods (namespace, scope, id);
CREATE INDEX methods_key ON methods (namespace, key) WHERE key IS NOT NULL;
