//! One rule for the names of streams and cursors and for keys, so that both databases accept the
//! same ones.

use foldlog::ErrorKind;

use crate::Error;

/// This is well within what a PostgreSQL index entry holds.
const MAX_LEN: usize = 1024;

pub(crate) fn check(what: &str, name: &str) -> Result<(), Error> {
    let fault = match name.len() {
        0 => "is empty".to_owned(),
        len if len > MAX_LEN => format!("has {len} bytes"),
        _ if name.contains('\0') => format!("is {name:?}"),
        _ => return Ok(()),
    };
    let rule = format!("a {what} has 1 to {MAX_LEN} bytes and no NUL, but this one {fault}");
    Err(Error::new(ErrorKind::Refused, rule))
}

pub(crate) fn check_stream(stream: &str, key: Option<&str>) -> Result<(), Error> {
    check("stream name", stream)?;
    key.map_or(Ok(()), |key| check("key", key))
        .map_err(|error| error.in_stream(stream))
}
