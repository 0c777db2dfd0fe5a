//! `report`: the events and the changes of each answer, in one HTML page.

use std::borrow::Cow;
use std::time::UNIX_EPOCH;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Number, Value};

use super::answer::Answer;
use super::args::Keep;
use super::console::{Console, escape_hidden};
use super::diff::diff;
use super::failure::Failure;
use super::named::NamedProjection;
use super::replay::{CurrentAnswer, Replay};
use super::source::{Gap, Omissions};
use crate::codec::{self, StoredLine};
use crate::event::EventSourced;

/// The limit on a page, in bytes. Browsers cannot hold a string much longer than twice this.
const MAX_LEN: usize = 256 << 20;

#[derive(Serialize)]
struct Data<'a> {
    title: &'a str,
    redacted: bool,
    kept: &'a [String],
    /// The position before the first row.
    start: u64,
    /// Whether the page leaves out the start of the log.
    starts_late: bool,
    stops_early: bool,
    gaps: &'a [Gap],
    rows: Vec<Row<'a>>,
    lanes: Vec<LaneData>,
}

/// Position, line, time, kind, version and text.
type Row<'a> = (u64, u64, Option<u128>, Cow<'a, str>, u32, &'a str);

#[derive(Serialize)]
struct LaneData {
    name: &'static str,
    invariant: bool,
    changes: Vec<Change>,
}

/// One change of an answer: how many rows had been read, whether the answer is a failure, how high
/// to draw it, and the edits from the previous answer. The first edits start from null.
type Change = (usize, bool, Option<Number>, Box<RawValue>);

/// The page for the lines from the position `from` on, and how many those are.
///
/// The answers are derived here from `lines`, so they show nothing that the lines do not.
pub(super) fn page<E: EventSourced>(
    title: &str,
    lines: &[StoredLine<'_>],
    from: u64,
    omissions: &Omissions,
    projections: &[&NamedProjection<E>],
    keep: &Keep,
    console: &Console,
) -> Result<(String, usize), Failure> {
    let (before, shown) = lines.split_at(lines.partition_point(|line| line.position < from));
    let progress = console.progress();
    let mut replay = Replay::new(projections, usize::MAX, &progress);
    for line in before {
        replay.feed_line(line)?;
    }
    replay.look();
    let null = Answer::Value(Value::Null);
    let begin = |current: &CurrentAnswer<'_, E>| {
        let changes = vec![change(0, current, &null)?];
        Ok(LaneData {
            name: current.projection.name,
            invariant: current.projection.is_invariant,
            changes,
        })
    };
    let mut drawn = replay
        .answers()
        .iter()
        .map(begin)
        .collect::<Result<Vec<_>, Failure>>()?;

    progress.begin("drawing", Some(shown.len() as u64));
    let (mut rows, mut len) = (Vec::new(), 0);
    for line in shown {
        let stored = codec::kind_and_version::<E>(&line.text)?;
        let time = line
            .time
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        rows.push((
            line.position,
            line.number,
            time.map(|time| time.as_millis()),
            stored.kind,
            stored.version,
            &*line.text,
        ));
        progress.reach(rows.len() as u64);
        replay.feed_line(line)?;
        replay.look();
        len += line.text.len();
        for (current, lane) in replay.answers().iter().zip(&mut drawn) {
            if let Some(was) = &current.was {
                len += lane
                    .changes
                    .push_mut(change(rows.len(), current, was)?)
                    .3
                    .get()
                    .len();
            }
        }
        if len > MAX_LEN {
            let position = line.position;
            return Err(Failure::Unfinished(format!(
                "the page is too large for a browser by position {position}; choose a range"
            )));
        }
    }

    let start = before.last().map_or(0, |line| line.position);
    let data = Data {
        title,
        redacted: !keep.all,
        kept: &keep.fields,
        start,
        starts_late: from > 1,
        stops_early: omissions.stops_early,
        gaps: &omissions.gaps,
        rows,
        lanes: drawn,
    };
    // Escaping each `<` keeps any text from closing the script element. In JSON it can only be in
    // a string, where the escape means the same.
    let data = escape_hidden(&serde_json::to_string(&data)?).replace('<', "\\u003c");
    let page = format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = concat!(
            include_str!("model.js"),
            include_str!("lanes.js"),
            include_str!("page.js")
        ),
        data = data,
    );
    Ok((page, shown.len()))
}

fn change<E: EventSourced>(
    read: usize,
    current: &CurrentAnswer<'_, E>,
    was: &Answer,
) -> Result<Change, Failure> {
    let level = match &current.answer {
        Answer::Value(Value::Bool(flag)) => Some(u8::from(*flag).into()),
        Answer::Value(Value::Number(number)) => Some(number.clone()),
        Answer::Value(Value::Array(items)) => Some(items.len().into()),
        Answer::Value(Value::Object(entries)) => Some(entries.len().into()),
        _ => None,
    };
    Ok((
        read,
        current.projection.fails(&current.answer),
        level,
        to_raw_value(&diff(&was.to_json(), &current.answer.to_json()))?,
    ))
}
