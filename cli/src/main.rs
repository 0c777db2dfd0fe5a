//! The `foldlog` command, which works on any JSON Lines without an event type.
//!
//! `foldlog::inspect::Files` reads the files and prints the results. This crate works out what the
//! lines hold: `infer` reduces them to a `model` of types, and `write` spells that in a language.

mod infer;
mod model;
mod write;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use foldlog::codec::KindAndVersion;
use foldlog::inspect::{Files, Survey};

use crate::infer::{Hints, Lines};

/// Works on any JSON Lines file or folder, with no event type
#[derive(Parser)]
#[command(name = "foldlog", version)]
enum Command {
    /// Write Rust event types that load these lines
    Infer(Describe),
    /// Count events and bytes by kind and version
    Stats {
        #[command(flatten)]
        files: Files,
        #[command(flatten)]
        hints: Hints,
    },
    /// List all damage
    Check(Files),
    /// Write what is sound to a new file
    Salvage {
        #[command(flatten)]
        files: Files,
        /// The new file, or the new folder if a folder or several files are read
        #[arg(long, short, value_name = "PATH")]
        output: PathBuf,
    },
    /// Describe these lines for other languages, as a JSON Schema
    Schema {
        /// Write TypeScript declarations instead
        #[arg(long)]
        typescript: bool,
        #[command(flatten)]
        describe: Describe,
    },
}

#[derive(clap::Args)]
struct Describe {
    #[command(flatten)]
    files: Files,
    /// The name of the type of a whole line
    #[arg(long, default_value = "Event", value_parser = write::root_name)]
    name: String,
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file if it exists. An input is never replaced
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    hints: Hints,
}

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Rust,
    JsonSchema,
    TypeScript,
}

struct Inference {
    lines: Lines,
    /// The language and the name of the root type, unless the lines are only counted.
    output: Option<(Language, String)>,
}

impl Survey for Inference {
    fn add(&mut self, line: &str) -> Result<(), String> {
        if matches!(self.output, Some((Language::Rust, _))) && !Lines::could_be_event(line) {
            return Err("an event is a JSON object, and this line is not one".into());
        }
        self.lines.add(line).map_err(|error| error.to_string())
    }

    fn kinds(self) -> Result<Vec<(KindAndVersion<'static>, u64, u64)>, String> {
        let rows = self.lines.tallies()?.into_iter().map(|tally| {
            let (kind, version) = (tally.kind.into(), tally.version);
            (KindAndVersion { kind, version }, tally.lines, tally.bytes)
        });
        Ok(rows.collect())
    }

    fn description(self) -> Result<String, String> {
        let (language, name) = self.output.ok_or("these lines were only counted")?;
        let model = match language {
            Language::Rust => self.lines.events(&name)?,
            _ => self.lines.values(&name)?,
        };
        Ok(match language {
            Language::Rust => write::rust(&model),
            Language::JsonSchema => write::json_schema(&model),
            Language::TypeScript => write::typescript(&model),
        })
    }
}

impl Describe {
    fn run(self, language: Language) -> ExitCode {
        let inference = Inference {
            lines: Lines::new(self.hints),
            output: Some((language, self.name)),
        };
        self.files.describe(inference, self.output, self.force)
    }
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Infer(describe) => describe.run(Language::Rust),
        Command::Stats { files, hints } => files.stats(Inference {
            lines: Lines::new(hints),
            output: None,
        }),
        Command::Check(files) => files.check(),
        Command::Salvage { files, output } => files.salvage(&output),
        Command::Schema {
            typescript: true,
            describe,
        } => describe.run(Language::TypeScript),
        Command::Schema { describe, .. } => describe.run(Language::JsonSchema),
    }
}
