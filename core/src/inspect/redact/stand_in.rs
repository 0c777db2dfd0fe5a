//! Stand-ins: a keyed hash of the text, in a form that its type still accepts.
//!
//! The key is random, is used for one run and is never written, so not even a guess at the text
//! can be checked. A stand-in does not show how long its text was.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use serde_json::{Value, json};

use crate::event::object;

const TEXT_MARK: &str = "anon-";
const UUID_MARK: &str = "feedface";
/// Addresses come from blocks that are never routed: 240.0.0.0/8 and 100::/64.
const ADDRESS_MARKS: [&str; 2] = ["240.", "100::"];
/// Unicode's first private-use plane.
const CHARS: u32 = 0xF_0000;

#[derive(Clone, Copy)]
pub(super) enum Form {
    Text,
    Uuid,
    Char,
    Number,
    /// A list of characters.
    Chars,
    /// A list of bytes, whose length the type may fix.
    Bytes(Option<usize>),
    /// Bytes as a string, of hex or base64.
    Encoded,
}

pub(super) struct StandIns {
    key: [u8; 32],
}

/// Whether `text` has a stand-in in it.
pub(super) fn shows_in(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    [TEXT_MARK, UUID_MARK]
        .iter()
        .chain(&ADDRESS_MARKS)
        .any(|mark| text.contains(mark))
        || text.chars().any(|c| u32::from(c) >= CHARS)
}

impl StandIns {
    pub(super) fn new() -> io::Result<Self> {
        let mut key = [0; 32];
        getrandom::fill(&mut key).map_err(io::Error::other)?;
        Ok(Self { key })
    }

    /// The JSON that stands in for `json`.
    pub(super) fn replace(&self, form: Form, json: &str) -> String {
        let text = object::string(json).unwrap_or_else(|| {
            serde_json::from_str::<Value>(json)
                .map_or_else(|_| json.into(), |value| value.to_string().into())
        });
        let stand_in = match form {
            Form::Text => json!(self.text(&text)),
            Form::Uuid => json!(
                self.uuid(
                    text.trim_start_matches("urn:uuid:")
                        .trim_matches(['{', '}'])
                )
            ),
            Form::Char => json!(char::from_u32(CHARS + (self.number(&text) % 0xFFFE) as u32)),
            Form::Number => json!(self.number(&text) % 1_000_000_000),
            Form::Chars => self.word(&text).chars().map(|c| json!(c)).collect(),
            Form::Bytes(None) => json!(self.word(&text).into_bytes()),
            Form::Bytes(Some(len)) => json!(self.hex(&text, len).into_bytes()),
            Form::Encoded => json!(self.hex(&text, if is_hex(&text) { text.len() } else { 32 })),
        };
        stand_in.to_string()
    }

    /// The form depends on the text alone, so that equal strings agree whatever their types.
    fn text(&self, text: &str) -> String {
        if text.len() == 36
            && text
                .split('-')
                .map(|group| is_hex(group).then_some(group.len()))
                .eq([8, 4, 4, 4, 12].map(Some))
        {
            self.uuid(text)
        } else if matches!(text.len(), 32 | 40 | 64) && is_hex(text) {
            format!(
                "{UUID_MARK}{}",
                self.hex(text, text.len() - UUID_MARK.len())
            )
        } else if let Ok(ip) = text.parse() {
            self.ip(ip).to_string()
        } else if let Ok(socket) = text.parse::<SocketAddr>() {
            SocketAddr::new(self.ip(socket.ip()), socket.port()).to_string()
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

    fn word(&self, text: &str) -> String {
        format!("{TEXT_MARK}{:016x}", self.number(text))
    }

    fn uuid(&self, text: &str) -> String {
        let hex = self.hex(text, 22);
        format!(
            "{UUID_MARK}-{}-4{}-8{}-{}",
            &hex[..4],
            &hex[4..7],
            &hex[7..10],
            &hex[10..]
        )
    }

    fn ip(&self, ip: IpAddr) -> IpAddr {
        let bits = self.number(&ip.to_string());
        match ip {
            IpAddr::V4(_) => Ipv4Addr::from_bits(240 << 24 | (bits >> 40) as u32).into(),
            IpAddr::V6(_) => Ipv6Addr::from_bits(0x100 << 112 | u128::from(bits)).into(),
        }
    }

    fn hex(&self, text: &str, len: usize) -> String {
        let bytes = self.bytes(text, len).into_iter();
        bytes
            .filter_map(|byte| char::from_digit(u32::from(byte % 16), 16))
            .collect()
    }

    fn number(&self, text: &str) -> u64 {
        self.bytes(text, 8)
            .into_iter()
            .fold(0, |number, byte| number << 8 | u64::from(byte))
    }

    fn bytes(&self, text: &str, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        blake3::Hasher::new_keyed(&self.key)
            .update(text.as_bytes())
            .finalize_xof()
            .fill(&mut bytes);
        bytes
    }
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
