//! `foldlog::schema`. The ignored tests judge its output with Ajv and the TypeScript compiler.

mod events;
mod fields;
mod names;
mod output;
mod stream;
mod tools;
