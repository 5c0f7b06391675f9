//! The Dirichlet distribution.

use crate::column::Column;
use crate::constraint::{Domain, simplex_tolerance};
use crate::distribution::questions::{Answer, Drawing, at_values, from_noise};
use crate::engine::{IntoOperand, Operand};
use crate::family::parts::shares::{likeliest, spread_of_shares};
use crate::kernel::{Declaration, Derived, EventFamily, Layout, Support};
use crate::law::{Noise, Statistic, Work};
use crate::math::special::ln_minus_digamma;
use crate::math::{
    Real, abs, clamp, deviance, exp, gamma_peak, is_nan, is_normal, ln, ln_ratio, nan_unless, recip, weighted,
};
use crate::{Float, Gradient, Key, Result, formula};
use ndarray::ArrayD;
use rand::Rng;

crate::event_family! {
    struct DirichletAt<'t> {
        concentration: Column<'t>,
        /// The log-density of the logarithms of the shares, at the mean.
        log_peak: Derived<'t>,
    }

    /// The Dirichlet distribution, with density Γ(Σ a) Π x_j^(a_j − 1) / Γ(a_j) on the simplex, where a is `concentration`.
    ///
    /// It matches `scipy.stats.dirichlet(concentration)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = Dirichlet::new([1.0, 1.0, 2.0])?;
    /// assert_eq!(d.mean()?.as_slice(), Some(&[0.25, 0.25, 0.5][..]));
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Dirichlet;
}

impl<'a, T: Float> Dirichlet<'a, T> {
    /// From the concentrations, which lie along the last axis.
    pub fn new(concentration: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            declare_concentrations(own, concentration)?;
            own.derive("log_peak", 1, &["concentration"], |[a, ..]| {
                let peak = |a| formula!([a] => gamma_peak(a));
                peak(a).sum() - peak(a.sum())
            })
        })
    }

    /// The logarithms of what `sample` draws. They stay accurate at tiny concentrations, where draws underflow.
    pub fn sample_log(&self, shape: &[usize], rng: &mut (impl Rng + ?Sized)) -> Result<ArrayD<T>> {
        self.sample_log_keyed(shape, Key::from_rng(rng))
    }

    /// [`sample_log`](Self::sample_log) from a key.
    pub fn sample_log_keyed(&self, shape: &[usize], key: Key) -> Result<ArrayD<T>> {
        let drawing: &Drawing<'_> = &|tile, mut noise| {
            Ok(formula!(T: [; log = noise.log_gamma(tile.slots[0]).log_softmax()] => clamp(log, -R::HUGE, 0.0)))
        };
        from_noise(&self.0, (shape, key), drawing, |call| call.array())
    }

    /// `log_prob` at the shares that have these logarithms, such as [`sample_log`](Self::sample_log) draws. It stays right
    /// where the shares would underflow.
    pub fn log_prob_from_logs<'x>(&self, logs: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        self.at_logs(&logs.into_operand()?, |call| call.array())
    }

    /// The gradient of the sum of that, in the logarithms and in the concentrations.
    pub fn log_prob_from_logs_grad<'x>(&self, logs: impl IntoOperand<'x, T>) -> Result<Gradient<T>> {
        self.at_logs(&logs.into_operand()?, |call| call.gradient(None, 1))
    }

    fn at_logs<R>(&self, logs: &Operand<'_, T>, answer: impl Answer<T, R>) -> Result<R> {
        let layout = Layout::of(&*self.0.law).expect("it is an event family");
        let effort = (self.0.law.effort(Work::Density), Some(f64::NEG_INFINITY));
        at_values(
            &self.0,
            &[logs],
            effort,
            &|tile| Ok(layout.read::<DirichletAt<'_>>(tile.slots).at_logs(tile.arguments[0])),
            answer,
        )
    }
}

/// Adds the concentrations, whose sum must be finite too, and makes the event a vector like them.
pub(super) fn declare_concentrations<'a, T: Float>(
    own: &mut Declaration<'a, T>,
    concentration: impl IntoOperand<'a, T>,
) -> Result<()> {
    let count = own.vector("concentration", concentration, Domain::Positive)?;
    own.require("concentration", "has a sum that overflows", |a| a.iter().sum::<f64>() < f64::MAX / 2.0)?;
    own.cost = 20;
    own.event(&[count])
}

/// One share's term of the log-density, in a form that does not cancel at large concentrations.
#[inline(always)]
fn share_term<R: Real>(a: R, total: R, x: R) -> R {
    // The form assumes that the shares sum to 1, which a slope in one of them must not.
    let (share, slope) = (R::constant(x.plain()), x.chain(Real::of(0.0), weighted(a - 1.0, recip(x)).plain()));
    let mean = total * share;
    if R::LANE || is_normal(mean) {
        nan_unless(is_normal(mean), slope - deviance(a, mean) - ln(share))
    } else {
        slope + weighted(a - 1.0, ln(share)) + a * ln_ratio(total, a) + a - mean
    }
}

impl<'t> DirichletAt<'t> {
    #[inline]
    fn at_logs(self, logs: Column<'t>) -> Column<'t> {
        let a = self.concentration;
        let terms = formula!(scalar [a, total = a.sum(), logs] => match logs.get() {
            -600.0.. => share_term(a, total, exp(logs)),
            _ => weighted(a - 1.0, logs) + a * ln_ratio(total, a) + a,
        });
        let tolerance = logs.constant(simplex_tolerance(logs.tape().is_single(), a.width()));
        formula!(scalar [log = terms.sum().or_impossible() + self.log_peak.get(); total = Column::log_total(&[logs]), tolerance] => {
            if abs(total) <= tolerance { log } else if is_nan(total) { total } else { R::of(f64::NEG_INFINITY) }
        })
    }
}

impl<'t> EventFamily<'t> for DirichletAt<'t> {
    const SUPPORT: Support = Support::Simplex;
    const REPARAMETERIZED: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let a = self.concentration;
        formula!([a, total = a.sum(), x] => share_term(a, total, x)).sum().or_impossible() + self.log_peak.get()
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        noise.dirichlet(self.concentration)
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let (a, total) = (self.concentration, self.concentration.sum());
        match statistic {
            Statistic::Mean => Some(a / total),
            Statistic::Mode => Some(Column::from_events([a], a.width(), |[a], mode| write_mode(a, mode))),
            Statistic::Entropy => {
                let terms = formula!([a, total] => (a - 1.0) * ln_minus_digamma(a) + ln_ratio(a, total));
                let whole = formula!(scalar [total; count = a.constant(a.width() as f64)] => (total - count) * ln_minus_digamma(total));
                Some(terms.sum() - whole - self.log_peak.get())
            }
            _ => spread_of_shares(statistic, a, [a.constant(f64::INFINITY), total]),
        }
    }
}

/// If no concentration exceeds 1, the greatest takes everything.
#[inline]
fn write_mode(a: &[f64], mode: &mut [f64]) {
    match a.iter().map(|a| (a - 1.0).max(0.0)).sum::<f64>() {
        0.0 => mode[likeliest(a)] = 1.0,
        excess => mode.iter_mut().zip(a).for_each(|(mode, a)| *mode = (a - 1.0).max(0.0) / excess),
    }
}
