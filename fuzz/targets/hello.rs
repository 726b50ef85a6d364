//! The look at a TLS ClientHello, and over QUIC at the padding around it and its transport parameters.
#![no_main]

use carom_engine::{
    hello::{Peeked, peek, peek_message},
    padding, parameters,
};

libfuzzer_sys::fuzz_target!(|records: &[u8]| {
    let choose = |records| match peek(records, &mut Vec::new()) {
        Peeked::Whole(offer) => Some(offer.choose([0x11ec, 29, 23].into_iter().map(Into::into))),
        Peeked::Partial => None,
    };
    if let Peeked::Whole(offer) = peek_message(records) {
        assert!(offer.ticket().is_none_or(|ticket| ticket.len() < records.len()));
    }
    // Any answer will do, so long as there is one.
    let _ = parameters::read(records);
    let mut condensed = records.to_vec();
    padding::condense(&mut condensed);
    for at in (0..records.len()).filter(|&at| condensed[at] != records[at]) {
        assert!(records[at..].starts_with(&[0; 8]));
    }
    // Later bytes never change a choice that has been made.
    if let Some(early) = choose(&records[..records.len() / 2]) {
        assert_eq!(choose(records), Some(early));
    }
});
