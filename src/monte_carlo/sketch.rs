//! A histogram with buckets of bounded relative width, after DDSketch (Masson, Rim and Lee, 2019).
//!
//! A value's bucket is its sign, exponent and leading fraction bits. Counts are whole numbers, so merging is exact.

use super::gathered;
use crate::Result;
use crate::engine::reserve;
use crate::math::square;

/// The bits in the fraction of an `f64`.
pub(super) const FRACTION: u32 = f64::MANTISSA_DIGITS - 1;

/// The occupied buckets and their counts, in increasing order.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sketch(pub Vec<(i64, u64)>);

/// The bucket of `x` when its last `dropped` bits are ignored. Zero has a bucket of its own.
pub(super) fn bucket(x: f64, dropped: u32) -> i64 {
    let size = if x == 0.0 { 0 } else { (x.abs().to_bits() >> dropped) as i64 + 1 };
    if x < 0.0 { -size } else { size }
}

fn middle(bucket: i64, dropped: u32) -> f64 {
    match bucket.unsigned_abs().checked_sub(1) {
        Some(leading) => f64::from_bits(leading << dropped | 1 << (dropped - 1)).copysign(bucket as f64),
        None => 0.0,
    }
}

/// The distance between a bucket's edges.
fn width(bucket: i64, dropped: u32) -> f64 {
    match bucket.unsigned_abs().checked_sub(1) {
        Some(leading) => 2.0 * (middle(bucket, dropped).abs() - f64::from_bits(leading << dropped)),
        None => 0.0,
    }
}

/// The standard deviation of a value that is anywhere in the bucket.
fn rounding_error(bucket: i64, dropped: u32) -> f64 {
    width(bucket, dropped) / 12f64.sqrt()
}

impl Sketch {
    pub fn of(values: impl ExactSizeIterator<Item = f64>, dropped: u32) -> Result<Self> {
        let mut buckets = gathered(values.map(|x| bucket(x, dropped)))?;
        buckets.sort_unstable();
        let runs = || buckets.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u64));
        let mut counts = reserve(runs().count())?;
        counts.extend(runs());
        Ok(Self(counts))
    }

    #[inline]
    pub fn merged(&self, other: &Self) -> Result<Self> {
        let mut counts = reserve(self.0.len() + other.0.len())?;
        let mut others = other.0.iter().copied().peekable();
        for &(bucket, count) in &self.0 {
            counts.extend(std::iter::from_fn(|| others.next_if(|next| next.0 < bucket)));
            counts.push((bucket, count + others.next_if(|next| next.0 == bucket).map_or(0, |same| same.1)));
        }
        counts.extend(others);
        Ok(Self(counts))
    }

    /// The least value with at least `rank` values at or below it.
    pub fn at_rank(&self, rank: u64, dropped: u32) -> f64 {
        let mut seen = 0;
        let reached = self.0.iter().find(|(_, count)| {
            seen += count;
            seen >= rank
        });
        reached.map_or(f64::NAN, |&(bucket, _)| middle(bucket, dropped))
    }

    /// The mean of the greatest `size` values, where the last may count in part.
    pub fn upper_mean(&self, size: f64, dropped: u32) -> f64 {
        let (mut left, mut mean) = (size, 0.0);
        for &(bucket, count) in self.0.iter().rev() {
            let taken = left.min(count as f64);
            (left, mean) = (left - taken, mean + taken / size * middle(bucket, dropped));
        }
        mean
    }

    /// The bucket that has `rank` values below some point of it, and that point if its values were evenly spread.
    fn locate(&self, rank: f64, dropped: u32) -> (i64, f64) {
        let mut seen = 0;
        let reached = self.0.iter().find(|(_, count)| {
            seen += count;
            seen as f64 >= rank
        });
        let &(bucket, count) = reached.or(self.0.last()).expect("a sketch has a value");
        let share_above = ((seen as f64 - rank) / count as f64).clamp(0.0, 1.0);
        (bucket, middle(bucket, dropped) + (0.5 - share_above) * width(bucket, dropped))
    }

    /// The standard error of the quantile at `level` of `count` values.
    pub fn error_at_level(&self, level: f64, count: f64, dropped: u32) -> f64 {
        let (rank, reach) = (level * count, 2.0 * (count * level * (1.0 - level)).sqrt());
        let [(_, low), (bucket, _), (_, high)] = [rank - reach, rank, rank + reach].map(|at| self.locate(at, dropped));
        libm::hypot(0.25 * high - 0.25 * low, rounding_error(bucket, dropped))
    }

    /// The standard error of the mean of those among `count` values that are above `level`.
    pub fn upper_mean_error(&self, level: f64, count: f64, dropped: u32) -> f64 {
        let size = (1.0 - level) * count;
        let [least, greatest] = [level * count, count].map(|rank| middle(self.locate(rank, dropped).0, dropped));
        // In this unit no square leaves the range of floats.
        let unit = least.abs().max(greatest.abs()).max(f64::MIN_POSITIVE);
        let (mut left, mut excess, mut squares, mut rounding) = (size, 0.0, 0.0, 0.0);
        for &(bucket, held) in self.0.iter().rev() {
            if left <= 0.0 {
                break;
            }
            let taken = left.min(held as f64);
            let over = (middle(bucket, dropped) / unit - least / unit).max(0.0);
            (left, excess, squares) = (left - taken, excess + taken * over, squares + taken * over * over);
            // The values in one bucket may all be rounded the same way.
            rounding += square(taken * (rounding_error(bucket, dropped) / unit));
        }
        ((squares - excess * excess / count).max(0.0) + rounding).sqrt() / size * unit
    }
}
