//! The peaks of a univariate law that has no formula for them.

use super::{Kind, Law};
use crate::column::{Column, Numbers};
use crate::math::special::middle_float;
use crate::math::{Side, ln};
use crate::{Float, Result};

/// How many evenly spaced levels are tried on each side of the median, and how many more out to e^−745.
const LEVELS: [i32; 2] = [64, 24];

impl<T: Float> dyn Law<T> + '_ {
    /// [`peaks`](Law::peaks): the `seeds`, a grid of quantiles, and each turn of the density between two of those.
    pub(crate) fn summits<'t>(&self, slots: &[Column<'t>], seeds: Column<'t>) -> Result<Column<'t>> {
        let (tape, [even, far], is_discrete) = (seeds.tape(), LEVELS, self.traits().kind == Kind::Discrete);
        let levels = tape.list((even + far) as usize, |i| match i as i32 - even {
            before @ ..0 => ln(f64::from(-before) / f64::from(2 * even)),
            after => -6.0 * 1.23_f64.powi(after),
        });
        tape.precisely(|| {
            // A seed may be a jump, whose higher side is either one.
            let sides = if is_discrete { [0.0; 3] } else { [-4.0, 0.0, 4.0].map(|ulps| ulps * T::epsilon().widen()) };
            let mut points: Vec<f64> = seeds.numbers().iter().flat_map(|x| sides.map(|side| x + x * side)).collect();
            for side in [Side::LOG_CDF, Side::LOG_SF] {
                points.extend(self.quantile(slots, side, levels)?.numbers());
            }
            points.retain(|x| x.is_finite());
            points.sort_by(f64::total_cmp);
            let slopes = self.slopes(slots, &points)?;
            let turns = (1..points.len()).filter(|&i| slopes[i - 1] > 0.0 && slopes[i] <= 0.0);
            let mut brackets: Vec<[f64; 2]> = turns.map(|i| [points[i - 1], points[i]]).collect();
            for _ in 0..if brackets.is_empty() { 0 } else { 64 } {
                let middle = |&[low, high]: &[f64; 2]| match is_discrete {
                    true => low.midpoint(high).floor(),
                    false => middle_float(low, high),
                };
                let middles: Vec<f64> = brackets.iter().map(middle).collect();
                for ((bracket, slope), middle) in brackets.iter_mut().zip(self.slopes(slots, &middles)?).zip(&middles) {
                    bracket[usize::from(slope <= 0.0)] = *middle;
                }
            }
            // Around a smooth peak many points round to one density, and the first of those is chosen.
            let found: Vec<f64> = brackets.iter().map(|bracket| bracket[1]).chain(points).collect();
            Ok(seeds.vector(found.len().max(1), |i| found.get(i).copied().unwrap_or(f64::NAN)))
        })
    }

    /// The slope of the log-density at each point, or its rise to the next whole number.
    fn slopes(&self, slots: &[Column<'_>], points: &[f64]) -> Result<Vec<f64>> {
        let shape = [points.len(), 1];
        slots[0].tape().aside(slots, |tape, slots| {
            let is_discrete = self.traits().kind == Kind::Discrete;
            let x = tape.input(Numbers::Double(tape.arena.list(points.len(), |i| points[i])), shape, !is_discrete);
            let logs = self.log_prob(slots, x)?;
            if is_discrete {
                return Ok((self.log_prob(slots, x + 1.0)? - logs).values(shape).to_vec());
            }
            logs.receive_column(shape, tape.constant(1.0));
            tape.sweep();
            Ok(x.take_adjoint().unwrap_or(tape.constant(0.0)).values(shape).to_vec())
        })
    }
}
