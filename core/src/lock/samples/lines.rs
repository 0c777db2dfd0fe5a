//! Turns drafts into lines that today's build reads, and notes where that cannot be done.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Draft, Guess};
use super::make::{Cases, SamplePath};
use super::reading::{Failure, read};
use crate::codec::KindAndVersion;
use crate::event::EventSourced;

/// How many combinations of guesses are tried for one line.
const MAX_ATTEMPTS: usize = 3000;

/// The samples that the library makes for one type.
#[derive(Default)]
pub(super) struct Made {
    pub lines: BTreeSet<String>,
    pub gaps: Vec<Gap>,
}

/// Something that no made-up line covers.
pub(super) struct Gap {
    /// `None` in an envelope's own fields.
    pub head: Option<KindAndVersion<'static>>,
    /// Empty if the gap is in no one field.
    pub field: String,
    pub reason: String,
}

/// The samples of every kind and version of `E`, or if it is an envelope, of its own fields.
pub(super) fn make<E: EventSourced>() -> Made {
    let (mut made, kinds) = (Made::default(), E::SCHEMA.kinds);
    if E::SCHEMA.envelope.is_some() {
        match any_event::<E::Event>() {
            Some(event) => made.add::<E>(None, |top| top.envelope(E::SCHEMA, &event)),
            None => made.add::<E>(None, |_| None),
        }
        return made;
    }
    for variant in kinds.variants {
        for version in 1..=variant.newest() {
            let kind = variant.name.into();
            let head = Some(KindAndVersion { kind, version });
            made.add::<E>(head, |top| top.version(kinds, variant, version));
        }
    }
    made
}

/// An event to put in an envelope: the first, by name, that reads as something.
fn any_event<E: EventSourced>() -> Option<Draft> {
    let (kinds, nothing) = (E::SCHEMA.kinds, BTreeMap::new());
    let mut variants = Vec::from_iter(kinds.variants);
    variants.sort_by_key(|variant| variant.name);
    let versions = variants
        .into_iter()
        .flat_map(|variant| (1..=variant.newest()).map(move |version| (variant, version)));
    versions
        .filter_map(|(variant, version)| SamplePath::top(&nothing).version(kinds, variant, version))
        .map(|cases| cases.plain)
        .find(|draft| {
            try_guesses::<E>(draft).is_ok()
                && read::<E>(&draft.to_string()).is_ok_and(|events| !events.is_empty())
        })
}

impl Made {
    /// Adds the lines of `cases`. Whenever no guess fits a value, they are made again without it.
    fn add<E: EventSourced>(
        &mut self,
        head: Option<KindAndVersion<'static>>,
        cases: impl Fn(SamplePath) -> Option<Cases>,
    ) {
        // `gaps` maps each uncovered field to the reason. The empty name stands for the whole line.
        let (mut failures, mut gaps) = (BTreeMap::new(), BTreeMap::<String, String>::new());
        let lines = 'again: loop {
            let mut lines = Vec::new();
            for draft in cases(SamplePath::top(&failures))
                .into_iter()
                .flat_map(Cases::all)
            {
                match try_guesses::<E>(&draft) {
                    Ok(()) => lines.push(draft.to_string()),
                    Err((suspects, reason)) if suspects.is_empty() => {
                        gaps.entry(String::new()).or_insert(reason);
                    }
                    Err((suspects, _)) => {
                        for guess in suspects {
                            *failures.entry(guess.path.clone()).or_default() += 1;
                            gaps.insert(guess.field.clone(), "no made-up value can be read".into());
                        }
                        continue 'again;
                    }
                }
            }
            break lines;
        };
        if gaps.is_empty() && !lines.iter().any(|line| read::<E>(line).is_ok()) {
            let reason = match lines.first() {
                Some(_) => "an upcaster rejects every made-up line",
                None => "no line can be made up",
            };
            gaps.insert(String::new(), reason.into());
        }
        self.gaps
            .extend(gaps.into_iter().map(|(field, reason)| Gap {
                head: head.clone(),
                field,
                reason,
            }));
        self.lines.extend(lines);
    }
}

/// Tries guesses until the line gets as far as its upcasters. The error has those that may be at
/// fault, and the last failure.
fn try_guesses<E: EventSourced>(draft: &Draft) -> Result<(), (Vec<&Guess>, String)> {
    for attempt in 1.. {
        let mut suspects = draft.guesses();
        let failure = match read::<E>(&draft.to_string()) {
            Ok(_) | Err(Failure::Rejected(_)) => break,
            // With guesses in the line, it may be a `with` function that panicked.
            Err(Failure::Panicked(_)) if suspects.is_empty() => break,
            Err(failure) => failure,
        };
        let is_blamed = |guess: &&Guess| match &failure {
            Failure::Unreadable { field, .. } => {
                field.split(['.', '[']).any(|name| name == guess.field)
            }
            _ => false,
        };
        if suspects.iter().any(is_blamed) {
            suspects.retain(is_blamed);
        }
        // This counts through the combinations as an odometer does.
        if attempt == MAX_ATTEMPTS || !suspects.iter().any(|guess| guess.advance()) {
            return Err((suspects, format!("a made-up line {failure}")));
        }
    }
    Ok(())
}
