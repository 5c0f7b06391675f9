//! Poisson and binomial variates: inversion for a mean under 10, and Hörmann's transformed rejection (PTRS and BTRS,
//! both 1993) above.

use super::noise::Uniform;
use super::rejection::{in_f64, redo, undecided, until_accepted};
use super::{ARGUMENTS, Variate};
use crate::Float;
use crate::math::{
    LN_SQRT_2PI, Lane, Real, abs, deviance, exp, floor, ln, ln_1p, ln_1p_shortfall, ln_normal, max, min, one_minus,
    sqrt, square, stirling_remainder,
};
use crate::random::Key;
use crate::simd::{Blank, Buffers, Filled, TILE, dispatch, positions};

type L = Lane<f64>;
type Tiles<'t, const N: usize> = [&'t [f64]; N];

const INVERSION_LIMIT: f64 = 10.0;

/// Poisson with a given mean.
pub(crate) struct Poisson;

/// Binomial, given the number of trials and the probabilities of success and of failure.
pub(crate) struct Binomial;

impl Variate for Poisson {
    const ARITY: usize = 1;

    fn fill<'t, T: Float>(key: Key, [mean, ..]: [&[T]; ARGUMENTS], out: Blank<'t, T>) -> Filled<'t, T> {
        in_f64([mean], out, |mean, out| until_accepted::<Uniform, Uniform, _, 1>(key, mean, out, try_poisson))
    }
}

impl Variate for Binomial {
    const ARITY: usize = 3;

    fn fill<'t, T: Float>(key: Key, arguments: [&[T]; ARGUMENTS], out: Blank<'t, T>) -> Filled<'t, T> {
        in_f64(arguments, out, |arguments, out| binomial(key, arguments, out))
    }
}

/// Counts the rarer outcome, and reflects where that is failure.
#[inline]
fn binomial<'t>(key: Key, [n, p, q]: Tiles<'_, 3>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let (len, Buffers([rarer, counts])) = (out.len(), &mut Buffers::new());
    let rarer = rarer.blank(len).fill_with(|i| min(p[i], q[i]));
    let counts = until_accepted::<Uniform, Uniform, _, 2>(key, [n, &rarer], counts.blank(len), try_binomial);
    out.compute_long(
        [n, p, q, &counts],
        #[inline(always)]
        |[n, p, q, count]| if q < p { n - count } else { count },
    )
}

/// A hat function's proposal.
struct Proposal {
    count: L,
    /// Whether it is accepted without evaluating the density.
    squeezed: bool,
    /// The point's height under the hat, less a factor that each method supplies.
    height: L,
}

#[inline(always)]
fn propose(centre: L, [a, b]: [L; 2], squeeze: L, [u, v]: [f64; 2]) -> Proposal {
    let (u, v) = (Lane(u) - 0.5, Lane(v));
    let edge = -abs(u) + 0.5;
    let slope = a / edge;
    // The whole part is added last, so that the fraction survives at a huge mean.
    let whole = floor(centre);
    let count = whole + floor((slope * 2.0 + b) * u + (centre - whole));
    Proposal { count, squeezed: (edge >= 0.07) & (v <= squeeze), height: v * edge / (b * edge + slope) }
}

#[inline(always)]
fn poisson_proposal(mean: f64, noise: [f64; 2]) -> (Proposal, L) {
    let mean = min(Lane(mean), L::of(f64::MAX));
    let b = sqrt(mean) * 2.53 + 0.931;
    let squeeze = L::of(0.9277) - L::of(3.6224) / (b - 2.0);
    (propose(mean + 0.43, [b * 0.02483 - 0.059, b], squeeze, noise), L::of(1.1328) / (b - 3.4) + 1.1239)
}

#[inline(always)]
fn binomial_proposal(n: f64, p: f64, noise: [f64; 2]) -> (Proposal, L) {
    let (mean, p) = (Lane(n * p), Lane(p));
    let stddev = sqrt(mean * one_minus(p));
    let b = stddev * 2.53 + 1.15;
    let inverse = L::of(1.0) / b;
    let proposal = propose(mean + 0.5, [b * 0.0248 + p * 0.01 - 0.0873, b], inverse * -4.2 + 0.92, noise);
    (proposal, (inverse * 5.1 + 2.83) * stddev)
}

#[inline(always)]
fn accept_if(accepted: bool, count: L) -> f64 {
    if accepted { count.0 } else { f64::NAN }
}

/// The places whose mean calls for inversion. They are marked as decided, to keep them out of the density test.
#[inline]
fn set_aside_small<'p>(means: &[f64], tile: &mut [f64], room: &'p mut [u16; TILE]) -> &'p [u16] {
    let small = positions(
        means,
        room,
        #[inline(always)]
        |mean| mean < INVERSION_LIMIT,
    );
    small.iter().for_each(|&place| tile[usize::from(place)] = 0.0);
    small
}

#[inline]
fn try_poisson<'t>([mean]: Tiles<'_, 1>, [u, v]: Tiles<'_, 2>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let mut tile = out.compute_long(
        [mean, u, v],
        #[inline(always)]
        |[mean, u, v]| {
            let (proposal, _) = poisson_proposal(mean, [u, v]);
            accept_if(proposal.squeezed, proposal.count)
        },
    );
    let [small, doubtful] = &mut [[0; TILE]; 2];
    let small = set_aside_small(&mean[..tile.len()], &mut tile, small);
    let doubtful = undecided(&tile, doubtful);
    redo(&mut tile, doubtful, [mean, u, v], |inputs, out| {
        out.compute_long(
            inputs,
            #[inline(always)]
            |[mean, u, v]| {
                let (Proposal { count, height, .. }, factor) = poisson_proposal(mean, [u, v]);
                // Stirling's form, with its square root inside the one logarithm. For 0!, 1! stands in.
                let positive = max(count, L::of(1.0));
                let peak = if count == 0.0 { L::of(0.0) } else { -stirling_remainder(positive) - LN_SQRT_2PI };
                let log_prob = peak - deviance(count, min(Lane(mean), L::of(f64::MAX)));
                accept_if((count >= 0.0) & (ln_normal(square(height * factor) * positive) * 0.5 <= log_prob), count)
            },
        )
    });
    redo(&mut tile, small, [mean, u], |[mean, u], out| {
        let mut room = Buffers::new();
        let start = room.compute(
            out.len(),
            || 4,
            [mean, u],
            #[inline(always)]
            |[mean, u]| [u, exp(Lane(-mean)).0, mean, 0.0],
        );
        invert(start, out)
    });
    tile
}

#[inline]
fn try_binomial<'t>([n, p]: Tiles<'_, 2>, [u, v]: Tiles<'_, 2>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let mut tile = out.compute_long(
        [n, p, u, v],
        #[inline(always)]
        |[n, p, u, v]| {
            let (proposal, _) = binomial_proposal(n, p, [u, v]);
            accept_if(proposal.squeezed & (proposal.count >= 0.0) & (proposal.count <= n), proposal.count)
        },
    );
    let ([small, doubtful], Buffers([means])) = (&mut [[0; TILE]; 2], &mut Buffers::new());
    let small = set_aside_small(&means.blank(tile.len()).fill_with(|i| n[i] * p[i]), &mut tile, small);
    let doubtful = undecided(&tile, doubtful);
    redo(&mut tile, doubtful, [n, p, u, v], |inputs, out| {
        out.compute_long(
            inputs,
            #[inline(always)]
            |[n, p, u, v]| {
                let (Proposal { count, height, .. }, factor) = binomial_proposal(n, p, [u, v]);
                let (n, p) = (Lane(n), Lane(p));
                let ((log_here, root_here), (log_mode, root_mode)) =
                    (binomial_shape(count, n, p), binomial_shape(floor((n + 1.0) * p), n, p));
                let under = ln(height * factor * sqrt(root_here / root_mode)) <= log_here - log_mode;
                accept_if((count >= 0.0) & (count <= n) & under, count)
            },
        )
    });
    redo(&mut tile, small, [n, p, u], |[n, p, u], out| {
        let mut room = Buffers::new();
        let start = room.compute(
            out.len(),
            || 4,
            [n, p, u],
            #[inline(always)]
            |[n, p, u]| [u, exp(ln_1p(Lane(-p)) * n).0, n * (p / (1.0 - p)), p / (1.0 - p)],
        );
        invert(start, out)
    });
    tile
}

/// `(a, b)` such that the binomial probability of `k` is proportional to `exp(a) / √b`.
#[inline(always)]
fn binomial_shape(k: L, n: L, p: L) -> (L, L) {
    let (successes, failures) = (max(k, L::of(1.0)), max(n - k, L::of(1.0)));
    let remainders = stirling_remainder(successes) + stirling_remainder(failures);
    // Stirling's form fails for 0!, so 1! stands in, and this undoes its remainder and its √(2π).
    let mend = if (k == 0.0) | (k == n) { L::of(1.0) } else { L::of(0.0) };
    // Both deviances take the same difference from the mean, which n − k would round away at a huge n.
    let (mean, rest) = (n * p, n - n * p);
    let gap = k - mean;
    let of_failures = if k == n { rest } else { (n - k) * ln_1p_shortfall(gap / (n - k)) };
    (mend - remainders - deviance(k, mean) - of_failures, successes * (failures / n))
}

/// Sequential search from 0, where P(k + 1) = P(k) (a − b k) / (k + 1). Every element takes each step together.
#[inline]
fn invert<'t>([left, mass, a, b]: [&mut [f64]; 4], out: Blank<'t, f64>) -> Filled<'t, f64> {
    let mut counts = out.splat(0.0);
    dispatch(
        &mut *counts,
        #[inline(always)]
        move |counts| {
            let len = counts.len();
            let (left, mass, a, b) = (&mut left[..len], &mut mass[..len], &a[..len], &b[..len]);
            for k in (0..).map(f64::from) {
                let (inverse, mut searching) = (1.0 / (k + 1.0), false);
                for i in 0..len {
                    left[i] -= mass[i];
                    let ratio = a[i] - b[i] * k;
                    mass[i] *= ratio * inverse;
                    // Rounding can leave a sliver of u when the mass has run out.
                    let further = (left[i] > 0.0) & (mass[i] > 1e-18) & (ratio > 0.5 * b[i]) & (counts[i] == k);
                    counts[i] += if further { 1.0 } else { 0.0 };
                    searching |= further;
                }
                if !searching {
                    break;
                }
            }
        },
    );
    counts
}
