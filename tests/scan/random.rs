//! Changes a folder at random, and holds every refresh to a fresh read of each file.

use std::fs;

use fastrand::Rng;
use foldlog::{Checkpoints, jsonl};

use crate::{Event, Folder, let_the_clock_tick, lines, numbers};

/// In path order.
const NAMES: [&str; 4] = ["a.jsonl", "b.jsonl", "sub/c.jsonl", "z.ndjson"];

fn change(folder: &Folder, rng: &mut Rng) {
    let name = NAMES[rng.usize(..NAMES.len())];
    let path = folder.root.join(name);
    let mut bytes = fs::read(&path).unwrap_or_default();
    let line = lines([rng.u64(..1000)]);
    match rng.u8(..16) {
        0..5 => folder.append(name, lines((0..rng.usize(1..4)).map(|_| rng.u64(..1000)))),
        5 => folder.append(name, &line[..rng.usize(1..line.len())]),
        // These finish a torn line, or add to a line that lacks only its newline.
        6 | 7 => {
            let torn = bytes.rsplit(|&byte| byte == b'\n').next().unwrap().len();
            folder.append(name, line.get(torn..).unwrap_or("\n"));
        }
        8 => folder.append(name, line.trim_end()),
        9 => folder.append(
            name,
            [&b"\n"[..], b"\r\n", b"oops\n", b"\xff\n"][rng.usize(..4)],
        ),
        10..13 => {
            let digits: Vec<_> = (0..bytes.len())
                .filter(|&at| bytes[at].is_ascii_digit())
                .collect();
            if let Some(at) = rng.choice(digits) {
                bytes[at] = rng.u8(b'1'..=b'9');
                folder.write(name, bytes);
            }
        }
        13 => drop(folder.write(name, &bytes[..rng.usize(..=bytes.len())])),
        _ if !path.exists() => {}
        14 => fs::rename(path, folder.root.join(NAMES[rng.usize(..NAMES.len())])).unwrap(),
        _ => fs::remove_file(path).unwrap(),
    }
}

/// What a reader gives for the whole lines of the file `name`, and how many it skips.
fn fresh(folder: &Folder, name: &str, skips: bool) -> Option<(String, u64)> {
    let mut bytes = fs::read(folder.root.join(name)).ok()?;
    let last = bytes
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |at| at + 1);
    let mut values = serde_json::Deserializer::from_slice(&bytes[last..]).into_iter();
    if !values.all(|value| matches!(value, Ok(serde_json::Value::Object(_)))) {
        bytes.truncate(last);
    }
    let (reader, mut skipped) = (jsonl::from_reader::<Event, _>(&bytes[..]), 0);
    let state = match skips {
        true => reader.skip_bad_lines(|_| skipped += 1).fold(numbers()),
        false => reader.fold(numbers()),
    };
    let state = state.map_or_else(
        |error| format!("{:?}", error.kind()),
        |all| format!("{all:?}"),
    );
    Some((format!("{name} {state}"), skipped))
}

#[test]
fn after_any_changes_and_restarts_each_state_is_that_of_a_fresh_read() {
    let seeds = std::env::var("FOLDLOG_SEEDS").map_or(16, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let (folder, mut rng, skips) = (Folder::new(), Rng::with_seed(seed), seed % 2 == 0);
        fs::create_dir(folder.root.join("sub")).unwrap();
        let start = || {
            let scan = folder
                .scan()
                .checkpoints(folder.cache(), Checkpoints::new());
            if skips {
                scan.skip_bad_lines(drop)
            } else {
                scan
            }
        };
        let mut scan = start();
        for step in 0..60 {
            (0..rng.usize(1..4)).for_each(|_| change(&folder, &mut rng));
            if rng.u8(..16) == 0 {
                let_the_clock_tick();
            }
            if rng.u8(..4) == 0 {
                scan = start();
            }
            let (states, skipped): (Vec<_>, Vec<_>) = NAMES
                .iter()
                .filter_map(|name| fresh(&folder, name, skips))
                .unzip();
            assert_eq!(folder.states(&mut scan), states, "seed {seed}, step {step}");
            let counted: u64 = scan.bad_lines().map(|(_, count)| count).sum();
            assert_eq!(
                counted,
                skipped.iter().sum::<u64>(),
                "seed {seed}, step {step}"
            );
        }
    }
}
