use foldlog::{EventSourced, Fold};

#[derive(EventSourced)]
enum Till {
    Sold { cents: u32 },
}

fn takes_a_mutable_event(seen: &mut u32, _: &mut Till) {
    *seen += 1;
}

fn returns_a_state_too(sum: &mut u32, sale: till::Sold) -> u32 {
    *sum + sale.cents
}

fn main() {
    let _ = Fold::<Till, u32>::new(0).on(takes_a_mutable_event); // error
    let _ = Fold::<Till, u32>::new(0).on(returns_a_state_too); // error
}
