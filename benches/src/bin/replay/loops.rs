//! The loops that a user could write instead, and the race against them.

use std::fmt::Debug;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use foldlog::{EventSourced, Fold, jsonl};
use foldlog_benches::{Race, Times};
use rayon::prelude::*;
use serde::de::DeserializeOwned;

pub const OURS: &str = "foldlog";
pub const ONE_THREAD: &str = "foldlog, one thread";
pub const LINES: &str = "BufRead::lines, serde_json";
pub const SERDE_JSON: &str = "blocks, serde_json";
pub const SONIC: &str = "blocks, sonic-rs";
pub const RAYON: [&str; 2] = ["rayon, serde_json", "rayon, sonic-rs"];
/// The faster of these is "the best loop".
pub const BEST: [&str; 2] = [SERDE_JSON, SONIC];

/// Calls `each` with whole lines, about `size` bytes of them at a time.
pub fn blocks(path: &Path, size: usize, mut each: impl FnMut(&str)) {
    let mut file = File::open(path).unwrap();
    let mut buffer = Vec::with_capacity(2 * size.min(file.metadata().unwrap().len() as usize));
    while (&mut file)
        .take(size as u64)
        .read_to_end(&mut buffer)
        .unwrap()
        > 0
    {
        let end = memchr::memrchr(b'\n', &buffer).map_or(0, |last| last + 1);
        each(str::from_utf8(&buffer[..end]).unwrap());
        buffer.drain(..end);
    }
}

pub fn split(block: &str) -> impl Iterator<Item = &str> {
    memchr::memchr_iter(b'\n', block.as_bytes()).scan(0, |start, end| {
        Some(&block[std::mem::replace(start, end + 1)..end])
    })
}

fn in_blocks<T, S: Default>(
    path: &Path,
    parse: impl Fn(&str) -> T,
    step: impl Fn(S, &T) -> S,
) -> S {
    let mut state = S::default();
    blocks(path, 64 << 10, |block| {
        state = split(block).fold(std::mem::take(&mut state), |state, line| {
            step(state, &parse(line))
        })
    });
    state
}

fn over_rayon<T: Send, S: Default>(
    path: &Path,
    parse: impl Fn(&str) -> T + Sync,
    step: impl Fn(S, &T) -> S,
) -> S {
    let mut state = S::default();
    blocks(path, 2 << 20, |block| {
        let lines: Vec<&str> = split(block).collect();
        let parts: Vec<Vec<T>> = lines
            .par_chunks(lines.len() / 16 + 1)
            .map(|lines| lines.iter().map(|line| parse(line)).collect())
            .collect();
        state = parts
            .iter()
            .flatten()
            .fold(std::mem::take(&mut state), &step);
        parts.into_par_iter().for_each(drop);
    });
    state
}

/// foldlog on its file and every loop on theirs, each `repeats` times a round.
pub fn race<
    'a,
    E: EventSourced + Send,
    T: DeserializeOwned + Send + 'a,
    S: Default + PartialEq + Debug + 'a,
>(
    title: &str,
    repeats: usize,
    (ours, fold): (&'a Path, impl Fn() -> Fold<E, S> + Copy + 'a),
    (theirs, step): (&'a Path, impl Fn(S, &T) -> S + Copy + 'a),
) -> Race<'a, S> {
    fn repeated<S>(times: usize, run: impl Fn() -> S) -> impl FnMut() -> S {
        move || (1..times).fold(run(), |_, _| std::hint::black_box(run()))
    }
    let serde_json = |line: &str| serde_json::from_str::<T>(line).unwrap();
    let sonic = |line: &str| sonic_rs::from_str::<T>(line).unwrap();
    let lines = move || {
        let lines = BufReader::new(File::open(theirs).unwrap()).lines();
        lines.fold(S::default(), |state, line| {
            step(state, &serde_json(&line.unwrap()))
        })
    };
    Race::new(title)
        .with(
            OURS,
            repeated(repeats, move || {
                jsonl::open(ours).unwrap().fold(fold()).unwrap()
            }),
        )
        .with(
            ONE_THREAD,
            repeated(repeats, move || {
                jsonl::open(ours)
                    .unwrap()
                    .one_thread()
                    .fold(fold())
                    .unwrap()
            }),
        )
        .with(LINES, repeated(repeats, lines))
        .with(
            SERDE_JSON,
            repeated(repeats, move || in_blocks(theirs, serde_json, step)),
        )
        .with(
            SONIC,
            repeated(repeats, move || in_blocks(theirs, sonic, step)),
        )
        .with(
            RAYON[0],
            repeated(repeats, move || over_rayon(theirs, serde_json, step)),
        )
        .with(
            RAYON[1],
            repeated(repeats, move || over_rayon(theirs, sonic, step)),
        )
}

pub fn run<S: PartialEq + Debug>(race: Race<'_, S>) -> Times {
    let times = race.run(11);
    times
        .ratio(OURS, &BEST)
        .ratio(OURS, &RAYON)
        .ratio(ONE_THREAD, &BEST);
    times
}
