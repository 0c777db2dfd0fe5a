//! Finds where the event is in a line, and how it names its kind.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::hints::{Hints, LayoutHint};
use super::objects::{LOG_KEY, Objects, VERSION_KEY};
use super::tags::{self, Evidence};
use super::text;
use crate::model::Tag;

/// How many envelopes deep a tag is looked for.
const MAX_ENVELOPES: usize = 3;

pub(super) enum Plan {
    /// This key is the tag.
    Tagged(String),
    /// Apart from these keys, each object has one key, which names its kind.
    External(Vec<String>),
    /// The event is under this key.
    Envelope(String, Box<Plan>),
    Untagged,
}

pub(super) fn plan(lines: &Objects, hints: &Hints) -> Result<Plan, String> {
    given_envelopes(lines, hints, &hints.envelope)
}

/// Whether the lines that are only a string, if there are any, can be events.
pub(super) fn allows_bare_names(lines: &Objects, hints: &Hints) -> bool {
    !lines.has_bare_names() || matches!(plan(lines, hints), Ok(Plan::External(_)))
}

fn given_envelopes(objects: &Objects, hints: &Hints, keys: &[String]) -> Result<Plan, String> {
    if let [key, deeper @ ..] = keys {
        let inner = inside(objects, key)
            .ok_or_else(|| format!("--envelope: not every line has an object under `{key}`"))?;
        return match given_envelopes(&inner, hints, deeper)? {
            Plan::Untagged if inner.has_bare_names() => Err(format!(
                "--envelope: some lines have a string under `{key}`"
            )),
            plan => Ok(Plan::Envelope(key.clone(), plan.into())),
        };
    }
    let depth = match hints.no_envelope || !hints.envelope.is_empty() {
        true => 0,
        false => MAX_ENVELOPES,
    };
    match (
        search(objects, hints, None, depth),
        &hints.tag,
        hints.layout,
    ) {
        (_, _, Some(LayoutHint::Untagged)) => Ok(Plan::Untagged),
        (Some((_, plan)), ..) => Ok(plan),
        (None, _, Some(LayoutHint::External)) => Err(
            "--layout external: not every line has exactly one key that could name a kind".into(),
        ),
        (None, Some(tag), _) => Err(format!(
            "--tag: `{tag}` must be a key whose values are all short strings or all whole numbers"
        )),
        (None, None, None) if hints.content.is_none() => Ok(Plan::Untagged),
        (None, None, _) => Err("no key looks like a tag; name one with --tag".into()),
    }
}

/// The best plan for objects that stand under the key `holder`, with its score.
fn search(
    objects: &Objects,
    hints: &Hints,
    holder: Option<&str>,
    depth: usize,
) -> Option<(f64, Plan)> {
    let is_expected = holder.is_none_or(|key| text::is_body(key) || text::is_header(key));
    let is_tag = |tag: &Evidence| match &hints.tag {
        Some(given) => *given == tag.key,
        None => {
            let is_convincing = tag.predicts_keys() || is_expected && tag.is_named_as_tag();
            is_convincing && tag.coverage >= 1.0 / 3.0 && !hints.nested.contains(&tag.key)
        }
    };
    let wants_external = hints.layout == Some(LayoutHint::External);
    let wants_tag = hints.tag.is_some() || hints.content.is_some() || hints.layout.is_some();
    let tag = tags::best(objects, hints, is_tag);
    let tag = tag.filter(|_| !wants_external && !objects.has_bare_names());
    if let Some(tag) = tag
        .as_ref()
        .filter(|tag| tag.is_named_as_tag() && tag.kinds > 1)
    {
        return Some((tag.score(), Plan::Tagged(tag.key.clone())));
    }
    let mut plans = Vec::from_iter(tag.map(|tag| (tag.score(), Plan::Tagged(tag.key))));
    if wants_external || !wants_tag {
        let shared = external(objects, wants_external, holder);
        plans.extend(shared.map(|shared| (4.8, Plan::External(shared))));
    }
    for key in objects.keys().into_iter().filter(|_| depth > 0) {
        let inner = inside(objects, key).filter(|_| !hints.names_map(key));
        if let Some((score, plan)) = inner.and_then(|it| search(&it, hints, Some(key), depth - 1)) {
            // A tag says less about the line the deeper it is, above all under an unusual key.
            let cost = if text::is_body(key) { 0.5 } else { 1.8 };
            plans.push((score - cost, Plan::Envelope(key.into(), plan.into())));
        }
    }
    plans.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))
}

/// The objects under `key`, if every one of `objects` has an object or a kind's name there.
pub(super) fn inside(objects: &Objects, key: &str) -> Option<Objects> {
    let mut inner = Objects::default();
    for (candidates, record) in &objects.groups {
        let seen = record.fields.get(key)?;
        if seen.count < record.count || seen.repeated || seen.shape.nulls || key == LOG_KEY {
            return None;
        }
        match candidates.get(key) {
            Some(Tag::Text(name)) if text::is_word(name) => {
                inner.add_bare_name(name.clone(), record.count, record.bytes);
            }
            _ if seen.shape.is_object() => inner.merge(seen.shape.objects.clone()),
            _ => return None,
        }
    }
    let has_objects = inner.groups.values().any(|record| !record.is_bare_name);
    has_objects.then_some(inner)
}

/// If each of the objects under `holder` has one key that names its kind, gives their other keys.
pub(super) fn external(
    objects: &Objects,
    is_given: bool,
    holder: Option<&str>,
) -> Option<Vec<String>> {
    let (count, mut kinds) = (objects.count(), objects.key_counts());
    kinds.retain(|key, _| ![VERSION_KEY, LOG_KEY].contains(key));
    let has_one_key = kinds.len() == 1;
    let shared = kinds.extract_if(.., |_, seen| *seen == count && !has_one_key);
    let shared: Vec<String> = shared.map(|(key, _)| key.into()).collect();
    let is_possible = kinds.values().sum::<u64>() == count
        && objects
            .groups
            .values()
            .all(|record| record.max_keys == shared.len() + 1)
        && kinds
            .keys()
            .all(|key| objects.under(key).all(|seen| !seen.repeated))
        && !objects.has_data_keys();

    let holds_object = |key: &&str| objects.under(key).all(|seen| seen.shape.is_object());
    let with_objects = kinds.keys().copied().filter(holds_object).count();
    let are_capitalized = kinds.keys().all(|key| key.starts_with(char::is_uppercase));
    // Keys that seldom repeat, over values of one form, are those of a map.
    let forms = kinds.keys().map(|key| {
        let shapes = objects.under(key).map(|seen| &seen.shape);
        BTreeSet::from_iter(shapes.map(|shape| (shape.json_types(), shape.objects.keys())))
    });
    let forms = BTreeSet::from_iter(forms).len();
    let are_ids = forms == 1 && (kinds.len() >= 8 || kinds.len() >= 3 && !are_capitalized);
    let is_likely =
        (kinds.len() > 1 || are_capitalized && with_objects == 1 || objects.has_bare_names())
            && holder.is_none_or(|key| with_objects > 0 && (are_capitalized || text::is_body(key)))
            && (shared.is_empty() || with_objects == kinds.len())
            && !are_ids;
    (is_possible && (is_given || is_likely)).then_some(shared)
}

/// The keys that every tagged kind has at least once.
fn shared_keys(kinds: &IndexMap<Option<Tag>, Objects>) -> Vec<String> {
    let tagged = || {
        kinds
            .iter()
            .filter(|(tag, _)| tag.is_some())
            .map(|(_, it)| it)
    };
    let keys = tagged().next().map(Objects::key_counts).unwrap_or_default();
    let is_shared = |key: &&str| tagged().all(|kind| kind.under(key).next().is_some());
    keys.into_keys()
        .filter(is_shared)
        .map(String::from)
        .collect()
}

/// The key that holds each kind's fields, if the layout is adjacent.
pub(super) fn content_key(
    kinds: &IndexMap<Option<Tag>, Objects>,
    allows_envelope: bool,
    is_given: bool,
) -> Option<String> {
    let tagged = || {
        kinds
            .iter()
            .filter(|(tag, _)| tag.is_some())
            .map(|(_, it)| it)
    };
    let mut keys: Vec<_> = tagged().flat_map(Objects::keys).collect();
    keys.sort_unstable();
    keys.dedup();
    let shared = if allows_envelope {
        shared_keys(kinds)
    } else {
        Vec::new()
    };
    let fits_envelope =
        |key: &str| shared.iter().any(|it| it == key) || allows_envelope && key == VERSION_KEY;
    // How many different sets of keys the kinds have under `key`.
    let forms = |key: &str| {
        let inner = tagged().map(|kind| {
            let keys = kind.under(key).flat_map(|seen| seen.shape.objects.keys());
            BTreeSet::from_iter(keys)
        });
        BTreeSet::from_iter(inner.filter(|keys| !keys.is_empty())).len()
    };
    let is_content = |key: &&str| {
        let holders = tagged()
            .filter(|kind| kind.under(key).next().is_some())
            .count();
        let is_likely = forms(key) >= if text::is_body(key) { 1 } else { 2 }
            && holders * 2 >= tagged().count()
            && keys
                .iter()
                .all(|other| other == key || fits_envelope(other))
            && !tagged().any(Objects::has_data_keys);
        (is_given || is_likely)
            && tagged()
                .flat_map(|it| it.under(key))
                .all(|seen| !seen.repeated)
    };
    let content = keys.iter().copied().filter(is_content);
    content
        .max_by_key(|key| (text::is_body(key), forms(key)))
        .map(String::from)
}

/// The keys of a flat layout that belong to the line, and not to any one kind.
pub(super) fn envelope_keys(kinds: &IndexMap<Option<Tag>, Objects>) -> Vec<String> {
    let tagged = || {
        kinds
            .iter()
            .filter(|(tag, _)| tag.is_some())
            .map(|(_, it)| it)
    };
    let belongs_to_line = |key: &String| {
        let is_required =
            |kind: &Objects| kind.under(key).map(|it| it.count).sum::<u64>() == kind.count();
        let seen = || kinds.values().flat_map(|kind| kind.under(key));
        let mut types = seen()
            .map(|it| it.shape.json_types())
            .filter(|it| it.contains(&true));
        let first = types.next();
        // A few kinds can share a field by chance, and a kind that is not known may then lack it.
        tagged().count() >= if text::is_metadata(key) { 2 } else { 4 }
            && tagged().all(is_required)
            && types.all(|types| Some(types) == first)
            && seen().all(|it| !it.repeated && !it.shape.has_objects() && it.shape.items.is_none())
    };
    shared_keys(kinds)
        .into_iter()
        .filter(belongs_to_line)
        .collect()
}
