//! The events of the opencode agent runtime, and what a chat bot derives from them.

#![allow(missing_docs)]

use std::collections::{BTreeMap, BTreeSet};

use foldlog::{EventSourced, Fold, Immutable};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub timestamp: u64,
    pub thread_id: String,
    pub project_directory: String,
    #[event]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(tag = "type", content = "properties")]
pub enum Event {
    #[serde(rename = "session.created")]
    SessionCreated { info: Session },
    #[serde(rename = "session.updated")]
    SessionUpdated { info: Session },
    #[serde(rename = "session.deleted")]
    SessionDeleted { info: Session },
    #[serde(rename = "session.status")]
    SessionStatus {
        #[serde(rename = "sessionID")]
        session: String,
        status: Status,
    },
    #[serde(rename = "session.idle")]
    SessionIdle(InSession),
    #[serde(rename = "session.diff")]
    SessionDiff(InSession),
    #[serde(rename = "session.error")]
    SessionError(InSession),
    #[serde(rename = "message.updated")]
    MessageUpdated { info: Box<Message> },
    #[serde(rename = "message.part.updated")]
    PartUpdated { part: Part },
    #[serde(rename = "message.part.delta")]
    PartDelta {
        #[serde(rename = "sessionID")]
        session: String,
        delta: String,
    },
    #[serde(rename = "permission.asked")]
    PermissionAsked {
        #[serde(rename = "sessionID")]
        session: String,
        id: String,
    },
    #[serde(rename = "permission.replied")]
    PermissionReplied {
        #[serde(rename = "sessionID")]
        session: String,
        #[serde(rename = "requestID")]
        request: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
pub struct Session {
    pub id: String,
    pub title: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
pub struct InSession {
    #[serde(rename = "sessionID")]
    pub session: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Status {
    Busy,
    Idle,
    Retry,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(rename_all = "kebab-case")]
pub enum Finish {
    Stop,
    ToolCalls,
    #[serde(other)]
    Other,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
pub struct Message {
    pub id: String,
    #[serde(rename = "sessionID")]
    pub session: String,
    #[serde(rename = "parentID")]
    pub parent: Option<String>,
    pub role: Role,
    pub time: Time,
    pub error: Option<serde_json::Value>,
    pub finish: Option<Finish>,
    pub tokens: Option<Tokens>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
pub struct Time {
    pub created: u64,
    pub completed: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
pub struct Tokens {
    pub total: Option<u64>,
    pub input: u64,
    pub output: u64,
    pub reasoning: u64,
    pub cache: Cache,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
pub struct Cache {
    pub read: u64,
    pub write: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
pub struct Part {
    #[serde(rename = "sessionID")]
    pub session: String,
    pub text: Option<String>,
}

impl Event {
    /// The conversation that the event belongs to.
    pub fn session(&self) -> &str {
        match self {
            Self::SessionCreated { info }
            | Self::SessionUpdated { info }
            | Self::SessionDeleted { info } => &info.id,
            Self::SessionIdle(it) | Self::SessionDiff(it) | Self::SessionError(it) => &it.session,
            Self::MessageUpdated { info } => &info.session,
            Self::PartUpdated { part } => &part.session,
            Self::SessionStatus { session, .. }
            | Self::PartDelta { session, .. }
            | Self::PermissionAsked { session, .. }
            | Self::PermissionReplied { session, .. } => session,
        }
    }
}

impl Message {
    pub fn shows_footer(&self) -> bool {
        self.time.completed.is_some()
            && self.error.is_none()
            && self.finish != Some(Finish::ToolCalls)
    }

    pub fn token_count(&self) -> u64 {
        self.tokens.as_ref().map_or(0, |it| {
            it.total
                .unwrap_or(it.input + it.output + it.reasoning + it.cache.read + it.cache.write)
        })
    }
}

/// The corpus's four answers after one line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Answers {
    pub busy: bool,
    pub footer: bool,
    pub turn_tokens: u64,
    pub pending_permissions: usize,
}

/// The state of the first conversation that a stream names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Immutable)]
pub struct Conversation {
    id: Option<String>,
    busy: bool,
    footer: bool,
    /// When the newest prompt was created, and its id.
    prompt: Option<(u64, String)>,
    /// The tokens of each reply, by the prompt that it answers.
    tokens: BTreeMap<String, BTreeMap<String, u64>>,
    pending: BTreeSet<String>,
}

impl Conversation {
    pub fn fold() -> Fold<Entry, Self> {
        Fold::new(Self::default()).on(Self::step)
    }

    fn step(mut self, entry: &Entry) -> Self {
        let session = entry.event.session();
        if self.id.get_or_insert_with(|| session.into()) != session {
            return self;
        }
        match &entry.event {
            Event::SessionStatus { status, .. } => self.busy = *status == Status::Busy,
            Event::SessionIdle(_) => self.busy = false,
            Event::MessageUpdated { info } if info.role == Role::Assistant => {
                self.footer = info.shows_footer();
                let replies = self
                    .tokens
                    .entry(info.parent.clone().unwrap_or_default())
                    .or_default();
                replies.insert(info.id.clone(), info.token_count());
            }
            Event::MessageUpdated { info }
                if self
                    .prompt
                    .as_ref()
                    .is_none_or(|(created, _)| info.time.created > *created) =>
            {
                self.prompt = Some((info.time.created, info.id.clone()));
            }
            Event::PermissionAsked { id, .. } => _ = self.pending.insert(id.clone()),
            Event::PermissionReplied { request, .. } => _ = self.pending.remove(request),
            _ => {}
        }
        self
    }

    pub fn answers(&self) -> Answers {
        let replies = self
            .prompt
            .as_ref()
            .and_then(|(_, prompt)| self.tokens.get(prompt));
        let turn_tokens = replies.map_or(0, |replies| replies.values().sum());
        Answers {
            busy: self.busy,
            footer: self.footer,
            turn_tokens,
            pending_permissions: self.pending.len(),
        }
    }
}

/// Each stream of the corpus, with the recorded answers after each of its lines.
pub fn streams() -> impl Iterator<Item = (std::path::PathBuf, Vec<Answers>)> {
    crate::corpus_files("opencode").into_iter().map(|path| {
        let answers = crate::answers(&format!(
            "opencode/answers/{}",
            path.file_name().unwrap_or_default().display()
        ));
        (path, answers)
    })
}
