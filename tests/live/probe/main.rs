//! Runs a fold. `probe` runs its own; `probe rate LIBRARY` runs its own with that library's
//! helper; `probe report LIBRARY...` loads them all and runs the last one's.
//!
//! With `REPLACE` set, it first moves that file over its own, as a deployment does.

#[path = "lib.rs"]
mod fold;

use std::env;
use std::ffi::{CString, c_char, c_int, c_void};

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<extern "C" fn() -> u64>;
}

fn main() {
    if let Some(next) = env::var_os("REPLACE") {
        std::fs::rename(next, env::current_exe().unwrap()).unwrap();
    }
    let mut arguments = env::args().skip(1).map(|text| CString::new(text).unwrap());
    let Some(name) = arguments.next() else {
        fold::report();
        return;
    };
    // SAFETY: the libraries are builds of `lib.rs`, whose functions have this signature.
    let load = |path: CString| unsafe { dlsym(dlopen(path.as_ptr(), 1), name.as_ptr()) };
    let function = arguments.map(load).last().flatten().unwrap();
    if name == c"rate" {
        fold::BORROWED.set(function).unwrap();
        fold::report();
    } else {
        function();
    }
}
