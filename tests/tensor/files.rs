use crate::tensor::support::*;
use tensor::{NpzReader, NpzWriter};

fn written_by_numpy() -> NpzReader {
    NpzReader::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tensor/formats.npz")).unwrap()
}

#[test]
fn numpys_files_load_in_any_type_order_and_byte_order() -> Result<()> {
    let (mut file, x) = (written_by_numpy(), array![[0, 1, 2], [3, 100, 127]].into_dyn());
    let names: Vec<String> = file.names().into_iter().filter(|name| name.starts_with(['<', '>'])).collect();
    assert_eq!(names.len(), 48);
    for name in names {
        let expected = match &name[1..2] {
            "b" => x.mapv(|x: i8| x.min(1)),
            "u" => x.clone(),
            _ => -&x,
        };
        assert_eq!(file.load::<i8>(&name)?, expected, "{name}");
        assert_eq!(file.load::<f64>(&name)?, expected.mapv(f64::from), "{name}");
    }
    assert_near(&file.load("halves")?, &file.load("halves widened")?, 0.0, "halves");
    assert_eq!(file.load::<f32>("scalar")?, ndprob::ndarray::arr0(2.5).into_dyn());
    assert_eq!(file.load::<bool>("empty")?.shape(), [2, 0, 3]);
    assert_eq!(file.load::<usize>("odd")?[[0, 1]], (1 << 53) + 1);
    Ok(())
}

#[test]
fn lossy_or_foreign_types_are_refused() {
    let mut file = written_by_numpy();
    assert_fails(file.load::<f64>("odd"), ErrorKind::InvalidValue, "odd: element [0, 1] is 9007199254740993");
    assert_fails(file.load::<u8>("<i2 C"), ErrorKind::InvalidValue, "[0, 1] is -1");
    assert_fails(file.load::<f64>("complex"), ErrorKind::File, "c16");
    assert_fails(file.load::<f64>("text"), ErrorKind::File, "U1");
    assert_fails(file.load::<f64>("record"), ErrorKind::File, "structured");
    assert_fails(file.load::<f64>("absent"), ErrorKind::Index, "no array \"absent\"");
}

#[test]
fn saved_arrays_load_again() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (single, several) = (folder.path().join("x.npy"), folder.path().join("x.npz"));
    for x in [&[][..], &[0, 2], &[130, 150]].iter().flat_map(|shape| layouts(&digits(shape, 1))) {
        tensor::save_npy(&single, &x)?;
        assert_eq!(tensor::load_npy::<f64>(&single)?, x);
        for mut writer in
            [NpzWriter::create, NpzWriter::create_compressed].iter().map(|create| create(&several).unwrap())
        {
            writer.add("x", &x)?;
            assert_fails(writer.add("x", &x), ErrorKind::File, "x.npz: x");
            writer.add("mask", &array![true, false])?;
            writer.finish()?;
            let mut reader = NpzReader::open(&several)?;
            assert_eq!(reader.names(), ["x", "mask"]);
            assert_eq!((reader.load("x")?, reader.load("mask")?), (x.clone(), array![true, false].into_dyn()));
        }
    }
    assert_fails(tensor::load_npy::<f64>(folder.path().join("absent.npy")), ErrorKind::File, "absent.npy");
    assert_fails(tensor::save_npy(folder.path().join("absent/x.npy"), &array![1]), ErrorKind::File, "x.npy");
    assert_fails(tensor::load_npy::<f64>(&several), ErrorKind::File, "not a .npy file");
    assert_fails(NpzReader::open(&single), ErrorKind::File, "x.npy");
    Ok(())
}

fn with_shape(shape: &str) -> Result<ArrayD<f64>> {
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}\n");
    let length = (header.len() as u16).to_le_bytes();
    tensor::read_npy(&[&b"\x93NUMPY\x01\x00"[..], &length, header.as_bytes(), &[0; 16]].concat()[..])
}

#[test]
fn a_wrong_header_is_an_error_and_allocates_little() {
    assert_eq!(with_shape("(2,)").unwrap().len(), 2);
    assert_fails(with_shape("(1000000000, 1000000)"), ErrorKind::File, "ends inside the data");
    assert_fails(with_shape("(3, 7, 29, 36760123, 823996703)"), ErrorKind::TooLarge, "overflows");
    assert_fails(with_shape("(-1,)"), ErrorKind::File, "shape");
    assert_fails(with_shape(&"(".repeat(4000)), ErrorKind::File, "header");
    assert_fails(
        tensor::read_npy::<f64>(&b"\x93NUMPY\x02\x00\xff\xff\xff\xff"[..]),
        ErrorKind::File,
        "4294967295 bytes",
    );
}

#[test]
fn damaged_files_are_errors() -> Result<()> {
    let (x, mut bytes) = (digits(&[2, 3], 1), Vec::new());
    tensor::write_npy(&mut bytes, &x)?;
    assert_eq!(tensor::read_npy::<f64>(&bytes[..])?, x);
    (0..bytes.len())
        .for_each(|end| assert_fails(tensor::read_npy::<f64>(&bytes[..end]), ErrorKind::File, "ends inside"));

    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = NpzWriter::create(file.path())?;
    writer.add("x", &x)?;
    writer.finish()?;
    let archive = std::fs::read(file.path()).unwrap();
    for position in 0..archive.len() {
        let mut damaged = archive.clone();
        damaged[position] ^= 0x41;
        std::fs::write(file.path(), damaged).unwrap();
        let loaded = NpzReader::open(file.path()).and_then(|mut reader| reader.load::<f64>("x"));
        assert!(loaded.ok().is_none_or(|loaded| loaded == x), "damage at byte {position} went unnoticed");
    }
    Ok(())
}
