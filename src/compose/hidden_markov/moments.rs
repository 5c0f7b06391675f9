//! The moments of a path.

use super::chain::Chain;
use super::emissions::Emissions;
use super::law::HiddenMarkovLaw;
use crate::column::Column;
use crate::law::{Law, Statistic};
use crate::linalg::{add_scaled, dot};
use crate::{Float, Result};

/// A statistic of the mixture at each step.
pub(super) fn of_each_step<'t, T: Float>(
    law: &HiddenMarkovLaw<T>,
    slots: &[Column<'t>],
    statistic: Statistic,
) -> Result<Column<'t>> {
    let (rows, steps) = (Column::most_rows(slots), law.steps);
    let shares = Chain::new(slots).marginals(steps).ungrouped(rows, &[steps], &[steps]);
    let results = law.emissions.blend.statistic(Emissions::<T>::slots(slots, shares, [rows, steps]), statistic)?;
    Ok(results.grouped(rows, steps))
}

/// The covariance of every pair of a path's numbers. Two steps depend on each other only through their states' means.
pub(super) fn covariance<'t, T: Float>(law: &HiddenMarkovLaw<T>, slots: &[Column<'t>]) -> Result<Column<'t>> {
    let (rows, states, steps, width) = (Column::most_rows(slots), law.states(), law.steps, law.width());
    let within = if law.emissions.event.is_empty() { Statistic::Variance } else { Statistic::Covariance };
    let (chain, certain) = (Chain::new(slots), slots[0].vector(states, |_| 1.0).as_diagonal());
    // The mixture that is certain of a state has that state's mean.
    let each = Emissions::<T>::slots(slots, certain.ungrouped(rows, &[states], &[states]), [rows, states]);
    let state_means = law.emissions.blend.statistic(each, Statistic::Mean)?.grouped(rows, states).transposed(width);
    let inputs = [
        chain.transition,
        chain.marginals(steps),
        state_means,
        of_each_step(law, slots, Statistic::Mean)?,
        of_each_step(law, slots, within)?,
    ];
    let (side, [mut carried, mut next]) = (steps * width, [0; 2].map(|_| slots[0].scratch(states)));
    Ok(Column::from_events(inputs, side * side, |[transition, marginals, state_means, means, within], out| {
        let of_states = |number: usize| &state_means[number % width * states..][..states];
        for (i, step) in (0..side).map(|i| (i, i / width)) {
            out[i * side + step * width..][..width].copy_from_slice(&within[i * width..][..width]);
            // The covariance of number i with the indicator of each state, which the chain carries forward.
            (0..states).for_each(|k| carried[k] = marginals[step * states + k] * (of_states(i)[k] - means[i]));
            for later in step + 1..steps {
                next.fill(0.0);
                (0..states).for_each(|k| add_scaled(next, carried[k], &transition[k * states..]));
                std::mem::swap(&mut carried, &mut next);
                for j in later * width..(later + 1) * width {
                    let entry = dot(carried, of_states(j)) - means[j] * carried.iter().sum::<f64>();
                    (out[i * side + j], out[j * side + i]) = (entry, entry);
                }
            }
        }
    }))
}
