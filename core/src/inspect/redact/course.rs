//! Checks that answers keep their course: over redacted lines, each changes at the same
//! positions to the same values, but for the stand-ins in them.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::{Harm, stand_in};
use crate::EventSourced;
use crate::inspect::answer::Answer;
use crate::inspect::console::Progress;
use crate::inspect::lane::Lane;
use crate::inspect::replay::Replay;
use crate::inspect::source::Held;
use crate::json::Decoder;

pub(super) fn compare<E: EventSourced>(
    lanes: &[&Lane<E>],
    [original, redacted]: [&[Held]; 2],
    from: u64,
    progress: &Progress,
) -> Result<(), Harm> {
    let mut replays = [(); 2].map(|()| Replay::new(lanes, usize::MAX, progress));
    let (decoder, mut events) = (Decoder::new(), Vec::new());
    progress.begin("comparing answers", Some(original.len() as u64));
    // The first look finds every answer changed, so those just before `from` are compared too.
    let first = original
        .partition_point(|line| line.position < from)
        .saturating_sub(1);
    for (index, lines) in original.iter().zip(redacted).enumerate() {
        progress.reach(index as u64);
        for (replay, line) in replays.iter_mut().zip(<[_; 2]>::from(lines)) {
            line.decode(&decoder, &mut events)
                .map_err(|_| Harm::Unloadable {
                    number: line.number,
                })?;
            replay.feed(&mut events);
            if index >= first {
                replay.look();
            }
        }
        for (real, masked) in replays[0].tracks().iter().zip(replays[1].tracks()) {
            let changed = real.was.is_some();
            if changed != masked.was.is_some() || changed && !alike(&real.answer, &masked.answer) {
                return Err(Harm::Diverges {
                    lane: real.lane.name,
                    position: lines.0.position,
                });
            }
        }
    }
    Ok(())
}

fn alike(real: &Answer, masked: &Answer) -> bool {
    match (real, masked) {
        _ if real == masked => true,
        (Answer::Value(real), Answer::Value(masked)) => {
            let (mut real_texts, mut masked_texts) = (HashSet::new(), HashSet::new());
            outline(real, &mut real_texts) == outline(masked, &mut masked_texts)
                && masked_texts
                    .difference(&real_texts)
                    .all(|text| stand_in::shows_in(text))
        }
        (Answer::Panicked(real), Answer::Panicked(masked)) => real.location == masked.location,
        _ => false,
    }
}

/// Hashes all of `value` but its text, which goes to `texts`. Order does not count, since
/// stand-ins sort differently.
fn outline<'a>(value: &'a Value, texts: &mut HashSet<&'a str>) -> u64 {
    let mut hasher = DefaultHasher::new();
    std::mem::discriminant(value).hash(&mut hasher);
    match value {
        Value::String(text) => _ = texts.insert(text),
        Value::Array(items) => items
            .iter()
            .map(|item| outline(item, texts))
            .fold(0, u64::wrapping_add)
            .hash(&mut hasher),
        Value::Object(entries) => {
            texts.extend(entries.keys().map(String::as_str));
            entries
                .values()
                .map(|item| outline(item, texts))
                .fold(0, u64::wrapping_add)
                .hash(&mut hasher);
        }
        scalar => scalar.hash(&mut hasher),
    }
    hasher.finish()
}
