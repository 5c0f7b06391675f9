//! Sobol points, plain or scrambled.

use super::directions::{BITS, MORE, NARROW_DIM, directions, set_bits};
use super::{Estimate, Estimator};
use crate::engine::{Writer, collect};
use crate::error::{ensure, error};
use crate::simd::TILE;
use crate::{Float, Key, Result};
use ndarray::{Array, Array2, Axis, Dimension};
use rand::Rng;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

const CELL: f64 = 1.0 / (1u64 << BITS) as f64;

/// A Sobol sequence: up to 2³² points that fill the unit cube far more evenly than random ones.
///
/// The direction numbers are those of Joe and Kuo (2008), and the plain points equal those of
/// `scipy.stats.qmc.Sobol(dim, scramble=False)`. Balance is best when the number of points is a power of two.
///
/// ```
/// use ndprob::monte_carlo::Sobol;
/// use ndprob::prelude::*;
///
/// let points = Sobol::new(3)?.scrambled(Key::new(1)).points(0..1024)?;
/// let draws = Exponential::new([1.0, 2.0, 4.0])?.icdf(&points)?;
/// assert_eq!(draws.shape(), [1024, 3]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Sobol {
    dim: usize,
    table: Arc<Table>,
    /// The scramble's addends and odd factors, for each coordinate of a group.
    seeds: Option<[Vec<u32>; 2]>,
}

/// Points are made a group at a time, so that vectors are full in any dimension. A point is linear in the bits of its
/// index, so each group is the one before XOR a step. Coordinates are held with their bits reversed.
struct Table {
    first_group: Vec<u32>,
    /// Step t follows a group whose number ends in exactly t ones.
    steps: Vec<Vec<u32>>,
}

impl Sobol {
    /// The most dimensions that a sequence can have.
    pub const MAX_DIM: usize = 21_201;

    /// The plain sequence in `dim` dimensions. Its first point is 0, where many quantiles are infinite.
    ///
    /// Dimensions past 3,667 come from a table of 350 kB. An optimised program leaves that out if `dim` is a constant
    /// that does not need it.
    #[inline(always)]
    pub fn new(dim: usize) -> Result<Self> {
        Self::build(dim, (dim > NARROW_DIM).then_some(&MORE))
    }

    /// [`new`](Self::new) for up to 3,667 dimensions, which never links the larger table.
    #[inline]
    pub(super) fn narrow(dim: usize) -> Result<Self> {
        Self::build(dim, None)
    }

    #[inline]
    fn build(dim: usize, more: Option<&[u8]>) -> Result<Self> {
        let limit = if more.is_some() { Self::MAX_DIM } else { NARROW_DIM };
        ensure!(dim > 0, InvalidValue, "Sobol: there must be at least one dimension");
        ensure!(dim <= limit, TooLarge, "Sobol: {dim} dimensions are more than the limit, {limit}");
        let directions = directions(dim, more.unwrap_or_default());
        let point = |index: u32| -> Vec<u32> {
            let gray = u64::from(index ^ index >> 1);
            directions.iter().map(|column| set_bits(gray).fold(0, |x, bit| x ^ column[bit])).collect()
        };
        let shift = (TILE / dim).max(1).ilog2();
        let first_group = (0..1 << shift).flat_map(point).collect();
        let steps = (shift..u32::BITS).map(|top| point(u32::MAX >> (31 - top) >> shift << shift).repeat(1 << shift));
        Ok(Self { dim, table: Arc::new(Table { first_group, steps: steps.collect() }), seeds: None })
    }

    /// The sequence under the scramble that `key` names, in place of any other.
    ///
    /// Each point is then uniform on the midpoints of 2³² cells a side, so it is never 0 or 1. This is Owen's nested
    /// scramble with a hash for its random bits (Burley, 2020), and Vegdahl's (2021) constants.
    #[must_use]
    #[inline]
    pub fn scrambled(&self, key: Key) -> Self {
        let words: Vec<u64> = (0..self.dim as u64).map(|axis| key.stream(axis).rng().next_u64()).collect();
        let spread = |part: fn(&u64) -> u32| words.iter().map(part).cycle().take(self.width()).collect();
        let seeds = [spread(|&word| word as u32), spread(|&word| (word >> 32) as u32 | 1)];
        Self { dim: self.dim, table: Arc::clone(&self.table), seeds: Some(seeds) }
    }

    /// The number of coordinates in a point.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// Points `rows` of the sequence, one in each row. The cost does not depend on where the range starts.
    #[inline]
    pub fn points(&self, rows: Range<usize>) -> Result<Array2<f64>> {
        check_points(&rows)?;
        let start = rows.start as u64 * self.dim as u64;
        let task =
            |part: Range<usize>, out: &mut Writer<'_, f64>| self.write(start + part.start as u64, part.len(), out);
        let points = collect(|target| target.fill(&[rows.len(), self.dim], 1, TILE, &task))?;
        Ok(points.into_dimensionality().expect("there are two axes"))
    }

    /// The mean of `integrand` over the unit cube, from the first `points` points of each of `scrambles` scrambles.
    ///
    /// `integrand` gets blocks of points, and returns a row for each. A row of the estimate is one scramble's mean, so
    /// its standard error and interval are valid. Sixteen scrambles are usually enough.
    pub fn integrate<T: Float, D: Dimension>(
        &self,
        points: usize,
        scrambles: usize,
        key: Key,
        integrand: impl Fn(&Array2<f64>) -> Result<Array<T, D>> + Sync,
    ) -> Result<Estimate> {
        check_points(&(0..points))?;
        ensure!(scrambles > 1, InvalidValue, "Sobol: an error needs at least 2 scrambles, but there are {scrambles}");
        let blocks = Estimator::new(key).block_rows(((1 << 15) / self.dim).clamp(64, 4096));
        Estimator::new(key).block_rows(1).run(scrambles, |scramble, key| {
            let sequence = self.scrambled(key.child(scramble.start as u64));
            Ok(blocks.run(points, |rows, _| integrand(&sequence.points(rows)?))?.mean().insert_axis(Axis(0)))
        })
    }

    fn width(&self) -> usize {
        self.table.first_group.len()
    }

    /// Writes `left` coordinates, from number `start` in row-major order.
    #[inline]
    fn write(&self, start: u64, mut left: usize, out: &mut Writer<'_, f64>) {
        let (mut group, mut at) = (start / self.width() as u64, (start % self.width() as u64) as usize);
        let mut state = self.table.first_group.clone();
        let advance = |state: &mut [u32], step: usize| {
            state.iter_mut().zip(&self.table.steps[step]).for_each(|(x, step)| *x ^= step);
        };
        set_bits(group ^ group >> 1).for_each(|step| advance(&mut state, step));
        while left > 0 {
            if at == self.width() {
                advance(&mut state, group.trailing_ones() as usize);
                (group, at) = (group + 1, 0);
            }
            let len = left.min(TILE).min(self.width() - at);
            out.write(len, |blank| match &self.seeds {
                Some([addends, factors]) => blank.compute(
                    [&state[at..], &addends[at..], &factors[at..]],
                    #[inline(always)]
                    |[x, addend, factor]| (f64::from(scramble(x, addend, factor).reverse_bits()) + 0.5) * CELL,
                ),
                None => blank.compute(
                    [&state[at..]],
                    #[inline(always)]
                    |[x]| f64::from(x.reverse_bits()) * CELL,
                ),
            });
            (at, left) = (at + len, left - len);
        }
    }
}

impl fmt::Debug for Sobol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sobol").field("dim", &self.dim).field("scrambled", &self.seeds.is_some()).finish()
    }
}

fn check_points(rows: &Range<usize>) -> Result<()> {
    ensure!(rows.start <= rows.end, InvalidValue, "Sobol: the rows {rows:?} end before they start");
    match rows.end as u64 <= 1 << BITS {
        true => Ok(()),
        false => Err(error!(TooLarge, "Sobol: {} points are more than the limit, 2^32", rows.end)),
    }
}

/// A bijection in which each bit is flipped by a function of the bits below it, which are the coarser digits.
#[inline(always)]
fn scramble(mut x: u32, addend: u32, factor: u32) -> u32 {
    x ^= x.wrapping_mul(0x3d20_adea);
    x = x.wrapping_add(addend).wrapping_mul(factor);
    x ^= x.wrapping_mul(0x0552_6c56);
    x ^ x.wrapping_mul(0x53a2_2864)
}
