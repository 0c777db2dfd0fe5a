//! Keeps a connection out of the pool between calls that follow each other closely.
//!
//! sqlx pings each connection that comes back, which would double the round trips of an append.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sqlx::Postgres;
use sqlx::pool::PoolConnection;

/// How long a connection is kept from the pool's other users.
const MAX_HELD: Duration = Duration::from_millis(5);

#[derive(Debug, Clone, Default)]
pub(super) struct ReusedConnection(Arc<Mutex<State>>);

#[derive(Debug, Default)]
enum State {
    #[default]
    Empty,
    Kept(PoolConnection<Postgres>),
    Lent,
    /// The time ran out while it was lent, so the next connection goes back to the pool.
    Overdue,
}

impl ReusedConnection {
    pub(super) fn take(&self) -> Option<PoolConnection<Postgres>> {
        let mut state = self.lock();
        match mem::replace(&mut *state, State::Lent) {
            State::Kept(connection) => Some(connection),
            other => {
                *state = other;
                None
            }
        }
    }

    pub(super) fn keep(&self, connection: PoolConnection<Postgres>) {
        let mut state = self.lock();
        match *state {
            State::Kept(_) => {}
            State::Overdue => *state = State::Empty,
            State::Lent => *state = State::Kept(connection),
            State::Empty => {
                *state = State::Kept(connection);
                tokio::spawn(self.clone().expire());
            }
        }
    }

    async fn expire(self) {
        tokio::time::sleep(MAX_HELD).await;
        let mut state = self.lock();
        *state = match *state {
            State::Lent => State::Overdue,
            _ => State::Empty,
        };
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
