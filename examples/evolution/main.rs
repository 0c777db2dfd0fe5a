//! The `evolution` example.

fn main() {}
