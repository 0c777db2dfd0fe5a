//! Writes a state as sealed text, and reads it back only for the same fold.

use std::hash::Hash;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::precheck::{self, Obstacle};
use super::{Checkpoints, identity, refused};
use crate::error::Error;
use crate::event::EventSourced;
use crate::fold::Fold;
use crate::fold::identity::KeyStart;
use crate::immutable::Immutable;

/// Turns the states of one fold into checkpoints, and back.
///
/// A checkpoint is a line of the state's JSON, then an attachment of the caller's, then a line with
/// a digest of both and of the fold's identity.
pub(crate) struct StateCodec<S> {
    identity: u128,
    /// These are function pointers, so that the codec's owner needs no serde bounds on `S`.
    write: fn(&S, &str, u64) -> Result<String, Error>,
    read: fn(&str) -> Option<S>,
    key_starts: Vec<KeyStart<S>>,
}

impl<S> StateCodec<S> {
    /// The codec for `fold`, which has had no events. `context` is whatever else must be the same
    /// for a checkpoint to be used.
    pub(crate) fn new<E: EventSourced>(
        fold: &Fold<E, S>,
        options: &Checkpoints,
        context: impl Hash,
    ) -> Result<Self, Error>
    where
        S: Immutable + Serialize + DeserializeOwned + 'static,
    {
        Ok(Self {
            identity: identity::of(fold, options, context)?,
            write: to_json,
            read: |json| serde_json::from_str(json).ok(),
            key_starts: fold.steps().identity.clone().key_starts,
        })
    }

    /// Two folds share checkpoints exactly when this is the same for both.
    pub(crate) fn identity(&self) -> u128 {
        self.identity
    }

    /// The checkpoint of `state`. It is refused as soon as it passes about `max_len` bytes.
    pub(crate) fn encode(
        &self,
        state: &S,
        attachment: &str,
        max_len: u64,
    ) -> Result<String, Error> {
        let room = max_len.saturating_sub(attachment.len() as u64);
        let json = (self.write)(state, "state", room)?;
        let seal = self.seal(&json, attachment)?;
        Ok([&json, attachment, &seal].join("\n"))
    }

    /// The state and the attachment, if `checkpoint` is intact and was written for this fold.
    pub(crate) fn decode<'a>(&self, checkpoint: &'a str) -> Option<(S, &'a str)> {
        let (text, seal) = checkpoint.rsplit_once('\n')?;
        let (json, attachment) = text.split_once('\n')?;
        (seal == self.seal(json, attachment).ok()?).then_some(())?;
        Some(((self.read)(json)?, attachment))
    }

    fn seal(&self, json: &str, attachment: &str) -> Result<String, Error> {
        let mut digest = Xxh3::new();
        (self.identity, json, attachment).hash(&mut digest);
        for start in &self.key_starts {
            let mut copy = (self.read)(json).ok_or_else(|| refused("the state is damaged"))?;
            if (start.show)(&mut copy) {
                (self.write)(&copy, "initial state of a key", u64::MAX)?.hash(&mut digest);
            } else if start.is_always_needed {
                return Err(refused(
                    "the state has no key, and a step may have removed one",
                ));
            }
        }
        Ok(format!("{:032x}", digest.digest128()))
    }
}

/// `state` as one line of JSON, of about `max_len` bytes at most, that is proved to give it back.
pub(super) fn to_json<S>(state: &S, what: &str, max_len: u64) -> Result<String, Error>
where
    S: Immutable + Serialize + DeserializeOwned,
{
    let lost = |cause: &dyn std::fmt::Display| {
        refused(format_args!("the {what} does not survive JSON: {cause}"))
    };
    precheck::check(state, max_len).map_err(|obstacle| match obstacle {
        Obstacle::Unserializable(error) => lost(&error),
        obstacle => refused(format_args!("the {what} {obstacle}")),
    })?;
    let text = serde_json::to_string(state).map_err(|error| lost(&error))?;
    let back: S = serde_json::from_str(&text).map_err(|error| lost(&error))?;
    if !state.same(&back) {
        return Err(lost(
            &"it reads back as another value, as one with a skipped field does",
        ));
    }
    if text.contains('\n') {
        return Err(lost(&"it holds raw JSON of several lines"));
    }
    Ok(text)
}
