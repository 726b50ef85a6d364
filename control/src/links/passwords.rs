//! Hashing links' passwords. One thread does it all, which bounds the cost to one CPU and 19 MiB,
//! and owners take turns at it.

use crate::{
    Error,
    access::Caller,
    threads::{Shares, stopping},
};
use carom_link::PasswordHash;
use std::sync::mpsc;
use tokio::sync::oneshot;

type Job = Box<dyn FnOnce() + Send>;

pub struct Passwords {
    /// It holds one job of each owner at most.
    jobs: mpsc::Sender<Job>,
    shares: Shares,
}

impl Passwords {
    /// The thread ends when this is dropped.
    pub fn start() -> Result<Self, Error> {
        let (jobs, queue) = mpsc::channel::<Job>();
        let work = move || {
            for job in queue {
                job();
            }
        };
        std::thread::Builder::new().name("passwords".into()).spawn(work)?;
        Ok(Self { jobs, shares: Shares::new(1) })
    }

    pub async fn hash(
        &self,
        caller: &Caller,
        password: String,
        salt: [u8; 16],
    ) -> Result<PasswordHash, Error> {
        if caller.is_anonymous() {
            return Err(Error::Forbidden("setting a password needs an API key".into()));
        }
        let share = self.shares.take(caller.owner()).await?;
        let (reply, answer) = oneshot::channel();
        let job = move || {
            if !reply.is_closed() {
                let _ = reply.send(PasswordHash::with_salt(&password, &salt));
            }
            // A caller that hangs up must not get its share back while its job is still queued.
            drop(share);
        };
        self.jobs.send(Box::new(job)).map_err(|_| stopping())?;
        Ok(answer.await.map_err(|_| stopping())?.map_err(|refusal| refusal.at("password"))?)
    }
}
