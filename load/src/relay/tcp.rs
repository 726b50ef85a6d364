//! The relay's TCP.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread::{sleep, spawn},
    time::{Duration, Instant},
};

pub fn serve(listener: &TcpListener, server: SocketAddr, delay: Duration, is_over: &AtomicBool) {
    for client in listener.incoming().take_while(|_| !is_over.load(Relaxed)).flatten() {
        // The client sees a failure as its connection's end.
        let _ = join(client, server, delay);
    }
}

fn join(client: TcpStream, server: SocketAddr, delay: Duration) -> io::Result<()> {
    // The kernel has answered the SYN at once. Across a network, the client could send nothing
    // until a round trip later.
    let connected = Instant::now() + 2 * delay;
    let server = TcpStream::connect(server)?;
    for (from, to) in [(&client, &server), (&server, &client)] {
        to.set_nodelay(true)?;
        carry(from.try_clone()?, to.try_clone()?, connected, delay);
    }
    Ok(())
}

fn carry(mut from: TcpStream, mut to: TcpStream, not_before: Instant, delay: Duration) {
    let (sender, in_flight) = mpsc::channel();
    spawn(move || {
        let mut buffer = vec![0; 16 << 10];
        while let Ok(bytes @ 1..) = from.read(&mut buffer) {
            let _ = sender.send((Instant::now().max(not_before) + delay, buffer[..bytes].to_vec()));
        }
    });
    spawn(move || {
        for (due, bytes) in in_flight {
            sleep(due.saturating_duration_since(Instant::now()));
            let _ = to.write_all(&bytes);
        }
        let _ = to.shutdown(Shutdown::Write);
    });
}
