//! A small HTTP server, for the services that exist only on the internet, and for webhooks.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
};

#[derive(Clone, Debug)]
pub struct Asked {
    pub head: String,
    pub body: String,
}

impl Asked {
    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).expect(name)
    }
}

pub struct StandIn {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl StandIn {
    pub fn start(answer: impl Fn(&Asked) -> (u16, Vec<u8>) + Send + 'static) -> Self {
        Self::with_headers("", answer)
    }

    /// Each answer has these header lines too.
    pub fn with_headers(
        headers: &'static str,
        answer: impl Fn(&Asked) -> (u16, Vec<u8>) + Send + 'static,
    ) -> Self {
        let (listener, asked) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let stand_in = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            asked: asked.clone(),
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (mut reader, mut head, mut body) =
                    (BufReader::new(&stream), String::new(), String::new());
                while reader.read_line(&mut head).is_ok_and(|bytes| bytes > 2) {}
                let length = head
                    .lines()
                    .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let _ = reader.take(length.unwrap_or(0)).read_to_string(&mut body);
                let request = Asked { head, body };
                let (status, body) = answer(&request);
                asked.lock().unwrap().extend((status == 200).then_some(request));
                let head = format!(
                    "HTTP/1.1 {status} -\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                );
                let _ = (&stream).write_all(&[head.into_bytes(), body].concat());
            }
        });
        stand_in
    }

    /// The requests that it has answered with 200.
    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}
