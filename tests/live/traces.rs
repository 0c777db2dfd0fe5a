//! What the `tracing` feature reports.

use std::fmt::{Debug, Write};
use std::fs;
use std::sync::Mutex;

use foldlog::{Buffer, Rewrite};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Metadata, Subscriber};

use crate::chat::*;

/// Writes a line for each span and event, with every field but the path.
#[derive(Default)]
struct Transcript(Mutex<String>);

impl Transcript {
    fn note(&self, field: &Field, value: &dyn Debug) {
        if field.name() != "path" {
            write!(self.0.lock().unwrap(), " {field}={value:?}").unwrap();
        }
    }
}

impl Subscriber for Transcript {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        write!(self.0.lock().unwrap(), "\n{}", span.metadata().name()).unwrap();
        span.record(&mut |field: &Field, value: &dyn Debug| self.note(field, value));
        Id::from_u64(1)
    }

    fn event(&self, event: &Event<'_>) {
        self.0.lock().unwrap().push_str("\nevent");
        event.record(&mut |field: &Field, value: &dyn Debug| self.note(field, value));
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

fn traced(work: impl FnOnce()) -> String {
    // With only one dispatcher, a span that another test's thread meets first stays disabled.
    let [dispatch, _second] = [(); 2].map(|()| Dispatch::new(Transcript::default()));
    tracing::dispatcher::with_default(&dispatch, work);
    let transcript: &Transcript = dispatch.downcast_ref().unwrap();
    transcript.0.lock().unwrap().clone()
}

#[test]
fn spans_give_positions_and_an_event_says_why_no_checkpoint_was_used() {
    let scratch = Scratch::new();
    let text = traced(|| {
        let live = scratch.sum();
        live.record(delta("secret")).unwrap();
        let buffer = Buffer::new(3).with(sum_from(0));
        live.rewrite(buffer, |_| Rewrite::Keep).unwrap();
        live.checkpoint().unwrap();
    });
    for line in [
        "\nopen\n",
        "\nreplay from=0 to=0\n",
        "\nsync to=1\n",
        "\nrewrite\n",
    ] {
        assert!(text.contains(line), "{text}");
    }
    assert!(text.contains("reason=\"there is none for this build"));
    assert!(!text.contains("secret"));

    let reopen = || traced(|| scratch.sum().checkpoint().unwrap());
    assert_eq!(reopen(), "\nopen\nreplay from=1 to=1");
    fs::write(&scratch.checkpoints()[0], "secret").unwrap();
    assert!(reopen().contains("reason=\"it is damaged"));
    fs::write(&scratch.path, r#"{"type":"Delta","text":"another"}"#).unwrap();
    assert!(reopen().contains("reason=\"the log no longer has the lines"));
}
