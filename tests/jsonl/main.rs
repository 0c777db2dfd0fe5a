//! Tests of `jsonl`.
