//! The domain of the tests.

use foldlog::{EventSourced, Fold};

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Account {
    Deposited {
        #[event(since = 2, renamed_from = "cents")]
        amount: u64,
    },
    Withdrawn {
        amount: u64,
    },
    #[serde(alias = "remarked")]
    Noted {
        text: String,
    },
}

pub(crate) fn deposited(amount: u64) -> Account {
    Account::Deposited { amount }
}

pub(crate) fn noted(text: &str) -> Account {
    Account::Noted { text: text.into() }
}

/// Reads every kind but `noted`.
pub(crate) fn balance() -> Fold<Account, u64> {
    Fold::new(0)
        .on(|balance: u64, event: account::Deposited| balance + event.amount)
        .on(|balance: u64, event: account::Withdrawn| balance - event.amount)
}

#[derive(Debug, PartialEq)]
pub(crate) struct Overdrawn;

pub(crate) fn withdraw(balance: &u64, amount: u64) -> Result<Vec<Account>, Overdrawn> {
    if amount <= *balance {
        Ok(vec![Account::Withdrawn { amount }])
    } else {
        Err(Overdrawn)
    }
}

/// The same streams as other releases write them.
#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Foreign {
    /// Version 1.
    Deposited { cents: u64 },
    /// As in `Account`.
    Withdrawn { amount: u64 },
    /// A newer version.
    Noted {
        #[event(since = 2, default)]
        pinned: bool,
    },
    /// An alias, in a shape that no release can decode.
    Remarked { text: u8 },
    /// An unknown kind.
    Frozen,
}
