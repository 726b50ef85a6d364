//! The store's suite on SQLite. `tests/mysql` and `tests/postgres` run the same on those, with etcd.

mod suite;

use carom_control::{
    mint::etcd::Etcd,
    store::{Location, Store},
};
use std::sync::Arc;

struct Place(tempfile::TempDir);

impl Place {
    const IS_SHARED: bool = false;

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
