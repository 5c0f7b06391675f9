//! Binomial variates: by sequential search at a small mean, and otherwise by Hörmann's transformed rejection (BTRS, 1993).

use super::noise::{FromWords, Uniform};
use super::rejection::{accept_if, in_f64, redo, undecided, until_accepted};
use super::search::{search, search_one};
use super::{ARGUMENTS, Variate};
use crate::Float;
use crate::math::{
    Lane, Plain, abs, deviance, exp_of_negative, floor, ln, ln_1p, ln_1p_shortfall, max, min, one_minus, sqrt,
    stirling_remainder,
};
use crate::random::Key;
use crate::simd::{Ahead, Blank, Buffer, Buffers, Filled, TILE, positions};
use rand::Rng;

type Tiles<'t, const N: usize> = [&'t [f64]; N];

/// The mean below which a sequential search is the quicker method. Seeded draws depend on it.
const SEARCH_LIMIT: f64 = 40.0;

/// Binomial, given the number of trials and the probabilities of success and of failure.
pub(crate) struct Binomial;

impl Variate for Binomial {
    const ARITY: usize = 3;

    #[inline]
    fn one<G: Rng + ?Sized>([n, success, failure]: [f64; ARGUMENTS], _: f64, rng: &mut G) -> f64 {
        let p = min(success, failure);
        let count = loop {
            if n * p < SEARCH_LIMIT {
                break search_one(exp_of_negative(ln_1p(-p) * n), |k| (n - k) * (p / (1.0 - p)), rng);
            }
            let proposal = propose(n, p, [Uniform::from_rng(rng), Uniform::from_rng(rng)]);
            if (0.0..=n).contains(&proposal.count) && (proposal.squeezed || is_under(&proposal, n, p)) {
                break proposal.count;
            }
        };
        if failure < success { n - count } else { count }
    }

    fn fill_ahead<'t, T: Float>(
        key: Key,
        arguments: [&[T]; ARGUMENTS],
        ahead: Ahead,
        out: Blank<'t, T>,
    ) -> Filled<'t, T> {
        in_f64(arguments, out, |arguments, out| binomial(key, ahead, arguments, out))
    }
}

/// Counts the rarer outcome, and reflects where that is failure.
#[inline]
fn binomial<'t>(key: Key, ahead: Ahead, [n, p, q]: Tiles<'_, 3>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let (len, Buffers([rarer, counts])) = (out.len(), &mut Buffers::new());
    let rarer = rarer.blank(len).compute([p, q], |[p, q]| min(p, q));
    let counts = until_accepted::<Uniform, Uniform, _, 2>((key, ahead), [n, &rarer], counts.blank(len), try_binomial);
    out.compute_long(
        [n, p, q, &counts],
        #[inline(always)]
        |[n, p, q, count]| if q < p { n - count } else { count },
    )
}

/// A hat function's proposal.
struct Proposal<L> {
    count: L,
    /// Whether it is accepted without evaluating the density.
    squeezed: bool,
    /// The point's height under the hat, in units of the probability at the mode.
    height: L,
}

#[inline(always)]
fn propose<L: Plain>(n: L, p: L, [u, v]: [L; 2]) -> Proposal<L> {
    let (mean, u) = (n * p, u - 0.5);
    let stddev = sqrt(mean * one_minus(p));
    let b = stddev * 2.53 + 1.15;
    let (inverse, edge, centre) = (L::of(1.0) / b, -abs(u) + 0.5, mean + 0.5);
    let slope = (b * 0.0248 + p * 0.01 - 0.0873) / edge;
    // The whole part is added last, so that the fraction survives at a huge mean.
    let whole = floor(centre);
    Proposal {
        count: whole + floor((slope * 2.0 + b) * u + (centre - whole)),
        squeezed: (edge >= 0.07) & (v <= inverse * -4.2 + 0.92),
        height: v * edge / (b * edge + slope) * ((inverse * 5.1 + 2.83) * stddev),
    }
}

/// The exact test of a proposal.
#[inline(always)]
fn is_under<L: Plain>(&Proposal { count, height, .. }: &Proposal<L>, n: L, p: L) -> bool {
    let ((log_here, root_here), (log_mode, root_mode)) =
        (binomial_shape(count, n, p), binomial_shape(floor((n + 1.0) * p), n, p));
    ln(height * sqrt(root_here / root_mode)) <= log_here - log_mode
}

#[inline]
fn try_binomial<'t>([n, p]: Tiles<'_, 2>, [u, v]: Tiles<'_, 2>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let (mut room, mut places) = (Buffer::new(), [0; TILE]);
    let means = room.blank(out.len()).compute([n, p], |[n, p]| n * p);
    let large = positions(
        &means,
        &mut places,
        #[inline(always)]
        |mean| mean >= SEARCH_LIMIT,
    );
    if large.len() == out.len() {
        return try_large_binomial([n, p, u, v], out);
    }
    let mut tile = search_binomial([n, p, u], out);
    redo(&mut tile, large, [n, p, u, v], try_large_binomial);
    tile
}

#[inline]
fn try_large_binomial<'t>([n, p, u, v]: Tiles<'_, 4>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let mut tile = out.compute_long(
        [n, p, u, v],
        #[inline(always)]
        |[n, p, u, v]| {
            let proposal = propose(Lane(n), Lane(p), [Lane(u), Lane(v)]);
            accept_if(proposal.squeezed & (proposal.count >= 0.0) & (proposal.count <= n), proposal.count)
        },
    );
    let mut doubtful = [0; TILE];
    let doubtful = undecided(&tile, &mut doubtful);
    redo(&mut tile, doubtful, [n, p, u, v], |inputs, out| {
        out.compute_long(
            inputs,
            #[inline(always)]
            |[n, p, u, v]| {
                let proposal = propose(Lane(n), Lane(p), [Lane(u), Lane(v)]);
                accept_if(
                    (proposal.count >= 0.0) & (proposal.count <= n) & is_under(&proposal, Lane(n), Lane(p)),
                    proposal.count,
                )
            },
        )
    });
    tile
}

/// `(a, b)` such that the binomial probability of `k` is proportional to `exp(a) / √b`.
#[inline(always)]
fn binomial_shape<L: Plain>(k: L, n: L, p: L) -> (L, L) {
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

/// A large mean gives 0.
#[inline]
fn search_binomial<'t>([n, p, u]: Tiles<'_, 3>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let Buffers([masses, odds]) = &mut Buffers::new();
    let masses = &*masses.blank(out.len()).compute_long(
        [n, p],
        #[inline(always)]
        |[n, p]| if n * p < SEARCH_LIMIT { exp_of_negative(ln_1p(Lane(-p)) * n).0 } else { 0.0 },
    );
    let odds = &*odds.blank(out.len()).compute([p], |[p]| p / (1.0 - p));
    search([u, masses], [n, odds], out, |[n, odds], k| (n - k) * odds)
}
