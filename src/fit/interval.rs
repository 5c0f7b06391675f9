//! Intervals for the quantiles of a fitted distribution, and fitting it again to other data.

use super::batch::{Setting, row};
use super::univariate::model_of;
use super::{FitOptions, FitStatus, Fitted};
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand, filled, try_chunks};
use crate::error::{ensure, error};
use crate::kernel::Formulas;
use crate::linalg::{add_scaled, dot};
use crate::math::{Level, Side, exp, ln, normal_quantile, sigmoid};
use crate::tensor::Views;
use crate::{Distribution, DynDistribution, Float, Result};
use ndarray::{ArrayD, Axis, aview1};

impl<D, T: Float> Fitted<D, T> {
    /// The lower and upper ends of a confidence interval for the quantile at `level`. For a 100-year return level from annual
    /// maxima, that is 0.99.
    ///
    /// They are the quantile's extremes over the ellipsoid that the covariance gives, with positive parameters on a logarithmic
    /// scale. So the interval leans towards a heavy tail, as a profile interval does. An end of the support counts as known. An
    /// element with no standard errors gets NaN.
    pub fn quantile_interval(&self, level: f64, confidence: f64) -> Result<(ArrayD<T>, ArrayD<T>)> {
        for (name, value) in [("level", level), ("confidence", confidence)] {
            ensure!(value > 0.0 && value < 1.0, InvalidValue, "{name} is {value}, but must be between 0 and 1");
        }
        let (formulas, radius) =
            (self.one_distribution()?, normal_quantile(Level::new((1.0 - confidence) / 2.0, Side::SF)));
        let mut ends = filled(self.status().shape(), [f64::NAN; 2])?;
        let (estimates, all) = (&self.estimates, ends.as_slice_mut().expect("the engine's arrays are row-major"));
        let count = all.len();
        try_chunks(all, 1, 100_000, |first, run| {
            for (element, ends) in (first..).zip(run) {
                let ([values, _], Some(factor)) = (estimates.of_element(element), &estimates.factor) else { continue };
                let is_moving = |direction: &&[f64]| direction.iter().any(|&part| part != 0.0);
                let directions: Vec<_> = row(factor, count, element).chunks(values.len()).filter(is_moving).collect();
                if !directions.is_empty() {
                    let at = |place: &[f64]| {
                        self.at(formulas, &moved(formulas, self.components, &values, &directions, place))
                    };
                    *ends = [-radius, radius]
                        .map(|radius| extreme(&at, directions.len(), level, radius).unwrap_or(f64::NAN));
                }
            }
            Ok(())
        })?;
        Ok((ends.map(|own| T::narrow(own[0])), ends.map(|own| T::narrow(own[1]))))
    }

    /// The formulas, if each batch element has one distribution of single numbers.
    fn one_distribution(&self) -> Result<Formulas> {
        let has_each = self.estimates.settings.contains(&Setting::Each);
        ensure!(!has_each, Unsupported, "each observation of this fit has a distribution of its own");
        self.formulas
            .ok_or_else(|| error!(Unsupported, "this is only for a family from `family!`, and not for {}", self.family))
    }

    /// The distribution of one batch element with these numbers as its parameters.
    fn at(&self, formulas: Formulas, values: &[f64]) -> Result<DynDistribution<'static>> {
        let operand = |own: &[f64]| match self.components {
            Some(_) => Operand::owned(aview1(own).to_owned().into_dyn()),
            None => Operand::scalar(own[0]),
        };
        let operands = values.chunks(self.components.unwrap_or(1)).map(operand).collect();
        self.assembled(operands, |own| formulas.batch(own).map(DynDistribution))
    }

    /// The fitted distribution, and a function that fits `count` other data in the same way, for a bootstrap.
    #[allow(clippy::type_complexity)]
    pub(crate) fn repeated(
        &self,
        count: usize,
    ) -> Result<(DynDistribution<'static>, impl Fn(&[f64]) -> Result<DynDistribution<'static>> + Sync)> {
        let (formulas, estimates) = (self.one_distribution()?, &self.estimates);
        let is_plain = estimates.is_plain && self.status().ndim() == 0;
        ensure!(is_plain, Unsupported, "it needs one fit to one sample, with no weights, censoring or truncation");
        ensure!(self.status().item()? == FitStatus::Converged, InvalidValue, "{}", self.status().item()?);
        let fitted = estimates.weight.item()?;
        ensure!(fitted == count as f64, Shape, "there are {count} data, but {fitted} were fitted");
        let mut options = FitOptions::<f64> { components: self.components, ..FitOptions::new() };
        for k in (0..estimates.names.len()).filter(|&k| estimates.settings[k] == Setting::Fixed) {
            options = options.fixed(estimates.names[k], estimates.values[k].mapv(T::widen))?;
        }
        let model = model_of(formulas, &options)?;
        let again = move |data: &[f64]| {
            let found = super::batch::fit(&model, &data.into_operand()?, Axis(0), &options)?;
            ensure!(found.log_likelihood.sum().is_finite(), InvalidValue, "{}", FitStatus::NoMaximum);
            self.at(formulas, &found.of_element(0)[0])
        };
        Ok((self.at(formulas, &estimates.of_element(0)[0])?, again))
    }
}

/// The parameters at so many standard errors along each direction. None leaves its domain.
#[inline]
fn moved(
    formulas: Formulas,
    components: Option<usize>,
    values: &[f64],
    directions: &[&[f64]],
    place: &[f64],
) -> Vec<f64> {
    let mut steps = vec![0.0; values.len()];
    directions.iter().zip(place).for_each(|(direction, &length)| add_scaled(&mut steps, length, direction));
    let domains = formulas.parameters().map(|(_, domain)| domain).chain([Domain::Positive]);
    let domains = domains.flat_map(|domain| std::iter::repeat_n(domain, components.unwrap_or(1)));
    let each = |((&value, step), domain): ((&f64, f64), Domain)| match domain {
        _ if step == 0.0 => value,
        Domain::Positive | Domain::NonNegative | Domain::Moderate => value * exp(step / value),
        Domain::Probability => sigmoid(ln(value / (1.0 - value)) + step / (value * (1.0 - value))),
        _ => value + step,
    };
    values.iter().zip(steps).zip(domains).map(each).collect()
}

/// The greatest quantile on a sphere of places, or the least if the radius is negative.
///
/// A quantile rises fastest where the tail above it does, which is smooth even for whole numbers.
#[inline]
fn extreme(
    at: &dyn Fn(&[f64]) -> Result<DynDistribution<'static>>,
    dim: usize,
    level: f64,
    radius: f64,
) -> Result<f64> {
    let mut place = vec![0.0; dim];
    let mut quantile = at(&place)?.icdf(level)?.item()?;
    let mut furthest = quantile;
    for round in 0..12 {
        let tail = |axis: usize, step: f64| {
            let mut near = place.clone();
            near[axis] += step;
            if level > 0.5 { at(&near)?.sf(quantile)?.item() } else { at(&near)?.cdf(quantile)?.item().map(|own| -own) }
        };
        let slopes = (0..dim).map(|axis| Ok(tail(axis, 1e-3)? - tail(axis, -1e-3)?)).collect::<Result<Vec<_>>>()?;
        let length = dot(&slopes, &slopes).sqrt();
        if length == 0.0 {
            break;
        }
        // Going only halfway to the steepest direction stops the search from swinging.
        let mut next = place.clone();
        add_scaled(&mut next, radius / length, &slopes);
        let scale = radius.abs() / dot(&next, &next).sqrt();
        next.iter_mut().for_each(|part| *part *= scale);
        let is_settled = round > 0 && dot(&next, &place) > (1.0 - 1e-6) * radius * radius;
        (quantile, place) = (at(&next)?.icdf(level)?.item()?, next);
        furthest = if radius > 0.0 { furthest.max(quantile) } else { furthest.min(quantile) };
        if is_settled {
            break;
        }
    }
    Ok(furthest)
}
