//! A density that is constant between neighbouring edges.

use super::tail_table::TailTable;
use crate::column::Column;
use crate::law::{Part, Points, Rule};
use crate::math::{Level, Side, Tails, clamp, is_nan, ln, ln_1p, max, min, select};
use crate::{Result, formula};

/// A bin may have no width, and is then an atom.
#[derive(Clone, Copy)]
pub(crate) struct Bins<'t> {
    pub edges: Column<'t>,
    /// The probability of each bin.
    pub shares: Column<'t>,
    pub tails: TailTable<'t>,
}

impl<'t> Bins<'t> {
    /// The last bin that starts at or before `x`, or else the first.
    #[inline]
    fn bin(self, x: Column<'t>) -> Column<'t> {
        Column::from_events([self.edges, x], 1, |[edges, x], out| {
            out[0] = edges[1..edges.len() - 1].partition_point(|&edge| edge <= x[0]) as i64 as f64;
        })
    }

    /// Each bin's two edges, its share, and the shares before it and after it.
    #[inline]
    fn read(self, bin: Column<'t>) -> [Column<'t>; 5] {
        let (edges, around) = (self.look_up(self.edges, 2, 1, bin), self.look_up(self.tails.0, 8, 4, bin));
        [edges.get(0), edges.get(1), self.look_up(self.shares, 1, 1, bin), around.get(0), around.get(5)]
    }

    #[inline]
    fn look_up(self, table: Column<'t>, width: usize, pitch: usize, bin: Column<'t>) -> Column<'t> {
        super::classes::look_up(table, width, bin, |bin| pitch * super::classes::class(bin, self.shares.width()))
    }

    /// The log-density between the outer edges.
    #[inline]
    pub fn log_density(self, x: Column<'t>) -> Column<'t> {
        let [low, high, share, ..] = self.read(self.bin(x));
        formula!([low, high, share] => select(share == 0.0, R::of(f64::NEG_INFINITY), ln(share) - ln(high - low)))
    }

    #[inline]
    pub fn tail(self, side: Side, x: Column<'t>) -> Column<'t> {
        let [low, high, share, before, after] = self.read(self.bin(x));
        // An atom at `x` itself belongs to the lower tail.
        let part = |outside, length, is_upper: bool| {
            formula!([outside, share, length, width = high - low; is_upper = x.constant(is_upper.into())] => {
                let is_atom = (width == 0.0) & (length == 0.0);
                outside + share * select(is_atom, -is_upper + 1.0, clamp(length / width, 0.0, 1.0))
            })
        };
        let tail = |upper: bool| if upper { part(after, high - x, true) } else { part(before, x - low, false) };
        let (own, other) = (tail(side.upper), tail(!side.upper));
        match side.log {
            true => formula!([own, other] => select(own > 0.5, ln_1p(-other) + 0.0, ln(own))),
            false => formula!([own, other] => select(own > 0.5, -other + 1.0, own)),
        }
    }

    /// Adds two Gauss–Legendre nodes for the piece of each bin that is in the part. The bins are those of one row.
    #[inline]
    pub fn cover(self, part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<()> {
        let (edges, shares, [from, to]) = (self.edges.numbers(), self.shares.numbers(), part.ends.map(|end| end.at(0)));
        let node = |i: usize| match (edges[i / 2], edges[i / 2 + 1], shares[i / 2]) {
            (low, high, share) if low == high => [low, share / 2.0, ln(share)],
            (low, high, share) => {
                let (start, length) = (low.max(from), (high.min(to) - low.max(from)).max(0.0));
                let place = 0.5 + ((i % 2) as f64 - 0.5) / 3_f64.sqrt();
                [start + length * place, share * length / (high - low) / 2.0, ln(share / (high - low))]
            }
        };
        let [x, mass, log_prob] = [0, 1, 2].map(|k| self.edges.tape().list(2 * shares.len(), |i| node(i)[k]));
        rule.add_atoms(part, mass, Points { x, log_prob })
    }

    #[inline]
    pub fn quantile(self, side: Side, level: Column<'t>) -> Column<'t> {
        let [low, high, share, before, after] = self.read(level.tape().precisely(|| self.tails.quantile(side, level)));
        let form = level.constant(f64::from(2 * u8::from(side.log) + u8::from(side.upper)));
        formula!([level, low, high, share, before, after; form] => {
            let level = Level::new(level, Side { upper: (form == 1.0) | (form == 3.0), log: form >= 2.0 });
            let (Tails { cdf, sf, .. }, slope) = (Tails::new(level.cdf(), level.sf()), (high - low) / share);
            let x = min(max(select(cdf < sf, low + (cdf - before) * slope, high - (sf - after) * slope), low), high);
            select((share == 0.0) & !is_nan(cdf), low, x)
        })
    }
}
