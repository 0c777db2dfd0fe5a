//! The work that every store is given.

use anyhow::Result;

/// About 110 bytes as JSON.
pub struct Deposit {
    pub account: String,
    pub amount: u64,
    pub reference: String,
}

impl Deposit {
    /// The `n`th event of a stream, whose amount is `n`.
    pub fn new(stream: &str, n: u64) -> Self {
        Self {
            account: stream.to_owned(),
            amount: n,
            reference: format!("transfer {n:08} from the clearing account"),
        }
    }
}

/// An event store, driven through its own public API.
pub trait Contender {
    /// Appends a batch durably, on condition that the stream is at `expected`, which starts at 0.
    /// Returns what to expect next.
    async fn append(&self, stream: &str, expected: u64, batch: Vec<Deposit>) -> Result<u64>;

    /// Reads the whole stream, with no snapshot, and sums its amounts.
    async fn load(&self, stream: &str) -> Result<u64>;
}
