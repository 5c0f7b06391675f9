//! Poisson and binomial variates. A small mean is inverted by sequential search. Above that the Poisson is inverted
//! through its normal expansion (Giles, 2016), and the binomial uses Hörmann's transformed rejection (BTRS, 1993).

use super::noise::{Normal, Uniform, noise};
use super::rejection::{in_f64, redo, undecided, until_accepted};
use super::search::search;
use super::{ARGUMENTS, Variate};
use crate::Float;
use crate::math::special::gamma_tails;
use crate::math::{
    Lane, Level, Real, Side, abs, deviance, exp, floor, ln, ln_1p, ln_1p_shortfall, max, min, normal_tails, one_minus,
    recip_sqrt, sqrt, stirling_remainder,
};
use crate::numeric::discrete_quantile;
use crate::random::Key;
use crate::simd::{Blank, Buffer, Buffers, Filled, TILE, positions};

type L = Lane<f64>;
type Tiles<'t, const N: usize> = [&'t [f64]; N];

/// The means below which a sequential search is the quicker method. Seeded draws depend on them.
const POISSON_SEARCH: f64 = 10.0;
const BINOMIAL_SEARCH: f64 = 40.0;

/// Poisson with a given mean.
pub(crate) struct Poisson;

/// Binomial, given the number of trials and the probabilities of success and of failure.
pub(crate) struct Binomial;

impl Variate for Poisson {
    const ARITY: usize = 1;

    fn fill<'t, T: Float>(key: Key, [mean, ..]: [&[T]; ARGUMENTS], out: Blank<'t, T>) -> Filled<'t, T> {
        in_f64([mean], out, |mean, out| poisson(key, mean, out))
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
    let rarer = rarer.blank(len).compute([p, q], |[p, q]| min(p, q));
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

/// The Poisson quantile at the level of the normal variate `z`, or NaN where the expansion is too close to call.
#[inline(always)]
fn poisson_near_normal(mean: f64, z: f64) -> f64 {
    let (mean, z) = (min(Lane(mean), L::of(f64::MAX)), Lane(z));
    let inverse = recip_sqrt(max(mean, L::of(1.0)));
    let (stddev, whole, zz) = (mean * inverse, floor(mean), z * z);
    let offset = (mean - whole) + stddev * z + zz * (1.0 / 6.0) + 1.0 / 3.0 - z * (zz + 2.0) * inverse * (1.0 / 72.0);
    // Giles's bound on the expansion's error, which the tests check over the range where it is used.
    let doubt = (zz * (zz + 2.0) + 4.0) * inverse * inverse * (1.0 / 160.0);
    let steps = floor(offset - doubt);
    accept_if((steps == floor(offset + doubt)) & (abs(z) < 5.0) & (z > stddev * -0.7), whole + steps)
}

#[inline]
fn poisson_quantile(mean: f64, z: f64) -> f64 {
    let (ln_mean, level) = (ln(mean), Level::new(normal_tails(abs(z)).sf, Side { upper: z > 0.0, log: false }));
    let guess = mean + sqrt(mean) * z + (z * z - 1.0) / 6.0;
    discrete_quantile(&|k| gamma_tails(k + 1.0, mean, ln_mean).swapped(), level, (0.0, f64::INFINITY), guess)
}

#[inline]
fn poisson<'t>(key: Key, [mean]: Tiles<'_, 1>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let (len, Buffers([normals, uniforms])) = (out.len(), &mut Buffers::new());
    let z = noise::<Normal, f64>(key.stream(0), normals.blank(len));
    let mut tile = out.compute_long(
        [mean, &z],
        #[inline(always)]
        |[mean, z]| poisson_near_normal(mean, z),
    );
    let [small, doubtful] = &mut [[0; TILE]; 2];
    let small = positions(
        &mean[..len],
        small,
        #[inline(always)]
        |mean| mean < POISSON_SEARCH,
    );
    if !small.is_empty() {
        let u = &*noise::<Uniform, f64>(key.stream(1), uniforms.blank(len));
        redo(&mut tile, small, [mean, u], search_poisson);
    }
    for i in undecided(&tile, doubtful).iter().map(|&place| usize::from(place)) {
        tile[i] = poisson_quantile(min(mean[i], f64::MAX), z[i]);
    }
    tile
}

#[inline]
fn try_binomial<'t>([n, p]: Tiles<'_, 2>, [u, v]: Tiles<'_, 2>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let (mut room, mut places) = (Buffer::new(), [0; TILE]);
    let means = room.blank(out.len()).compute([n, p], |[n, p]| n * p);
    let large = positions(
        &means,
        &mut places,
        #[inline(always)]
        |mean| mean >= BINOMIAL_SEARCH,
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
            let (proposal, _) = binomial_proposal(n, p, [u, v]);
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
                let (Proposal { count, height, .. }, factor) = binomial_proposal(n, p, [u, v]);
                let (n, p) = (Lane(n), Lane(p));
                let ((log_here, root_here), (log_mode, root_mode)) =
                    (binomial_shape(count, n, p), binomial_shape(floor((n + 1.0) * p), n, p));
                let under = ln(height * factor * sqrt(root_here / root_mode)) <= log_here - log_mode;
                accept_if((count >= 0.0) & (count <= n) & under, count)
            },
        )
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

#[inline]
fn search_poisson<'t>([mean, u]: Tiles<'_, 2>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let mut room = Buffer::new();
    let masses = room.blank(out.len()).compute_long(
        [mean],
        #[inline(always)]
        |[mean]| exp(Lane(-mean)).0,
    );
    search([u, &masses], [mean], out, |[mean], _| mean)
}

/// A large mean gives 0.
#[inline]
fn search_binomial<'t>([n, p, u]: Tiles<'_, 3>, out: Blank<'t, f64>) -> Filled<'t, f64> {
    let mut room = Buffers::new();
    let [masses, odds] = room.compute(
        out.len(),
        || 2,
        [n, p],
        #[inline(always)]
        |[n, p]| [if n * p < BINOMIAL_SEARCH { exp(ln_1p(Lane(-p)) * n).0 } else { 0.0 }, p / (1.0 - p)],
    );
    search([u, masses], [n, odds], out, |[n, odds], k| (n - k) * odds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_poisson_expansion_is_right_wherever_it_decides() {
        let mut decided = 0;
        for mean in (0..120).map(|i| POISSON_SEARCH * 1.06_f64.powi(i)) {
            for z in (-1500..1500).map(|i| f64::from(i) / 299.0) {
                let count = poisson_near_normal(mean, z);
                assert!(count.is_nan() || count == poisson_quantile(mean, z), "mean {mean}, z {z}");
                decided += usize::from(!count.is_nan());
            }
        }
        assert!(decided > 300_000);
    }
}
