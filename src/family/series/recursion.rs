//! The recursion x[t] = intercept + Σ coefficients[j] · x[t − 1 − j] + scale · z[t], with standard normal z.

use crate::column::{Column, EventFormula};
use crate::formula;
use crate::law::Statistic;
use crate::linalg::{add_scaled, dot};
use crate::math::{LN_SQRT_2PI, Real, ln};
use crate::simd::{self, TILE, dispatch, short_sum};

/// A *history* holds one value for each coefficient, the oldest first.
#[derive(Clone, Copy)]
pub(super) struct Recursion<'t> {
    pub intercept: Column<'t>,
    pub coefficients: Column<'t>,
    pub scale: Column<'t>,
}

impl<'t> Recursion<'t> {
    pub fn order(self) -> usize {
        self.coefficients.width()
    }

    /// The log-density of a path that follows a history.
    #[inline]
    pub fn log_prob_after(self, history: Column<'t>, x: Column<'t>) -> Column<'t> {
        // Only the first few values are copied next to the history.
        let opening = Column::concatenate(&[history, x.slice(0..self.order().min(x.width()))]);
        self.log_density(self.squared_noise(opening) + self.squared_noise(x), x.width())
    }

    /// The log-density of a path's later values, given the history that it starts with.
    #[inline]
    pub fn log_prob_of_later(self, x: Column<'t>) -> Column<'t> {
        self.log_density(self.squared_noise(x), x.width().saturating_sub(self.order()))
    }

    /// The log-density of `count` values, from the sum of the squares of their z.
    #[inline]
    pub fn log_density(self, squares: Column<'t>, count: usize) -> Column<'t> {
        formula!([squares, scale = self.scale; count = squares.constant(count as f64)] => {
            squares * -0.5 - count * (ln(scale) + LN_SQRT_2PI)
        })
    }

    /// Σ z² over the values of `x` that have a whole history before them.
    #[inline]
    fn squared_noise(self, x: Column<'t>) -> Column<'t> {
        let inputs = [self.intercept, self.coefficients, self.scale, x].map(Column::widened);
        let (order, steps, lines) = (self.order(), x.width(), inputs.map(Column::lines));
        let ((rows, totals), room) = (Column::zeros_for(&inputs, 1), x.scratch(steps.min(TILE)));
        let stretches = move || (order..steps).step_by(TILE).map(move |start| start - order..steps.min(start + TILE));
        dispatch(
            room,
            #[inline(always)]
            |room| {
                for (row, total) in totals.iter_mut().enumerate() {
                    let [intercept, coefficients, scale, x] = [0, 1, 2, 3].map(|k| lines[k].row(row));
                    for stretch in stretches() {
                        *total +=
                            short_sum(noise_of(&x[stretch], intercept[0], coefficients, scale[0], room), |z| z * z);
                    }
                }
            },
        );
        x.tape().step((&*totals, [rows, 1]), &inputs, move |upstream| {
            for (row, &weight) in upstream.values::<f64>([rows, 1]).iter().enumerate().filter(|(_, own)| **own != 0.0) {
                let [intercept, coefficients, scale, x] = lines.map(|all| all.row(row));
                let factor = -2.0 * weight / scale[0];
                for stretch in stretches() {
                    let (x, first) = (&x[stretch.clone()], stretch.start);
                    let z = noise_of(x, intercept[0], coefficients, scale[0], room);
                    inputs[0].with_adjoint(|mut sums| sums.row(row)[0] += factor * simd::sum(z));
                    inputs[1].with_adjoint(|mut sums| {
                        (1..).zip(sums.row(row)).for_each(|(lag, sum)| *sum += factor * dot(z, &x[order - lag..]));
                    });
                    inputs[2].with_adjoint(|mut sums| sums.row(row)[0] += factor * dot(z, z));
                    inputs[3].with_adjoint(|mut sums| {
                        for (lag, &coefficient) in [-1.0].iter().chain(coefficients).enumerate() {
                            add_scaled(&mut sums.row(row)[first + order - lag..], factor * coefficient, z);
                        }
                    });
                }
            }
        })
    }

    /// The path that follows a history, with one value for each z.
    #[inline]
    pub fn path_after(self, history: Column<'t>, z: Column<'t>) -> Column<'t> {
        self.path(Path { shows_history: false }, history, z)
    }

    /// The path that starts with a history. The z at the history's places are not read.
    #[inline]
    pub fn path_starting_with(self, history: Column<'t>, z: Column<'t>) -> Column<'t> {
        self.path(Path { shows_history: true }, history, z)
    }

    #[inline]
    fn path(self, path: Path, history: Column<'t>, z: Column<'t>) -> Column<'t> {
        Column::from_formula([self.intercept, self.coefficients, self.scale, history, z], z.width(), path)
    }

    /// A statistic of the `steps` values that follow a history.
    #[inline]
    pub fn statistic_after(self, history: Column<'t>, steps: usize, statistic: Statistic) -> Column<'t> {
        let zero = history.constant(0.0);
        let responses = || {
            let impulse = zero.vector(steps, |step| f64::from(step == 0));
            Self { intercept: zero, ..self }.path_after(zero.spread(self.order()), impulse)
        };
        match statistic {
            Statistic::Variance => Column::from_events([responses()], steps, |[responses], out| {
                let mut sum = 0.0;
                for (variance, response) in out.iter_mut().zip(responses) {
                    sum += response * response;
                    *variance = sum;
                }
            }),
            Statistic::Covariance => Column::from_events([responses()], steps * steps, |[responses], out| {
                for (i, j) in (0..steps).flat_map(|i| (0..steps).map(move |j| (i, j))) {
                    let earlier = if i.min(j) > 0 { out[(i - 1) * steps + j - 1] } else { 0.0 };
                    out[i * steps + j] = earlier + responses[i] * responses[j];
                }
            }),
            Statistic::Entropy => -self.log_density(zero.constant(steps as f64), steps),
            Statistic::Skewness | Statistic::Kurtosis => zero,
            _ => self.path_after(history, zero.spread(steps)),
        }
    }
}

/// The z of each value of `x` past its history, at the start of `room`.
#[inline(always)]
fn noise_of<'r>(x: &[f64], intercept: f64, coefficients: &[f64], scale: f64, room: &'r mut [f64]) -> &'r [f64] {
    let order = coefficients.len();
    let z = &mut room[..x.len() - order];
    for ((z, own), before) in z.iter_mut().zip(&x[order..]).zip(&x[order - 1..]) {
        *z = own - coefficients[0] * before;
    }
    for lag in 2..order + 1 {
        add_scaled(z, -coefficients[lag - 1], &x[order - lag..]);
    }
    // A division takes longer than all the rest, so it is kept for a scale whose inverse overflows.
    let inverse = 1.0 / scale;
    for z in z.iter_mut() {
        *z = if inverse.is_finite() { (*z - intercept) * inverse } else { (*z - intercept) / scale };
    }
    z
}

#[derive(Clone, Copy)]
struct Path {
    shows_history: bool,
}

impl EventFormula<5> for Path {
    fn apply<R: Real>(self, [intercept, coefficients, scale, history, z]: [&[R]; 5], out: &mut [R]) {
        let (order, mut latest) = (coefficients.len(), history[history.len() - 1]);
        let first = if self.shows_history { order } else { 0 };
        out[..first].copy_from_slice(&history[..first]);
        for step in first..out.len() {
            let mut sum = intercept[0] + scale[0] * z[step];
            for lag in (2..order + 1).rev() {
                sum = sum
                    + coefficients[lag - 1] * if lag <= step { out[step - lag] } else { history[order + step - lag] };
            }
            // The latest value comes last and from a register, since the next step waits for it.
            latest = sum + coefficients[0] * latest;
            out[step] = latest;
        }
    }
}
