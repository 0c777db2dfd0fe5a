//! The terminal: results on standard output, notes and progress on standard error.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;
use serde_json::json;

use super::failure::Failure;
use crate::error::escape::{JsonEscaped, is_hidden};

pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

/// How many characters of an event or a value are shown where there are many.
const BRIEF: usize = 160;

pub(super) struct Console {
    pub(super) json: bool,
    out: AutoStream<io::Stdout>,
    /// Output that is not yet written. It is whole lines, so that the progress bar is never drawn
    /// in the middle of one.
    pending: String,
    capacity: usize,
    progress: Progress,
}

impl Console {
    pub(super) fn new(json: bool) -> Self {
        Self {
            json,
            out: anstream::stdout(),
            pending: String::new(),
            capacity: if io::stdout().is_terminal() {
                0
            } else {
                64 << 10
            },
            progress: Progress {
                bar: ProgressBar::hidden(),
                json,
                is_terminal: io::stderr().is_terminal(),
                part_start: None,
            },
        }
    }

    pub(super) fn progress(&self) -> Progress {
        self.progress.clone()
    }

    /// Prints a line, in which any text from an event has been through [`escape_hidden`].
    pub(super) fn line(&mut self, line: impl Display) -> Result<(), Failure> {
        writeln!(self.pending, "{line}").map_err(io::Error::other)?;
        if self.pending.len() > self.capacity {
            self.flush()?;
        }
        Ok(())
    }

    pub(super) fn record(&mut self, record: impl Serialize) -> Result<(), Failure> {
        self.line(escape_hidden(&serde_json::to_string(&record)?))
    }

    pub(super) fn flush(&mut self) -> Result<(), Failure> {
        let Self { out, pending, .. } = self;
        if !pending.is_empty() {
            let write = || out.write_all(pending.as_bytes()).and_then(|()| out.flush());
            let written = self.progress.bar.suspend(write);
            pending.clear();
            written?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self, outcome: Result<(), Failure>) -> ExitCode {
        self.progress.bar.finish_and_clear();
        let flushed = self.flush();
        let Err(failure) = outcome.and(flushed) else {
            return ExitCode::SUCCESS;
        };
        match &failure {
            Failure::ClosedPipe | Failure::Reported => {}
            Failure::Unfaithful { message, keep } if self.json => {
                self.progress.to_stderr(escape_hidden(
                    &json!({ "error": message, "keep": keep }).to_string(),
                ));
            }
            Failure::Finding(message)
            | Failure::Unfaithful { message, .. }
            | Failure::Usage(message)
            | Failure::Unfinished(message) => self.progress.tell("error", RED, message),
        }
        failure.exit_code().into()
    }
}

/// Standard error. The bar appears only on a terminal, and only once a task has taken a while.
#[derive(Clone)]
pub(super) struct Progress {
    bar: ProgressBar,
    json: bool,
    is_terminal: bool,
    /// Set for one part of a larger task, to how much of that task was done before it.
    part_start: Option<u64>,
}

impl Progress {
    /// The progress of one part of the task that has begun, of which `done` is behind.
    pub(super) fn part_from(self, done: u64) -> Self {
        Self {
            part_start: Some(done),
            ..self
        }
    }

    pub(super) fn begin(&self, task: &'static str, total: Option<u64>) {
        if self.part_start.is_some() {
            return;
        }
        let template = match total {
            Some(_) => "{msg} {wide_bar} {percent}%, {eta} left",
            None => "{msg} {spinner} {elapsed}",
        };
        self.bar
            .set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        self.bar.set_message(task);
        self.bar.set_length(total.unwrap_or(u64::MAX));
        self.bar.reset_eta();
    }

    pub(super) fn reach(&self, done: u64) {
        if !self.is_terminal {
            return;
        }
        if self.bar.is_hidden() && self.bar.elapsed() > Duration::from_millis(400) {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.set_position(self.part_start.unwrap_or(0) + done);
    }

    /// For a task that cannot say how far it is.
    pub(super) fn spin(&self, task: &'static str) {
        self.begin(task, None);
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
        self.bar.enable_steady_tick(Duration::from_millis(200));
    }

    pub(super) fn note(&self, message: impl Display) {
        self.tell("note", CYAN, &message.to_string());
    }

    fn tell(&self, label: &str, style: Style, message: &str) {
        if self.json {
            self.to_stderr(escape_hidden(&json!({ label: message }).to_string()));
        } else {
            self.to_stderr(format_args!(
                "{style}{label}:{style:#} {}",
                escape_hidden(message)
            ));
        }
    }

    fn to_stderr(&self, line: impl Display) {
        // If standard error fails, there is nowhere to report that.
        let _ = self.bar.suspend(|| writeln!(anstream::stderr(), "{line}"));
    }
}

/// Escapes what would steer a terminal or hide in its text. JSON keeps its meaning.
pub(super) fn escape_hidden(text: &str) -> Cow<'_, str> {
    if text.contains(is_hidden) {
        JsonEscaped(text).to_string().into()
    } else {
        text.into()
    }
}

/// As [`escape_hidden`], and cut to a line or two.
pub(super) fn brief(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(BRIEF) {
        Some((end, _)) => format!("{}…", escape_hidden(&text[..end])).into(),
        None => escape_hidden(text),
    }
}

/// "1 event" or "2 events".
pub(super) fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}
