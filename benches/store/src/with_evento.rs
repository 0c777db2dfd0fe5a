use anyhow::Result;
use evento::metadata::Event;
use evento::migrator::{Migrate, Plan};
use evento::{Executor, Projection};
use foldlog_store::sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use foldlog_store::sqlx::{PgPool, Postgres, Sqlite, SqlitePool};

use crate::contender::{Contender, Deposit};

#[evento::aggregate]
pub enum Account {
    Deposited {
        account: String,
        amount: u64,
        reference: String,
    },
}

#[evento::projection]
#[evento::snapshot(none)]
pub struct Sum {
    pub sum: u64,
}

#[evento::handler]
async fn add(event: Event<Deposited>, view: &mut Sum) -> anyhow::Result<()> {
    view.sum += event.data.amount;
    Ok(())
}

pub struct Evento<E>(E);

pub async fn on_postgres(url: &str) -> Result<Evento<evento::Postgres>> {
    let pool = PgPool::connect(url).await?;
    let migrator = evento::sql_migrator::new::<Postgres>()?;
    migrator
        .run(&mut *pool.acquire().await?, &Plan::apply_all())
        .await?;
    Ok(Evento(pool.into()))
}

/// With the journal and the durability that foldlog uses.
pub async fn on_sqlite(url: &str) -> Result<Evento<evento::Sqlite>> {
    let options = url.parse::<SqliteConnectOptions>()?.create_if_missing(true);
    let options = options
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    let pool = SqlitePool::connect_with(options).await?;
    let migrator = evento::sql_migrator::new::<Sqlite>()?;
    migrator
        .run(&mut *pool.acquire().await?, &Plan::apply_all())
        .await?;
    Ok(Evento(pool.into()))
}

impl<E: Executor> Contender for Evento<E> {
    async fn append(&self, stream: &str, expected: u64, batch: Vec<Deposit>) -> Result<u64> {
        let position = expected + batch.len() as u64;
        let mut write = evento::append(stream);
        write.original_version(expected.try_into()?);
        for Deposit {
            account,
            amount,
            reference,
        } in batch
        {
            write.event(&Deposited {
                account,
                amount,
                reference,
            });
        }
        write.commit(&self.0).await?;
        Ok(position)
    }

    async fn load(&self, stream: &str) -> Result<u64> {
        let projection = Projection::<_, Sum>::new::<Account>().handler(add());
        Ok(projection
            .load(stream)
            .execute(&self.0)
            .await?
            .map_or(0, |view| view.sum))
    }
}
