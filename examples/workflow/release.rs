//! The events of a release, its progress, and what to do next. Nothing here reads a clock.

use std::time::{Duration, SystemTime};

use foldlog::{EventSourced, Fold, Immutable};
use serde::{Deserialize, Serialize};

const STEPS: [Step; 3] = [Step::Build, Step::Upload, Step::Announce];
const MAX_ATTEMPTS: u32 = 5;
const FIRST_BACK_OFF: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Immutable)]
pub(crate) enum Step {
    Build,
    Upload,
    Announce,
}

#[derive(Debug, EventSourced)]
pub(crate) enum Event {
    Started {
        step: Step,
    },
    Succeeded {
        step: Step,
    },
    Failed {
        step: Step,
        reason: String,
        at: SystemTime,
    },
    Paused,
    Resumed,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Progress {
    done: Vec<Step>,
    running: Option<Step>,
    /// When and why each attempt at the present step failed.
    failures: Vec<(SystemTime, String)>,
    paused: bool,
}

pub(crate) fn progress() -> Fold<Event, Progress> {
    Fold::new(Progress::default()).on(advance)
}

fn advance(progress: &mut Progress, event: &Event) {
    match event {
        Event::Started { step } => progress.running = Some(*step),
        Event::Succeeded { step } => {
            progress.running = None;
            progress.failures.clear();
            progress.done.push(*step);
        }
        Event::Failed { reason, at, .. } => {
            progress.running = None;
            progress.failures.push((*at, reason.clone()));
        }
        Event::Paused => progress.paused = true,
        Event::Resumed => progress.paused = false,
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Next {
    Start {
        step: Step,
        attempt: u32,
    },
    /// The process died during this step. That counts as a failure, or a step that kills the
    /// process would be tried for ever.
    WriteOff(Step),
    Wait(Duration),
    Paused,
    GaveUp {
        step: Step,
        reason: String,
    },
    Done,
}

impl Progress {
    /// What to do at `now`, for a process that has no step under way.
    pub(crate) fn next(&self, now: SystemTime) -> Next {
        if let Some(step) = self.running {
            return Next::WriteOff(step);
        }
        let Some(step) = STEPS.into_iter().find(|step| !self.done.contains(step)) else {
            return Next::Done;
        };
        let failed = self.failures.len() as u32;
        match self.failures.last() {
            Some((_, reason)) if failed >= MAX_ATTEMPTS => Next::GaveUp {
                step,
                reason: reason.clone(),
            },
            _ if self.paused => Next::Paused,
            Some((at, _))
                if let Ok(left) = (*at + back_off(failed)).duration_since(now)
                    && !left.is_zero() =>
            {
                Next::Wait(left)
            }
            _ => Next::Start {
                step,
                attempt: failed + 1,
            },
        }
    }
}

fn back_off(failures: u32) -> Duration {
    FIRST_BACK_OFF * 2u32.pow(failures - 1)
}
