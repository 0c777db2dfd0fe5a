//! What the spelling of a key or a value suggests about it.

use heck::ToSnakeCase;

/// How strongly the name of a key says that it is a tag.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// Nothing in the name says so.
    Unlikely,
    /// Some producers use the name for a tag and others for data, as with `status`.
    Possible,
    /// The name is usually a tag, as `event` is.
    Likely,
    /// The name is `type` or `kind`.
    Conventional,
    /// A flag says that it is a tag.
    Given,
}

/// The key in lower case, without punctuation, so that `eventType` and `event_type` are equal.
fn letters(key: &str) -> String {
    let mut letters = key.to_ascii_lowercase();
    letters.retain(char::is_alphanumeric);
    letters
}

pub(super) fn rank(key: &str) -> Rank {
    match letters(key).as_str() {
        "type" | "kind" => Rank::Conventional,
        "event" | "eventtype" | "eventname" | "eventkind" | "typename" | "subtype" | "op"
        | "action" | "messagetype" | "msgtype" | "recordtype" | "entrytype" | "detailtype"
        | "hookeventname" => Rank::Likely,
        "reason" | "role" | "status" | "method" | "cmd" | "command" | "operation" | "opcode"
        | "verb" | "phase" | "ph" | "t" | "e" | "ev" | "evt" | "tag" | "variant" | "case" => {
            Rank::Possible
        }
        _ if ends_as_tag(key) => Rank::Possible,
        _ => Rank::Unlikely,
    }
}

pub(super) fn ends_as_tag(key: &str) -> bool {
    let letters = letters(key);
    letters.ends_with("type") || letters.ends_with("kind")
}

fn has_word(key: &str, words: &str) -> bool {
    let key = key.to_snake_case();
    key.split('_')
        .any(|word| words.split_whitespace().any(|listed| listed == word))
}

/// Whether the key names a person, a place or a thing. Its values are then data, however well they
/// predict the other keys.
pub(super) fn names_identity(key: &str) -> bool {
    let words = "id uuid key name username hostname user author owner actor account customer client \
        tenant org team project repo branch session host server node device service app source \
        email login password secret token city country region path file dir cwd url model title \
        text msg message who by from to sender recipient player speaker agent person member";
    has_word(key, words)
}

/// Whether the key is one that producers put on every line, such as a time or a sequence number.
pub(super) fn is_metadata(key: &str) -> bool {
    has_word(key, "timestamp time ts at date seq sequence offset")
}

/// Whether the key is a usual name for the body of an event.
pub(super) fn is_body(key: &str) -> bool {
    let names = "event data payload properties params content body detail message msg record d c";
    names.split(' ').any(|name| name == letters(key))
}

/// Whether the key is a usual name for the part of a line that says what the line is.
pub(super) fn is_header(key: &str) -> bool {
    matches!(letters(key).as_str(), "header" | "head" | "hdr" | "meta")
}

/// Whether the key is a usual name for a map.
pub(super) fn is_map(key: &str) -> bool {
    let key = key.to_snake_case();
    let last = key.rsplit('_').next().unwrap_or_default();
    let names = "headers env environment labels annotations tags cookies dependencies map";
    names.split(' ').any(|name| name == last) || key.contains('_') && has_word(&key, "by per")
}

/// Whether the key has a word that is common in the names of fields, and rare in data.
pub(super) fn is_common_field(key: &str) -> bool {
    let words = "id ids name type kind key value count total size len length time ms index level \
        code status state mode version text message description title content data path file url \
        command query pattern limit offset timeout error result input output read write cache \
        request response primary secondary before after old new previous current first last start \
        end min max from to source target left right top bottom width height x y z lat lon lng \
        line column created updated added removed passed failed sent received enabled is has";
    has_word(key, words)
}

/// Whether the text is a path, an address, an id, a number or a sentence, and so not a name that a
/// programmer chose.
pub(super) fn is_data(text: &str) -> bool {
    text.contains(['/', '\\']) || text.len() > 64 || is_data_apart_from_slashes(text)
}

fn is_data_apart_from_slashes(text: &str) -> bool {
    let has_letters = text.contains(char::is_alphabetic);
    let numbers = || {
        text.split(|c: char| !c.is_ascii_digit())
            .filter(|run| !run.is_empty())
    };
    let has_version = text
        .as_bytes()
        .array_windows()
        .any(|[before, digit]| b"-.:#".contains(before) && digit.is_ascii_digit());
    let endings = "rs js ts tsx jsx py go c h cpp java rb sh md txt csv json jsonl toml yaml yml \
        lock html css png jpg pdf com org net io dev local internal";
    let has_ending = text
        .rsplit_once('.')
        .is_some_and(|(_, ending)| endings.split_whitespace().any(|listed| listed == ending));
    // Random letters have more capitals than words do, and change case more often.
    let is_random = text.split('_').any(|part| {
        let capitals = part.bytes().filter(u8::is_ascii_uppercase).count();
        let pairs = part.as_bytes().array_windows();
        let changes = pairs.filter(|[a, b]| a.is_ascii_lowercase() != b.is_ascii_lowercase());
        part.len() >= 12 && capitals * 3 >= part.len() && changes.count() * 3 >= part.len()
    });
    numbers().count() > if has_letters { 2 } else { 0 }
        || numbers().any(|run| run.len() > 3)
        || text.rfind('@').is_some_and(|at| at > 0)
        || text.matches(' ').count() > 3
        || has_version
        || has_ending
        || is_random
}

/// Whether a value is spelled as tags are: `tool_call`, `session.idle` or `textDocument/didOpen`.
pub(super) fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || "_$".contains(c))
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "_-.:/$".contains(c))
        && !text.contains("://")
        && !is_data_apart_from_slashes(text)
}

/// Whether the key names many things of one sort, as `scores` does and `options` does not.
pub(super) fn is_plural(key: &str) -> bool {
    let exceptions =
        "stats params args arguments options settings details properties attributes fields";
    singular(key) != key && !has_word(key, exceptions)
}

/// `entries` gives `entry`. A word that is not a regular plural stays as it is.
pub(super) fn singular(word: &str) -> String {
    let is_singular = ["ss", "us", "is", "series"]
        .iter()
        .any(|end| word.ends_with(end));
    if is_singular || word.len() < 4 {
        return word.into();
    }
    let endings = [
        ("children", "child"),
        ("ies", "y"),
        ("sses", "ss"),
        ("tches", "tch"),
        ("nches", "nch"),
        ("shes", "sh"),
        ("xes", "x"),
        ("s", ""),
    ];
    let replace = |(plural, singular)| Some(format!("{}{singular}", word.strip_suffix(plural)?));
    endings.into_iter().find_map(replace).unwrap_or(word.into())
}
