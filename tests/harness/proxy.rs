//! A TCP proxy that can cut its two sides off from each other, silently.

use std::{
    io::{Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

pub struct Proxy {
    pub address: SocketAddr,
    is_cut: Arc<AtomicBool>,
}

impl Proxy {
    pub fn to(server: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let is_cut = Arc::<AtomicBool>::default();
        let proxy = Self { address: listener.local_addr().unwrap(), is_cut: is_cut.clone() };
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(server) else { continue };
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let from = from.try_clone().unwrap();
                    let to = to.try_clone().unwrap();
                    let is_cut = is_cut.clone();
                    std::thread::spawn(move || carry(&from, &to, &is_cut));
                }
            }
        });
        proxy
    }

    /// What is sent meanwhile arrives late, as after a partition.
    pub fn set_cut(&self, cut: bool) {
        self.is_cut.store(cut, Relaxed);
    }
}

fn carry(mut from: &TcpStream, mut to: &TcpStream, is_cut: &AtomicBool) {
    let _ = to.set_nodelay(true);
    let mut buffer = vec![0; 64 << 10];
    loop {
        let bytes = from.read(&mut buffer).unwrap_or(0);
        while is_cut.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(10));
        }
        if bytes == 0 || to.write_all(&buffer[..bytes]).is_err() {
            let _ = to.shutdown(Shutdown::Both);
            return;
        }
    }
}
