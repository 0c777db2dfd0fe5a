//! Digests all that a fold's state depends on, apart from its events.

use std::any::{TypeId, type_name};
use std::hash::Hash;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::state_codec::to_json;
use super::{Checkpoints, refused};
use crate::error::Error;
use crate::event::EventSourced;
use crate::fold::Fold;
use crate::immutable::Immutable;
use crate::lock::render::describe;

/// The initial state is turned into JSON at every open, so its size is limited.
const MAX_INITIAL_LEN: u64 = 16 << 20;

/// The identity of the checkpoints of `fold`, which has had no events.
pub(super) fn of<E, S>(
    fold: &Fold<E, S>,
    options: &Checkpoints,
    context: impl Hash,
) -> Result<u128, Error>
where
    E: EventSourced,
    S: Immutable + Serialize + DeserializeOwned + 'static,
{
    let steps = &fold.steps().identity.functions;
    if let Some(step) = steps.iter().find(|step| step.size > 0)
        && options.keys.is_empty()
    {
        return Err(refused(format_args!(
            "the step `{}` captures a value or is a function pointer; name that value with `Checkpoints::key`",
            step.type_name
        )));
    }

    // JSON stands for the initial state only because it is checked to read back the same.
    let initial = to_json(fold.state(), "initial state", MAX_INITIAL_LEN)?;
    let names: Vec<_> = steps
        .iter()
        .map(|step| (step.type_name, step.size))
        .collect();
    let mut digest = Xxh3::new();
    (env!("CARGO_PKG_VERSION"), &options.keys, &options.pin).hash(&mut digest);
    (type_name::<(E, S)>(), names, initial, context).hash(&mut digest);

    if options.pin.is_some() {
        // Otherwise a field that the state has gained would be restored as its default.
        (describe(E::SHAPE), describe(S::SHAPE)).hash(&mut digest);
        // Nesting changes no shape, but a buffer then keeps the newest event of more kinds.
        (E::SCHEMA.kind_names())
            .iter()
            .for_each(|(name, _)| name.hash(&mut digest));
    } else {
        // Type ids are needed as well as names, since two closures in one function have the same name.
        let types: Vec<_> = steps.iter().map(|step| step.type_id).collect();
        let upcasters = E::SCHEMA.find as usize;
        let code = build(steps.iter().map(|step| step.address).chain([upcasters]))?;
        (TypeId::of::<(E, S)>(), types, code).hash(&mut digest);
    }
    Ok(digest.digest128())
}

fn build(addresses: impl Iterator<Item = usize>) -> Result<Vec<u128>, Error> {
    let digests: std::io::Result<_> = cfg_select! {
        target_os = "linux" => super::build::digests(addresses),
        _ => {{
            drop(addresses);
            Err(std::io::ErrorKind::Unsupported.into())
        }}
    };
    digests.map_err(|error| {
        refused(format_args!("this build cannot be told from another ({error}); give it a version with `Checkpoints::pin`"))
    })
}
