//! The tails of a distribution on the classes 0, …, k − 1, as a table.

use super::classes::{self, classes_up_to, look_up};
use crate::column::{Column, EventFormula};
use crate::formula;
use crate::math::{Level, Real, Side, Tails, is_nan, ln, ln_add_exp, select};

/// The four fields of the [`Tails`] below the first class, and then at each class.
#[derive(Clone, Copy)]
pub(crate) struct TailTable<'t>(pub Column<'t>);

impl<'t> TailTable<'t> {
    /// The numbers of a table, from probabilities and their logarithms. They stay right after the probabilities underflow.
    #[inline]
    pub fn of_shares(probs: Column<'t>, logs: Column<'t>) -> Column<'t> {
        Column::from_formula([probs, logs], 4 * (probs.width() + 1), OfShares)
    }

    /// The same from weights. If those are whole numbers, each tail is the float nearest to its fraction.
    #[inline]
    pub fn of_weights(weights: Column<'t>) -> Column<'t> {
        Column::from_formula([weights], 4 * (weights.width() + 1), OfWeights)
    }

    fn classes(self) -> usize {
        self.0.width() / 4 - 1
    }

    #[inline]
    pub fn tail(self, side: Side, x: Column<'t>) -> Column<'t> {
        let form = usize::from(side.upper) + 2 * usize::from(side.log);
        let tail = look_up(self.0, 1, x, |x| 4 * classes_up_to(x, self.classes()) + form);
        if x.any(f64::is_nan) { formula!(scalar [tail; x] => select(is_nan(x), x, tail)) } else { tail }
    }

    #[inline]
    pub fn quantile(self, side: Side, level: Column<'t>) -> Column<'t> {
        let single = level.tape().rounds_to_single();
        Column::from_events([self.0, level], 1, |[table, level], out| {
            out[0] = classes::search(self.classes(), Level { given: level[0], side, single }, |class| {
                let [cdf, sf, log_cdf, log_sf] = table.as_chunks().0[class + 1];
                Tails { cdf, sf, log_cdf, log_sf }
            });
        })
    }
}

#[derive(Clone, Copy)]
struct OfShares;

impl EventFormula<2> for OfShares {
    fn apply<R: Real>(self, [probs, logs]: [&[R]; 2], out: &mut [R]) {
        let extended = |(sum, log): (R, R), j: usize| match sum + probs[j] {
            sum if sum > 1e-290 => (sum, ln(sum)),
            sum if logs[j] == f64::NEG_INFINITY => (sum, log),
            sum => (sum, ln_add_exp(log, logs[j])),
        };
        let (rows, none) = (out.as_chunks_mut::<4>().0, (R::of(0.0), R::of(f64::NEG_INFINITY)));
        let (mut lower, mut upper) = (none, none);
        for (j, row) in rows[1..].iter_mut().enumerate().rev() {
            (row[0], row[1]) = upper;
            upper = extended(upper, j);
        }
        for (j, row) in rows.iter_mut().enumerate() {
            lower = if j == 0 { none } else { extended(lower, j - 1) };
            let is_upper = row[0] < lower.0;
            let (tail, log) = if is_upper { (row[0], row[1]) } else { lower };
            let tails = Tails::from_smaller(is_upper, tail, log);
            *row = [tails.cdf, tails.sf, tails.log_cdf + 0.0, tails.log_sf + 0.0];
        }
    }
}

#[derive(Clone, Copy)]
struct OfWeights;

impl EventFormula<1> for OfWeights {
    fn apply<R: Real>(self, [weights]: [&[R]; 1], out: &mut [R]) {
        let (rows, count) = (out.as_chunks_mut::<4>().0, weights.len());
        for j in 0..count {
            rows[j + 1][0] = rows[j][0] + weights[j];
            rows[count - j - 1][1] = rows[count - j][1] + weights[count - j - 1];
        }
        let totals = [rows[count][0], rows[0][1]];
        for row in rows {
            let tails = Tails::new(row[0] / totals[0], row[1] / totals[1]);
            *row = [tails.cdf, tails.sf, tails.log_cdf + 0.0, tails.log_sf + 0.0];
        }
    }
}
