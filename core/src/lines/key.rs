//! The `_log` key that ends each line of a log. docs/log-format.md is its specification.

use std::borrow::Cow;
use std::fmt::NumBuffer;

use xxhash_rust::xxh3::xxh3_64;

/// The newest format that this release reads.
pub(crate) const NEWEST_FORMAT: u64 = 2;
const OPENING: &[u8] = b"\"_log\":[";
const CLOSING: &[u8] = b"\"]}";
const DIGITS: usize = 16;
/// The half of a checksum that depends on its own line alone.
const OWN: u64 = 0xffff_ffff_0000_0000;

/// No key is longer than this, in any format.
pub(crate) const MAX_LEN: usize = 256;

/// No key that an append writes is longer than this, with the end of its line.
pub(crate) const MAX_WRITTEN_LEN: usize = 100;

/// What a log records about one line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct LogKey {
    pub(crate) position: u64,
    /// Milliseconds since the Unix epoch, or 0 for a line that was plain before a rewrite.
    pub(crate) time: u64,
    /// How many positions further on the line's batch ends.
    pub(crate) rest: u64,
    /// The last position that was on disk before this line was written.
    pub(crate) synced: u64,
    /// In format 2 only: how many events are stored at this position, from this line on. Such a
    /// line's position need not be the one after the last.
    pub(crate) events_here: Option<u64>,
    pub(crate) checksum: u64,
}

impl LogKey {
    /// Whether the line has no event, and only keeps its position from being used again.
    pub(crate) fn is_placeholder(&self) -> bool {
        self.events_here == Some(0)
    }

    /// Whether the next line has the same position.
    pub(crate) fn shares_position_with_next(&self) -> bool {
        self.events_here > Some(1)
    }

    /// Reads a key off the end of `line`, and gives the length of what precedes it.
    pub(crate) fn parse(line: &[u8]) -> Option<(usize, LogKey)> {
        let (line, digits) = line.strip_suffix(CLOSING)?.split_last_chunk()?;
        let (line, d) = last_number(line.strip_suffix(b",\"")?)?;
        let (line, c) = last_number(line.strip_suffix(b",")?)?;
        let (line, b) = last_number(line.strip_suffix(b",")?)?;
        let (line, a) = last_number(line.strip_suffix(b",")?)?;
        let (body, [position, time, rest, unsynced], events_here) =
            match line.strip_suffix(b"1,").and_then(before_opening) {
                Some(body) => (body, [a, b, c, d], None),
                None => {
                    let (line, first) = last_number(line.strip_suffix(b",")?)?;
                    let body = before_opening(line.strip_suffix(b"2,")?)?;
                    (body, [first, a, b, c], Some(d))
                }
            };
        let key = LogKey {
            position,
            time,
            rest,
            synced: position.checked_sub(unsynced)?,
            events_here,
            checksum: hexadecimal(digits)?,
        };
        Some((body.len(), key))
    }

    /// Appends `object` as a line that ends in this key, and gives the line's checksum.
    ///
    /// `self.checksum` is that of the line before.
    pub(crate) fn seal(self, object: &[u8], out: &mut Vec<u8>) -> u64 {
        let LogKey {
            position,
            time,
            rest,
            synced,
            events_here,
            checksum: before,
        } = self;
        let start = out.len();
        match &object[..object.len() - 1] {
            members if members.trim_ascii_end() == b"{" => out.push(b'{'),
            members => {
                out.extend_from_slice(members);
                out.push(b',');
            }
        }
        out.extend_from_slice(OPENING);
        let format = 1 + u64::from(events_here.is_some());
        let numbers = [format, position, time, rest, position - synced];
        for number in numbers.into_iter().chain(events_here) {
            out.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes());
            out.push(b',');
        }
        out.push(b'"');
        let checksum = Hash(xxh3_64(&out[start..])).checksum(before);
        let digit = |index| b"0123456789abcdef"[(checksum >> (4 * index) & 15) as usize];
        out.extend((0..DIGITS).rev().map(digit));
        out.extend_from_slice(CLOSING);
        out.push(b'\n');
        checksum
    }
}

/// A plain line in the form that can take a key. An event that is only a name becomes an object.
pub(crate) fn as_object(text: &str) -> Cow<'_, str> {
    match text.starts_with('{') {
        true => text.into(),
        false => format!("{{{text}:null}}").into(),
    }
}

/// Whether `line` is intact, and was written after the lines that have the digest `before`.
pub(crate) fn is_written_after(line: &[u8], key: &LogKey, before: u64) -> bool {
    Hash::of_keyed(line).checksum(before) == key.checksum
}

/// The hash of one line, apart from its checksum.
#[derive(Clone, Copy)]
pub(crate) struct Hash(u64);

impl Hash {
    #[inline]
    pub(crate) fn of_keyed(line: &[u8]) -> Hash {
        Hash(xxh3_64(&line[..line.len() - DIGITS - CLOSING.len()]))
    }

    #[inline]
    pub(crate) fn of_plain(line: &[u8]) -> Hash {
        Hash(xxh3_64(line))
    }

    /// Whether the line is as it was written, wherever it now stands.
    #[inline]
    pub(crate) fn matches(self, key: &LogKey) -> bool {
        (self.0 ^ key.checksum) & OWN == 0
    }

    /// The digest of this line and all before it, given the digest of those.
    #[inline]
    pub(crate) fn link(self, before: u64) -> u64 {
        xxh3_64(&(u128::from(self.0) << 64 | u128::from(before)).to_le_bytes())
    }

    #[inline]
    pub(crate) fn checksum(self, before: u64) -> u64 {
        self.0 & OWN | self.link(before) & !OWN
    }
}

/// The format number in the key that ends `line`. Every format, even a later one, starts its key so.
#[inline]
pub(crate) fn format_of(line: &[u8]) -> Option<u64> {
    let line = line.strip_suffix(b"]}")?;
    let end = &line[line.len().saturating_sub(MAX_LEN)..];
    let (opening, fields) = end.split_at(memchr::memrchr2(b'[', b']', end)? + 1);
    before_opening(opening)?;
    let format = fields.split(|&byte| byte == b',').next()?;
    str::from_utf8(format).ok()?.parse().ok()
}

/// Whether `remnant` could be the last bytes of a line that ends in a key.
pub(crate) fn could_end_line(remnant: &[u8]) -> bool {
    let mut bytes = remnant.iter().rev();
    CLOSING.iter().rev().zip(&mut bytes).all(|(a, b)| a == b)
        && bytes.take(DIGITS).all(u8::is_ascii_hexdigit)
}

/// The checksum of `line`, if that ends in a format 1 key of `key_len` bytes and follows the digest `before`.
///
/// The checksum covers the key's numbers, so they need not be read.
#[inline]
pub(super) fn follows(line: &[u8], key_len: usize, before: u64) -> Option<u64> {
    let key = &line[line.len().checked_sub(key_len)?..];
    let digits = key
        .strip_prefix(b",")?
        .strip_prefix(OPENING)?
        .strip_prefix(b"1,")?
        .strip_suffix(CLOSING)?
        .last_chunk()?;
    let checksum = Hash::of_keyed(line).checksum(before);
    (hexadecimal(digits)? == checksum).then_some(checksum)
}

/// What precedes a key's opening and its comma. The key of an empty object has no comma.
fn before_opening(text: &[u8]) -> Option<&[u8]> {
    match text.strip_suffix(OPENING)? {
        [body @ .., b','] | body @ [.., b'{'] => Some(body),
        _ => None,
    }
}

fn last_number(text: &[u8]) -> Option<(&[u8], u64)> {
    let len = text
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let (before, digits) = text.split_at(text.len() - len);
    let value = || {
        digits
            .iter()
            .fold(0, |value, digit| value * 10 + u64::from(digit - b'0'))
    };
    // Nineteen digits cannot overflow.
    (1..=19).contains(&len).then(|| (before, value()))
}

/// Reads eight digits at a time. Upper case is refused, so that any changed byte changes the value.
#[inline(always)]
fn hexadecimal(digits: &[u8; DIGITS]) -> Option<u64> {
    #[inline(always)]
    fn half(text: u64) -> Option<u64> {
        const EACH: u64 = 0x0101_0101_0101_0101;
        // Each byte becomes its digit's value. Spelling the values again shows whether all were digits.
        let values = ((text & (EACH * 15)) + (text >> 6 & EACH) * 9) & (EACH * 15);
        let letters = (values + EACH * 6) >> 4 & EACH;
        let spelled = values + EACH * u64::from(b'0') + letters * u64::from(b'a' - b'0' - 10);
        let pairs = (values >> 4 | values) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs >> 8 | pairs) & 0x0000_ffff_0000_ffff;
        (spelled == text).then_some((fours >> 16 | fours) & 0xffff_ffff)
    }
    let text = u128::from_be_bytes(*digits);
    Some(half((text >> 64) as u64)? << 32 | half(text as u64)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lower_case_hexadecimal_digits_are_taken() {
        for (index, byte) in (0..16).flat_map(|index| (0..=255).map(move |byte| (index, byte))) {
            let mut digits = *b"0123456789abcdef";
            digits[index] = byte;
            let expected = matches!(byte, b'0'..=b'9' | b'a'..=b'f')
                .then(|| u64::from_str_radix(str::from_utf8(&digits).unwrap(), 16).unwrap());
            assert_eq!(hexadecimal(&digits), expected);
        }
    }
}
