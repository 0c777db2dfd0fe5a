//! Steps through the entries of a line's outermost object.
//!
//! It parses only the punctuation between entries, and keys without escapes. serde_json parses
//! every value, and any other key. This lets a read start after a tag that has been seen already.
//! It also keeps most keys away from serde_json's general code, which would be a third of the cost
//! of a small event.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess};

use super::text;

#[derive(Clone, Copy)]
pub(super) struct ObjectCursor<'de> {
    text: &'de str,
    at: usize,
    /// Whether an entry has been passed, so that the next needs a comma.
    started: bool,
}

/// Users never see this message: after any failure the decoder parses the line again, and reports
/// what it finds then.
#[cold]
fn not_an_object() -> serde_json::Error {
    serde_json::Error::custom("not a JSON object")
}

impl<'de> ObjectCursor<'de> {
    /// A cursor before the first entry, if `text` opens an object.
    #[inline]
    pub(super) fn open(text: &'de str) -> Option<Self> {
        let mut cursor = Self::at(text, 0);
        cursor.eat(b'{').then_some(cursor)
    }

    /// A cursor at the byte offset `at`. That may be inside a nested value, so what it reads is
    /// only a guess.
    #[inline]
    pub(super) fn at(text: &'de str, at: usize) -> Self {
        Self {
            text,
            at,
            started: false,
        }
    }

    /// Checks that the object and the text end here.
    #[inline]
    pub(super) fn close(mut self) -> serde_json::Result<()> {
        if self.eat(b'}') && self.peek().is_none() {
            Ok(())
        } else {
            Err(not_an_object())
        }
    }

    #[inline(always)]
    fn rest(&self) -> &'de [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Passes any spaces, and gives the byte after them.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    fn eat(&mut self, mark: u8) -> bool {
        let found = self.text.as_bytes().get(self.at) == Some(&mark) || self.peek() == Some(mark);
        self.at += usize::from(found);
        found
    }

    /// Passes a string, if it has no escapes.
    #[inline(always)]
    pub(super) fn plain_string(&mut self) -> Option<&'de str> {
        let mut ahead = *self;
        if !ahead.eat(b'"') {
            return None;
        }
        let end = ahead.at + plain_len(ahead.rest());
        if self.text.as_bytes().get(end) != Some(&b'"') {
            return None;
        }
        self.at = end + 1;
        self.text.get(ahead.at..end)
    }

    /// Passes the next key and its colon, if that key is `key`, which needs no escapes.
    #[inline(always)]
    pub(super) fn past_key(mut self, key: &str) -> Option<Self> {
        let opens = (!self.started || self.eat(b',')) && self.eat(b'"');
        if !opens || !self.rest().strip_prefix(key.as_bytes())?.starts_with(b"\"") {
            return None;
        }
        (self.at, self.started) = (self.at + key.len() + 1, true);
        self.eat(b':').then_some(self)
    }

    /// Passes what may be an integer, and gives its text.
    #[inline(always)]
    pub(super) fn integer(&mut self) -> Option<&'de str> {
        self.peek()?;
        let digits = self
            .rest()
            .iter()
            .take_while(|byte| matches!(byte, b'-' | b'0'..=b'9'));
        let start = self.at;
        self.at += digits.count();
        self.text.get(start..self.at)
    }

    /// Passes the digits of a version.
    #[inline(always)]
    pub(super) fn version(&mut self) -> Option<u32> {
        let mut version = 0u32;
        self.peek().filter(|first| matches!(first, b'1'..=b'9'))?;
        while let [digit @ b'0'..=b'9', ..] = self.rest() {
            version = version
                .checked_mul(10)?
                .checked_add(u32::from(digit - b'0'))?;
            self.at += 1;
        }
        Some(version)
    }

    /// Reads one value with serde_json.
    #[inline(always)]
    fn value<V: DeserializeSeed<'de>>(&mut self, seed: V) -> serde_json::Result<V::Value> {
        let rest = self.text.get(self.at..).unwrap_or_default();
        let mut json = serde_json::Deserializer::from_str(rest);
        let value = seed.deserialize(&mut json);
        let len = json.into_iter::<IgnoredAny>().byte_offset();
        self.at += len;
        if len > text::ALWAYS_SHALLOW && !text::is_shallow(&rest.as_bytes()[..len], 1) {
            return Err(not_an_object());
        }
        value
    }

    #[cold]
    fn escaped_key<K: DeserializeSeed<'de>>(&mut self, seed: K) -> serde_json::Result<K::Value> {
        if self.peek() == Some(b'"') {
            self.value(seed)
        } else {
            Err(not_an_object())
        }
    }
}

/// How many bytes come before the first quote, backslash or control character.
#[inline(always)]
fn plain_len(bytes: &[u8]) -> usize {
    // This tests eight bytes at a time. A loop over single bytes would cost a branch misprediction
    // at the end of every key.
    const ONES: u64 = u64::MAX / 255;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let stops = (equal(b'"') | equal(b'\\') | below(word, b' ')) & (ONES << 7);
        if stops != 0 {
            return 8 * index + stops.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len()
        + tail
            .iter()
            .take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' '))
            .count()
}

impl<'de> MapAccess<'de> for ObjectCursor<'de> {
    type Error = serde_json::Error;

    #[inline(always)]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> serde_json::Result<Option<K::Value>> {
        let has_more = if self.started {
            self.eat(b',')
        } else {
            self.peek() != Some(b'}')
        };
        if !has_more {
            // Whatever stands here instead of the closing brace fails `close`.
            return Ok(None);
        }
        self.started = true;
        match self.plain_string() {
            Some(key) => seed
                .deserialize(BorrowedStrDeserializer::new(key))
                .map(Some),
            None => self.escaped_key(seed).map(Some),
        }
    }

    #[inline(always)]
    fn next_value_seed<V: DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> serde_json::Result<V::Value> {
        if self.eat(b':') {
            self.value(seed)
        } else {
            Err(not_an_object())
        }
    }
}
