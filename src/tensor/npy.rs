//! NumPy's .npy and .npz files.
//!
//! ndarray-npy writes them and parses their headers. The data are read here, a piece at a time, because its reader
//! allocates whatever a header claims and converts no types.

use super::Element;
use super::element::Value;
use crate::error::{ensure, error};
use crate::shape::{checked_size, unravel};
use crate::{Error, Result};
use ndarray::{ArrayD, ArrayRef, Dimension, IxDyn, ShapeBuilder};
use ndarray_npy::npy::header::Header;
use ndarray_npy::{WritableElement, WriteNpyExt};
use std::fmt::{self, Display};
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use zip::{CompressionMethod, ZipArchive, write::SimpleFileOptions};

/// NumPy's own limit on the bytes of a header.
const MAX_HEADER: u64 = 10_000;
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
pub fn save_npy<A: WritableElement, D: Dimension>(path: impl AsRef<Path>, array: &ArrayRef<A, D>) -> Result<()> {
    let path = path.as_ref();
    ndarray_npy::write_npy(path, array).map_err(|cause| file_error(cause).within(path.display()))
}

/// [`save_npy`] to a stream.
pub fn write_npy<A: WritableElement, D: Dimension>(writer: impl Write, array: &ArrayRef<A, D>) -> Result<()> {
    array.write_npy(BufWriter::new(writer)).map_err(file_error)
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
pub struct NpzWriter {
    archive: ndarray_npy::NpzWriter<BufWriter<File>>,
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
        let file = File::create(path).map_err(|cause| file_error(cause).within(path.display()))?;
        let options = SimpleFileOptions::default().compression_method(method).large_file(true);
        Ok(Self { archive: ndarray_npy::NpzWriter::new_with_options(BufWriter::new(file), options), path: path.into() })
    }

    /// Adds an array under a name that the file does not have yet.
    pub fn add<A: WritableElement, D: Dimension>(&mut self, name: &str, array: &ArrayRef<A, D>) -> Result<()> {
        // A zip file keeps a name's length, with its extension, in 16 bits.
        ensure!(name.len() + 4 <= u16::MAX.into(), InvalidValue, "a name of {} bytes is too long", name.len());
        self.archive.add_array(name, array).map_err(|cause| error!(File, "{}: {name}: {cause}", self.path.display()))
    }

    /// Writes the list of arrays and closes the file.
    pub fn finish(self) -> Result<()> {
        self.archive.finish().map(drop).map_err(|cause| file_error(cause).within(self.path.display()))
    }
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
    // A plain array has one dictionary and one tuple. The parser's time and stack grow quickly with deeper nesting.
    let brackets = bytes[start..].iter().filter(|byte| b"{[(".contains(byte)).count();
    ensure!(brackets <= 2, File, "the header describes a structured array, which is not supported");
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
        let unsupported = || error!(File, "elements of type {} are not supported", header.type_descriptor);
        let text = header.type_descriptor.as_string().map_or(&[][..], String::as_bytes);
        let &[order @ (b'<' | b'>' | b'|' | b'='), kind, width] = text else { return Err(unsupported()) };
        let interpret: fn(u64) -> Value = match &[kind, width] {
            b"b1" => |bits| Value::Whole((bits != 0).into()),
            b"u1" | b"u2" | b"u4" | b"u8" => |bits| Value::Whole(bits.into()),
            b"i1" => |bits| Value::Whole((bits as i8).into()),
            b"i2" => |bits| Value::Whole((bits as i16).into()),
            b"i4" => |bits| Value::Whole((bits as i32).into()),
            b"i8" => |bits| Value::Whole((bits as i64).into()),
            b"f2" => |bits| Value::Real(half_precision(bits)),
            b"f4" => |bits| Value::Real(f32::from_bits(bits as u32).into()),
            b"f8" => |bits| Value::Real(f64::from_bits(bits)),
            _ => return Err(unsupported()),
        };
        let big_endian = order == b'>' || (order != b'<' && cfg!(target_endian = "big"));
        Ok(Self { big_endian, width: usize::from(width - b'0'), interpret })
    }

    #[inline]
    fn decode(&self, bytes: &[u8]) -> Value {
        (self.interpret)(if self.big_endian { join_bytes(bytes.iter()) } else { join_bytes(bytes.iter().rev()) })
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
