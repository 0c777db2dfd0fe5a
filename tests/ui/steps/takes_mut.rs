use foldlog::{EventSourced, Fold};

#[derive(EventSourced)]
enum Till {
    Sold { cents: u32 },
}

fn step(seen: u32, _: &mut Till) -> u32 {
    seen + 1
}

fn main() {
    Fold::new(0).on(step).run(&[Till::Sold { cents: 1 }]); // error
}
