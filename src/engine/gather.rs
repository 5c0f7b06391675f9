//! Copying a run of a strided array into a tile.

use super::walk::{Listing, SHORT, Spacing, Step};
use crate::simd::dispatch;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Copies one run of elements, converting them if need be. Each offset must be that of an element.
#[derive(Clone, Copy)]
pub struct Gather<A>(pub(super) unsafe fn(*const u8, isize, Spacing<'_>, &mut [MaybeUninit<A>]));

/// Turns a stored element into the one that a kernel reads.
pub trait Cast<A>: Copy {
    /// The converted value.
    fn cast(self) -> A;
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Same<A>(A);

impl<A: Copy> Cast<A> for Same<A> {
    #[inline(always)]
    fn cast(self) -> A {
        self.0
    }
}

impl<A: Copy> Gather<A> {
    /// For memory that holds `E`.
    pub(super) fn from<E: Cast<A>>() -> Self {
        Self(gather::<E, A>)
    }
}

/// # Safety
/// `origin` must point into an array of `E`, and every offset of the run must be that of one of its elements.
unsafe fn gather<E: Cast<A>, A: Copy>(
    origin: *const u8,
    offset: isize,
    spacing: Spacing<'_>,
    out: &mut [MaybeUninit<A>],
) {
    // SAFETY: the caller's promise.
    let read = move |step: isize| MaybeUninit::new(unsafe { *origin.cast::<E>().offset(offset + step) }.cast());
    // A literal stride lets the compiler use vector loads.
    match spacing {
        Spacing::Even(0) if out.len() >= 64 => dispatch(
            out,
            #[inline(always)]
            move |out| out.fill(read(0)),
        ),
        Spacing::Even(0) => out.fill(read(0)),
        Spacing::Even(1) => fill(out, |i| read(i as isize)),
        Spacing::Even(-1) => fill(out, |i| read(-(i as isize))),
        Spacing::Even(stride) => fill(out, |i| read(i as isize * stride)),
        Spacing::Listed(listing) => fill_listed(out, listing, read),
    }
}

/// Kept apart, so that a call for one even row saves no registers.
#[inline(never)]
fn fill_listed<A>(out: &mut [A], listing: Listing<'_>, read: impl Fn(isize) -> A) {
    let rows = match listing.row.stride {
        0 => fill_rows(out, listing, |start, _| read(start)),
        1 => fill_rows(out, listing, |start, i| read(start + i as isize)),
        _ => 0..0,
    };
    for part in [0..rows.start, rows.end..out.len()] {
        let (chunks, rest) = listing.steps[part.clone()].as_chunks::<8>();
        let (out_chunks, out_rest) = out[part].as_chunks_mut::<8>();
        for (slots, steps) in out_chunks.iter_mut().zip(chunks) {
            fill(slots, |i| read(steps[i]));
        }
        fill(out_rest, |i| read(rest[i]));
    }
}

#[inline(always)]
fn fill<A>(out: &mut [A], value: impl Fn(usize) -> A) {
    for (i, slot) in out.iter_mut().enumerate() {
        *slot = value(i);
    }
}

/// Fills the whole rows of a listing with `value(offset of the row, place in it)`, and says which part they are.
#[inline(always)]
fn fill_rows<A>(out: &mut [A], listing: Listing<'_>, value: impl Fn(isize, usize) -> A) -> Range<usize> {
    /// Two pieces of a fixed length, which may overlap, cover a row with a few vector moves and no loop.
    #[inline(always)]
    fn in_pieces<A, const PIECE: usize>(
        out: &mut [A],
        Listing { steps, row: Step { len, .. }, first_row }: Listing<'_>,
        value: impl Fn(isize, usize) -> A,
    ) -> Range<usize> {
        assert!((PIECE..=2 * PIECE).contains(&len));
        let (steps, first) = (&steps[..out.len()], first_row.min(out.len()));
        let mut done = first;
        while let Some(slots) = out[done..].get_mut(..len) {
            for skipped in [0, len - PIECE] {
                let piece: [A; PIECE] = std::array::from_fn(|i| value(steps[done], skipped + i));
                *slots[skipped..].first_chunk_mut().expect("the piece fits") = piece;
            }
            done += len;
        }
        first..done
    }
    match listing.row.len {
        // The shortest are quicker element by element.
        ..=4 => 0..0,
        5..=8 => in_pieces::<A, 4>(out, listing, value),
        9..=16 => in_pieces::<A, 8>(out, listing, value),
        _ => in_pieces::<A, { SHORT / 2 }>(out, listing, value),
    }
}

impl<T: crate::Float> Gather<T> {
    /// Reads no memory, and gives NaN.
    pub(super) fn nothing() -> Self {
        Self(|_, _, _, out| out.fill(MaybeUninit::new(T::nan())))
    }
}
