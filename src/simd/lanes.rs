//! Eight `f64`s in registers, for code that has no loop for the compiler to vectorise.

use super::Running;
use std::array::from_fn;
use std::ops::Range;

/// The numbers in the widest vector.
pub(crate) const LANES: usize = 8;

static MASKS: [[u64; LANES]; 3] = [[0; LANES], [u64::MAX; LANES], [0; LANES]];

/// The sum of some of the numbers. Unlike `simd::sum` it has no loop for a remainder, if a vector fits before their end.
#[inline(always)]
pub(crate) fn sum_of_run(numbers: &[f64], run: Range<usize>, running: Running) -> f64 {
    /// # Safety
    /// The processor must have the instructions of `V`.
    #[inline(always)]
    unsafe fn sum<V: Lanes>((whole, rest): (&[[f64; LANES]], &[f64]), last: &[f64; LANES]) -> f64 {
        // SAFETY: the caller has promised so.
        unsafe {
            let mut sums = V::of(*last).last(rest.len());
            for own in whole {
                // The black box stops the compiler from unrolling the loop, which would slow the start of a short one.
                std::hint::black_box(());
                sums = sums.plus(V::of(*own));
            }
            sums.total()
        }
    }
    let (own, Some(last)) = (numbers[run.clone()].as_chunks(), numbers[..run.end].last_chunk()) else {
        return numbers[run].iter().sum();
    };
    // SAFETY: `running` is proof of the instruction set.
    unsafe {
        match (running.is_avx512(), running.is_avx2()) {
            (true, _) => sum::<Avx512>(own, last),
            (_, true) => sum::<Avx2>(own, last),
            _ => sum::<[f64; LANES]>(own, last),
        }
    }
}

/// Every implementation gives the same bits.
///
/// # Safety
/// A method may be called only if the processor has the instruction set of the type.
pub(crate) trait Lanes: Copy {
    #[inline(always)]
    unsafe fn of(numbers: [f64; LANES]) -> Self {
        const { assert!(size_of::<Self>() == size_of::<[f64; LANES]>()) };
        // SAFETY: each implementation is eight numbers in order.
        unsafe { std::mem::transmute_copy(&numbers) }
    }

    /// The last vector of `len` numbers, with 0 for its excess.
    #[inline(always)]
    unsafe fn first(self, len: usize) -> Self {
        // SAFETY: a vector that starts in the first two parts of the masks lies inside them.
        unsafe {
            self.and(
                MASKS.as_ptr().cast::<u64>().add(LANES + len.wrapping_neg() % LANES).cast::<Self>().read_unaligned(),
            )
        }
    }

    /// The last `count` numbers, which are fewer than all, after zeros.
    #[inline(always)]
    unsafe fn last(self, count: usize) -> Self {
        // SAFETY: as for `first`.
        unsafe { self.and(MASKS.as_ptr().cast::<u64>().add(count % LANES).cast::<Self>().read_unaligned()) }
    }

    unsafe fn plus(self, other: Self) -> Self;

    unsafe fn times(self, other: Self) -> Self;

    /// [`times`](Self::times), where zero times anything is zero.
    unsafe fn product(self, other: Self) -> Self;

    /// The bits that both have.
    unsafe fn and(self, other: Self) -> Self;

    /// Bit k is set if number k lies between the two.
    unsafe fn within(self, low: Self, high: Self) -> u8;

    unsafe fn total(self) -> f64;
}

impl Lanes for [f64; LANES] {
    #[inline(always)]
    unsafe fn plus(self, other: Self) -> Self {
        from_fn(|k| self[k] + other[k])
    }

    #[inline(always)]
    unsafe fn times(self, other: Self) -> Self {
        from_fn(|k| self[k] * other[k])
    }

    #[inline(always)]
    unsafe fn product(self, other: Self) -> Self {
        from_fn(|k| if (self[k] == 0.0) | (other[k] == 0.0) { 0.0 } else { self[k] * other[k] })
    }

    #[inline(always)]
    unsafe fn and(self, other: Self) -> Self {
        from_fn(|k| f64::from_bits(self[k].to_bits() & other[k].to_bits()))
    }

    #[inline(always)]
    unsafe fn within(self, low: Self, high: Self) -> u8 {
        (0..LANES).fold(0, |bits, k| bits | u8::from((self[k] >= low[k]) & (self[k] <= high[k])) << k)
    }

    #[inline(always)]
    unsafe fn total(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) type Avx2 = [f64; LANES];
#[cfg(not(target_arch = "x86_64"))]
pub(crate) type Avx512 = [f64; LANES];
#[cfg(target_arch = "x86_64")]
pub(crate) use x86::{Avx2, Avx512};

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_op_in_unsafe_fn, reason = "each body is instructions of the set that its caller vouches for")]
mod x86 {
    use super::Lanes;
    use std::arch::x86_64::*;

    pub(crate) type Avx2 = [__m256d; 2];
    pub(crate) type Avx512 = __m512d;

    /// The body for each half of the numbers. A closure would not have the instruction set.
    macro_rules! halves {
        ($k:ident => $body:expr) => {
            [
                {
                    let $k = 0;
                    $body
                },
                {
                    let $k = 1;
                    $body
                },
            ]
        };
    }

    impl Lanes for Avx2 {
        #[inline(always)]
        unsafe fn plus(self, other: Self) -> Self {
            halves!(k => _mm256_add_pd(self[k], other[k]))
        }

        #[inline(always)]
        unsafe fn times(self, other: Self) -> Self {
            halves!(k => _mm256_mul_pd(self[k], other[k]))
        }

        #[inline(always)]
        unsafe fn product(self, other: Self) -> Self {
            let zero = _mm256_setzero_pd();
            self.times(other)
                .and(halves!(k => _mm256_cmp_pd::<_CMP_NEQ_UQ>(self[k], zero)))
                .and(halves!(k => _mm256_cmp_pd::<_CMP_NEQ_UQ>(other[k], zero)))
        }

        #[inline(always)]
        unsafe fn and(self, other: Self) -> Self {
            halves!(k => _mm256_and_pd(self[k], other[k]))
        }

        #[inline(always)]
        unsafe fn within(self, low: Self, high: Self) -> u8 {
            let inside = halves!(k => _mm256_cmp_pd::<_CMP_GE_OQ>(self[k], low[k]))
                .and(halves!(k => _mm256_cmp_pd::<_CMP_LE_OQ>(self[k], high[k])));
            (_mm256_movemask_pd(inside[0]) | _mm256_movemask_pd(inside[1]) << 4) as u8
        }

        #[inline(always)]
        unsafe fn total(self) -> f64 {
            let four = _mm256_add_pd(self[0], self[1]);
            let two = _mm_add_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd::<1>(four));
            _mm_cvtsd_f64(two) + _mm_cvtsd_f64(_mm_unpackhi_pd(two, two))
        }
    }

    impl Lanes for Avx512 {
        #[inline(always)]
        unsafe fn plus(self, other: Self) -> Self {
            _mm512_add_pd(self, other)
        }

        #[inline(always)]
        unsafe fn times(self, other: Self) -> Self {
            _mm512_mul_pd(self, other)
        }

        #[inline(always)]
        unsafe fn product(self, other: Self) -> Self {
            let (zero, product) = (_mm512_setzero_pd(), self.times(other));
            let kept =
                _mm512_mask_cmp_pd_mask::<_CMP_NEQ_UQ>(_mm512_cmp_pd_mask::<_CMP_NEQ_UQ>(self, zero), other, zero);
            _mm512_maskz_mov_pd(kept, product)
        }

        #[inline(always)]
        unsafe fn and(self, other: Self) -> Self {
            _mm512_and_pd(self, other)
        }

        #[inline(always)]
        unsafe fn within(self, low: Self, high: Self) -> u8 {
            _mm512_mask_cmp_pd_mask::<_CMP_LE_OQ>(_mm512_cmp_pd_mask::<_CMP_GE_OQ>(self, low), self, high)
        }

        #[inline(always)]
        unsafe fn total(self) -> f64 {
            [_mm512_castpd512_pd256(self), _mm512_extractf64x4_pd::<1>(self)].total()
        }
    }
}
