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
    match output.path().map(|path| path.to_string_lossy()) {
        None if console.json && typescript => console.record(text),
        None if console.json => console.line(text.lines().map(str::trim_start).collect::<String>()),
        None => output.write(text.lines(), console),
        Some(path) => {
            output.write(text.lines(), console)?;
            if console.json {
                return console.record(json!({ "output": path }));
            }
            console.line(format_args!("wrote {}", escape_hidden(&path)))
        }
    }
}
