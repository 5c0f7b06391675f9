//! Polynomials and ratios of polynomials.

use super::Real;
use crate::simd::unrolled;

/// Coefficients from the constant term up, at each precision.
pub(super) struct Polynomial<const DOUBLE: usize, const SINGLE: usize> {
    pub double: [f64; DOUBLE],
    pub single: [f64; SINGLE],
}

impl<const DOUBLE: usize, const SINGLE: usize> Polynomial<DOUBLE, SINGLE> {
    /// `factor · p(factor · x)`, which is exact for a power of two.
    pub const fn with_shrinking_terms(mut self, factor: f64) -> Self {
        let (mut power, mut scale) = (0, factor);
        while power < DOUBLE {
            self.double[power] *= scale;
            if power < SINGLE {
                self.single[power] *= scale;
            }
            (power, scale) = (power + 1, scale * factor);
        }
        self
    }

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

    /// The numerator and the denominator, for a caller that can share the division.
    #[inline(always)]
    pub fn parts<R: Real>(&self, x: R) -> (R, R) {
        (self.0.at(x), self.1.at(x))
    }
}

/// The polynomial with at least two `coefficients`, from the constant term up.
#[inline(always)]
pub(crate) fn polynomial<R: Real, const N: usize>(x: R, coefficients: &[f64; N]) -> R {
    if const { R::DUAL && R::LANE } {
        // Two plain polynomials are less work than one of dual numbers, whose loop may be too long to unroll.
        let mut derivative = [0.0; N];
        unrolled!(long power < N, {
            if let Some(lower) = power.checked_sub(1) {
                derivative[lower] = coefficients[power] * power as f64;
            }
        });
        return x.chain(evaluate(x.plain(), coefficients), evaluate(x.plain(), &derivative));
    }
    evaluate(x, coefficients)
}

#[inline(always)]
fn evaluate<R: Real, const N: usize>(x: R, coefficients: &[f64; N]) -> R {
    // Horner's rule on interleaved sets of terms, since several short chains overlap in the pipeline.
    let square = x * x;
    if const { N < 12 } {
        let [even, odd] = chains(square, coefficients);
        odd.times_plus(x, even)
    } else {
        let [first, second, third, fourth] = chains(square * square, coefficients);
        fourth.times_plus(x, third).times_plus(square, second.times_plus(x, first))
    }
}

/// For each remainder modulo `WAYS`, the polynomial in `step` of the coefficients with that remainder.
#[inline(always)]
fn chains<R: Real, const N: usize, const WAYS: usize>(step: R, coefficients: &[f64; N]) -> [R; WAYS] {
    let mut chains = [step; WAYS];
    unrolled!(long done < N, {
        let power = N - 1 - done;
        let (chain, coefficient) = (&mut chains[power % WAYS], R::of(coefficients[power]));
        *chain = if power + WAYS >= N { coefficient } else { chain.times_plus(step, coefficient) };
    });
    chains
}
