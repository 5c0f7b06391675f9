//! A histogram with buckets of bounded relative width, after DDSketch (Masson, Rim and Lee, 2019).
//!
//! A value's bucket is its sign, exponent and leading fraction bits. Counts are whole numbers, so merging is exact.

use super::gathered;
use crate::Result;
use crate::engine::reserve;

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
}
