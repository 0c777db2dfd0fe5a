//! `shrink`: the fewest events that keep a bug, and a test of them.

use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, iter, mem};

use serde_json::json;

use super::args::Keep;
use super::console::{Console, Progress, count};
use super::failure::Failure;
use super::minimize::minimize;
use super::named::{Bug, NamedProjection};
use super::output::Output;
use super::redact::redact;
use crate::codec::{Decoder, StoredLine};
use crate::event::EventSourced;

pub(super) struct Job<'a, E> {
    pub(super) event: &'a str,
    pub(super) projections: &'a [&'a NamedProjection<E>],
    /// The projections in which to look for a bug.
    pub(super) suspects: &'a [&'a NamedProjection<E>],
    /// The position at which to start looking.
    pub(super) from: u64,
    pub(super) seconds: u64,
    pub(super) keep: &'a Keep,
}

/// A subsequence of the log's lines, with their events in the one slice that a query needs.
struct Stream<E> {
    events: Vec<E>,
    /// Each line's index in the log, and how many events it stands for.
    lines: Vec<(usize, usize)>,
}

impl<E: EventSourced> Job<'_, E> {
    pub(super) fn run(
        &self,
        log: Vec<StoredLine<'static>>,
        output: &Output,
        console: &mut Console,
    ) -> Result<(), Failure> {
        let Some(path) = output.path() else {
            return Err(Failure::Usage(
                "the test needs the fixture in a file".into(),
            ));
        };
        let progress = console.progress();
        let mut stream = Stream::decode(&log)?;
        let first = log.partition_point(|line| line.position < self.from);
        let Some((projection, bug, end)) = stream.find_bug(self.suspects, first, &progress) else {
            let searched = count(log.len() - first, "event");
            return Err(Failure::Finding(format!(
                "no projection panics and no invariant fails in {searched}"
            )));
        };
        stream.events.truncate(stream.events_in(0..end));
        stream.lines.truncate(end);
        let is_minimal = self.cut(&mut stream, projection, &bug, &progress).is_some();

        let kept = stream
            .lines
            .iter()
            .map(|&(index, _)| log[index].clone())
            .collect();
        // The fixture must still show the bug, so its answer is checked even if it was not chosen.
        let others = self
            .projections
            .iter()
            .copied()
            .filter(|other| other.name != projection.name);
        let kept = redact(
            kept,
            0,
            &iter::once(projection).chain(others).collect::<Vec<_>>(),
            self.keep,
            console,
        )?;
        output.write_lines(&kept, console)?;

        let test = self.test(projection, &bug, path);
        let positions: Vec<_> = kept.iter().map(|line| line.position).collect();
        let failure = match &bug {
            Bug::Broken => "fails".into(),
            Bug::PanicAt(location) => format!("panics at {location}"),
        };
        if console.json {
            let output = path.to_string_lossy();
            return console.record(json!({
                "name": projection.name, "failure": failure, "positions": positions, "minimal": is_minimal,
                "output": output, "test": test,
            }));
        }
        progress.note(format_args!(
            "`{}` {failure} after position {}; wrote {} of {} to {}",
            projection.name,
            positions.last().unwrap_or(&0),
            kept.len(),
            count(log.len(), "event"),
            path.display(),
        ));
        if !is_minimal {
            progress.note("time ran out, so fewer events may do; --seconds allows more");
        }
        console.line(test)
    }

    /// Removes lines as long as the last one still triggers the bug. `None` if time runs out.
    ///
    /// The other invariants must go on holding, so that the result is a stream that can happen.
    fn cut(
        &self,
        stream: &mut Stream<E>,
        projection: &NamedProjection<E>,
        bug: &Bug,
        progress: &Progress,
    ) -> Option<()> {
        let holds = |other: &NamedProjection<E>, events: &[E]| bug_after(other, events).is_none();
        let guards = self
            .projections
            .iter()
            .filter(|other| other.is_invariant && holds(other, &stream.events));
        let guards: Vec<_> = guards.collect();
        let Some(&(_, last)) = stream.lines.last() else {
            return Some(());
        };
        let started = Instant::now();
        progress.begin("shrinking", None);
        minimize(stream.lines.len() - 1, |run| {
            progress.reach(stream.lines.len() as u64);
            (started.elapsed() < Duration::from_secs(self.seconds)).then(|| {
                stream.remove_if(run, |events| {
                    bug_after(projection, events).as_ref() == Some(bug)
                        && holds(projection, &events[..events.len() - last])
                        && guards.iter().all(|guard| holds(guard, events))
                })
            })
        })
    }

    fn test(&self, projection: &NamedProjection<E>, bug: &Bug, fixture: &Path) -> String {
        let (claim, assertion) = match bug {
            Bug::Broken => ("holds_in", "assert_holds"),
            Bug::PanicAt(_) => ("survives", "assert_no_panic"),
        };
        let stem = fixture
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let words: Vec<_> = stem
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        format!(
            "#[test]\nfn {}_{claim}_{}() {{\n    foldlog::testing::Fixture::<{}>::load({:?})\n        .{assertion}({});\n}}",
            projection.name,
            words.join("_"),
            self.event,
            from_crate(fixture).unwrap_or_else(|| fixture.into()),
            projection.code,
        )
    }
}

/// `path` as `Fixture::load` needs it: relative to the crate's manifest, if `cargo run` says where
/// that is.
fn from_crate(path: &Path) -> Option<PathBuf> {
    let root = Path::new(&env::var_os("CARGO_MANIFEST_DIR")?)
        .canonicalize()
        .ok()?;
    let path = path.canonicalize().ok()?;
    let shared = root
        .components()
        .zip(path.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = root.components().skip(shared).map(|_| Component::ParentDir);
    (shared > 1).then(|| up.chain(path.components().skip(shared)).collect())
}

fn bug_after<E: EventSourced>(projection: &NamedProjection<E>, events: &[E]) -> Option<Bug> {
    let mut run = projection.start();
    run.feed(events);
    projection.bug(&run.probe(events))
}

impl<E: EventSourced> Stream<E> {
    fn decode(log: &[StoredLine<'_>]) -> Result<Self, Failure> {
        let (decoder, mut events, mut lines) = (Decoder::new(), Vec::new(), Vec::new());
        for (index, line) in log.iter().enumerate() {
            let records = decoder.records(line)?;
            lines.push((index, records.len()));
            events.extend(records.into_iter().map(|record| record.event));
        }
        Ok(Self { events, lines })
    }

    fn events_in(&self, lines: std::ops::Range<usize>) -> usize {
        self.lines[lines].iter().map(|(_, events)| events).sum()
    }

    /// Finds a bug. Gives the projection, the bug, and how many lines are read up to and including
    /// the one that triggers it. That number is at least `first` where possible.
    fn find_bug<'a>(
        &self,
        projections: &[&'a NamedProjection<E>],
        first: usize,
        progress: &Progress,
    ) -> Option<(&'a NamedProjection<E>, Bug, usize)> {
        let mut ends = vec![0];
        for (_, events) in &self.lines {
            ends.push(ends[ends.len() - 1] + events);
        }
        let history = |read: usize| &self.events[..ends[read]];
        let scan = |projection: &NamedProjection<E>| {
            progress.begin("searching", Some(ends.len() as u64));
            let (mut run, mut fed) = (projection.start(), 0);
            (first..ends.len()).find(|&read| {
                progress.reach(read as u64);
                run.feed(&history(read)[mem::replace(&mut fed, ends[read])..]);
                projection.bug(&run.probe(history(read))).is_some()
            })
        };

        // Calling a query after every line can take quadratic time, so that comes last.
        let mut projections = projections.to_vec();
        projections.sort_by_key(|projection| (projection.is_query, !projection.is_invariant));
        let lasting = projections
            .iter()
            .find(|projection| bug_after(projection, &self.events).is_some());
        let (projection, mut failing) = lasting
            .map(|&projection| (projection, self.lines.len()))
            .or_else(|| {
            projections
                .iter()
                .find_map(|&projection| Some((projection, scan(projection)?)))
        })?;

        let is_sound = |read: usize| bug_after(projection, history(read)).is_none();
        match [failing.saturating_sub(1), first, 0]
            .into_iter()
            .find(|&read| is_sound(read))
        {
            None => failing = 0,
            Some(mut sound) => {
                while sound + 1 < failing {
                    let middle = sound.midpoint(failing);
                    if is_sound(middle) {
                        sound = middle;
                    } else {
                        failing = middle;
                    }
                }
            }
        }
        Some((
            projection,
            bug_after(projection, history(failing))?,
            failing,
        ))
    }

    /// Removes `lines` if the events that would be left pass `test`. It rotates the events out of
    /// the way and back, because they may not be `Clone`.
    fn remove_if(&mut self, lines: std::ops::Range<usize>, test: impl Fn(&[E]) -> bool) -> bool {
        let (start, removed) = (
            self.events_in(0..lines.start),
            self.events_in(lines.clone()),
        );
        let left = self.events.len() - removed;
        self.events[start..].rotate_left(removed);
        let passes = test(&self.events[..left]);
        if passes {
            self.events.truncate(left);
            self.lines.drain(lines);
        } else {
            self.events[start..].rotate_right(removed);
        }
        passes
    }
}
