//! What every type of distribution holds: shapes, slots and a law.

use super::Batch;
use super::single::Lone;
use crate::description::Recipe;
use crate::engine::Operand;
use crate::error::error;
use crate::law::Law;
use crate::plan::{Rebatch, Slot};
use crate::shape::Shape;
use crate::{Float, Result, broadcast_shapes};
use std::fmt;
use std::sync::Arc;

/// The private half of [`Distribution`](super::Distribution): a type is a name for its [`Core`].
#[doc(hidden)]
pub trait Raw<T: Float>: fmt::Debug + Send + Sync + Sized {
    type Core: Core<T, Lone = Self::Lone>;
    type Lone: Lone;
    /// The same type, borrowing nothing.
    type Owned: Raw<T, Lone = Self::Lone> + 'static;

    fn raw(&self) -> &Self::Core;

    fn raw_mut(&mut self) -> &mut Self::Core;

    fn into_raw<'b>(self) -> Batch<'b, T>
    where
        Self: 'b;
}

/// There are two. A univariate family's allocates nothing and knows its law's type, so a program compiles only the
/// kernels that it calls. Every other distribution's is a [`Batch`].
pub trait Core<T: Float>: Clone {
    type Law: Law<T> + Send + Sync + ?Sized + 'static;
    type Lone: Lone;

    fn axes(&self) -> Axes<'_>;

    fn law(&self) -> &Self::Law;

    /// The same law, for a tape to keep.
    fn kept_law(&self) -> Arc<Self::Law>;

    /// The same law, for steps that any law shares.
    fn dyn_law(&self) -> &(dyn Law<T> + Sync);

    fn with_slots<R>(&self, job: impl FnOnce(&[Slot<'_, T>]) -> R) -> R;

    /// Hands over each slot, but may leave out a univariate family's tables.
    fn for_bare_slots<'s>(&'s self, take: impl FnMut(Slot<'s, T>));

    /// Each parameter's name and values.
    fn parameters(&self) -> impl Iterator<Item = (&str, &Operand<'_, T>)>;

    /// Moves to other batch elements. The change has been checked against the batch shape.
    fn rebatch(&mut self, change: &Rebatch);

    /// The same distribution with no joined axes.
    fn with_whole_events(&self) -> Result<Self> {
        Ok(self.clone())
    }

    /// For a batch of one number.
    fn lone(&self) -> Result<Self::Lone>;

    /// The sum of the log-densities of these values, if it needs no plan.
    #[inline(always)]
    fn short_sum(&self, _values: &[T]) -> Option<Result<T>> {
        None
    }

    /// What `add_log_prob_grad` does, if it needs no plan. Otherwise nothing is added.
    #[inline(always)]
    fn short_gradient<'n, const N: usize>(
        &self,
        _value: (&[T], &[usize]),
        _into: &mut [(&'n str, &'n mut [T]); N],
    ) -> Option<T> {
        None
    }

    /// A family's normaliser and its density for a few numbers. They are not among a law's methods, so that only a tape or a
    /// model compiles them.
    #[cfg(feature = "model")]
    fn short_densities(&self) -> [Option<crate::simd::short::ShortCode>; 2] {
        [None; 2]
    }

    /// Its name, with those of the distributions inside it.
    fn title(&self) -> String {
        self.axes().name.into()
    }

    fn recipe(&self) -> Recipe {
        Recipe::new(self.axes().name)
    }

    fn debug(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(&self.title());
        self.parameters().for_each(|(name, operand)| _ = fields.field(name, operand));
        fields.field("batch_shape", &self.axes().batch).finish()
    }
}

/// A distribution's name and shapes.
#[derive(Clone, Copy)]
pub struct Axes<'d> {
    pub(crate) name: &'static str,
    pub(crate) batch: &'d [usize],
    pub(crate) event: &'d [usize],
    /// How many of the event's first axes are batch axes to the law. A plan runs over them, so one event may be huge.
    pub(crate) joined: usize,
}

impl<'d> Axes<'d> {
    pub(crate) fn joined_axes(self) -> &'d [usize] {
        &self.event[..self.joined]
    }

    /// The event that the law sees.
    pub(crate) fn law_event(self) -> &'d [usize] {
        &self.event[self.joined..]
    }

    /// The shape of the log-densities of a value of this shape.
    pub(crate) fn job(self, value: &[usize]) -> Result<Shape> {
        let Self { name, batch, event, .. } = self;
        // The C library takes 100 ns to compare two empty slices that point nowhere.
        let Some(own) = (if event.is_empty() { Some(value) } else { value.strip_suffix(event) }) else {
            return Err(error!(
                Shape,
                "{name}: the value has shape {value:?}, but must end with the event shape {event:?}"
            ));
        };
        broadcast_shapes(&[batch, own]).map_err(|error| error.within(name))
    }
}

/// Makes a distribution of a struct `$name<'a, T>` whose first field is a `$core`.
#[doc(hidden)]
#[macro_export]
macro_rules! __distribution {
    ($name:ident) => {
        $crate::__distribution!($name, $crate::__private::Batch<'a, T>);
    };
    ($name:ident, $core:ty) => {
        impl<'a, T: $crate::Float> $crate::__private::Raw<T> for $name<'a, T> {
            type Core = $core;
            type Lone = <$core as $crate::__private::Core<T>>::Lone;
            type Owned = $name<'static, T>;

            #[inline(always)]
            fn raw(&self) -> &Self::Core {
                &self.0
            }

            fn raw_mut(&mut self) -> &mut Self::Core {
                &mut self.0
            }

            fn into_raw<'b>(self) -> $crate::__private::Batch<'b, T>
            where
                Self: 'b,
            {
                let batch: $crate::__private::Batch<'a, T> = self.0.into();
                batch
            }
        }

        impl<T: $crate::Float> $crate::Distribution<T> for $name<'_, T> {}

        impl<T: $crate::Float> ::std::fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                $crate::__private::Core::debug(&self.0, f)
            }
        }
    };
}
