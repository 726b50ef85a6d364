//! Listening, and ending cleanly.

use crate::{
    Error,
    api::{self, App},
    config::Config,
    startup,
    tls::Identity,
};
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use std::{net::SocketAddr, sync::Arc, time::Duration};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpSocket},
    runtime::Runtime,
    sync::{OwnedSemaphorePermit, Semaphore},
};

const CONNECTIONS_MAX: u32 = 8192;
const LISTEN_BACKLOG: u32 = 4096;
const BLOCKING_THREADS_MAX: usize = 64;
/// Also how long a connection may be idle.
const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const LINGER_MAX: Duration = Duration::from_secs(2);
const LINGER_BYTES_MAX: u64 = 16 << 20;
const ACCEPT_RETRY_AFTER: Duration = Duration::from_millis(100);
const DRAIN_MAX: Duration = Duration::from_secs(10);

/// A running control.
pub struct Control {
    pub address: SocketAddr,
    runtime: Runtime,
    app: Arc<App>,
    connections: Arc<Semaphore>,
}

impl Control {
    /// Calls `on_listening` before the API answers anyone, with the admin key if one was just made.
    pub fn start(
        config: Config,
        on_listening: impl FnOnce(SocketAddr, Option<&str>),
    ) -> Result<Self, Error> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .max_blocking_threads(BLOCKING_THREADS_MAX)
            .thread_name("api")
            .build()?;
        // First, so that a taken port does not cost the one showing of the admin key.
        let inside = runtime.enter();
        let bind = |address, flag| {
            listen(address).map_err(|cause| {
                Error::Unavailable(format!("cannot listen on {address} ({flag}): {cause}"))
            })
        };
        let listener = bind(config.api, "--api")?;
        let secure = match config.api_tls.clone() {
            Some((address, files)) => {
                Some((bind(address, "--api-tls-listen")?, Identity::open(files)?))
            }
            None => None,
        };
        let address = listener.local_addr()?;
        let (app, made_key) = runtime.block_on(startup::open(config))?;
        on_listening(address, made_key.as_deref());
        let app = Arc::new(app);
        let connections = Arc::new(Semaphore::new(CONNECTIONS_MAX as usize));
        startup::start_jobs(&app);
        runtime.spawn(accept(listener, None, app.clone(), connections.clone()));
        if let Some((listener, identity)) = secure {
            runtime.spawn(accept(listener, Some(identity), app.clone(), connections.clone()));
        }
        drop(inside);
        Ok(Self { address, runtime, app, connections })
    }

    /// Stops accepting, and returns when the requests under way are answered.
    pub fn drain(self) {
        self.app.draining.send_replace(true);
        let _ = self.runtime.block_on(async {
            tokio::time::timeout(DRAIN_MAX, self.connections.acquire_many(CONNECTIONS_MAX)).await
        });
        // The store must be closed from here, and not by a write that still holds the last of it.
        let _ = self.runtime.block_on(self.app.store.write(|_| Ok(())));
        self.runtime.shutdown_timeout(Duration::from_secs(1));
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.set_nodelay(true)?;
    socket.bind(address)?;
    socket.listen(LISTEN_BACKLOG)
}

async fn accept(
    listener: TcpListener,
    mut identity: Option<Identity>,
    app: Arc<App>,
    connections: Arc<Semaphore>,
) {
    let router = api::router(app.clone());
    let mut draining = app.draining.subscribe();
    while let Ok(permit) = connections.clone().acquire_owned().await {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = draining.changed() => return,
        };
        let Ok((stream, peer)) = accepted else {
            tokio::time::sleep(ACCEPT_RETRY_AFTER).await;
            continue;
        };
        let router = router.clone();
        let app = app.clone();
        let acceptor = identity.as_mut().map(Identity::acceptor);
        tokio::spawn(async move {
            let Some(acceptor) = acceptor else {
                return serve(stream, peer, router, &app, permit).await;
            };
            if let Ok(Ok(stream)) =
                tokio::time::timeout(HANDSHAKE_TIMEOUT, acceptor.accept(stream)).await
            {
                serve(stream, peer, router, &app, permit).await;
            }
        });
    }
}

trait Stream: AsyncRead + AsyncWrite + Unpin {}

impl<S: AsyncRead + AsyncWrite + Unpin> Stream for S {}

async fn serve(
    stream: impl Stream,
    peer: SocketAddr,
    router: Router,
    app: &App,
    permit: OwnedSemaphorePermit,
) {
    let ended_cleanly = converse(stream, peer, router, app).await;
    drop(permit);
    if let Some(stream) = ended_cleanly {
        let _ = tokio::time::timeout(LINGER_MAX, linger(stream)).await;
    }
}

/// Gives the stream back if the exchange has ended in good order.
async fn converse<S: Stream>(stream: S, peer: SocketAddr, router: Router, app: &App) -> Option<S> {
    let service =
        hyper::service::service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
            request.extensions_mut().insert(peer);
            tower_service::Service::call(&mut router.clone(), request)
        });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .serve_connection(TokioIo::new(stream), service);
    let mut draining = app.draining.subscribe();
    tokio::select! {
        ended = std::future::poll_fn(|context| connection.poll_without_shutdown(context)) => {
            ended.ok().map(|()| connection.into_parts().io.into_inner())
        }
        _ = async { draining.wait_for(|draining| *draining).await.is_ok() } => {
            std::pin::Pin::new(&mut connection).graceful_shutdown();
            let _ = connection.await;
            None
        }
    }
}

/// Closing on an unread body would reset the connection ahead of the answer that refuses it.
async fn linger(mut stream: impl Stream) -> std::io::Result<u64> {
    stream.shutdown().await?;
    tokio::io::copy(&mut stream.take(LINGER_BYTES_MAX), &mut tokio::io::sink()).await
}
