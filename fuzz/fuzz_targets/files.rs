//! No .npy or .npz file causes a panic, and whatever loads can be saved and loaded again.

#![no_main]

use ndprob::tensor::{NpzReader, read_npy, write_npy};
use ndprob_fuzz::{Choices, assert_agree};
use std::sync::LazyLock;
use tempfile::NamedTempFile;

static ARCHIVE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

fn load_array(file: &[u8]) {
    let (floats, bytes) = (read_npy::<f64>(file), read_npy::<i8>(file));
    if let Ok(bytes) = bytes {
        assert_agree(&Ok(bytes.mapv(f64::from)), &floats, 0.0);
    }
    if let Ok(array) = &floats {
        let mut saved = Vec::new();
        write_npy(&mut saved, array).unwrap();
        assert_agree(&read_npy(&saved[..]), &floats, 0.0);
    }
}

fn load_archive(file: &[u8]) {
    std::fs::write(ARCHIVE.path(), file).unwrap();
    let Ok(mut archive) = NpzReader::open(ARCHIVE.path()) else { return };
    for name in archive.names() {
        assert_agree(&archive.load(&name), &archive.load(&name), 0.0);
    }
}

/// Puts a header before the bytes, since random ones would rarely get past it. One character of it may be wrong.
fn with_header(mut c: Choices) -> Vec<u8> {
    let kinds = ["f8", "f4", "f2", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1", "c16", "O"];
    let (order, kind, fortran) = (c.among(&['<', '>', '|', '=']), c.among(&kinds), c.among(&["False", "True"]));
    let shape: String = c.counts().iter().map(|length| format!("{length}, ")).collect();
    let mut header =
        format!("{{'descr': '{order}{kind}', 'fortran_order': {fortran}, 'shape': ({shape})}}\n").into_bytes();
    if c.flag() {
        let place = c.below(header.len());
        header.splice(place..place + c.below(2), (0..c.below(6)).map(|_| c.below(256) as u8).collect::<Vec<_>>());
    }
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], &header, c.0].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match bytes {
        [b'P', b'K', ..] => load_archive(bytes),
        [0x93, ..] => load_array(bytes),
        _ => load_array(&with_header(Choices(bytes))),
    }
});
