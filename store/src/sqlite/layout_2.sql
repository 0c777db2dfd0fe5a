-- Which types may append to a stream. Both are NULL until its next append.
ALTER TABLE foldlog_streams ADD writers TEXT;
ALTER TABLE foldlog_streams ADD event_type TEXT;

-- An insert into this view is a whole append in one statement, which needs no savepoint.
CREATE VIEW foldlog_append (name, position, admitted, writers, event_type, count, key, events) AS
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE 0;

-- `position` is the stream's new one. Each item of `events` is [kind, version, data, time].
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
