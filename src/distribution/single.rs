//! One number at a time.

use super::raw::Raw;
use crate::column::Column;
use crate::law::{Noise, Sampler, SharedLaw};
use crate::math::{Side, exp};
use crate::plan::{Element, Slot};
use crate::{Float, Key, Result};
use rand::Rng;
use std::fmt;
use std::sync::Arc;

/// One distribution of one number, for code that needs one number at a time. It is the result of `single`.
///
/// It owns what it needs, and no call allocates. Its type for a struct's field is, say, `Single<Gamma<'static>>`. Draws come
/// straight from the caller's generator, so they are not those of `sample`. They are the same on every machine if the
/// generator's output is.
///
/// ```
/// use ndprob::prelude::*;
/// use ndprob::rand::RngExt;
///
/// let (service, mut rng) = (Gamma::new(2.5, 2.0)?.single()?, ndprob::rng(1));
/// let time: f64 = rng.sample(&service);
/// assert!((service.icdf(service.cdf(time)) - time).abs() < 1e-12);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub struct Single<D: Raw<T>, T: Float = f64>(pub(super) D::Lone);

/// What a [`Single`] holds. Its numbers are `f64` whatever the float type.
pub trait Lone: Clone + Send + Sync + 'static {
    /// A draw that stays inside the support when it is rounded.
    fn draw<G: Rng + ?Sized>(&self, rng: &mut G) -> f64;

    fn log_prob(&self, x: f64) -> f64;

    fn tail<const UPPER: bool, const LOG: bool>(&self, x: f64) -> f64;

    /// The level is a probability, or its logarithm.
    fn quantile(&self, side: Side, level: f64) -> f64;
}

macro_rules! both_ways {
    ($($side:ident: $tail:ident, $tail_doc:literal, $quantile:ident, $quantile_doc:literal;)+) => {$(
        #[doc = $tail_doc]
        #[inline]
        pub fn $tail(&self, x: T) -> T {
            T::narrow(self.0.tail::<{ Side::$side.upper }, { Side::$side.log }>(x.widen()))
        }

        #[doc = $quantile_doc]
        /// It is NaN if there is no such probability.
        #[inline]
        pub fn $quantile(&self, level: T) -> T {
            let levels = if Side::$side.log { f64::NEG_INFINITY..=0.0 } else { 0.0..=1.0 };
            if levels.contains(&level.widen()) { T::narrow(self.0.quantile(Side::$side, level.widen())) } else { T::nan() }
        }
    )+};
}

impl<D: Raw<T>, T: Float> Single<D, T> {
    /// One draw.
    #[inline]
    pub fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> T {
        T::narrow(self.0.draw(rng))
    }

    /// The log-density, or the log-probability of a discrete value.
    #[inline]
    pub fn log_prob(&self, x: T) -> T {
        T::narrow(self.0.log_prob(x.widen()))
    }

    /// The density, or the probability of a discrete value.
    #[inline]
    pub fn prob(&self, x: T) -> T {
        T::narrow(exp(self.0.log_prob(x.widen())))
    }

    both_ways! {
        CDF: cdf, "P(X ≤ x).", icdf, "The least x with `cdf(x) ≥ level`.";
        SF: sf, "P(X > x).", isf, "The least x with `sf(x) ≤ level`.";
        LOG_CDF: log_cdf, "The logarithm of `cdf`.", icdf_log, "The least x with `log_cdf(x) ≥ level`.";
        LOG_SF: log_sf, "The logarithm of `sf`.", isf_log, "The least x with `log_sf(x) ≤ level`.";
    }
}

impl<D: Raw<T>, T: Float> rand::distr::Distribution<T> for Single<D, T> {
    #[inline]
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> T {
        Self::sample(self, rng)
    }
}

impl<D: Raw<T>, T: Float> Clone for Single<D, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<D: Raw<T>, T: Float> fmt::Debug for Single<D, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(std::any::type_name::<Self>()).finish_non_exhaustive()
    }
}

/// The [`Lone`] of any law.
#[derive(Clone)]
pub struct AnyLone<T> {
    law: SharedLaw<T>,
    element: Arc<Element>,
    sampler: Sampler,
}

impl<T: Float> AnyLone<T> {
    pub(super) fn new(law: SharedLaw<T>, slots: &[Slot<'_, T>]) -> Result<Self> {
        let element = Arc::new(Element::new(slots)?);
        Ok(Self { sampler: element.with(|slots| sampler(&law, slots))?, law, element })
    }

    fn at(&self, argument: f64, step: impl for<'t> FnOnce(&[Column<'t>], Column<'t>) -> Result<Column<'t>>) -> f64 {
        self.element.with(|slots| step(slots, slots[0].constant(argument)).map_or(f64::NAN, |result| result.at(0)))
    }
}

/// The law's own way to one number at a time, or else its draw for a tile of one. The slots have one row.
pub(crate) fn sampler<T: Float>(law: &SharedLaw<T>, slots: &[Column<'_>]) -> Result<Sampler> {
    if let Some(own) = law.sampler(slots)? {
        return Ok(own);
    }
    let (law, element) = (law.clone(), Element::of_columns(slots));
    let draw = move |key| element.with(|slots| law.draw(slots, Noise::new(slots[0].tape(), key, 1)).map(|x| x.at(0)));
    // rand's `sample` cannot fail, so any failure must show now.
    draw(Key::new(0))?;
    Ok(Arc::new(move |rng| draw(Key::from_rng(rng)).unwrap_or(f64::NAN)))
}

impl<T: Float> Lone for AnyLone<T> {
    #[inline]
    fn draw<G: Rng + ?Sized>(&self, mut rng: &mut G) -> f64 {
        (self.sampler)(&mut rng)
    }

    fn log_prob(&self, x: f64) -> f64 {
        self.at(x, |slots, x| self.law.log_prob(slots, x))
    }

    fn tail<const UPPER: bool, const LOG: bool>(&self, x: f64) -> f64 {
        self.at(x, |slots, x| self.law.tail(slots, Side { upper: UPPER, log: LOG }, x))
    }

    fn quantile(&self, side: Side, level: f64) -> f64 {
        self.at(level, |slots, level| self.law.quantile(slots, side, level))
    }
}
