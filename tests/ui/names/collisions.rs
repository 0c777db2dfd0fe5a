use foldlog::EventSourced;

#[derive(EventSourced)]
enum OneWireName {
    Said,
    #[serde(rename = "Said")]
    Spoke, // error
}

#[derive(EventSourced)]
#[event(retired(#[serde(rename = "old")] Said, with = |_| None))] // error
enum OneRustName {
    Said,
}

#[derive(EventSourced)]
enum FieldIsTheTag {
    Said { r#type: String }, // error
}

#[derive(EventSourced)]
enum FieldIsTheVersion {
    Measured { v: f64 }, // error
}

#[derive(EventSourced)]
enum FieldIsTheLogKey {
    Said { _log: String }, // error
}

#[derive(EventSourced)]
enum TwoFields {
    Said {
        text: String,
        #[serde(alias = "text")]
        body: String, // error
    },
}

#[derive(EventSourced)]
#[event(external)]
#[serde(rename_all = "lowercase")]
enum KindIsTheVersion {
    V, // error
}

#[derive(EventSourced)]
#[serde(tag = "t", content = "v")]
enum ContentIsTheVersion { // error
    Said,
}

#[derive(EventSourced)]
enum NotReadBack {
    #[serde(rename(serialize = "said"))]
    Said, // error
    Left {
        #[serde(rename(serialize = "why"))]
        reason: String, // error
    },
}

fn main() {}
