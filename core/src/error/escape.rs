//! Makes text that came from an event or a file harmless where it is shown.

use core::fmt::{self, Display, Write};

/// Displays text with each control or invisible character escaped as in Rust, so that none can
/// control a terminal or hide in a name. Letters, their marks and punctuation stay as they are.
pub(crate) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '\0' => f.write_str("\\0"),
            '\t' => f.write_str("\\t"),
            '\n' => f.write_str("\\n"),
            '\r' => f.write_str("\\r"),
            _ if is_hidden(c) => write!(f, "\\u{{{:x}}}", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

/// As [`Escaped`], and with the middle of a long text left out.
pub(crate) struct Shortened<'a>(pub &'a str);

impl Display for Shortened<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const END: usize = 240;
        let text = self.0;
        if text.len() <= 2 * END {
            return Escaped(text).fmt(f);
        }
        let start = &text[..text.floor_char_boundary(END)];
        let end = &text[text.ceil_char_boundary(text.len() - END)..];
        write!(f, "{}…{}", Escaped(start), Escaped(end))
    }
}

/// As [`Escaped`], with JSON's escapes, so that text which is JSON keeps its meaning.
pub(crate) struct JsonEscaped<'a>(pub &'a str);

impl Display for JsonEscaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            // JSON has these unescaped only between its tokens.
            '\t' | '\n' | '\r' => f.write_char(' '),
            _ if is_hidden(c) => c
                .encode_utf16(&mut [0; 2])
                .iter()
                .try_for_each(|unit| write!(f, "\\u{unit:04x}")),
            _ => f.write_char(c),
        })
    }
}

/// Whether `c` is a control character, a space other than the usual one, or drawn as nothing.
///
/// The ranges are Unicode's default ignorable code points and its annotation marks. They are
/// listed here because what `escape_debug` escapes changes from one Rust release to the next.
pub(crate) fn is_hidden(c: char) -> bool {
    let invisible = matches!(
        c,
        '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{115f}'..='\u{1160}'
            | '\u{17b4}'..='\u{17b5}'
            | '\u{180b}'..='\u{180f}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{3164}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}'
            | '\u{ffa0}'
            | '\u{fff0}'..='\u{fffb}'
            | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}'
            | '\u{e0000}'..='\u{e0fff}'
    );
    invisible || c.is_control() || c.is_whitespace() && c != ' '
}
