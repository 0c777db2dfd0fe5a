//! docs/bug-to-test.md, from the bug report to the kept test.

use crate::run::{PRODUCTION, Tool, failure, long_chat};

const PAGE: &str = include_str!("../../docs/bug-to-test.md");
const FIXTURE: &str = "inspect/fixtures/stop.jsonl";

/// Compiles one pasted test against the projections before and after the fix.
macro_rules! pasted {
    (#[test] fn $name:ident() $body:block) => {
const PASTED: &str = stringify!(#[test] fn $name() $body);

        fn before_the_fix() {
            use crate::{events::ChatEvent, projections::*};
            $body
        }

        fn after_the_fix() {
            use {self::fixed::*, crate::events::ChatEvent};
            $body
        }
    };
}

pasted! {
    #[test]
    fn no_footer_after_abort_holds_in_stop() {
        foldlog::testing::Fixture::<ChatEvent>::load("inspect/fixtures/stop.jsonl")
            .assert_holds(no_footer_after_abort);
    }
}

mod fixed {
    use crate::events::ChatEvent;
    use crate::projections::{self, was_aborted};

    fn show_footer(events: &[ChatEvent]) -> bool {
        !was_aborted(events) && projections::show_footer(events)
    }

    pub(super) fn no_footer_after_abort(events: &[ChatEvent]) -> bool {
        !(was_aborted(events) && show_footer(events))
    }
}

#[test]
fn a_bug_in_100_000_events_shrinks_to_a_test_that_fails_until_it_is_fixed() {
    let tool = Tool::new("chat", long_chat(100_000));
    let shrunk = tool
        .ok(&format!("shrink log.jsonl -o {FIXTURE}"))
        .says("wrote 2 of 100000 events");

    let tokens = |code: &str| code.split_whitespace().collect::<String>();
    assert_eq!(tokens(&shrunk.out), tokens(PASTED));
    assert_eq!(tool.read(FIXTURE), include_str!("fixtures/stop.jsonl"));

    let message = failure(before_the_fix);
    assert!(
        message.contains("the invariant fails at") && message.contains("stop.jsonl:2"),
        "{message}"
    );
    after_the_fix();
}

#[test]
fn each_command_on_the_page_prints_what_the_page_shows() {
    let tool = Tool::new("chat", "");
    std::fs::write(tool.path("production.jsonl"), PRODUCTION).unwrap();
    let blocks = PAGE
        .split("```console\n$ ")
        .skip(1)
        .map(|block| block.split_once("```").unwrap().0);
    let mut commands = 0;
    for step in blocks.flat_map(|block| block.split("\n$ ")) {
        let (command, expected) = step.split_once('\n').unwrap();
        let printed = match command.split_once(' ').unwrap() {
            ("cat", file) => tool.read(file),
            (_, arguments) => {
                let ran = tool.run(arguments);
                // Only `shrink` has a note, which comes before its output.
                if ran.code == 0 {
                    ran.err + &ran.out
                } else {
                    ran.out + &ran.err
                }
            }
        };
        assert_eq!(printed.trim_end(), expected.trim_end(), "{command}");
        commands += 1;
    }
    assert_eq!(commands, 5);
}
