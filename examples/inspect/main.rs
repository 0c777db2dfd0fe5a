//! The `inspect` example.

fn main() {}
