use foldlog::Immutable;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, Immutable)]
struct State {
    total: u64,
    #[serde(skip)] // error
    cached: u64,
}

fn main() {}
