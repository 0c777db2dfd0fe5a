//! Finds and reads the lock file that a type names.

use std::io::ErrorKind;
use std::path::Path;

use syn::LitStr;

use crate::model::{Item, Lock};
use crate::parse::lock_file;

pub(super) fn read(attribute: LitStr, item: &Item) -> syn::Result<Lock> {
    let fail = |message: String| syn::Error::new_spanned(&attribute, message);
    if item.is_generic() {
        return Err(fail(
            "a generic type has no one shape to lock; put the lock on an enum that names the types"
                .into(),
        ));
    }
    let name = attribute.value();
    let path = Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(&name);
    let file = match std::fs::read_to_string(&path) {
        Ok(text) => Some(
            lock_file::parse(&text)
                .map_err(|error| fail(format!("{name}:{}: {}", error.line, error.message)))?,
        ),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(fail(format!("cannot read the lock file `{name}`: {error}"))),
    };
    Ok(Lock {
        path: path.display().to_string(),
        attribute,
        file,
    })
}
