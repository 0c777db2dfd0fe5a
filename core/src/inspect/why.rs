//! `why`: the event that gave an answer its value.

use std::collections::VecDeque;

use serde::Serialize;

use super::answer::Answer;
use super::args::Range;
use super::console::{CYAN, Console, DIM, brief, escape_hidden};
use super::failure::Failure;
use super::named::NamedProjection;
use super::replay::Replay;
use super::source::Source;
use super::watch::{JsonLine, label, print_answer, print_edits};
use crate::codec::StoredLine;
use crate::event::EventSourced;

struct Cause {
    was: Answer,
    before: Vec<StoredLine<'static>>,
    line: StoredLine<'static>,
    after: Vec<StoredLine<'static>>,
}

#[derive(Serialize)]
struct Row<'a, A> {
    name: &'a str,
    answer: A,
    was: Option<A>,
    cause: Option<JsonLine<'a>>,
    before: Vec<JsonLine<'a>>,
    after: Vec<JsonLine<'a>>,
}

pub(super) fn why<E: EventSourced>(
    mut source: Source<E>,
    projection: &NamedProjection<E>,
    range: Range,
    context: u16,
    console: &mut Console,
) -> Result<(), Failure> {
    let context = usize::from(context);
    let mut replay = Replay::new(&[projection], source.memory, &console.progress());
    let (mut recent, mut cause, mut begun) = (VecDeque::new(), None::<Cause>, false);
    while source.next_until(range.to)? {
        let line = source.driver.line().into_owned();
        if !begun && line.position >= range.from {
            replay.look();
            begun = true;
        }
        replay.feed(&mut source.driver.events);
        if begun && replay.look() {
            let was = replay.answers()[0].was.clone();
            let before = recent.iter().cloned().collect();
            cause = was.map(|was| Cause {
                was,
                before,
                line: line.clone(),
                after: Vec::new(),
            });
        } else if let Some(cause) = cause.as_mut().filter(|cause| cause.after.len() < context) {
            cause.after.push(line.clone());
        }
        recent.push_back(line);
        recent.drain(..recent.len().saturating_sub(context));
    }
    source.reached(range.to.or(range.start()))?;
    replay.look();
    let answer = &replay.answers()[0].answer;
    if let Answer::Unavailable(reason) = answer {
        return Err(Failure::Unfinished(format!(
            "`{}` has no answer: {reason}",
            projection.name
        )));
    }

    if console.json {
        let cause = cause.as_ref();
        return console.record(Row {
            name: projection.name,
            answer: answer.to_json(),
            was: cause.map(|cause| cause.was.to_json()),
            cause: cause.map(|cause| JsonLine::of(&cause.line)),
            before: cause
                .iter()
                .flat_map(|cause| &cause.before)
                .map(JsonLine::of)
                .collect(),
            after: cause
                .iter()
                .flat_map(|cause| &cause.after)
                .map(JsonLine::of)
                .collect(),
        });
    }
    console.line(format_args!(
        "{DIM}at position {}{DIM:#}",
        source.driver.position()
    ))?;
    print_answer(projection, answer, console)?;
    let Some(Cause {
        was,
        before,
        line,
        after,
    }) = cause
    else {
        return console.line(format_args!(
            "{DIM}as it was at position {}{DIM:#}",
            range.from.saturating_sub(1)
        ));
    };
    let print_around = |lines: &[StoredLine<'_>], console: &mut Console| {
        lines.iter().try_for_each(|line| {
            console.line(format_args!(
                "  {DIM}{} {}{DIM:#}",
                label(line),
                brief(&line.text)
            ))
        })
    };
    console.line(format_args!("{DIM}since position {}{DIM:#}", line.position))?;
    print_edits(projection, (&was, answer), console)?;
    console.line("")?;
    print_around(&before, console)?;
    console.line(format_args!(
        "{CYAN}> {}{CYAN:#} {}",
        label(&line),
        escape_hidden(&line.text)
    ))?;
    print_around(&after, console)
}
