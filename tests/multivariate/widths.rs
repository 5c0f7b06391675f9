//! Kernels whose vectors span events agree with the textbook formulas, at any number of categories.

use ndprob::Distribution;
use ndprob::ndarray::{ArrayD, ArrayView1, Axis};
use ndprob::prelude::*;
use statrs::function::gamma::ln_gamma;

const WIDTHS: [usize; 9] = [2, 3, 4, 7, 8, 9, 33, 255, 600];
const EVENTS: usize = 131;

type Row<'r> = ArrayView1<'r, f64>;

fn weights(width: usize) -> ndprob::Result<ArrayD<f64>> {
    Uniform::new(0.3, 6.0)?.sample_keyed(&[EVENTS, width], Key::new(width as u64))
}

/// Checks each event's log-density against `formula` of its weights and value, and the total that a gradient gives.
fn check(d: impl Distribution<f64>, weights: &ArrayD<f64>, formula: impl Fn(Row, Row) -> f64) -> ndprob::Result<()> {
    let x = d.sample_keyed(&[], Key::new(1))?;
    let (found, total) = (d.log_prob(&x)?, d.log_prob_grad(&x)?.total());
    let x = if x.ndim() == 1 { x.insert_axis(Axis(1)) } else { x };
    for (event, ((found, weights), x)) in found.iter().zip(weights.rows()).zip(x.rows()).enumerate() {
        let (width, expected) = (weights.len(), formula(weights, x));
        assert!(
            (found - expected).abs() < 1e-11 * width as f64,
            "event {event} of width {width}: {found}, not {expected}"
        );
    }
    assert!((total / found.sum() - 1.0).abs() < 1e-12, "{total}, not {}", found.sum());
    Ok(())
}

fn sum(a: Row, x: Row, term: impl Fn(f64, f64) -> f64) -> f64 {
    a.iter().zip(x).map(|(&a, &x)| term(a, x)).sum()
}

#[test]
fn shares_and_counts_match_their_formulas() -> ndprob::Result<()> {
    for width in WIDTHS {
        let a = weights(width)?;
        check(Dirichlet::new(&a)?, &a, |a, x| ln_gamma(a.sum()) + sum(a, x, |a, x| (a - 1.0) * x.ln() - ln_gamma(a)))?;
        check(Multinomial::new(40, &a)?, &a, |a, x| {
            ln_gamma(41.0) - 40.0 * a.sum().ln() + sum(a, x, |a, x| x * a.ln() - ln_gamma(x + 1.0))
        })?;
        check(DirichletMultinomial::new(40, &a)?, &a, |a, x| {
            let terms = sum(a, x, |a, x| ln_gamma(x + a) - ln_gamma(a) - ln_gamma(x + 1.0));
            ln_gamma(41.0) + ln_gamma(a.sum()) - ln_gamma(a.sum() + 40.0) + terms
        })?;
    }
    Ok(())
}

#[test]
fn categories_match_their_formulas_when_weights_tie() -> ndprob::Result<()> {
    for width in WIDTHS {
        let a = weights(width)?.ceil();
        check(Categorical::new(&a)?, &a, |a, x| (a[x[0] as usize] / a.sum()).ln())?;
        check(Categorical::from_logits(&a)?, &a, |a, x| a[x[0] as usize] - a.exp().sum().ln())?;
    }
    Ok(())
}
