//! Turns files as people save them into lines of UTF-8: compressed, in UTF-16, with CR line ends,
//! or as a JSON array or pretty-printed values.
//!
//! The first bytes of the input decide each conversion, and never the file's name. An input that
//! needs none passes through unchanged.

mod decompress;
mod framing;
mod peek;
mod reframe;
mod rewrite;
mod utf16;

use std::io::{self, Read};
use std::mem;

use self::decompress::Decompressed;
use self::framing::Framing;
use self::peek::Peek;
pub(super) use self::reframe::Reframer;
use self::rewrite::Rewritten;
use self::utf16::Utf16;
use super::file::OpenFile;
use crate::error::{Error, ErrorKind};

/// A form that the first bytes of a file announce.
#[derive(Clone, Copy)]
enum Signature {
    Gzip,
    Zstd,
    Utf16 {
        is_big_endian: bool,
    },
    /// An archive that is not read, with its description.
    Other(&'static str),
}

impl Signature {
    /// Gives `None` while more bytes could still complete a signature.
    fn of(head: &[u8]) -> Option<Option<Signature>> {
        const ALL: [(&[u8], Signature); 10] = [
            (b"\x1f\x8b", Signature::Gzip),
            (b"\x28\xb5\x2f\xfd", Signature::Zstd),
            // A frame of metadata, which `pzstd` writes first.
            (b"\x50\x2a\x4d\x18", Signature::Zstd),
            (b"\xff\xfe\0\0", Signature::Other("UTF-32")),
            (
                b"\xff\xfe",
                Signature::Utf16 {
                    is_big_endian: false,
                },
            ),
            (
                b"\xfe\xff",
                Signature::Utf16 {
                    is_big_endian: true,
                },
            ),
            (b"BZh", Signature::Other("a bzip2 archive")),
            (b"\xfd7zXZ\0", Signature::Other("an xz archive")),
            (b"\x04\x22\x4d\x18", Signature::Other("an LZ4 archive")),
            (b"PK\x03\x04", Signature::Other("a zip archive")),
        ];
        if let Some((_, signature)) = ALL.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Some(Some(*signature));
        }
        (!ALL.iter().any(|(magic, _)| magic.starts_with(head))).then_some(None)
    }

    fn description(self) -> &'static str {
        match self {
            Signature::Gzip => "a gzip archive",
            Signature::Zstd => "a zstd archive",
            Signature::Utf16 { .. } => "UTF-16",
            Signature::Other(description) => description,
        }
    }
}

/// Describes the form of `file`, unless it is plain lines of UTF-8.
///
/// A file that cannot be read counts as plain, so that the read which follows reports the cause.
pub(super) fn unusual_form(file: &OpenFile) -> Option<&'static str> {
    let mut peek = Peek::new(FileBytes::new(file.unwatched(), file.len().ok()?));
    match peek.decide(Signature::of).ok()?.flatten() {
        Some(signature) => Some(signature.description()),
        None => peek.decide(Framing::of).ok()??.description(),
    }
}

/// Fails unless `file` is plain lines, which is what seeking in it and appending to it need.
pub(crate) fn require_plain(file: &OpenFile, purpose: &str) -> Result<(), Error> {
    let Some(form) = unusual_form(file) else {
        return Ok(());
    };
    let message = format_args!(
        "found {form}; only a file with one event on each line, in UTF-8, can be {purpose}; \
         `jsonl::read` and `jsonl::write` convert one"
    );
    Err(Error::new(ErrorKind::Damage, message).in_file(file.path()))
}

/// The bytes of a file, in order, up to a fixed length.
pub(super) struct FileBytes {
    file: OpenFile,
    next: u64,
    end: u64,
}

impl FileBytes {
    pub(super) fn new(file: OpenFile, end: u64) -> FileBytes {
        FileBytes { file, next: 0, end }
    }
}

impl Read for FileBytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (self.end - self.next).min(buffer.len() as u64) as usize;
        self.file.read_block(&mut buffer[..count], self.next)?;
        self.next += count as u64;
        Ok(count)
    }
}

type Text<R> = Rewritten<Peek<Decompressed<R>>, Utf16>;
type Framed<R> = Rewritten<Peek<Text<R>>, Reframer>;

/// A reader that gives lines of UTF-8. It looks at its input only when it is first read.
pub(super) enum Converted<R> {
    Unread(R),
    Reading(Box<Framed<R>>),
    Failed,
}

impl<R: Read> Converted<R> {
    fn start(reader: R) -> io::Result<Framed<R>> {
        let mut bytes = Peek::new(Decompressed::new(reader)?);
        let utf16 = match bytes.decide(Signature::of)?.flatten() {
            None => None,
            Some(Signature::Utf16 { is_big_endian }) => Some(Utf16::new(is_big_endian)),
            Some(other) => {
                let form = other.description();
                let message =
                    format_args!("found {form}, which cannot be read; unpack or convert it first");
                return Err(Error::new(ErrorKind::Damage, message).into_io());
            }
        };
        let mut text = Peek::new(Rewritten::new(bytes, utf16));
        let reframer = text.decide(Framing::of)?.and_then(Reframer::new);
        Ok(Rewritten::new(text, reframer))
    }

    pub(super) fn reframer(&self) -> Option<&Reframer> {
        match self {
            Converted::Reading(framed) => framed.rewriter.as_ref(),
            _ => None,
        }
    }

    pub(super) fn reframer_mut(&mut self) -> Option<&mut Reframer> {
        match self {
            Converted::Reading(framed) => framed.rewriter.as_mut(),
            _ => None,
        }
    }
}

impl<R: Read> Read for Converted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut framed = match mem::replace(self, Converted::Failed) {
            Converted::Unread(reader) => Box::new(Converted::start(reader)?),
            Converted::Reading(framed) => framed,
            Converted::Failed => return Err(io::Error::other("the input failed earlier")),
        };
        let count = framed.read(buffer);
        *self = Converted::Reading(framed);
        count
    }
}
