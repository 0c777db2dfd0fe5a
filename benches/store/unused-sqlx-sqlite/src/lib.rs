//! Takes the place of sqlx 0.8's SQLite driver while cargo chooses versions. It is never built.
