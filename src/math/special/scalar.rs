//! The door from generic code to the iterative functions, which are compiled for two types of number only.

use crate::math::{Dual, Real, Tails, exp};

/// The one dual number that iterative functions are compiled for.
pub(crate) type Sloped = Dual<f64, 3>;

/// Tails that depend on up to three `inputs`: from `plain`, or from `sloped` and the chain rule if `R` is dual.
#[inline(always)]
pub(crate) fn through_scalar<R: Real, const N: usize>(
    inputs: [R; N],
    plain: impl FnOnce([f64; N]) -> Tails<f64>,
    sloped: impl FnOnce([Sloped; N]) -> Tails<Sloped>,
) -> Tails<R> {
    if !R::DUAL {
        return plain(inputs.map(R::get)).map(R::of);
    }
    sloped(std::array::from_fn(|i| Sloped::variable(inputs[i].get(), i))).map(|form| {
        let parts = inputs.iter().zip(form.slopes);
        parts.fold(R::of(form.value), |sum, (input, slope)| sum + input.chain(Real::of(0.0), Real::of(slope)))
    })
}

/// Tails whose shapes have no slopes, from their plain values and the log-density of `point`. It is nothing far in a tail,
/// where the ratio of those two would lose digits.
#[inline(always)]
pub(super) fn through_density<R: Real>(
    point: R,
    log_density: f64,
    plain: impl FnOnce() -> Tails<f64>,
) -> Option<Tails<R>> {
    let Tails { cdf, sf, log_cdf, log_sf } = (log_density.abs() < 40.0).then(plain)?;
    let sloped = |value: f64, slope: f64| point.chain(Real::of(value), Real::of(slope));
    let density = exp(log_density);
    Some(Tails {
        cdf: sloped(cdf, density),
        sf: sloped(sf, -density),
        log_cdf: sloped(log_cdf, density / cdf),
        log_sf: sloped(log_sf, -density / sf),
    })
}

/// One number from iterative code, which even a vector lane may call. `plain` and `sloped` are the same generic function.
#[inline(always)]
pub(crate) fn in_scalar_code<R: Real, const N: usize>(
    inputs: [R; N],
    plain: fn([f64; N]) -> f64,
    sloped: fn([Dual<f64, N>; N]) -> Dual<f64, N>,
) -> R {
    if const { !R::DUAL } {
        return R::of(plain(inputs.map(R::get)));
    }
    let own = sloped(std::array::from_fn(|i| Dual::variable(inputs[i].get(), i)));
    inputs
        .iter()
        .zip(own.slopes)
        .fold(R::of(own.value), |sum, (input, slope)| sum + input.chain(Real::of(0.0), Real::of(slope)))
}
