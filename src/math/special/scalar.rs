//! The door from generic code to the iterative functions, which are compiled for two types of number only.

use crate::math::{Dual, Real, Tails};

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
