//! A command-line tool over your own logs and projections. See [`inspector!`](crate::inspector).

mod answer;
mod args;
mod console;
mod diff;
mod failure;
mod files;
mod health;
mod minimize;
mod named;
mod output;
mod redact;
mod replay;
mod report;
mod schema;
mod shrink;
mod source;
mod watch;
mod why;

use std::fmt;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use serde::Serialize;

use self::args::{Args, Command};
use self::console::Console;
use self::failure::Failure;
pub use self::files::{Files, Survey};
use self::named::NamedProjection;
use self::output::Output;
use self::source::Source;
use crate::event::EventSourced;
use crate::log;
use crate::schema::Versions;
use crate::testing::Projection;

/// Makes an [`Inspector`](crate::inspect::Inspector) of an event type and its named projections.
///
/// Each is a [`Projection`](crate::testing::Projection) whose answer is `Serialize`. One that is
/// marked `#[invariant]` gives a `bool` that should be true after every event.
///
/// ```no_run
/// # #[derive(foldlog::EventSourced)]
/// # enum ChatEvent { StatusChanged { busy: bool } }
/// # fn show_footer(_: &[ChatEvent]) -> bool { true }
/// # fn no_footer_while_busy(_: &[ChatEvent]) -> bool { true }
/// # fn is_busy(_: bool, status: chat_event::StatusChanged) -> bool { *status.busy }
/// # use foldlog::Fold;
/// fn main() -> std::process::ExitCode {
///     foldlog::inspector!(ChatEvent {
///         footer: show_footer,
///         busy: Fold::new(false).on(is_busy),
///         #[invariant] calm: no_footer_while_busy,
///     })
///     .main()
/// }
/// ```
///
/// It is a macro so that `shrink` can spell your projection in the test that it prints.
#[macro_export]
macro_rules! inspector {
    ($event:ty { $($(#[$role:ident])? $name:ident: $projection:expr),* $(,)? }) => {{
        let inspector = $crate::inspect::Inspector::<$event>::new(::core::stringify!($event));
        $(let inspector = $crate::inspector!(@add inspector, $($role)?, $name, $projection);)*
        inspector
    }};
    (@add $inspector:ident, , $name:ident, $projection:expr) => {
        $inspector.answer(::core::stringify!($name), ::core::stringify!($projection), $projection)
    };
    (@add $inspector:ident, invariant, $name:ident, $projection:expr) => {
        $inspector.invariant(::core::stringify!($name), ::core::stringify!($projection), $projection)
    };
    (@add $inspector:ident, $other:ident, $name:ident, $projection:expr) => {
        ::core::compile_error!("the only attribute that a projection takes is `#[invariant]`")
    };
}

/// The tool that [`inspector!`](crate::inspector) describes.
#[must_use = "an inspector does nothing until `main` is called"]
pub struct Inspector<E> {
    /// The event type, as the user's code spells it.
    event: &'static str,
    projections: Vec<NamedProjection<E>>,
}

impl<E: EventSourced> Inspector<E> {
    #[doc(hidden)]
    pub fn new(event: &'static str) -> Self {
        Self {
            event,
            projections: Vec::new(),
        }
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn answer<M: 'static>(
        self,
        name: &'static str,
        code: &'static str,
        projection: impl Projection<E, M, Answer: Serialize + 'static> + 'static,
    ) -> Self {
        self.with(NamedProjection::new(name, code, false, projection))
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn invariant<M: 'static>(
        self,
        name: &'static str,
        code: &'static str,
        projection: impl Projection<E, M, Answer = bool> + 'static,
    ) -> Self {
        self.with(NamedProjection::new(name, code, true, projection))
    }

    #[track_caller]
    fn with(mut self, projection: NamedProjection<E>) -> Self {
        let is_new = self
            .projections
            .iter()
            .all(|other| other.name != projection.name);
        assert!(is_new, "two projections are named `{}`", projection.name);
        self.projections.push(projection);
        self
    }

    /// Runs the command that the process's arguments give.
    ///
    /// | Exit code | Meaning |
    /// | --- | --- |
    /// | 0 | Done, or the reader of the output went away |
    /// | 1 | A finding: damage, a panic, a failed invariant, no bug to shrink, or answers that redaction changes |
    /// | 2 | Wrong arguments |
    /// | 3 | The command could not finish |
    pub fn main(self) -> ExitCode {
        let command = Args::command()
            .about(format!("Inspects logs of {}", self.event))
            .after_help(format!("Projections: {}", self.names()));
        let args =
            Args::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit());
        answer::capture_panics();
        let mut console = Console::new(args.json);
        let outcome = self.run(args, &mut console);
        console.finish(outcome)
    }

    fn run(&self, args: Args, console: &mut Console) -> Result<(), Failure> {
        for name in args.only.iter().chain(&args.skip) {
            self.find(name)?;
        }
        let lists = |names: &[String], projection: &NamedProjection<E>| {
            names.iter().any(|name| name == projection.name)
        };
        let is_chosen = |projection: &&NamedProjection<E>| {
            (args.only.is_empty() || lists(&args.only, projection))
                && !lists(&args.skip, projection)
        };
        let projections: Vec<_> = self.projections.iter().filter(is_chosen).collect();
        let memory = args.memory.saturating_mul(1 << 20);
        let open = |input| Source::<E>::open(input, memory, console.progress());
        let versions = |upcast| {
            if upcast {
                Versions::Current
            } else {
                Versions::Stored
            }
        };

        match args.command {
            Command::State { input, at } => {
                watch::timeline(open(input)?, &projections, (None, at), console)
            }
            Command::Timeline { input, range } => {
                let (source, args::Range { from, to }) = (open(input)?, range.checked()?);
                watch::timeline(source, &projections, (Some(from), to), console)
            }
            Command::Follow { file, from } => {
                watch::follow(file, memory, &projections, from, console)
            }
            Command::Why {
                name,
                input,
                from,
                at,
                context,
            } => {
                let (projection, range) =
                    (self.find(&name)?, args::Range { from, to: at }.checked()?);
                why::why(open(input)?, projection, range, context, console)
            }
            Command::Stats { input } => health::stats(open(input)?, console),
            Command::Check { input } => health::check(open(input)?, console),
            Command::Salvage { input, output } => {
                let lines = open(input)?.driver.source;
                health::salvage(&output, console, || log::salvage::<E>(lines, &output))
            }
            Command::Export {
                input,
                range,
                kinds,
                upcast,
                target,
                keep,
            } => {
                let mut source = open(input)?;
                let output = Output::new(target, &source, &keep)?;
                let lines = source.collect(range.checked()?, &kinds, versions(upcast))?;
                let lines = redact::redact(lines, 0, &projections, &keep, console)?;
                output.write_lines(&lines, console)?;
                output.announce(lines.len(), console)
            }
            Command::Schema {
                typescript,
                upcast,
                target,
            } => schema::write::<E>(typescript, versions(upcast), target, console),
            Command::Shrink {
                input,
                range,
                bug,
                seconds,
                target,
                keep,
            } => {
                let suspects = match bug {
                    Some(name) => vec![self.find(&name)?],
                    None => projections.clone(),
                };
                let (mut source, range) = (open(input)?, range.checked()?);
                let output = Output::new(target, &source, &keep)?;
                let job = shrink::Job {
                    event: self.event,
                    projections: &projections,
                    suspects: &suspects,
                    from: range.from,
                    seconds,
                    keep: &keep,
                };
                job.run(source.collect_history(range)?, &output, console)
            }
            Command::Report {
                input,
                range,
                target,
                keep,
            } => {
                let (mut source, range) = (open(input)?, range.checked()?);
                let output = Output::new(target, &source, &keep)?;
                output.refuse_terminal()?;
                let lines = source.collect_history(range)?;
                let lines = redact::redact(lines, range.from, &projections, &keep, console)?;
                let omissions = source.omissions(range.to);
                let (page, shown) = report::page(
                    self.event,
                    &lines,
                    range.from,
                    &omissions,
                    &projections,
                    &keep,
                    console,
                )?;
                output.write([page.as_str()], console)?;
                output.announce(shown, console)
            }
        }
    }

    fn find(&self, name: &str) -> Result<&NamedProjection<E>, Failure> {
        let found = self
            .projections
            .iter()
            .find(|projection| projection.name == name);
        found.ok_or_else(|| {
            Failure::Usage(format!(
                "no projection is named `{name}`; there are: {}",
                self.names()
            ))
        })
    }

    fn names(&self) -> String {
        let names: Vec<_> = self
            .projections
            .iter()
            .map(|projection| projection.name)
            .collect();
        names.join(", ")
    }
}

impl<E: EventSourced> fmt::Debug for Inspector<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Inspector<{}> {{ {} }}", self.event, self.names())
    }
}
