//! Allocation that fails with an error, where `Vec` would abort.

use crate::Result;
use crate::error::error;
use crate::shape::checked_size;
use crate::simd::{LINE, line_start};
use ndarray::{Array, ArrayD, Axis};

/// An empty vector with room for `len` elements.
pub(crate) fn reserve<A>(len: usize) -> Result<Vec<A>> {
    let mut vec = Vec::new();
    vec.try_reserve_exact(len)
        .map_err(|_| error!(TooLarge, "cannot allocate {len} elements of {} bytes each", size_of::<A>()))?;
    advise_huge_pages(vec.spare_capacity_mut());
    Ok(vec)
}

/// `len` copies of `value`.
pub(crate) fn filled_vec<A: Clone>(len: usize, value: A) -> Result<Vec<A>> {
    let mut vec = reserve(len)?;
    vec.resize(len, value);
    Ok(vec)
}

/// An array that holds `value` everywhere.
pub(crate) fn filled<A: Clone>(shape: &[usize], value: A) -> Result<ArrayD<A>> {
    Ok(shaped(shape, filled_vec(checked_size(shape)?, value)?))
}

/// `values` in row-major order, as an array. The shape must have passed `checked_size`.
pub(super) fn shaped<A>(shape: &[usize], values: Vec<A>) -> ArrayD<A> {
    // ndarray is several times quicker when it knows the rank.
    let array = match *shape {
        [] => Array::from_shape_vec((), values).map(Array::into_dyn),
        [len] => Array::from_shape_vec(len, values).map(Array::into_dyn),
        [rows, columns] => Array::from_shape_vec((rows, columns), values).map(Array::into_dyn),
        _ => Array::from_shape_vec(shape, values),
    };
    array.expect("the size was checked")
}

/// The same row-major array at the start of a cache line, so that no vector read from it spans two. One that is too short to
/// repay the move, or too long to stay in the cache, is left where it is.
pub(crate) fn on_cache_line(array: ArrayD<f64>) -> Result<ArrayD<f64>> {
    let Some(values) = array.as_slice().filter(|own| (256..=4096).contains(&own.len())) else { return Ok(array) };
    let mut moved = reserve::<f64>(values.len() + LINE / size_of::<f64>())?;
    let padding = line_start(&moved);
    moved.resize(padding, 0.0);
    moved.extend_from_slice(values);
    let moved = Array::from_vec(moved).slice_axis_move(Axis(0), (padding..).into());
    Ok(moved.into_shape_with_order(array.raw_dim()).expect("it has as many elements"))
}

/// Page faults take longer than most kernels do, and huge pages make them rare.
#[cfg(target_os = "linux")]
pub(super) fn advise_huge_pages<A>(memory: &mut [A]) {
    // The largest base page that Linux uses, so the range is aligned on every machine.
    const PAGE: usize = 1 << 16;
    let bytes = size_of_val(memory);
    if bytes >= 4 << 20 {
        let start = memory.as_mut_ptr().cast::<u8>();
        let skipped = start.addr().next_multiple_of(PAGE) - start.addr();
        let len = (bytes - skipped) / PAGE * PAGE;
        // SAFETY: the range lies inside `memory`, and this advice changes no contents. A refusal only costs speed.
        unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn advise_huge_pages<A>(_: &mut [A]) {}
