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

fn with_header(descr: &str, shape: &str, data: &[u8]) -> Result<ArrayD<f64>> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n");
    let length = (header.len() as u16).to_le_bytes();
    tensor::read_npy(&[&b"\x93NUMPY\x01\x00"[..], &length, header.as_bytes(), data].concat()[..])
}

fn with_shape(shape: &str) -> Result<ArrayD<f64>> {
    with_header("<f8", shape, &[0; 16])
}

#[test]
fn types_load_under_any_of_numpys_spellings() -> Result<()> {
    let spellings: [(&str, &[u8], f64); 7] = [
        ("u1", &[200], 200.0),
        ("b", &[200], -56.0),
        ("|?", &[1], 1.0),
        ("<d", &2.5_f64.to_le_bytes(), 2.5),
        (">f", &2.5_f32.to_be_bytes(), 2.5),
        (">H", &[1, 2], 258.0),
        ("int32", &(-7_i32).to_ne_bytes(), -7.0),
    ];
    for (descr, data, expected) in spellings {
        assert_eq!(with_header(descr, "()", data)?.item()?, expected, "{descr}");
    }
    assert_fails(with_header("<M8[ns]", "(1,)", &[0; 8]), ErrorKind::File, "'<M8[ns]', datetime64");
    assert_fails(with_header("<m8[s]", "(1,)", &[0; 8]), ErrorKind::File, "timedelta64");
    assert_fails(with_header("<l", "(1,)", &[0; 8]), ErrorKind::File, "'<l'");
    Ok(())
}

#[test]
fn an_empty_slice_of_an_array_saves() -> Result<()> {
    let (file, whole) = (tempfile::NamedTempFile::new().unwrap(), Array::<f64, _>::ones((3, 4)));
    for empty in [whole.slice(s![..0, ..]), whole.slice(s![.., ..0]), whole.slice(s![..0, ..;-2])] {
        tensor::save_npy(file.path(), &empty)?;
        assert_eq!(tensor::load_npy::<f64>(file.path())?.shape(), empty.shape());
        // Dropping a writer finishes it.
        NpzWriter::create(file.path())?.add("x", &empty)?;
        assert_eq!(NpzReader::open(file.path())?.load::<f64>("x")?.shape(), empty.shape());
    }
    Ok(())
}

#[test]
fn a_name_that_cannot_be_read_back_is_refused_and_the_others_survive() -> Result<()> {
    let (file, x, longest) = (tempfile::NamedTempFile::new().unwrap(), array![1.0], "n".repeat(65_457));
    let mut writer = NpzWriter::create(file.path())?;
    assert_fails(writer.add(&format!("{longest}n"), &x), ErrorKind::InvalidValue, "65458 bytes");
    assert_fails(writer.add("a\0b", &x), ErrorKind::InvalidValue, "NUL");
    writer.add(&longest, &x)?;
    writer.add("a", &x)?;
    writer.finish()?;
    let mut reader = NpzReader::open(file.path())?;
    assert_eq!((reader.names(), reader.load::<f64>(&longest)?), (vec![longest.clone(), "a".into()], x.into_dyn()));
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_full_disk_is_an_error_and_leaves_the_old_file() {
    crate::assert_passes_in_child("trap '' XFSZ; ulimit -f 16", "saves_with_little_room");
}

#[test]
#[ignore = "runs in a process whose files cannot pass 16 KB"]
fn saves_with_little_room() -> Result<()> {
    let (folder, small, large) = (tempfile::tempdir().unwrap(), digits(&[3], 1), digits(&[10_000], 2));
    let path = folder.path().join("x");
    tensor::save_npy(&path, &small)?;
    assert_fails(tensor::save_npy(&path, &large), ErrorKind::File, "too large");
    let mut writer = NpzWriter::create(&path)?;
    assert_fails(writer.add("large", &large), ErrorKind::File, "too large");
    assert_fails(writer.add("small", &small), ErrorKind::File, "earlier write failed");
    assert_fails(writer.finish(), ErrorKind::File, "earlier write failed");
    assert_eq!(tensor::load_npy::<f64>(&path)?, small);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    Ok(())
}

#[test]
#[cfg(unix)]
fn saving_over_a_file_keeps_its_links_and_permissions() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    tensor::save_npy(&file, &array![1])?;
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    tensor::save_npy(&link, &array![2])?;
    assert_eq!(tensor::load_npy::<i32>(&file)?.item()?, 2);
    assert!(link.is_symlink() && file.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
    Ok(())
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
