//! The image of a distribution under a bijection.

use super::image::Image;
use super::rescaled::Rescaled;
use crate::constraint::Region;
use crate::description::{Part, Recipe, Role};
use crate::distribution::Batch;
use crate::engine::Vigil;
use crate::error::{ensure, error};
use crate::law::{Kind, Law, Work};
use crate::plan::{Derive, Slot, check_slots, first_marked};
use crate::shape::Shape;
use crate::transform::Transform;
use crate::transform::step::Way;
use crate::{Distribution, Float, Result};
use std::sync::Arc;

/// The distribution of `transform.forward(x)`, for x drawn from the base.
///
/// If the transform takes more axes than the base's event has, the base's last batch axes join the event. A univariate
/// one has tails, quantiles and moments. Its parameters are the base's under `base`, then the transform's under
/// `transform`.
///
/// A base with atoms, such as a discrete or a censored one, can be shifted and scaled by [`Transform::affine`]. Its masses
/// stay as they are.
///
/// ```
/// use ndprob::prelude::*;
///
/// let action = Transformed::new(Normal::new(0.0, 1.0)?, Transform::tanh())?;
/// assert_eq!(action.cdf(0.0)?.item()?, 0.5);
/// assert_eq!(action.log_prob(2.0)?.item()?, f64::NEG_INFINITY);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Transformed<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(Transformed);

impl<'a, T: Float> Transformed<'a, T> {
    /// The transform must be a bijection on the base's support.
    pub fn new(base: impl Distribution<T> + 'a, transform: Transform<'a, T>) -> Result<Self> {
        Self::aligned(base.into_raw(), &transform)
            .and_then(|base| Self::build(base, &transform))
            .map_err(|error| error.within("Transformed"))
    }

    /// The base with the whole batch shape, and with a law that sees as much of an event as the transform must. It
    /// already has the recipe of the result.
    fn aligned(mut base: Batch<'a, T>, transform: &Transform<'a, T>) -> Result<Batch<'a, T>> {
        transform.require_bijective()?;
        ensure!(
            base.law.traits().kind == Kind::Continuous
                || (transform.skeleton.step.is_affine() && base.event.len() == base.joined),
            Unsupported,
            "the base must be continuous unless it is univariate and the transform is affine, but {} is not",
            base.name
        );
        let own = Shape::joined(&[&base.shape, &base.event]);
        let full = transform.inverse_shape(&transform.forward_shape(&own)?)?;
        let stretches =
            || error!(Shape, "the transform's parameters stretch the base's event, from {own:?} to {full:?}");
        base.shape = full.strip_suffix(&*base.event).ok_or_else(stretches)?.into();
        let missing = transform.domain_rank().saturating_sub(base.event.len());
        let taken = Role::Distribution(base.shape[base.shape.len() - missing..].into());
        let transformed = Recipe::new("Transformed").with(Part::one("base", taken, base.recipe));
        base.recipe = transformed.with(Part::one("transform", Role::Transform, transform.skeleton.recipe.clone()));
        base.joining(missing).seeing(transform.skeleton.least_ranks[0])
    }

    fn build(base: Batch<'a, T>, Transform { skeleton, slots: own }: &Transform<'a, T>) -> Result<Self> {
        let (count, (joined, event)) = (base.slots.len(), base.event.split_at(base.joined));
        let mut slots = Batch::slots_under(base.slots, "base");
        slots.extend(own.iter().map(|slot| slot.under("transform")));
        if base.law.traits().kind != Kind::Continuous {
            let batch = Batch::of(base.shape, base.event, slots, Rescaled { base: base.law, count });
            return Ok(Self(Batch { joined: base.joined, recipe: base.recipe, ..batch }));
        }
        let (map, image) = skeleton.bind(&mut slots[count..], event)?;
        let source = base.law.traits().region.unwrap_or(Region::Interval);
        let law = Image {
            regions: [source, map.region(Way::Forward, source)?],
            base: base.law.clone(),
            map,
            counts: [count, slots.len()],
            description: skeleton.description.clone(),
            is_boxed: skeleton.is_elementwise && source.rank() == 0,
            is_affine: skeleton.step.is_affine(),
            is_univariate: event.is_empty() && image.is_empty(),
        };
        // Finding the bounds shows whether the base's support leaves the transform's domain.
        let own = law.clone();
        check_slots(&slots, Vigil::Always, move |slots| {
            first_marked(slots, own.effort(Work::Density), &|tile| {
                own.bounds(tile.slots).map(|_| tile.tape.constant(0.0))
            })
            .map(drop)
        })?;
        if law.is_univariate {
            let own = law.clone();
            slots.push(Slot::table(
                &[4],
                [slots.len(); 2],
                u64::MAX,
                Derive::Shared(Arc::new(move |slots| own.edge_table(slots))),
            ));
        }
        Ok(Self(Batch {
            joined: base.joined,
            recipe: base.recipe,
            ..Batch::of(base.shape.clone(), Shape::joined(&[joined, &image]), slots, law)
        }))
    }
}
