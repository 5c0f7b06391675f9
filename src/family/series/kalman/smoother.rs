//! The backward pass of de Jong (1989), which inverts no state's covariance and so allows singular ones.
//!
//! It carries the slope r of the later observations' log-density in a state's predicted mean, and the curvature N, which
//! is minus the second derivative. Those give both the smoothed states and the gradient.

use super::filter::{Filter, Update};
use super::products::{add_dots, add_product, add_transposed_product, make_symmetric};
use super::{Parameters, Sizes, System, root};
use crate::column::Column;
use crate::linalg::{gram, transpose};

/// The steps between two saved beliefs. The backward pass filters each such block again, which keeps its updates in the
/// cache: a record of a whole long series would make every step slower.
pub(super) const BLOCK: usize = 128;

/// Filters a series, and gives its log-density. It saves the belief before each block, if there is room for them.
#[inline]
pub(super) fn forward(filter: &mut Filter<'_>, system: &System<'_>, y: &[f64], saved: &mut [f64]) -> f64 {
    let (outputs, mut saved, mut total) = (filter.sizes.outputs, saved.chunks_exact_mut(filter.sizes.belief()), 0.0);
    filter.start(system);
    for block in y.chunks(BLOCK * outputs) {
        if let Some(room) = saved.next() {
            room.copy_from_slice(filter.belief);
        }
        total += block.chunks_exact(outputs).map(|y| filter.step(system, y)).sum::<f64>();
    }
    total
}

/// The numbers that [`forward`] saves for a series of `len` numbers.
pub(super) fn saved_len(sizes: Sizes, len: usize) -> usize {
    len.div_ceil(BLOCK * sizes.outputs) * sizes.belief()
}

/// What the backward pass knows at one step. G is the [gain](Update::gain).
pub(super) struct Smoother<'t> {
    /// r and N for the next state. When the pass ends, they are those of the first.
    pub slope: &'t mut [f64],
    pub curvature: &'t mut [f64],
    /// N A.
    pub half_carried: &'t mut [f64],
    /// Aᵀ r and Aᵀ N A, which belong to this state's filtered mean.
    carried_slope: &'t mut [f64],
    carried_curvature: &'t mut [f64],
    /// G Aᵀ N A.
    pub gained_curvature: &'t mut [f64],
    /// The slope of the whole log-density in this observation's mean, and its curvature.
    pub output_slope: &'t mut [f64],
    pub output_curvature: &'t mut [f64],
    /// The state's mean, given every observation.
    pub mean: &'t mut [f64],
}

/// A filter and a smoother, with room for one block's updates.
pub(super) struct Passes<'t> {
    pub filter: Filter<'t>,
    pub smoother: Smoother<'t>,
    updates: &'t mut [f64],
}

impl<'t> Passes<'t> {
    #[inline]
    pub fn new(y: Column<'t>, sizes @ Sizes { states, outputs }: Sizes) -> Self {
        let smoother = Smoother {
            slope: y.scratch(states),
            curvature: y.scratch(states * states),
            half_carried: y.scratch(states * states),
            carried_slope: y.scratch(states),
            carried_curvature: y.scratch(states * states),
            gained_curvature: y.scratch(outputs * states),
            output_slope: y.scratch(outputs),
            output_curvature: y.scratch(outputs * outputs),
            mean: y.scratch(states),
        };
        let updates = y.scratch(BLOCK.min(y.width() / outputs) * Update::len(sizes));
        Self { filter: Filter::new(y, sizes), smoother, updates }
    }

    /// Calls `visit` for each step from the last, given what [`forward`] saved.
    #[inline]
    pub fn backward(
        &mut self,
        system: &System<'_>,
        (y, saved): (&[f64], &[f64]),
        visit: &mut dyn FnMut(usize, &Update<'_>, &Smoother<'_>),
    ) {
        let (sizes, Self { filter, smoother, updates }) = (self.filter.sizes, self);
        let (len, blocks) = (Update::len(sizes), y.chunks(BLOCK * sizes.outputs));
        smoother.slope.fill(0.0);
        smoother.curvature.fill(0.0);
        for (number, (block, belief)) in blocks.zip(saved.chunks_exact(sizes.belief())).enumerate().rev() {
            let updates = &mut updates[..block.len() / sizes.outputs * len];
            filter.resume(belief);
            for (y, update) in block.chunks_exact(sizes.outputs).zip(updates.chunks_exact_mut(len)) {
                filter.step(system, y);
                update.copy_from_slice(filter.update);
            }
            for (step, update) in updates.chunks_exact_mut(len).enumerate().rev() {
                let update = Update::over(update, sizes);
                smoother.carry(system, &update, sizes);
                visit(number * BLOCK + step, &update, smoother);
                smoother.absorb(system, sizes);
            }
        }
    }
}

impl Smoother<'_> {
    /// Fills in everything from the next state's r and N.
    #[inline]
    fn carry(&mut self, system: &System<'_>, update: &Update<'_>, Sizes { states, outputs }: Sizes) {
        self.carried_slope.fill(0.0);
        add_product(self.carried_slope, 1.0, self.slope, system.transition, [states, states]);
        self.half_carried.fill(0.0);
        add_transposed_product(self.half_carried, 1.0, system.transition, self.curvature, [states, states]);
        transpose(self.half_carried, states);
        self.carried_curvature.fill(0.0);
        add_transposed_product(self.carried_curvature, 1.0, system.transition, self.half_carried, [states, states]);
        self.gained_curvature.fill(0.0);
        add_product(self.gained_curvature, 1.0, update.gain, self.carried_curvature, [states, states]);
        self.output_slope.copy_from_slice(update.scaled_surprise);
        add_dots(self.output_slope, -1.0, update.gain, self.carried_slope, states);
        self.output_curvature.copy_from_slice(update.precision);
        add_dots(self.output_curvature, 1.0, self.gained_curvature, update.gain, states);
        make_symmetric(self.output_curvature, outputs);
        self.mean.copy_from_slice(update.mean);
        add_dots(self.mean, 1.0, update.covariance, self.carried_slope, states);
    }

    /// Makes r and N those of this state, by adding its observation.
    #[inline]
    fn absorb(&mut self, system: &System<'_>, Sizes { states, outputs }: Sizes) {
        std::mem::swap(&mut self.slope, &mut self.carried_slope);
        add_product(self.slope, 1.0, self.output_slope, system.observation, [outputs, states]);
        std::mem::swap(&mut self.curvature, &mut self.carried_curvature);
        add_product(self.gained_curvature, -0.5, self.output_curvature, system.observation, [outputs, states]);
        // The term and its transpose are both wanted, and averaging the triangles supplies the second.
        add_transposed_product(self.curvature, -2.0, system.observation, self.gained_curvature, [states, states]);
        make_symmetric(self.curvature, states);
    }
}

/// The observations that a state is estimated from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Given {
    UpToItsStep,
    All,
}

/// The mean and then the covariance of the state at each step.
#[inline]
pub(crate) fn states<'t>(parameters: Parameters<'t>, y: Column<'t>, given: Given) -> Column<'t> {
    let sizes @ Sizes { states, outputs } = Sizes::of(&parameters);
    let (mut passes, len) = (Passes::new(y, sizes), sizes.belief());
    let (saved, room) = (y.scratch(saved_len(sizes, y.width())), y.scratch(states * states));
    for_series(parameters, y, y.width() / outputs * len, &mut |system, y, out| {
        if given == Given::UpToItsStep {
            passes.filter.start(system);
            for (y, belief) in y.chunks_exact(outputs).zip(out.chunks_exact_mut(len)) {
                passes.filter.step(system, y);
                belief.copy_from_slice(&passes.filter.update[..len]);
            }
            return;
        }
        forward(&mut passes.filter, system, y, saved);
        passes.backward(system, (y, saved), &mut |step, update, smoother| {
            let (mean, covariance) = out[step * len..][..len].split_at_mut(states);
            mean.copy_from_slice(smoother.mean);
            room.fill(0.0);
            add_product(room, 1.0, smoother.carried_curvature, update.covariance, [states, states]);
            covariance.copy_from_slice(update.covariance);
            add_product(covariance, -1.0, update.covariance, room, [states, states]);
            make_symmetric(covariance, states);
        });
    })
}

/// The mean and then the covariance of the state after the last step.
#[inline]
pub(crate) fn next_state<'t>(parameters: Parameters<'t>, y: Column<'t>) -> Column<'t> {
    let sizes @ Sizes { states, .. } = Sizes::of(&parameters);
    let (mut filter, factor) = (Filter::new(y, sizes), y.scratch(states * states));
    for_series(parameters, y, sizes.belief(), &mut |system, y, out| {
        forward(&mut filter, system, y, &mut []);
        out.copy_from_slice(filter.belief);
        // Rounding may leave a state that is known exactly with a variance below 0, which a constructor would refuse.
        if out.iter().all(|own| own.is_finite()) {
            root::factorize(&filter.belief[states..], f64::EPSILON, factor);
            gram(factor, states, &mut out[states..]);
        }
    })
}

type Job<'j> = dyn FnMut(&System<'_>, &[f64], &mut [f64]) + 'j;

/// `width` numbers for each series, which `job` writes.
#[inline]
fn for_series<'t>([a, b, c, d, e, f]: Parameters<'t>, y: Column<'t>, width: usize, job: &mut Job<'_>) -> Column<'t> {
    Column::from_events([a, b, c, d, e, f, y], width, |[parameters @ .., y], out| job(&System::new(parameters), y, out))
}
