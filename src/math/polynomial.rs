//! Polynomials and ratios of polynomials.

use super::Real;

/// Coefficients from the constant term up, at each precision.
pub(super) struct Polynomial<const DOUBLE: usize, const SINGLE: usize> {
    pub double: [f64; DOUBLE],
    pub single: [f64; SINGLE],
}

impl<const DOUBLE: usize, const SINGLE: usize> Polynomial<DOUBLE, SINGLE> {
    #[inline(always)]
    pub fn at<R: Real>(&self, x: R) -> R {
        if R::SINGLE { polynomial(x, &self.single) } else { polynomial(x, &self.double) }
    }
}

/// A numerator and a denominator.
pub(super) struct Rational<const A: usize, const B: usize, const C: usize, const D: usize>(
    pub Polynomial<A, B>,
    pub Polynomial<C, D>,
);

impl<const A: usize, const B: usize, const C: usize, const D: usize> Rational<A, B, C, D> {
    #[inline(always)]
    pub fn at<R: Real>(&self, x: R) -> R {
        self.0.at(x) / self.1.at(x)
    }
}

/// The polynomial with at least two `coefficients`, from the constant term up.
#[inline(always)]
pub(crate) fn polynomial<R: Real, const N: usize>(x: R, coefficients: &[f64; N]) -> R {
    // Horner's rule on the even and the odd terms apart: two chains of half the length overlap in the pipeline.
    let square = x * x;
    let mut chains = [R::of(coefficients[(N - 1) & !1]), R::of(coefficients[(N - 2) | 1])];
    let mut power = N - 2;
    while power > 0 {
        power -= 1;
        chains[power & 1] = chains[power & 1].times_plus(square, R::of(coefficients[power]));
    }
    chains[1].times_plus(x, chains[0])
}
