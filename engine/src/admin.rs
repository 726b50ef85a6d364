//! The admin port: health, readiness, metrics and loading. A thread a request, far from the cores.

use crate::{
    Error,
    engine::{Engine, Supply},
};
use rustix::event::{PollFd, PollFlags, poll};
use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};
use subtle::ConstantTimeEq;

const CLIENTS_MAX: usize = 64;
const HEAD_BYTES_MAX: u64 = 16 << 10;
const TIMEOUT: Duration = Duration::from_secs(10);

struct Request {
    method: String,
    path: String,
    bearer: String,
    body_bytes: u64,
    expects_continue: bool,
}

/// Returns when a successor has the port.
pub fn serve(listener: &TcpListener, engine: &Arc<Engine>) {
    let clients = Arc::new(());
    loop {
        let _ = poll(&mut [PollFd::new(listener, PollFlags::IN)], None);
        if engine.replaced.load(Relaxed) {
            return;
        }
        let stream = match listener.accept() {
            Ok((stream, _)) => stream,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => continue,
            Err(_) => {
                std::thread::sleep(Duration::from_millis(100));
                continue;
            }
        };
        if Arc::strong_count(&clients) <= CLIENTS_MAX {
            let (engine, counted) = (engine.clone(), clients.clone());
            let _ = std::thread::Builder::new().name("admin".into()).spawn(move || {
                let _ = converse(&stream, &engine);
                drop(counted);
            });
        }
    }
}

fn converse(mut stream: &TcpStream, engine: &Engine) -> io::Result<()> {
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.set_write_timeout(Some(TIMEOUT))?;
    let mut reader = BufReader::new(stream);
    let request = read_head(&mut reader)?;
    let (status, body) = match &request {
        Some(request) => route(request, &mut reader, engine),
        None => ("400 Bad Request", "that is not an HTTP request\n".into()),
    };
    let extra = match &status[..3] {
        "401" => "WWW-Authenticate: Bearer\r\n",
        "405" => "Allow: GET, HEAD\r\n",
        _ => "",
    };
    let sent = if request.is_some_and(|request| request.method == "HEAD") { "" } else { &body };
    let answer = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\n{extra}Connection: close\r\n\r\n{sent}",
        body.len()
    );
    stream.write_all(answer.as_bytes())?;
    // Closing on an unread body would reset the connection ahead of the answer.
    stream.shutdown(std::net::Shutdown::Write)?;
    io::copy(&mut reader.take(1 << 20), &mut io::sink()).map(drop)
}

fn read_head(reader: &mut impl BufRead) -> io::Result<Option<Request>> {
    let (mut head, mut limited) = (Vec::new(), reader.take(HEAD_BYTES_MAX));
    while limited.read_until(b'\n', &mut head)? > 2 {}
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    if !request.parse(&head).is_ok_and(|status| status.is_complete()) {
        return Ok(None);
    }
    let field = |name: &str| {
        let header = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        header.and_then(|header| str::from_utf8(header.value).ok()).unwrap_or_default()
    };
    Ok(Some(Request {
        method: request.method.unwrap_or_default().into(),
        path: request.path.and_then(|target| target.split('?').next()).unwrap_or_default().into(),
        bearer: field("authorization").strip_prefix("Bearer ").unwrap_or_default().into(),
        body_bytes: field("content-length").parse().unwrap_or(0),
        expects_continue: !field("expect").is_empty(),
    }))
}

type Answer = (&'static str, String);

fn route(request: &Request, reader: &mut BufReader<&TcpStream>, engine: &Engine) -> Answer {
    let authorized = || {
        engine
            .config
            .secrets
            .iter()
            .any(|secret| secret.as_bytes().ct_eq(request.bearer.as_bytes()).into())
    };
    match (request.method.as_str(), request.path.as_str()) {
        ("GET" | "HEAD", "/healthz") => ("200 OK", "ok\n".into()),
        ("GET" | "HEAD", "/readyz") => match engine.unready_because() {
            None => ("200 OK", "ready\n".into()),
            Some(reason) => ("503 Service Unavailable", format!("{reason}\n")),
        },
        ("GET" | "HEAD", "/metrics") => ("200 OK", engine.metrics()),
        (_, "/healthz" | "/readyz" | "/metrics") => ("405 Method Not Allowed", "use GET\n".into()),
        _ if !authorized() => {
            ("401 Unauthorized", "this needs the engine's CAROM_API_KEY or its token\n".into())
        }
        ("PUT", "/snapshot") => load(request, reader, engine),
        _ => ("404 Not Found", "no such route\n".into()),
    }
}

fn load(request: &Request, reader: &mut BufReader<&TcpStream>, engine: &Engine) -> Answer {
    let Supply::Standalone(standalone) = &engine.supply else {
        return ("409 Conflict", "it follows a control, which owns its links; use `carom import`, which takes snapshots too\n".into());
    };
    if request.expects_continue {
        let _ = reader.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n");
    }
    let mut body = reader.take(request.body_bytes);
    match standalone.load(&mut body, &engine.cores) {
        Ok(links) => ("200 OK", format!("{links}\n")),
        Err(error) => {
            tracing::warn!("refused to load {error}");
            // The sender reads our answer only when it has sent everything.
            let _ = io::copy(&mut body, &mut io::sink());
            let theirs = matches!(error, Error::Table { .. });
            (
                if theirs { "422 Unprocessable Content" } else { "500 Internal Server Error" },
                format!("{error}\n"),
            )
        }
    }
}
