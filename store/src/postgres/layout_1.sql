CREATE TABLE foldlog_streams (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- NULL once the stream is erased. The row stays, so that no id is used twice.
    name     text COLLATE "C" UNIQUE,
    position bigint NOT NULL
) WITH (fillfactor = 80);

CREATE TABLE foldlog_events (
    stream      bigint NOT NULL,
    position    bigint NOT NULL,
    recorded_at timestamptz NOT NULL DEFAULT now(),
    version     bigint NOT NULL,
    kind        text COLLATE "C" NOT NULL,
    -- Not jsonb, which refuses \u0000 and reorders keys.
    data        text NOT NULL,
    -- On the last event of a batch.
    key         text COLLATE "C",
    PRIMARY KEY (stream, position)
);
CREATE UNIQUE INDEX foldlog_events_key ON foldlog_events (stream, key) WHERE key IS NOT NULL;

-- ANALYZE would keep samples of these, which would outlive an erasure.
ALTER TABLE foldlog_streams ALTER name SET STATISTICS 0;
ALTER TABLE foldlog_events ALTER data SET STATISTICS 0, ALTER key SET STATISTICS 0;

-- Batches that have no place in the feed yet. Truncating it in a vacuum would stall appends.
CREATE TABLE foldlog_pending (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stream bigint NOT NULL,
    first  bigint NOT NULL,
    last   bigint NOT NULL
) WITH (vacuum_truncate = false);

CREATE TABLE foldlog_feed (
    sequence bigint PRIMARY KEY,
    stream   bigint NOT NULL,
    position bigint NOT NULL
);

CREATE TABLE foldlog_cursors (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name     text COLLATE "C" NOT NULL UNIQUE,
    sequence bigint NOT NULL DEFAULT 0
);

CREATE FUNCTION foldlog_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'foldlog: recorded events cannot change (% on %)', TG_OP, TG_TABLE_NAME;
END $$;

CREATE FUNCTION foldlog_refuse_unless_erased() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    live boolean;
BEGIN
    EXECUTE format(
        'SELECT EXISTS (SELECT FROM %I.foldlog_streams WHERE name IS NOT NULL AND id IN (SELECT stream FROM deleted))',
        TG_TABLE_SCHEMA
    ) INTO live;
    IF live THEN
        RAISE 'foldlog: recorded events cannot change (% on %)', TG_OP, TG_TABLE_NAME;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER foldlog_refuse BEFORE UPDATE OR TRUNCATE ON foldlog_events
    EXECUTE FUNCTION foldlog_refuse();
CREATE TRIGGER foldlog_refuse_unless_erased AFTER DELETE ON foldlog_events
    REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION foldlog_refuse_unless_erased();
CREATE TRIGGER foldlog_refuse BEFORE DELETE OR TRUNCATE ON foldlog_streams
    EXECUTE FUNCTION foldlog_refuse();
CREATE TRIGGER foldlog_refuse BEFORE UPDATE OR TRUNCATE ON foldlog_pending
    EXECUTE FUNCTION foldlog_refuse();
CREATE TRIGGER foldlog_refuse BEFORE UPDATE OR DELETE OR TRUNCATE ON foldlog_feed
    EXECUTE FUNCTION foldlog_refuse();
