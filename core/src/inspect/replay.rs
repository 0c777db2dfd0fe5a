//! Takes several projections through the same events.

use std::mem;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::answer::Answer;
use super::console::Progress;
use super::named::{NamedProjection, Run};
use crate::buffer::window::weight;
use crate::codec::{Decoder, StoredLine};
use crate::error::Error;
use crate::event::EventSourced;

const SLOW_LOOK: Duration = Duration::from_micros(200);
const MAX_LAG: Duration = Duration::from_secs(5);

pub(super) struct Replay<'a, E> {
    answers: Vec<CurrentAnswer<'a, E>>,
    /// The events so far, for queries. `None` if there are no queries, or once `room` has run out.
    history: Option<Vec<E>>,
    /// How many more bytes of events `history` may take.
    room: usize,
    progress: Progress,
    decoder: Decoder<E>,
}

pub(super) struct CurrentAnswer<'a, E> {
    pub(super) projection: &'a NamedProjection<E>,
    run: Box<dyn Run<E> + 'a>,
    /// The answer at the last call of [`Replay::look`].
    pub(super) answer: Answer,
    /// The answer before that, if that call changed it.
    pub(super) was: Option<Answer>,
    /// The total time of the updates of this answer that each took more than `SLOW_LOOK`.
    lag: Duration,
}

impl<'a, E: EventSourced> Replay<'a, E> {
    /// Queries become unavailable once the events take more than `memory` bytes.
    pub(super) fn new(
        projections: &[&'a NamedProjection<E>],
        memory: usize,
        progress: &Progress,
    ) -> Self {
        let current = |&projection: &&'a NamedProjection<E>| CurrentAnswer {
            projection,
            run: projection.start(),
            answer: Answer::Value(Value::Null),
            was: None,
            lag: Duration::ZERO,
        };
        Self {
            answers: projections.iter().map(current).collect(),
            history: projections
                .iter()
                .any(|projection| projection.is_query)
                .then(Vec::new),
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
        for current in &mut self.answers {
            current.run.feed(events);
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
        for current in &mut self.answers {
            let started = Instant::now();
            let answer = match &self.history {
                None if current.projection.is_query => {
                    matches!(current.answer, Answer::Value(_) | Answer::Panicked(_)).then(|| {
                        Answer::Unavailable(
                            "a query needs every event in memory; raise --memory, or --skip it"
                                .into(),
                        )
                    })
                }
                history => current.run.change(history.as_deref().unwrap_or_default()),
            };
            let answer = answer.filter(|answer| *answer != current.answer);
            current.was = answer.map(|answer| mem::replace(&mut current.answer, answer));
            current.lag += Some(started.elapsed())
                .filter(|took| *took > SLOW_LOOK)
                .unwrap_or_default();
            if current.lag > MAX_LAG {
                current.projection.explain_lag(&self.progress);
            }
        }
        self.answers.iter().any(|current| current.was.is_some())
    }

    pub(super) fn answers(&self) -> &[CurrentAnswer<'a, E>] {
        &self.answers
    }
}
