//! The look at a TLS ClientHello.
#![no_main]

use carom_engine::hello::{Peeked, peek};

libfuzzer_sys::fuzz_target!(|records: &[u8]| {
    let choose = |records| match peek(records, &mut Vec::new()) {
        Peeked::Whole(offer) => Some(offer.choose([0x11ec, 29, 23].into_iter().map(Into::into))),
        Peeked::Partial => None,
    };
    // Later bytes never change a choice that has been made.
    if let Some(early) = choose(&records[..records.len() / 2]) {
        assert_eq!(choose(records), Some(early));
    }
});
