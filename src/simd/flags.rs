//! Whether a vector loop met any element of some kind.

use super::Running;

/// A loop's record of flags for elements of type `A`.
///
/// Without mask registers, the compiler repacks each vector of `bool`. Integers as wide as `A` avoid that.
pub(super) struct Flags {
    /// The bytes in the integer, or 0 to use `clear`.
    width: usize,
    clear: bool,
    narrow: u32,
    /// A count, which takes one instruction fewer than an `or` and cannot wrap at this width.
    wide: u64,
}

impl Flags {
    #[inline(always)]
    pub(super) fn of<A>(running: Running) -> Self {
        Self { width: if running.is_avx2() { size_of::<A>() } else { 0 }, clear: true, narrow: 0, wide: 0 }
    }

    #[inline(always)]
    pub(super) fn note(&mut self, raised: bool) {
        match self.width {
            4 => self.narrow |= u32::from(raised),
            8 => self.wide = self.wide.wrapping_add(raised.into()),
            _ => self.clear &= !raised,
        }
    }

    #[inline(always)]
    pub(super) fn any(self) -> bool {
        !self.clear || self.narrow != 0 || self.wide != 0
    }
}
