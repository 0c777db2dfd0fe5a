//! Samples, which freeze what stored lines mean. The lock's shapes cannot see code, such as a
//! default or an upcaster, but a line that has passed through that code can.

mod compare;
mod draft;
mod file;
mod known;
mod lines;
mod make;
mod reading;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;

use self::compare::{Allowances, Verdict};
use self::file::Sample;
use self::lines::{Gap, Made};
use self::reading::{Reading, read};
use super::HOW_TO_FREEZE;
use crate::codec::{self, KindAndVersion};
use crate::error::escape::Escaped;
use crate::event::EventSourced;

/// A samples file, compared with today's build.
pub(super) struct Review {
    path: PathBuf,
    /// What the file holds once today's readings are frozen and every change is accepted.
    samples: Vec<Sample>,
    /// For each sample that reads differently, the difference.
    changes: Vec<String>,
    /// The kinds and versions that have samples or readings which are not in the file yet.
    unfrozen: BTreeSet<String>,
    /// What no sample covers.
    gaps: Vec<String>,
}

impl Review {
    /// Fails on a damaged file, and on a sample that cannot be frozen.
    pub(super) fn of<E: EventSourced>(path: &Path) -> Result<Self, String> {
        let mut review = Self {
            samples: file::read(path)?,
            path: path.into(),
            changes: Vec::new(),
            unfrozen: BTreeSet::new(),
            gaps: Vec::new(),
        };
        review.check::<E::Event>()?;
        if E::SCHEMA.envelope.is_some() {
            review.check::<E>()?;
        }
        Ok(review)
    }

    pub(super) fn refuse_changes(&self) -> Result<(), String> {
        const SHOWN: usize = 10;
        if self.changes.is_empty() {
            return Ok(());
        }
        let mut shown = Vec::from_iter(self.changes.iter().take(SHOWN).cloned());
        if let more @ 1.. = self.changes.len() - shown.len() {
            shown.push(format!("And {more} more."));
        }
        Err(format!(
            "stored events would read differently, as these samples do:\n\n{}\n\n\
             Undo the change to the default, upcaster, `with` function or cargo feature, or make \
             it in a new version.\nIf events that are already stored really should read \
             differently, accept that with `FOLDLOG_ACCEPT=1 cargo test`, outside CI.",
            shown.join("\n\n")
        ))
    }

    pub(super) fn refuse_unfrozen(&self) -> Result<(), String> {
        if self.unfrozen.is_empty() {
            return Ok(());
        }
        Err(format!(
            "{} lacks samples that show what these read as:\n\n{}\n{HOW_TO_FREEZE}",
            self.path.display(),
            indented(&self.unfrozen),
        ))
    }

    pub(super) fn announce_changes(&self) {
        if !self.changes.is_empty() {
            let changes = self.changes.join("\n\n");
            announce(&format!("accepting these changes of meaning:\n\n{changes}"));
        }
    }

    pub(super) fn announce_gaps(&self) {
        if !self.gaps.is_empty() {
            announce(&format!(
                "no sample covers these:\n\n{}\nTo cover one, add a real stored line to {} as \
                 {{\"line\":...}}, and freeze.",
                indented(&self.gaps),
                self.path.display(),
            ));
        }
    }

    pub(super) fn into_text(self) -> String {
        file::text(self.samples)
    }

    /// Checks the samples that have as many envelopes as `E`.
    fn check<E: EventSourced>(&mut self) -> Result<(), String> {
        let (made, allowances) = (lines::make::<E>(), Allowances::of::<E>());
        let mut by_line: BTreeMap<String, Vec<Sample>> = BTreeMap::new();
        by_line.extend(made.lines.iter().map(|line| (line.clone(), Vec::new())));
        for sample in self
            .samples
            .extract_if(.., |it| it.envelope == E::SCHEMA.depth())
        {
            by_line
                .entry(sample.line.get().into())
                .or_default()
                .push(sample);
        }
        for gap in &made.gaps {
            if !by_line.keys().any(|line| fills::<E>(line, gap, &made)) {
                let (owner, reason) = (describe::<E>(gap.head.as_ref()), &gap.reason);
                let gap = match &*gap.field {
                    "" => format!("{owner}: {reason}"),
                    field => format!("{owner}, field `{field}`: {reason}"),
                };
                self.gaps.push(Escaped(&gap).to_string());
            }
        }
        by_line
            .into_iter()
            .try_for_each(|(line, rows)| self.check_line::<E>(&line, rows, &allowances))
    }

    /// `rows` are all that the file has for `line`: one for each form that its events have had.
    fn check_line<E: EventSourced>(
        &mut self,
        line: &str,
        mut rows: Vec<Sample>,
        allowances: &Allowances,
    ) -> Result<(), String> {
        let head = codec::kind_and_version::<E>(line).ok();
        let owner = describe::<E>(head.as_ref());
        let show = |number: usize, what: &[String]| {
            let path = self.path.display();
            let place = match number {
                0 => format!("{path}: {}", Escaped(&owner)),
                _ => format!("{path}:{number}: {}", Escaped(&owner)),
            };
            let what = what.iter().map(|row| format!("\n  {}", Escaped(row)));
            format!("{place}\n    {}{}", Escaped(line), String::from_iter(what))
        };
        let first = rows.first().map_or(0, |row| row.number);
        rows.retain(|row| row.reading.is_some());
        let frozen = || {
            rows.iter()
                .filter_map(|row| Some((row.number, row.reading.as_ref()?)))
        };

        let outcome = read::<E>(line);
        let today = match (Reading::of(&outcome), frozen().next_back()) {
            (Ok(today), _) => today,
            (Err(why), Some((number, then))) => {
                let difference = show(number, &[format!("- {then}"), format!("+ {why}")]);
                self.changes.push(difference);
                return Ok(());
            }
            (Err(why), None) => return Err(show(first, &[format!("  {why}")])),
        };
        let again = read::<E>(line);
        if let Ok(second) = Reading::of(&again)
            && allowances.verdict(&today, &again, &second) != Verdict::Same
        {
            let advice = "A stored line must always read the same, so no default or upcaster may \
                use the clock or random numbers.";
            let both = [format!("  {today}"), format!("  and then {second}")];
            return Err(format!("{}\n\n{advice}", show(first, &both)));
        }

        let verdicts = Vec::from_iter(
            frozen()
                .map(|(number, then)| (allowances.verdict(then, &outcome, &today), number, then)),
        );
        let is_frozen = verdicts
            .iter()
            .any(|(verdict, ..)| *verdict == Verdict::Same);
        let changed = verdicts
            .iter()
            .filter(|(verdict, ..)| *verdict == Verdict::Changed);
        let mut outdated = BTreeSet::new();
        let mut difference = Vec::new();
        for (_, number, then) in changed {
            outdated.insert(*number);
            difference.push(format!("- {then}"));
        }
        if let Some(number) = outdated.first() {
            difference.push(format!("+ {today}"));
            self.changes.push(show(*number, &difference));
        }
        rows.retain(|row| !outdated.contains(&row.number));
        if !is_frozen {
            self.unfrozen.insert(Escaped(&owner).to_string());
            rows.push(Sample {
                number: 0,
                envelope: E::SCHEMA.depth(),
                line: RawValue::from_string(line.into()).expect("a line that was read is JSON"),
                reading: Some(today),
            });
        }
        self.samples.append(&mut rows);
        Ok(())
    }
}

/// Writes straight to stderr, since the harness hides what a passing test prints with `eprintln!`.
fn announce(message: &str) {
    let _ = std::io::stderr().write_all(format!("\nfoldlog: {message}\n\n").as_bytes());
}

fn indented<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    items
        .into_iter()
        .map(|item| format!("    {item}\n"))
        .collect()
}

/// Whether `line` is one that the user has given for `gap`.
fn fills<E: EventSourced>(line: &str, gap: &Gap, made: &Made) -> bool {
    let is_its_version = |wanted: &KindAndVersion<'_>| {
        let variant = |name: &str| E::SCHEMA.split(name).map(|(index, _)| index);
        codec::kind_and_version::<E>(line).is_ok_and(|head| {
            // A gap is in a whole nested variant, and the line's version is that of a kind inside.
            let is_nested = matches!(E::SCHEMA.split(&head.kind), Some((_, Some(_))));
            (is_nested || head.version == wanted.version)
                && variant(&head.kind) == variant(&wanted.kind)
        })
    };
    !made.lines.contains(line)
        && gap.head.as_ref().is_none_or(is_its_version)
        && (gap.field.is_empty()
            || line.contains(&serde_json::Value::from(&*gap.field).to_string()))
        && read::<E>(line).is_ok()
}

fn describe<E: EventSourced>(head: Option<&KindAndVersion<'_>>) -> String {
    match head {
        _ if E::SCHEMA.envelope.is_some() => format!("envelope {}", E::SCHEMA.depth()),
        None => "a line of no kind".into(),
        Some(KindAndVersion { kind, version }) if kind.is_empty() => format!("version {version}"),
        Some(KindAndVersion { kind, version }) => format!("kind `{kind}`, version {version}"),
    }
}
