//! Eight xoshiro256++ generators (Blackman and Vigna, 2021), stepped together.

use super::Running;

/// How many generators run side by side.
pub(crate) const GENERATORS: usize = 8;

/// The four words of state of each generator.
pub(crate) type Xoshiros = [[u64; GENERATORS]; 4];

/// The next output of each generator.
#[inline(always)]
pub(crate) fn next_words(state: &mut Xoshiros, running: Running) -> [u64; GENERATORS] {
    #[cfg(target_arch = "x86_64")]
    if running.is_avx2() {
        // SAFETY: `running` is proof that the processor has AVX2.
        return unsafe { next_words_avx2(state) };
    }
    let (_, [a, b, c, d], mut words) = (running, state, [0; GENERATORS]);
    for lane in 0..GENERATORS {
        words[lane] = a[lane].wrapping_add(d[lane]).rotate_left(23).wrapping_add(a[lane]);
        let (shifted, ca, db) = (b[lane] << 17, c[lane] ^ a[lane], d[lane] ^ b[lane]);
        (a[lane], b[lane], c[lane], d[lane]) = (a[lane] ^ db, b[lane] ^ ca, ca ^ shifted, db.rotate_left(45));
    }
    words
}

/// AVX2 cannot rotate a vector, so the compiler leaves the portable step in scalar code, which takes four times as long.
#[cfg(target_arch = "x86_64")]
#[inline]
#[target_feature(enable = "avx2")]
fn next_words_avx2(state: &mut Xoshiros) -> [u64; GENERATORS] {
    use std::arch::x86_64::{
        __m256i, _mm256_add_epi64 as add, _mm256_slli_epi64 as left, _mm256_srli_epi64 as right,
        _mm256_xor_si256 as xor,
    };
    let [mut a, mut b, mut c, mut d]: [[__m256i; 2]; 4] = bytemuck::cast(*state);
    let mut words = a;
    for half in 0..2 {
        let (sum, shifted) = (add(a[half], d[half]), left::<17>(b[half]));
        let (ca, db) = (xor(c[half], a[half]), xor(d[half], b[half]));
        words[half] = add(xor(left::<23>(sum), right::<41>(sum)), a[half]);
        (a[half], b[half], c[half]) = (xor(a[half], db), xor(b[half], ca), xor(ca, shifted));
        d[half] = xor(left::<45>(db), right::<19>(db));
    }
    *state = bytemuck::cast([a, b, c, d]);
    bytemuck::cast(words)
}
