//! The second stage: a model of every version of every kind, checked against the rules.

mod check;
mod history;
mod keys;
mod lock;
mod names;
mod unsupported;

use serde_derive_internals::attr::{self, TagType};
use syn::{Data, DeriveInput, Expr, Variant};

use self::history::History;
use crate::errors::Errors;
use crate::model::{CustomFormat, Derive, Item, Kind, Layout, Role, With};
use crate::parse::docs;
use crate::parse::event::{self, AttributeSite};
use crate::parse::serde::Serde;

/// `None` only when the input is too broken to generate even placeholder items.
pub(crate) fn item(derive: Derive, input: &DeriveInput, errors: &Errors) -> Option<Item> {
    let marked = |field: &syn::Field| field.attrs.iter().any(event::is_marker);
    let site = match (&input.data, derive) {
        (Data::Union(data), _) => {
            errors.at(
                data.union_token,
                "a union cannot be part of an event; use an enum",
            );
            return None;
        }
        (_, Derive::Immutable) => AttributeSite::Plain,
        (Data::Enum(_), _) => AttributeSite::Enum,
        (Data::Struct(data), _) if data.fields.iter().any(marked) => AttributeSite::Envelope,
        (Data::Struct(_), _) => AttributeSite::Struct,
    };
    let own = event::attributes(&input.attrs, site, errors);
    let serde = Serde {
        derive,
        input,
        errors,
        bounds: Default::default(),
    };
    let container =
        serde.container((site == AttributeSite::Enum && own.external.is_none()).then_some("type"));
    let converted = container
        .type_from()
        .map(|ty| ("from", ty))
        .or(container.type_try_from().map(|ty| ("try_from", ty)));
    let custom_format = match converted {
        _ if own.opaque => Some(CustomFormat::Opaque),
        Some((how, ty)) if derive == Derive::Immutable => {
            Some(CustomFormat::Converted(how, Box::new(ty.clone())))
        }
        _ => None,
    };
    if derive == Derive::EventSourced {
        unsupported::container(input, site, &own, errors);
    }

    let history = History {
        serde: &serde,
        container: &container,
        site,
        has_custom_format: custom_format.is_some(),
    };
    let (layout, mut kinds) = match &input.data {
        Data::Struct(data) => {
            let layout = match data.fields.iter().position(marked) {
                Some(event) if site == AttributeSite::Envelope => Layout::Envelope(event),
                _ if container.transparent() && site == AttributeSite::Plain => Layout::Transparent,
                _ => Layout::Struct,
            };
            let versions = history.versions(
                &input.ident,
                &data.fields,
                &own.changes,
                container.rename_all_rules(),
                With::default(),
            );
            let (ident, docs) = (input.ident.clone(), docs(&input.attrs));
            let name = syn::ext::IdentExt::unraw(&ident).to_string();
            (
                layout,
                vec![Kind {
                    view: ident.clone(),
                    ident,
                    docs,
                    name,
                    aliases: Vec::new(),
                    role: Role::Plain,
                    is_nested: false,
                    versions,
                }],
            )
        }
        Data::Enum(data) => {
            let live = data.variants.iter().map(|variant| (variant, None));
            let retired = own
                .retired
                .iter()
                .map(|(variant, with)| (variant, Some(with)));
            let kinds = live
                .chain(retired)
                .map(|(variant, with)| kind(&history, variant, with))
                .collect();
            (layout(&container, derive), kinds)
        }
        Data::Union(_) => return None,
    };
    names::views(&mut kinds);

    let mut item = Item {
        derive,
        ident: input.ident.clone(),
        docs: docs(&input.attrs),
        vis: input.vis.clone(),
        generics: input.generics.clone(),
        bounds: serde.bounds.take(),
        krate: own.krate.unwrap_or_else(|| syn::parse_quote!(::foldlog)),
        module: own.module.unwrap_or_else(|| names::module(&input.ident)),
        layout,
        version_key: own
            .version_key
            .as_ref()
            .map_or("v".into(), syn::LitStr::value),
        numeric_tag: own.numeric_tag.is_some() && own.external.is_none(),
        denies_unknown: container.deny_unknown_fields(),
        expecting: container.expecting().map(String::from),
        custom_format,
        kinds,
        lock: None,
    };
    if derive == Derive::EventSourced {
        check::item(&item, errors);
        item.lock = own
            .lock
            .and_then(|attribute| errors.keep(lock::read(attribute, &item)));
    }
    let can_stand_in = derive == Derive::Immutable || input.generics.lifetimes().next().is_none();
    (can_stand_in && check::distinct_idents(&item, errors)).then_some(item)
}

fn layout(container: &attr::Container, derive: Derive) -> Layout {
    match container.tag() {
        TagType::Internal { tag } => Layout::Flat { tag: tag.clone() },
        TagType::Adjacent { tag, content } => Layout::Adjacent {
            tag: tag.clone(),
            content: content.clone(),
        },
        TagType::None if derive == Derive::Immutable => Layout::Untagged,
        TagType::External | TagType::None => Layout::External,
    }
}

fn kind(history: &History<'_>, variant: &Variant, retired: Option<&Expr>) -> Kind {
    let Serde { derive, errors, .. } = *history.serde;
    let site = if derive == Derive::Immutable {
        AttributeSite::PlainVariant
    } else {
        AttributeSite::Variant
    };
    let own = event::attributes(&variant.attrs, site, errors);
    let (parsed, with) = history.serde.variant(variant, history.container);
    if derive == Derive::EventSourced {
        unsupported::variant(variant, &parsed, &own, retired.is_some(), errors);
    }
    let role = match retired {
        Some(with) => Role::Retired(with.clone()),
        None if own.unknown.is_some() && variant.fields.len() == 1 => Role::Unknown,
        None if parsed.other() => Role::Other,
        None if own.untagged.is_some() => Role::Untagged,
        None if derive == Derive::EventSourced => Role::Plain,
        None if parsed.skip_deserializing() => Role::Skipped,
        None if parsed.untagged() => Role::Untagged,
        None => Role::Plain,
    };
    let rules = parsed
        .rename_all_rules()
        .or(history.container.rename_all_fields_rules());
    // The name that is written is the kind's name. Any other that is read is an alias.
    let name = parsed.name().serialize_name().value.clone();
    let read = parsed.aliases().iter().map(|alias| alias.value.clone());
    let name = if parsed.aliases().iter().any(|alias| alias.value == name) {
        name
    } else {
        parsed.name().deserialize_name().value.clone()
    };
    Kind {
        ident: variant.ident.clone(),
        view: variant.ident.clone(),
        docs: docs(&variant.attrs),
        aliases: read.filter(|alias| *alias != name).collect(),
        name,
        is_nested: own.nested.is_some() && variant.fields.len() == 1,
        role,
        versions: history.versions(&variant.ident, &variant.fields, &own.changes, rules, with),
    }
}
