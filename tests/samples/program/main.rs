//! Runs the lock's check on one of many small event types, so that the tests of samples need no
//! build of their own. `releases NAME` checks that type, and `releases NAME after` its next release.
//!
//! Every type names one empty lock, which holds nothing against any of them.

#![allow(dead_code, unreachable_pub)]

use std::process::ExitCode;

/// Declares each release as a module with a type `E`, and `check`, which finds one by its name.
macro_rules! releases {
    ($($name:ident { $($before:item)* } $(=> { $($after:item)* })?)*) => {
        $(mod $name {
            pub(super) mod before { use crate::prelude::*; $($before)* }
            $(pub(super) mod after { use crate::prelude::*; $($after)* })?
        })*

        pub(crate) fn check(name: &str, is_after: bool) -> Option<Result<(), foldlog::lock::Error>> {
            $(if name == stringify!($name) {
                $(if is_after {
                    let _ = stringify!($($after)*);
                    return Some(foldlog::lock::check::<$name::after::E>());
                })?
                return Some(foldlog::lock::check::<$name::before::E>());
            })*
            let _ = is_after;
            None
        }

        pub(crate) const NAMES: &[&str] = &[$(stringify!($name)),*];
    };
}

mod changed;
mod covered;
mod harmless;

mod prelude {
    pub(crate) use std::collections::{BTreeMap, HashSet};
    pub(crate) use std::time::Duration;

    pub(crate) use foldlog::{EventSourced, Immutable};
    pub(crate) use serde::{Deserialize, Deserializer, Serialize, Serializer};
}

/// Stores a duration as a count of `NANOS` nanoseconds.
struct Ticks<const NANOS: u64>;

impl<const NANOS: u64> Ticks<NANOS> {
    fn serialize<S: serde::Serializer>(it: &std::time::Duration, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(it.as_nanos() as u64 / NANOS)
    }

    fn deserialize<'de, D: serde::Deserializer<'de>>(
        from: D,
    ) -> Result<std::time::Duration, D::Error> {
        let count: u64 = serde::Deserialize::deserialize(from)?;
        Ok(std::time::Duration::from_nanos(count * NANOS))
    }
}

type Seconds = Ticks<1_000_000_000>;
type Millis = Ticks<1_000_000>;

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let names = match &*arguments[0] {
        "changed" => changed::NAMES,
        "harmless" => harmless::NAMES,
        "covered" => covered::NAMES,
        name => {
            let mut lists = [changed::check, covered::check, harmless::check].into_iter();
            let outcome = lists.find_map(|check| check(name, arguments.len() > 1));
            return match outcome.expect("a type of that name") {
                Ok(()) => ExitCode::SUCCESS,
                Err(error) => {
                    eprintln!("{error}");
                    ExitCode::FAILURE
                }
            };
        }
    };
    println!("{}", names.join("\n"));
    ExitCode::SUCCESS
}
