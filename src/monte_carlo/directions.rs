//! Joe and Kuo's direction numbers for Sobol points, under LICENSE-DIRECTIONS.
//!
//! They are in two tables, so that the linker can drop the larger from a program that cannot reach it.
//! scripts/sobol_directions.py gives the layout.

/// The binary digits of a coordinate.
pub(super) const BITS: usize = 32;

/// The dimensions that [`FIRST`] serves by itself.
pub(super) const NARROW_DIM: usize = 3667;

static FIRST: &[u8] = include_bytes!("directions.bin");
pub(super) static MORE: [u8; include_bytes!("more_directions.bin").len()] = *include_bytes!("more_directions.bin");

/// Each dimension's direction numbers with their bits reversed. `more` is read only past [`NARROW_DIM`].
#[inline]
pub(super) fn directions(dim: usize, more: &[u8]) -> Vec<[u32; BITS]> {
    let mut all = vec![std::array::from_fn(|bit| 1 << bit); dim];
    let (narrow, wide) = all[1..].split_at_mut(dim.min(NARROW_DIM) - 1);
    for (columns, bytes) in [(narrow, FIRST), (wide, more)] {
        let mut reader = Reader { bytes, position: 0, degree: 0 };
        columns.iter_mut().for_each(|column| *column = reader.dimension());
    }
    all
}

/// The places of the ones in `word`, lowest first.
pub(super) fn set_bits(word: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

struct Reader<'b> {
    bytes: &'b [u8],
    /// The number of bits that have been read.
    position: usize,
    /// The degree of the last polynomial.
    degree: usize,
}

impl Reader<'_> {
    /// The next `count` bits, which are at most 25.
    fn take(&mut self, count: usize) -> u32 {
        let rest = &self.bytes[self.position / 8..];
        let word = match rest.first_chunk() {
            Some(&bytes) => u32::from_le_bytes(bytes),
            None => rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)),
        };
        let taken = word >> (self.position % 8) & ((1 << count) - 1);
        self.position += count;
        taken
    }

    /// The next dimension's initial numbers, continued by the recurrence of Bratley and Fox (1988).
    fn dimension(&mut self) -> [u32; BITS] {
        while self.take(1) == 1 {
            self.degree += 1;
        }
        let (degree, mut column) = (self.degree, [0; BITS]);
        let lower_terms = self.take(degree - 1) << 1 | 1;
        for bit in 0..BITS {
            column[bit] = match bit.checked_sub(degree) {
                None => ((self.take(bit) << 1 | 1) << (BITS - 1 - bit)).reverse_bits(),
                Some(oldest) => {
                    set_bits(lower_terms.into()).fold(column[oldest] << degree, |x, power| x ^ column[oldest + power])
                }
            };
        }
        column
    }
}
