//! Reads gzip and zstd archives, and tells a bad archive from a failure of the reader under it.

use std::io::{self, Read};

use super::Signature;
use super::peek::Peek;
use crate::error::{Error, ErrorKind};

pub(crate) enum Decompressed<R> {
    Plain(Peek<R>),
    #[cfg(feature = "gzip")]
    Gzip(Box<flate2::bufread::MultiGzDecoder<io::BufReader<Archive<R>>>>),
    #[cfg(feature = "zstd")]
    Zstd(Box<Zstd<R>>),
}

impl<R: Read> Decompressed<R> {
    pub(super) fn new(reader: R) -> io::Result<Self> {
        let mut bytes = Peek::new(reader);
        match bytes.decide(Signature::of)?.flatten() {
            Some(Signature::Gzip) => cfg_select! {
                feature = "gzip" => Ok(Self::Gzip(Box::new(flate2::bufread::MultiGzDecoder::new(Archive::buffered(bytes))))),
                _ => Err(missing_feature("gzip")),
            },
            Some(Signature::Zstd) => cfg_select! {
                feature = "zstd" => Ok(Self::Zstd(Box::new(Zstd::new(bytes)))),
                _ => Err(missing_feature("zstd")),
            },
            _ => Ok(Self::Plain(bytes)),
        }
    }
}

impl<R: Read> Read for Decompressed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(bytes) => bytes.read(buffer),
            #[cfg(feature = "gzip")]
            Self::Gzip(gzip) => {
                let count = gzip.read(buffer);
                count.map_err(|error| gzip.get_mut().get_mut().explain("gzip", &error))
            }
            #[cfg(feature = "zstd")]
            Self::Zstd(zstd) => {
                let count = zstd.read(buffer);
                count.map_err(|error| zstd.archive.get_mut().explain("zstd", &error))
            }
        }
    }
}

#[cfg(not(all(feature = "gzip", feature = "zstd")))]
fn missing_feature(name: &str) -> io::Error {
    let message =
        format_args!("found a {name} archive, and this build lacks foldlog's `{name}` feature");
    Error::new(ErrorKind::Damage, message).into_io()
}

/// The compressed bytes. It remembers how reading them ended, which a decoder's error does not say.
#[cfg(any(feature = "gzip", feature = "zstd"))]
pub(crate) struct Archive<R> {
    bytes: Peek<R>,
    failure: Option<io::Error>,
    has_ended: bool,
}

#[cfg(any(feature = "gzip", feature = "zstd"))]
impl<R: Read> Archive<R> {
    fn buffered(bytes: Peek<R>) -> io::BufReader<Self> {
        let archive = Archive {
            bytes,
            failure: None,
            has_ended: false,
        };
        io::BufReader::with_capacity(64 << 10, archive)
    }

    /// The real cause of a decoder's `error`.
    fn explain(&mut self, format: &str, error: &io::Error) -> io::Error {
        match self.failure.take() {
            Some(failure) => failure,
            None if self.has_ended => Error::new(
                ErrorKind::CutOff,
                format_args!("the {format} archive is cut short"),
            )
            .into_io(),
            None => {
                let message = format_args!("the {format} archive is corrupt: {error}");
                Error::new(ErrorKind::Damage, message).into_io()
            }
        }
    }
}

#[cfg(any(feature = "gzip", feature = "zstd"))]
impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer).map_err(|error| {
            self.failure = Some(error);
            io::Error::from(io::ErrorKind::Other)
        })?;
        self.has_ended = count == 0;
        Ok(count)
    }
}

/// Every frame of a zstd archive. The library's own reader stops after one, and leaves the
/// checksum to its caller.
#[cfg(feature = "zstd")]
pub(crate) struct Zstd<R> {
    archive: io::BufReader<Archive<R>>,
    frame: ruzstd::decoding::FrameDecoder,
}

#[cfg(feature = "zstd")]
impl<R: Read> Zstd<R> {
    fn new(bytes: Peek<R>) -> Self {
        Zstd {
            archive: Archive::buffered(bytes),
            frame: ruzstd::decoding::FrameDecoder::new(),
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use std::io::BufRead;

        use ruzstd::decoding::BlockDecodingStrategy::UptoBlocks;
        use ruzstd::decoding::errors::FrameDecoderError::ReadFrameHeaderError;
        use ruzstd::decoding::errors::ReadFrameHeaderError::SkipFrame;

        let Zstd { archive, frame } = self;
        while frame.can_collect() == 0 {
            if !frame.is_finished() {
                frame
                    .decode_blocks(&mut *archive, UptoBlocks(1))
                    .map_err(io::Error::other)?;
                continue;
            }
            let stored = frame.get_checksum_from_data();
            if stored.is_some() && stored != frame.get_calculated_checksum() {
                return Err(io::Error::other("it does not match its checksum"));
            }
            if archive.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match frame.init(&mut *archive) {
                Err(ReadFrameHeaderError(SkipFrame { length, .. })) => {
                    let mut metadata = archive.by_ref().take(length.into());
                    if io::copy(&mut metadata, &mut io::sink())? < length.into() {
                        return Err(io::ErrorKind::UnexpectedEof.into());
                    }
                }
                started => started.map_err(io::Error::other)?,
            }
        }
        frame.read(buffer)
    }
}
