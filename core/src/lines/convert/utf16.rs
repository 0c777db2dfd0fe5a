//! UTF-16 to UTF-8.

use super::rewrite::Rewriter;

/// Stands in for a unit that is no character. It is not UTF-8, so only its own line is refused.
const INVALID: u8 = 0xff;

pub(crate) struct Utf16 {
    unit: fn([u8; 2]) -> u16,
    /// The start of a character whose other bytes have not arrived.
    pending: Vec<u8>,
}

impl Utf16 {
    pub(super) fn new(is_big_endian: bool) -> Utf16 {
        Utf16 {
            unit: if is_big_endian {
                u16::from_be_bytes
            } else {
                u16::from_le_bytes
            },
            pending: Vec::new(),
        }
    }
}

impl Rewriter for Utf16 {
    fn rewrite(&mut self, input: &[u8], out: &mut Vec<u8>) {
        if input.is_empty() {
            return out.extend(self.pending.first().map(|_| INVALID));
        }
        self.pending.extend_from_slice(input);
        let units = match self.pending.as_chunks().0 {
            [whole @ .., last] if (0xd800..0xdc00).contains(&(self.unit)(*last)) => whole,
            units => units,
        };
        for decoded in char::decode_utf16(units.iter().copied().map(self.unit)) {
            match decoded {
                Ok(c) => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                Err(_) => out.push(INVALID),
            }
        }
        let len = 2 * units.len();
        self.pending.drain(..len);
    }
}
