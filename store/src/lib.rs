//! SQLite and PostgreSQL stores for foldlog.
