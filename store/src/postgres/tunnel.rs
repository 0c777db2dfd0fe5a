//! A Unix socket in a private folder, whose connections this process carries to a PostgreSQL server
//! over TLS, with exactly the checks that were asked for.

use std::fs::Permissions;
use std::io;
use std::mem::DropGuard;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use foldlog::ErrorKind;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio::task::AbortHandle;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::pki_types::ServerName;

use super::tls::Target;
use super::verifier::client_config;
use crate::Error;

/// The message with which a client asks the server for TLS: its length, and then a fixed code.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

/// The listening socket. Once it is dropped, new connections are refused and open ones go on.
pub(super) struct Tunnel {
    folder: TempDir,
    _listener: DropGuard<AbortHandle, fn(AbortHandle)>,
}

impl Tunnel {
    pub(super) fn open(target: Target) -> Result<Self, Error> {
        let config = client_config(&target).map_err(|error| {
            let message = format!("sslrootcert, sslcert or sslkey cannot be used: {error}");
            Error::new(ErrorKind::Refused, message)
        })?;
        let (folder, listener) = listen(target.port).map_err(|error| {
            let message = format!("TLS needs a socket in the temporary folder: {error}");
            Error::new(ErrorKind::Io, message)
        })?;
        let shared = Arc::new((target, TlsConnector::from(Arc::new(config))));
        let accept = async move {
            loop {
                let Ok((client, _)) = listener.accept().await else {
                    // The process is out of file descriptors, for now.
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                };
                let shared = shared.clone();
                tokio::spawn(async move { carry(client, &shared.0, &shared.1).await });
            }
        };
        let abort: fn(AbortHandle) = |task| task.abort();
        let _listener = DropGuard::new(tokio::spawn(accept).abort_handle(), abort);
        Ok(Self { folder, _listener })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }
}

fn listen(port: u16) -> io::Result<(TempDir, UnixListener)> {
    // Whoever reaches the socket can use the client's certificate.
    let folder = tempfile::Builder::new()
        .prefix("foldlog-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()?;
    let listener = UnixListener::bind(folder.path().join(format!(".s.PGSQL.{port}")))?;
    Ok((folder, listener))
}

enum Server {
    Plain(TcpStream),
    Tls(Box<TlsStream<TcpStream>>),
}

async fn carry(mut client: UnixStream, target: &Target, tls: &TlsConnector) -> io::Result<()> {
    match connect(target, tls).await {
        Ok(Server::Plain(mut server)) => copy_bidirectional(&mut client, &mut server).await?,
        Ok(Server::Tls(mut server)) => copy_bidirectional(&mut client, &mut server).await?,
        Err(error) => return report(client, target, &error).await,
    };
    Ok(())
}

async fn connect(target: &Target, tls: &TlsConnector) -> io::Result<Server> {
    let mut server = TcpStream::connect((&*target.address, target.port)).await?;
    server.set_nodelay(true)?;
    server.write_all(&SSL_REQUEST).await?;
    match server.read_u8().await? {
        b'S' => {
            let name = ServerName::try_from(target.host.clone()).map_err(io::Error::other)?;
            Ok(Server::Tls(Box::new(tls.connect(name, server).await?)))
        }
        b'N' if !target.requires_tls => Ok(Server::Plain(server)),
        _ => Err(io::Error::other("the server does not support TLS")),
    }
}

/// Answers the client with the protocol's error message, which sqlx passes on to its caller.
async fn report(mut client: UnixStream, target: &Target, error: &io::Error) -> io::Result<()> {
    // A pool tries again after "cannot connect now", as it does when a server refuses it directly.
    let refused = error.kind() == io::ErrorKind::ConnectionRefused;
    let code = if refused { "57P03" } else { "08001" };
    let text = format!("no connection to {}:{}: {error}", target.host, target.port);
    let fields = format!("SFATAL\0C{code}\0M{}\0\0", text.replace('\0', ""));
    client.write_u8(b'E').await?;
    client.write_u32(fields.len() as u32 + 4).await?;
    client.write_all(fields.as_bytes()).await?;
    // Closing before the client does could reset the connection before it has read the message.
    tokio::io::copy(&mut client, &mut tokio::io::sink()).await?;
    Ok(())
}
