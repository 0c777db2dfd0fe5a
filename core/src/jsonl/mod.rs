//! Events in JSON Lines: one event on each line of a file or a stream.
//!
//! These readers take plain files and [logs](crate::log::Log) alike. They check a log's `_log`
//! keys and never show them to the event. They also take input that is compressed, in UTF-16, a
//! JSON array or pretty-printed.
//!
//! ```
//! use foldlog::{EventSourced, Fold, jsonl};
//!
//! #[derive(Debug, PartialEq, EventSourced)]
//! enum Counter {
//!     #[serde(rename = "add")]
//!     Add { n: u64 },
//! }
//!
//! let text = r#"{"type":"add","n":1}
//! {"type":"add","n":2}"#;
//! let total = Fold::new(0).on(|sum: u64, add: counter::Add| sum + add.n);
//! assert_eq!(jsonl::from_reader::<Counter, _>(text.as_bytes()).fold(total)?, 3);
//! # Ok::<(), jsonl::Error>(())
//! ```

pub(crate) mod driver;
mod parallel;
mod reader;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use self::driver::Driver;
pub use self::reader::Reader;
use crate::codec;
pub use crate::error::Error;
use crate::event::EventSourced;
pub use crate::event::Record;
use crate::lines::Lines;
use crate::lines::create::Draft;

/// Reads every event in a file. A large file is decoded on several threads.
///
/// ```
/// # use foldlog::jsonl;
/// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
/// # enum Till { Sold { cents: u64 }, Opened }
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("till.jsonl");
/// std::fs::write(&path, r#"{"type":"Sold","cents":250}"#)?;
/// let events: Vec<Till> = jsonl::read(&path)?;
/// assert_eq!(events, [Till::Sold { cents: 250 }]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// The file cannot be opened, or one of its lines cannot be read.
pub fn read<E: EventSourced + Send>(path: impl AsRef<Path>) -> Result<Vec<E>, Error> {
    open(path)?.into_vec()
}

/// Opens a file to iterate or fold, in memory that does not grow with it.
///
/// The reader sees the file as it is now, without any append that is under way.
///
/// ```
/// # use foldlog::Fold;
/// # use foldlog::jsonl;
/// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
/// # enum Till { Sold { cents: u64 }, Opened }
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("till.jsonl");
/// jsonl::write(&path, &[Till::Sold { cents: 250 }, Till::Sold { cents: 100 }])?;
/// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
/// assert_eq!(jsonl::open::<Till>(&path)?.fold(takings)?, 350);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// The file is missing, unreadable or a directory.
pub fn open<E: EventSourced>(path: impl AsRef<Path>) -> Result<Reader<E>, Error> {
    Ok(Reader(Driver::new(Lines::open(path.as_ref())?)))
}

/// Reads events from a pipe, a socket or any other reader, which needs no buffering.
///
/// Each line is delivered as it arrives. A log's batch is held until its last line does, up to
/// 256 MiB.
///
/// ```
/// # use foldlog::jsonl;
/// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
/// # enum Till { Sold { cents: u64 }, Opened }
/// let input = br#"{"type":"Opened"}"#.as_slice(); // or `std::io::stdin()`
/// let mut events = jsonl::from_reader::<Till, _>(input);
/// assert_eq!(events.next().transpose()?, Some(Till::Opened));
/// # Ok::<(), foldlog::Error>(())
/// ```
pub fn from_reader<E: EventSourced, R: Read>(reader: R) -> Reader<E, R> {
    Reader(Driver::new(Lines::stream(reader)))
}

/// Writes events as plain JSON Lines, replacing the file all at once.
///
/// ```
/// # use foldlog::jsonl;
/// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
/// # enum Till { Sold { cents: u64 }, Opened }
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("till.jsonl");
/// jsonl::write(&path, &[Till::Opened])?;
/// assert_eq!(std::fs::read_to_string(&path)?, "{\"type\":\"Opened\"}\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// An event would not read back equal, the file is an open log, or it cannot be written.
/// The file is then unchanged.
pub fn write<'a, E: EventSourced>(
    path: impl AsRef<Path>,
    events: impl IntoIterator<Item = &'a E>,
) -> Result<(), Error> {
    let path = path.as_ref();
    let mut draft = Draft::new(path, File::options())?;
    let mut line = Vec::new();
    for (event, number) in events.into_iter().zip(1..) {
        line.clear();
        codec::encode(event, &mut line).map_err(|error| error.in_file(path).on_line(number))?;
        line.push(b'\n');
        draft.write(&line)?;
    }
    draft.finish()
}
