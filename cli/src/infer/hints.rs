//! The flags that override a guess.

#[derive(clap::Args)]
#[command(next_help_heading = "Overriding a guess")]
pub(crate) struct Hints {
    /// The key that names an event's kind
    #[arg(long, value_name = "KEY")]
    pub(super) tag: Option<String>,
    /// Where an event's kind and its fields stand
    #[arg(long)]
    pub(super) layout: Option<LayoutHint>,
    /// The key that holds an event's fields, in the adjacent layout
    #[arg(long, value_name = "KEY")]
    pub(super) content: Option<String>,
    /// The key that holds the event. Repeat it for an envelope inside an envelope
    #[arg(long, value_name = "KEY")]
    pub(super) envelope: Vec<String>,
    /// Make no envelope, so that each kind has all the keys of its lines
    #[arg(long, conflicts_with = "envelope")]
    pub(super) no_envelope: bool,
    /// A key that is a tag wherever it stands inside an event. May be repeated
    #[arg(long, value_name = "KEY")]
    pub(super) nested: Vec<String>,
    /// Find no tags inside an event
    #[arg(long, conflicts_with = "nested")]
    pub(super) no_nested: bool,
    /// A key that is never a tag, so that its values stay out of the output. May be repeated
    #[arg(long, value_name = "KEY")]
    pub(super) not_tag: Vec<String>,
    /// A key that holds a map, so that the map's keys stay out of the output. May be repeated
    #[arg(long = "map", value_name = "KEY")]
    pub(super) maps: Vec<String>,
    /// A key that holds a struct. May be repeated
    #[arg(long = "struct", value_name = "KEY")]
    pub(super) structs: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum LayoutHint {
    /// {"type":"said","text":"hi"}
    Flat,
    /// {"type":"said","data":{"text":"hi"}}
    Adjacent,
    /// {"said":{"text":"hi"}}
    External,
    /// {"text":"hi"}
    Untagged,
}

impl Hints {
    /// Whether a flag says that `key` is a tag.
    pub(super) fn names_tag(&self, key: &str) -> bool {
        self.tag.as_deref() == Some(key) || self.nested.iter().any(|nested| nested == key)
    }

    pub(super) fn names_map(&self, key: &str) -> bool {
        self.maps.iter().any(|map| map == key)
    }

    pub(super) fn names_struct(&self, key: &str) -> bool {
        self.structs.iter().any(|it| it == key)
    }
}
