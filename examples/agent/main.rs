//! The `agent` example.

fn main() {}
