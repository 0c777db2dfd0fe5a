//! The command line.

use std::path::PathBuf;

use super::failure::Failure;

#[derive(clap::Parser)]
pub(super) struct Args {
    #[command(subcommand)]
    pub(super) command: Command,
    /// Print JSON, one value a line
    #[arg(long, global = true, help_heading = "General")]
    pub(super) json: bool,
    /// Use only these projections
    #[arg(
        long,
        global = true,
        help_heading = "General",
        value_name = "NAME",
        value_delimiter = ','
    )]
    pub(super) only: Vec<String>,
    /// Leave these projections out
    #[arg(
        long,
        global = true,
        help_heading = "General",
        value_name = "NAME",
        value_delimiter = ','
    )]
    pub(super) skip: Vec<String>,
    /// Hold at most this many MiB of events, for queries and for export, shrink and report
    #[arg(
        long,
        global = true,
        help_heading = "General",
        value_name = "MIB",
        default_value_t = 256
    )]
    pub(super) memory: usize,
}

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Show every answer
    State {
        #[command(flatten)]
        input: Input,
        /// The position to stop at; 0 is before the first event [default: the end]
        #[arg(long, value_name = "N")]
        at: Option<u64>,
    },
    /// Show where each answer changed, and how
    Timeline {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        range: Range,
    },
    /// Show the event that gave an answer its present value
    Why {
        /// The projection
        name: String,
        #[command(flatten)]
        input: Input,
        /// The first position to look at
        #[arg(long, value_name = "N", default_value_t = 1)]
        from: u64,
        /// The position whose answer is in question [default: the end]
        #[arg(long, value_name = "N")]
        at: Option<u64>,
        /// How many events to show on either side
        #[arg(long, short = 'C', value_name = "N", default_value_t = 3)]
        context: u16,
    },
    /// Show the answers, and then each change as it is appended
    Follow {
        /// A log or any JSON Lines file [default: standard input]
        file: Option<PathBuf>,
        /// The first position whose changes are shown [default: the next one appended]
        #[arg(long, value_name = "N")]
        from: Option<u64>,
    },
    /// Count events and bytes by kind and version
    Stats {
        #[command(flatten)]
        input: Input,
    },
    /// List all damage, and every line that this build cannot read
    Check {
        #[command(flatten)]
        input: Input,
    },
    /// Write what is sound to a new file
    Salvage {
        #[command(flatten)]
        input: Input,
        /// The new file
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
    },
    /// Write events as a redacted fixture, in the versions that were stored or in today's
    Export {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        range: Range,
        /// Take only these kinds
        #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
        kinds: Vec<String>,
        /// Write each event as this build would: in today's version, with only the declared fields
        #[arg(long)]
        upcast: bool,
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        keep: Keep,
    },
    /// Describe the lines of a log for other languages, as a JSON Schema
    Schema {
        /// Write TypeScript declarations instead
        #[arg(long)]
        typescript: bool,
        /// Describe only today's versions, as `export --upcast` writes them
        #[arg(long)]
        upcast: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Cut a log down to the events that cause a panic or break an invariant, and print a test
    #[command(mut_arg("output", |output| output.required(true).help("The fixture to write")))]
    Shrink {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        range: Range,
        /// The projection whose failure to keep [default: any that fails]
        #[arg(long, value_name = "NAME")]
        bug: Option<String>,
        /// Stop cutting after this long, and write what is left
        #[arg(long, value_name = "N", default_value_t = 60)]
        seconds: u64,
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        keep: Keep,
    },
    /// Write a redacted, self-contained HTML page that moves through time
    Report {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        range: Range,
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        keep: Keep,
    },
}

#[derive(clap::Args, Default)]
pub(super) struct Input {
    /// A log or any JSON Lines file [default: standard input]
    pub(super) file: Option<PathBuf>,
    /// Do not check `_log` keys, for a log that was filtered or edited
    #[arg(long)]
    pub(super) ignore_log: bool,
    /// Read on past lines that cannot be read, and list them
    #[arg(long)]
    pub(super) skip_bad_lines: bool,
}

#[derive(clap::Args, Clone, Copy)]
pub(super) struct Range {
    /// The first position
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(super) from: u64,
    /// The last position [default: the end]
    #[arg(long, value_name = "N")]
    pub(super) to: Option<u64>,
}

impl Range {
    /// The first position, which the input must reach. `None` for 1, since even an empty input can
    /// be read from there.
    pub(super) fn start(self) -> Option<u64> {
        (self.from > 1).then_some(self.from)
    }

    pub(super) fn checked(self) -> Result<Self, Failure> {
        match self.to {
            Some(to) if to < self.from && self.from > 1 => Err(Failure::Usage(format!(
                "the range ends at {to}, before it starts at {}",
                self.from
            ))),
            _ => Ok(self),
        }
    }
}

#[derive(clap::Args)]
pub(super) struct Target {
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
    /// Replace the file if it exists. The input is never replaced
    #[arg(long)]
    pub(super) force: bool,
}

#[derive(clap::Args)]
pub(super) struct Keep {
    /// Leave a field's text as it is: `tool.name`, or `KIND:tool.name` for one kind
    #[arg(long = "keep", value_name = "FIELD")]
    pub(super) fields: Vec<String>,
    /// Redact nothing
    #[arg(long = "keep-all", conflicts_with = "fields")]
    pub(super) all: bool,
}
