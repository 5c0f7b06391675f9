//! The two element types of a distribution.

/// `f32` or `f64`.
///
/// It is sealed. Generic code gets arithmetic through ndarray's `NdFloat`, which includes `num_traits::Float`.
pub trait Float: ndarray::NdFloat + Default + std::iter::Sum + Bits {
    /// The nearest value to `value`, for writing constants in generic code.
    fn narrow(value: f64) -> Self;

    /// The same value as an `f64`.
    fn widen(self) -> f64;
}

/// What kernels need to know of a float's representation.
pub trait Bits: bytemuck::Pod {
    /// The type's name, for messages.
    const NAME: &'static str;
    /// Whether this is `f32`.
    const SINGLE: bool;
    /// The NaN with every bit set. A kernel puts it in place of a number with one `or`.
    const FULL_NAN: Self;

    /// For a positive normal number, `(k, m)` with `self = m·2^k` and √½ ≤ m < √2.
    fn split_exponent(self) -> (Self, Self);

    /// For positive normal numbers, `(k, m)` with `self = m·2^k` and `m / other` between 0.666 and 1.501. `other` must be at
    /// least a factor of 2 from each end of that range.
    fn split_against(self, other: Self) -> (Self, Self);

    /// The power of two whose biased exponent is this number's lowest bits.
    fn lowest_as_exponent(self) -> Self;

    /// Two powers of two, as equal as they can be, whose biased exponents add up to this number's lowest bits.
    fn lowest_as_two_exponents(self) -> [Self; 2];

    /// Within 4% of `1 / √self`, for a positive normal number.
    fn rough_recip_sqrt(self) -> Self;

    /// The next float up. `self` must not be NaN or +∞.
    fn successor(self) -> Self;
}

macro_rules! impl_float {
    ($float:ident, $bits:ident, $signed:ident) => {
        impl Float for $float {
            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }
        }

        impl Bits for $float {
            const NAME: &'static str = stringify!($float);
            const SINGLE: bool = size_of::<$float>() == 4;
            const FULL_NAN: Self = $float::from_bits($bits::MAX);

            #[inline(always)]
            fn split_exponent(self) -> (Self, Self) {
                const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
                const LOW: $bits = std::$float::consts::FRAC_1_SQRT_2.to_bits();
                const UNIT: $float = ((1 as $bits) << FRACTION) as $float;
                let shifted = self.to_bits().wrapping_add((1.0 as $float).to_bits() - LOW);
                // AVX2 cannot convert a 64-bit integer, so the exponent is planted in a float's low bits.
                let biased = $float::from_bits(UNIT.to_bits() | shifted >> FRACTION);
                let mantissa = $float::from_bits((shifted & ((1 << FRACTION) - 1)) + LOW);
                (biased - (UNIT + ($float::MAX_EXP - 1) as $float), mantissa)
            }

            #[inline(always)]
            fn split_against(self, other: Self) -> (Self, Self) {
                const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
                const SIGN: $bits = (-0.0 as $float).to_bits();
                const UNIT: $float = ((1 as $bits) << FRACTION) as $float;
                // A float's bits are its logarithm to within 0.09, scaled and shifted.
                let gap = self.to_bits().wrapping_sub(other.to_bits()).wrapping_add(1 << (FRACTION - 1));
                let biased = $float::from_bits((UNIT.to_bits() | SIGN >> FRACTION) ^ gap >> FRACTION);
                let scaled = $float::from_bits(self.to_bits().wrapping_sub(gap >> FRACTION << FRACTION));
                (biased - (UNIT + (SIGN >> FRACTION) as $float), scaled)
            }

            #[inline(always)]
            fn lowest_as_exponent(self) -> Self {
                $float::from_bits(self.to_bits() << ($float::MANTISSA_DIGITS - 1))
            }

            #[inline(always)]
            fn lowest_as_two_exponents(self) -> [Self; 2] {
                let half = $float::from_bits(self.to_bits() >> 1).lowest_as_exponent();
                [half, $float::from_bits(self.lowest_as_exponent().to_bits().wrapping_sub(half.to_bits()))]
            }

            #[inline(always)]
            fn rough_recip_sqrt(self) -> Self {
                // Halving the bits halves the exponent. The offset, from Lomont (2003), evens out the error.
                const OFFSET: $bits = (1.0 as $float).to_bits() / 2 + (0.966_225 as $float).to_bits();
                $float::from_bits(OFFSET.wrapping_sub(self.to_bits() >> 1))
            }

            #[inline(always)]
            fn successor(self) -> Self {
                // Adding zero turns −0 into +0.
                let bits = (self + 0.0).to_bits() as $signed;
                $float::from_bits(bits.wrapping_add(if bits < 0 { -1 } else { 1 }) as $bits)
            }
        }
    };
}

impl_float!(f32, u32, i32);
impl_float!(f64, u64, i64);

/// The gap between 1 and the next float, in `f32` or in `f64`.
pub(crate) fn epsilon(is_single: bool) -> f64 {
    if is_single { f32::EPSILON.into() } else { f64::EPSILON }
}
