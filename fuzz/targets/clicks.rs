//! A batch of clicks: as it comes, and as the payload of a sound frame.
#![no_main]

use carom_table::clicks::Batch;

libfuzzer_sys::fuzz_target!(|payload: &[u8]| {
    let _ = Batch::take(&mut { payload });
    let mut frame =
        [b"CAROMCLK\x01\0\0\0", &(payload.len() as u32).to_le_bytes()[..], payload].concat();
    frame.extend(xxhash_rust::xxh3::xxh3_64(&frame).to_le_bytes());
    if let Ok(batch) = Batch::take(&mut &frame[..]) {
        assert_eq!(Batch::take(&mut &batch.encode()[..]).unwrap(), batch);
    }
});
