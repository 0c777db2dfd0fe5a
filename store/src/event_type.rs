//! Keeps a stream to one type of event, which may be renamed and may evolve.
//!
//! A stream's row has two columns for this. `writers` lists the fingerprints of the types that have
//! been checked against the stream, so an append by one of them only compares text. `event_type`
//! describes those types, with a line `kind NAME` for each kind and a line `requires KEY` for each
//! key that an envelope cannot do without. Both are NULL for a stream that was last appended to
//! under layout 1.

use std::any::{TypeId, type_name};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter;
use std::sync::{Mutex, PoisonError};

use foldlog::codec::{self, Decoder, Names};
use foldlog::{ErrorKind, EventSourced};

use crate::database::on_either;
use crate::{Connection, Error};

/// How many fingerprints a stream lists. The oldest is dropped, so that type is checked again if it
/// next appends.
const MAX_WRITERS: usize = 8;

/// The first event of each kind, from a part of the stream that is quick to read, and the last event.
const SAMPLES: &str = "
    SELECT position, data FROM foldlog_events WHERE stream = $1 AND position IN (
        SELECT min(position) FROM foldlog_events WHERE stream = $1 AND position <= 1000 GROUP BY kind
        UNION SELECT position FROM foldlog_streams WHERE id = $1
    ) ORDER BY position";

/// The values of the two columns.
#[derive(Debug)]
pub(crate) struct TypeColumns {
    pub(crate) writers: String,
    pub(crate) event_type: String,
}

/// What the store knows of the type that is being appended.
#[derive(Debug)]
pub(crate) struct EventType {
    name: &'static str,
    /// The columns of a stream that this type starts.
    pub(crate) columns: TypeColumns,
    /// The `requires` lines that this type's envelopes satisfy.
    satisfies: BTreeSet<String>,
    read: fn(&str) -> Result<Sample, foldlog::Error>,
    undeclared_keys: fn(&str) -> Option<BTreeSet<String>>,
}

/// How the appending type reads one of the stream's events.
#[derive(PartialEq)]
enum Sample {
    KnownKind,
    /// The type has a variant for the kinds that it does not know.
    KeptAsUnknown,
    UnknownKind,
}

impl EventType {
    pub(crate) fn of<E: EventSourced>() -> &'static Self {
        static TYPES: Mutex<BTreeMap<TypeId, &EventType>> = Mutex::new(BTreeMap::new());
        let mut types = TYPES.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = types.entry(TypeId::of::<E>());
        entry.or_insert_with(|| Box::leak(Box::new(Self::describe::<E>())))
    }

    fn describe<E: EventSourced>() -> Self {
        let names = Names::of::<E>();
        let requires = |key: &&str| line("requires", key);
        let kinds = names.kinds.iter().map(|kind| line("kind", kind));
        let required = names.required_envelope_keys.iter().map(requires);
        let lines = BTreeSet::from_iter(kinds.chain(required));
        // This hash may differ between builds. The type is then checked against the stream once
        // more.
        let mut hasher = DefaultHasher::new();
        (type_name::<E>(), &names).hash(&mut hasher);
        let fingerprint = format!("{:016x}", hasher.finish());
        Self {
            name: type_name::<E>(),
            columns: TypeColumns {
                writers: fingerprint,
                event_type: Vec::from_iter(lines).join("\n"),
            },
            satisfies: names.envelope_keys.iter().map(requires).collect(),
            read: read::<E>,
            undeclared_keys: undeclared_keys::<E>,
        }
    }

    pub(crate) fn fingerprint(&self) -> &str {
        &self.columns.writers
    }

    /// Checks this type against a stream that does not list it, and returns the stream's columns
    /// with this type added.
    pub(crate) async fn admit(
        &self,
        connection: Connection<'_>,
        stream: i64,
    ) -> Result<TypeColumns, Error> {
        let (writers, described): (Option<String>, Option<String>);
        let samples: Vec<(i64, String)> = on_either!(connection, Connection(connection) => {
            let sql = "SELECT writers, event_type FROM foldlog_streams WHERE id = $1";
            (writers, described) = sqlx::query_as(sql).bind(stream).fetch_one(&mut *connection).await?;
            sqlx::query_as(SAMPLES).bind(stream).fetch_all(connection).await?
        });
        let theirs = BTreeSet::from_iter(described.iter().flat_map(|text| text.lines()));
        self.check(&theirs, &samples).map_err(|reason| {
            let message = format!(
                "nothing was written, because the stream holds events of another type than `{}`: \
                 {reason}",
                self.name
            );
            Error::new(ErrorKind::Refused, message)
        })?;

        let writers = iter::once(&*self.columns.writers)
            .chain(writers.iter().flat_map(|text| text.split(' ')))
            .take(MAX_WRITERS);
        let lines = &theirs | &self.columns.event_type.lines().collect();
        Ok(TypeColumns {
            writers: Vec::from_iter(writers).join(" "),
            event_type: Vec::from_iter(lines).join("\n"),
        })
    }

    /// Tells why this type is not the stream's. `theirs` holds the lines of the stream's
    /// `event_type`, and `samples` some of its events.
    fn check(&self, theirs: &BTreeSet<&str>, samples: &[(i64, String)]) -> Result<(), String> {
        // A bare enum can read a flattened envelope's events, but the reverse does not hold.
        for &line in theirs {
            if let Some(key) = line.strip_prefix("requires ")
                && !self.satisfies.contains(line)
            {
                return Err(format!("they are in an envelope with the key `{key}`"));
            }
        }
        // Layout 1 recorded no envelope, but its keys are in every event.
        if theirs.is_empty() {
            let undeclared = (samples.iter()).filter_map(|(_, data)| (self.undeclared_keys)(data));
            let common = undeclared.reduce(|a, b| &a & &b).unwrap_or_default();
            if let Some(key) = common.first() {
                return Err(format!(
                    "they have the key {key:?}, as if in an envelope; if this is their type, \
                     give it that field as an `Option`"
                ));
            }
        }
        let (mut read, mut first_unknown) = (Vec::new(), None);
        for (position, data) in samples {
            let sample = (self.read)(data)
                .map_err(|error| format!("it cannot read the event at {position}: {error}"))?;
            if sample != Sample::KnownKind {
                first_unknown.get_or_insert(position);
            }
            read.push(sample);
        }
        let Some(position) = first_unknown else {
            return Ok(());
        };

        let keeps_unknown = !read.contains(&Sample::UnknownKind);
        let mut kinds = (self.columns.event_type.lines()).filter(|line| line.starts_with("kind "));
        let related = if theirs.is_empty() {
            keeps_unknown || read.contains(&Sample::KnownKind)
        } else {
            // An older release has no kind that the newer one lacks. A newer one may leave old
            // kinds to its `unknown` variant.
            kinds.clone().all(|kind| theirs.contains(kind))
                || keeps_unknown && kinds.any(|kind| theirs.contains(kind))
        };
        if related {
            Ok(())
        } else {
            Err(format!("it lacks the kind of the event at {position}"))
        }
    }
}

/// One line of `event_type`. The name is escaped, so it has no newline and suits any encoding.
fn line(what: &str, name: &str) -> String {
    format!("{what} {}", name.escape_default())
}

/// Whether `E` has a variant for `kind`, which may be the full name of a kind in a nested variant.
fn declares<E: EventSourced>(kind: &str) -> bool {
    let names = Names::of::<E>().kinds;
    let mut rests = names.iter().filter_map(|name| kind.strip_prefix(name));
    rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn read<E: EventSourced>(data: &str) -> Result<Sample, foldlog::Error> {
    let decoded = Decoder::<E>::new().decode(data, &mut Vec::new());
    match decoded.as_ref().map_err(foldlog::Error::kind) {
        Ok(()) if !declares::<E>(&codec::kind_and_version::<E>(data)?.kind) => {
            Ok(Sample::KeptAsUnknown)
        }
        Ok(()) | Err(ErrorKind::NewerVersion | ErrorKind::Upcast) => Ok(Sample::KnownKind),
        Err(ErrorKind::UnknownKind) => Ok(Sample::UnknownKind),
        Err(_) => decoded.map(|()| Sample::KnownKind),
    }
}

/// The keys of a stored event that `E` ignores, or `None` if `E` cannot tell.
fn undeclared_keys<E: EventSourced>(data: &str) -> Option<BTreeSet<String>> {
    Decoder::<E>::new().decode(data, &mut Vec::new()).ok()?;
    codec::undeclared_keys::<E>(data).map(BTreeSet::from_iter)
}
