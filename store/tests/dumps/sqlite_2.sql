PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE foldlog_layout (version INTEGER PRIMARY KEY) STRICT;
INSERT INTO foldlog_layout VALUES(1);
INSERT INTO foldlog_layout VALUES(2);
CREATE TABLE foldlog_streams (
    id       INTEGER PRIMARY KEY,
    -- NULL once the stream is erased. The row stays, so that no id is used twice.
    name     TEXT UNIQUE,
    position INTEGER NOT NULL
, writers TEXT, event_type TEXT) STRICT;
INSERT INTO foldlog_streams VALUES(1,'a',3,'3abb5e9d33f68127',replace('kind deposited\nkind noted\nkind remarked\nkind withdrawn','\n',char(10)));
INSERT INTO foldlog_streams VALUES(2,NULL,1,NULL,NULL);
CREATE TABLE foldlog_events (
    -- Rows lie in this order, so a stream's are together however its appends were spread.
    slot        INTEGER PRIMARY KEY CHECK (slot = (stream << 32) + position AND position < 1 << 32),
    stream      INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    recorded_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    version     INTEGER NOT NULL,
    kind        TEXT NOT NULL,
    -- On the last event of a batch.
    key         TEXT,
    data        TEXT NOT NULL,
    UNIQUE (stream, position)
) STRICT;
INSERT INTO foldlog_events VALUES(4294967297,1,1,'2027-01-05T19:15:03.585Z',2,'deposited',NULL,'{"type":"deposited","v":2,"amount":1}');
INSERT INTO foldlog_events VALUES(4294967298,1,2,'2027-01-05T19:15:03.585Z',1,'noted','k','{"type":"noted","text":"hi"}');
INSERT INTO foldlog_events VALUES(4294967299,1,3,'2027-01-05T19:15:03.640Z',2,'deposited',NULL,'{"type":"deposited","v":2,"amount":3}');
CREATE TABLE foldlog_feed (
    sequence INTEGER PRIMARY KEY,
    stream   INTEGER NOT NULL,
    position INTEGER NOT NULL
) STRICT;
INSERT INTO foldlog_feed VALUES(1,1,1);
INSERT INTO foldlog_feed VALUES(2,1,2);
INSERT INTO foldlog_feed VALUES(3,2,1);
INSERT INTO foldlog_feed VALUES(4,1,3);
CREATE TABLE foldlog_cursors (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL UNIQUE,
    sequence INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO foldlog_cursors VALUES(1,'c',3);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('foldlog_cursors',1);
CREATE INDEX foldlog_events_key ON foldlog_events (stream, key) WHERE key IS NOT NULL;
CREATE TRIGGER foldlog_events_update BEFORE UPDATE ON foldlog_events
BEGIN SELECT RAISE(ABORT, 'foldlog: recorded events cannot change (UPDATE on foldlog_events)'); END;
CREATE TRIGGER foldlog_events_delete BEFORE DELETE ON foldlog_events
WHEN NOT EXISTS (SELECT 1 FROM foldlog_streams WHERE id = OLD.stream AND name IS NULL)
BEGIN SELECT RAISE(ABORT, 'foldlog: recorded events cannot change (DELETE on foldlog_events)'); END;
CREATE TRIGGER foldlog_events_replace BEFORE INSERT ON foldlog_events
WHEN EXISTS (SELECT 1 FROM foldlog_events WHERE slot = NEW.slot)
  OR EXISTS (SELECT 1 FROM foldlog_events WHERE stream = NEW.stream AND position = NEW.position)
BEGIN SELECT RAISE(ABORT, 'foldlog: recorded events cannot change (REPLACE on foldlog_events)'); END;
CREATE TRIGGER foldlog_streams_delete BEFORE DELETE ON foldlog_streams
BEGIN SELECT RAISE(ABORT, 'foldlog: recorded events cannot change (DELETE on foldlog_streams)'); END;
CREATE TRIGGER foldlog_events_feed AFTER INSERT ON foldlog_events
BEGIN INSERT INTO foldlog_feed (stream, position) VALUES (NEW.stream, NEW.position); END;
CREATE TRIGGER foldlog_feed_update BEFORE UPDATE ON foldlog_feed
BEGIN SELECT RAISE(ABORT, 'foldlog: recorded events cannot change (UPDATE on foldlog_feed)'); END;
CREATE TRIGGER foldlog_feed_delete BEFORE DELETE ON foldlog_feed
BEGIN SELECT RAISE(ABORT, 'foldlog: recorded events cannot change (DELETE on foldlog_feed)'); END;
CREATE VIEW foldlog_append (name, position, admitted, writers, event_type, count, key, events) AS
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE 0;
CREATE TRIGGER foldlog_append_insert INSTEAD OF INSERT ON foldlog_append
WHEN NEW.position IS NOT NULL
BEGIN
    INSERT INTO foldlog_streams (name, position, writers, event_type)
    VALUES (NEW.name, NEW.position, NEW.writers, NEW.event_type)
    ON CONFLICT (name) DO UPDATE SET
        position = NEW.position,
        writers = iif(NEW.admitted, NEW.writers, writers),
        event_type = iif(NEW.admitted, NEW.event_type, event_type);

    INSERT INTO foldlog_events (slot, stream, position, key, kind, version, data, recorded_at)
    SELECT (stream.id << 32) + NEW.position - NEW.count + event.key + 1,
           stream.id,
           NEW.position - NEW.count + event.key + 1,
           iif(event.key + 1 = NEW.count, NEW.key, NULL),
           json_extract(event.value, '$[0]'),
           json_extract(event.value, '$[1]'),
           json_extract(event.value, '$[2]'),
           coalesce(
               strftime('%Y-%m-%dT%H:%M:%fZ', json_extract(event.value, '$[3]') / 1000.0, 'unixepoch'),
               strftime('%Y-%m-%dT%H:%M:%fZ')
           )
    FROM foldlog_streams AS stream CROSS JOIN json_each(NEW.events) AS event
    WHERE stream.name = NEW.name ORDER BY event.key;
END;
COMMIT;
