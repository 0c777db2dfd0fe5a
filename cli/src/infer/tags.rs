//! Decides which key of some objects, if any, is their tag.
//!
//! A tag's values are written into the output, so a mistake here shows data. The less that a key's
//! name says, the better its values must predict which other keys an object has.

use std::collections::{BTreeMap, BTreeSet};

use super::hints::Hints;
use super::objects::{LOG_KEY, Objects, VERSION_KEY};
use super::text::{self, Rank};
use crate::model::Tag;

/// What speaks for one key being the tag.
pub(super) struct Evidence {
    pub key: String,
    pub rank: Rank,
    pub is_numeric: bool,
    /// How many distinct values it has.
    pub kinds: usize,
    /// How many objects have it.
    count: u64,
    /// The share of the objects that have it.
    pub coverage: f64,
    /// How many distinct sets of required keys its kinds have.
    forms: usize,
    /// Whether one kind always has a key that another never has.
    kinds_differ: bool,
    /// Whether that holds in both directions, for some two kinds.
    kinds_exclude: bool,
    /// How much of the variation in the other keys its value explains, from 0 to 1.
    explained: f64,
}

/// For some objects, how many have each key, and each key of an object under a key.
#[derive(Default)]
struct Presence<'a> {
    count: u64,
    keys: BTreeMap<(&'a str, Option<&'a str>), u64>,
}

impl Presence<'_> {
    /// The sum of squared deviations, where each key of each object counts as 1 or 0.
    fn variation(&self) -> f64 {
        let all = self.count as f64;
        let of_key = |&count: &u64| count as f64 * (all - count as f64) / all;
        self.keys.values().map(of_key).sum()
    }

    fn required(&self) -> Vec<(&str, Option<&str>)> {
        let required = self.keys.iter().filter(|(_, count)| **count == self.count);
        required.map(|(key, _)| *key).collect()
    }
}

/// Whether the values read as names of kinds, and not as ids or messages.
fn are_names(values: &[&Tag], rank: Rank) -> bool {
    let passing = values.iter().filter(|value| match (value, rank) {
        (_, Rank::Given) => true,
        (Tag::Number(number), _) => *number < 10_000,
        (Tag::Text(text), Rank::Conventional) => text::is_word(text) || !text::is_data(text),
        (Tag::Text(text), _) => text::is_word(&text.replacen(' ', "_", 1)),
    });
    match rank {
        Rank::Conventional => passing.count() * 2 > values.len(),
        Rank::Likely => passing.count() * 4 >= values.len() * 3,
        _ => passing.count() == values.len(),
    }
}

impl Evidence {
    /// `None` if `key` cannot be a tag.
    fn of(objects: &Objects, key: &str, rank: Rank) -> Option<Self> {
        let (mut kinds, mut all) = (BTreeMap::<&Tag, Presence<'_>>::new(), Presence::default());
        for (candidates, record) in &objects.groups {
            let (tag, seen) = (candidates.get(key), record.fields.get(key));
            if seen.is_some_and(|seen| tag.is_none() || seen.repeated) {
                return None;
            }
            let Some(tag) = tag else { continue };
            for presence in [kinds.entry(tag).or_default(), &mut all] {
                presence.count += record.count;
                for (name, seen) in &record.fields {
                    *presence.keys.entry((name, None)).or_default() += seen.count;
                    for (inner, count) in seen.shape.objects.key_counts() {
                        *presence.keys.entry((name, Some(inner))).or_default() += count;
                    }
                }
            }
        }
        let values: Vec<_> = kinds.keys().copied().collect();
        let numbers = values
            .iter()
            .filter(|it| matches!(it, Tag::Number(_)))
            .count();
        if (1..values.len()).contains(&numbers) || !are_names(&values, rank) {
            return None;
        }
        let forms: BTreeSet<_> = kinds.values().map(Presence::required).collect();
        let is_missing_somewhere = |key| kinds.values().any(|kind| !kind.keys.contains_key(key));
        let lacks_key_of = |kind: &Presence<'_>, other: &Presence<'_>| {
            other
                .required()
                .iter()
                .any(|key| !kind.keys.contains_key(key))
        };
        let excludes_another = |a| {
            kinds
                .values()
                .any(|b| lacks_key_of(a, b) && lacks_key_of(b, a))
        };
        let within: f64 = kinds.values().map(Presence::variation).sum();
        Some(Self {
            key: key.into(),
            rank,
            is_numeric: numbers > 0,
            kinds: kinds.len(),
            count: all.count,
            coverage: all.count as f64 / objects.count() as f64,
            forms: forms.len(),
            kinds_differ: forms.iter().flatten().any(is_missing_somewhere),
            kinds_exclude: rank == Rank::Possible && kinds.values().any(excludes_another),
            explained: match all.variation() {
                0.0 => 0.0,
                total => 1.0 - within / total,
            },
        })
    }

    /// Whether the values predict the other keys well enough for a key of this rank.
    pub(super) fn predicts_keys(&self) -> bool {
        let lines_per_kind = self.count as f64 / self.kinds as f64;
        // Many values that each appear once explain everything, and are ids.
        let are_ids = self.kinds >= 12 && lines_per_kind < 1.5 && self.forms * 2 < self.kinds;
        match self.rank {
            Rank::Given => true,
            _ if !self.kinds_differ || are_ids => false,
            Rank::Conventional | Rank::Likely => true,
            Rank::Possible => {
                // One value that brings one more key, as `POST` brings `body`, is not enough. In a
                // handful of lines that can even happen by chance.
                let has_forms = self.forms >= 3 || text::ends_as_tag(&self.key);
                let is_clear = match self.is_numeric {
                    true => self.kinds_exclude && lines_per_kind >= 2.0,
                    false => self.kinds_exclude || has_forms && lines_per_kind >= 2.0,
                };
                is_clear && self.explained >= 0.3
            }
            Rank::Unlikely => {
                self.coverage == 1.0
                    && self.explained >= 0.8
                    && lines_per_kind >= 3.0
                    && self.forms * 3 >= self.kinds * 2
                    && !text::names_identity(&self.key)
            }
        }
    }

    /// Whether the name is enough, as it is for the outermost tag when the values repeat.
    pub(super) fn is_named_as_tag(&self) -> bool {
        let repeats = self.kinds < 12 || self.count as f64 >= self.kinds as f64 * 1.5;
        self.rank >= Rank::Likely && repeats
    }

    /// A higher score makes a better tag.
    pub(super) fn score(&self) -> f64 {
        let name = match self.rank {
            Rank::Unlikely => 0.0,
            Rank::Possible => 0.7,
            Rank::Likely => 1.5,
            Rank::Conventional => 2.0,
            Rank::Given => 100.0,
        };
        let is_constant = if self.kinds == 1 { 1.5 } else { 0.0 };
        name + 3.0 * self.coverage + self.explained - is_constant
    }
}

/// The best tag among those that pass `accept`.
pub(super) fn best(
    objects: &Objects,
    hints: &Hints,
    accept: impl Fn(&Evidence) -> bool,
) -> Option<Evidence> {
    let keys: BTreeSet<_> = objects.groups.keys().flat_map(BTreeMap::keys).collect();
    let weigh = |key: &String| match key.as_str() {
        LOG_KEY => None,
        _ if hints.not_tag.contains(key) => None,
        _ if hints.names_tag(key) => Evidence::of(objects, key, Rank::Given),
        VERSION_KEY => None,
        _ => Evidence::of(objects, key, text::rank(key)),
    };
    let accepted = keys.into_iter().filter_map(weigh).filter(accept);
    accepted.max_by(|a, b| a.score().total_cmp(&b.score()))
}

/// The best tag of objects that are inside an event.
pub(super) fn best_inside(
    objects: &Objects,
    hints: &Hints,
    accept: impl Fn(&Evidence) -> bool,
) -> Option<Evidence> {
    best(objects, hints, |tag| {
        // `--tag` is about the outermost tag, so further in that key needs evidence too.
        let is_proven =
            tag.rank != Rank::Given || tag.kinds_differ || hints.nested.contains(&tag.key);
        !hints.no_nested && tag.rank > Rank::Unlikely && is_proven && accept(tag)
    })
}
