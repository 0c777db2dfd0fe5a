use std::collections::HashMap;
use std::convert::Infallible;

use anyhow::Result;
use cqrs_es::event_sink::EventSink;
use cqrs_es::persist::{EventStoreAggregateContext, PersistedEventStore};
use cqrs_es::{Aggregate, DomainEvent, EventStore};
use postgres_es::{PostgresEventRepository, default_postgress_pool};
use serde::{Deserialize, Serialize};

use crate::contender::{Contender, Deposit};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Event {
    Deposited {
        account: String,
        amount: u64,
        reference: String,
    },
}

impl DomainEvent for Event {
    fn event_type(&self) -> String {
        "Deposited".into()
    }

    fn event_version(&self) -> String {
        "1.0".into()
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Sum(u64);

impl Aggregate for Sum {
    const TYPE: &'static str = "account";
    type Command = Infallible;
    type Event = Event;
    type Error = Infallible;
    type Services = ();

    async fn handle(
        &mut self,
        command: Infallible,
        _: &(),
        _: &EventSink<Self>,
    ) -> Result<(), Infallible> {
        match command {}
    }

    fn apply(&mut self, Event::Deposited { amount, .. }: Event) {
        self.0 += amount;
    }
}

pub struct PostgresEs(PersistedEventStore<PostgresEventRepository, Sum>);

impl PostgresEs {
    pub async fn open(url: &str) -> Result<Self> {
        let pool = default_postgress_pool(url).await;
        // The crate leaves it to its user to create a table with these columns and this key.
        let table = "CREATE TABLE events (
            aggregate_type text NOT NULL, aggregate_id text NOT NULL, sequence bigint NOT NULL,
            event_type text NOT NULL, event_version text NOT NULL,
            payload json NOT NULL, metadata json NOT NULL,
            PRIMARY KEY (aggregate_type, aggregate_id, sequence))";
        sqlx08::query(table).execute(&pool).await?;
        Ok(Self(PersistedEventStore::new_event_store(
            PostgresEventRepository::new(pool),
        )))
    }
}

impl Contender for PostgresEs {
    async fn append(&self, stream: &str, expected: u64, batch: Vec<Deposit>) -> Result<u64> {
        let event = |Deposit {
                         account,
                         amount,
                         reference,
                     }| Event::Deposited {
            account,
            amount,
            reference,
        };
        // Built by hand, so that the append does not pay for loading the aggregate.
        let context = EventStoreAggregateContext {
            aggregate_id: stream.to_owned(),
            aggregate: Sum::default(),
            current_sequence: expected as usize,
            current_snapshot: None,
        };
        let events = batch.into_iter().map(event).collect();
        Ok(expected + self.0.commit(events, context, HashMap::new()).await?.len() as u64)
    }

    async fn load(&self, stream: &str) -> Result<u64> {
        Ok(self.0.load_aggregate(stream).await?.aggregate.0)
    }
}
