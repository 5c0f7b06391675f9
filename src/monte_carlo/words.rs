//! An estimate as a plain array, to cross between machines.

use super::correlations::pair_count;
use super::estimate::{Estimate, Node, Plan};
use super::gathered;
use super::moments::{Column, Moments};
use super::sketch::{FRACTION, Sketch, bucket};
use crate::error::{ensure, error};
use crate::{Error, Result, Shape};

/// The first word, whose last byte is left for the version of the layout.
const MARK: u64 = u64::from_be_bytes(*b"ndprob\0\0");

/// The versions. The second has each node's correlations after its columns.
const PLAIN: u64 = 1;
const WITH_COVARIANCES: u64 = 2;

impl Estimate {
    /// Everything in the estimate, as plain numbers to send or save.
    #[inline]
    pub fn to_words(&self) -> Vec<u64> {
        let Plan { key_bits, key_offset, block_rows, dropped_bits, has_covariances } = self.plan;
        let mark = MARK | if has_covariances { WITH_COVARIANCES } else { PLAIN };
        let mut words = vec![mark, key_bits as u64, (key_bits >> 64) as u64, key_offset, block_rows];
        words.extend([dropped_bits.unwrap_or(0).into(), self.shape.len() as u64, self.nodes.len() as u64]);
        words.extend(self.shape.iter().map(|&len| len as u64));
        for Node { first, blocks, moments } in &self.nodes {
            words.extend([*first, *blocks, moments.count]);
            words.extend(moments.columns.iter().flat_map(|column| [column.mean, column.spread].map(f64::to_bits)));
            words.extend(moments.correlations.iter().map(|correlation| correlation.to_bits()));
        }
        for Sketch(counts) in &self.sketches {
            words.push(counts.len() as u64);
            words.extend(counts.iter().flat_map(|&(bucket, count)| [bucket as u64, count]));
        }
        words
    }

    /// The inverse of [`to_words`](Self::to_words). Words that do not have its layout are an error.
    #[inline]
    pub fn from_words(words: &[u64]) -> Result<Self> {
        let mut rest = Words(words);
        let [mark, low, high, key_offset, block_rows, dropped, rank, nodes] = rest.next()?;
        let version = mark ^ MARK;
        ensure!(version < 256, InvalidValue, "Estimate: the words do not start as those of `to_words` do");
        ensure!(
            matches!(version, PLAIN | WITH_COVARIANCES),
            InvalidValue,
            "Estimate: the words have version {version}, but this release reads versions 1 and 2"
        );
        require(block_rows > 0 && dropped <= FRACTION.into(), "the settings")?;
        let (key_bits, dropped_bits) = (u128::from(high) << 64 | u128::from(low), Some(dropped as u32));
        let (dropped_bits, has_covariances) = (dropped_bits.filter(|&bits| bits > 0), version == WITH_COVARIANCES);
        let plan = Plan { key_bits, key_offset, block_rows, dropped_bits, has_covariances };
        let lengths = rest.groups::<1>(rank)?.iter().map(|&[len]| len.try_into().unwrap_or(usize::MAX));
        let mut estimate = Self { shape: Shape::new(&gathered(lengths)?), ..Self::empty(plan) };
        let width = estimate.shape.size()? as u64;
        require(width > 0 && (nodes > 0 || rank == 0), "the shape")?;
        for _ in 0..nodes {
            estimate.push(rest.node(width, plan)?)?;
        }
        if let Some(dropped) = plan.dropped_bits.filter(|_| nodes > 0) {
            let count = estimate.count();
            estimate.sketches = (0..width).map(|_| rest.sketch(count, dropped)).collect::<Result<_>>()?;
        }
        require(rest.0.is_empty(), "the length")?;
        Ok(estimate)
    }
}

/// The words that are still to be read.
struct Words<'w>(&'w [u64]);

impl<'w> Words<'w> {
    fn groups<const N: usize>(&mut self, count: u64) -> Result<&'w [[u64; N]]> {
        let groups = usize::try_from(count).ok().and_then(|count| self.0.as_chunks().0.get(..count));
        let groups = groups.ok_or_else(|| damaged("the length"))?;
        self.0 = &self.0[N * groups.len()..];
        Ok(groups)
    }

    fn next<const N: usize>(&mut self) -> Result<[u64; N]> {
        Ok(self.groups(1)?[0])
    }

    fn node(&mut self, width: u64, Plan { block_rows, has_covariances, .. }: Plan) -> Result<Node> {
        let [first, blocks, count] = self.next()?;
        let last_block = first.checked_add(blocks).filter(|&end| end <= u64::MAX.div_ceil(block_rows));
        require(blocks.is_power_of_two() && first.is_multiple_of(blocks) && last_block.is_some(), "a range of blocks")?;
        let room = blocks.saturating_mul(block_rows).min(u64::MAX - first * block_rows);
        require((blocks..=room).contains(&count), "a count of rows")?;
        let columns = self.groups(width)?.iter().map(|pair| pair.map(f64::from_bits));
        let columns = gathered(columns.map(|[mean, spread]| Column { mean, spread }))?;
        require(columns.iter().all(|column| column.mean.is_finite() && column.spread >= 0.0), "a mean or a variance")?;
        let pairs = if has_covariances { pair_count(columns.len())? } else { 0 };
        let correlations = gathered(self.groups(pairs as u64)?.iter().map(|&[bits]| f64::from_bits(bits)))?;
        require(correlations.iter().all(|correlation| correlation.abs() <= 1.0), "a correlation")?;
        Ok(Node { first, blocks, moments: Moments { count, columns, correlations } })
    }

    fn sketch(&mut self, rows: u64, dropped: u32) -> Result<Sketch> {
        let [len] = self.next()?;
        let counts = gathered(self.groups(len)?.iter().map(|&[bucket, count]| (bucket as i64, count)))?;
        let limit = bucket(f64::MAX, dropped);
        let in_range = counts.iter().all(|&(bucket, count)| (-limit..=limit).contains(&bucket) && count > 0);
        let total: u128 = counts.iter().map(|&(_, count)| u128::from(count)).sum();
        require(in_range && total == rows.into() && counts.is_sorted_by(|a, b| a.0 < b.0), "the quantiles")?;
        Ok(Sketch(counts))
    }
}

fn require(holds: bool, part: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(part)) }
}

fn damaged(part: &str) -> Error {
    error!(InvalidValue, "Estimate: the words are damaged, in {part}")
}

/// An estimate is text: its [words](Estimate::to_words) in hexadecimal, between spaces. Many formats lack 64-bit numbers.
#[cfg(feature = "serde")]
impl serde::Serialize for Estimate {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_words().iter().map(|word| format!("{word:x}")).collect::<Vec<_>>().join(" "))
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Estimate {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::Error;
        let text = String::deserialize(deserializer)?;
        let words: Result<Vec<_>, _> = text.split_whitespace().map(|word| u64::from_str_radix(word, 16)).collect();
        let words =
            words.map_err(|cause| D::Error::custom(format_args!("an estimate's words are hexadecimal: {cause}")))?;
        Self::from_words(&words).map_err(D::Error::custom)
    }
}
