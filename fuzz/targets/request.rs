//! HTTP/1 framing. However the input is split, the answers must be the same.
#![no_main]

use carom_fuzz::converse;

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (step, bytes) = input;
    let [whole, split] =
        [usize::MAX, usize::from(step) + 1].map(|step| converse(bytes, step, false));
    assert_eq!(whole.escape_ascii().to_string(), split.escape_ascii().to_string());
});
