//! `schema`: the event type, described for other languages.

use serde_json::json;

use super::args::Target;
use super::console::{Console, escape_hidden};
use super::failure::Failure;
use super::output::Output;
use crate::event::EventSourced;
use crate::schema::{self, Versions};

pub(super) fn write<E: EventSourced>(
    typescript: bool,
    versions: Versions,
    target: Target,
    console: &mut Console,
) -> Result<(), Failure> {
    let output = Output::apart_from(None, target)?;
    let text = if typescript {
        schema::typescript::<E>(versions)
    } else {
        schema::json_schema::<E>(versions)
    };
    print(&text, &output, console)
}

/// Writes a JSON Schema or source code. With `--json`, standard output gets it as one JSON value.
pub(super) fn print(text: &str, output: &Output, console: &mut Console) -> Result<(), Failure> {
    let lines = || text.lines().map(escape_hidden);
    match output.path().map(|path| path.to_string_lossy()) {
        None if console.json && !text.starts_with('{') => console.record(text),
        None if console.json => console.line(
            lines()
                .map(|line| line.trim_start().to_owned())
                .collect::<String>(),
        ),
        None => output.write(lines(), console),
        Some(path) => {
            output.write(lines(), console)?;
            if console.json {
                return console.record(json!({ "output": path }));
            }
            console.line(format_args!("wrote {}", escape_hidden(&path)))
        }
    }
}
