//! Checks and repairs that work on JSON text without parsing it.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use crate::error::{Error, ErrorKind};

/// How deeply serde_json lets arrays and objects nest.
const MAX_DEPTH: usize = 127;

/// A value of this length cannot be too deep, even inside an object.
pub(super) const ALWAYS_SHALLOW: usize = 2 * (MAX_DEPTH - 1);

/// serde_json enforces its limit only on the values that it decodes. This makes it hold for those
/// that are skipped or kept raw too, so that every reader agrees on what is too deep.
#[inline]
pub(super) fn check_depth(text: &str) -> Result<(), Error> {
    if !is_shallow(text.as_bytes(), 0) {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format_args!("the JSON nests more than {MAX_DEPTH} levels deep"),
        ));
    }
    Ok(())
}

/// Whether the value `text` is within the limit when it is already inside `depth` levels.
#[inline]
pub(super) fn is_shallow(text: &[u8], depth: usize) -> bool {
    text.len() <= ALWAYS_SHALLOW || text[0] == b'"' || !is_too_deep(text, depth)
}

fn is_too_deep(mut text: &[u8], mut depth: usize) -> bool {
    // A text with few opening brackets cannot be too deep, and counting them is quick: `[` and `{`
    // differ in one bit, and the compiler vectorises a sum of bytes over short runs.
    let openers = |run: &[u8]| {
        run.iter()
            .map(|byte| u8::from(byte | 0x20 == b'{'))
            .fold(0, u8::wrapping_add)
    };
    if text.len() < 4096
        && text
            .chunks(224)
            .map(|run| usize::from(openers(run)))
            .sum::<usize>()
            <= MAX_DEPTH - depth
    {
        return false;
    }
    while let [byte, rest @ ..] = text {
        text = rest;
        match byte {
            b'[' | b'{' if depth == MAX_DEPTH => return true,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => text = after_string(text),
            _ => {}
        }
    }
    false
}

/// What follows the string whose opening quote has just been passed.
fn after_string(text: &[u8]) -> &[u8] {
    let is_escaped = |&quote: &usize| {
        text[..quote]
            .iter()
            .rev()
            .take_while(|&&byte| byte == b'\\')
            .count()
            % 2
            == 1
    };
    memchr::memchr_iter(b'"', text)
        .find(|quote| !is_escaped(quote))
        .map_or(&[], |quote| &text[quote + 1..])
}

/// The version that the JSON value `json` names. Other languages write 2 as `"2"` or `2.0` too.
#[inline]
pub(crate) fn version_number(json: &str) -> Option<u32> {
    let number = json.trim_matches('"');
    let (whole, fraction) = number.split_once('.').unwrap_or((number, "0"));
    let is_whole = !fraction.is_empty() && fraction.bytes().all(|digit| digit == b'0');
    whole
        .parse()
        .ok()
        .filter(|&version| is_whole && version > 0)
}

/// Replaces each `\u` escape that is half of a surrogate pair with U+FFFD.
pub(crate) fn replace_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut replaced = Cow::Borrowed(text);
    let mut from = 0;
    while let Some(found) = text
        .as_bytes()
        .get(from..)
        .and_then(|rest| memchr::memchr(b'\\', rest))
    {
        let at = from + found;
        from = match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => at + 12,
            Some(0xD800..=0xDFFF) => {
                replaced.to_mut().replace_range(at..at + 6, "\\ufffd");
                at + 6
            }
            _ => at + 2,
        };
    }
    replaced
}

/// Rewrites the JSON in `out[start..]` so that no tool finds a line end in it.
#[inline]
pub(super) fn keep_on_one_line(out: &mut Vec<u8>, start: usize) {
    // One signed comparison finds both control bytes and the bytes of non-ASCII characters.
    if out[start..]
        .iter()
        .fold(false, |found, &byte| found | (byte.cast_signed() < 0x20))
    {
        escape_line_ends(out, start);
    }
}

fn escape_line_ends(out: &mut Vec<u8>, start: usize) {
    const ESCAPES: [(&str, &str); 3] = [
        ("\u{85}", "\\u0085"),
        ("\u{2028}", "\\u2028"),
        ("\u{2029}", "\\u2029"),
    ];
    let text = &out[start..];
    let has_wide = memchr::memchr3_iter(0x85, 0xA8, 0xA9, text).any(|last| {
        ESCAPES
            .iter()
            .any(|(raw, _)| text[..=last].ends_with(raw.as_bytes()))
    });
    if has_wide || memchr::memchr2(b'\n', b'\r', text).is_some() {
        // In valid JSON a raw newline can only be between tokens, where a space means the same. The
        // Unicode line ends can only be inside strings, where an escape does.
        let text = String::from_utf8_lossy(text).replace(['\n', '\r'], " ");
        let text = ESCAPES
            .iter()
            .fold(text, |text, (raw, escape)| text.replace(raw, escape));
        out.truncate(start);
        out.extend_from_slice(text.as_bytes());
    }
}
