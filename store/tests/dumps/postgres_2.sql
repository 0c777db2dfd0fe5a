SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.foldlog_refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE 'foldlog: recorded events cannot change (% on %)', TG_OP, TG_TABLE_NAME;
END $$;
CREATE FUNCTION public.foldlog_refuse_unless_erased() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
CREATE TABLE public.foldlog_cursors (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    sequence bigint DEFAULT 0 NOT NULL
);
ALTER TABLE public.foldlog_cursors ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.foldlog_cursors_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.foldlog_events (
    stream bigint NOT NULL,
    "position" bigint NOT NULL,
    recorded_at timestamp with time zone DEFAULT now() NOT NULL,
    version bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    data text NOT NULL,
    key text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.foldlog_events ALTER COLUMN data SET STATISTICS 0;
ALTER TABLE ONLY public.foldlog_events ALTER COLUMN key SET STATISTICS 0;
CREATE TABLE public.foldlog_feed (
    sequence bigint NOT NULL,
    stream bigint NOT NULL,
    "position" bigint NOT NULL
);
CREATE TABLE public.foldlog_layout (
    version bigint NOT NULL
);
CREATE TABLE public.foldlog_pending (
    id bigint NOT NULL,
    stream bigint NOT NULL,
    first bigint NOT NULL,
    last bigint NOT NULL
)
WITH (vacuum_truncate='false');
ALTER TABLE public.foldlog_pending ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.foldlog_pending_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.foldlog_streams (
    id bigint NOT NULL,
    name text COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    writers text COLLATE pg_catalog."C",
    event_type text COLLATE pg_catalog."C"
)
WITH (fillfactor='80');
ALTER TABLE ONLY public.foldlog_streams ALTER COLUMN name SET STATISTICS 0;
ALTER TABLE ONLY public.foldlog_streams ALTER COLUMN writers SET STATISTICS 0;
ALTER TABLE ONLY public.foldlog_streams ALTER COLUMN event_type SET STATISTICS 0;
ALTER TABLE public.foldlog_streams ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.foldlog_streams_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.foldlog_cursors OVERRIDING SYSTEM VALUE VALUES (1, 'c', 3);
INSERT INTO public.foldlog_events VALUES (1, 1, '2027-01-05 19:15:03.811437+00', 2, 'deposited', '{"type":"deposited","v":2,"amount":1}', NULL);
INSERT INTO public.foldlog_events VALUES (1, 2, '2027-01-05 19:15:03.811437+00', 1, 'noted', '{"type":"noted","text":"hi"}', 'k');
INSERT INTO public.foldlog_events VALUES (1, 3, '2027-01-05 19:15:03.886184+00', 2, 'deposited', '{"type":"deposited","v":2,"amount":3}', NULL);
INSERT INTO public.foldlog_feed VALUES (1, 1, 1);
INSERT INTO public.foldlog_feed VALUES (2, 1, 2);
INSERT INTO public.foldlog_feed VALUES (3, 2, 1);
INSERT INTO public.foldlog_layout VALUES (1);
INSERT INTO public.foldlog_layout VALUES (2);
INSERT INTO public.foldlog_pending OVERRIDING SYSTEM VALUE VALUES (3, 1, 3, 3);
INSERT INTO public.foldlog_streams OVERRIDING SYSTEM VALUE VALUES (2, NULL, 1, NULL, NULL);
INSERT INTO public.foldlog_streams OVERRIDING SYSTEM VALUE VALUES (1, 'a', 3, '3abb5e9d33f68127', 'kind deposited
kind noted
kind remarked
kind withdrawn');
SELECT pg_catalog.setval('public.foldlog_cursors_id_seq', 1, true);
SELECT pg_catalog.setval('public.foldlog_pending_id_seq', 3, true);
SELECT pg_catalog.setval('public.foldlog_streams_id_seq', 2, true);
ALTER TABLE ONLY public.foldlog_cursors
    ADD CONSTRAINT foldlog_cursors_name_key UNIQUE (name);
ALTER TABLE ONLY public.foldlog_cursors
    ADD CONSTRAINT foldlog_cursors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.foldlog_events
    ADD CONSTRAINT foldlog_events_pkey PRIMARY KEY (stream, "position");
ALTER TABLE ONLY public.foldlog_feed
    ADD CONSTRAINT foldlog_feed_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY public.foldlog_layout
    ADD CONSTRAINT foldlog_layout_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.foldlog_pending
    ADD CONSTRAINT foldlog_pending_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.foldlog_streams
    ADD CONSTRAINT foldlog_streams_name_key UNIQUE (name);
ALTER TABLE ONLY public.foldlog_streams
    ADD CONSTRAINT foldlog_streams_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX foldlog_events_key ON public.foldlog_events USING btree (stream, key) WHERE (key IS NOT NULL);
CREATE TRIGGER foldlog_refuse BEFORE UPDATE OR TRUNCATE ON public.foldlog_events FOR EACH STATEMENT EXECUTE FUNCTION public.foldlog_refuse();
CREATE TRIGGER foldlog_refuse BEFORE DELETE OR UPDATE OR TRUNCATE ON public.foldlog_feed FOR EACH STATEMENT EXECUTE FUNCTION public.foldlog_refuse();
CREATE TRIGGER foldlog_refuse BEFORE UPDATE OR TRUNCATE ON public.foldlog_pending FOR EACH STATEMENT EXECUTE FUNCTION public.foldlog_refuse();
CREATE TRIGGER foldlog_refuse BEFORE DELETE OR TRUNCATE ON public.foldlog_streams FOR EACH STATEMENT EXECUTE FUNCTION public.foldlog_refuse();
CREATE TRIGGER foldlog_refuse_unless_erased AFTER DELETE ON public.foldlog_events REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION public.foldlog_refuse_unless_erased();
