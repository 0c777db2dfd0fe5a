//! Holds the lock against serde, on generated pairs of a type and an edit of it.
//!
//! Whenever the lock accepts a pair, the new type must read each stored line as the old one does.
//! Both are compiled with their real derives, many to a program. Compiling is the cost, so the
//! types come in families: one random type and its edits, which share what they do not change.

mod edit;
mod lines;
mod model;
mod random;
mod source;
mod valid;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use foldlog_tests::judge::{Answer, Question};
use foldlog_tests::observe::{holds_entries, keeps};
use serde_json::Value;

use self::model::Type;
use self::random::Random;
use self::source::Source;
use crate::prebuilt;

const EDITS_IN_A_FAMILY: usize = 7;
const PAIRS_IN_A_PROGRAM: usize = 250;

/// The derives name `::foldlog`, and the judge's crate is the only one that rustc is given.
const HEADER: &str =
    "extern crate self as foldlog;\nuse foldlog_tests::{foldlog::__private, judge::prelude::*};\n";

struct Pair {
    edit: String,
    /// The two types, as indices into their program's.
    types: (usize, usize),
    /// Lines of the old type, each with the value that it is meant to be.
    lines: Vec<(String, Value)>,
}

#[derive(Default)]
struct Program {
    types: Vec<Type>,
    pairs: Vec<Pair>,
}

impl Program {
    fn add_family(&mut self, seed: u64) {
        let random = &mut Random::new(seed);
        let first = std::iter::repeat_with(|| random.item(2)).find(valid::is_valid);
        let start = self.types.len();
        self.types.extend(first);
        let mut origins = BTreeMap::<usize, (usize, &str)>::new();
        for new in (start + 1..).take(EDITS_IN_A_FAMILY) {
            let old = start + random.below(new - start);
            let (ty, edit) = edit::edited(&self.types[old], random);
            self.types.push(ty);
            origins.insert(new, (old, edit));
            self.add_pair((old, new), edit.into(), random);
            self.add_pair((new, old), format!("undo: {edit}"), random);
            // An untagged variant that both moves and changes cannot be told from a renamed one.
            if let Some(&(older, first)) = origins.get(&old)
                && ![first, edit]
                    .iter()
                    .any(|it| edit::MOVES_A_VARIANT.contains(it))
            {
                self.add_pair((older, new), format!("{first}, and {edit}"), random);
            }
        }
    }

    fn add_pair(&mut self, types: (usize, usize), edit: String, random: &mut Random) {
        let lines = lines::lines(&self.types[types.0], random);
        self.pairs.push(Pair { edit, types, lines });
    }

    fn source(&self, indices: impl Iterator<Item = usize>) -> String {
        let mut source = Source::default();
        indices.for_each(|index| source.root(&self.types[index], &format!("Type{index}")));
        source.text
    }

    /// Compiles the types, and has them read the lines.
    fn run(&self) -> Vec<Answer> {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let indices = 0..self.types.len();
        let readers = indices.clone().map(|it| format!("reader::<Type{it}>(),"));
        let source = format!(
            "{HEADER}{}fn main() {{ answer(&[{}]) }}",
            self.source(indices),
            String::from_iter(readers),
        );
        fs::write(path("pairs.rs"), source).unwrap();
        prebuilt::compile(&path("pairs.rs")).unwrap_or_else(|errors| panic!("{errors}"));

        let question = |pair: &Pair| Question {
            types: pair.types,
            lines: pair.lines.iter().map(|(line, _)| line.clone()).collect(),
        };
        let questions = Vec::from_iter(self.pairs.iter().map(question));
        fs::write(path("questions"), serde_json::to_vec(&questions).unwrap()).unwrap();
        let output = Command::new(path("pairs"))
            .stdin(fs::File::open(path("questions")).unwrap())
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

#[derive(Default, Debug)]
struct Tally {
    pairs: usize,
    lines: usize,
    harmless: usize,
    harmless_but_refused: usize,
    harmful_but_accepted: usize,
}

impl Tally {
    fn count(&mut self, program: &Program, pair: &Pair, answer: &Answer) {
        assert!(answer.accepts_no_edit, "{}", describe(program, pair));
        let stored = pair.lines.iter().zip(&answer.readings);
        let stored = stored.filter_map(|((line, meant), (old, new))| {
            let old = old
                .as_ref()
                .ok()
                .filter(|old| keeps(meant, old, |_| true))?;
            Some((line, old, new))
        });
        let stored: Vec<_> = stored.collect();
        // A type that reads back nothing has no events to harm.
        if stored.is_empty() {
            return;
        }
        self.pairs += 1;
        self.lines += stored.len();
        // A field that is new must not have taken what belongs to others.
        let harmed = stored.iter().find(|(_, old, new)| {
            !matches!(new, Ok(new) if keeps(old, new, |added| !holds_entries(added)))
        });
        match harmed {
            None => {
                self.harmless += 1;
                self.harmless_but_refused += usize::from(!answer.accepted);
                if !answer.accepted && std::env::var_os("FOLDLOG_SHOW_REFUSED").is_some() {
                    println!("The lock refuses {}\n", describe(program, pair));
                }
            }
            Some((line, old, new)) if answer.accepted => {
                self.harmful_but_accepted += 1;
                let new = new.as_ref().map_or_else(String::clone, Value::to_string);
                let pair = describe(program, pair);
                println!("The lock accepts {pair}\nline: {line}\nwas: {old}\nnow: {new}\n");
            }
            Some(_) => {}
        }
    }
}

fn describe(program: &Program, Pair { edit, types, .. }: &Pair) -> String {
    let source = program.source([types.0, types.1].into_iter());
    let is_shown = |line: &&str| !line.starts_with("observe!") && !line.starts_with("never_");
    let source = Vec::from_iter(source.lines().filter(is_shown)).join("\n");
    format!("Type{} to Type{} ({edit}):\n{source}", types.0, types.1)
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

#[test]
fn no_generated_edit_that_the_lock_accepts_reads_differently() {
    let wanted = setting("FOLDLOG_PAIRS", 120);
    let mut seeds = (setting("FOLDLOG_SEED", 0) as u64) << 32..;
    let mut tally = Tally::default();
    while tally.pairs < wanted {
        let mut program = Program::default();
        // A few more, for those that turn out to have no lines.
        while program.pairs.len() < PAIRS_IN_A_PROGRAM.min(wanted - tally.pairs + 20) {
            program.add_family(seeds.next().unwrap());
        }
        for (pair, answer) in program.pairs.iter().zip(program.run()) {
            tally.count(&program, pair, &answer);
        }
        println!("{tally:?}");
    }
    assert_eq!(tally.harmful_but_accepted, 0);
    // Otherwise a lock that refuses every edit, or a judge that sees no harm, would pass.
    let accepted = tally.harmless - tally.harmless_but_refused;
    assert!(accepted.min(tally.pairs - tally.harmless) > tally.pairs / 10);
}
