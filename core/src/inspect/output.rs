//! Where a fixture or a report goes.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use same_file::Handle;
use serde_json::json;

use super::args::{Keep, Target};
use super::console::{Console, count, escape_hidden};
use super::failure::Failure;
use super::source::Source;
use crate::codec::StoredLine;
use crate::error::InFile;
use crate::lines::create::{Draft, owner_only};

pub(super) struct Output {
    /// `None` for standard output.
    path: Option<PathBuf>,
    /// Whether it holds text that was not redacted, so that only its owner may read it.
    private: bool,
}

impl Output {
    /// Checks the target before any work is done for it.
    pub(super) fn new<E>(target: Target, source: &Source<E>, keep: &Keep) -> Result<Self, Failure> {
        Ok(Self {
            private: keep.all || !keep.fields.is_empty(),
            ..Self::apart_from(source.file.as_ref(), target)?
        })
    }

    /// An output that anyone may read, and that is not the file `input`.
    pub(super) fn apart_from(input: Option<&Handle>, target: Target) -> Result<Self, Failure> {
        let path = target.output.filter(|path| path != "-");
        // The folder is made before the check, because `new/../log.jsonl` names the input only
        // once `new` exists.
        if let Some(folder) = path.as_deref().and_then(Path::parent) {
            fs::create_dir_all(folder).in_file(folder)?;
        }
        if let Some(path) = path.as_ref().filter(|path| path.is_file()) {
            if input == Some(&Handle::from_path(path).in_file(path)?) {
                return Err(Failure::Usage(format!(
                    "{} is the input, which is never replaced",
                    path.display()
                )));
            }
            if !target.force {
                return Err(Failure::Usage(format!(
                    "{} exists; --force replaces it",
                    path.display()
                )));
            }
        }
        Ok(Self {
            path,
            private: false,
        })
    }

    pub(super) fn refuse_terminal(&self) -> Result<(), Failure> {
        if self.path.is_none() && io::stdout().is_terminal() {
            return Err(Failure::Usage(
                "name a file for the page, as in -o report.html".into(),
            ));
        }
        Ok(())
    }

    pub(super) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(super) fn write_lines(
        &self,
        lines: &[StoredLine<'_>],
        console: &mut Console,
    ) -> Result<(), Failure> {
        self.write(lines.iter().map(|line| escape_hidden(&line.text)), console)
    }

    /// Writes each text and a newline. A file appears whole or not at all.
    pub(super) fn write(
        &self,
        texts: impl IntoIterator<Item: AsRef<str>>,
        console: &mut Console,
    ) -> Result<(), Failure> {
        let Some(path) = self.path() else {
            return texts
                .into_iter()
                .try_for_each(|text| console.line(text.as_ref()));
        };
        let mut draft = Draft::new(
            path,
            if self.private {
                owner_only()
            } else {
                File::options()
            },
        )?;
        for text in texts {
            draft.write(text.as_ref().as_bytes())?;
            draft.write(b"\n")?;
        }
        Ok(draft.finish()?)
    }

    pub(super) fn announce(&self, events: usize, console: &mut Console) -> Result<(), Failure> {
        let Some(path) = self.path().map(Path::to_string_lossy) else {
            return Ok(());
        };
        if console.json {
            return console.record(json!({ "output": path, "events": events }));
        }
        console.line(format_args!(
            "wrote {} to {}",
            count(events, "event"),
            escape_hidden(&path)
        ))
    }
}
