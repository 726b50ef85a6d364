//! Random values that a handshake sends to the client, drawn from aws-lc in bulk.
//!
//! A call to aws-lc's generator costs far more than its few bytes, and a handshake needs four such
//! values. No key comes from here: aws-lc draws those itself.

use rustls::crypto::{GetRandomFailed, SecureRandom};
use std::cell::RefCell;

const BATCH_BYTES: usize = 2048;

thread_local!(static UNUSED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

#[derive(Debug)]
pub struct Nonces;

impl SecureRandom for Nonces {
    fn fill(&self, wanted: &mut [u8]) -> Result<(), GetRandomFailed> {
        UNUSED.with_borrow_mut(|unused| {
            if unused.len() < wanted.len() {
                let mut fresh = vec![0; BATCH_BYTES.max(wanted.len())];
                aws_lc_rs::rand::fill(&mut fresh).map_err(|_| GetRandomFailed)?;
                *unused = fresh;
            }
            let left = unused.len() - wanted.len();
            wanted.copy_from_slice(&unused[left..]);
            unused.truncate(left);
            Ok(())
        })
    }
}

/// aws-lc gathers its first entropy for tens of milliseconds, which no reactor should wait for.
pub fn seed() {
    let _ = aws_lc_rs::rand::fill(&mut [0]);
}

#[test]
fn no_value_comes_twice() {
    let draw = |_| {
        let mut value = [0; 12];
        Nonces.fill(&mut value).unwrap();
        value
    };
    assert_eq!((0..1000).map(draw).collect::<std::collections::HashSet<_>>().len(), 1000);
}
