//! Copies what is sound in a damaged file to a new one.

use std::io::Read;
use std::path::Path;

use crate::json::Decoder;
use crate::jsonl::create::{Draft, owner_only};
use crate::jsonl::key::{Hash, Key};
use crate::jsonl::{Error, Lines};
use crate::{ErrorKind, EventSourced};

/// What [`Log::salvage`](super::Log::salvage) did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Salvage {
    /// How many lines the new file has.
    pub kept: u64,
    /// An error for each line that was left out, and for each place where lines were missing.
    pub left_out: Vec<Error>,
}

/// Writes the sound lines to `target`, and gives their count.
pub(crate) fn salvage<E: EventSourced>(
    mut lines: Lines<impl Read>,
    target: &Path,
    mut left_out: impl FnMut(Error),
) -> Result<u64, Error> {
    if target.symlink_metadata().is_ok() {
        return Err(Error::new(
            ErrorKind::Refused,
            "the file exists, and salvage writes a new one",
        )
        .in_file(target));
    }
    let mut draft = Draft::new(target, owner_only())?;
    lines.options.report_unfinished = true;
    let (decoder, mut events, mut out) = (Decoder::<E>::new(), Vec::new(), Vec::new());
    let (mut kept, mut digest) = (0, 0);
    loop {
        match lines.advance() {
            Ok(true) => {}
            Ok(false) => return draft.finish().map(|()| kept),
            // A later format is not damage, and this release cannot carry it over.
            Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::NewerVersion) => {
                return Err(error);
            }
            Err(error) => {
                left_out(error);
                continue;
            }
        }
        let line = lines.line();
        let text = line.text.as_bytes();
        out.clear();
        if let Some(time) = line.millis {
            let key = Key {
                position: kept + 1,
                time,
                rest: 0,
                synced: kept,
                checksum: digest,
            };
            digest = key.seal(text, &mut out);
        } else {
            // Only decoding vouches for a plain line. What another release may read is sound.
            events.clear();
            if let Err(error) = lines.decode(&decoder, &mut events)
                && !matches!(
                    error.kind(),
                    ErrorKind::UnknownKind | ErrorKind::NewerVersion | ErrorKind::Upcast
                )
            {
                left_out(error);
                continue;
            }
            digest = Hash::of_plain(text).link(digest);
            out.extend_from_slice(text);
            out.push(b'\n');
        }
        draft.write(&out)?;
        kept += 1;
    }
}
