//! Finds a position in a log by bisecting its bytes.

use std::io;

use crate::lines::Place;
use crate::lines::file::OpenFile;

/// Within this many bytes of the position, reading forwards is as quick as bisecting further.
const NEAR: u64 = 8 << 10;

/// A place at or shortly before `position`. Plain lines are found only by counting from the start.
pub(crate) fn seek(file: &OpenFile, position: u64, end: u64) -> io::Result<Place> {
    let (mut best, mut low, mut high) = (Place::START, 0, end);
    while position > 0 && high - low > NEAR {
        let middle = low.midpoint(high);
        match file
            .boundary_after(middle, high)?
            .map(|boundary| (boundary.offset, boundary.place()))
        {
            Some((offset, None)) => low = offset,
            Some((offset, Some(place))) if place.position <= position => {
                (best, low) = (place, offset)
            }
            _ => high = middle,
        }
    }
    Ok(best)
}
