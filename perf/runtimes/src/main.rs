//! A task for each connection, as these runtimes are meant to be used.
//!
//! `carom-runtimes monoio|glommio ADDR SNAPSHOT`

use carom_engine::{
    Limits, Now,
    server::{Server, Wants},
};
use carom_table::{Mapping, Snapshot, Table};
use std::{cell::RefCell, error::Error, io, rc::Rc, sync::Arc};

const BUFFER_BYTES: usize = 4096;

struct Connection {
    server: Rc<RefCell<Server<Mapping>>>,
    id: usize,
}

impl Connection {
    fn open(server: &Rc<RefCell<Server<Mapping>>>) -> Self {
        let mut core = server.borrow_mut();
        let id = core.open().expect("far below the limit");
        while core.next_changed().is_some() {}
        Self { server: server.clone(), id }
    }

    /// Puts the answers to `input` in `output`, and says whether the connection goes on.
    fn exchange(&self, input: &[u8], output: &mut Vec<u8>) -> bool {
        let mut server = self.server.borrow_mut();
        let mut goes_on = !input.is_empty();
        server.set_time(Now::read());
        server.receive(self.id, input);
        server.answer();
        output.clear();
        if let Some(answers) = server.take_output(self.id) {
            output.extend_from_slice(answers.unsent());
            let _none_left = server.sent(self.id, answers, output.len());
        }
        while let Some((_, wants)) = server.next_changed() {
            goes_on &= wants == Wants::Read;
        }
        goes_on
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.server.borrow_mut().release(self.id);
    }
}

async fn on_monoio(address: &str, server: Rc<RefCell<Server<Mapping>>>) -> io::Result<()> {
    use monoio::io::{AsyncReadRent, AsyncWriteRentExt};
    let listener = monoio::net::TcpListener::bind(address)?;
    loop {
        let (mut stream, _) = listener.accept().await?;
        let connection = Connection::open(&server);
        monoio::spawn(async move {
            stream.set_nodelay(true)?;
            let mut input = Vec::with_capacity(BUFFER_BYTES);
            let mut output = Vec::new();
            let mut goes_on = true;
            let mut result = Ok(0);
            while goes_on && result.is_ok() {
                (result, input) = stream.read(input).await;
                goes_on = connection.exchange(&input[..result?], &mut output);
                (result, output) = stream.write_all(output).await;
            }
            result
        });
    }
}

async fn on_glommio(address: &str, server: Rc<RefCell<Server<Mapping>>>) -> io::Result<()> {
    use futures_lite::{AsyncReadExt, AsyncWriteExt};
    let listener = glommio::net::TcpListener::bind(address)?;
    loop {
        let mut stream = listener.accept().await?;
        let connection = Connection::open(&server);
        let task = glommio::spawn_local(async move {
            stream.set_nodelay(true)?;
            let mut input = vec![0; BUFFER_BYTES];
            let mut output = Vec::new();
            let mut goes_on = true;
            while goes_on {
                let bytes = stream.read(&mut input).await?;
                goes_on = connection.exchange(&input[..bytes], &mut output);
                stream.write_all(&output).await?;
            }
            io::Result::Ok(())
        });
        task.detach();
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().collect();
    let [_, runtime, address, snapshot] = &args[..] else {
        return Err("carom-runtimes monoio|glommio ADDR SNAPSHOT".into());
    };
    let snapshot = Snapshot::map(snapshot.as_ref())?;
    snapshot.backing().warm(|| true);
    // These loops have no timers, so no connection may time out.
    let never_ms = u64::MAX / 2;
    let limits = Limits {
        idle_timeout_ms: never_ms,
        browser_idle_timeout_ms: never_ms,
        request_timeout_ms: never_ms,
        ..Limits::default()
    };
    let server = Rc::new(RefCell::new(Server::new(Table::new(Arc::new(snapshot)), limits)));
    if runtime == "monoio" {
        monoio::RuntimeBuilder::<monoio::IoUringDriver>::new()
            .build()?
            .block_on(on_monoio(address, server))?;
    } else {
        // Its default of 10 MiB for disk buffers is over the usual limit on locked memory.
        glommio::LocalExecutorBuilder::default()
            .io_memory(64 << 10)
            .make()?
            .run(on_glommio(address, server))?;
    }
    Ok(())
}
