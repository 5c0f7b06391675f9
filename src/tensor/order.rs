//! Order statistics, by selection on a copy of one lane at a time.

use super::reduction::arranged;
use super::{Element, Indexing, storage};
use crate::engine::{Input, Reader, Scratch, try_chunks};
use crate::error::ensure;
use crate::shape::{axis_length, axis_mask};
use crate::simd::TILE;
use crate::{Float, Result, Shape};
use ndarray::{Array, ArrayD, ArrayRef, ArrayViewD, Axis, Dimension};
use std::cmp::Ordering;

/// NumPy's order, in which NaN comes last.
#[inline(always)]
fn compare<A: Element>(a: &A, b: &A) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.is_unordered().cmp(&b.is_unordered()))
}

/// Has `work` turn each lane over the `reduced` axes into `count` results, which make the last axis. It gets a copy of
/// the lane, made by `copy(element, position)`.
fn map_lanes<A: Element, S, B: Element>(
    array: ArrayViewD<'_, A>,
    reduced: &[bool],
    count: usize,
    copy: impl Fn(A, usize) -> S + Sync,
    work: impl Fn(&mut [S], &mut [B]) + Sync,
) -> Result<ArrayD<B>> {
    let kept = reduced.iter().filter(|&&reduced| !reduced).count();
    let lanes = arranged(array, reduced, reduced.len());
    let shape = Shape::joined(&[&lanes.shape()[..kept], &[count]]);
    let length: usize = lanes.shape()[kept..].iter().product();
    let (input, mut result) = (Input::new(&lanes), storage::filled_vec(shape.size()?, B::default())?);
    try_chunks(&mut result, count, (length / count.max(1)).saturating_mul(8), |first, run| {
        let (mut scratch, mut lane) = (Scratch::new(), storage::reserve(length)?);
        let mut reader = Reader::new(input, lanes.shape(), (first + run.len() / count) * length, &mut scratch);
        for (number, out) in (first..).zip(run.chunks_mut(count)) {
            lane.clear();
            while lane.len() < length {
                let tile = reader.read(number * length + lane.len(), TILE.min(length - lane.len()));
                lane.extend(tile.iter().zip(lane.len()..).map(|(&x, position)| copy(x, position)));
            }
            work(&mut lane, out);
        }
        Ok(())
    })?;
    storage::shaped(&shape, result)
}

/// Moves the last axis to `axis`, and copies the array to row-major layout if need be.
fn move_last<B: Element>(array: ArrayD<B>, axis: usize) -> Result<ArrayD<B>> {
    let mut order: Vec<usize> = (0..array.ndim()).collect();
    order[axis..].rotate_right(1);
    let moved = array.permuted_axes(order);
    if moved.is_standard_layout() { Ok(moved) } else { storage::copy_as(moved.view(), moved.shape()) }
}

/// The first `k` elements along `axis` in ascending or descending order, and their indices.
pub(super) fn first_k<A: Element, D: Dimension>(
    array: &ArrayRef<A, D>,
    axis: Axis,
    k: usize,
    descending: bool,
) -> Result<(Array<A, D>, Array<usize, D>)> {
    let indices = first_k_indices(array.view().into_dyn(), axis, k, descending)?;
    Ok((storage::ranked(array.gather(axis, &indices)?), storage::ranked(indices)))
}

fn first_k_indices<A: Element>(
    array: ArrayViewD<'_, A>,
    axis: Axis,
    k: usize,
    descending: bool,
) -> Result<ArrayD<usize>> {
    let shape = array.shape();
    ensure!(k <= axis_length(shape, axis)?, Index, "cannot take {k} elements from axis {} of shape {shape:?}", axis.0);
    let order = |(a, i): &(A, usize), (b, j): &(A, usize)| {
        if descending { compare(b, a) } else { compare(a, b) }.then(i.cmp(j))
    };
    let indices = map_lanes(
        array.view(),
        &axis_mask(shape, &[axis])?,
        k,
        |x, position| (x, position),
        |lane, out| {
            lane.select_nth_unstable_by(k - 1, order).0.sort_unstable_by(order);
            out.iter_mut().zip(lane).for_each(|(out, (_, position))| *out = *position);
        },
    )?;
    move_last(indices, axis.0)
}

/// Quantiles over the `reduced` axes, with the axes of `levels` first.
pub(super) fn quantiles<T: Float>(
    array: ArrayViewD<'_, T>,
    reduced: &[bool],
    levels: ArrayViewD<'_, f64>,
) -> Result<ArrayD<T>> {
    let shape = array.shape();
    let length: usize = shape.iter().zip(reduced).filter_map(|(length, &reduced)| reduced.then_some(length)).product();
    ensure!(length > 0, Shape, "there is no quantile of no elements, in shape {shape:?}");
    let (mut places, mut ranks) = (storage::reserve(levels.len())?, storage::reserve(2 * levels.len())?);
    for &level in &levels {
        ensure!((0.0..=1.0).contains(&level), InvalidValue, "a quantile's level is {level}, but must be in [0, 1]");
        let place = level * (length - 1) as f64;
        let around = [place.floor(), place.ceil()].map(|rank| (rank as usize).min(length - 1));
        places.push((around, place.fract()));
        ranks.extend(around);
    }
    ranks.sort_unstable();
    ranks.dedup();
    let result = map_lanes(
        array.view(),
        reduced,
        places.len(),
        |x, _| x,
        |lane, out| {
            if lane.iter().any(|x| x.is_nan()) {
                return out.fill(T::nan());
            }
            settle(lane, 0, &ranks);
            for (out, &([low, high], share)) in out.iter_mut().zip(&places) {
                *out = T::narrow(interpolate(lane[low].widen(), lane[high].widen(), share));
            }
        },
    )?;
    let result = move_last(result, 0)?;
    let shape = Shape::joined(&[levels.shape(), &result.shape()[1..]]).checked()?;
    storage::shaped(&shape, result.into_raw_vec_and_offset().0)
}

/// Puts the elements of these ascending ranks where sorting would. `lane` begins at rank `offset`.
fn settle<T: Float>(lane: &mut [T], offset: usize, ranks: &[usize]) {
    if let (lower, [rank, higher @ ..]) = ranks.split_at(ranks.len() / 2) {
        let (below, _, above) = lane.select_nth_unstable_by(rank - offset, compare);
        settle(below, offset, lower);
        settle(above, rank + 1, higher);
    }
}

fn interpolate(low: f64, high: f64, share: f64) -> f64 {
    match high - low {
        _ if low == high => low,
        // An infinite end gives its limit, and finite ends do not overflow.
        gap if gap.is_infinite() => low * (1.0 - share) + high * share,
        // Starting from the nearer end keeps the result between the two.
        gap if share < 0.5 => low + gap * share,
        gap => high - gap * (1.0 - share),
    }
}
