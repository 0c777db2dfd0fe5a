//! Spells a model in each language.

mod casing;
mod json_schema;
mod names;
mod rust;
mod typescript;

pub(crate) use self::json_schema::json_schema;
pub(crate) use self::names::root_name;
pub(crate) use self::rust::rust;
pub(crate) use self::typescript::typescript;
