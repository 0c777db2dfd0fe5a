//! Every line of the corpus fits the schemas of its event type.

use foldlog::EventSourced;
use foldlog_tests::{corpus_files, opencode};
use serde_json::{Value, json};

use crate::stream::{Stream, pointers, replaced};
use crate::{codex, delta, pi, temporal};

/// `tag` points to what names a line's kind, and `narrowing` is TypeScript that relies on it.
fn check<E: EventSourced>(set: &str, name: &'static str, len: usize, tag: &str, narrowing: &str) {
    let files = corpus_files(set)
        .into_iter()
        .map(|path| std::fs::read_to_string(path).unwrap());
    let text: String = files.map(|text| format!("{}\n", text.trim_end())).collect();
    let stream = Stream::of::<E>(name, &text);
    assert_eq!(stream.stored.len(), len);
    stream.assert_valid();
    stream.assert_typed(narrowing);

    let mut rng = fastrand::Rng::with_seed(1);
    let mut edited = Vec::new();
    for line in &stream.stored {
        let line: Value = serde_json::from_str(line).unwrap();
        let all = pointers(&line);
        let chosen = [(); 3].map(|()| rng.choice(&all).unwrap().as_str());
        edited.extend(
            chosen
                .into_iter()
                .chain([tag])
                .map(|pointer| replaced(&line, pointer, json!(-0.5))),
        );
    }
    assert!(stream.assert_valid_if_loaded(&edited) > len);
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS, Node.js and `npm ci --prefix tests/schema`"]
fn corpus_opencode_fits_its_schemas() {
    let narrowing = r#"const created = ({ event }: types.Entry): number =>
        event.type === "message.updated" ? event.properties.info.time.created : 0;"#;
    check::<opencode::Entry>("opencode", "Entry", 793, "/event/type", narrowing);
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS, Node.js and `npm ci --prefix tests/schema`"]
fn corpus_delta_fits_its_schemas() {
    let narrowing = r#"const size = (action: types.Action): number =>
        typeof action === "object" && "add" in action ? action.add.size : 0;"#;
    check::<delta::Action>("delta", "Action", 32, "", narrowing);
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS, Node.js and `npm ci --prefix tests/schema`"]
fn corpus_temporal_fits_its_schemas() {
    let narrowing = r#"const fired = (entry: types.Entry): types.EntryTimerFired | null =>
        entry.eventType === "TimerFired" ? entry : null;"#;
    check::<temporal::Entry>("temporal", "Entry", 190, "/eventType", narrowing);
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS, Node.js and `npm ci --prefix tests/schema`"]
fn corpus_pi_fits_its_schemas() {
    let narrowing = r#"const output = (entry: types.Entry): number =>
        entry.type === "message" && entry.message.role === "assistant" ? entry.message.usage.output : 0;"#;
    check::<pi::Entry>("pi", "Entry", 2022, "/type", narrowing);
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS, Node.js and `npm ci --prefix tests/schema`"]
fn corpus_codex_fits_its_schemas() {
    let narrowing = r#"const call = (item: types.Line): string =>
        item.type === "response_item" && item.payload.type === "function_call" ? item.payload.call_id : "";"#;
    check::<codex::Line>("codex", "Line", 153, "/type", narrowing);
}
