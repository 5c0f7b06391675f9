//! The table of a posterior's quantities, with warnings.

use super::chains::mean;
use super::{Chains, LEAST, each_unchecked, label};
use crate::Result;
use crate::table::{self, rounded};
use ndarray::ArrayD;
use std::fmt;

/// One number's line of a [`Summary`]. A figure that the draws cannot give is NaN.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SummaryRow {
    /// Such as `theta[2]`.
    pub name: String,
    /// The mean of the draws.
    pub mean: f64,
    /// Its Monte Carlo standard error.
    pub mcse: f64,
    /// Their standard deviation.
    pub sd: f64,
    /// Their quantiles at 5%, 50% and 95%.
    pub quantiles: [f64; 3],
    /// See [`ess_bulk`](super::ess_bulk).
    pub ess_bulk: f64,
    /// See [`ess_tail`](super::ess_tail).
    pub ess_tail: f64,
    /// See [`r_hat`](super::r_hat).
    pub r_hat: f64,
}

/// What [`Posterior::summary`](crate::model::Posterior::summary) gives. It prints as a table, followed by the warnings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// A line for each number of each quantity.
    pub rows: Vec<SummaryRow>,
    /// Each reason not to trust the draws, with what to try.
    pub warnings: Vec<String>,
}

#[inline]
fn figures(chains: &Chains, out: &mut [f64]) {
    out.fill(f64::NAN);
    out[0] = mean(&chains.numbers);
    if !chains.numbers.is_empty() && chains.numbers.iter().all(|x| x.is_finite()) {
        out[1..5].copy_from_slice(&[chains.sd(), chains.quantile(0.05), chains.quantile(0.5), chains.quantile(0.95)]);
        if chains.len >= LEAST {
            out[5..].copy_from_slice(&[chains.mcse_mean(), chains.ess_bulk(), chains.ess_tail(), chains.r_hat()]);
        }
    }
}

impl Summary {
    /// From named arrays that each have these numbers of chains and draws.
    #[inline]
    pub(crate) fn new(quantities: &[(String, ArrayD<f64>)], [chains, draws]: [usize; 2]) -> Result<Self> {
        let mut rows = Vec::new();
        for (name, own) in quantities {
            let all = each_unchecked(own.view(), &[9], &figures)?;
            for (number, line) in all.as_slice().expect("it is row-major").as_chunks().0.iter().enumerate() {
                let (name, &[mean, sd, low, median, high, mcse, ess_bulk, ess_tail, r_hat]) =
                    (label(name, &own.shape()[2..], number), line);
                rows.push(SummaryRow {
                    name,
                    mean,
                    mcse,
                    sd,
                    quantiles: [low, median, high],
                    ess_bulk,
                    ess_tail,
                    r_hat,
                });
            }
        }
        let mut summary = Self { rows, warnings: Vec::new() };
        if draws < LEAST {
            summary
                .warnings
                .push(format!("With {draws} draws in a chain, nothing can be said about convergence. Take more."));
            return Ok(summary);
        }
        let least = 100.0 * chains as f64;
        summary.warn_of(|row| row.sd.is_nan(), "Some draws are not finite", "Look at how they are computed.");
        summary.warn_of(
            |row| row.r_hat > 1.01,
            "R-hat is above 1.01",
            "The chains disagree: tune for longer, and look at their traces for several modes.",
        );
        let fault = format!("The effective sample size is below {least}");
        summary.warn_of(
            |row| row.sd > 0.0 && row.ess_bulk.min(row.ess_tail) < least,
            &fault,
            "Take more draws, or reparameterise.",
        );
        if !summary.rows.is_empty() && summary.rows.iter().all(|row| row.sd == 0.0) {
            summary.warnings.push("No draw differs from any other, so the sampler has not moved.".into());
        }
        Ok(summary)
    }

    #[inline]
    fn warn_of(&mut self, is_faulty: impl Fn(&SummaryRow) -> bool, fault: &str, advice: &str) {
        let names: Vec<_> =
            self.rows.iter().filter(|row| is_faulty(row)).map(|row| row.name.escape_debug().to_string()).collect();
        if !names.is_empty() {
            let more = if names.len() > 3 { format!(" and {} more", names.len() - 3) } else { String::new() };
            self.warnings.push(format!("{fault} for {}{more}. {advice}", names[..names.len().min(3)].join(", ")));
        }
    }
}

impl fmt::Display for Summary {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |row: &SummaryRow| {
            let numbers = [row.mean, row.mcse, row.sd].into_iter().chain(row.quantiles).map(|own| rounded(own, row.sd));
            let checks = [format!("{:.0}", row.ess_bulk), format!("{:.0}", row.ess_tail), format!("{:.2}", row.r_hat)];
            [row.name.clone()].into_iter().chain(numbers).chain(checks).collect()
        };
        let header = ["", "mean", "mcse", "sd", "5%", "50%", "95%", "ess_bulk", "ess_tail", "r_hat"];
        table::write(f, &header, self.rows.iter().map(line).collect())?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\nWarning: {warning}"))
    }
}
