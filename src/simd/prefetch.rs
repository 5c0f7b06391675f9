//! Fetching memory while a kernel computes.

use super::LINE;
use std::ptr::NonNull;

/// Hints that `values` will soon be used. The processor's own prefetcher stops at the end of each 4 KB page.
#[inline(always)]
pub(crate) fn prefetch<A>(values: *const [A]) {
    for offset in (0..values.len() * size_of::<A>()).step_by(LINE) {
        let _address = values.cast::<i8>().wrapping_add(offset);
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        // SAFETY: every x86-64 processor has the instruction, and it accepts any address.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
        }
    }
}

/// Tiles that a later pass will use. A pass that touches no memory itself fetches them meanwhile.
#[derive(Clone, Copy)]
pub struct Ahead<const N: usize = 3>([Option<NonNull<u8>>; N]);

impl Ahead {
    /// The tile for the result, and those of two inputs. An empty input is left out.
    pub(crate) fn new<A>(result: *const A, inputs: [&[A]; 2]) -> Self {
        let [first, second] = inputs.map(|input| input.first().map(|start| NonNull::from(start).cast()));
        Self([NonNull::new(result.cast_mut().cast()), first, second])
    }

    /// Up to three tiles that start at these addresses.
    pub(crate) fn of<A>(mut starts: impl Iterator<Item = *const A>) -> Self {
        Self(std::array::from_fn(|_| NonNull::new(starts.next()?.cast_mut().cast())))
    }

    /// The same, with the inputs' tiles `count` elements later.
    pub(crate) fn with_later_inputs<A>(self, count: usize) -> Self {
        let (Ahead([result]), inputs) = self.split();
        let Ahead([first, second]) = inputs.skip::<A>(count);
        Self([result, first, second])
    }

    /// The result and the inputs, for two passes to share the work.
    pub(crate) fn split(self) -> (Ahead<1>, Ahead<2>) {
        let [result, inputs @ ..] = self.0;
        (Ahead([result]), Ahead(inputs))
    }
}

impl<const N: usize> Ahead<N> {
    pub(crate) const NOTHING: Self = Self([None; N]);

    /// The same tiles without their first `count` elements.
    pub(crate) fn skip<A>(self, count: usize) -> Self {
        Self(self.0.map(|start| NonNull::new(start?.as_ptr().wrapping_add(count * size_of::<A>()))))
    }

    pub(crate) fn is_nothing(self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    /// The same tiles, with `stand_in` for each that is absent, so that a short loop need not test for them.
    #[inline(always)]
    pub(super) fn or(mut self, stand_in: NonNull<u8>) -> Self {
        for tile in 0..N {
            self.0[tile] = Some(self.0[tile].unwrap_or(stand_in));
        }
        self
    }

    #[inline(always)]
    pub(super) fn fetch<A>(self, first: usize, len: usize) {
        for tile in 0..N {
            if let Some(start) = self.0[tile] {
                prefetch(std::ptr::slice_from_raw_parts(start.as_ptr().cast::<A>().wrapping_add(first), len));
            }
        }
    }
}
