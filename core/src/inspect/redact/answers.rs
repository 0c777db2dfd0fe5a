//! Checks that redaction leaves the answers as they were: each changes at the same positions to
//! the same values, apart from the stand-ins in them.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::order::Order;
use super::{Problem, number, text};
use crate::codec::StoredLine;
use crate::event::EventSourced;
use crate::inspect::answer::Answer;
use crate::inspect::console::Progress;
use crate::inspect::named::NamedProjection;
use crate::inspect::replay::Replay;
use crate::shape::Shape;

pub(super) fn compare<E: EventSourced>(
    projections: &[&NamedProjection<E>],
    [original, redacted]: [&[StoredLine<'_>]; 2],
    order: &Order,
    from: u64,
    progress: &Progress,
) -> Result<(), Problem> {
    let mut replays = [(); 2].map(|()| Replay::new(projections, usize::MAX, progress));
    progress.begin("comparing answers", Some(original.len() as u64));
    // The first look finds every answer changed, so those just before `from` are compared too.
    let first = original
        .partition_point(|line| line.position < from)
        .saturating_sub(1);
    for (index, lines) in original.iter().zip(redacted).enumerate() {
        progress.reach(index as u64);
        for (replay, line) in replays.iter_mut().zip(<[_; 2]>::from(lines)) {
            replay
                .feed_line(line)
                .map_err(|_| Problem::Unloadable { line: line.number })?;
            if index >= first {
                replay.look();
            }
        }
        for (real, redacted) in replays[0].answers().iter().zip(replays[1].answers()) {
            let changed = real.was.is_some();
            if changed != redacted.was.is_some()
                || changed && !alike(&real.answer, &redacted.answer, order)
            {
                return Err(Problem::Diverges {
                    answer: real.projection.name,
                    position: lines.0.position,
                });
            }
        }
    }
    Ok(())
}

fn alike(real: &Answer, redacted: &Answer, order: &Order) -> bool {
    match (real, redacted) {
        _ if real == redacted => true,
        (Answer::Value(real), Answer::Value(redacted)) => {
            let [mut real_texts, mut texts] = <[Texts<'_>; 2]>::default();
            if hash_without_text(real, &mut real_texts) != hash_without_text(redacted, &mut texts) {
                return false;
            }
            // A number that is a map's key only names an entry, so its stand-in will do.
            let stand_in = |key: &&str| {
                let quantity = number::parse(&Shape::Json, key)?;
                Some(order.stand_in(&quantity, key).into_owned())
            };
            let key_stand_ins: HashSet<_> = real_texts.keys.iter().filter_map(stand_in).collect();
            let new_keys = texts.keys.difference(&real_texts.keys);
            new_keys
                .filter(|key| !key_stand_ins.contains(**key))
                .chain(texts.strings.difference(&real_texts.strings))
                .all(|text| text::has_stand_in(text))
        }
        (Answer::Panicked(real), Answer::Panicked(redacted)) => real.location == redacted.location,
        _ => false,
    }
}

#[derive(Default)]
struct Texts<'a> {
    keys: HashSet<&'a str>,
    strings: HashSet<&'a str>,
}

/// Hashes all of `value` but its text, which goes to `texts`. Order does not count, since
/// stand-ins for text sort differently.
fn hash_without_text<'a>(value: &'a Value, texts: &mut Texts<'a>) -> u64 {
    let mut hasher = DefaultHasher::new();
    std::mem::discriminant(value).hash(&mut hasher);
    let mut sum = 0_u64;
    match value {
        Value::String(text) => _ = texts.strings.insert(text),
        Value::Array(items) => {
            for item in items {
                sum = sum.wrapping_add(hash_without_text(item, texts));
            }
        }
        Value::Object(entries) => {
            for (key, item) in entries {
                texts.keys.insert(key);
                sum = sum.wrapping_add(hash_without_text(item, texts));
            }
        }
        scalar => scalar.hash(&mut hasher),
    }
    sum.hash(&mut hasher);
    hasher.finish()
}
