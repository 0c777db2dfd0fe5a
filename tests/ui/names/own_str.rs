//! The derive takes a bare `str` for a mistake, so the build must fail even where it is none.

#[allow(non_camel_case_types)]
type str = String;

#[derive(foldlog::EventSourced)]
enum Chat {
    Said { text: str }, // error
}

fn main() {}
