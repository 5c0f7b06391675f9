//! The distribution of a sum of a random number of terms, on a grid.
//!
//! The severity is put on a lattice with its mean kept, and the count's generating function is applied to its Fourier
//! transform. Damping it first keeps long sums from wrapping round (Grübel and Hermesmeier, 1999). No term is negative, so
//! the sum's `cdf` up to a point needs only the severity up to there, and nested grids cover a heavy tail at every scale.

use crate::column::Column;
use crate::error::ensure;
use crate::family::parts::bins::Bins;
use crate::family::parts::tail_table::TailTable;
use crate::law::{Kind, Law, Parts};
use crate::math::{Side, exp, ln, sin_cos_pi};
use crate::{Float, Result};

/// How many nested grids there are.
const LEVELS: usize = 10;
/// The probability that is left beyond the grid, and the least error that is stated.
const NEGLIGIBLE: f64 = 1e-10;
const FLOOR: f64 = 1e-9;
/// A transform is this many times as long as its grid, and is damped by e to this power along its length.
const PADDING: usize = 4;
const DAMPING: f64 = 32.0;
/// The most counts whose probabilities are listed.
const MOST_COUNTS: f64 = 1e6;

/// A table of the edges, the shares, the tails and the error.
pub(super) struct Grid<'t> {
    /// Bin k holds the whole number k. For any other sum, the first bin is the atom at 0.
    pub bins: Bins<'t>,
    pub error: Column<'t>,
}

impl<'t> Grid<'t> {
    fn count(cells: usize, is_whole: bool) -> usize {
        if is_whole { cells } else { LEVELS * cells + 1 }
    }

    pub fn width(cells: usize, is_whole: bool) -> usize {
        6 * Self::count(cells, is_whole) + 6
    }

    pub fn read(table: Column<'t>, cells: usize, is_whole: bool) -> Self {
        let count = Self::count(cells, is_whole);
        let [edges, shares, tails] =
            [0..count + 1, count + 1..2 * count + 1, 2 * count + 1..6 * count + 5].map(|own| table.slice(own));
        Self { bins: Bins { edges, shares, tails: TailTable(tails) }, error: table.get(6 * count + 5) }
    }

    /// The table for each row of the slots of a count and a severity.
    pub fn tabulate<T: Float>(parts: &Parts<T>, slots: &[Column<'t>], cells: usize) -> Result<Column<'t>> {
        let (tape, rows, is_whole) = (slots[0].tape(), Column::most_rows(slots), parts.kind() == Kind::Discrete);
        let (count, width) = (Self::count(cells, is_whole), Self::width(cells, is_whole));
        let tables = slots[0].scratch(rows * width);
        for (row, table) in tables.chunks_exact_mut(width).enumerate() {
            tape.aside(slots, |tape, slots| {
                let sum = tape.precisely(|| Sum::new(parts, Column::pick_each(tape, slots, tape.arena.put([row]))))?;
                let (knots, error) = tape.precisely(|| if is_whole { sum.whole(cells) } else { sum.nested(cells) })?;
                // Bins that are left over have no width and no share.
                let knot = |i: usize| knots[i.min(knots.len() - 1)];
                let shares = slots[0].vector(count, |i| knot(i + 1)[1] - knot(i)[1]);
                let edges = slots[0].vector(count + 1, |i| knot(i)[0]);
                let all = [edges, shares, TailTable::of_weights(shares), shares.constant(error + FLOOR)];
                table.copy_from_slice(Column::concatenate(&all).numbers());
                Ok::<_, crate::Error>(())
            })?;
        }
        Ok(tape.column(tables, [rows, width]))
    }
}

/// A point, and the `cdf` there.
type Knot = [f64; 2];
type Complex = [f64; 2];

#[inline]
fn product([a, b]: Complex, [c, d]: Complex) -> Complex {
    [a * c - b * d, a * d + b * c]
}

/// One distribution's sum.
struct Sum<'p, 't, T> {
    severity: &'p dyn Law<T>,
    slots: &'p [Column<'t>],
    /// The least count that matters, and the probabilities from that on.
    fewest: usize,
    chances: Vec<f64>,
    /// A point that the sum is very unlikely to pass.
    top: f64,
}

impl<'p, 't, T: Float> Sum<'p, 't, T> {
    fn new(parts: &'p Parts<T>, slots: &'p [Column<'t>]) -> Result<Self> {
        let [(count, counting), (severity, slots)] = [0, 1].map(|k| (&*parts.0[k].0, &slots[parts.0[k].1.clone()]));
        let quantile = |law: &dyn Law<T>, slots: &[Column<'t>], side, level| {
            Ok::<_, crate::Error>(law.quantile(slots, side, slots[0].constant(level))?.at(0))
        };
        let (fewest, most) =
            (quantile(count, counting, Side::CDF, 1e-17)?, quantile(count, counting, Side::SF, NEGLIGIBLE / 10.0)?);
        ensure!(
            most - fewest < MOST_COUNTS && most < 1e12,
            TooLarge,
            "Compound: counts from {fewest:e} to {most:e} are too many for a grid"
        );
        let logs =
            count.log_prob(counting, slots[0].tape().list((most - fewest) as usize + 1, |i| fewest + i as f64))?;
        let most = most.max(1.0);
        let top = most * quantile(severity, slots, Side::SF, NEGLIGIBLE / most)?;
        ensure!(top < 1e300, TooLarge, "Compound: the severity's tail is too heavy for a grid");
        Ok(Self {
            severity,
            slots,
            fewest: fewest as usize,
            chances: logs.numbers().iter().map(|&log| exp(log)).collect(),
            top,
        })
    }

    /// The severity's `sf` at `len` points.
    fn survival(&self, len: usize, point: impl Fn(usize) -> f64) -> Result<Vec<f64>> {
        let mut all = crate::engine::reserve(len)?;
        for start in (0..len).step_by(256) {
            self.slots[0].tape().aside(self.slots, |tape, slots| {
                let x = tape.list(256.min(len - start), |i| point(start + i));
                self.severity.tail(slots, Side::SF, x).map(|own| all.extend(own.values::<f64>(x.shape())))
            })?;
        }
        Ok(all)
    }

    /// The count's generating function, E zᴺ.
    fn generated(&self, z: Complex) -> Complex {
        let bits = (0..usize::BITS - self.fewest.leading_zeros()).rev();
        let first = bits.fold([1.0, 0.0], |power, bit| {
            product(product(power, power), if self.fewest >> bit & 1 == 1 { z } else { [1.0, 0.0] })
        });
        // Terms past this add less than 1e-20.
        let needed = (-92.0 / ln(z[0] * z[0] + z[1] * z[1]).min(-1e-30)) as usize;
        let chances = &self.chances[..self.chances.len().min((needed + 2).saturating_sub(self.fewest))];
        product(
            first,
            chances.iter().rev().fold([0.0; 2], |sum, chance| [product(sum, z)[0] + chance, product(sum, z)[1]]),
        )
    }

    /// The sum's `cdf` at each point of a lattice, from the severity's `sf` at each.
    fn on_lattice(&self, survival: &[f64]) -> Vec<f64> {
        let len = PADDING * survival.len();
        let (mut terms, rate) = (vec![[0.0; 2]; len], DAMPING / len as f64);
        for (j, term) in terms[..survival.len()].iter_mut().enumerate() {
            term[0] = (if j == 0 { 1.0 } else { survival[j - 1] } - survival[j]) * exp(-rate * j as f64);
        }
        transform(&mut terms);
        // The terms are real, so half of the transform mirrors the rest. Transforming its conjugate undoes it.
        for j in 0..=len / 2 {
            let [real, imaginary] = self.generated(terms[j]);
            (terms[(len - j) % len], terms[j]) = ([real, imaginary], [real, -imaginary]);
        }
        transform(&mut terms);
        let masses =
            terms[..survival.len()].iter().enumerate().map(|(j, term)| term[0] * exp(rate * j as f64) / len as f64);
        masses.scan(0.0, |cdf, mass| Some(std::mem::replace(cdf, *cdf + mass) + mass)).collect()
    }

    /// The knots of a sum of whole numbers, and their error.
    fn whole(&self, cells: usize) -> Result<(Vec<Knot>, f64)> {
        let cdf = self.on_lattice(&self.survival(cells, |j| j as f64)?);
        let beyond = 1.0 - cdf[cells - 1];
        ensure!(
            beyond < FLOOR / 2.0,
            TooLarge,
            "Compound: the sum passes {cells} cells with probability {beyond:.1e}, so give the grid more"
        );
        let knots = cdf.into_iter().enumerate().map(|(j, cdf)| [j as f64 + 1.0, cdf]);
        Ok((rising(std::iter::once([0.0; 2]).chain(knots)), 0.0))
    }

    /// The knots of any other sum, and their error.
    fn nested(&self, cells: usize) -> Result<(Vec<Knot>, f64)> {
        // The finest grid ends at a small severity, and each next one is longer by a power of two.
        let positive = self.survival(1, |_| 0.0)?[0];
        let small = self.severity.quantile(self.slots, Side::SF, self.slots[0].constant(0.9 * positive))?.at(0);
        let top = self.top.max(1e-250) * 1.125;
        let doublings = (ln(top / small) / std::f64::consts::LN_2 / (LEVELS - 1) as f64).ceil();
        let ratio = 1 << (doublings as u32).clamp(1, cells.ilog2() - 3);
        let atom = self.generated([1.0 - positive, 0.0])[0];
        let (fine, rough) = (self.knots(atom, top, ratio, cells)?, self.knots(atom, top, ratio, cells / 2)?);
        let gap = |&[x, cdf]: &Knot| {
            let next = rough.partition_point(|knot| knot[0] <= x).clamp(2, rough.len() - 1);
            let [[from, low], [to, high]] = [rough[next - 1], rough[next]];
            (low + (high - low) * ((x - from) / (to - from)).min(1.0) - cdf).abs()
        };
        let error = fine[2..].iter().map(gap).fold(0.0, f64::max);
        Ok((fine, error))
    }

    fn knots(&self, atom: f64, top: f64, ratio: usize, cells: usize) -> Result<Vec<Knot>> {
        let (mut knots, mut means) = (vec![[0.0; 2], [0.0, atom]], Vec::new());
        for level in (0..LEVELS).rev() {
            // The mean of `sf` over each cell is the `sf` of a lattice with the same mean. The finer grid has the first few.
            let step = (0..level).fold(top / cells as f64, |step, _| step / ratio as f64);
            means = means.chunks(ratio).map(|own: &[f64]| own.iter().sum::<f64>() / ratio as f64).collect();
            let known = means.len();
            let place = |i: usize| step * ((known + i / 2) as f64 + 0.5 + ((i % 2) as f64 - 0.5) / 3_f64.sqrt());
            means.extend(self.survival(2 * (cells - known), place)?.chunks(2).map(|pair| pair[0].midpoint(pair[1])));
            let cdf = self.on_lattice(&means).into_iter().enumerate().skip(known);
            knots.extend(cdf.map(|(j, cdf)| [step * (j as f64 + 0.5), cdf]));
        }
        Ok(rising(knots.into_iter()))
    }
}

/// The same knots with a `cdf` that rounding cannot turn back, and that ends at 1.
fn rising(knots: impl Iterator<Item = Knot>) -> Vec<Knot> {
    let mut reached = 0.0_f64;
    let mut knots: Vec<Knot> = knots
        .map(|[x, cdf]| {
            [x, {
                reached = reached.max(cdf.min(1.0));
                reached
            }]
        })
        .collect();
    knots.iter_mut().for_each(|knot| knot[1] /= reached);
    knots
}

/// The discrete Fourier transform of a power of two of numbers. Its sines are this crate's own, so that the quantiles, and
/// a copula's draws from them, are the same on every machine.
fn transform(terms: &mut [Complex]) {
    let (len, shift) = (terms.len(), usize::BITS - terms.len().ilog2());
    (0..len).filter(|&i| i < i.reverse_bits() >> shift).for_each(|i| terms.swap(i, i.reverse_bits() >> shift));
    let turns: Vec<Complex> =
        (0..len / 2).map(|j| sin_cos_pi(2.0 * j as f64 / len as f64)).map(|(sin, cos)| [cos, -sin]).collect();
    for half in (0..len.ilog2()).map(|stage| 1 << stage) {
        for block in terms.chunks_exact_mut(2 * half) {
            let (even, odd) = block.split_at_mut(half);
            for ((even, odd), &turn) in even.iter_mut().zip(odd).zip(turns.iter().step_by(len / 2 / half)) {
                let turned = product(*odd, turn);
                (*even, *odd) =
                    ([even[0] + turned[0], even[1] + turned[1]], [even[0] - turned[0], even[1] - turned[1]]);
            }
        }
    }
}
