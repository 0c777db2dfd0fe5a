//! One suite for both databases. The PostgreSQL half is ignored unless it is asked for:
//!
//! ```sh
//! store/postgres.sh run cargo test -p foldlog-store --test suite -- --ignored
//! ```

mod account;
mod append;
mod cancel;
mod database;
mod decide;
mod postgres;
mod processes;
mod read;
mod settings;
mod sqlite;
mod subscribe;
mod tables;
mod tls;
mod transactions;
mod transfer;
mod types;
