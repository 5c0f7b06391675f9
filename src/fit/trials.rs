//! The chances of some trials, from how often each number of them succeeded.

use crate::math::{ln, sigmoid};
use crate::{Distribution, PoissonBinomial, Result};

/// The chances that make these `shares` of the counts likeliest, in rising order, and whether the search settled.
///
/// It takes expectation-maximisation steps, and leaps along them as SQUAREM does (Varadhan and Roland, 2008).
#[inline]
pub(super) fn likeliest_chances(shares: &[f64], start: Option<&[f64]>) -> Result<(Vec<f64>, bool)> {
    let trials = shares.len() - 1;
    let (counts, weights): (Vec<f64>, Vec<f64>) =
        (0..).map(f64::from).zip(shares).filter(|(_, share)| **share > 0.0).unzip();
    // The mean log-probability, and the share of each trial's outcomes that are then expected to be successes.
    let step = |probs: &[f64]| -> Result<(f64, Vec<f64>)> {
        let gradient = PoissonBinomial::new(probs)?.log_prob_grad_weighted(&counts, &weights)?;
        let moved = probs.iter().zip(gradient.vector("probs")?).map(|(p, slope)| p + p * (1.0 - p) * slope);
        Ok((gradient.total(), moved.map(|p| if p > 0.0 { p.min(1.0) } else { 0.0 }).collect()))
    };
    // Equal chances stay equal, and 0 and 1 stay as they are. So unless the start has none of those, spread ones replace it.
    let mean = (counts.iter().zip(&weights).map(|(count, share)| count * share).sum::<f64>() / trials as f64).min(1.0);
    let spread = |i: usize| sigmoid(ln(mean) - ln(1.0 - mean) + (2 * i + 1) as f64 / trials as f64 - 1.0);
    let can_move = |own: &&[f64]| own.iter().enumerate().all(|(i, p)| 0.0 < *p && *p < 1.0 && !own[..i].contains(p));
    let mut probs = start.filter(can_move).map_or_else(|| (0..trials).map(spread).collect(), Vec::from);
    let (mut last, mut is_settled) = (f64::NEG_INFINITY, false);
    // A step's time grows as the square of the trials.
    for _ in 0..(200_000_000 / (trials * trials)).min(5000) {
        let (height, once) = step(&probs)?;
        is_settled = height - last <= 1e-15 * (1.0 - height);
        if is_settled || height == f64::NEG_INFINITY {
            break;
        }
        let (after, twice) = step(&once)?;
        let changes = || (0..trials).map(|i| (probs[i], once[i] - probs[i], twice[i] - 2.0 * once[i] + probs[i]));
        let (speed, bend) =
            changes().fold((0.0, 0.0), |(a, b), (_, first, second)| (a + first * first, b + second * second));
        let (mut length, mut next) = ((speed / bend).sqrt().min(1e6), None);
        while length > 1.5 && next.is_none() {
            let leap: Vec<_> =
                changes().map(|(p, first, second)| p + length * (2.0 * first + length * second)).collect();
            // A chance that reached 0 or 1 could never leave it.
            if leap.iter().zip(&twice).all(|(&p, &own)| p == own || (0.0 < p && p < 1.0)) {
                next = Some(step(&leap)?).filter(|(height, _)| *height >= after).map(|(_, own)| own);
            }
            length /= 4.0;
        }
        (last, probs) = (height, next.unwrap_or(twice));
    }
    probs.sort_by(f64::total_cmp);
    Ok((probs, is_settled))
}
