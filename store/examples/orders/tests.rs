use std::net::SocketAddr;
use std::time::{Duration, Instant};

use foldlog::testing::given;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::order::{OrderEvent, Refusal, cancel, place, ship, status};

#[test]
fn an_order_that_has_shipped_cannot_be_cancelled() {
    given(status(), &[])
        .when(|status| place(status, "tea", 3))
        .then(&[OrderEvent::Placed {
            item: "tea".into(),
            quantity: 3,
        }])
        .when(ship)
        .then(&[OrderEvent::Shipped])
        .when(cancel)
        .then_refused(Refusal::AlreadyShipped);
}

#[tokio::test]
async fn the_service_runs_on_sqlite() {
    walk_through("sqlite::memory:").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_service_runs_on_postgres() {
    walk_through(&std::env::var("FOLDLOG_POSTGRES").expect("run this under store/postgres.sh"))
        .await;
}

async fn walk_through(url: &str) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, crate::service(url).await.unwrap()).into_future());

    let tea = r#"{"item":"tea","quantity":3}"#;
    let lines =
        "200 {\"type\":\"placed\",\"item\":\"tea\",\"quantity\":3}\n{\"type\":\"shipped\"}\n";
    for (line, key, body, reply) in [
        ("GET /orders/1", "a", "", r#"404 {"error":"no-such-order"}"#),
        ("PUT /orders/1", "b", tea, r#"200 {"status":"open"}"#),
        (
            "PUT /orders/1",
            "c",
            tea,
            r#"409 {"error":"already-placed"}"#,
        ),
        (
            "PUT /orders/2",
            "d",
            r#"{"item":"\u0000","quantity":1}"#,
            r#"422 {"error":"unprintable-item"}"#,
        ),
        (
            "POST /orders/1/ship",
            "e",
            "",
            r#"200 {"status":"shipped"}"#,
        ),
        (
            "POST /orders/1/ship",
            "e",
            "",
            r#"200 {"status":"shipped"}"#,
        ),
        (
            "POST /orders/1/cancel",
            "f",
            "",
            r#"409 {"error":"already-shipped"}"#,
        ),
        ("GET /orders/1/events", "g", "", lines),
        (
            "PUT /orders/2",
            "h",
            r#"{"item":"tea","quantity":5}"#,
            r#"200 {"status":"open"}"#,
        ),
    ] {
        assert_eq!(request(address, line, key, body).await, reply, "{line}");
    }

    let start = Instant::now();
    while request(address, "GET /backlog", "i", "").await != r#"200 {"tea":5}"# {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "the backlog never caught up"
        );
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// The reply's status code and body.
async fn request(address: SocketAddr, line: &str, key: &str, body: &str) -> String {
    let request = format!(
        "{line} HTTP/1.0\r\nidempotency-key: {key}\r\ncontent-type: application/json\r\n\
         content-length: {}\r\n\r\n{body}",
        body.len()
    );
    let (mut socket, mut reply) = (TcpStream::connect(address).await.unwrap(), String::new());
    socket.write_all(request.as_bytes()).await.unwrap();
    socket.read_to_string(&mut reply).await.unwrap();
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    format!("{} {body}", head.split(' ').nth(1).unwrap())
}
