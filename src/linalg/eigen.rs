//! The eigenvalues and eigenvectors of a symmetric matrix, by the symmetric QR algorithm (Golub and Van Loan, section 8.3).

use super::{add_scaled, dot};

/// Writes the eigenvalues in decreasing order, and replaces each row of the matrix by the eigenvector that goes with one.
///
/// `room` holds `dim` numbers. If the matrix is not finite, the values are NaN.
#[inline]
pub(crate) fn symmetric_eigen(matrix: &mut [f64], dim: usize, values: &mut [f64], room: &mut [f64]) {
    let (matrix, values, beside) = (&mut matrix[..dim * dim], &mut values[..dim], &mut room[..dim]);
    if !matrix.iter().all(|x| x.is_finite()) {
        return values.fill(f64::NAN);
    }
    // Dividing by a power of two is exact, and keeps every square in range.
    let largest = matrix.iter().fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
    let scale = f64::from_bits(largest.to_bits() >> 52 << 52);
    matrix.iter_mut().for_each(|x| *x /= scale);
    reflect_to_tridiagonal(matrix, values, beside);
    multiply_reflections(matrix, values);
    diagonalize(matrix, values, beside);
    for i in 0..dim {
        let next = (i..dim).fold(i, |best, j| if values[j] > values[best] { j } else { best });
        values.swap(i, next);
        (0..dim).for_each(|j| matrix.swap(i * dim + j, next * dim + j));
        values[i] *= scale;
    }
}

/// Leaves the diagonal in place, the numbers beside it in `beside`, and the unit normal of each mirror to its right.
#[inline]
fn reflect_to_tridiagonal(matrix: &mut [f64], room: &mut [f64], beside: &mut [f64]) {
    let dim = room.len();
    for k in 0..dim.saturating_sub(1) {
        let (head, later) = matrix.split_at_mut((k + 1) * dim);
        let (normal, image) = (&mut head[k * dim + k + 1..], &mut room[k + 1..]);
        let length = dot(normal, normal).sqrt();
        if length < 1e-140 {
            beside[k] = 0.0;
            normal.fill(0.0);
            continue;
        }
        beside[k] = -length.copysign(normal[0]);
        normal[0] -= beside[k];
        let size = dot(normal, normal).sqrt();
        normal.iter_mut().for_each(|x| *x /= size);
        image.iter_mut().zip(later.chunks_exact(dim)).for_each(|(x, row)| *x = 2.0 * dot(&row[k + 1..], normal));
        add_scaled(image, -dot(image, normal), normal);
        for (i, row) in later.chunks_exact_mut(dim).enumerate() {
            add_scaled(&mut row[k + 1..], -normal[i], image);
            add_scaled(&mut row[k + 1..], -image[i], normal);
        }
    }
}

/// Takes out the diagonal, and replaces the normals by the product of their reflections.
#[inline]
fn multiply_reflections(matrix: &mut [f64], diagonal: &mut [f64]) {
    let dim = diagonal.len();
    for k in (0..dim).rev() {
        let (head, later) = matrix.split_at_mut((k + 1) * dim);
        let own = &mut head[k * dim..];
        for row in later.chunks_exact_mut(dim) {
            let along = dot(&row[k + 1..], &own[k + 1..]);
            add_scaled(&mut row[k + 1..], -2.0 * along, &own[k + 1..]);
        }
        diagonal[k] = own[k];
        own.fill(0.0);
        own[k] = 1.0;
    }
}

/// Rotates the numbers beside the diagonal away, from the last up, with Wilkinson's shift. The vectors turn with them.
#[inline]
fn diagonalize(vectors: &mut [f64], diagonal: &mut [f64], beside: &mut [f64]) {
    let dim = diagonal.len();
    // The largest entry was about 1, so a far smaller number cannot matter even between two eigenvalues of 0.
    let is_negligible = |own: f64, pair: &[f64]| own.abs() <= f64::EPSILON * (pair[0].abs() + pair[1].abs() + 1e-3);
    for last in (1..dim).rev() {
        while !is_negligible(beside[last - 1], &diagonal[last - 1..]) {
            let first = (0..last).rfind(|&k| is_negligible(beside[k], &diagonal[k..])).map_or(0, |k| k + 1);
            let (half_gap, own) = ((diagonal[last - 1] - diagonal[last]) / 2.0, beside[last - 1]);
            let shift = diagonal[last] - own * own / (half_gap + libm::hypot(half_gap, own).copysign(half_gap));
            let (mut kept, mut bulge) = (diagonal[first] - shift, beside[first]);
            for k in first..last {
                let length = libm::hypot(kept, bulge);
                let (cos, sin) = if length > 0.0 { (kept / length, bulge / length) } else { (1.0, 0.0) };
                if k > first {
                    beside[k - 1] = length;
                }
                let turned = sin * (diagonal[k + 1] - diagonal[k]) + 2.0 * cos * beside[k];
                (diagonal[k], diagonal[k + 1]) = (diagonal[k] + sin * turned, diagonal[k + 1] - sin * turned);
                beside[k] = cos * turned - beside[k];
                if k + 1 < last {
                    (kept, bulge, beside[k + 1]) = (beside[k], sin * beside[k + 1], cos * beside[k + 1]);
                }
                let (upper, lower) = vectors[k * dim..][..2 * dim].split_at_mut(dim);
                upper.iter_mut().zip(lower).for_each(|(a, b)| (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eigenvectors_are_orthonormal_and_rebuild_the_matrix() {
        let kernels: [fn(f64, f64) -> f64; 4] = [
            |i, j| i.min(j) + 1.0,
            |i, j| libm::exp(-(i - j) * (i - j) / 400.0),
            |i, j| libm::sin(i * j + i + j),
            |i, j| f64::from(i == j && i < 3.0),
        ];
        for (kernel, dim) in kernels.into_iter().flat_map(|own| [1, 2, 3, 60].map(|dim| (own, dim))) {
            let matrix: Vec<f64> = (0..dim * dim).map(|at| kernel((at / dim) as f64, (at % dim) as f64)).collect();
            let (mut vectors, mut values) = (matrix.clone(), vec![0.0; dim]);
            symmetric_eigen(&mut vectors, dim, &mut values, &mut vec![0.0; dim]);
            assert!(values.is_sorted_by(|a, b| a >= b));
            for (i, j) in (0..dim * dim).map(|at| (at / dim, at % dim)) {
                let rebuilt: f64 = (0..dim).map(|k| values[k] * vectors[k * dim + i] * vectors[k * dim + j]).sum();
                let product = dot(&vectors[i * dim..][..dim], &vectors[j * dim..]);
                assert!((rebuilt - matrix[i * dim + j]).abs() <= 1e-14 * values[0].abs().max(1.0), "{dim}: {i}, {j}");
                assert!((product - f64::from(i == j)).abs() < 1e-14, "{dim}: {i}, {j}");
            }
        }
    }
}
