//! The element types, their arithmetic and the conversions among them.

use crate::Float;
use ndarray::{ArrayView2, ArrayViewMut2, Axis, linalg};
use std::fmt::Debug;

/// `bool`, an integer of up to 64 bits, `f32` or `f64`. It is sealed.
pub trait Element: Copy + Default + PartialOrd + Debug + Send + Sync + 'static + Convert {}

/// An integer of up to 64 bits, `f32` or `f64`. It is sealed.
///
/// Integers behave as in NumPy: they wrap on overflow, division rounds down, and division by zero gives 0.
pub trait Number: Element + Arithmetic {
    /// The type of sums and products. As in NumPy, narrow integers widen to 64 bits; other types stay as they are.
    type Sum: Number;

    /// Rounds a running total.
    #[doc(hidden)]
    fn to_sum(total: Self::Total) -> Self::Sum;
}

/// Any element's value, exactly.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Whole(i128),
    Real(f64),
}

impl Value {
    /// The nearest `f64`.
    #[inline(always)]
    pub(super) fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    /// `self − other`, rounded once.
    pub(super) fn beyond(self, other: Self) -> f64 {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => (a - b) as f64,
            _ => self.real() - other.real(),
        }
    }

    /// Whether the two are the same number, or both NaN.
    #[inline(always)]
    pub(super) fn is_same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a == b,
            (Self::Real(a), Self::Real(b)) => a == b || (a.is_nan() && b.is_nan()),
            (Self::Whole(whole), Self::Real(real)) | (Self::Real(real), Self::Whole(whole)) => {
                whole as f64 == real && real as i128 == whole
            }
        }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Real(real) => write!(f, "{real:?}"),
        }
    }
}

/// The private half of [`Element`].
pub trait Convert: Sized {
    /// The type's name, for messages.
    const TYPE: &'static str;

    /// The least and the greatest value.
    fn bounds() -> [Self; 2];

    /// The exact value.
    fn value(self) -> Value;

    /// NumPy's conversion, or `None` for a value outside the type's range.
    fn from_value(value: Value) -> Option<Self>;

    /// The conversion, or `None` if it would change the value.
    #[inline(always)]
    fn from_exact(value: Value) -> Option<Self>
    where
        Self: Copy,
    {
        Self::from_value(value).filter(|converted| converted.value().is_same(value))
    }

    /// Whether this is NaN.
    #[inline(always)]
    fn is_unordered(&self) -> bool {
        false
    }
}

/// The private half of [`Number`].
pub trait Arithmetic: Copy {
    /// What sums and products are kept in: `f64` for floats.
    type Total: Number;
    /// Whether this is an integer type.
    const WHOLE: bool;

    fn nought() -> Self;
    fn unit() -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
    /// An integer exponent must not be negative.
    fn raised(self, exponent: Self) -> Self;
    fn negated(self) -> Self;
    fn magnitude(self) -> Self;
    fn to_total(self) -> Self::Total;
    fn from_total(total: Self::Total) -> Self;

    /// `c = beta·c + alpha·a·b` by a tuned routine, if the type has one. Returns whether it does.
    fn tuned_product(_: [Self; 2], _: [ArrayView2<'_, Self>; 2], _: &mut ArrayViewMut2<'_, Self>) -> bool {
        false
    }
}

// One blanket impl serves both floats, so that a literal's type can stay open.
impl<T: Float> Element for T {}

impl<T: Float> Number for T {
    type Sum = T;

    #[inline(always)]
    fn to_sum(total: f64) -> T {
        T::narrow(total)
    }
}

impl<T: Float> Convert for T {
    const TYPE: &'static str = T::NAME;

    fn bounds() -> [T; 2] {
        [T::neg_infinity(), T::infinity()]
    }

    #[inline(always)]
    fn value(self) -> Value {
        Value::Real(self.widen())
    }

    #[inline(always)]
    fn from_value(value: Value) -> Option<Self> {
        match value {
            // Going through f64 would round twice.
            Value::Whole(whole) if T::SINGLE => Some(T::narrow((whole as f32).into())),
            _ => Some(T::narrow(value.real())).filter(|near| near.is_finite() || !value.real().is_finite()),
        }
    }

    #[inline(always)]
    fn is_unordered(&self) -> bool {
        self.is_nan()
    }
}

/// Defines methods that are each one inlined expression.
macro_rules! inline {
    ($(fn $name:ident $arguments:tt -> $result:ty = $body:expr;)+) => {$(
        #[inline(always)]
        fn $name $arguments -> $result {
            $body
        }
    )+};
}

impl<T: Float> Arithmetic for T {
    type Total = f64;
    const WHOLE: bool = false;

    inline! {
        fn nought() -> Self = T::zero();
        fn unit() -> Self = T::one();
        fn plus(self, other: Self) -> Self = self + other;
        fn minus(self, other: Self) -> Self = self - other;
        fn times(self, other: Self) -> Self = self * other;
        fn over(self, other: Self) -> Self = self / other;
        // The standard library's `powf` is the system's, whose last bit differs between machines.
        fn raised(self, exponent: Self) -> Self =
            if exponent == T::narrow(2.0) { self * self } else { T::narrow(libm::pow(self.widen(), exponent.widen())) };
        fn negated(self) -> Self = -self;
        fn magnitude(self) -> Self = self.abs();
        fn to_total(self) -> f64 = self.widen();
        fn from_total(total: f64) -> Self = T::narrow(total);
    }

    fn tuned_product([alpha, beta]: [T; 2], [a, b]: [ArrayView2<'_, T>; 2], c: &mut ArrayViewMut2<'_, T>) -> bool {
        // The matrix routine pads a single row or column to a whole block.
        match c.dim() {
            (_, 1) => linalg::general_mat_vec_mul(alpha, &a, &b.index_axis(Axis(1), 0), beta, &mut c.column_mut(0)),
            (1, _) => linalg::general_mat_vec_mul(alpha, &b.t(), &a.index_axis(Axis(0), 0), beta, &mut c.row_mut(0)),
            _ => linalg::general_mat_mul(alpha, &a, &b, beta, c),
        }
        true
    }
}

impl Element for bool {}

impl Convert for bool {
    const TYPE: &'static str = "bool";

    inline! {
        fn bounds() -> [bool; 2] = [false, true];
        fn value(self) -> Value = Value::Whole(self.into());
        fn from_value(value: Value) -> Option<Self> = Some(value.real() != 0.0);
    }
}

macro_rules! integers {
    ($($integer:ident => $sum:ident),+) => {$(
        impl Element for $integer {}

        impl Number for $integer {
            type Sum = $sum;

            #[inline(always)]
            fn to_sum(total: $sum) -> $sum {
                total
            }
        }

        impl Convert for $integer {
            const TYPE: &'static str = stringify!($integer);

            fn bounds() -> [Self; 2] {
                [Self::MIN, Self::MAX]
            }

            #[inline(always)]
            fn value(self) -> Value {
                Value::Whole(self as i128)
            }

            #[inline(always)]
            fn from_value(value: Value) -> Option<Self> {
                match value {
                    Value::Whole(whole) => whole.try_into().ok(),
                    Value::Real(real) => num_traits::cast(real),
                }
            }
        }

        impl Arithmetic for $integer {
            type Total = $sum;
            const WHOLE: bool = true;

            inline! {
                fn nought() -> Self = 0;
                fn unit() -> Self = 1;
                fn plus(self, other: Self) -> Self = self.wrapping_add(other);
                fn minus(self, other: Self) -> Self = self.wrapping_sub(other);
                fn times(self, other: Self) -> Self = self.wrapping_mul(other);
                fn raised(self, exponent: Self) -> Self = wrapping_power(self as u64, exponent as u64) as Self;
                fn negated(self) -> Self = self.wrapping_neg();
                fn magnitude(self) -> Self = if self > 0 { self } else { self.wrapping_neg() };
                fn to_total(self) -> $sum = self.into();
                fn from_total(total: $sum) -> Self = total as Self;
            }

            #[inline(always)]
            fn over(self, other: Self) -> Self {
                if other == 0 {
                    return 0;
                }
                let remainder = self.wrapping_rem(other);
                self.wrapping_div(other) - Self::from(remainder != 0 && (remainder > 0) != (other > 0))
            }
        }
    )+};
}

integers!(i8 => i64, i16 => i64, i32 => i64, i64 => i64, isize => isize);
integers!(u8 => u64, u16 => u64, u32 => u64, u64 => u64, usize => usize);

/// `base^exponent` modulo 2^64. The standard library's version takes only 32-bit exponents.
fn wrapping_power(base: u64, exponent: u64) -> u64 {
    let high = base.wrapping_pow((exponent >> 32) as u32).wrapping_pow(1 << 16).wrapping_pow(1 << 16);
    high.wrapping_mul(base.wrapping_pow(exponent as u32))
}

/// The greater of the two, or NaN if either is.
#[inline(always)]
pub(super) fn greater_of<A: Element>(a: A, b: A) -> A {
    if (b > a) | b.is_unordered() { b } else { a }
}

/// The lesser of the two, or NaN if either is.
#[inline(always)]
pub(super) fn lesser_of<A: Element>(a: A, b: A) -> A {
    if (b < a) | b.is_unordered() { b } else { a }
}
