//! The domain: events, a fold and decisions. It knows nothing of HTTP or databases.

use foldlog::{EventSourced, Fold};
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum OrderEvent {
    Placed { item: String, quantity: u32 },
    Shipped,
    Cancelled,
}

/// `None` stands for an order that nobody has placed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Open,
    Shipped,
    Cancelled,
}

pub(crate) fn status() -> Fold<OrderEvent, Option<Status>> {
    Fold::new(None).on(|_, event: &OrderEvent| Some(status_after(event)))
}

fn status_after(event: &OrderEvent) -> Status {
    match event {
        OrderEvent::Placed { .. } => Status::Open,
        OrderEvent::Shipped => Status::Shipped,
        OrderEvent::Cancelled => Status::Cancelled,
    }
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Refusal {
    NoSuchOrder,
    NothingOrdered,
    UnprintableItem,
    AlreadyPlaced,
    AlreadyShipped,
    AlreadyCancelled,
}

pub(crate) type Decision = Result<Vec<OrderEvent>, Refusal>;

pub(crate) fn place(status: &Option<Status>, item: &str, quantity: u32) -> Decision {
    match status {
        Some(_) => Err(Refusal::AlreadyPlaced),
        None if item.is_empty() || quantity == 0 => Err(Refusal::NothingOrdered),
        // An event is for ever, so refuse what a read model could not store, such as a NUL.
        None if item.contains(char::is_control) => Err(Refusal::UnprintableItem),
        None => Ok(vec![OrderEvent::Placed {
            item: item.into(),
            quantity,
        }]),
    }
}

pub(crate) fn ship(status: &Option<Status>) -> Decision {
    close(status, OrderEvent::Shipped)
}

pub(crate) fn cancel(status: &Option<Status>) -> Decision {
    close(status, OrderEvent::Cancelled)
}

fn close(status: &Option<Status>, event: OrderEvent) -> Decision {
    match status {
        None => Err(Refusal::NoSuchOrder),
        Some(Status::Open) => Ok(vec![event]),
        Some(Status::Shipped) => Err(Refusal::AlreadyShipped),
        Some(Status::Cancelled) => Err(Refusal::AlreadyCancelled),
    }
}
