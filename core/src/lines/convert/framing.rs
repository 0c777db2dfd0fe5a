//! Tells from the start of a text how its events are set apart.
//!
//! JSON Lines with a damaged first line, or with a first line of plain text such as `[INFO] ready`,
//! must still count as lines.

use super::super::blocks::BYTE_ORDER_MARK;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Framing {
    Lines,
    CarriageReturns,
    Array,
    PrettyPrinted,
}

impl Framing {
    /// Gives `None` if that depends on what follows `head`. A whole first line of JSON Lines is
    /// always enough, so that a pipe's first event is not held up.
    pub(super) fn of(head: &[u8]) -> Option<Framing> {
        if BYTE_ORDER_MARK.starts_with(head) {
            return None;
        }
        let text = head
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(head)
            .trim_ascii_start();
        if let (b'[', inside) = text.split_first()? {
            let inside = inside.trim_ascii_start();
            let is_array = match inside.first()? {
                b'{' | b']' => true,
                // A string is an event without fields, unless it is the key of a damaged object.
                b'"' => *inside.splitn(3, |&byte| byte == b'"').nth(2)?.first()? != b':',
                _ => false,
            };
            return Some(if is_array {
                Framing::Array
            } else {
                Framing::Lines
            });
        }
        let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text)?);
        Some(match line.trim_ascii_end() {
            [b'{'] | [b'{', .., b'{' | b'[' | b',' | b':'] => {
                match rest.trim_ascii_start().first()? {
                    b'"' | b'}' => Framing::PrettyPrinted,
                    _ => Framing::Lines,
                }
            }
            [b'{', .., b'}'] | [b'"', .., b'"']
                if *rest.iter().find(|&&byte| byte != b'\r')? != b'\n' =>
            {
                Framing::CarriageReturns
            }
            _ => Framing::Lines,
        })
    }

    pub(super) fn description(self) -> Option<&'static str> {
        match self {
            Framing::Lines => None,
            Framing::CarriageReturns => Some("CR line ends"),
            Framing::Array => Some("a JSON array"),
            Framing::PrettyPrinted => Some("pretty-printed JSON"),
        }
    }
}
