//! A request to the admin port, and its answer.

use std::{
    io::{self, BufRead, Read, Write},
    net::TcpStream,
};

const HEAD_BYTES_MAX: u64 = 16 << 10;
const HEADERS_MAX: usize = 64;

pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub bearer: String,
    /// Where the links of an engine that follows this one came from.
    pub store: String,
    /// That engine's region. It is empty without regions.
    pub region: String,
    pub body_bytes: u64,
    pub expects_continue: bool,
}

impl Request {
    /// Only a poll of the feed comes often enough to keep its connection.
    fn may_keep_connection(&self) -> bool {
        self.path == "/api/v1/feed" && self.body_bytes == 0
    }
}

pub enum Body {
    Bytes(Vec<u8>),
    File(std::fs::File),
}

pub struct Answer {
    pub status: &'static str,
    /// Whole header lines.
    pub fields: String,
    pub body: Body,
}

impl Answer {
    pub fn ok(body: Body) -> Self {
        Self { status: "200 OK", fields: String::new(), body }
    }

    pub fn text(status: &'static str, text: impl std::fmt::Display) -> Self {
        let body = Body::Bytes(format!("{}\n", text.to_string().trim_end()).into());
        Self {
            status,
            fields: "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n".into(),
            body,
        }
    }

    pub fn with_field(mut self, name: &str, value: Option<&str>) -> Self {
        if let Some(value) = value {
            self.fields += &format!("{name}: {value}\r\n");
        }
        self
    }

    /// `request` is `None` if it could not be parsed. Gives whether the connection stays open.
    pub fn send(self, request: Option<&Request>, mut stream: &TcpStream) -> io::Result<bool> {
        let Self { status, fields, body } = self;
        let stays_open =
            request.is_some_and(Request::may_keep_connection) && status.starts_with('2');
        let connection = if stays_open { "" } else { "Connection: close\r\n" };
        let head = |body_bytes: u64| {
            format!("HTTP/1.1 {status}\r\n{fields}Content-Length: {body_bytes}\r\n{connection}\r\n")
                .into_bytes()
        };
        match body {
            Body::Bytes(bytes) => {
                let mut message = head(bytes.len() as u64);
                if request.is_none_or(|request| request.method != "HEAD") {
                    message.extend_from_slice(&bytes);
                }
                stream.write_all(&message)?;
            }
            Body::File(mut file) => {
                stream.write_all(&head(file.metadata()?.len()))?;
                io::copy(&mut file, &mut stream)?;
            }
        }
        Ok(stays_open)
    }
}

/// `None` if what has come is not the head of an HTTP request.
pub fn read_head(reader: &mut impl BufRead) -> io::Result<Option<Request>> {
    let mut head = Vec::new();
    let mut limited = reader.take(HEAD_BYTES_MAX);
    // An empty line ends the head.
    while limited.read_until(b'\n', &mut head)? > "\r\n".len() {}
    let mut headers = [httparse::EMPTY_HEADER; HEADERS_MAX];
    let mut request = httparse::Request::new(&mut headers);
    if !request.parse(&head).is_ok_and(|status| status.is_complete()) {
        return Ok(None);
    }
    let field = |name: &str| {
        let header = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        header.and_then(|header| str::from_utf8(header.value).ok()).unwrap_or_default()
    };
    let target = request.path.unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    Ok(Some(Request {
        method: request.method.unwrap_or_default().into(),
        path: path.into(),
        query: query.into(),
        bearer: field("authorization").strip_prefix("Bearer ").unwrap_or_default().into(),
        store: field(carom_table::feed::Answer::STORE).into(),
        region: field(carom_table::clicks::REGION_HEADER).into(),
        body_bytes: field("content-length").parse().unwrap_or(0),
        expects_continue: !field("expect").is_empty(),
    }))
}
