//! A small order service with a read model.
//!
//! ```sh
//! cargo run --example orders                         # on SQLite, in memory
//! DATABASE_URL=sqlite://orders.db cargo run --example orders
//! store/postgres.sh run cargo run --example orders   # on a throwaway PostgreSQL
//! ```
//!
//! It listens on loopback, on port 3000 or `PORT`, and prints some requests to try.

mod backlog;
mod http;
mod order;
#[cfg(test)]
mod tests;

use std::env;
use std::error::Error;
use std::process::ExitCode;

use axum::Router;
use foldlog_store::Store;
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> ExitCode {
    if let Err(error) = serve().await {
        eprintln!("orders: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

async fn serve() -> Result<(), Box<dyn Error>> {
    let url = env::var("DATABASE_URL").unwrap_or_else(|_| "sqlite::memory:".into());
    let service = service(&url).await?;

    let address = format!(
        "127.0.0.1:{}",
        env::var("PORT").as_deref().unwrap_or("3000")
    );
    let listener = TcpListener::bind(&address)
        .await
        .map_err(|error| format!("{address}: {error}"))?;
    let address = listener.local_addr()?;
    println!(
        r#"Listening. Try:
  curl -X PUT {address}/orders/1 --json '{{"item":"tea","quantity":3}}'
  curl {address}/backlog
  curl -X POST {address}/orders/1/ship -H 'Idempotency-Key: ship-1'
  curl -X POST {address}/orders/1/cancel
  curl {address}/orders/1/events"#
    );
    Ok(axum::serve(listener, service).await?)
}

async fn service(url: &str) -> Result<Router, foldlog_store::Error> {
    let store = Store::open(url).await?;
    backlog::create(&store).await?;
    tokio::spawn(backlog::keep_up_to_date(store.clone()));
    Ok(http::routes(store))
}
