//! The `workflow` example.

fn main() {}
