//! A family of your own: the Gompertz distribution, whose hazard `rate · e^(growth · x)` rises with age.
//!
//! Only the scalar mathematics is written here. Broadcasting, threads, draws, gradients and composition come with it.

use ndprob::custom::{Family, Summary};
use ndprob::math::{Level, Real, Tails, exp_m1, ln, ln_1p};
use ndprob::prelude::*;

#[derive(Clone, Copy)]
struct GompertzAt<R> {
    rate: R,
    growth: R,
}

impl<R: Real> Family<R> for GompertzAt<R> {
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    // Inlining lets a formula run as a vector kernel.
    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        ln(self.rate) + self.growth * x + self.tails(x).log_sf
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        Tails::from_log_sf(-self.rate / self.growth * exp_m1(self.growth * x))
    }

    // Without this, quantiles and draws would come from a search of the tails.
    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        ln_1p(-level.log_sf() * self.growth / self.rate) / self.growth
    }
}

// Moments and the mode are found numerically.
impl Summary for GompertzAt<f64> {}

ndprob::family! {
    /// The Gompertz distribution of a lifetime.
    struct Gompertz;

    /// From the hazard at age 0, and how fast its logarithm grows.
    fn new(rate: Positive, growth: Positive) -> GompertzAt { GompertzAt { rate, growth } }
}

fn check(what: &str, found: f64, known: f64) {
    println!("{what}: {found:.9}");
    assert!((found - known).abs() < 1e-9, "{what} should be {known}");
}

fn main() -> ndprob::Result<()> {
    // A column against a row gives a batch of shape [2, 3].
    let grid = Gompertz::new([[1.0], [2.0]], [1.0, 2.0, 3.0])?;
    assert_eq!(grid.sample(&[1000], &mut ndprob::rng(1))?.shape(), [1000, 2, 3]);
    // With both parameters 1, the mean is the Euler–Gompertz constant.
    check("mean", grid.mean()?[[0, 0]], 0.596_347_362_323_194);

    // One death at age ln 2, and one subject still alive when the study ends at ln 3.
    let ages = [2f64.ln(), 3f64.ln()];
    let study = Censored::new(Gompertz::new(1.0, 1.0)?, 0.0, ages[1])?;
    let gradient = study.log_prob_grad(ages)?;
    check("log-likelihood", gradient.log_prob(), 2f64.ln() - 3.0);
    check("its slope in the rate", gradient.param("base.rate")?.item()?, -2.0);
    Ok(())
}
