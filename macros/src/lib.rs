//! The derive macros of foldlog.
