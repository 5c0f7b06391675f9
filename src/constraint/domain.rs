//! The values that a parameter may take.

use crate::engine::{Operand, Vigil, check_each};
use crate::{ErrorKind, Float, Result, simd};

/// The values that a parameter may take, for [`family!`](crate::family!). None includes NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Domain {
    /// Finite numbers.
    Finite,
    /// Finite numbers above 0.
    Positive,
    /// Finite numbers from 0 up.
    NonNegative,
    /// From 0 to 1, both included.
    Probability,
    /// Any number, and both infinities: a logit.
    Extended,
    /// Finite numbers and −∞: the logarithm of a rate or a weight.
    Logarithm,
    /// Whole numbers from 0 up. Such a parameter has no gradient.
    Count,
    /// Whole numbers. Such a parameter has no gradient.
    Integer,
    /// From 1e-9 to 1e15: a shape whose products with others must not overflow.
    Moderate,
}

impl Domain {
    #[inline(always)]
    pub(crate) const fn is_whole(self) -> bool {
        matches!(self, Self::Count | Self::Integer)
    }

    /// Turns −0 into 0 where 0 is the least value, so that no formula meets a negative sign there.
    #[doc(hidden)]
    #[inline(always)]
    pub fn without_negative_zero<R: crate::math::Real>(self, value: R) -> R {
        if matches!(self, Self::NonNegative | Self::Probability | Self::Count) { value + 0.0 } else { value }
    }

    /// The least and greatest values, and the rule in words.
    #[inline(always)]
    fn limits<T: Float>(self) -> (T, T, &'static str) {
        let (zero, huge) = (T::zero(), T::max_value());
        match self {
            Self::Finite => (-huge, huge, "finite"),
            Self::Positive => (zero.successor(), huge, "positive and finite"),
            Self::NonNegative => (zero, huge, "finite and not negative"),
            Self::Probability => (zero, T::one(), "between 0 and 1"),
            Self::Extended => (T::neg_infinity(), T::infinity(), "a number"),
            Self::Logarithm => (T::neg_infinity(), huge, "finite or -inf"),
            Self::Count => (zero, huge, "a whole number that is not negative"),
            Self::Integer => (-huge, huge, "a whole number"),
            Self::Moderate => (T::narrow(1e-9), T::narrow(1e15), "from 1e-9 to 1e15"),
        }
    }

    #[inline(always)]
    pub(crate) fn contains<T: Float>(self, value: T) -> bool {
        let (low, high, _) = self.limits();
        (value >= low) & (value <= high) && (!self.is_whole() || value.floor() == value)
    }

    /// The rule in words.
    pub(crate) fn rule(self) -> &'static str {
        self.limits::<f64>().2
    }

    #[inline(always)]
    pub(crate) fn contains_all<T: Float>(self, values: &[T]) -> bool {
        #[inline(never)]
        fn on_vectors<T: Float>(domain: Domain, values: &[T]) -> bool {
            let (low, high, _) = domain.limits();
            simd::all(values, move |value| (value >= low) & (value <= high))
                && (!domain.is_whole() || simd::all(values, |value| value.floor() == value))
        }
        if values.len() > 16 {
            return on_vectors(self, values);
        }
        values.iter().fold(true, |all, &value| all & self.contains(value))
    }

    /// Checks every element of the parameter `names.1` of the family `names.0`.
    #[inline(always)]
    pub(crate) fn check<T: Float>(self, names: (&'static str, &'static str), operand: &Operand<'_, T>) -> Result<()> {
        let is_valid = operand.input().as_slice().is_some_and(|values| self.contains_all(values));
        if is_valid { Ok(()) } else { self.scan(names, operand) }
    }

    fn scan<T: Float>(self, names: (&'static str, &'static str), operand: &Operand<'_, T>) -> Result<()> {
        let (low, high, rule) = self.limits();
        let kind = ErrorKind::InvalidParameter;
        if let Some(recorded) = operand.recorded() {
            let vigil = Vigil::Within([low, high].map(T::widen));
            return recorded.defer(&[operand], vigil, Box::new(move |own| self.scan(names, own[0])));
        }
        if self.is_whole() {
            check_each(kind, names, operand, rule, move |value| {
                (value >= low) & (value <= high) & (value.floor() == value)
            })
        } else {
            check_each(kind, names, operand, rule, move |value| (value >= low) & (value <= high))
        }
    }
}
