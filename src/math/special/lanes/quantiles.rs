//! The quantiles, by the iteration that scalar code uses: in the logarithm of x, or of the odds.

use super::guess::{Goals, guess_gamma, guess_odds};
use super::tails::{GREATEST, Outer};
use super::{Lanes, NAN, Standard, Variables, any};
use crate::math::special::inverse::{REACH, householder_step};
use crate::math::{
    Lane, Level, Side, abs, exp_m1, exp_of_negative, indicator, is_normal, ln_or_redo, min, nan_unless, one_minus,
    recip, select,
};
use crate::simd::dispatch;

/// The most steps. Nearly every element takes one or two.
const STEPS: usize = 6;

impl<const W: usize> Variables<W> {
    /// Moves each point to where the family's tail on this `side` has the `given` value.
    #[inline(never)]
    pub fn move_to_levels(&mut self, side: Side, given: &Lanes<W>) {
        self.find_peaks();
        let (goals, is_gamma) = (self.goals(side, given), self.standard == Standard::Gamma);
        // A lane's trial becomes NaN when it is found, so that it costs no more iterations.
        let mut trials = if is_gamma { guess_gamma(&self.shapes[0], &goals) } else { guess_odds(self, &goals) };
        let mut found = [NAN; W];
        for _ in 0..STEPS {
            self.place(&trials);
            if !self.improve(&goals, [&mut trials, &mut found]) {
                break;
            }
        }
        self.place(&found);
    }

    /// The levels of the standard variable. For a folded one it also settles which side each is on.
    #[inline(always)]
    fn goals(&mut self, side: Side, given: &Lanes<W>) -> Goals<W> {
        let mut goals = Goals { is_upper: [NAN; W], smaller: [NAN; W] };
        dispatch(
            &mut (&mut goals, self),
            #[inline(always)]
            |(Goals { is_upper, smaller }, Self { standard, is_decreasing, .. })| {
                let (mut uppers, mut tails) = ([NAN; W], [NAN; W]);
                macro_rules! read {
                    ($log:literal) => {
                        for i in 0..W {
                            let level = Level::new(given[i], Side { log: $log, ..side });
                            (uppers[i], tails[i]) = (indicator(level.is_upper()), level.smaller());
                        }
                    };
                }
                if side.log {
                    read!(true)
                } else {
                    read!(false)
                }
                if *standard == Standard::FoldedBeta {
                    *is_decreasing = uppers;
                    for i in 0..W {
                        let beyond = tails[i] * 2.0;
                        (uppers[i], tails[i]) = (indicator(beyond > 0.5), min(beyond, one_minus(beyond)));
                    }
                } else {
                    for i in 0..W {
                        uppers[i] = abs(uppers[i] - is_decreasing[i]);
                    }
                }
                for tail in &mut tails {
                    // The iteration works on tails themselves, which must not underflow.
                    *tail = nan_unless(*tail > 1e-280, *tail);
                }
                (*is_upper, *smaller) = (uppers, tails);
            },
        );
        goals
    }

    /// Sets the points from values of x, or of the odds.
    #[inline(never)]
    fn place(&mut self, values: &Lanes<W>) {
        if self.standard == Standard::Gamma {
            return self.points[0] = *values;
        }
        dispatch(
            &mut self.points,
            #[inline(always)]
            |[x, y]| {
                for i in 0..W {
                    y[i] = recip(values[i] + 1.0);
                    x[i] = values[i] * y[i];
                }
            },
        );
    }

    /// Takes one step from the points, which are at the trials, and says whether any lane needs another.
    #[inline(always)]
    fn improve(&self, goals: &Goals<W>, [trials, found]: [&mut Lanes<W>; 2]) -> bool {
        let (Self { shapes: [a, b], points: [x, y], peak, .. }, is_gamma) = (self, self.standard == Standard::Gamma);
        let (Outer { is_upper, factor, exponent }, mut lanes) = (&self.outer_tails(), [*trials, *found]);
        let is_open = dispatch(
            &mut lanes,
            #[inline(always)]
            |[trials, found]| {
                // Two loops are quicker than one, whose chain of operations would be too long to overlap the next's.
                let [mut misses, mut rates] = [[NAN; W]; 2];
                for i in 0..W {
                    let fall = exp_of_negative(exponent[i]);
                    let outer = nan_unless(is_normal(fall) & (factor[i] * fall < GREATEST), factor[i] * fall);
                    let inverse = recip(select(is_upper[i] == goals.is_upper[i], outer, one_minus(outer)));
                    misses[i] = ln_or_redo(goals.smaller[i] * inverse);
                    rates[i] = select(goals.is_upper[i] == 1.0, -peak[i], peak[i]) * (fall * inverse);
                }
                for i in 0..W {
                    let slope = select(is_gamma, a[i] - x[i], a[i] * y[i] - b[i] * x[i]);
                    let curvature = -x[i] * select(is_gamma, Lane(1.0), (a[i] + b[i]) * y[i]);
                    let (rate, bend) = (rates[i], slope - rates[i]);
                    let (step, is_close) =
                        householder_step(misses[i], [rate, bend, bend * (bend - rate) + curvature], REACH);
                    let next = trials[i] + trials[i] * exp_m1(step);
                    let next = nan_unless((next > 1e-290) & (next < 1e290), next);
                    (found[i], trials[i]) = (select(is_close, next, found[i]), nan_unless(!is_close, next));
                }
                any::<W>(|i| trials[i] > 0.0)
            },
        );
        [*trials, *found] = lanes;
        is_open
    }
}
