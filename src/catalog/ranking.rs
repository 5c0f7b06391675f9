//! Fitting every suitable family of a catalogue to one sample.

use super::{Catalog, Entry};
use crate::engine::{IntoOperand, Operand, map, try_chunks};
use crate::error::{ensure, error};
use crate::fit::{FitOptions, FitStatus, Fitted, check_sample, fit_family};
use crate::table::{self, rounded};
use crate::{Distribution, DynDistribution, Float, Result};
use ndarray::Axis;
use std::fmt;

/// One family's line of a [`Ranking`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranked<T: Float = f64> {
    /// The family's name.
    pub family: &'static str,
    /// The fitted distribution.
    pub distribution: DynDistribution<'static, T>,
    /// Its estimates, with their errors.
    pub fit: Fitted<DynDistribution<'static, T>, T>,
    /// Akaike's criterion. Lower is better, and a difference under 2 tells little.
    pub aic: f64,
}

/// What [`Catalog::fit`] found. It prints as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranking<T: Float = f64> {
    /// The families whose likelihoods have a maximum, from the best to the worst.
    pub fits: Vec<Ranked<T>>,
    /// Each other family of single numbers, with the reason that it has no fit.
    pub failures: Vec<(&'static str, String)>,
}

impl<T: Float> Ranking<T> {
    /// The first of the [`fits`](Self::fits), or an error if no family fits.
    pub fn best(&self) -> Result<&Ranked<T>> {
        self.fits.first().ok_or_else(|| error!(InvalidValue, "no family fits the data:{}", Failures(&self.failures)))
    }
}

impl<T: Float> Catalog<T> {
    /// Fits each family of single numbers to a vector of data, in parallel, and ranks them by Akaike's criterion.
    ///
    /// A probability cannot be compared with a density. So data that are all whole numbers go to the discrete families if
    /// there are any, and other data to the continuous ones. For rounded measurements, first drop the discrete families
    /// with [`filtered`](Self::filtered).
    pub fn fit<'x>(&self, data: impl IntoOperand<'x, T>, options: &FitOptions<'_, T>) -> Result<Ranking<T>> {
        let data = data.into_operand()?.plain()?;
        let entries: Vec<_> = self.entries().iter().filter(|entry| entry.from_operands.is_some()).collect();
        ensure!(!entries.is_empty(), InvalidValue, "the catalogue has no family of single numbers to fit");
        let is_discrete = check_sample(&data, options)? && entries.iter().any(|entry| entry.is_discrete());
        let mut outcomes: Vec<_> = entries.iter().map(|entry| (entry, Err(String::new()))).collect();
        try_chunks(&mut outcomes, 1, 1 << 20, |_, run| {
            for (entry, outcome) in run {
                *outcome = match (entry.is_discrete(), is_discrete) {
                    (true, false) => Err("it is discrete, but the data are not all whole numbers".into()),
                    (false, true) => Err("it is continuous, but the data are all whole numbers".into()),
                    _ => ranked(entry, &data, options),
                };
            }
            Ok(())
        })?;
        let mut ranking = Ranking { fits: Vec::new(), failures: Vec::new() };
        for (entry, outcome) in outcomes {
            match outcome {
                Ok(own) => ranking.fits.push(own),
                Err(reason) => ranking.failures.push((entry.name(), reason)),
            }
        }
        ranking.fits.sort_by(|a, b| a.aic.total_cmp(&b.aic));
        Ok(ranking)
    }
}

fn ranked<T: Float>(entry: &Entry<T>, data: &Operand<'_, T>, options: &FitOptions<'_, T>) -> Result<Ranked<T>, String> {
    let prefix = format!("{} fit: ", entry.name());
    let reason = |error: crate::Error| error.to_string().trim_start_matches(&prefix).to_owned();
    let build = entry.from_operands.expect("such entries were picked");
    let fit = fit_family(&entry.formulas, build, (data, Axis(0)), options).map_err(reason)?;
    if let Some(status) = fit.status().first().filter(|&&status| status != FitStatus::Converged) {
        return Err(status.to_string());
    }
    let distribution = fit.dyn_distribution().map_err(reason)?;
    if spans_more_than_support(&distribution, data).map_err(reason)? {
        return Err("it lies on a circle, and the data go beyond one turn".into());
    }
    Ok(Ranked { family: entry.name(), distribution, aic: fit.criterion(0, false), fit })
}

/// A density on a circle repeats beyond its support, so over more than one turn it counts more than a whole probability.
fn spans_more_than_support<T: Float>(distribution: &DynDistribution<'_, T>, data: &Operand<'_, T>) -> Result<bool> {
    let support = distribution.support()?;
    let [low, high] = support.bounds()?;
    let (width, logs) = ((&high - &low).fold(T::zero(), |most, &own| most.max(own)), distribution.log_prob(data)?);
    let values = map([data.input()], 1, |[x]| x)?;
    let scored = values.iter().zip(&logs).filter(|(_, log)| log.is_finite());
    let (least, most) =
        scored.fold((T::infinity(), T::neg_infinity()), |(least, most), (&x, _)| (least.min(x), most.max(x)));
    Ok((most - least).widen() > width.widen() * (1.0 + 1e-6))
}

/// Prints a line for each reason, with the families that have it.
struct Failures<'f>(&'f [(&'static str, String)]);

impl fmt::Display for Failures<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, (_, reason)) in self.0.iter().enumerate() {
            if self.0[..number].iter().all(|(_, earlier)| earlier != reason) {
                let names: Vec<_> = self.0.iter().filter(|(_, own)| own == reason).map(|(name, _)| *name).collect();
                write!(f, "\n{}: {reason}", names.join(", "))?;
            }
        }
        Ok(())
    }
}

impl<T: Float> fmt::Display for Ranking<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |Ranked { family, fit, aic, .. }: &Ranked<T>| {
            let numbers = [fit.log_likelihood().sum().widen(), *aic, aic - self.fits[0].aic, fit.criterion(0, true)];
            let estimates =
                fit.numbers().map(|(name, value, error)| format!("{name} {}", rounded(value, 10.0 * error)));
            let cells = [(*family).into()].into_iter().chain(numbers.map(|own| format!("{own:.1}")));
            cells.chain([estimates.collect::<Vec<_>>().join(", ")]).collect()
        };
        table::write(f, &["", "log_lik", "aic", "aic_diff", "bic", "estimates"], self.fits.iter().map(line).collect())?;
        if self.failures.is_empty() { Ok(()) } else { write!(f, "\n\nNot fitted:{}", Failures(&self.failures)) }
    }
}
