//! An HTTP client that sends exactly what it is told to.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpStream},
    time::Duration,
};

const READ_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Visitor<S = TcpStream>(pub BufReader<S>);

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .filter_map(|line| line.split_once(": "))
            .find(|(found, _)| found.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }

    pub fn brief(&self) -> String {
        self.header("location")
            .map_or(self.status.to_string(), |location| format!("{} {location}", self.status))
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.body).expect(&self.body)
    }
}

impl Visitor {
    pub fn try_new(address: SocketAddr) -> io::Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_read_timeout(Some(READ_TIMEOUT))?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// From another address of the loopback network.
    pub fn from(source: &str, address: SocketAddr) -> Self {
        let socket =
            socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::new(source.parse().unwrap(), 0).into()).unwrap();
        socket.connect(&address.into()).unwrap();
        socket.set_read_timeout(Some(READ_TIMEOUT)).unwrap();
        Self(BufReader::new(socket.into()))
    }
}

impl<S: Read + Write> Visitor<S> {
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.0.get_mut().write_all(bytes.as_ref())
    }

    /// `target` is a path, or a host and a path.
    pub fn try_get(&mut self, target: &str) -> io::Result<Answer> {
        let (host, path) = target.split_at(target.find('/').expect("a path"));
        self.send(format!(
            "GET {path} HTTP/1.1\r\nHost: {}\r\n\r\n",
            if host.is_empty() { "any.example" } else { host }
        ))?;
        self.answer()
    }

    #[track_caller]
    pub fn get(&mut self, target: &str) -> Answer {
        self.try_get(target).unwrap()
    }

    pub fn answer(&mut self) -> io::Result<Answer> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut answer = Answer { status: head[9..12].parse().unwrap(), head, body: String::new() };
        let body = match answer.header("transfer-encoding") {
            Some(_) => self.chunks()?,
            None => self.bytes(
                answer.header("content-length").map_or(0, |length| length.parse().unwrap()),
            )?,
        };
        answer.body = String::from_utf8_lossy(&body).into();
        Ok(answer)
    }

    fn bytes(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn chunks(&mut self) -> io::Result<Vec<u8>> {
        let mut body = Vec::new();
        loop {
            let mut line = String::new();
            self.0.read_line(&mut line)?;
            let length = usize::from_str_radix(line.trim_end(), 16).map_err(io::Error::other)?;
            body.extend(&self.bytes(length + 2)?[..length]);
            if length == 0 {
                return Ok(body);
            }
        }
    }

    /// Waits for the server to close, and gives what it sent first.
    pub fn rest(&mut self) -> io::Result<String> {
        io::read_to_string(&mut self.0)
    }
}
