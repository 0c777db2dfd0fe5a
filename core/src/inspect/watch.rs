//! `state`, `timeline` and `follow`: the answers, and their changes.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::answer::Answer;
use super::args::{Input, Range};
use super::console::{BOLD, CYAN, Console, DIM, RED, brief, tame};
use super::diff::{Edit, diff};
use super::failure::Failure;
use super::lane::Lane;
use super::replay::{Replay, Track};
use super::source::{self, Source};
use crate::codec::StoredLine;
use crate::event::EventSourced;
use crate::jsonl::driver::{Driver, LineSource, Listener};
use crate::lines::Place;
use crate::lines::file::OpenFile;
use crate::log::Follower;

const POLL: Duration = Duration::from_millis(50);

/// Prints the answers just before the position `from`, and each change from there to `to`. Without
/// `from`, it prints only the answers at the end.
pub(super) fn timeline<E: EventSourced>(
    mut source: Source<E>,
    lanes: &[&Lane<E>],
    (from, to): (Option<u64>, Option<u64>),
    console: &mut Console,
) -> Result<(), Failure> {
    let mut watch = Watch::new(lanes, source.memory, from, console);
    while source.next_until(to)? {
        watch.take(&mut source.driver, console)?;
    }
    source.reached(from.map_or(to, |from| Range { from, to }.start()))?;
    watch.finish(console)
}

pub(super) fn follow<E: EventSourced>(
    file: Option<PathBuf>,
    memory: usize,
    lanes: &[&Lane<E>],
    from: Option<u64>,
    console: &mut Console,
) -> Result<(), Failure> {
    let Some(path) = source::named(file.as_deref())? else {
        let mut source = Source::open(
            Input {
                file,
                ..Input::default()
            },
            memory,
            console.progress(),
        )?;
        let mut watch = Watch::new(lanes, memory, from.or(Some(1)), console);
        while source.next_until(None)? {
            watch.take(&mut source.driver, console)?;
            console.flush()?;
        }
        return watch.finish(console);
    };
    source::guard(Some(&path))?;
    let file = OpenFile::new(File::open(&path), &path)?;
    let mut driver = Driver::new(Follower::new(file, Place::START)?);
    let mut watch = Watch::new(lanes, memory, from, console);
    loop {
        while driver.next_line()? {
            watch.take(&mut driver, console)?;
        }
        if from.is_none() {
            watch.begin(console)?;
        }
        console.flush()?;
        thread::sleep(POLL);
    }
}

/// Prints the answers just before a position, and every change from there on.
struct Watch<'a, E> {
    replay: Replay<'a, E>,
    /// The first position whose changes are printed. Without one, they start at `begin`.
    from: Option<u64>,
    position: u64,
    begun: bool,
    /// The projections that were failing before `from`.
    already_failing: Vec<&'static str>,
    /// The first projection that has no answer, or else the first that starts to fail.
    failure: Option<Failure>,
}

impl<'a, E: EventSourced> Watch<'a, E> {
    fn new(lanes: &[&'a Lane<E>], memory: usize, from: Option<u64>, console: &Console) -> Self {
        Self {
            replay: Replay::new(lanes, memory, &console.progress()),
            from,
            position: 0,
            begun: false,
            already_failing: Vec::new(),
            failure: None,
        }
    }

    fn take(
        &mut self,
        driver: &mut Driver<E, impl LineSource, impl Listener>,
        console: &mut Console,
    ) -> Result<(), Failure> {
        if self.from.is_some_and(|from| driver.position() >= from) {
            self.begin(console)?;
        }
        self.position = driver.position();
        self.replay.feed(&mut driver.events);
        if self.begun && self.look() {
            print_change(&driver.line(), self.replay.tracks(), console)?;
        }
        Ok(())
    }

    fn begin(&mut self, console: &mut Console) -> Result<(), Failure> {
        if self.begun {
            return Ok(());
        }
        self.look();
        self.begun = true;
        let tracks = self.replay.tracks();
        if console.json {
            let answers: BTreeMap<_, _> = tracks
                .iter()
                .map(|track| (track.lane.name, track.answer.to_json()))
                .collect();
            return console.record(json!({ "position": self.position, "answers": answers }));
        }
        console.line(format_args!("{DIM}at position {}{DIM:#}", self.position))?;
        tracks
            .iter()
            .try_for_each(|track| print_answer(track.lane, &track.answer, console))
    }

    fn look(&mut self) -> bool {
        let changed = self.replay.look();
        let is_before_range = !self.begun && self.from.is_some_and(|from| from > 1);
        for Track {
            lane, answer, was, ..
        } in self.replay.tracks()
        {
            let Some(was) = was else { continue };
            let (name, position) = (lane.name, self.position);
            let starts_to_fail = lane.bug(answer).is_some() && lane.bug(was).is_none();
            match (answer, &self.failure) {
                (Answer::Unavailable(_), None | Some(Failure::Finding(_))) => {
                    let message = format!("`{name}` has no answer at position {position}");
                    self.failure = Some(Failure::Unfinished(message));
                }
                _ if starts_to_fail && is_before_range => self.already_failing.push(name),
                (_, None) if starts_to_fail => {
                    let message = format!("`{name}` fails at position {position}");
                    self.failure = Some(Failure::Finding(message));
                }
                _ => {}
            }
        }
        changed
    }

    fn finish(mut self, console: &mut Console) -> Result<(), Failure> {
        self.begin(console)?;
        let describe = |name| format!("`{name}` was already failing before this range");
        let mut findings: Vec<_> = self.already_failing.iter().map(describe).collect();
        match self.failure {
            Some(Failure::Finding(message)) => findings.push(message),
            Some(failure) => return Err(failure),
            None if findings.is_empty() => return Ok(()),
            None => {}
        }
        Err(Failure::Finding(findings.join("; ")))
    }
}

pub(super) fn print_answer<E: EventSourced>(
    lane: &Lane<E>,
    answer: &Answer,
    console: &mut Console,
) -> Result<(), Failure> {
    let text = match answer {
        Answer::Value(value) => match value.to_string() {
            text if text.len() <= 80 => tame(&text).into_owned(),
            _ => format!("{value:#}")
                .lines()
                .map(tame)
                .collect::<Vec<_>>()
                .join("\n  "),
        },
        Answer::Panicked(panic) => {
            format!("panicked at {}: {}", panic.location, tame(&panic.message))
        }
        Answer::Unavailable(reason) => format!("unavailable: {}", tame(reason)),
    };
    let style = if lane.fails(answer) {
        RED
    } else {
        anstyle::Style::new()
    };
    console.line(format_args!(
        "  {BOLD}{}{BOLD:#}: {style}{text}{style:#}",
        lane.name
    ))
}

/// Prints how one answer changed, under the event that changed it.
pub(super) fn print_edits<E: EventSourced>(
    lane: &Lane<E>,
    (was, now): (&Answer, &Answer),
    console: &mut Console,
) -> Result<(), Failure> {
    let (Answer::Value(was), Answer::Value(now)) = (was, now) else {
        return print_answer(lane, now, console);
    };
    diff(was, now)
        .iter()
        .try_for_each(|edit| console.line(format_args!("  {BOLD}{}{BOLD:#}{edit}", lane.name)))
}

/// A line, as `--json` shows it.
#[derive(Serialize)]
pub(super) struct JsonLine<'a> {
    position: u64,
    line: u64,
    event: Option<&'a RawValue>,
}

impl<'a> JsonLine<'a> {
    pub(super) fn of(line: &'a StoredLine<'_>) -> Self {
        Self {
            position: line.position,
            line: line.number,
            event: serde_json::from_str(&line.text).ok(),
        }
    }
}

/// The position, and the line too where blank lines have set them apart.
pub(super) fn label(line: &StoredLine<'_>) -> String {
    if line.number == line.position {
        format!("#{}", line.position)
    } else {
        format!("#{} (line {})", line.position, line.number)
    }
}

fn print_change<E: EventSourced>(
    line: &StoredLine<'_>,
    tracks: &[Track<'_, E>],
    console: &mut Console,
) -> Result<(), Failure> {
    #[derive(Serialize)]
    struct Row<'a> {
        #[serde(flatten)]
        line: JsonLine<'a>,
        changes: BTreeMap<&'a str, Vec<Edit<'a>>>,
    }

    let mut changed = tracks
        .iter()
        .filter_map(|track| Some((track.lane, track.was.as_ref()?, &track.answer)));
    if console.json {
        let values: Vec<_> = changed
            .map(|(lane, was, now)| (lane.name, was.to_json(), now.to_json()))
            .collect();
        let changes = values
            .iter()
            .map(|(name, was, now)| (*name, diff(was, now)))
            .collect();
        return console.record(Row {
            line: JsonLine::of(line),
            changes,
        });
    }
    console.line(format_args!(
        "{CYAN}{}{CYAN:#} {DIM}{}{DIM:#}",
        label(line),
        brief(&line.text)
    ))?;
    changed.try_for_each(|(lane, was, now)| print_edits(lane, (was, now), console))
}
