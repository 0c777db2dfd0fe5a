//! The traits that a derive needs of each field's type, with the error for each.

#![allow(missing_docs)]

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Makes a type depend on a constant that checks a field's traits. If the check fails, rustc
/// reports it once, and says nothing about the code that uses the type.
pub struct Probes<const PASSED: bool>;

pub trait Passed {
    type Type<T: ?Sized>: ?Sized;
}

impl Passed for Probes<true> {
    type Type<T: ?Sized> = T;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read as part of an event, because it is not `Deserialize`",
    label = "an event is read back from JSON, and owns its data",
    note = "for a type of your own: add `#[derive(Serialize, Deserialize)]`",
    note = "for a foreign type: turn on its crate's feature for serde, or give the field `#[serde(with = \"...\")]`"
)]
pub trait Readable {
    const MET: () = ();
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned> Readable for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written as part of an event, because it is not `Serialize`",
    label = "an event is stored as JSON",
    note = "for a type of your own: add `#[derive(Serialize)]`",
    note = "for a foreign type: turn on its crate's feature for serde, or give the field `#[serde(with = \"...\")]`"
)]
pub trait Writable {
    const MET: () = ();
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + ?Sized> Writable for T {}

#[diagnostic::on_unimplemented(
    message = "the opaque type `{Self}` has no `PartialEq`",
    label = "foldlog compares what it writes with what would be read back",
    note = "wrap the type in one of your own, and implement `PartialEq` for that"
)]
pub trait Comparable {
    const MET: () = ();
}

#[diagnostic::do_not_recommend]
impl<T: PartialEq + ?Sized> Comparable for T {}

#[diagnostic::on_unimplemented(
    message = "the `unknown` variant must hold foldlog's own `Unknown`",
    label = "write `foldlog::Unknown`"
)]
pub trait Unknown {
    const MET: () = ();
}

#[diagnostic::do_not_recommend]
impl Unknown for super::Unknown {}
