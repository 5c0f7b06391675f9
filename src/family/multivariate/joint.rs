//! A copula with margins.

use super::copula::{Coding, summarize};
use crate::distribution::blocks::{Blockwise, in_blocks};
use crate::distribution::events::{Ask, Batch};
use crate::distribution::raw::{Parameter, Raw, Request, Segment, Statistic, add_weighted, parameters, unsupported};
use crate::distribution::{Rebatch, tail};
use crate::engine::{Operand, Sink, Target, collect, filled, map};
use crate::error::ensure;
use crate::math::Side;
use crate::shape::Shape;
use crate::transform::Constraint;
use crate::{Distribution, DynDistribution, Float, Key, Result, broadcast_shapes};
use ndarray::{ArrayD, Axis};

/// A copula with margins, from `with_margins`. Its density is c(F₀(x₀), F₁(x₁), …) Π f_j(x_j), by Sklar's theorem.
///
/// Probabilities pass between the margins and the copula as logarithms, so neither tail is cut off. The margins'
/// parameters have paths such as `margins.0.rate`. Discrete margins can be sampled, but have no such density.
///
/// ```
/// use ndprob::prelude::*;
///
/// let margins = vec![Exponential::new(0.5)?.into_dyn(), Normal::new(10.0, 2.0)?.into_dyn()];
/// let d = GaussianCopula::new([[1.0, 0.6], [0.6, 1.0]])?.with_margins(margins)?;
/// let total: f64 = d.log_prob_sum(d.sample(&[100], &mut ndprob::rng(1))?)?;
/// assert!(total.is_finite());
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Joint<'a, T: Float = f64> {
    copula: Batch<'a, T>,
    /// Each has the copula's batch shape.
    margins: Vec<DynDistribution<'a, T>>,
}

impl<'a, T: Float> Joint<'a, T> {
    pub(super) fn new(mut copula: Batch<'a, T>, margins: Vec<DynDistribution<'a, T>>) -> Result<Self> {
        let (name, dim) = (copula.name, copula.event[0]);
        ensure!(margins.len() == dim, Shape, "{name}: {} margins were given for {dim} dimensions", margins.len());
        for (j, margin) in margins.iter().enumerate() {
            let event = margin.raw_event();
            ensure!(event.is_empty(), Shape, "{name}: margin {j} has event shape {event:?}, but must be univariate");
            copula.shape =
                broadcast_shapes(&[&copula.shape, margin.raw_batch()]).map_err(|error| error.within(name))?;
        }
        let margins = margins.iter().map(|margin| margin.expand(&copula.shape)).collect::<Result<_>>()?;
        Ok(Self { copula, margins })
    }

    /// An array of shape `shape` + `[d]`, from one that stretches to `shape` for each margin.
    fn stack(
        &self,
        shape: &[usize],
        part: impl Fn(usize, &DynDistribution<'a, T>) -> Result<ArrayD<T>>,
    ) -> Result<ArrayD<T>> {
        let mut stacked = filled(&Shape::joined(&[shape, &self.copula.event]), T::zero())?;
        for (j, margin) in self.margins.iter().enumerate() {
            stacked.index_axis_mut(Axis(shape.len()), j).assign(&part(j, margin)?);
        }
        Ok(stacked)
    }

    fn require_continuous(&self, j: usize) -> Result<()> {
        let is_discrete = self.margins[j].raw_support()?.is_discrete();
        ensure!(!is_discrete, Unsupported, "{}: margin {j} is discrete, so there is no density", self.copula.name);
        Ok(())
    }

    /// The point of the cube that `value` maps to, in signed logarithms, and the log-densities.
    fn score(&self, value: &Operand<'_, T>, shape: &[usize]) -> Result<(Operand<'static, T>, ArrayD<T>)> {
        let codes = Operand::owned(self.stack(shape, |j, margin| {
            self.require_continuous(j)?;
            let side = |side| tail(margin, side, &coordinate(value, j)).map(Operand::owned);
            let (lower, upper) = (side(Side::LOG_CDF)?, side(Side::LOG_SF)?);
            map([lower.input(), upper.input()], 1, |[lower, upper]| if lower <= upper { lower } else { -upper })
        })?);
        let mut totals =
            collect(|target| Coding::SignedLog.density(&self.copula, Ask::Each(&codes, target)).map(drop))?;
        for (j, margin) in self.margins.iter().enumerate() {
            let terms = collect(|target| margin.raw_score(&coordinate(value, j), target))?;
            totals.zip_mut_with(&terms, |total, &term| *total = if total.is_finite() { *total + term } else { *total });
        }
        Ok((codes, totals))
    }
}

fn coordinate<'v, T: Float>(vectors: &Operand<'v, T>, j: usize) -> Operand<'v, T> {
    vectors.clone().indexed(vectors.shape().len() - 1, j)
}

impl<T: Float> Distribution<T> for Joint<'_, T> {}

impl<T: Float> Blockwise<T> for Joint<'_, T> {
    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let codes = Operand::owned(collect(|target| Coding::SignedLog.draw(&self.copula, shape, key, target))?);
        target.set(self.stack(shape, |j, margin| {
            let codes = coordinate(&codes, j);
            // The half that a side does not serve asks for an edge, which needs no search.
            let quantiles = |upper: bool| {
                let level =
                    move |[code]: [T; 1]| if (code > T::zero()) == upper { -code.abs() } else { T::neg_infinity() };
                let levels = Operand::owned(map([codes.input()], 1, level)?);
                collect(|target| margin.raw_quantile(Side { upper, log: true }, &levels, target)).map(Operand::owned)
            };
            let (lower, upper, support) = (quantiles(false)?, quantiles(true)?, margin.raw_support()?);
            let [low, high] = support.bounds()?.map(|bound| Operand::owned(bound.into_owned()));
            let is_discrete = support.is_discrete();
            map([&codes, &lower, &upper, &low, &high].map(Operand::input), 2, move |[code, lower, upper, low, high]| {
                let x = if code > T::zero() { upper } else { lower };
                if is_discrete { x } else { x.max(low.successor()).min(-(-high).successor()) }
            })
        })?)
    }

    fn score_block(&self, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        target.set(self.score(value, &self.copula.axes().job(value, None)?)?.1)
    }

    fn score_grad_block(
        &self,
        Request { value, weights, parameters: sinks, mut by_value }: Request<'_, '_, T>,
    ) -> Result<T> {
        let shape = self.copula.axes().job(value, weights)?;
        let (codes, terms) = self.score(value, &shape)?;
        let (terms, one, mut total) = (Operand::owned(terms), Operand::scalar(T::one()), T::zero());
        add_weighted(&terms, weights, &shape, Sink::scalar(&mut total))?;
        // Outside the support no coordinate has a gradient.
        let inside = |[term, weight]: [T; 2]| if term == T::neg_infinity() { T::zero() } else { weight };
        let weights = Operand::owned(map([terms.input(), weights.unwrap_or(&one).input()], 1, inside)?);

        let (own, mut rest) = sinks.split_at_mut(self.copula.given.len());
        let mut by_codes = filled(codes.shape(), T::zero())?;
        let sink = Some(Sink::over(&mut by_codes, codes.shape()));
        let request = Request { value: &codes, weights: Some(&weights), parameters: own, by_value: sink };
        Coding::SignedLog.density(&self.copula, Ask::Gradient(request))?;
        let by_codes = Operand::owned(by_codes);

        for (j, margin) in self.margins.iter().enumerate() {
            let (own, x) = (rest.split_off_mut(..parameters(margin).count()).unwrap_or(&mut []), coordinate(value, j));
            if by_value.is_none() && own.iter().all(Option::is_none) {
                continue;
            }
            let column_shape = by_value.as_ref().map_or(&[][..], |sink| &sink.shape[..sink.shape.len() - 1]);
            let mut column = filled(column_shape, T::zero())?;
            for upper in [None, Some(false), Some(true)] {
                let share = move |[code, slope]: [T; 2]| match upper {
                    Some(true) if code > T::zero() => -slope,
                    Some(false) if code <= T::zero() => slope,
                    _ => T::zero(),
                };
                let weights = match upper {
                    None => weights.clone(),
                    _ => Operand::owned(map(
                        [coordinate(&codes, j).input(), coordinate(&by_codes, j).input()],
                        1,
                        share,
                    )?),
                };
                let sink = by_value.is_some().then(|| Sink::over(&mut column, column_shape));
                let request = Request { value: &x, weights: Some(&weights), parameters: &mut *own, by_value: sink };
                match upper {
                    None => margin.raw_score_grad(request)?,
                    Some(upper) => margin.raw_tail_grad(upper, request)?,
                };
            }
            if let Some(sink) = &mut by_value {
                sink.data
                    .iter_mut()
                    .skip(j)
                    .step_by(self.margins.len())
                    .zip(column)
                    .for_each(|(sum, term)| *sum += term);
            }
        }
        Ok(total)
    }
}

impl<T: Float> Raw<T> for Joint<'_, T> {
    in_blocks!();

    fn raw_name(&self) -> &'static str {
        "Joint"
    }

    fn raw_batch(&self) -> &[usize] {
        &self.copula.shape
    }

    fn raw_event(&self) -> &[usize] {
        &self.copula.event
    }

    fn raw_parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        let Some(index) = index.checked_sub(self.copula.given.len()) else { return self.copula.parameter(index) };
        let all = self.margins.iter().enumerate().flat_map(|(j, margin)| parameters(margin).map(move |one| (j, one)));
        let (j, parameter) = { all }.nth(index)?;
        Some(parameter.under(Segment::Number(j)).under(Segment::Name("margins")))
    }

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        let bound = |end: usize| {
            self.stack(&self.copula.shape, |_, margin| Ok(margin.raw_support()?.bounds()?[end].to_owned()))
                .map(Operand::owned)
        };
        let whole = self.margins.iter().all(|margin| margin.raw_support().is_ok_and(|support| support.is_discrete()));
        Ok(Constraint::bounded(bound(0)?, bound(1)?, whole).independent(1))
    }

    fn raw_rebatch(&self, change: &Rebatch) -> Result<Self> {
        let margins = self.margins.iter().map(|margin| margin.raw_rebatch(change)).collect::<Result<_>>()?;
        Ok(Self { copula: self.copula.rebatch(change)?, margins })
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        match statistic {
            Statistic::Entropy => {
                let mut total = summarize(&self.copula, statistic)?;
                for (j, margin) in self.margins.iter().enumerate() {
                    self.require_continuous(j)?;
                    total += &margin.raw_statistic(statistic)?;
                }
                Ok(total)
            }
            Statistic::Mode | Statistic::Covariance => {
                Err(unsupported("Joint", format!("{statistic:?}").to_lowercase()))
            }
            _ => self.stack(&self.copula.shape, |_, margin| margin.raw_statistic(statistic)),
        }
    }
}
