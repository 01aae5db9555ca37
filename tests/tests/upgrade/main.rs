//! What the first release stored still opens, and what it offered is still there.
//!
//! `scripts/upgrade pin` wrote the fixtures with that release's own programs.

mod interface;
mod stored;

use std::io::Read;

/// A file of the fixtures, decompressed if its name ends in `.gz`.
fn fixture(name: &str) -> Vec<u8> {
    let bytes = std::fs::read(shinchaku_tests::project().join("tests/fixtures/release-1").join(name)).unwrap();
    if !name.ends_with(".gz") {
        return bytes;
    }
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut plain).unwrap();
    plain
}
