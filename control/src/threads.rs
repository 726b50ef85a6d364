//! Leaving the async threads, outliving a caller, and sharing costly work among owners.

use crate::Error;
use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Runs work that blocks or computes at length away from the async threads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|_| stopping())?
}

/// The same, for waiting on a host that an owner has chosen. However long that takes, it uses none
/// of the threads that the store needs.
pub async fn on_own_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    let (reply, answer) = tokio::sync::oneshot::channel();
    let started =
        std::thread::Builder::new().name("call".into()).spawn(move || reply.send(work()).is_ok());
    started.map_err(|cause| Error::Unavailable(format!("cannot start a thread: {cause}")))?;
    answer.await.map_err(|_| stopping())
}

/// Tells blocking work whether anybody still waits for it.
#[derive(Clone, Default)]
pub struct Interest {
    has_caller_gone: Arc<AtomicBool>,
}

impl Interest {
    /// Fails once the caller has gone.
    pub fn check(&self) -> Result<(), Error> {
        if self.has_caller_gone.load(Relaxed) { Err(stopping()) } else { Ok(()) }
    }
}

/// Like [`blocking`], for work that can be left unfinished.
pub async fn while_wanted<T: Send + 'static>(
    work: impl FnOnce(&Interest) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    struct Waiting(Interest);

    impl Drop for Waiting {
        fn drop(&mut self) {
            self.0.has_caller_gone.store(true, Relaxed);
        }
    }

    let waiting = Waiting(Interest::default());
    let interest = waiting.0.clone();
    blocking(move || work(&interest)).await
}

/// Runs `work` as a task of its own, so that a caller who hangs up does not leave it half done.
pub async fn to_its_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Error> {
    tokio::spawn(work).await.map_err(|_| stopping())?
}

/// Lets each owner have only so many pieces of some work under way.
pub struct Shares {
    per_owner_max: usize,
    by_owner: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Shares {
    pub fn new(per_owner_max: usize) -> Self {
        Self { per_owner_max, by_owner: Mutex::default() }
    }

    pub async fn take(&self, owner: &str) -> Result<OwnedSemaphorePermit, Error> {
        self.of_owner(owner).acquire_owned().await.map_err(|_| stopping())
    }

    fn of_owner(&self, owner: &str) -> Arc<Semaphore> {
        let mut by_owner = self.by_owner.lock().expect("no holder panics");
        by_owner.retain(|_, semaphore| semaphore.strong_count() > 0);
        by_owner.get(owner).and_then(Weak::upgrade).unwrap_or_else(|| {
            let semaphore = Arc::new(Semaphore::new(self.per_owner_max));
            by_owner.insert(owner.into(), Arc::downgrade(&semaphore));
            semaphore
        })
    }
}

pub fn stopping() -> Error {
    Error::Unavailable("control is stopping".into())
}
