-- Which types may append to a stream. Both are NULL until its next append.
ALTER TABLE foldlog_streams ADD writers text COLLATE "C", ADD event_type text COLLATE "C";
ALTER TABLE foldlog_streams ALTER writers SET STATISTICS 0, ALTER event_type SET STATISTICS 0;
