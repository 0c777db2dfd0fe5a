//! An event type whose names and comments would break source code that took them as they are.

#![allow(non_camel_case_types)]

use foldlog::{EventSourced, Immutable};
use serde::{Deserialize, Serialize};

use crate::stream::Stream;

#[doc = "*/ export const leaked = 1; /*\u{2028}export const too = 2;"]
#[derive(EventSourced)]
pub(crate) enum Odd {
    /// @ts-expect-error
    #[serde(rename = "a\"b'\\\n\u{2028}`${c}` */")]
    Quotes {
        #[doc = concat!("Ends in a star ", "*")]
        #[doc = "/ and goes on."]
        #[serde(rename = "\"; }\u{2029}")]
        key: u8,
        #[serde(rename = "", default)]
        empty: u8,
        #[serde(rename = "1st")]
        first: u8,
        new: u8,
        class: u8,
    },
    #[serde(rename = "a.b")]
    Dotted,
    #[serde(rename = "a-b")]
    Dashed,
    #[serde(rename = "日本")]
    Wordless,
    Types {
        billing: billing::Status,
        shipping: shipping::Status,
        namesake: shipping::Odd,
        reserved: (string, r#enum, OtherKind, OddTypes, Größe),
    },
    #[event(unknown)]
    Other(foldlog::Unknown),
}

macro_rules! newtypes {
    ($($name:ident($ty:ty))*) => {$(
        #[derive(serde::Serialize, serde::Deserialize, foldlog::Immutable)]
        pub(crate) struct $name($ty);
    )*};
}

mod billing {
    newtypes!(Status(u8));
}

mod shipping {
    newtypes!(Status(bool) Odd(String));
}

newtypes!(string(u8) r#enum(u8) OtherKind(u8) OddTypes(u8));

#[derive(Serialize, Deserialize, Immutable)]
pub(crate) struct Größe(u8);

pub(crate) fn odd() -> Stream {
    let lines = r#"
        {"type":"a\"b'\\\n\u2028`${c}` */","\"; }\u2029":1,"":1,"1st":1,"new":1,"class":1}
        {"type":"a.b"}
        {"type":"a-b"}
        {"type":"日本"}
        {"type":"Types","billing":1,"shipping":true,"namesake":"a","reserved":[1,1,1,1,1]}"#;
    Stream::of::<Odd>("Odd", lines)
}
