//! Runs the `foldlog` command.

mod files;
mod flags;
mod infer;
mod load;
mod producers;
mod run;
