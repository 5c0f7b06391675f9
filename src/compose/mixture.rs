//! A weighted choice among distributions.

use super::blend::{Blend, Weighing};
use super::components::Components;
use crate::column::Column;
use crate::description::{Part, Recipe, Role};
use crate::distribution::{Batch, Call, questions, sampler};
use crate::engine::IntoOperand;
use crate::error::{ensure, error};
use crate::family::all::Categorical;
use crate::family::parts::weights::Weights;
use crate::kernel::Layout;
use crate::law::{Groups, Law, Noise, Sampler, SharedLaw, Work};
use crate::plan::{Slot, Stage, join_axes};
use crate::shape::Shape;
use crate::{Distribution, DynDistribution, Float, Result, broadcast_shapes};
use ndarray::ArrayD;
use std::sync::Arc;

const NAME: &str = "Mixture";

/// A distribution that picks a component by the weights of a [`Categorical`], and draws from it.
///
/// Its parameters are `weights.probs` or `weights.logits`, then the components' under `components`, as in
/// `components.loc`, or `components.0.loc` for a list.
///
/// ```
/// use ndprob::prelude::*;
///
/// let d = Mixture::new(Categorical::new([0.25, 0.75])?, Normal::new([-4.0, 4.0], 1.0)?)?;
/// assert_eq!(d.mean()?.item()?, 2.0);
/// let (log_prob, responsibilities) = d.log_prob_and_responsibilities([-3.0, 0.0, 5.0])?;
/// assert_eq!((log_prob.shape(), responsibilities.shape()), (&[3][..], &[3, 2][..]));
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Mixture<'a, T: Float = f64>(Batch<'a, T>, Arc<Blend<T>>);

crate::__distribution!(Mixture);

impl<'a, T: Float> Mixture<'a, T> {
    /// From components that lie along the last batch axis of one distribution, of any event shape.
    pub fn new(weights: Categorical<'a, T>, components: impl Distribution<T> + 'a) -> Result<Self> {
        Self::from_batch(weights, components.into_raw().grouped()?)
    }

    fn from_batch(weights: Categorical<'a, T>, all: Batch<'a, T>) -> Result<Self> {
        let (count, first) = (weights.categories(), weights.0.slots.len());
        let misfit =
            || error!(Shape, "{NAME}: there are {count} weights, but the components have batch shape {:?}", all.shape);
        let batch = all.shape.strip_suffix(&[count]).ok_or_else(misfit)?;
        let mut slots = Batch::slots_under(weights.0.slots, "weights");
        slots.append(&mut Batch::slots_under(all.slots, "components"));
        let groups = Groups { own: join_axes(&mut slots[first..], 1)?, full: [count].into() };
        let components = Components::Batched { law: all.law, first, groups };
        let part = Part::one("components", Role::Distribution([count].into()), all.recipe);
        Self::build(weights.0.law, [&weights.0.shape, batch, &all.event], slots, (components, part))
    }

    /// From components of any families that have one event shape.
    ///
    /// At a value where some components have a mass of their own, `log_prob` is the logarithm of that mass, and the densities
    /// of the others add nothing.
    pub fn from_list(weights: Categorical<'a, T>, components: Vec<DynDistribution<'a, T>>) -> Result<Self> {
        let (count, given) = (weights.categories(), components.len());
        ensure!(count == given, Shape, "{NAME}: there are {count} weights, but {given} components");
        let list = components.into_iter().map(|one| one.0.grouped()).collect::<Result<Vec<_>>>()?;
        let first = list[0].event.clone();
        for (index, Batch { event, .. }) in list.iter().enumerate() {
            ensure!(
                *event == first,
                Shape,
                "{NAME}: component {index} has event shape {event:?}, but the first has {first:?}"
            );
        }
        let batch = broadcast_shapes(&list.iter().map(|one| &*one.shape).collect::<Vec<_>>())
            .map_err(|error| error.within(NAME))?;
        let mut slots = Batch::slots_under(weights.0.slots, "weights");
        let part =
            Part::list("components", Role::Distribution(Shape::default()), list.iter().map(|one| one.recipe.clone()));
        let parts = Batch::append_parts(list.into_iter(), "components", &mut slots);
        Self::build(weights.0.law, [&weights.0.shape, &batch, &first], slots, (Components::Listed(parts), part))
    }

    fn build(
        weights: SharedLaw<T>,
        [of_weights, batch, event]: [&[usize]; 3],
        slots: Vec<Slot<'a, T>>,
        (components, part): (Components<T>, Part),
    ) -> Result<Self> {
        let batch = broadcast_shapes(&[of_weights, batch]).map_err(|error| error.within(NAME))?;
        let law = Arc::new(Blend::new(NAME, Categories(weights), components, event));
        let weights = Part::one("weights", Role::Distribution(Shape::default()), Recipe::new("Categorical"));
        Ok(Self(
            Batch::new(batch, Shape::new(event), slots, SharedLaw(law.clone())).made_of(weights).made_of(part),
            law,
        ))
    }

    /// `log_prob`, and each component's probability given the value along a further last axis: the E step of EM.
    ///
    /// A value outside the support has responsibilities of 0.
    pub fn log_prob_and_responsibilities<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<(ArrayD<T>, ArrayD<T>)> {
        let (value, law) = (value.into_operand()?, &*self.1);
        let stage: &Stage<'_> = &|tile| law.responsibilities(tile.slots, tile.arguments[0]);
        let shares = questions::at_values(&self.0, &[&value], (law.effort(Work::Density), None), stage, |call| {
            Call { result: Some(&[law.count()]), ..call }.array()
        })?;
        Ok((self.log_prob(value)?, shares))
    }
}

/// A categorical law, whose slots come first.
struct Categories<T>(SharedLaw<T>);

impl<T: Float> Categories<T> {
    fn layout(&self) -> &Layout {
        Layout::of(&*self.0).expect("a categorical is an event family")
    }
}

impl<T: Float> Weighing<T> for Categories<T> {
    fn keeps_empty_components(&self) -> bool {
        false
    }

    fn shares<'t>(&self, slots: &[Column<'t>]) -> Column<'t> {
        self.layout().read::<Weights<'t>>(slots).shares.get()
    }

    fn log_shares<'t>(&self, slots: &[Column<'t>]) -> Column<'t> {
        self.layout().read::<Weights<'t>>(slots).log_shares.get()
    }

    fn choose<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        self.0.draw(&slots[..self.layout().len()], noise)
    }

    fn chooser(&self, slots: &[Column<'_>]) -> Result<Sampler> {
        sampler(&self.0, &slots[..self.layout().len()])
    }
}
