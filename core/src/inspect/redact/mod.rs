//! Replaces people's text in stored lines with stand-ins.
//!
//! The schema proves which parts of a line are structure. Every other part is a slot, and gets a
//! stand-in unless the user keeps its field. The result must load and give the same answers.

mod course;
mod fields;
mod fit;
mod slots;
mod stand_in;

use std::borrow::Cow;
use std::collections::HashSet;

use self::fields::Fields;
use self::slots::Slot;
use self::stand_in::StandIns;
use super::answer::guarded;
use super::args::Keep;
use super::console::{Console, Progress};
use super::failure::Failure;
use super::lane::Lane;
use super::minimize::minimize;
use super::source::Held;
use crate::EventSourced;
use crate::event::object;
use crate::json::{self, Decoder};

/// The answers of `lanes` are compared from the position `from` on.
pub(super) fn redact<E: EventSourced>(
    mut lines: Vec<Held>,
    from: u64,
    lanes: &[&Lane<E>],
    keep: &Keep,
    console: &Console,
) -> Result<Vec<Held>, Failure> {
    if keep.all {
        return Ok(lines);
    }
    let mut fields = Fields::default();
    let slots = lines.iter_mut().map(|line| {
        if let Cow::Owned(mended) = json::mend_surrogates(&line.text) {
            line.text = mended;
        }
        slots::find(E::SCHEMA, &line.text, &mut fields)
    });
    let slots = slots.collect();
    let progress = console.progress();
    let redactor = Redactor {
        lines,
        from,
        slots,
        fields,
        stand_ins: StandIns::new()?,
        lanes,
        progress,
    };

    let kept: Vec<_> = keep.fields.iter().map(String::as_str).collect();
    for field in kept
        .iter()
        .filter(|field| !redactor.fields.kept(&[field]).contains(&true))
    {
        redactor.progress.note(format_args!(
            "--keep {field} matches no text in these events"
        ));
    }
    redactor
        .attempt(&kept)
        .map_err(|harm| redactor.advise(&harm, &kept))
}

struct Redactor<'a, E> {
    lines: Vec<Held>,
    from: u64,
    slots: Vec<Vec<Slot>>,
    fields: Fields,
    stand_ins: StandIns,
    lanes: &'a [&'a Lane<E>],
    progress: Progress,
}

/// What redaction would break.
enum Harm {
    Unloadable { number: u64 },
    Diverges { lane: &'static str, position: u64 },
}

impl<E: EventSourced> Redactor<'_, E> {
    fn attempt(&self, keep: &[&str]) -> Result<Vec<Held>, Harm> {
        let kept = self.fields.kept(keep);
        // Text that is kept in one field is kept in all, so that what was equal stays equal.
        let mut spared = HashSet::new();
        for (line, slots) in self.lines.iter().zip(&self.slots) {
            let slots = slots.iter().filter(|slot| kept[slot.field]);
            spared.extend(slots.filter_map(|slot| object::string(&line.text[slot.range.clone()])));
        }
        loop {
            match self.rewrite(&kept, &spared) {
                Ok(lines) => {
                    return course::compare(
                        self.lanes,
                        [&self.lines, &lines],
                        self.from,
                        &self.progress,
                    )
                    .map(|()| lines);
                }
                // The schema cannot see into an opaque type, but serde names the fields and the
                // variants that it expects. Having seen only stand-ins, it can name no secret.
                Err((number, complaint)) => {
                    let before = spared.len();
                    spared.extend(expected_names(&complaint).map(|name| Cow::Owned(name.into())));
                    if spared.len() == before {
                        return Err(Harm::Unloadable { number });
                    }
                }
            }
        }
    }

    /// Fails with the number of a line that does not load, and the decoder's complaint.
    fn rewrite(
        &self,
        kept: &[bool],
        spared: &HashSet<Cow<'_, str>>,
    ) -> Result<Vec<Held>, (u64, String)> {
        let (decoder, mut events) = (Decoder::<E>::new(), Vec::new());
        self.progress
            .begin("redacting", Some(self.lines.len() as u64));
        let rewrite = |(index, (line, slots)): (usize, (&Held, &Vec<Slot>))| {
            self.progress.reach(index as u64);
            let (mut text, mut copied) = (String::new(), 0);
            for slot in slots.iter().filter(|slot| !kept[slot.field]) {
                let json = &line.text[slot.range.clone()];
                if object::string(json).is_none_or(|text| !spared.contains(&text)) {
                    text += &line.text[copied..slot.range.start];
                    text += &self.stand_ins.replace(slot.form, json);
                    copied = slot.range.end;
                }
            }
            text += &line.text[copied..];
            events.clear();
            match guarded(|| decoder.decode(&text, &mut events)) {
                Ok(Ok(())) => Ok(Held { text, ..*line }),
                Ok(Err(error)) => Err((line.number, error.to_string())),
                Err(_) => Err((line.number, String::new())),
            }
        };
        self.lines
            .iter()
            .zip(&self.slots)
            .enumerate()
            .map(rewrite)
            .collect()
    }

    /// Finds a set of fields to keep, of which none can be spared.
    fn advise(&self, harm: &Harm, kept: &[&str]) -> Failure {
        let mut needed = self.fields.leaves();
        if let Err(Harm::Diverges { lane, position }) = self.attempt(&needed) {
            return Failure::Finding(format!(
                "`{lane}` is not pure: two replays disagree at position {position}; nothing was written"
            ));
        }
        minimize(needed.len(), |run| {
            let suffices = self
                .attempt(&[kept, &needed[..run.start], &needed[run.end..]].concat())
                .is_ok();
            if suffices {
                needed.drain(run);
            }
            Some(suffices)
        });
        needed.sort_unstable();
        let flags: Vec<_> = needed
            .iter()
            .map(|field| format!("--keep {}", for_shell(field)))
            .collect();
        let flags = flags.join(" ");
        let message = match harm {
            Harm::Unloadable { number } => {
                format!(
                    "line {number} would not load once redacted, so nothing was written; add {flags}"
                )
            }
            Harm::Diverges { lane, position } => format!(
                "redaction would change `{lane}` at position {position}, so nothing was written; \
                 add {flags}, or leave the answer out with --skip {lane}"
            ),
        };
        Failure::Unfaithful {
            message,
            keep: needed.into_iter().map(String::from).collect(),
        }
    }
}

fn expected_names(complaint: &str) -> impl Iterator<Item = &str> {
    let expected = complaint
        .split_once("missing field")
        .or_else(|| complaint.split_once(", expected"));
    expected
        .map_or("", |(_, names)| names)
        .split('`')
        .skip(1)
        .step_by(2)
}

/// A field can be named by a key from the log, and the advice is meant to be pasted.
fn for_shell(word: &str) -> Cow<'_, str> {
    if word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "._:-/".contains(c))
    {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}
