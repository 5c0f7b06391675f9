//! A distribution's cdf as a transform.

use crate::column::Column;
use crate::constraint::Region;
use crate::description::{Part, Recipe, Role};
use crate::distribution::Batch;
use crate::error::ensure;
use crate::law::{Kind, SharedLaw, Work, keep_between};
use crate::math::{Side, indicator, nan_unless};
use crate::plan::{Effort, Slot};
use crate::shape::Shape;
use crate::transform::step::{Map, Mapped, Request, Rounding, SharedMap, Step, Way, unbounded};
use crate::transform::{Skeleton, Transform};
use crate::{Distribution, Float, Result, broadcast_shapes, formula};
use std::sync::Arc;

impl<'a, T: Float> Transform<'a, T> {
    /// The cdf of a continuous univariate distribution, onto (0, 1). Its parameters are the distribution's.
    pub fn cdf(distribution: impl Distribution<T> + 'a) -> Result<Self> {
        let Batch { name, shape, event, slots, law, recipe, .. } = distribution.into_raw();
        let fits = event.is_empty() && law.traits().kind == Kind::Continuous;
        ensure!(fits, Unsupported, "Cdf: {name} is not a continuous distribution of one number");
        let recipe = Recipe::new("Cdf").with(Part::one("distribution", Role::Inner, recipe));
        Ok(Self {
            skeleton: Skeleton::new(format!("Cdf({})", law.outline()), recipe, Cdf { law, batch: shape }),
            slots: slots.as_slice().into(),
        })
    }
}

struct Cdf<T> {
    law: SharedLaw<T>,
    batch: Shape,
}

impl<T: Float> Step<T> for Cdf<T> {
    fn shape(&self, _: Way, _: &[Slot<'_, T>], input: &[usize]) -> Result<Shape> {
        broadcast_shapes(&[input, &self.batch])
    }

    fn bind(self: Arc<Self>, _: &mut [Slot<'_, T>], _: &[usize]) -> Result<SharedMap<T>> {
        Ok(self)
    }
}

impl<T: Float> Map<T> for Cdf<T> {
    fn effort(&self) -> Effort {
        self.law.effort(Work::Quantile)
    }

    fn apply<'t>(&self, request: Request, slots: &[Column<'t>], mut input: Column<'t>) -> Result<Mapped<'t>> {
        let Request { way, wants_value, wants_log_slope, rounding } = request;
        if rounding == Rounding::MendInputs {
            let domain = self.law.bounds(input.tape().detached(slots))?;
            input = keep_between::<T>(input, way.order([domain, [0.0, 1.0].map(|end| input.constant(end))])[0]);
        }
        let log_prob = |x| if wants_log_slope { self.law.log_prob(slots, x) } else { Ok(input.constant(0.0)) };
        if way == Way::Forward {
            return Ok(Mapped {
                value: if wants_value { self.law.tail(slots, Side::CDF, input)? } else { input },
                log_slope: log_prob(input)?,
            });
        }
        let value = self.law.quantile(
            slots,
            Side::CDF,
            formula!(T: [level = input] => nan_unless(level >= 0.0, nan_unless(level <= 1.0, level))),
        )?;
        Ok(Mapped { value, log_slope: -log_prob(value)? })
    }

    fn ends<'t>(
        &self,
        way: Way,
        slots: &[Column<'t>],
        region: Region,
        [low, high]: [Column<'t>; 2],
    ) -> Result<[Column<'t>; 2]> {
        if region.rank() > 0 {
            return Ok(unbounded(low));
        }
        // Outside the support the cdf is flat, and so has no inverse.
        let [first, last] =
            if way == Way::Forward { self.law.bounds(slots)? } else { [0.0, 1.0].map(|end| low.constant(end)) };
        let strays = formula!(scalar [; low, high, first, last] => indicator((low < first) | (high > last)));
        ensure!(!strays.any(|flag| flag != 0.0), InvalidParameter, "the base's support leaves the domain of Cdf");
        Ok([self.apply(Request::value(way), slots, low)?.value, self.apply(Request::value(way), slots, high)?.value])
    }
}
