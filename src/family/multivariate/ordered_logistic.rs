//! The ordered logistic distribution.

use super::classes::{self, class, cut, log_tail_outside};
use super::given::Given;
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::{Raw, Request, Statistic};
use crate::engine::events::{Block, Job, Rows, add, tabulate};
use crate::engine::{IntoOperand, Operand, Target};
use crate::family::Domain;
use crate::math::{Lane, Real, Side, Tails, exp_m1, ln, ln_1m_exp, sigmoid, softplus};
use crate::random::variates::Uniform;
use crate::simd::{Blank, Buffer, Buffers, dispatch};
use crate::transform::Constraint;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;

/// The class, from 0 to k, that a logistic variable centred on `predictor` falls in among k increasing cutpoints:
/// P(X ≤ j) = sigmoid(`cutpoints[j]` − `predictor`).
///
/// It matches `numpyro.distributions.OrderedLogistic(predictor, cutpoints)`. SciPy and torch lack it.
///
/// ```
/// use ndprob::prelude::*;
///
/// assert_eq!(OrderedLogistic::new(1.0, [-1.0, 1.0, 2.0])?.cdf(1)?.item()?, 0.5);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OrderedLogistic<'a, T: Float = f64>(Batch<'a, T>);

impl<'a, T: Float> OrderedLogistic<'a, T> {
    /// From the linear predictor, and cutpoints along the last axis.
    pub fn new(predictor: impl IntoOperand<'a, T>, cutpoints: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(predictor.into_operand()?, cutpoints.into_operand()?)
    }

    fn build(predictor: Operand<'a, T>, cutpoints: Operand<'a, T>) -> Result<Self> {
        const NAME: &str = "OrderedLogistic";
        let cutpoints = Given::events((NAME, "cutpoints"), cutpoints, 1, Domain::Finite)?;
        let d = Self(Batch::new(NAME, &[], vec![Given::number("predictor", predictor, Domain::Finite), cutpoints])?);
        classes::check_count::<T>(NAME, d.count())?;
        tabulate((NAME, "cutpoints"), [d.0.rows(1)?], [1, 0, d.count()], |[cuts], _, _| {
            cuts.is_sorted_by(|a, b| a < b).then_some(()).ok_or("are not strictly increasing")
        })?;
        Ok(d)
    }

    fn count(&self) -> usize {
        self.0.given[1].event[0] + 1
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let inputs = [self.0.rows(0)?, self.0.rows(1)?, self.0.value(&ask)?];
        if let Ask::Each(value, target) = ask {
            return self.score(&self.0.axes().job(value, None)?, inputs, target).map(|()| T::zero());
        }
        self.0.answer(ask, inputs, [0, 80], |[predictor, cuts, x], _, weight, [by_predictor, by_cuts]| {
            let Some(class) = class(x[0], cuts.len() + 1) else { return f64::NEG_INFINITY };
            let (low, high) = limits(cuts, class);
            let (below, above) = (|| sigmoid(low - predictor[0]), || sigmoid(predictor[0] - high));
            add(by_predictor, || weight * (below() - above()));
            if !by_cuts.is_empty() {
                let widening = 1.0 / exp_m1(high - low);
                add(&mut by_cuts[class.saturating_sub(1)..class], || -weight * (below() + widening));
                add(by_cuts.get_mut(class..=class).unwrap_or(&mut []), || weight * (above() + widening));
            }
            log_prob(predictor[0], cuts, class)
        })
    }

    /// Fills `target` with log-probabilities, from a table of them if that is much smaller. The bits are the same.
    fn score(&self, shape: &[usize], inputs: [Rows<'_, T>; 3], target: &mut Target<'_, T>) -> Result<()> {
        let size = |shape: &[usize]| shape.iter().product::<usize>();
        let table_len = size(&self.0.shape).saturating_mul(self.count());
        if table_len > (size(shape) / 4).min(1 << 16) {
            return Job::new(shape, inputs, 40)?.fill_blocks(&[], target, &log_probs);
        }
        let ([predictor, cuts, value], count) = (inputs, self.count());
        let table = tabulate(
            (self.0.name, "cutpoints"),
            [predictor, cuts],
            [count, 0, 40 * count],
            |[predictor, cuts], _, out| {
                dispatch(
                    out,
                    #[inline(always)]
                    |out| {
                        for (class, slot) in out.iter_mut().enumerate() {
                            let (low, high) = limits(cuts, class);
                            *slot = log_prob_between(Lane(predictor[0]), (Lane(low), Lane(high))).0;
                        }
                    },
                );
                Ok(())
            },
        )?;
        Job::new(shape, [table.rows(), value], 5)?.fill(&[], target, |[logs, x], _, out| {
            let outside = if x[0].is_nan() { x[0] } else { f64::NEG_INFINITY };
            out[0] = class(x[0], logs.len()).map_or(outside, |class| logs[class]);
        })
    }

    fn inputs<'c>(&'c self, argument: &Operand<'c, T>) -> Result<[Rows<'c, T>; 3]> {
        Ok([self.0.rows(0)?, self.0.rows(1)?, Rows::of(argument, &[])?])
    }
}

/// The cutpoints on each side of a class.
#[inline]
fn limits(cuts: &[f64], class: usize) -> (f64, f64) {
    (cuts[..class].last().copied().unwrap_or(f64::NEG_INFINITY), cuts.get(class).copied().unwrap_or(f64::INFINITY))
}

/// A difference of sigmoids, as a product.
#[inline(always)]
fn log_prob_between<R: Real>(predictor: R, (low, high): (R, R)) -> R {
    // An open end contributes 0. Computing that through an underflow would stall the whole vector.
    let (open_below, open_above) = (low == f64::NEG_INFINITY, high == f64::INFINITY);
    let unless = |open: bool, x: R| if open { R::of(0.0) } else { x };
    let open = open_below | open_above;
    unless(open, ln_1m_exp(if open { R::of(-1.0) } else { low - high }))
        - unless(open_below, softplus(unless(open_below, low - predictor)))
        - unless(open_above, softplus(unless(open_above, predictor - high)))
}

#[inline]
fn log_prob(predictor: f64, cuts: &[f64], class: usize) -> f64 {
    log_prob_between(predictor, limits(cuts, class))
}

/// The log-probability of each value in a block, on vectors.
#[inline]
fn log_probs(block: &Block<'_>, _: &mut [f64], results: &mut [f64]) {
    let mut room = Buffers::<f64, 3>::new();
    let [predictors, lows, highs] = room.0.each_mut().map(|buffer| buffer.blank(block.len).splat(0.0).into_slice());
    let lines = block.lines::<3>();
    for i in 0..block.len {
        let [predictor, cuts, x] = [lines[0].row(i), lines[1].row(i), lines[2].row(i)];
        predictors[i] = if x[0].is_nan() { x[0] } else { predictor[0] };
        // Equal limits give a value outside the support its probability of 0.
        (lows[i], highs[i]) = class(x[0], cuts.len() + 1).map_or((0.0, 0.0), |class| limits(cuts, class));
    }
    Blank::over(results).compute_long(
        [&*predictors, lows, highs],
        #[inline(always)]
        |[predictor, low, high]| log_prob_between(Lane(predictor), (Lane(low), Lane(high))).0,
    );
}

/// The logit of each probability in a block's last input, on vectors.
#[inline]
fn write_logits(block: &Block<'_>, results: &mut [f64]) {
    let mut room = Buffer::new();
    let [_, _, levels] = block.lines();
    let levels = room.blank(block.len).fill_with(|i| levels.row(i)[0]);
    Blank::over(results).compute_long(
        [&levels],
        #[inline(always)]
        |[level]| ln(Lane(level / (1.0 - level))).0,
    );
}

/// The class that the logistic variable falls in when it is `noise` above the predictor.
#[inline]
fn class_at(predictor: f64, cuts: &[f64], noise: f64) -> usize {
    cuts.partition_point(|cut| cut - predictor < noise)
}

/// The tails as the vector kernel rounds them, so that quantiles invert them exactly.
#[inline]
fn tails(predictor: f64, cuts: &[f64], class: usize) -> Tails<f64> {
    let logit = Lane(cuts[class] - predictor);
    dispatch(
        &mut (),
        #[inline(always)]
        move |()| Tails::from_logit(logit).map(Real::get),
    )
}

impl<T: Float> Distribution<T> for OrderedLogistic<'_, T> {}

impl<T: Float> Blockwise<T> for OrderedLogistic<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let inputs = [self.0.rows(0)?, self.0.rows(1)?, Rows::noise::<Uniform>(key.stream(0), 1)];
        Job::new(shape, inputs, 10)?.fill_blocks(&[], target, &|block, _, results| {
            write_logits(block, results);
            let [predictors, cuts] = block.lines();
            for (i, result) in results.iter_mut().enumerate() {
                *result = class_at(predictors.row(i)[0], cuts.row(i), *result) as i64 as f64;
            }
        })
    }
}

impl<T: Float> Raw<T> for OrderedLogistic<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(classes::support(self.count()))
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        if statistic == Statistic::Median {
            return self.icdf(T::narrow(0.5));
        }
        let inputs = [self.0.rows(0)?, self.0.rows(1)?];
        self.0.summarize(
            (statistic, classes::SUMMARIES),
            inputs,
            self.count(),
            |statistic, [predictor, cuts], logs, out| {
                logs.iter_mut().enumerate().for_each(|(class, log)| *log = log_prob(predictor[0], cuts, class));
                out[0] = classes::summary(statistic, logs);
            },
        )
    }

    fn raw_tail(&self, side: Side, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        let (shape, inputs) = (self.0.axes().job(value, None)?, self.inputs(value)?);
        let sign = if side.upper { -1.0 } else { 1.0 };
        Job::new(&shape, inputs, 10)?.fill_blocks(&[], target, &|block, _, results| {
            let ([predictors, cuts, values], mut room) = (block.lines(), Buffer::new());
            let logits = room.blank(block.len).fill_with(|i| {
                let (cuts, x) = (cuts.row(i), values.row(i)[0]);
                let outside = if x >= 0.0 { f64::INFINITY } else { x * f64::INFINITY };
                sign * cut(x, cuts.len() + 1).map_or(outside, |class| cuts[class] - predictors.row(i)[0])
            });
            Blank::over(results).compute_long(
                [&logits],
                #[inline(always)]
                move |[logit]| if side.log { Lane(0.0) - softplus(Lane(-logit)) } else { sigmoid(Lane(logit)) }.0,
            );
        })
    }

    fn raw_quantile(&self, side: Side, level: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        let (inputs, count) = (self.inputs(level)?, self.count());
        Job::new(&self.0.axes().job(level, None)?, inputs, 20)?.fill_blocks(&[], target, &|block, _, results| {
            write_logits(block, results);
            let [predictors, cuts, levels] = block.lines();
            for (i, result) in results.iter_mut().enumerate() {
                let (predictor, cuts, level) = (predictors.row(i)[0], cuts.row(i), levels.row(i)[0]);
                let noise = if side.upper { -*result } else { *result };
                let class = class_at(predictor, cuts, noise);
                // The tails decide wherever their rounding could.
                let doubt = 64.0 * T::epsilon().widen() * (1.0 + noise.abs());
                let (low, high) = limits(cuts, class);
                let clearance = (noise - (low - predictor)).min((high - predictor) - noise);
                *result = if !side.log && level > 1e-30 && clearance * (1.0 - level) > doubt {
                    class as f64
                } else {
                    classes::search::<T>(count, level, side, |class| tails(predictor, cuts, class))
                };
            }
        })
    }

    fn raw_tail_grad(&self, upper: bool, request: Request<'_, '_, T>) -> Result<T> {
        let (ask, sign) = (Ask::Gradient(request), if upper { -1.0 } else { 1.0 });
        let inputs = [self.0.rows(0)?, self.0.rows(1)?, self.0.value(&ask)?];
        self.0.answer(ask, inputs, [0, 40], |[predictor, cuts, x], _, weight, [by_predictor, by_cuts]| {
            let Some(class) = cut(x[0], cuts.len() + 1) else { return log_tail_outside(x[0], upper) };
            let against = sign * (predictor[0] - cuts[class]);
            let slope = weight * sign * sigmoid(against);
            add(by_predictor, || -slope);
            add(by_cuts.get_mut(class..=class).unwrap_or(&mut []), || slope);
            -softplus(against)
        })
    }
}
