//! NumPy's .npy and .npz files.
//!
//! ndarray-npy writes them and parses their headers. The data are read here, a piece at a time, because its reader
//! allocates whatever a header claims and converts no types.

use super::Element;
use super::element::Value;
use super::replacement::Replacement;
use crate::error::{ensure, error};
use crate::shape::{checked_size, unravel};
use crate::{Error, Result};
use ndarray::{ArrayD, ArrayRef, ArrayView, Dimension, IxDyn, ShapeBuilder};
use ndarray_npy::npy::header::Header;
use ndarray_npy::{WritableElement, WriteNpyExt};
use std::collections::HashSet;
use std::fmt::{self, Display};
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use zip::{CompressionMethod, ZipArchive, write::SimpleFileOptions};

/// NumPy's own limit on the bytes of a header.
const MAX_HEADER: u64 = 10_000;
/// The most bytes in an array's name. A zip file holds the length of an entry's whole header in 16 bits.
const MAX_NAME: usize = u16::MAX as usize - ".npy".len() - 46 - 28;
/// How many elements are read at a time.
const PIECE: usize = 8192;

/// Loads a .npy file of any order and byte order, with bool, integer or float (16, 32 or 64 bit) elements.
///
/// It is an error if `A` cannot hold a value exactly.
pub fn load_npy<A: Element>(path: impl AsRef<Path>) -> Result<ArrayD<A>> {
    let path = path.as_ref();
    open(path).and_then(read_npy).map_err(|error| error.within(path.display()))
}

/// [`load_npy`] from a stream. It reads no further than the end of the array.
pub fn read_npy<A: Element>(mut reader: impl Read) -> Result<ArrayD<A>> {
    read_array(&mut reader)
}

/// Saves a .npy file. The elements may be bool, floats or integers of a fixed width.
///
/// If it fails, any file that was at `path` is left as it was.
pub fn save_npy<A: WritableElement, D: Dimension>(path: impl AsRef<Path>, array: &ArrayRef<A, D>) -> Result<()> {
    let path = path.as_ref();
    let saved = Replacement::start(path).map_err(file_error).and_then(|(file, replacement)| {
        write_npy(&file, array)?;
        replacement.commit(file).map_err(file_error)
    });
    saved.map_err(|error| error.within(path.display()))
}

/// [`save_npy`] to a stream.
pub fn write_npy<A: WritableElement, D: Dimension>(writer: impl Write, array: &ArrayRef<A, D>) -> Result<()> {
    writable(array).write_npy(BufWriter::new(writer)).map_err(file_error)
}

/// ndarray-npy panics on an empty array whose strides are left over from a larger one, so those get plain strides.
fn writable<A, D: Dimension>(array: &ArrayRef<A, D>) -> ArrayView<'_, A, D> {
    if array.is_empty() {
        ArrayView::from_shape(array.raw_dim(), &[]).expect("it has no elements")
    } else {
        array.view()
    }
}

/// An open .npz file, compressed or not.
#[derive(Debug)]
pub struct NpzReader {
    archive: ZipArchive<BufReader<File>>,
    path: PathBuf,
}

impl NpzReader {
    /// Opens the file and reads its list of arrays.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let archive = open(&path).and_then(|file| ZipArchive::new(file).map_err(file_error));
        Ok(Self { archive: archive.map_err(|error| error.within(path.display()))?, path })
    }

    /// The arrays' names, in the order of the file.
    pub fn names(&self) -> Vec<String> {
        let entries = self.archive.file_names().flatten();
        entries.map(|entry| entry.strip_suffix(".npy").unwrap_or(&entry).to_owned()).collect()
    }

    /// Loads one array, on the terms of [`load_npy`].
    pub fn load<A: Element>(&mut self, name: &str) -> Result<ArrayD<A>> {
        let found = self.archive.index_for_name(&format!("{name}.npy")).or_else(|| self.archive.index_for_name(name));
        let position = found.ok_or_else(|| {
            error!(Index, "{}: there is no array {name:?} among {:?}", self.path.display(), self.names())
        })?;
        let array = self.archive.by_index(position).map_err(file_error).and_then(|mut entry| {
            let array = read_array(&mut entry)?;
            // The checksum is verified when a read meets the end.
            ensure!(entry.read(&mut [0]).map_err(file_error)? == 0, File, "there are more data than the header says");
            Ok(array)
        });
        array.map_err(|error| error.within(format_args!("{}: {name}", self.path.display())))
    }
}

/// A .npz file being written. Call [`finish`](Self::finish) to learn whether all of it was.
///
/// Any file that was at the path stays as it was until the new one is whole.
pub struct NpzWriter {
    /// Absent once a write has failed, since the archive is then damaged.
    open: Option<(ndarray_npy::NpzWriter<BufWriter<File>>, Replacement)>,
    names: HashSet<String>,
    path: PathBuf,
}

impl NpzWriter {
    /// Starts a file like that of NumPy's `savez`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_method(path.as_ref(), CompressionMethod::Stored)
    }

    /// Starts a file like that of NumPy's `savez_compressed`.
    pub fn create_compressed(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_method(path.as_ref(), CompressionMethod::Deflated)
    }

    fn with_method(path: &Path, method: CompressionMethod) -> Result<Self> {
        let (file, replacement) = Replacement::start(path).map_err(|cause| file_error(cause).within(path.display()))?;
        let options = SimpleFileOptions::default().compression_method(method).large_file(true);
        let archive = ndarray_npy::NpzWriter::new_with_options(BufWriter::new(file), options);
        Ok(Self { open: Some((archive, replacement)), names: HashSet::new(), path: path.into() })
    }

    /// Adds an array under a name that the file does not have yet. A name that is refused leaves the file usable.
    pub fn add<A: WritableElement, D: Dimension>(&mut self, name: &str, array: &ArrayRef<A, D>) -> Result<()> {
        let (path, len) = (self.path.display(), name.len());
        ensure!(len <= MAX_NAME, InvalidValue, "{path}: a name of {len} bytes is too long; the limit is {MAX_NAME}");
        ensure!(
            !name.contains('\0'),
            InvalidValue,
            "{path}: the name {name:?} has a NUL, where NumPy would cut it off"
        );
        ensure!(self.names.insert(name.into()), File, "{path}: {name}: the file has an array of that name already");
        let (archive, _) = self.open.as_mut().ok_or_else(|| abandoned().within(&path))?;
        let added = archive.add_array(name, &writable(array));
        added.map_err(|cause| error!(File, "{path}: {name}: {cause}")).inspect_err(|_| self.open = None)
    }

    /// Writes the list of arrays and closes the file. It fails if any write has.
    pub fn finish(mut self) -> Result<()> {
        self.close().map_err(|error| error.within(self.path.display()))
    }

    fn close(&mut self) -> Result<()> {
        let (archive, replacement) = self.open.take().ok_or_else(abandoned)?;
        let file = archive.finish().map_err(file_error)?.into_inner().map_err(file_error)?;
        replacement.commit(file).map_err(file_error)
    }
}

/// Finishes the file, and ignores any failure.
impl Drop for NpzWriter {
    fn drop(&mut self) {
        if self.open.is_some() && !std::thread::panicking() {
            _ = self.close();
        }
    }
}

fn abandoned() -> Error {
    error!(File, "an earlier write failed, so the file was not saved")
}

impl fmt::Debug for NpzWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NpzWriter").field("path", &self.path).finish_non_exhaustive()
    }
}

fn file_error(cause: impl Display) -> Error {
    error!(File, "{cause}")
}

fn open(path: &Path) -> Result<BufReader<File>> {
    File::open(path).map(BufReader::new).map_err(file_error)
}

/// Appends exactly `count` bytes to `bytes`.
fn read_more(reader: &mut dyn Read, count: usize, bytes: &mut Vec<u8>, part: impl Display) -> Result<()> {
    let found = reader.take(count as u64).read_to_end(bytes).map_err(file_error)?;
    ensure!(found == count, File, "the file ends inside {part}");
    Ok(())
}

fn read_header(reader: &mut dyn Read) -> Result<Header> {
    let mut bytes = Vec::new();
    read_more(reader, 8, &mut bytes, "its header")?;
    ensure!(bytes.starts_with(b"\x93NUMPY"), File, "this is not a .npy file");
    read_more(reader, if bytes[6] == 1 { 2 } else { 4 }, &mut bytes, "its header")?;
    let (start, length) = (bytes.len(), join_bytes(bytes[8..].iter().rev()));
    ensure!(length <= MAX_HEADER, File, "the header claims {length} bytes, but the limit is {MAX_HEADER}");
    read_more(reader, length as usize, &mut bytes, "its header")?;
    // A plain array has one dictionary and one tuple, and a date's type has its unit in brackets. The parser's time and
    // stack grow quickly with deeper nesting.
    let opens = |before: &[u8]| b"{[(".contains(&before[2]) && !matches!(before, b"M8[" | b"m8[");
    let brackets = bytes[start - 2..].windows(3).filter(|before| opens(before)).count();
    let units = bytes[start..].windows(3).filter(|before| matches!(*before, b"M8[" | b"m8[")).count();
    ensure!(brackets <= 2 && units <= 1, File, "the header describes a structured array, which is not supported");
    Header::from_reader(&mut &bytes[..]).map_err(file_error)
}

/// The number whose bytes these are, the highest first.
fn join_bytes<'a>(bytes: impl Iterator<Item = &'a u8>) -> u64 {
    bytes.fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// How one element is laid out in a file.
struct Encoding {
    big_endian: bool,
    width: usize,
    interpret: fn(u64) -> Value,
}

impl Encoding {
    fn of(header: &Header) -> Result<Self> {
        let descriptor = &header.type_descriptor;
        let text = descriptor.as_string().map_or("", String::as_str);
        let (order, code) = text.split_at(usize::from(text.starts_with(['<', '>', '|', '='])));
        let code = kind_and_width(code).as_bytes();
        let interpret: fn(u64) -> Value = match code {
            b"b1" => |bits| Value::Whole((bits != 0).into()),
            b"u1" | b"u2" | b"u4" | b"u8" => |bits| Value::Whole(bits.into()),
            b"i1" => |bits| Value::Whole((bits as i8).into()),
            b"i2" => |bits| Value::Whole((bits as i16).into()),
            b"i4" => |bits| Value::Whole((bits as i32).into()),
            b"i8" => |bits| Value::Whole((bits as i64).into()),
            b"f2" => |bits| Value::Real(half_precision(bits)),
            b"f4" => |bits| Value::Real(f32::from_bits(bits as u32).into()),
            b"f8" => |bits| Value::Real(f64::from_bits(bits)),
            [b'M', ..] => return Err(error!(File, "elements of type {descriptor}, datetime64, are not supported")),
            [b'm', ..] => return Err(error!(File, "elements of type {descriptor}, timedelta64, are not supported")),
            _ => return Err(error!(File, "elements of type {descriptor} are not supported")),
        };
        let big_endian = order == ">" || (order != "<" && cfg!(target_endian = "big"));
        Ok(Self { big_endian, width: usize::from(code[1] - b'0'), interpret })
    }

    #[inline]
    fn decode(&self, bytes: &[u8]) -> Value {
        (self.interpret)(if self.big_endian { join_bytes(bytes.iter()) } else { join_bytes(bytes.iter().rev()) })
    }
}

/// The usual spelling of a type that NumPy also knows by a letter or a name. C's `long` is left out, since its width
/// depends on the machine that wrote the file.
fn kind_and_width(code: &str) -> &str {
    match code {
        "?" | "bool" => "b1",
        "b" | "int8" => "i1",
        "h" | "int16" => "i2",
        "i" | "int32" => "i4",
        "q" | "int64" => "i8",
        "B" | "uint8" => "u1",
        "H" | "uint16" => "u2",
        "I" | "uint32" => "u4",
        "Q" | "uint64" => "u8",
        "e" | "float16" => "f2",
        "f" | "float32" => "f4",
        "d" | "float64" => "f8",
        other => other,
    }
}

/// The value of an IEEE 754 binary16.
fn half_precision(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 31) as i32, (bits & 1023) as f64);
    let size = match exponent {
        0 => libm::ldexp(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => libm::ldexp(1024.0 + fraction, exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}

fn read_array<A: Element>(reader: &mut dyn Read) -> Result<ArrayD<A>> {
    let header = read_header(reader)?;
    let (encoding, shape, fortran) = (Encoding::of(&header)?, &header.shape, header.layout.is_fortran());
    let size = checked_size(shape)?;
    let (mut values, mut bytes) = (Vec::new(), Vec::new());
    while values.len() < size {
        let count = PIECE.min(size - values.len());
        bytes.clear();
        read_more(reader, count * encoding.width, &mut bytes, format_args!("the data of shape {shape:?}"))?;
        if values.capacity() - values.len() < count {
            // Memory follows the data that have arrived, not the header's claim.
            let more = values.len().max(count).min(size - values.len());
            values
                .try_reserve_exact(more)
                .map_err(|_| error!(TooLarge, "cannot allocate an array of shape {shape:?}"))?;
        }
        for value in bytes.chunks_exact(encoding.width).map(|element| encoding.decode(element)) {
            let Some(converted) = A::from_exact(value) else {
                let index = index_in_file(values.len(), shape, fortran);
                return Err(error!(
                    InvalidValue,
                    "element {index:?} is {value}, which {} cannot hold exactly",
                    A::TYPE
                ));
            };
            values.push(converted);
        }
    }
    ArrayD::from_shape_vec(IxDyn(shape).set_f(fortran), values).map_err(file_error)
}

fn index_in_file(position: usize, shape: &[usize], fortran: bool) -> Vec<usize> {
    let oriented = |axes: &[usize]| if fortran { axes.iter().rev().copied().collect() } else { axes.to_vec() };
    oriented(&unravel(position, &oriented(shape)))
}
