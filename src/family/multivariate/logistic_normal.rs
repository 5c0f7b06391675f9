//! The logistic-normal distribution.

use super::edges::{is_on_simplex, keep_inside_unit};
use super::given::Given;
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::{Raw, Request, Statistic};
use crate::engine::events::{Job, Rows, add_each};
use crate::engine::{IntoOperand, Operand, Target};
use crate::family::Domain;
use crate::math::{LN_SQRT_2PI, ln, ln_ratio, sigmoid};
use crate::random::variates::Normal;
use crate::transform::Constraint;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;

/// The d + 1 shares that stick-breaking makes of d independent normal variables y: share i takes
/// sigmoid(y_i − ln(d − i)) of what is left. The density is Π Normal(y_i; loc_i, scale_i) / Π x_j.
///
/// It matches `torch.distributions.LogisticNormal(loc, scale)`. The moments have no closed form.
///
/// ```
/// use ndprob::prelude::*;
///
/// let d = LogisticNormal::new([0.0, 1.0], 0.5)?;
/// assert_eq!(d.sample(&[4], &mut ndprob::rng(1))?.shape(), [4, 3]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LogisticNormal<'a, T: Float = f64>(Batch<'a, T>);

impl<'a, T: Float> LogisticNormal<'a, T> {
    /// From the means and standard deviations of y, which broadcast against each other and lie along the last axis.
    pub fn new(loc: impl IntoOperand<'a, T>, scale: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(loc.into_operand()?, scale.into_operand()?)
    }

    fn build(loc: Operand<'a, T>, scale: Operand<'a, T>) -> Result<Self> {
        let dim = [&loc, &scale].iter().filter_map(|one| one.shape().last().copied()).fold(1, usize::max);
        let given =
            vec![Given::vector("loc", loc, dim, Domain::Finite), Given::vector("scale", scale, dim, Domain::Positive)];
        Batch::new("LogisticNormal", &[dim + 1], given).map(Self)
    }

    fn cost(&self) -> usize {
        self.0.event[0].saturating_mul(40)
    }

    fn noise(&self, key: Key) -> Rows<'static, T> {
        Rows::noise::<Normal>(key.stream(0), self.0.event[0] - 1)
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let inputs = [self.0.rows(0)?, self.0.rows(1)?, self.0.value(&ask)?];
        self.0.answer(ask, inputs, [self.0.event[0].saturating_mul(2), self.cost()], |rows, room, weight, gradients| {
            let is_inside = is_on_simplex::<T>(rows[2]) && !rows[2].contains(&0.0);
            if is_inside { density(rows, room, weight, gradients) } else { f64::NEG_INFINITY }
        })
    }
}

#[inline]
fn density(
    [loc, scale, x]: [&[f64]; 3],
    room: &mut [f64],
    weight: f64,
    [by_loc, by_scale, by_x]: [&mut [f64]; 3],
) -> f64 {
    let (dim, (z, later)) = (loc.len(), room.split_at_mut(x.len()));
    let (mut rest, mut log_prob) = (x[dim], -ln(x[dim]));
    for i in (0..dim).rev() {
        // What is left is summed from the end, since one minus the earlier shares would cancel.
        z[i] = (ln_ratio(x[i] * (dim - i) as f64, rest) - loc[i]) / scale[i];
        log_prob -= 0.5 * z[i] * z[i] + ln(scale[i]) + LN_SQRT_2PI + ln(x[i]);
        (later[i], rest) = (rest, rest + x[i]);
    }
    if log_prob.is_finite() {
        add_each(by_loc, |i| weight * z[i] / scale[i]);
        add_each(by_scale, |i| weight * (z[i] * z[i] - 1.0) / scale[i]);
        let mut through_earlier = 0.0;
        add_each(by_x, |j| {
            let (pull, earlier) = (if j < dim { z[j] / scale[j] } else { 0.0 }, through_earlier);
            through_earlier += if j < dim { pull / later[j] } else { 0.0 };
            weight * (earlier - (pull + 1.0) / x[j])
        });
    }
    log_prob
}

fn break_stick([loc, scale, z]: [&[f64]; 3], out: &mut [f64]) {
    let (dim, mut rest) = (loc.len(), 1.0);
    for i in 0..dim {
        let logit = loc[i] + scale[i] * z[i] - ln((dim - i) as f64);
        (out[i], rest) = (rest * sigmoid(logit), rest * sigmoid(-logit));
    }
    out[dim] = rest;
}

impl<T: Float> Distribution<T> for LogisticNormal<'_, T> {}

impl<T: Float> Blockwise<T> for LogisticNormal<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let job = Job::new(shape, [self.0.rows(0)?, self.0.rows(1)?, self.noise(key)], self.cost())?;
        job.fill(&self.0.event, target, |rows, _, out| {
            break_stick(rows, out);
            keep_inside_unit::<T>(out);
        })
    }
}

impl<T: Float> Raw<T> for LogisticNormal<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(Constraint::simplex())
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        Err(self.0.lacks(statistic))
    }

    fn raw_has_draw_grad(&self) -> bool {
        true
    }

    fn raw_draw_grad(&self, key: Key, request: Request<'_, '_, T>) -> Result<()> {
        let inputs = [self.0.rows(0)?, self.0.rows(1)?, self.noise(key), self.0.upstream(&request)?];
        let sizes = [self.0.event[0], self.cost()];
        self.0.draw_gradient(request, inputs, sizes, |[loc, scale, z, upstream], x, [by_loc, by_scale]| {
            break_stick([loc, scale, z], x);
            let dim = loc.len();
            let (mut rest, mut later) = (x[dim], x[dim] * upstream[dim]);
            // Each share gives way to the loss's slope in its y.
            for i in (0..dim).rev() {
                let share = x[i];
                x[i] = if share > 0.0 { share / (share + rest) * (upstream[i] * rest - later) } else { 0.0 };
                (rest, later) = (rest + share, later + share * upstream[i]);
            }
            add_each(by_loc, |i| x[i]);
            add_each(by_scale, |i| x[i] * z[i]);
        })
    }
}
