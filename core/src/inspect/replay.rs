//! Takes several lanes through the same events.

use std::mem;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::answer::Answer;
use super::console::Progress;
use super::lane::{Lane, Run};
use crate::buffer::window::weight;
use crate::codec::{Decoder, StoredLine};
use crate::error::Error;
use crate::event::EventSourced;

const SLOW_LOOK: Duration = Duration::from_micros(200);
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Replay<'a, E> {
    tracks: Vec<Track<'a, E>>,
    /// Kept for queries, while there are any and there is room.
    history: Option<Vec<E>>,
    room: usize,
    progress: Progress,
    decoder: Decoder<E>,
}

pub(super) struct Track<'a, E> {
    pub(super) lane: &'a Lane<E>,
    run: Box<dyn Run<E> + 'a>,
    /// As of the last [`Replay::look`].
    pub(super) answer: Answer,
    /// What the answer was, if that look changed it.
    pub(super) was: Option<Answer>,
    /// The time taken by looks that were each slow.
    lag: Duration,
}

impl<'a, E: EventSourced> Replay<'a, E> {
    /// Queries are given up once their history takes more than `memory` bytes.
    pub(super) fn new(lanes: &[&'a Lane<E>], memory: usize, progress: &Progress) -> Self {
        let track = |&lane: &&'a Lane<E>| Track {
            lane,
            run: lane.start(),
            answer: Answer::Value(Value::Null),
            was: None,
            lag: Duration::ZERO,
        };
        Self {
            tracks: lanes.iter().map(track).collect(),
            history: lanes.iter().any(|lane| lane.is_query).then(Vec::new),
            room: memory,
            progress: progress.clone(),
            decoder: Decoder::new(),
        }
    }

    /// Takes a line that is held in memory.
    pub(super) fn feed_line(&mut self, line: &StoredLine<'_>) -> Result<(), Error> {
        let records = self.decoder.records(line)?;
        self.feed(&mut records.into_iter().map(|record| record.event).collect());
        Ok(())
    }

    /// Takes the events of one line, and leaves `events` empty.
    pub(super) fn feed(&mut self, events: &mut Vec<E>) {
        for track in &mut self.tracks {
            track.run.feed(events);
        }
        if let Some(history) = &mut self.history {
            let size = events.iter().map(weight).sum();
            match self.room.checked_sub(size) {
                Some(room) => {
                    self.room = room;
                    history.append(events);
                }
                None => self.history = None,
            }
        }
        events.clear();
    }

    /// Brings the answers up to date, and says whether any changed.
    pub(super) fn look(&mut self) -> bool {
        for track in &mut self.tracks {
            let started = Instant::now();
            let answer = match &self.history {
                None if track.lane.is_query => {
                    matches!(track.answer, Answer::Value(_) | Answer::Panicked(_)).then(|| {
                        Answer::Unavailable(
                            "a query needs every event in memory; raise --memory, or --skip it"
                                .into(),
                        )
                    })
                }
                history => track.run.change(history.as_deref().unwrap_or_default()),
            };
            let answer = answer.filter(|answer| *answer != track.answer);
            track.was = answer.map(|answer| mem::replace(&mut track.answer, answer));
            track.lag += Some(started.elapsed())
                .filter(|took| *took > SLOW_LOOK)
                .unwrap_or_default();
            if track.lag > PATIENCE {
                track.lane.explain_lag(&self.progress);
            }
        }
        self.tracks.iter().any(|track| track.was.is_some())
    }

    pub(super) fn tracks(&self) -> &[Track<'a, E>] {
        &self.tracks
    }
}
