//! Builds the event enums and their envelopes.

use indexmap::IndexMap;

use super::hints::LayoutHint;
use super::kinds::{Kind, kinds};
use super::layout::{self, Plan};
use super::objects::{LOG_KEY, Objects, Record, Seen, VERSION_KEY};
use super::text::Rank;
use super::values::{Builder, child, unused_key};
use super::{maps, tags};
use crate::model::{Body, Enum, Field, Id, Item, Layout, Role, Tag, Type, Variant};

/// How many levels of kinds inside kinds are looked for.
const MAX_NESTING: usize = 2;
const NO_TAG: &str = "(no tag)";

/// Where an event enum stands.
#[derive(Clone, Copy)]
struct Site<'a> {
    place: &'a [String],
    /// The names of the kinds that it is inside.
    outer: &'a [String],
    may_nest: bool,
}

/// Whether the last kind of `path` may have kinds inside it. Those are named `outer/inner`, so no
/// other of the enum's `names` may start that way.
fn may_nest(path: &[String], names: &[String]) -> bool {
    let prefix = format!("{}/", path.last().map_or("", String::as_str));
    path.len() <= MAX_NESTING && !names.iter().any(|name| name.starts_with(&prefix))
}

impl Builder<'_> {
    /// Defines the type of a whole line.
    pub(super) fn line_type(&mut self, lines: Objects, name: &str) -> Result<Id, String> {
        let plan = layout::plan(&lines, self.hints)?;
        self.planned(lines, plan, &[name.into()])
    }

    fn planned(
        &mut self,
        mut objects: Objects,
        plan: Plan,
        place: &[String],
    ) -> Result<Id, String> {
        let count = objects.count();
        self.note_keys(&mut objects);
        // The enum is named after the root type, even where an envelope has that name.
        let enum_place = [format!("{} kind", place[0])];
        let site = |shared: &[_]| Site {
            place: if shared.is_empty() && place.len() == 1 {
                place
            } else {
                &enum_place
            },
            outer: &[],
            may_nest: true,
        };
        let (shared, event) = match plan {
            Plan::Envelope(key, plan) => {
                let inner = layout::inside(&objects, &key).expect("the plan found objects there");
                objects.remove(&key);
                let event = self.planned(inner, *plan, &child(place, &key))?;
                let mut record = objects.into_record();
                maps::demote_data_keys(&mut record);
                record.others = None;
                let mut fields = self.fields(record, place);
                fields.push(event_field(key, event, Role::Event));
                return Ok(self.define(Item::Struct(fields), place));
            }
            Plan::Untagged => {
                let tag = unused_key("type", |key| objects.keys().contains(key));
                self.tallies.add_all(&[], NO_TAG, &objects);
                let site = site(&[]);
                let variants = vec![Variant {
                    label: "line".into(),
                    tags: Vec::new(),
                    body: Body::Fields(self.own_fields(objects.into_record(), site.place)),
                }];
                return Ok(self.define_events(Layout::Flat { tag }, variants, site));
            }
            Plan::External(mut keys) => {
                if self.hints.no_envelope && !keys.is_empty() {
                    return Err(format!("--no-envelope: the key `{}` needs one", keys[0]));
                }
                let tallied = objects.clone();
                let version = objects.remove(VERSION_KEY);
                let mut shared: Vec<_> = keys
                    .drain(..)
                    .map(|key| (objects.remove(&key), key))
                    .collect();
                // A line that is only a string has no room for an envelope.
                if version.count > 0 && !objects.has_bare_names() && !self.hints.no_envelope {
                    shared.push((version, VERSION_KEY.into()));
                }
                let event = self.external(objects, &tallied, site(&shared));
                (shared, event)
            }
            Plan::Tagged(tag) => {
                let mut split = objects.split(&tag);
                let content = self.given_or_guessed_content(&split, &tag)?;
                let keys = match &content {
                    Some(content) => beside_content(&split, content),
                    None if self.hints.no_envelope || place.len() > 1 => Vec::new(),
                    None => layout::envelope_keys(&split),
                };
                if self.hints.no_envelope && !keys.is_empty() {
                    return Err(format!("--no-envelope: the key `{}` needs one", keys[0]));
                }
                let tallied = split.clone();
                let shared = keys.into_iter().map(|key| {
                    let mut seen = Seen::default();
                    split
                        .values_mut()
                        .for_each(|kind| seen.merge(kind.remove(&key)));
                    (seen, key)
                });
                let shared: Vec<_> = shared.collect();
                let event = self.tagged(split, &tallied, tag, content, site(&shared));
                (shared, event)
            }
        };
        if shared.is_empty() {
            return Ok(event);
        }
        let record = Record {
            count,
            fields: shared
                .into_iter()
                .filter(|(seen, _)| !seen.repeated)
                .map(|(seen, key)| (key, seen))
                .collect(),
            ..Record::default()
        };
        let mut fields = self.fields(record, place);
        fields.push(event_field("kind".into(), event, Role::FlattenedEvent));
        Ok(self.define(Item::Struct(fields), place))
    }

    fn given_or_guessed_content(
        &self,
        split: &IndexMap<Option<Tag>, Objects>,
        tag: &str,
    ) -> Result<Option<String>, String> {
        let allows_envelope = !self.hints.no_envelope;
        match (&self.hints.content, self.hints.layout) {
            (Some(_), Some(LayoutHint::Flat)) => Err("the flat layout has no --content".into()),
            (Some(key), _) if split.values().any(|kind| kind.under(key).next().is_some()) => {
                Ok(Some(key.clone()))
            }
            (Some(key), _) => Err(format!("--content: no line has `{key}` beside `{tag}`")),
            (None, Some(LayoutHint::Flat)) => Ok(None),
            (None, Some(_)) => match layout::content_key(split, allows_envelope, true) {
                None => Err(format!(
                    "--layout adjacent: no line has a key beside `{tag}`"
                )),
                content => Ok(content),
            },
            (None, None) => Ok(layout::content_key(split, allows_envelope, false)),
        }
    }

    /// Drops the key that foldlog's readers hide, and notes those that the version key must avoid.
    fn note_keys(&mut self, objects: &mut Objects) {
        for record in objects.groups.values_mut() {
            record.fields.shift_remove(LOG_KEY);
            self.event_keys.extend(record.fields.keys().cloned());
            if record.overflowed {
                self.event_keys.insert(VERSION_KEY.into());
            }
        }
    }

    /// `tallied` is `split` as it was before an envelope took its keys.
    fn tagged(
        &mut self,
        split: IndexMap<Option<Tag>, Objects>,
        tallied: &IndexMap<Option<Tag>, Objects>,
        tag: String,
        content: Option<String>,
        site: Site<'_>,
    ) -> Id {
        let names = Vec::from_iter(split.keys().flatten().map(Tag::to_string));
        let mut variants = Vec::new();
        for Kind {
            label,
            tags,
            mut objects,
        } in kinds(split, &tag)
        {
            let place = child(site.place, &label);
            let outer = child(
                site.outer,
                &tags.first().map(Tag::to_string).unwrap_or_default(),
            );
            let inner = Site {
                place: &place,
                outer: &outer,
                may_nest: may_nest(&outer, &names),
            };
            let body = match &content {
                _ if tags.is_empty() => {
                    Body::Fields(self.own_fields(objects.into_record(), &place))
                }
                Some(content) => {
                    let count = objects.count();
                    self.content(
                        objects.remove(content),
                        count,
                        Some(content),
                        Some(&tag),
                        inner,
                    )
                }
                None => self.beside_tag(objects, inner),
            };
            if !matches!(body, Body::Nested(_)) {
                let is_own = |tag: &Option<Tag>| {
                    tag.as_ref().map_or(tags.is_empty(), |it| tags.contains(it))
                };
                for (tag, objects) in tallied.iter().filter(|(tag, _)| is_own(tag)) {
                    let name = tag.as_ref().map_or(NO_TAG.into(), Tag::to_string);
                    self.tallies.add_all(site.outer, &name, objects);
                }
            }
            variants.push(Variant { label, tags, body });
        }
        let layout = match content {
            Some(content) => Layout::Adjacent { tag, content },
            None => Layout::Flat { tag },
        };
        self.define_events(layout, variants, site)
    }

    /// `tallied` is `objects` as they were before an envelope took its keys.
    fn external(&mut self, objects: Objects, tallied: &Objects, site: Site<'_>) -> Id {
        let names = Vec::from_iter(objects.keys().into_iter().map(String::from));
        let mut variants = Vec::new();
        for (name, seen) in objects.into_record().fields {
            let (place, outer) = (child(site.place, &name), child(site.outer, &name));
            let (count, inner) = (
                seen.count,
                Site {
                    place: &place,
                    outer: &outer,
                    may_nest: may_nest(&outer, &names),
                },
            );
            let body = self.content(seen, count, None, None, inner);
            if !matches!(body, Body::Nested(_)) {
                for (candidates, record) in &tallied.groups {
                    if let Some(seen) = record.fields.get(&name) {
                        self.tallies.add(
                            &outer,
                            candidates.get(VERSION_KEY),
                            seen.count,
                            seen.bytes,
                        );
                    }
                }
            }
            variants.push(Variant {
                label: name.clone(),
                tags: vec![Tag::Text(name)],
                body,
            });
        }
        self.define_events(Layout::External, variants, site)
    }

    /// The body of a kind in the flat layout, where a second tag may stand beside the first.
    fn beside_tag(&mut self, objects: Objects, site: Site<'_>) -> Body {
        let tag = tags::best_inside(&objects, self.hints, |tag| {
            tag.rank >= Rank::Likely && tag.coverage == 1.0 && tag.predicts_keys()
        });
        match tag.filter(|_| site.may_nest) {
            Some(tag) => {
                let split = objects.split(&tag.key);
                Body::Nested(self.tagged(split.clone(), &split, tag.key, None, site))
            }
            None => Body::Fields(self.own_fields(objects.into_record(), site.place)),
        }
    }

    /// The body of a kind whose `count` lines have it under a key: `content`, or the kind's name.
    fn content(
        &mut self,
        seen: Seen,
        count: u64,
        content: Option<&str>,
        outer_tag: Option<&str>,
        site: Site<'_>,
    ) -> Body {
        let mut shape = seen.shape;
        shape.nulls |= seen.count < count;
        if shape.json_type_count() == 0 {
            return Body::Fields(Vec::new());
        }
        if !shape.is_object() {
            return Body::Value(self.value_type(shape, site.place));
        }
        let may_nest = !shape.nulls && site.may_nest && !self.hints.no_nested;
        let tag = tags::best_inside(&shape.objects, self.hints, |tag| {
            let repeats_outer = Some(tag.key.as_str()) == outer_tag && tag.is_named_as_tag();
            may_nest && tag.coverage == 1.0 && (repeats_outer || tag.predicts_keys())
        });
        if let Some(tag) = tag {
            self.note_keys(&mut shape.objects);
            let split = shape.objects.split(&tag.key);
            let content = layout::content_key(&split, false, false);
            return Body::Nested(self.tagged(split.clone(), &split, tag.key, content, site));
        }
        let is_external =
            layout::external(&shape.objects, false, Some("")).is_some_and(|it| it.is_empty());
        if may_nest && is_external && !shape.objects.keys().contains(VERSION_KEY) {
            self.note_keys(&mut shape.objects);
            return Body::Nested(self.external(shape.objects.clone(), &shape.objects, site));
        }
        let mut record = shape.objects.clone().into_record();
        let name = content
            .or(site.place.last().map(String::as_str))
            .unwrap_or_default();
        let is_map = self.hints.names_map(name)
            || !self.hints.names_struct(name)
                && !record.fields.is_empty()
                && maps::is_map(&record, "");
        if is_map || record.fields.is_empty() && record.others.is_some() {
            let map = self.map_type(record, site.place);
            return Body::Value(if shape.nulls { map.nullable() } else { map });
        }
        // foldlog reads a null or absent body as an object with no keys.
        record.count = count;
        maps::demote_data_keys(&mut record);
        Body::Fields(self.fields(record, site.place))
    }

    fn define_events(&mut self, layout: Layout, variants: Vec<Variant>, site: Site<'_>) -> Id {
        let events = Enum {
            layout,
            is_event: true,
            variants,
        };
        self.define(Item::Enum(events), site.place)
    }
}

/// The keys that the tagged kinds have besides `content`.
fn beside_content(split: &IndexMap<Option<Tag>, Objects>, content: &str) -> Vec<String> {
    let tagged = split.iter().filter(|(tag, _)| tag.is_some());
    let keys: IndexMap<_, _> = tagged.flat_map(|(_, kind)| kind.key_counts()).collect();
    keys.into_keys()
        .filter(|key| *key != content)
        .map(String::from)
        .collect()
}

fn event_field(key: String, event: Id, role: Role) -> Field {
    Field {
        key,
        ty: Type::Named(event),
        may_be_absent: false,
        role,
    }
}
