//! The look at a TLS ClientHello.
#![no_main]

use carom_engine::hello::{Peeked, peek, peek_message};

libfuzzer_sys::fuzz_target!(|records: &[u8]| {
    let choose = |records| match peek(records, &mut Vec::new()) {
        Peeked::Whole(offer) => Some(offer.choose([0x11ec, 29, 23].into_iter().map(Into::into))),
        Peeked::Partial => None,
    };
    if let Peeked::Whole(offer) = peek_message(records) {
        assert!(offer.ticket().is_none_or(|ticket| ticket.len() < records.len()));
    }
    // Later bytes never change a choice that has been made.
    if let Some(early) = choose(&records[..records.len() / 2]) {
        assert_eq!(choose(records), Some(early));
    }
});
