//! Triangular solves and products for many vectors at once, one in each vector lane.

use crate::simd::{dispatch, dispatch_knowing, line_start, prefetch};
use std::hint::black_box;

/// The vectors in a panel.
pub(crate) const LANES: usize = 32;
type Coordinate = [f64; LANES];

/// The rows of a factor that share each load of a coordinate.
const BAND: usize = 6;

/// The room that panels of `len` coordinates in all need.
pub(crate) fn panel_room(len: usize) -> usize {
    LANES * (len + 1)
}

/// `len` coordinates in `room` that start on a cache line.
pub(super) fn panel_in(room: &mut [f64], len: usize) -> &mut [Coordinate] {
    let skipped = line_start(room);
    &mut room[skipped..].as_chunks_mut().0[..len]
}

/// Writes |L⁻¹ (x − loc)|² for each `[x, loc]` that `pair` gives. With room for two panels, L is read once for both.
#[inline]
pub(crate) fn squared_distances<'v>(
    factor: &[f64],
    pair: impl Fn(usize) -> [&'v [f64]; 2] + Copy,
    room: &mut [f64],
    out: &mut [f64],
) {
    let (dim, last) = (factor.len().isqrt(), out.len() - 1);
    let step = (room.len() / LANES - 1) / dim * LANES;
    for (first, out) in (0..).step_by(step).zip(out.chunks_mut(step)) {
        let panels = panel_in(room, out.len().div_ceil(LANES) * dim);
        for (first, panel) in (first..).step_by(LANES).zip(panels.chunks_exact_mut(dim)) {
            load_differences(
                panel,
                #[inline(always)]
                move |lane| pair(last.min(first + lane)),
            );
        }
        solve_panels(factor, [dim, dim], panels);
        for (out, panel) in out.chunks_mut(LANES).zip(panels.chunks_exact(dim)) {
            out.copy_from_slice(&squared_lengths(panel)[..out.len()]);
        }
    }
}

/// The L⁻¹ (x − loc) with this number, from [`squared_distances`] that had room for all its panels.
#[inline]
pub(crate) fn solved_vector(room: &[f64], dim: usize, number: usize) -> impl Iterator<Item = f64> {
    let panel = &room[line_start(room)..].as_chunks::<LANES>().0[number / LANES * dim..][..dim];
    panel.iter().map(move |coordinate| coordinate[number % LANES])
}

/// Writes L x for each x that `vector` gives. It needs the room of one panel.
#[inline]
pub(crate) fn multiply_each<'v>(
    factor: &[f64],
    vector: impl Fn(usize) -> &'v [f64],
    room: &mut [f64],
    out: &mut [f64],
) {
    let dim = factor.len().isqrt();
    let panel = panel_in(room, dim);
    for (first, out) in (0..).step_by(LANES).zip(out.chunks_mut(LANES * dim)) {
        for lane in 0..out.len() / dim {
            panel.iter_mut().zip(vector(first + lane)).for_each(|(coordinate, &x)| coordinate[lane] = x);
        }
        multiply_panel(factor, panel);
        for (lane, out) in out.chunks_exact_mut(dim).enumerate() {
            out.iter_mut().zip(&*panel).for_each(|(x, coordinate)| *x = coordinate[lane]);
        }
    }
}

/// Sets each column of `panel` to the difference of the two vectors that `pair(lane)` gives.
#[inline]
fn load_differences<'v>(panel: &mut [Coordinate], pair: impl Fn(usize) -> [&'v [f64]; 2]) {
    dispatch(
        panel,
        #[inline(always)]
        |panel| {
            // The compiler transposes a square of this side in registers, and no larger one.
            const SIDE: usize = 4;
            let (dim, ahead) = (panel.len(), (SIDE * panel.len()).max(512));
            for part in 0..LANES / SIDE {
                let mut pairs = [[&[][..]; 2]; SIDE];
                for (lane, slot) in pairs.iter_mut().enumerate() {
                    let [x, origin] = pair(part * SIDE + lane);
                    *slot = [&x[..dim], &origin[..dim]];
                }
                let (squares, rest) = panel.as_chunks_mut::<SIDE>();
                for (number, square) in squares.iter_mut().enumerate() {
                    // This keeps the compiler from vectorising across squares, with scatters.
                    black_box(());
                    let mut rows = [[0.0; SIDE]; SIDE];
                    for lane in 0..SIDE {
                        let [x, origin] = pairs[lane];
                        prefetch(std::ptr::slice_from_raw_parts(x.as_ptr().wrapping_add(number * SIDE + ahead), 1));
                        let (x, origin) = (x.as_chunks::<SIDE>().0[number], origin.as_chunks::<SIDE>().0[number]);
                        for j in 0..SIDE {
                            rows[lane][j] = x[j] - origin[j];
                        }
                    }
                    for j in 0..SIDE {
                        square[j].as_chunks_mut().0[part] = [rows[0][j], rows[1][j], rows[2][j], rows[3][j]];
                    }
                }
                for (j, coordinate) in (dim / SIDE * SIDE..).zip(rest) {
                    for (slot, [x, origin]) in coordinate[part * SIDE..].iter_mut().zip(pairs) {
                        *slot = x[j] - origin[j];
                    }
                }
            }
        },
    );
}

/// Replaces each column of `panel` by `L` of it, with the same bits as [`dot_in_order`](super::dot_in_order) gives.
#[inline]
fn multiply_panel(factor: &[f64], panel: &mut [Coordinate]) {
    dispatch(
        panel,
        #[inline(always)]
        |panel| {
            for i in (0..panel.len()).rev() {
                let mut sums = [0.0; LANES];
                for (weight, z) in factor[i * panel.len()..][..=i].iter().zip(&*panel) {
                    for lane in 0..LANES {
                        sums[lane] += weight * z[lane];
                    }
                }
                panel[i] = sums;
            }
        },
    );
}

/// Replaces each column of some panels of `dim` coordinates by `L⁻¹` of it. L's rows are `pitch` apart.
///
/// Each coordinate takes its terms from left to right, so the shape of the tiles changes no bits.
#[inline]
pub(super) fn solve_panels(factor: &[f64], [dim, pitch]: [usize; 2], panels: &mut [Coordinate]) {
    dispatch_knowing(
        panels,
        // A band of this many lanes fills three quarters of the registers.
        #[inline(always)]
        |panels, running| match running.is_avx512() {
            true => solve_in_tiles::<LANES>(factor, [dim, pitch], panels),
            false => solve_in_tiles::<8>(factor, [dim, pitch], panels),
        },
    );
}

#[inline(always)]
fn solve_in_tiles<const WIDTH: usize>(factor: &[f64], [dim, pitch]: [usize; 2], panels: &mut [Coordinate]) {
    for first in 0..dim % BAND {
        solve_band::<1, WIDTH>(&factor[first * pitch..], [dim, pitch], first, panels);
    }
    for first in (dim % BAND..dim).step_by(BAND) {
        solve_band::<BAND, WIDTH>(&factor[first * pitch..], [dim, pitch], first, panels);
    }
}

/// Solves `ROWS` coordinates from `first` on. The panels take turns, so that the band is fetched from memory once.
#[inline(always)]
fn solve_band<const ROWS: usize, const WIDTH: usize>(
    band: &[f64],
    [dim, pitch]: [usize; 2],
    first: usize,
    panels: &mut [Coordinate],
) {
    let (mut rows, mut scales) = ([&[][..]; ROWS], [[0.0; 2]; ROWS]);
    for r in 0..ROWS {
        rows[r] = &band[r * pitch..][..first];
        // The reciprocal of a subnormal overflows, so a lane takes it in two steps there.
        let diagonal = band[r * pitch + first + r];
        let boost = if diagonal < f64::MIN_POSITIVE { 1.0 / f64::EPSILON } else { 1.0 };
        scales[r] = [1.0 / (diagonal * boost), boost];
    }
    for panel in panels.chunks_exact_mut(dim) {
        let (solved, rest) = panel.split_at_mut(first);
        for part in 0..LANES / WIDTH {
            let mut sums = [[0.0; WIDTH]; ROWS];
            for r in 0..ROWS {
                sums[r] = rest[r].as_chunks().0[part];
            }
            for j in 0..first {
                let z = solved[j].as_chunks().0[part];
                // Spelt out, so that the sums stay in registers.
                macro_rules! take {
                    ($($r:literal)+) => {$(
                        if $r < ROWS {
                            subtract(&mut sums[$r % ROWS], rows[$r % ROWS][j], &z);
                        }
                    )+};
                }
                const { assert!(ROWS <= 6) };
                take!(0 1 2 3 4 5);
            }
            for r in 0..ROWS {
                rest[r].as_chunks_mut().0[part] = sums[r];
            }
        }
        for r in 0..ROWS {
            let (mut z, [inverse, boost]) = (rest[r], scales[r]);
            for (&weight, earlier) in band[r * pitch + first..][..r].iter().zip(&*rest) {
                subtract(&mut z, weight, earlier);
            }
            for lane in 0..LANES {
                rest[r][lane] = z[lane] * inverse * boost;
            }
        }
    }
}

#[inline(always)]
fn subtract<const WIDTH: usize>(sums: &mut [f64; WIDTH], factor: f64, z: &[f64; WIDTH]) {
    for lane in 0..WIDTH {
        sums[lane] = (-factor).mul_add(z[lane], sums[lane]);
    }
}

/// The squared length of each column.
#[inline]
fn squared_lengths(panel: &[Coordinate]) -> Coordinate {
    dispatch(
        &mut (),
        #[inline(always)]
        |()| {
            let mut squares = [0.0; LANES];
            for z in panel {
                for lane in 0..LANES {
                    squares[lane] = z[lane].mul_add(z[lane], squares[lane]);
                }
            }
            squares
        },
    )
}
