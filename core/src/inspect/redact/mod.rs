//! Replaces people's data in stored lines with stand-ins.
//!
//! The schema proves which parts of a line are structure. Every other part gets a stand-in, unless
//! the user keeps its field, or it is a number or a time that an answer depends on. The result
//! must load and give the same answers.

mod answers;
mod fields;
mod number;
mod order;
mod rewrite;
mod syntax;
mod text;
mod time;
mod untagged;
mod walk;

use self::fields::FieldSet;
use self::rewrite::{Mode, Plan, Rewriter};
use super::args::Keep;
use super::console::{Console, Progress};
use super::failure::Failure;
use super::minimize::minimize;
use super::named::NamedProjection;
use crate::codec::StoredLine;
use crate::event::EventSourced;
use crate::event::schema::LOG_KEY;

/// How many lines are searched first for the numbers that answers need.
const FIRST_LINES: usize = 256;

/// The answers of `projections` are compared from the position `from` on.
pub(super) fn redact<E: EventSourced>(
    lines: Vec<StoredLine<'static>>,
    from: u64,
    projections: &[&NamedProjection<E>],
    keep: &Keep,
    console: &Console,
) -> Result<Vec<StoredLine<'static>>, Failure> {
    if keep.all {
        return Ok(lines);
    }
    let progress = console.progress();
    let rewriter = Rewriter::new::<E>(lines);
    let patterns: Vec<_> = keep.fields.iter().map(String::as_str).collect();
    for pattern in &patterns {
        if *pattern != LOG_KEY && rewriter.fields.matching(&[pattern]).is_empty() {
            progress.note(format_args!(
                "--keep {pattern} matches no value in these events"
            ));
        }
    }
    let kept = rewriter.fields.matching(&patterns);
    let search = Search {
        rewriter,
        from,
        projections,
        progress,
    };
    let mut lines = search.redact(&kept)?;
    // No step sees when a line was recorded, so no answer can depend on that.
    if !patterns.contains(&LOG_KEY) {
        lines.iter_mut().for_each(|line| line.time = None);
    }
    Ok(lines)
}

/// What redaction would break.
enum Problem {
    Unloadable { line: u64 },
    Diverges { answer: &'static str, position: u64 },
}

/// Looks for the fewest fields that must be kept.
struct Search<'a, E> {
    rewriter: Rewriter,
    from: u64,
    projections: &'a [&'a NamedProjection<E>],
    progress: Progress,
}

impl<E: EventSourced> Search<'_, E> {
    /// Keeps `kept`, and the numbers and times that an answer depends on.
    fn redact(&self, kept: &FieldSet) -> Result<Vec<StoredLine<'static>>, Failure> {
        let fields = &self.rewriter.fields;
        let numbers = fields.quantities();
        let plan = |more: &[usize], mode| {
            self.rewriter
                .plan(kept.iter().chain(more).copied().collect(), mode)
        };
        let works = |more: &[usize], mode, len| self.attempt(&plan(more, mode), len).is_ok();

        let lines = self
            .check(kept.clone())
            .map_err(|problem| self.advise(&problem, kept))?;
        if numbers.is_empty() {
            return Ok(lines);
        }
        // Keeping a field also fixes the values that equal its own, so it could pass for another
        // field that is needed. The first step leaves only those that answers do read.
        let read = self.needed_fields(numbers, |more, len| {
            works(more, Mode::Disturbed, len) && works(more, Mode::Ordered, len)
        });
        let needed = self.needed_fields(read.clone(), |more, len| works(more, Mode::Ordered, len));
        let plan = plan(&needed, Mode::Ordered);
        let lines = self
            .attempt(&plan, self.len())
            .map_err(|problem| not_pure(&problem))?;

        let changed = self.rewriter.changed_fields(&plan);
        let mut names: Vec<_> = (read.iter())
            .filter(|field| !kept.contains(field) && !changed.contains(field))
            .map(|&field| fields.name(field))
            .collect();
        names.sort_unstable();
        if !names.is_empty() {
            self.progress.note(format_args!(
                "kept the numbers and times that answers depend on: {}",
                names.join(", ")
            ));
        }
        Ok(lines)
    }

    /// Whether it is enough for the user to keep `kept`. The lines that it gives have every number.
    fn check(&self, mut kept: FieldSet) -> Result<Vec<StoredLine<'static>>, Problem> {
        let numbers = self.rewriter.fields.quantities();
        if !numbers.is_empty() {
            // A type that refuses a stand-in, as a card number with a check digit does, is not an
            // answer's need. Only the user may keep its field.
            let plan = self.rewriter.plan(kept.clone(), Mode::Ordered);
            self.rewriter
                .rewrite::<E>(&plan, self.len(), &self.progress)?;
            kept.extend(numbers);
        }
        self.attempt(&self.rewriter.plan(kept, Mode::Ordered), self.len())
    }

    /// The first `len` lines, redacted, if they load and give the same answers.
    fn attempt(&self, plan: &Plan<'_>, len: usize) -> Result<Vec<StoredLine<'static>>, Problem> {
        let lines = self.rewriter.rewrite::<E>(plan, len, &self.progress)?;
        let pair = [&self.rewriter.lines[..len], &lines];
        answers::compare(
            self.projections,
            pair,
            &plan.order,
            self.from,
            &self.progress,
        )?;
        Ok(lines)
    }

    /// The fewest `candidates` that are `enough` for all the lines.
    ///
    /// A search takes many replays, and most needs show early. So it starts with a few lines, and
    /// takes more only while the fields that it has found are not enough.
    fn needed_fields(
        &self,
        mut candidates: Vec<usize>,
        enough: impl Fn(&[usize], usize) -> bool,
    ) -> Vec<usize> {
        let start = self
            .rewriter
            .lines
            .partition_point(|line| line.position < self.from);
        let (mut needed, mut lines) = (Vec::new(), FIRST_LINES);
        loop {
            let len = self.len().min(start + lines);
            let found = smallest_subset(candidates.clone(), |more| {
                enough(&[&needed, more].concat(), len)
            });
            candidates.retain(|field| !found.contains(field));
            needed.extend(found);
            if len == self.len() || enough(&needed, self.len()) {
                return needed;
            }
            lines *= 8;
        }
    }

    fn len(&self) -> usize {
        self.rewriter.lines.len()
    }

    /// Finds the `--keep` flags that would solve `problem`, of which none can be dropped.
    fn advise(&self, problem: &Problem, kept: &FieldSet) -> Failure {
        let fields = &self.rewriter.fields;
        let check = |patterns: &[&str]| self.check(kept | &fields.matching(patterns));
        let everything = fields.narrowest_patterns();
        if let Err(problem) = check(&everything) {
            return not_pure(&problem);
        }
        let mut needed = smallest_subset(everything, |patterns| check(patterns).is_ok());
        needed.sort_unstable();
        // A field can be named by a key from the log, and the advice is meant to be pasted.
        let words = needed.iter().flat_map(|field| ["--keep", field]);
        let flags = shlex::Quoter::new().allow_nul(true).join(words);
        let flags = flags.expect("only a NUL cannot be quoted");
        let message = match problem {
            Problem::Unloadable { line } => format!(
                "line {line} would not load once redacted, so nothing was written; add {flags}"
            ),
            Problem::Diverges { answer, position } => format!(
                "redaction would change `{answer}` at position {position}, so nothing was written; \
                 add {flags}, or leave the answer out with --skip {answer}"
            ),
        };
        Failure::Unfaithful {
            message,
            keep: needed.into_iter().map(String::from).collect(),
        }
    }
}

/// Removes items, the earlier ones first, for as long as those that are left are `enough`.
fn smallest_subset<T: Copy>(mut items: Vec<T>, enough: impl Fn(&[T]) -> bool) -> Vec<T> {
    minimize(items.len(), |run| {
        let rest = [&items[..run.start], &items[run.end..]].concat();
        let removed = enough(&rest);
        if removed {
            items = rest;
        }
        Some(removed)
    });
    items
}

/// The failure for a problem with lines that are known to be good.
fn not_pure(problem: &Problem) -> Failure {
    Failure::Finding(match problem {
        Problem::Unloadable { line } => {
            format!("line {line} loaded once and then did not; nothing was written")
        }
        Problem::Diverges { answer, position } => format!(
            "`{answer}` is not pure: two replays disagree at position {position}; nothing was written"
        ),
    })
}
