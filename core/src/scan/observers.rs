//! The caller's callbacks, which the threads of a refresh take turns to call.

use parking_lot::Mutex;

use crate::error::{Error, ErrorKind};
use crate::jsonl::driver::Listener;
use crate::lines::LineError;

/// Progress within a file is reported in steps of this many bytes.
const STEP: u64 = 1 << 20;

/// How far a refresh has come through the files that may have changed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes that are done.
    pub done: u64,
    /// The bytes of all those files.
    pub total: u64,
}

type Callback<T> = Box<dyn FnMut(T) + Send>;

#[derive(Default)]
pub(super) struct Observers {
    /// Without it, a bad line is its file's error.
    pub(super) left_out: Option<Mutex<Callback<Error>>>,
    pub(super) progress: Mutex<ProgressReporter>,
}

#[derive(Default)]
pub(super) struct ProgressReporter {
    pub(super) progress: Progress,
    pub(super) report: Option<Callback<Progress>>,
}

/// Passes on what happens while one file is read.
pub(super) struct FileListener<'a> {
    observers: &'a Observers,
    /// The file's length, and how much of that was reported as done.
    len: u64,
    reported: u64,
    pub(super) bad_lines: u64,
    /// The file ends in the middle of an event.
    pub(super) is_unfinished: bool,
}

impl<'a> FileListener<'a> {
    pub(super) fn new(observers: &'a Observers, len: u64) -> Self {
        FileListener {
            observers,
            len,
            reported: 0,
            bad_lines: 0,
            is_unfinished: false,
        }
    }

    pub(super) fn report_up_to(&mut self, offset: u64) {
        // The offsets of a compressed file count its text, and so can pass its length.
        let more = offset.min(self.len).saturating_sub(self.reported);
        self.reported = offset;
        let ProgressReporter { progress, report } = &mut *self.observers.progress.lock();
        if let Some(report) = report.as_mut().filter(|_| more > 0) {
            progress.done += more;
            report(*progress);
        }
    }
}

impl Listener for &mut FileListener<'_> {
    fn bad_line(&mut self, error: Error) -> Result<(), Error> {
        // The end of a converted file cannot be looked at in advance, so it is recognised here.
        let ends = [
            LineError::CutShort,
            LineError::UnclosedArray,
            LineError::Unfinished,
        ];
        if error.kind() == ErrorKind::CutOff
            && ends.iter().any(|end| end.to_string() == error.message())
        {
            self.is_unfinished = true;
            return Ok(());
        }
        let Some(left_out) = &self.observers.left_out else {
            return Err(error);
        };
        self.bad_lines += 1;
        left_out.lock()(error);
        Ok(())
    }

    #[inline]
    fn progress(&mut self, offset: u64) {
        if offset >= self.reported + STEP {
            self.report_up_to(offset);
        }
    }
}
