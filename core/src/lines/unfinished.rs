//! Finds where the whole lines of a file end, for a reader that comes back for the rest.

use std::io;

use super::file::OpenFile;
use super::glued;
use super::pieces::Pieces;
use super::tail::Tail;

/// The offset up to which `file` can be read now. It never looks back past `floor`.
///
/// That leaves out an unfinished batch, and a last line that has no newline and is not whole JSON.
pub(crate) fn end_of_whole_lines(file: &OpenFile, tail: &Tail, floor: u64) -> io::Result<u64> {
    if tail.keyed {
        return Ok(tail.committed);
    }
    let mut pieces = Pieces::new(file, floor.min(tail.committed), tail.committed);
    let is_whole = |text: &[u8]| {
        glued::split(&String::from_utf8_lossy(text))
            .between
            .is_empty()
    };
    match pieces.next()? {
        Some(last) if last.nuls_before > 0 || !is_whole(last.text) => {}
        _ => return Ok(tail.committed),
    }
    while let Some(piece) = pieces.next()? {
        if piece.terminated {
            return Ok(piece.end);
        }
    }
    // Otherwise the walk met a line that is over the limit, which the reader must report.
    Ok(if pieces.is_finished() {
        floor
    } else {
        tail.committed
    })
}
