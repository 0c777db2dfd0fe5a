//! Tokens and cost by day over a folder of pi sessions: `cargo run --example usage [FOLDER]`.

use std::{collections::BTreeMap, env, error::Error};

use foldlog::{Checkpoints, EventSourced, Fold, Immutable, Scan};
use serde::{Deserialize, Serialize};

#[derive(EventSourced)]
enum Entry {
    #[serde(rename = "message")]
    Sent { timestamp: String, message: Message },
    #[event(unknown)]
    Other(foldlog::Unknown),
}

#[derive(Serialize, Deserialize, Immutable)]
struct Message {
    usage: Option<Usage>,
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
    cost: BTreeMap<String, f64>,
}

/// The tokens and the dollars of each day, in UTC.
type Days = BTreeMap<String, (u64, f64)>;

fn add_usage(days: &mut Days, sent: entry::Sent) {
    if let (Some(day), Some(it)) = (sent.timestamp.get(..10), &sent.message.usage) {
        let (tokens, cost) = days.entry(day.into()).or_default();
        *tokens += it.input + it.output + it.cache_read + it.cache_write;
        *cost += it.cost.get("total").unwrap_or(&0.0);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/usage/sessions");
    let folder = env::args_os().nth(1).unwrap_or(sample.into());
    let cache = env::current_exe()?.with_extension("cache");
    let usage: Fold<Entry, Days> = Fold::new(Days::new()).on(add_usage);
    let mut scan = Scan::new(folder, usage).checkpoints(cache, Checkpoints::new());
    scan.refresh()?;
    let mut total = Days::new();
    for (_, days) in scan.states() {
        for (day, (tokens, cost)) in days.map_err(Clone::clone)? {
            let sum = total.entry(day.clone()).or_default();
            *sum = (sum.0 + tokens, sum.1 + cost);
        }
    }
    for (day, (tokens, cost)) in total {
        println!("{day} {tokens:>12} tokens {cost:>10.2} dollars");
    }
    Ok(())
}
