//! Stand-ins for text, in a form that its type still accepts.
//!
//! The distinct values of each form are numbered as they appear, and a stand-in is made from that
//! number alone. So no two values share a stand-in, and none says anything about its value.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use serde_json::{Value, json};

const WORD_PREFIX: &str = "anon-";
const HEX_PREFIX: &str = "feedface";
/// Addresses come from blocks that are never routed: 240.0.0.0/4 and 100::/64.
const ADDRESS_PREFIXES: [&str; 2] = ["240.", "100::"];
/// The start of Unicode's private-use planes.
const FIRST_CHAR: char = '\u{F0000}';

/// What a stand-in must be, for its type to load it.
#[derive(Clone, Copy)]
pub(super) enum Form {
    String,
    Char,
    /// A list of characters.
    Chars,
    /// A list of bytes or other small integers, whose length the type may fix.
    Bytes(Option<usize>),
    /// Bytes as a string, of hex or base64.
    EncodedBytes,
}

/// Values that are numbered together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Series {
    Word,
    Char,
    Address,
    Port,
    /// Values with this many digits.
    Digits(usize),
}

pub(super) struct TextStandIns {
    numbers: HashMap<Series, HashMap<String, u64>>,
    /// Random, so that the stand-ins of two files do not look equal.
    first_word: u64,
}

/// Whether a string in an answer has a stand-in in it.
pub(super) fn has_stand_in(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let mut prefixes = [WORD_PREFIX, HEX_PREFIX]
        .into_iter()
        .chain(ADDRESS_PREFIXES);
    prefixes.any(|prefix| text.contains(prefix)) || text.chars().any(|c| c >= FIRST_CHAR)
}

impl TextStandIns {
    pub(super) fn new() -> Self {
        Self {
            numbers: HashMap::new(),
            first_word: RandomState::new().hash_one(()) >> 1,
        }
    }

    /// The JSON that stands in for `text`.
    pub(super) fn replace(&mut self, form: Form, text: &str) -> Value {
        match form {
            Form::String => self.string(text).into(),
            Form::Char => {
                let number = self.number(Series::Char, text) as usize;
                let private_use = char::MAX as usize - FIRST_CHAR as usize + 1;
                json!(match number.checked_sub(private_use) {
                    None => (FIRST_CHAR..=char::MAX).nth(number),
                    Some(rest) => ('\0'..FIRST_CHAR).nth(rest),
                })
            }
            Form::Chars => self.word(text).chars().map(|c| json!(c)).collect(),
            Form::Bytes(None) => self.word(text).into_bytes().into(),
            Form::Bytes(Some(len)) => {
                // Each element is six bits of the number, as a printable byte.
                let mut number = self.number(Series::Digits(len), text);
                let digit = |_| {
                    let digit = number % 64;
                    number /= 64;
                    digit + u64::from(b'0')
                };
                (0..len).map(digit).collect()
            }
            Form::EncodedBytes => {
                let len = if is_hex(text) { text.len() } else { 32 };
                format!("{:0len$x}", self.number(Series::Digits(len), text)).into()
            }
        }
    }

    /// An opaque type or an upcaster may parse a string, so its stand-in looks as it does. The look
    /// only chooses among stand-ins, and no part of the text is in any of them.
    fn string(&mut self, text: &str) -> String {
        let groups = text
            .split('-')
            .map(|group| is_hex(group).then_some(group.len()));
        if groups.eq([8, 4, 4, 4, 12].map(Some)) {
            let hex = self.hex(text);
            format!("{HEX_PREFIX}-{}-4000-8000-{}", &hex[..4], &hex[4..])
        } else if matches!(text.len(), 32 | 40 | 64) && is_hex(text) {
            let width = text.len() - HEX_PREFIX.len();
            format!("{HEX_PREFIX}{:0>width$}", self.hex(text))
        } else if let Ok(ip) = text.parse() {
            self.address(ip, text).to_string()
        } else if let Ok(socket) = text.parse::<SocketAddr>() {
            // The host gets the stand-in that it has alone. The rest is its scope and port.
            let (host, port) = text.split_at(text.find(['%', ']']).or(text.find(':')).unwrap_or(0));
            let ip = self.address(socket.ip(), host.trim_start_matches('['));
            let port = self.number(Series::Port, port.trim_start_matches(']'));
            SocketAddr::new(ip, (port as u16).wrapping_add(1)).to_string()
        } else if text.contains(char::is_whitespace) {
            self.word(text)
        } else if text.contains("://") {
            format!("https://{}.invalid/", self.word(text))
        } else if text
            .split_once('@')
            .is_some_and(|(user, host)| !user.is_empty() && host.contains('.'))
        {
            format!("{}@example.invalid", self.word(text))
        } else {
            self.word(text)
        }
    }

    fn address(&mut self, ip: IpAddr, text: &str) -> IpAddr {
        let number = self.number(Series::Address, text) + 1;
        match ip {
            IpAddr::V4(_) => Ipv4Addr::from_bits(240 << 24 | number as u32).into(),
            IpAddr::V6(_) => Ipv6Addr::from_bits(0x100 << 112 | u128::from(number)).into(),
        }
    }

    fn word(&mut self, text: &str) -> String {
        format!("{WORD_PREFIX}{}", self.hex(text))
    }

    fn hex(&mut self, text: &str) -> String {
        format!("{:016x}", self.first_word + self.number(Series::Word, text))
    }

    fn number(&mut self, series: Series, text: &str) -> u64 {
        let numbers = self.numbers.entry(series).or_default();
        let next = numbers.len() as u64;
        *numbers.entry(text.into()).or_insert(next)
    }
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
