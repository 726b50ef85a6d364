//! The store's suite on SQLite. `tests/mysql` and `tests/postgres` run the same on those, with etcd.

mod suite;

use carom_control::{
    mint::etcd::Etcd,
    store::{Expected, Location, Priority, Store},
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

struct Place(tempfile::TempDir);

impl Place {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn open(&self) -> Arc<Store> {
        Arc::new(Store::open(Location::File(self.0.path().join("store"))).unwrap())
    }

    fn etcd(&self) -> Option<Arc<Etcd>> {
        None
    }
}

#[tokio::test]
async fn a_slice_goes_on_beyond_its_time_only_while_no_other_write_waits() {
    const USUAL_TIME: Duration = Duration::from_millis(25);
    let place = Place::new();
    let store = place.open();
    let (has_run, ran) = tokio::sync::oneshot::channel();
    let (has_queued, queued) = std::sync::mpsc::channel();
    let start = Instant::now();
    let slice = store.write_as(Priority::Slice, Expected::default(), move |tx| {
        std::thread::sleep(USUAL_TIME);
        // On a busy machine, it may have slept through its longer time too.
        let has_ended_early = tx.is_full() && start.elapsed() < 2 * USUAL_TIME;
        has_run.send(()).unwrap();
        queued.recv().unwrap();
        Ok((has_ended_early, tx.is_full()))
    });
    let other = async {
        ran.await.unwrap();
        tokio::join!(biased; store.write(|_| Ok(())), async { has_queued.send(()).unwrap() })
    };
    let (slice, (other, ())) = tokio::join!(slice, other);
    let ((has_ended_early, makes_way), _) = slice.unwrap();
    assert!(!has_ended_early);
    assert!(makes_way);
    other.unwrap();
}
