//! Holds an event type's schemas against its lines, with Ajv and the TypeScript compiler.
//!
//! Both need Node.js, and `npm ci --prefix tests/schema`.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use foldlog::schema::{self, Versions};
use foldlog::{EventSourced, jsonl};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Stored lines, and their event type.
pub(crate) struct Stream {
    name: &'static str,
    pub(crate) stored: Vec<String>,
    /// The same events, as this build writes them.
    current: Vec<String>,
    /// The tags of the kinds that the type does not declare.
    other_kinds: BTreeSet<String>,
    pub(crate) loads: fn(&str) -> bool,
    json_schema: fn(Versions) -> String,
    typescript: fn(Versions) -> String,
}

fn load<E: EventSourced>(line: &str) -> Result<Vec<E>, foldlog::Error> {
    jsonl::from_reader(line.as_bytes()).ignore_log().collect()
}

impl Stream {
    /// `name` is that of `E`.
    pub(crate) fn of<E: EventSourced>(name: &'static str, text: &str) -> Self {
        let stored: Vec<String> = text.trim().lines().map(|line| line.trim().into()).collect();
        let events = stored.iter().flat_map(|line| load::<E>(line).expect(line));
        let events: Vec<_> = events.collect();
        assert!(!events.is_empty());
        let unknown = events.iter().filter_map(E::as_unknown);
        Self {
            name,
            stored,
            current: events
                .iter()
                .map(|event| serde_json::to_string(event).unwrap())
                .collect(),
            other_kinds: unknown.map(|event| event.kind().into()).collect(),
            loads: |line| load::<E>(line).is_ok(),
            json_schema: schema::json_schema::<E>,
            typescript: schema::typescript::<E>,
        }
    }

    fn lines(&self, versions: Versions) -> &[String] {
        match versions {
            Versions::Stored => &self.stored,
            Versions::Current => &self.current,
        }
    }

    /// Whether each of `lines` is valid.
    pub(crate) fn validate(&self, versions: Versions, lines: &[String]) -> Vec<bool> {
        let files = [
            ("schema.json", (self.json_schema)(versions)),
            ("lines.jsonl", lines.join("\n")),
        ];
        let verdicts = node("validate.js", &files, &[])
            .unwrap_or_else(|error| panic!("{}: {error}", self.name));
        let verdicts: Vec<bool> = serde_json::from_str(&verdicts).unwrap();
        assert_eq!(verdicts.len(), lines.len());
        verdicts
    }

    /// The stored lines fit the one schema, and what they upcast to fits the other.
    pub(crate) fn assert_valid(&self) {
        for versions in [Versions::Stored, Versions::Current] {
            let lines = self.lines(versions);
            for (line, is_valid) in lines.iter().zip(self.validate(versions, lines)) {
                assert!(is_valid, "{} as {versions:?}: {line}", self.name);
            }
        }
    }

    /// Each of `lines` is valid exactly if it loads. Returns how many do not load.
    pub(crate) fn assert_valid_if_loaded(&self, lines: &[String]) -> usize {
        let verdicts = self.validate(Versions::Stored, lines);
        let disputed = lines
            .iter()
            .zip(&verdicts)
            .filter(|(line, valid)| (self.loads)(line) != **valid);
        let disputed: Vec<_> = disputed
            .map(|(line, valid)| format!("valid is {valid}: {line}"))
            .collect();
        assert!(
            disputed.is_empty(),
            "{}:\n{}",
            self.name,
            disputed.join("\n")
        );
        verdicts.iter().filter(|valid| !**valid).count()
    }

    /// `tsc --strict` takes each line as a typed literal, and then `code`, which finds the
    /// declarations in `types`.
    pub(crate) fn assert_typed(&self, code: &str) {
        for versions in [Versions::Stored, Versions::Current] {
            let (name, types) = (self.name, (self.typescript)(versions));
            let mut argument = String::new();
            if types.contains(&format!("type {name}<")) {
                let tags = self
                    .other_kinds
                    .iter()
                    .map(|tag| format!(" | {}", json!(tag)));
                argument = format!("<never{}>", tags.collect::<String>());
            }
            let literals = self.lines(versions).iter().enumerate();
            let literals: String = literals
                .map(|(index, line)| format!("const line{index}: Line = {line};\n"))
                .collect();
            let main = format!(
                "import type * as types from './types.js';\ntype Line = types.{name}{argument};\n{literals}{code}"
            );
            let files = [("types.d.ts", types), ("main.ts", main)];
            let options = ["--strict", "--exactOptionalPropertyTypes", "--noEmit"];
            if let Err(error) = node("node_modules/typescript/bin/tsc", &files, &options) {
                panic!("{name} as {versions:?}:\n{error}");
            }
        }
    }
}

/// Runs `script` on `files`, and returns what it prints.
fn node(script: &str, files: &[(&str, String)], options: &[&str]) -> Result<String, String> {
    let folder = TempDir::new().unwrap();
    let mut node = Command::new("node");
    node.current_dir(&folder)
        .arg(format!("{}/schema/{script}", env!("CARGO_MANIFEST_DIR")))
        .args(options);
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
        node.arg(name);
    }
    let output = node.output().expect("node is on the PATH");
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    if output.status.success() {
        Ok(printed)
    } else {
        Err(printed)
    }
}

/// The JSON pointer of `value` and of each value in it.
pub(crate) fn pointers(value: &Value) -> Vec<String> {
    let parts: Vec<_> = match value {
        Value::Array(items) => (0..)
            .map(|index: usize| index.to_string())
            .zip(items)
            .collect(),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| (key.replace('~', "~0").replace('/', "~1"), value))
            .collect(),
        _ => Vec::new(),
    };
    let inner = parts.into_iter().flat_map(|(step, part)| {
        pointers(part)
            .into_iter()
            .map(move |rest| format!("/{step}{rest}"))
    });
    [String::new()].into_iter().chain(inner).collect()
}

/// The text of `line` with another value at `pointer`.
pub(crate) fn replaced(line: &Value, pointer: &str, value: Value) -> String {
    let mut line = line.clone();
    *line.pointer_mut(pointer).unwrap() = value;
    line.to_string()
}
