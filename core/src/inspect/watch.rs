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
use super::console::{BOLD, CYAN, Console, DIM, RED, brief, escape_hidden};
use super::diff::{Edit, diff};
use super::failure::Failure;
use super::named::NamedProjection;
use super::replay::{CurrentAnswer, Replay};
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
    projections: &[&NamedProjection<E>],
    (from, to): (Option<u64>, Option<u64>),
    console: &mut Console,
) -> Result<(), Failure> {
    let mut watch = Watch::new(projections, source.memory, from, console);
    while source.next_until(to)? {
        watch.take(&mut source.driver, console)?;
    }
    source.reached(from.map_or(to, |from| Range { from, to }.start()))?;
    watch.finish(console)
}

pub(super) fn follow<E: EventSourced>(
    file: Option<PathBuf>,
    memory: usize,
    projections: &[&NamedProjection<E>],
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
        let mut watch = Watch::new(projections, memory, from.or(Some(1)), console);
        while source.next_until(None)? {
            watch.take(&mut source.driver, console)?;
            console.flush()?;
        }
        return watch.finish(console);
    };
    source::input_handle(Some(&path))?;
    let file = OpenFile::new(File::open(&path), &path)?;
    let mut driver = Driver::new(Follower::new(file, Place::START)?);
    let mut watch = Watch::new(projections, memory, from, console);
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
    /// The first position whose changes are printed. If `None`, printing starts at the call of `begin`.
    from: Option<u64>,
    position: u64,
    begun: bool,
    /// The projections that were failing before `from`.
    already_failing: Vec<&'static str>,
    /// The first projection that has no answer, or else the first that starts to fail.
    failure: Option<Failure>,
}

impl<'a, E: EventSourced> Watch<'a, E> {
    fn new(
        projections: &[&'a NamedProjection<E>],
        memory: usize,
        from: Option<u64>,
        console: &Console,
    ) -> Self {
        Self {
            replay: Replay::new(projections, memory, &console.progress()),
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
            print_change(&driver.line(), self.replay.answers(), console)?;
        }
        Ok(())
    }

    fn begin(&mut self, console: &mut Console) -> Result<(), Failure> {
        if self.begun {
            return Ok(());
        }
        self.look();
        self.begun = true;
        let answers = self.replay.answers();
        if console.json {
            let answers: BTreeMap<_, _> = answers
                .iter()
                .map(|current| (current.projection.name, current.answer.to_json()))
                .collect();
            return console.record(json!({ "position": self.position, "answers": answers }));
        }
        console.line(format_args!("{DIM}at position {}{DIM:#}", self.position))?;
        answers
            .iter()
            .try_for_each(|current| print_answer(current.projection, &current.answer, console))
    }

    fn look(&mut self) -> bool {
        let changed = self.replay.look();
        let is_before_range = !self.begun && self.from.is_some_and(|from| from > 1);
        for CurrentAnswer {
            projection,
            answer,
            was,
            ..
        } in self.replay.answers()
        {
            let Some(was) = was else { continue };
            let (name, position) = (projection.name, self.position);
            let starts_to_fail = projection.bug(answer).is_some() && projection.bug(was).is_none();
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
    projection: &NamedProjection<E>,
    answer: &Answer,
    console: &mut Console,
) -> Result<(), Failure> {
    let text = match answer {
        Answer::Value(value) => match value.to_string() {
            text if text.len() <= 80 => escape_hidden(&text).into_owned(),
            _ => format!("{value:#}")
                .lines()
                .map(escape_hidden)
                .collect::<Vec<_>>()
                .join("\n  "),
        },
        Answer::Panicked(panic) => {
            format!(
                "panicked at {}: {}",
                panic.location,
                escape_hidden(&panic.message)
            )
        }
        Answer::Unavailable(reason) => format!("unavailable: {}", escape_hidden(reason)),
    };
    let style = if projection.fails(answer) {
        RED
    } else {
        anstyle::Style::new()
    };
    console.line(format_args!(
        "  {BOLD}{}{BOLD:#}: {style}{text}{style:#}",
        projection.name
    ))
}

/// Prints how one answer changed, under the event that changed it.
pub(super) fn print_edits<E: EventSourced>(
    projection: &NamedProjection<E>,
    (was, now): (&Answer, &Answer),
    console: &mut Console,
) -> Result<(), Failure> {
    let (Answer::Value(was), Answer::Value(now)) = (was, now) else {
        return print_answer(projection, now, console);
    };
    diff(was, now).iter().try_for_each(|edit| {
        console.line(format_args!("  {BOLD}{}{BOLD:#}{edit}", projection.name))
    })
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

/// The position, and also the line number if blank lines have made the two differ.
pub(super) fn label(line: &StoredLine<'_>) -> String {
    if line.number == line.position {
        format!("#{}", line.position)
    } else {
        format!("#{} (line {})", line.position, line.number)
    }
}

fn print_change<E: EventSourced>(
    line: &StoredLine<'_>,
    answers: &[CurrentAnswer<'_, E>],
    console: &mut Console,
) -> Result<(), Failure> {
    #[derive(Serialize)]
    struct Row<'a> {
        #[serde(flatten)]
        line: JsonLine<'a>,
        changes: BTreeMap<&'a str, Vec<Edit<'a>>>,
    }

    let mut changed = answers
        .iter()
        .filter_map(|current| Some((current.projection, current.was.as_ref()?, &current.answer)));
    if console.json {
        let values: Vec<_> = changed
            .map(|(projection, was, now)| (projection.name, was.to_json(), now.to_json()))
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
    changed.try_for_each(|(projection, was, now)| print_edits(projection, (was, now), console))
}
