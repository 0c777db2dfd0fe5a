//! The `build_report` example.

fn main() {}
