//! The admin port: health, readiness, metrics, loading and the relay. A thread a connection, far
//! from the cores.

mod exchange;
mod relay;

use crate::{
    cores::Cores,
    error::Error,
    service::{Service, Supply},
    standalone::Standalone,
};
use exchange::{Answer, Request, read_head};
use rustix::event::{PollFd, PollFlags, poll};
use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};
use subtle::ConstantTimeEq;

const CLIENTS_MAX: usize = 1024;
const TIMEOUT: Duration = Duration::from_secs(10);
const ACCEPT_RETRY_EVERY: Duration = Duration::from_millis(100);
/// How much of a body that nothing has read is passed over before its connection is closed.
const UNREAD_BYTES_MAX: u64 = 1 << 20;

/// Returns when a successor has the port.
pub fn serve(listener: &TcpListener, service: &Arc<Service>) {
    // Each client's thread holds a clone, so the count of references is the count of clients.
    let clients = Arc::new(());
    loop {
        let _ = poll(&mut [PollFd::new(listener, PollFlags::IN)], None);
        if service.is_replaced.load(Relaxed) {
            return;
        }
        let stream = match listener.accept() {
            Ok((stream, _)) => stream,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => continue,
            Err(_) => {
                std::thread::sleep(ACCEPT_RETRY_EVERY);
                continue;
            }
        };
        if Arc::strong_count(&clients) <= CLIENTS_MAX {
            let service = service.clone();
            let counted = clients.clone();
            let _ = std::thread::Builder::new().name("admin".into()).spawn(move || {
                let _ = converse(&stream, &service);
                drop(counted);
            });
        }
    }
}

fn converse(stream: &TcpStream, service: &Service) -> io::Result<()> {
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.set_write_timeout(Some(TIMEOUT))?;
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let request = read_head(&mut reader)?;
        let answer = match &request {
            Some(request) => route(request, &mut reader, service),
            None => Answer::text("400 Bad Request", "that is not an HTTP request"),
        };
        let stays_open = answer.send(request.as_ref(), stream)?;
        if !stays_open || reader.fill_buf()?.is_empty() {
            break;
        }
    }
    // Closing on an unread body would reset the connection ahead of the answer.
    stream.shutdown(std::net::Shutdown::Write)?;
    io::copy(&mut reader.take(UNREAD_BYTES_MAX), &mut io::sink()).map(drop)
}

fn route(request: &Request, reader: &mut BufReader<&TcpStream>, service: &Service) -> Answer {
    let authorized = || {
        service
            .secrets
            .iter()
            .any(|secret| secret.as_bytes().ct_eq(request.bearer.as_bytes()).into())
    };
    match (request.method.as_str(), request.path.as_str(), &service.supply) {
        ("GET" | "HEAD", "/healthz", _) => Answer::text("200 OK", "ok"),
        ("GET" | "HEAD", "/readyz", _) => match service.unready_because() {
            None => Answer::text("200 OK", "ready"),
            Some(reason) => Answer::text("503 Service Unavailable", reason),
        },
        ("GET" | "HEAD", "/metrics", _) => Answer::text("200 OK", service.metrics()),
        (_, "/healthz" | "/readyz" | "/metrics", _) => Answer {
            fields: "Allow: GET, HEAD\r\n".into(),
            ..Answer::text("405 Method Not Allowed", "use GET")
        },
        _ if !authorized() => Answer {
            fields: "WWW-Authenticate: Bearer\r\n".into(),
            ..Answer::text("401 Unauthorized", "this needs the engine's CAROM_API_KEY or its token")
        },
        ("PUT", "/snapshot", Supply::Standalone(standalone)) => {
            load(request, reader, standalone, &service.cores)
        }
        ("PUT", "/snapshot", _) => Answer::text(
            "409 Conflict",
            "it follows a control, which owns its links; use `carom import`, which takes snapshots too",
        ),
        (_, _, Supply::Following(follower)) => {
            relay::route(request, &mut reader.take(request.body_bytes), follower)
        }
        _ => Answer::text("404 Not Found", "no such route"),
    }
}

fn load(
    request: &Request,
    reader: &mut BufReader<&TcpStream>,
    standalone: &Standalone,
    cores: &Cores,
) -> Answer {
    if request.expects_continue {
        let _ = reader.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n");
    }
    let mut body = reader.take(request.body_bytes);
    match standalone.load(&mut body, cores) {
        Ok(links) => Answer::text("200 OK", links),
        Err(error) => {
            tracing::warn!("refused to load {error}");
            // The sender reads our answer only when it has sent everything.
            let _ = io::copy(&mut body, &mut io::sink());
            let status = match error {
                Error::Io { .. } => "500 Internal Server Error",
                _ => "422 Unprocessable Content",
            };
            Answer::text(status, error)
        }
    }
}
