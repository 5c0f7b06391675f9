//! Two families, a transform and a divergence of your own.
//!
//! Only the mathematics is written here. Broadcasting, threads, draws, gradients and composition come with it.

use ndprob::custom::{Column, Curve, Domain, EventFamily, Family, Noise, Summary, Support, register_kl};
use ndprob::math::{Level, Real, Tails, digamma, exp, exp_m1, ln, ln_1p, ln_gamma};
use ndprob::prelude::*;
use ndprob::{IntoOperand, Result, formula};

/// The Gompertz distribution, whose hazard `rate · e^(growth · x)` rises with age.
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

ndprob::event_family! {
    struct InvertedDirichletAt<'t> { shapes: Column<'t>, last: Column<'t> }

    /// The ratios of several gamma variables to one more.
    struct InvertedDirichlet;
}

impl<'a> InvertedDirichlet<'a> {
    fn new(shapes: impl IntoOperand<'a, f64>, last: impl IntoOperand<'a, f64>) -> Result<Self> {
        Self::declare(|own| {
            let dim = own.vector("shapes", shapes, Domain::Positive)?;
            own.number("last", last, Domain::Positive)?;
            own.event(&[dim])
        })
    }
}

// A column holds a number or a vector for each event. Inside `formula!`, each name is one number of it.
impl<'t> EventFamily<'t> for InvertedDirichletAt<'t> {
    const SUPPORT: Support = Support::Positive;
    const REPARAMETERIZED: bool = true;

    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let Self { shapes, last } = self;
        let each = formula!([shapes, x] => (shapes - 1.0) * ln(x) - ln_gamma(shapes));
        each.sum()
            + formula!([total = shapes.sum() + last, last, sum = x.sum()] => ln_gamma(total) - ln_gamma(last) - total * ln_1p(sum))
    }

    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        noise.gamma(self.shapes) / noise.gamma(self.last)
    }
}

/// Its divergence is that of the Dirichlet distributions with the same shapes.
fn add_divergence() {
    register_kl::<InvertedDirichlet, InvertedDirichlet>(|p, q| {
        let (a, b) = (
            Column::concatenate(&[p.get("shapes")?, p.get("last")?]),
            Column::concatenate(&[q.get("shapes")?, q.get("last")?]),
        );
        let term = |a, b| formula!([a, b] => ln_gamma(b) - ln_gamma(a) + (a - b) * digamma(a));
        Some(term(a, b).sum() - term(a.sum(), b.sum()))
    });
}

/// The cumulative hazard of a Gompertz distribution whose rate is its growth.
struct Ageing;

impl Curve<1> for Ageing {
    const NAME: &str = "Ageing";
    const PARAMETERS: [(&str, Domain); 1] = [("growth", Domain::Positive)];

    #[inline(always)]
    fn forward<R: Real>(age: R, [growth]: [R; 1]) -> R {
        exp_m1(growth * age)
    }

    #[inline(always)]
    fn inverse<R: Real>(hazard: R, [growth]: [R; 1]) -> R {
        ln_1p(hazard) / growth
    }

    #[inline(always)]
    fn log_slope<R: Real>(age: R, [growth]: [R; 1]) -> R {
        ln(growth) + growth * age
    }
}

fn check(what: &str, found: f64, known: f64) {
    println!("{what}: {found:.9}");
    assert!((found - known).abs() < 1e-9, "{what} should be {known}");
}

pub(crate) fn main() -> Result<()> {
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

    // Any lifetime's cumulative hazard is a standard exponential variable.
    let hazard = Transformed::new(Gompertz::new(0.5, 0.5)?, Transform::from_curve(Ageing, (0.5,))?)?;
    check("chance of a hazard above 3", hazard.sf(3.0)?.item()?, exp(-3.0));

    let (p, q) = (InvertedDirichlet::new([1.0, 1.0], 1.0)?, InvertedDirichlet::new([2.0, 1.0], 1.0)?);
    assert_eq!(p.rsample(&[100], &mut ndprob::rng(1))?.grad(1.0)?.param("shapes")?.shape(), [2]);
    check("density of two ratios", p.prob([1.0, 2.0])?.item()?, 2.0 / 64.0);
    add_divergence();
    check("divergence", kl_divergence(&p, &q)?.item()?, 1.5 - ln(3.0));
    Ok(())
}
