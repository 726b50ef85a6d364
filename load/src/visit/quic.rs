//! One visit over QUIC, from a UDP socket of its own.

use super::{
    Trace, VisitPlan, http3,
    life::{Ending, Phase, Visit},
};
use crate::{Links, Plan, Report, TlsClient, keys::Picker, links::check};
use mio::{Interest, Registry, Token, net::UdpSocket};
use quinn_proto::{
    ClientConfig, Connection, ConnectionHandle, ConnectionId, DatagramEvent, Dir, Endpoint,
    EndpointConfig, Event, ReadError, StreamId, TransportConfig, crypto::rustls::QuicClientConfig,
};
use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

const NO_ERROR: u32 = 0x100;
const DATAGRAM_BYTES_MAX: usize = 2048;

/// Starts connections that have Chrome's sizes and timers.
pub struct Dialer {
    endpoint: Arc<EndpointConfig>,
    client: ClientConfig,
    pub server: SocketAddr,
}

impl Dialer {
    pub fn new(server: SocketAddr, client: TlsClient) -> Self {
        let mut tls = client.config();
        tls.alpn_protocols = vec![b"h3".into()];
        tls.enable_early_data = true;
        let tls = QuicClientConfig::try_from(tls).expect("it has AES-128-GCM");
        let mut transport = TransportConfig::default();
        transport
            .initial_mtu(1250)
            .mtu_discovery_config(None)
            .initial_rtt(Duration::from_millis(100))
            .max_concurrent_bidi_streams(0u8.into())
            .max_concurrent_uni_streams(8u8.into());
        let mut client = ClientConfig::new(Arc::new(tls));
        client.transport_config(transport.into()).initial_dst_cid_provider(Arc::new(|| {
            ConnectionId::new(&fastrand::u64(..).to_be_bytes())
        }));
        Self { endpoint: Arc::default(), client, server }
    }

    pub fn dial(&self, host: &str) -> io::Result<(Endpoint, ConnectionHandle, Connection)> {
        let mut endpoint = Endpoint::new(self.endpoint.clone(), None, false, None);
        let connected = endpoint.connect(Instant::now(), self.client.clone(), self.server, host);
        let (handle, connection) = connected.map_err(io::Error::other)?;
        Ok((endpoint, handle, connection))
    }
}

/// It hears from nobody else, so a reply from another address than the one asked fails the visit.
pub fn socket_to(server: SocketAddr) -> io::Result<UdpSocket> {
    let any =
        if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind(SocketAddr::new(any, 0))?;
    socket.connect(server)?;
    Ok(socket)
}

/// Makes a browser for each visit, with a link to ask for.
pub struct Browsers {
    dialer: Dialer,
    host: String,
    links: Arc<dyn Links>,
    picker: Picker,
    ending: Ending,
    common_fields: Vec<u8>,
}

impl Browsers {
    pub fn new(
        server: SocketAddr,
        host: &str,
        links: Arc<dyn Links>,
        client: TlsClient,
        plan: VisitPlan,
    ) -> Self {
        Self {
            dialer: Dialer::new(server, client),
            host: host.into(),
            picker: Picker::new(plan.keys, links.count(), Plan::default().seed),
            links,
            ending: plan.ending,
            common_fields: http3::common_fields(),
        }
    }

    pub fn open(&mut self, due: Instant) -> io::Result<Browser> {
        let link = self.picker.pick();
        let mut target = Vec::new();
        self.links.write_target(link, &mut target);
        let host = self.links.host(link).unwrap_or(&self.host);
        let (endpoint, handle, connection) = self.dialer.dial(host)?;
        let mut browser = Browser {
            socket: socket_to(self.dialer.server)?,
            endpoint,
            handle,
            connection,
            timer: None,
            links: self.links.clone(),
            link,
            request: http3::request(host, &target, &self.common_fields),
            stream: None,
            response: Vec::new(),
            ending: self.ending,
            due,
            phase: Phase::Asking,
        };
        if browser.connection.has_0rtt() {
            browser.ask()?;
        }
        browser.transmit();
        Ok(browser)
    }
}

pub struct Browser {
    socket: UdpSocket,
    endpoint: Endpoint,
    handle: ConnectionHandle,
    connection: Connection,
    timer: Option<Instant>,
    links: Arc<dyn Links>,
    link: u64,
    request: Vec<u8>,
    stream: Option<StreamId>,
    response: Vec<u8>,
    ending: Ending,
    due: Instant,
    phase: Phase,
}

impl Browser {
    fn ask(&mut self) -> io::Result<()> {
        let mut send = |direction, bytes: &[u8]| {
            let stream = self.connection.streams().open(direction);
            let stream = stream.ok_or_else(|| io::Error::other("the server allows no stream"))?;
            self.connection.send_stream(stream).write(bytes).map_err(io::Error::other)?;
            io::Result::Ok(stream)
        };
        for opening in http3::OPENINGS {
            send(Dir::Uni, opening)?;
        }
        let stream = send(Dir::Bi, &self.request)?;
        self.stream = Some(stream);
        self.connection.send_stream(stream).finish().map_err(io::Error::other)
    }

    /// Fails if nothing listens.
    fn receive(&mut self, scratch: &mut Vec<u8>) -> io::Result<()> {
        let now = Instant::now();
        let server = self.connection.remote_address();
        scratch.resize(DATAGRAM_BYTES_MAX, 0);
        loop {
            let datagram = match self.socket.recv(scratch) {
                Ok(bytes) => scratch[..bytes].into(),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            };
            if let Some(DatagramEvent::ConnectionEvent(_, event)) =
                self.endpoint.handle(now, server, None, None, datagram, &mut Vec::new())
            {
                self.connection.handle_event(event);
            }
        }
        self.connection.handle_timeout(now);
        Ok(())
    }

    /// True once the response has ended.
    fn read_response(&mut self) -> io::Result<bool> {
        let Some(stream) = self.stream else { return Ok(false) };
        let mut stream = self.connection.recv_stream(stream);
        let mut chunks = stream.read(true).map_err(io::Error::other)?;
        loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => self.response.extend_from_slice(&chunk.bytes),
                Ok(None) => return Ok(true),
                Err(ReadError::Blocked) => return Ok(false),
                Err(reset) => return Err(io::Error::other(reset)),
            }
        }
    }

    /// Gives the reason if the connection is lost. The answer may have come just before.
    fn advance(&mut self, scratch: &mut Vec<u8>) -> io::Result<Option<io::Error>> {
        let mut loss = self.receive(scratch).err();
        while let Some(event) = self.connection.poll() {
            match event {
                Event::Connected if !self.connection.accepted_0rtt() => {
                    self.stream = None;
                    self.ask()?;
                }
                Event::ConnectionLost { reason } => loss = Some(io::Error::other(reason)),
                _ => {}
            }
        }
        Ok(loss)
    }

    fn take_answer(&mut self, report: &mut Report) -> io::Result<()> {
        if self.phase == Phase::Asking && self.read_response()? {
            let answer = http3::answer(&self.response)?;
            let now = Instant::now();
            let verdict = check(&*self.links, self.link, answer.status, &answer.location);
            report.count_answer(now - self.due, verdict);
            self.phase = self.ending.phase_after_answer(now);
            // A browser's acknowledgement wakes the server by itself, and does not ride with the close.
            self.connection.ping();
        }
        Ok(())
    }

    /// One datagram a call, as a browser's arrive. One that cannot be sent is lost.
    fn transmit(&mut self) {
        while let Some(event) = self.connection.poll_endpoint_events() {
            if let Some(reply) = self.endpoint.handle_event(self.handle, event) {
                self.connection.handle_event(reply);
            }
        }
        let mut datagram = Vec::with_capacity(DATAGRAM_BYTES_MAX);
        while self.connection.poll_transmit(Instant::now(), 1, &mut datagram).is_some() {
            let _ = self.socket.send(&datagram);
            datagram.clear();
        }
        self.timer = self.connection.poll_timeout();
    }
}

impl Visit for Browser {
    fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        registry.register(&mut self.socket, token, Interest::READABLE)
    }

    fn phase(&self) -> Phase {
        self.phase
    }

    fn timer(&self) -> Option<Instant> {
        self.timer
    }

    fn attend(&mut self, input: &mut Vec<u8>, report: &mut Report) -> io::Result<()> {
        let result = self.advance(input).and_then(|loss| {
            self.take_answer(report)?;
            self.transmit();
            loss.map_or(Ok(()), Err)
        });
        match result {
            Err(_) if self.phase != Phase::Asking => self.phase = Phase::Ended,
            result => result?,
        }
        Ok(())
    }

    fn close(&mut self) {
        if matches!(self.phase, Phase::Idle { .. }) {
            self.connection.close(Instant::now(), NO_ERROR.into(), Default::default());
            self.transmit();
            self.phase = Phase::Ended;
        }
    }

    fn is_closed_by_server(&mut self, scratch: &mut Vec<u8>) -> bool {
        let is_open = matches!(self.advance(scratch), Ok(None));
        self.transmit();
        !is_open
    }

    fn finish(&mut self) -> Option<Trace> {
        None
    }
}
