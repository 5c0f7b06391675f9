//! Poisson variates by inversion: a sequential search at a small mean, and otherwise the normal expansion (Giles, 2016).

use super::noise::{FromWords, Normal, Uniform, noise, noise_ahead};
use super::rejection::{accept_if, in_f64, redo, undecided};
use super::search::{search, search_one};
use super::{ARGUMENTS, Variate, rarely};
use crate::Float;
use crate::math::special::gamma_tails;
use crate::math::{
    Lane, Level, Real, Side, abs, clamp, exp_of_negative, floor, ln, min, normal_tails, recip_sqrt, sqrt,
};
use crate::numeric::discrete_quantile;
use crate::random::Key;
use crate::simd::{Ahead, Blank, Buffer, Buffers, Filled, TILE, positions};
use rand::Rng;

/// The mean below which a sequential search is the quicker method. Seeded draws depend on it.
const SEARCH_LIMIT: f64 = 10.0;

/// Poisson with a given mean.
pub(crate) struct Poisson;

impl Variate for Poisson {
    const ARITY: usize = 1;

    #[inline(always)]
    fn prepared(mean: f64) -> f64 {
        if mean < SEARCH_LIMIT { exp_of_negative(-mean) } else { 1.0 / mean.sqrt() }
    }

    #[inline(always)]
    fn one<G: Rng + ?Sized>([mean, ..]: [f64; ARGUMENTS], prepared: f64, rng: &mut G) -> f64 {
        if mean < SEARCH_LIMIT {
            return search_one(prepared, |_| mean, rng);
        }
        let z = Normal::from_rng(rng);
        let count = Some(expansion(mean, z, prepared)).filter(|count| !count.is_nan());
        count.unwrap_or_else(|| rarely(|| poisson_quantile(mean, z)))
    }

    fn fill_ahead<'t, T: Float>(
        key: Key,
        [mean, ..]: [&[T]; ARGUMENTS],
        ahead: Ahead,
        out: Blank<'t, T>,
    ) -> Filled<'t, T> {
        in_f64([mean], out, |mean, out| poisson(key, ahead, mean, out))
    }
}

/// The Poisson quantile at the level of the normal variate `z`, given the inverse of the standard deviation, or NaN where the
/// expansion is too close to call.
#[inline(always)]
fn expansion<R: Real>(mean: R, z: R, inverse: R) -> f64 {
    let (stddev, whole, zz) = (mean * inverse, floor(mean), z * z);
    let offset = (mean - whole) + stddev * z + zz * (1.0 / 6.0) + 1.0 / 3.0 - z * (zz + 2.0) * inverse * (1.0 / 72.0);
    // Giles's bound on the expansion's error, which the tests check over the range where it is used.
    let doubt = (zz * (zz + 2.0) + 4.0) * inverse * inverse * (1.0 / 160.0);
    let steps = floor(offset - doubt);
    accept_if((steps == floor(offset + doubt)) & (abs(z) < 5.0) & (z > stddev * -0.7), Lane((whole + steps).get()))
}

#[inline]
fn poisson_quantile(mean: f64, z: f64) -> f64 {
    let (ln_mean, level) = (ln(mean), Level::new(normal_tails(abs(z)).sf, Side { upper: z > 0.0, log: false }));
    let guess = mean + sqrt(mean) * z + (z * z - 1.0) / 6.0;
    discrete_quantile(&|k| gamma_tails(k + 1.0, mean, ln_mean).swapped(), level, (0.0, f64::INFINITY), guess)
}

#[inline]
fn poisson<'t>(key: Key, ahead: Ahead, [mean]: [&[f64]; 1], out: Blank<'t, f64>) -> Filled<'t, f64> {
    let (len, Buffers([normals, inverses, uniforms])) = (out.len(), &mut Buffers::new());
    let z = noise_ahead::<Normal, f64>(key.stream(0), ahead, normals.blank(len));
    let inverses = inverses.blank(len).compute_long(
        [mean],
        #[inline(always)]
        |[mean]| recip_sqrt(clamp(Lane(mean), 1.0, f64::MAX)).0,
    );
    let mut tile = out.compute_long(
        [mean, &z, &inverses],
        #[inline(always)]
        |[mean, z, inverse]| expansion(min(Lane(mean), Lane::of(f64::MAX)), Lane(z), Lane(inverse)),
    );
    let [small, doubtful] = &mut [[0; TILE]; 2];
    let small = positions(
        &mean[..len],
        small,
        #[inline(always)]
        |mean| mean < SEARCH_LIMIT,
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
fn search_poisson<'t>([mean, u]: [&[f64]; 2], out: Blank<'t, f64>) -> Filled<'t, f64> {
    let mut room = Buffer::new();
    let masses = room.blank(out.len()).compute_long(
        [mean],
        #[inline(always)]
        |[mean]| exp_of_negative(Lane(-mean)).0,
    );
    search([u, &masses], [mean], out, |[mean], _| mean)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_poisson_expansion_is_right_wherever_it_decides() {
        let mut decided = 0;
        for mean in (0..120).map(|i| SEARCH_LIMIT * 1.06_f64.powi(i)) {
            for z in (-1500..1500).map(|i| f64::from(i) / 299.0) {
                let count = expansion(Lane(mean), Lane(z), recip_sqrt(Lane(mean)));
                assert!(count.is_nan() || count == poisson_quantile(mean, z), "mean {mean}, z {z}");
                decided += usize::from(!count.is_nan());
            }
        }
        assert!(decided > 300_000);
    }
}
