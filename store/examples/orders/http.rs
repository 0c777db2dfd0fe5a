//! The thin service: each route is one call to the store.

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use foldlog::ErrorKind;
use foldlog_store::{Error, Store};
use serde::Deserialize;
use serde_json::json;

use crate::backlog;
use crate::order::{self, Decision, Refusal, Status};

pub(crate) fn routes(store: Store) -> Router {
    Router::new()
        .route("/orders/{id}", get(show).put(place))
        .route("/orders/{id}/ship", post(ship))
        .route("/orders/{id}/cancel", post(cancel))
        .route("/orders/{id}/events", get(export))
        .route("/backlog", get(show_backlog))
        .with_state(store)
}

type Reply = Result<Response, Failure>;

#[derive(Deserialize)]
struct NewOrder {
    item: String,
    quantity: u32,
}

async fn place(
    store: State<Store>,
    id: Path<String>,
    headers: HeaderMap,
    new: Json<NewOrder>,
) -> Reply {
    decide(&store, &id, &headers, |status| {
        order::place(status, &new.item, new.quantity)
    })
    .await
}

async fn ship(store: State<Store>, id: Path<String>, headers: HeaderMap) -> Reply {
    decide(&store, &id, &headers, order::ship).await
}

async fn cancel(store: State<Store>, id: Path<String>, headers: HeaderMap) -> Reply {
    decide(&store, &id, &headers, order::cancel).await
}

async fn decide(
    store: &Store,
    id: &str,
    headers: &HeaderMap,
    decision: impl Fn(&Option<Status>) -> Decision + Send,
) -> Reply {
    let key = headers
        .get("idempotency-key")
        .map(|key| String::from_utf8_lossy(key.as_bytes()));
    let decided = store
        .decide(&stream(id), order::status(), decision)
        .key(key.as_deref())
        .await??;
    Ok(Json(json!({ "status": decided.state })).into_response())
}

async fn show(store: State<Store>, id: Path<String>) -> Reply {
    let status = store.fold(&stream(&id), order::status()).await?.state;
    Ok(Json(json!({ "status": status.ok_or(Refusal::NoSuchOrder)? })).into_response())
}

async fn export(store: State<Store>, id: Path<String>) -> Reply {
    let mut lines = Vec::new();
    if store.export(&stream(&id), &mut lines).await? == 0 {
        return Err(Refusal::NoSuchOrder.into());
    }
    Ok(([("content-type", "application/jsonl")], lines).into_response())
}

async fn show_backlog(store: State<Store>) -> Reply {
    Ok(Json(backlog::query(&store).await.map_err(Error::from)?).into_response())
}

fn stream(id: &str) -> String {
    format!("order-{id}")
}

struct Failure(StatusCode, serde_json::Value);

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal {
            Refusal::NoSuchOrder => StatusCode::NOT_FOUND,
            Refusal::NothingOrdered | Refusal::UnprintableItem => StatusCode::UNPROCESSABLE_ENTITY,
            _ => StatusCode::CONFLICT,
        };
        Self(code, json!(refusal))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if error.kind() == ErrorKind::Refused {
            return Self(StatusCode::BAD_REQUEST, json!(error.to_string()));
        }
        eprintln!("{error}");
        Self(StatusCode::SERVICE_UNAVAILABLE, json!("try-again"))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}
