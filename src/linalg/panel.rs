//! Triangular solves and products for many vectors at once, one in each vector lane.

use crate::simd::dispatch;

/// The vectors in a panel.
pub(crate) const LANES: usize = 32;
type Coordinate = [f64; LANES];

/// The room that a panel of `dim` coordinates needs.
pub(crate) fn panel_room(dim: usize) -> usize {
    LANES * (dim + 1)
}

/// A panel in `room` that starts on a cache line.
pub(crate) fn panel_in(room: &mut [f64], dim: usize) -> &mut [Coordinate] {
    let skipped = room.as_ptr().addr().wrapping_neg() % 64 / size_of::<f64>();
    &mut room[skipped..].as_chunks_mut().0[..dim]
}

/// Replaces each column of `panel` by `L` of it, with the same bits as [`dot_in_order`](super::dot_in_order) gives.
pub(crate) fn multiply_panel(factor: &[f64], panel: &mut [Coordinate]) {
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

/// Replaces each column of `panel` by `L⁻¹` of it, and returns their squared lengths. L's rows are `pitch` apart.
pub(crate) fn solve_panel(factor: &[f64], pitch: usize, panel: &mut [Coordinate]) -> Coordinate {
    dispatch(
        panel,
        #[inline(always)]
        |panel| {
            let (mut squares, mut first) = ([0.0; LANES], 0);
            // Four rows share each load of an earlier coordinate, and their sums stay in registers.
            while first + 4 <= panel.len() {
                let (solved, rest) = panel.split_at_mut(first);
                let row = |r: usize| &factor[(first + r) * pitch..][..first];
                let (mut a, mut b, mut c, mut d) = (rest[0], rest[1], rest[2], rest[3]);
                let (row_a, row_b, row_c, row_d) = (row(0), row(1), row(2), row(3));
                for (j, z) in solved.iter().enumerate() {
                    subtract(&mut a, row_a[j], z);
                    subtract(&mut b, row_b[j], z);
                    subtract(&mut c, row_c[j], z);
                    subtract(&mut d, row_d[j], z);
                }
                (rest[0], rest[1], rest[2], rest[3]) = (a, b, c, d);
                for i in first..first + 4 {
                    finish(&factor[i * pitch..], panel, first, i, &mut squares);
                }
                first += 4;
            }
            for i in first..panel.len() {
                finish(&factor[i * pitch..], panel, 0, i, &mut squares);
            }
            squares
        },
    )
}

#[inline(always)]
fn subtract(sums: &mut Coordinate, factor: f64, z: &Coordinate) {
    for lane in 0..LANES {
        sums[lane] = (-factor).mul_add(z[lane], sums[lane]);
    }
}

/// Solves coordinate `i`, from which those before `first` have been taken already.
#[inline(always)]
fn finish(row: &[f64], panel: &mut [Coordinate], first: usize, i: usize, squares: &mut Coordinate) {
    let (row, mut z) = (&row[..=i], panel[i]);
    for j in first..i {
        subtract(&mut z, row[j], &panel[j]);
    }
    // The reciprocal of a subnormal overflows, so a lane takes it in two steps there.
    let boost = if row[i] < f64::MIN_POSITIVE { 1.0 / f64::EPSILON } else { 1.0 };
    let inverse = 1.0 / (row[i] * boost);
    for lane in 0..LANES {
        z[lane] = z[lane] * inverse * boost;
        squares[lane] = z[lane].mul_add(z[lane], squares[lane]);
    }
    panel[i] = z;
}
