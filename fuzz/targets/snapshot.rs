//! A snapshot with bytes changed, and its checksums made to match again.
#![no_main]

use carom_fuzz::{SNAPSHOT, look_up};
use carom_table::{Snapshot, Table};
use xxhash_rust::xxh3::xxh3_64;

fn word(file: &[u8], at: usize) -> Option<usize> {
    Some(u64::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize)
}

/// The extent is an offset, a length and a checksum. Gives the bytes that it covers.
fn sign(file: &mut [u8], extent: usize) -> Option<std::ops::Range<usize>> {
    let start = word(file, extent)?;
    let range = start..start.checked_add(word(file, extent + 8)?)?;
    let checksum = xxh3_64(file.get(range.clone())?);
    file.get_mut(extent + 16..extent + 24)?.copy_from_slice(&checksum.to_le_bytes());
    Some(range)
}

libfuzzer_sys::fuzz_target!(|changes: Vec<(u16, u8)>| {
    let mut file = SNAPSHOT.to_vec();
    changes.iter().for_each(|&(at, byte)| file[usize::from(at) % SNAPSHOT.len()] = byte);
    // Each pass mends the checksums one level further out.
    for _ in 0..3 {
        for section in sign(&mut file, 56).unwrap_or_default().step_by(32) {
            let covered =
                sign(&mut file, section + 8).filter(|_| word(&file, section) == Some(1 << 31 | 1));
            covered.unwrap_or_default().step_by(48).for_each(|shard| _ = sign(&mut file, shard));
        }
    }
    let checksum = xxh3_64(&file[..120]);
    file[120..128].copy_from_slice(&checksum.to_le_bytes());
    if let Ok(snapshot) = Snapshot::open(file) {
        let _ = snapshot.verify().and_then(|()| snapshot.build_index());
        look_up(&Table::new(snapshot.into()), b"old/x");
    }
});
