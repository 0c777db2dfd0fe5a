//! The commands that need no event type, over any files and folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use foldlog_macros::EventSourced;

use super::args::{Input, Target};
use super::console::{Console, count};
use super::failure::Failure;
use super::health::{self, Table, Verdict};
use super::output::Output;
use super::schema;
use super::source::{Reporter, Source, input_handle, unreadable};
use crate::codec::{self, KindAndVersion};
use crate::error::{Error, ErrorKind, InFile};
use crate::jsonl::driver::Driver;
use crate::lines::Lines;
use crate::log;
use crate::scan::walk::{is_log_name, list_files};

/// The files, folders or standard input of a command that has no event type. The `foldlog` command
/// is built on it.
///
/// It is a group of [`clap`] arguments. Each method runs a whole command, prints as the
/// [`Inspector`](super::Inspector) does, and gives the same exit codes.
///
/// ```no_run
/// #[derive(clap::Parser)]
/// struct Args {
///     #[command(flatten)]
///     files: foldlog::inspect::Files,
/// }
///
/// fn main() -> std::process::ExitCode {
///     <Args as clap::Parser>::parse().files.check()
/// }
/// ```
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Files {
    /// Files and folders [default: standard input]
    paths: Vec<PathBuf>,
    /// The endings of the files to take from a folder [default: jsonl,ndjson]
    #[arg(long = "ext", value_name = "ENDING", value_delimiter = ',')]
    endings: Vec<String>,
    /// Do not check `_log` keys, for a log that was filtered or edited
    #[arg(long)]
    ignore_log: bool,
    /// Read on past lines that cannot be read, and list them
    #[arg(long)]
    skip_bad_lines: bool,
    /// Print JSON, one value a line
    #[arg(long)]
    json: bool,
}

/// Learns about [`Files`] from their lines, in place of an event type. Each error is a message for
/// the user.
pub trait Survey {
    /// Takes one line, which is valid JSON.
    ///
    /// # Errors
    ///
    /// The line is of no use, and counts as a bad line.
    fn add(&mut self, line: &str) -> Result<(), String>;

    /// Each kind and version, with a number of lines and their length. Repeats are added up.
    ///
    /// # Errors
    ///
    /// The lines do not fit the arguments.
    fn kinds(self) -> Result<Vec<(KindAndVersion<'static>, u64, u64)>, String>;

    /// A description of the lines, such as a schema.
    ///
    /// # Errors
    ///
    /// The lines do not fit the arguments.
    fn description(self) -> Result<String, String>;
}

/// The event type of a [`Source`] whose lines are never decoded.
#[derive(EventSourced)]
#[event(crate = crate)]
struct AnyLine {}

/// Checks that `text` is one JSON value, within the limit on depth.
fn check_syntax(text: &str) -> Result<(), Error> {
    match codec::kind_and_version::<AnyLine>(text) {
        Err(error) if error.kind() != ErrorKind::WrongShape => Err(error),
        _ => Ok(()),
    }
}

/// Moves to the next line that is valid JSON.
fn next_line(driver: &mut Driver<AnyLine, Lines, Reporter>) -> Result<bool, Error> {
    while driver.advance()? {
        match check_syntax(driver.text()) {
            Ok(()) => return Ok(true),
            Err(error) => driver.undecodable(error)?,
        }
    }
    Ok(false)
}

/// One file to read.
#[derive(Default)]
struct Entry {
    /// `None` for standard input.
    path: Option<PathBuf>,
    /// Its path in a copy of the folder that it was found in.
    relative: PathBuf,
    len: Option<u64>,
    /// Why it cannot be read, if that was found when its folder was listed.
    error: Option<Error>,
}

/// `path` without the ending of a compressed file.
fn uncompressed(path: &Path) -> PathBuf {
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("gz" | "zst" | "zstd") => path.with_extension(""),
        _ => path.into(),
    }
}

impl Files {
    /// Lists all damage.
    pub fn check(self) -> ExitCode {
        self.run(|entries, console| {
            let mut verdict = Verdict::default();
            self.read_each(entries, console, |source, _, console| {
                let checked = source.and_then(|source| verdict.check(source, console, next_line));
                match checked {
                    // One file that cannot be read does not hide the faults of the others.
                    Err(Failure::Unfinished(message)) if entries.len() > 1 => {
                        verdict.unreadable_file(&message, console)
                    }
                    other => other,
                }
            })?;
            verdict.print(console)
        })
    }

    /// Writes what is sound to the new file `output`. For a folder or several files, `output` is a
    /// folder that gets a copy of each.
    pub fn salvage(self, output: &Path) -> ExitCode {
        let is_folder = self.paths.len() > 1 || self.paths.iter().any(|path| path.is_dir());
        self.run(|entries, console| {
            if is_folder && output.symlink_metadata().is_ok() {
                let message = format!(
                    "{} exists, and salvage writes a new folder",
                    output.display()
                );
                return Err(Failure::Usage(message));
            }
            self.read_each(entries, console, |source, entry, console| {
                let mut target = output.to_owned();
                if is_folder {
                    target.push(uncompressed(&entry.relative));
                    let folder = target.parent().unwrap_or(output);
                    fs::create_dir_all(folder).in_file(folder)?;
                }
                let lines = source?.driver.source;
                health::salvage(&target, console, || {
                    log::salvage_with(lines, &target, check_syntax)
                })
            })
        })
    }

    /// Counts the lines and bytes of each kind that `survey` finds.
    pub fn stats(self, mut survey: impl Survey) -> ExitCode {
        self.run(|entries, console| {
            self.feed(&mut survey, entries, console)?;
            let mut table = Table::default();
            for (kind, lines, bytes) in survey.kinds().map_err(Failure::Usage)? {
                table.add(kind, lines, bytes, false);
            }
            table.print(|_, _| None, console)
        })
    }

    /// Writes the description that `survey` gives, to `output` or to standard output. A file that
    /// exists is replaced only with `force`, and never if it is an input.
    pub fn describe(
        self,
        mut survey: impl Survey,
        output: Option<PathBuf>,
        force: bool,
    ) -> ExitCode {
        self.run(|entries, console| {
            let is_output = |entry: &&Entry| match (&entry.path, &output) {
                (Some(path), Some(output)) => {
                    entry.len.is_some() && same_file::is_same_file(path, output).unwrap_or(false)
                }
                (path, _) => path.is_none(),
            };
            let input = entries
                .iter()
                .find(is_output)
                .map(|entry| input_handle(entry.path.as_deref()));
            let target = Target {
                output: output.clone(),
                force,
            };
            let output = Output::apart_from(input.transpose()?.flatten().as_ref(), target)?;
            self.feed(&mut survey, entries, console)?;
            let text = survey.description().map_err(Failure::Usage)?;
            schema::print(&text, &output, console)
        })
    }

    fn run(&self, command: impl FnOnce(&[Entry], &mut Console) -> Result<(), Failure>) -> ExitCode {
        let mut console = Console::new(self.json);
        let outcome = self
            .list(&console)
            .and_then(|entries| command(&entries, &mut console));
        console.finish(outcome)
    }

    fn list(&self, console: &Console) -> Result<Vec<Entry>, Failure> {
        let mut entries = Vec::new();
        for path in &self.paths {
            if path.is_dir() {
                entries.extend(self.list_folder(path, console)?);
                continue;
            }
            let metadata = path.metadata().ok().filter(fs::Metadata::is_file);
            entries.push(Entry {
                path: Some(path.clone()),
                relative: path.file_name().unwrap_or_default().into(),
                len: metadata.map(|metadata| metadata.len()),
                error: None,
            });
        }
        if self.paths.is_empty() {
            entries.push(Entry::default());
        }
        Ok(entries)
    }

    fn list_folder(&self, folder: &Path, console: &Console) -> Result<Vec<Entry>, Failure> {
        let ending_in = |endings: Vec<String>| {
            list_files(folder, move |path| {
                let own = uncompressed(path);
                let own = own.extension().unwrap_or_default();
                endings
                    .iter()
                    .any(|it| own.eq_ignore_ascii_case(it.trim_start_matches('.')))
            })
        };
        let chosen;
        if !self.endings.is_empty() {
            chosen = ending_in(self.endings.clone())?;
        } else {
            // Some producers call their logs `.json`, but beside other logs that is a settings file.
            let lines = list_files(folder, is_log_name)?;
            let json = ending_in(vec!["json".into()])?;
            let (others, ending);
            (chosen, others, ending) = match json.len() > lines.len() {
                true => (json, lines, ".jsonl or .ndjson file"),
                false => (lines, json, ".json file"),
            };
            if !others.is_empty() {
                let (others, folder) = (count(others.len(), ending), folder.display());
                console.progress().note(format_args!(
                    "passed over {others} in {folder}; --ext chooses which are read"
                ));
            }
        }
        if chosen.is_empty() {
            let message = format!(
                "{} has no JSON Lines files; --ext takes other endings",
                folder.display()
            );
            return Err(Failure::Usage(message));
        }
        // Several folders keep their own names in a copy, so that their files stay apart.
        let base = folder
            .parent()
            .filter(|_| self.paths.len() > 1 && folder.file_name().is_some());
        let entry = |(path, error): (PathBuf, _)| Entry {
            relative: path
                .strip_prefix(base.unwrap_or(folder))
                .expect("it was found in the folder")
                .into(),
            len: path.metadata().ok().map(|metadata| metadata.len()),
            path: Some(path),
            error,
        };
        Ok(chosen.into_iter().map(entry).collect())
    }

    /// Opens one file at a time, under one progress bar.
    fn read_each(
        &self,
        entries: &[Entry],
        console: &mut Console,
        mut read: impl FnMut(
            Result<Source<AnyLine>, Failure>,
            &Entry,
            &mut Console,
        ) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (mut progress, mut done) = (console.progress(), 0);
        if entries.len() > 1 {
            progress.begin("reading", entries.iter().map(|entry| entry.len).sum());
        }
        for entry in entries {
            if entries.len() > 1 {
                progress = progress.part_from(done);
            }
            let input = Input {
                file: entry.path.clone(),
                ignore_log: self.ignore_log,
                skip_bad_lines: self.skip_bad_lines,
            };
            let source = match &entry.error {
                Some(error) => Err(error.clone().into()),
                None => Source::open(input, 0, progress.clone()),
            };
            read(source, entry, console)?;
            done += entry.len.unwrap_or(0);
        }
        Ok(())
    }

    fn feed(
        &self,
        survey: &mut impl Survey,
        entries: &[Entry],
        console: &mut Console,
    ) -> Result<(), Failure> {
        self.read_each(entries, console, |source, _, _| {
            let mut driver = source?.driver;
            while next_line(&mut driver).map_err(unreadable)? {
                if let Err(message) = survey.add(driver.text().trim_ascii()) {
                    let error = Error::new(ErrorKind::WrongShape, message);
                    let error = driver.source.on_line(driver.source.number(), error);
                    driver.bad_line(error).map_err(unreadable)?;
                }
            }
            Ok(())
        })
    }
}
