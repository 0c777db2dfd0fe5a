//! What Ajv and the TypeScript compiler make of the output.

use foldlog::schema::Versions;
use serde_json::{Value, json};

use crate::stream::{Stream, pointers, replaced};
use crate::{events, fields, names};

/// The streams whose schemas can say exactly what loads.
fn exact() -> impl Iterator<Item = Stream> {
    let streams = [
        events::chat(),
        events::flat(),
        events::open(),
        fields::exact(),
        names::odd(),
    ];
    streams.into_iter().chain(events::layouts())
}

fn all() -> impl Iterator<Item = Stream> {
    exact()
        .chain(events::logs())
        .chain([fields::loose(), fields::foreign()])
}

/// The line with each of its values replaced, each key removed, and a key added to each object.
fn edits(line: &str) -> Vec<String> {
    let line: Value = serde_json::from_str(line).unwrap();
    let mut edits = Vec::new();
    for pointer in pointers(&line) {
        let mut values = vec![
            json!(null),
            json!(true),
            json!(-200),
            json!(300),
            json!(1.5),
            json!("other"),
        ];
        match line.pointer(&pointer).unwrap() {
            Value::Number(_) => values.extend([json!(0), json!(2), json!([]), json!({})]),
            Value::Array(items) => values.extend([json!([]), json!([&items[..], items].concat())]),
            Value::Object(entries) => {
                for key in entries.keys() {
                    let mut fewer = entries.clone();
                    fewer.remove(key);
                    values.push(fewer.into());
                }
                for key in ["extra", "tags", "size"] {
                    let mut more = entries.clone();
                    more.insert(key.into(), json!(1));
                    values.push(more.into());
                }
            }
            _ => {}
        }
        edits.extend(
            values
                .into_iter()
                .map(|value| replaced(&line, &pointer, value)),
        );
    }
    edits
}

#[test]
#[ignore = "needs Node.js and `npm ci --prefix tests/schema`"]
fn stored_and_upcast_lines_are_valid() {
    all().for_each(|stream| stream.assert_valid());
}

#[test]
#[ignore = "needs Node.js and `npm ci --prefix tests/schema`"]
fn an_edited_line_is_valid_exactly_if_it_loads() {
    for stream in exact() {
        let lines: Vec<_> = stream.stored.iter().flat_map(|line| edits(line)).collect();
        let refused = stream.assert_valid_if_loaded(&lines);
        assert!(0 < refused && refused < lines.len());
    }
}

#[test]
#[ignore = "needs Node.js and `npm ci --prefix tests/schema`"]
fn where_a_schema_cannot_be_exact_it_takes_every_line_that_loads() {
    for stream in [fields::loose(), fields::foreign()] {
        let lines = stream.stored.iter().flat_map(|line| edits(line));
        // `Bytes` also reads a string, though it has the shape of a list.
        let lines = lines.filter(|line| !line.contains(r#""bytes":"other""#));
        let lines: Vec<_> = lines.filter(|line| (stream.loads)(line)).collect();
        stream.assert_valid_if_loaded(&lines);
    }
}

#[test]
#[ignore = "needs Node.js and `npm ci --prefix tests/schema`"]
fn each_foreign_type_refuses_a_value_of_the_wrong_type() {
    let stream = fields::foreign();
    let line: Value = serde_json::from_str(&stream.stored[0]).unwrap();
    let lines: Vec<_> = pointers(&line)
        .iter()
        .map(|pointer| replaced(&line, pointer, json!(true)))
        .collect();
    assert_eq!(stream.assert_valid_if_loaded(&lines), lines.len());
}

#[test]
#[ignore = "needs Node.js and `npm ci --prefix tests/schema`"]
fn old_versions_old_names_and_retired_kinds_are_not_current() {
    let chat = events::chat();
    assert_eq!(
        chat.validate(Versions::Current, &chat.stored),
        [false, false, true, true, false, false]
    );
}

#[test]
#[ignore = "needs Node.js and `npm ci --prefix tests/schema`"]
fn typescript_takes_stored_and_upcast_lines_as_literals() {
    all().for_each(|stream| stream.assert_typed(""));
}

#[test]
#[ignore = "needs Node.js and `npm ci --prefix tests/schema`"]
fn typescript_narrows_on_the_tag_and_the_version() {
    events::chat().assert_typed(
        r#"
        function tags(event: types.Chat): string[] {
            // @ts-expect-error
            const early: string[] = event.tags;
            return event.type === "said" && event.v === 2 ? event.tags : [];
        }
        // @ts-expect-error
        const wrong: types.Chat = { type: "said", v: 2, text: 5, tags: [] };
        // @ts-expect-error
        const lacking: types.Chat = { type: "said", v: 2, text: "hi" };
        // @ts-expect-error
        const undeclared: types.Chat = { type: "waved" };"#,
    );
}

#[test]
#[ignore = "needs Node.js and `npm ci --prefix tests/schema`"]
fn typescript_narrows_beside_unknown_kinds_and_does_not_forget_them() {
    events::flat().assert_typed(
        r#"
        function id(event: types.Flat): number {
            switch (event.kind) {
                case "Payload": return event.id;
                case "Nested": return event.shape === "Circle" ? event.radius : 0;
                case "Batch": return id(event.events[0]);
                case "Unit": case "Strict": case "Shared": case "Counts": return 0;
            }
            // @ts-expect-error
            event satisfies never;
            return 0;
        }
        const any: types.Flat<string> = { kind: "Anything", id: [] };
        // @ts-expect-error
        const wrong: Line = { kind: "Payload", id: "1" };"#,
    );
    events::open().assert_typed(
        r#"
        const size = (event: types.Open): number =>
            typeof event === "object" && "Add" in event ? event.Add.size : 0;
        // @ts-expect-error
        const wrong: Line = { Add: { size: "1" } };"#,
    );
}

#[test]
#[ignore = "needs Node.js and `npm ci --prefix tests/schema`"]
fn typescript_finds_no_code_in_a_comment() {
    names::odd().assert_typed("const exported: [keyof typeof types] extends [never] ? 0 : 1 = 0;");
}
