//! The syntax of one `#[event(...)]`, wherever it stands.

use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Expr, Field, Fields, Ident, LitInt, LitStr, Meta, Path, Token, Type, Variant, token,
};

/// One key with its value. Where it may stand is for the caller to say.
pub(super) struct AttributeKey {
    pub word: Ident,
    pub value: Value,
}

pub(super) enum Value {
    Crate(Path),
    Default(Option<Expr>),
    DefaultWith(Expr),
    External,
    Lock(LitStr),
    Module(Ident),
    Nested,
    NumericTag,
    Opaque,
    Removed(Vec<Field>),
    RenamedFrom(LitStr),
    Retired(Box<Variant>, Expr),
    RetypedFrom(Vec<Attribute>, Box<Type>),
    Since(LitInt),
    Unknown,
    Untagged,
    VersionKey(LitStr),
    Was(Fields),
    With(Expr),
}

/// The keys of `attribute`; none for a bare `#[event]`.
pub(super) fn parse(attribute: &Attribute) -> syn::Result<Vec<AttributeKey>> {
    if let Meta::Path(_) = attribute.meta {
        return Ok(Vec::new());
    }
    let keys = Vec::from_iter(
        attribute.parse_args_with(Punctuated::<AttributeKey, Token![,]>::parse_terminated)?,
    );
    for (index, key) in keys.iter().enumerate() {
        let may_repeat = matches!(key.value, Value::Retired(..) | Value::Removed(_));
        if !may_repeat && keys[..index].iter().any(|earlier| earlier.word == key.word) {
            return Err(syn::Error::new_spanned(
                &key.word,
                format!("`{}` is given twice; remove one", key.word),
            ));
        }
    }
    Ok(keys)
}

impl Parse for AttributeKey {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let word = Ident::parse_any(input)?;
        let value = match &*word.to_string() {
            "crate" => Value::Crate(assigned(input, &word, "path::to::foldlog")?),
            "default" if input.peek(Token![=]) => {
                Value::Default(Some(assigned(input, &word, "expression")?))
            }
            "default" => Value::Default(None),
            "default_with" => Value::DefaultWith(function(input, &word)?),
            "external" => Value::External,
            "lock" => Value::Lock(assigned(input, &word, "\"events.lock\"")?),
            "module" => Value::Module(assigned(input, &word, "name")?),
            "nested" => Value::Nested,
            "numeric_tag" => Value::NumericTag,
            "opaque" => Value::Opaque,
            "removed" => {
                let fields;
                syn::parenthesized!(fields in input);
                Value::Removed(Vec::from_iter(
                    fields.parse_terminated(Field::parse_named, Token![,])?,
                ))
            }
            "renamed_from" => Value::RenamedFrom(assigned(input, &word, "\"old_name\"")?),
            "retired" => retired(input, &word)?,
            "retyped_from" => {
                let OldType(attributes, ty) = assigned(input, &word, "OldType")?;
                Value::RetypedFrom(attributes, ty)
            }
            "since" => Value::Since(assigned(input, &word, "2")?),
            "unknown" => Value::Unknown,
            "untagged" => Value::Untagged,
            "version_key" => Value::VersionKey(assigned(input, &word, "\"rev\"")?),
            "was" if input.peek(token::Brace) => Value::Was(Fields::Named(input.parse()?)),
            "was" if input.peek(token::Paren) => Value::Was(Fields::Unnamed(input.parse()?)),
            "was" => {
                return Err(syn::Error::new_spanned(
                    word,
                    "expected `was { field: Type }` or `was(Payload)`",
                ));
            }
            "with" => Value::With(function(input, &word)?),
            _ => {
                let message = format!(
                    "unknown attribute `{word}`; names and layouts are set with `#[serde(...)]`, and `#[event(...)]` takes \
                     crate, default, default_with, external, lock, module, nested, numeric_tag, opaque, removed, \
                     renamed_from, retired, retyped_from, since, unknown, untagged, version_key, was and with"
                );
                return Err(syn::Error::new_spanned(word, message));
            }
        };
        Ok(Self { word, value })
    }
}

fn assigned<T: Parse>(input: ParseStream<'_>, word: &Ident, example: &str) -> syn::Result<T> {
    let value = input.parse::<Token![=]>().and_then(|_| input.parse());
    value.map_err(|_| syn::Error::new_spanned(word, format!("expected `{word} = {example}`")))
}

fn function(input: ParseStream<'_>, word: &Ident) -> syn::Result<Expr> {
    match assigned(input, word, "function")? {
        Expr::Lit(literal) => Err(syn::Error::new_spanned(
            literal,
            "name the function without quotes",
        )),
        function => Ok(function),
    }
}

fn retired(input: ParseStream<'_>, word: &Ident) -> syn::Result<Value> {
    let inner;
    syn::parenthesized!(inner in input);
    let variant = inner.parse()?;
    let with = inner
        .parse::<Token![,]>()
        .and_then(|_| inner.parse::<Ident>())
        .ok()
        .filter(|with| with == "with");
    let Some(with) = with else {
        let message = "a retired kind needs the function that says what its events become: `retired(Old { .. }, with = function)`";
        // Leaves nothing for syn to report as a second error.
        inner.parse::<proc_macro2::TokenStream>()?;
        return Err(syn::Error::new_spanned(word, message));
    };
    let upcaster = function(&inner, &with)?;
    inner.parse::<Option<Token![,]>>()?;
    Ok(Value::Retired(variant, upcaster))
}

struct OldType(Vec<Attribute>, Box<Type>);

impl Parse for OldType {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self(Attribute::parse_outer(input)?, input.parse()?))
    }
}
