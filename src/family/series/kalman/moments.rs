//! The second moments of the observations, before any has been seen.

use super::filter::Filter;
use super::products::{add_dots, add_product, make_symmetric};
use super::{Parameters, Sizes, System, root};
use crate::column::Column;

/// Writes H P to `seen`, and H P Hᵀ + R to `out`.
#[inline]
fn observe(observation: &[f64], noise: &[f64], state: &[f64], seen: &mut [f64], out: &mut [f64]) {
    let states = state.len().isqrt();
    seen.fill(0.0);
    add_product(seen, 1.0, observation, state, [states, states]);
    out.copy_from_slice(noise);
    add_dots(out, 1.0, seen, observation, states);
    make_symmetric(out, noise.len().isqrt());
}

/// 1 if every observation is sure to have a density given the earlier ones, and otherwise 0.
///
/// A state's covariance is at least the initial one or Q, so it is enough to try those two.
#[inline]
pub(crate) fn is_noisy(inputs @ [_, _, observation, noise]: [Column<'_>; 4]) -> Column<'_> {
    let [seen, total, factor] = [observation, noise, noise].map(|like| like.scratch(like.width()));
    Column::from_events(inputs, 1, |[initial, transition, observation, noise], out| {
        out[0] = f64::from([initial, transition].iter().all(|state| {
            observe(observation, noise, state, seen, total);
            root::factorize(total, f64::EPSILON, factor) == noise.len().isqrt()
        }));
    })
}

/// Is given a step, the covariance H P of its observation and its state, and that of the observation with itself.
type Visit<'v> = dyn FnMut(&System<'_>, usize, [&[f64]; 2], &mut [f64]) + 'v;

/// `width` numbers for each series, which `visit` writes.
#[inline]
fn over_steps<'t>(parameters: Parameters<'t>, [steps, width]: [usize; 2], visit: &mut Visit<'_>) -> Column<'t> {
    let (sizes @ Sizes { states, outputs }, tile) = (Sizes::of(&parameters), parameters[0]);
    let (mut filter, missing) = (Filter::new(tile, sizes), tile.vector(outputs, |_| f64::NAN).numbers());
    let (seen, own) = (tile.scratch(outputs * states), tile.scratch(outputs * outputs));
    Column::from_events(parameters, width, |parameters, out| {
        let system = System::new(parameters);
        filter.start(&system);
        for step in 0..steps {
            observe(system.observation, system.observation_covariance, &filter.belief[states..], seen, own);
            visit(&system, step, [seen, own], out);
            filter.step(&system, missing);
        }
    })
}

/// The variance of each output at each step.
#[inline]
pub(crate) fn variances(parameters: Parameters<'_>, steps: usize) -> Column<'_> {
    let outputs = Sizes::of(&parameters).outputs;
    over_steps(parameters, [steps, steps * outputs], &mut |_, step, [_, own], out| {
        (0..outputs).for_each(|j| out[step * outputs + j] = own[j * (outputs + 1)]);
    })
}

/// The covariance of every pair of those.
#[inline]
pub(crate) fn covariance(parameters: Parameters<'_>, steps: usize) -> Column<'_> {
    let Sizes { states, outputs } = Sizes::of(&parameters);
    let [mut carried, mut next, block] = [states, states, outputs].map(|len| parameters[0].scratch(outputs * len));
    let side = steps * outputs;
    over_steps(parameters, [steps, side * side], &mut |system, step, [seen, own], out| {
        carried.copy_from_slice(seen);
        block.copy_from_slice(own);
        for later in step..steps {
            for (at, &entry) in block.iter().enumerate() {
                let (i, j) = (step * outputs + at / outputs, later * outputs + at % outputs);
                (out[i * side + j], out[j * side + i]) = (entry, entry);
            }
            next.fill(0.0);
            add_dots(next, 1.0, carried, system.transition, states);
            std::mem::swap(&mut carried, &mut next);
            block.fill(0.0);
            add_dots(block, 1.0, carried, system.observation, states);
        }
    })
}
