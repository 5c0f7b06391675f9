//! What a distribution computes for one tile.
//!
//! A [`Law`] holds no parameters. They reach it as columns, so one law serves every batch shape, and whatever it computes
//! has a gradient. A family implements the trait from its formulas, and a wrapper from the law inside it. The other files
//! here derive from any univariate law what it has no formula for.

mod approach;
mod grouped;
mod noise;
mod parts;
mod rule;
mod search;
mod summary;
mod summits;
mod tails;
mod window;

pub(crate) use approach::{Approach, is_near};
pub(crate) use grouped::{Grouped, Groups};
pub(crate) use noise::Fill;
pub use noise::Noise;
pub(crate) use parts::Parts;
pub(crate) use rule::{Part, Points, Rule};
pub(crate) use search::{Goal, Probe, Search, implicit, search};
pub(crate) use tails::{clamp, from_smaller, keep_between, keeper, nearest_of, nearest_whole};
pub(crate) use window::{Cut, Window};

use crate::column::{Column, Kernel};
use crate::constraint::Region;
use crate::error::error;
use crate::math::Side;
use crate::plan::Effort;
use crate::{Error, Float, Result};
use std::any::{Any, TypeId};
use std::sync::Arc;

/// Where a distribution's mass lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Continuous,
    /// On whole numbers.
    Discrete,
    /// Partly on single values, as after censoring.
    Mixed,
}

impl Kind {
    /// The kind of a blend of both.
    pub(crate) fn with(self, other: Self) -> Self {
        if self == other { self } else { Self::Mixed }
    }
}

/// A summary with one value, or one event, for each batch element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Statistic {
    /// The mean of each number of an event.
    Mean,
    /// The variance of each.
    Variance,
    /// The standard deviation of each.
    Stddev,
    /// An event where the density is greatest.
    Mode,
    /// The median of each number.
    Median,
    /// The third standardised moment of each.
    Skewness,
    /// The excess kurtosis of each.
    Kurtosis,
    /// One number, in nats.
    Entropy,
    /// A matrix with a row and a column for each number of an event.
    Covariance,
}

/// What a law may be asked, for judging its [`Effort`].
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Density,
    Draw,
    Tail,
    Quantile,
    Statistic(Statistic),
}

/// What is known of a law before it sees any parameter.
#[derive(Clone, Copy)]
pub struct Traits {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    /// The kind of set that draws fall in, if one describes them.
    pub(crate) region: Option<Region>,
    /// Whether draws have pathwise derivatives.
    pub(crate) has_draw_slopes: bool,
    /// Whether probabilities come from a table, so that neighbouring ones need not be alike.
    pub(crate) is_tabular: bool,
    /// Whether it is a [`Family`](crate::custom::Family), whose statistics may lack slopes.
    pub(crate) is_scalar_family: bool,
    /// Whether a NaN in a value is a missing observation, which the density leaves out.
    pub(crate) takes_missing: bool,
}

impl Traits {
    /// For a law of numbers or of a box of them.
    #[inline]
    pub(crate) fn on_interval(name: &'static str, kind: Kind) -> Self {
        let region = Some(if kind == Kind::Discrete { Region::WholeInterval } else { Region::Interval });
        Self {
            name,
            kind,
            region,
            has_draw_slopes: kind == Kind::Continuous,
            is_tabular: false,
            is_scalar_family: false,
            takes_missing: false,
        }
    }

    #[cold]
    pub(crate) fn lacks(self, what: impl std::fmt::Display) -> Error {
        error!(Unsupported, "{} has no {what}", self.name)
    }

    #[cold]
    pub(crate) fn lacks_statistic(self, statistic: Statistic) -> Error {
        self.lacks(format!("formula for its {statistic:?}").to_lowercase())
    }
}

/// What a law is made of, for finding a divergence in closed form.
pub enum Structure<'l, T> {
    Opaque,
    /// A family's type, and the number of its constructor.
    Family(TypeId, usize),
    /// An event family's type, and what its slots are.
    Events(TypeId, &'l dyn Any),
    Grouped(&'l Grouped<T>),
    /// A wrapper's own law, for the methods that only that wrapper has.
    Wrapper(&'l dyn Any),
    /// A base that has the first `count` slots, and a description of its transform that leaves out the parameters.
    Transformed {
        base: &'l dyn Law<T>,
        count: usize,
        description: &'l str,
    },
}

impl<T> Structure<'_, T> {
    /// A family's type, and the number of its constructor if it is univariate.
    pub(crate) fn family(&self) -> Option<(TypeId, usize)> {
        match *self {
            Self::Family(id, constructor) => Some((id, constructor)),
            Self::Events(id, _) => Some((id, 0)),
            _ => None,
        }
    }
}

/// A family's log-density as formulas, which a tape can run with no columns. Each takes the value, the normaliser, and
/// then the parameters.
pub struct DensityKernels<T: 'static> {
    pub(crate) normalizer: Option<&'static Kernel<T>>,
    /// The density with its normaliser, if it has one that is a step of its own.
    pub(crate) whole: Option<&'static Kernel<T>>,
    /// From the slowest to the quickest, each with a mask of the inputs that must be one number.
    pub(crate) density: &'static [(Kernel<T>, u16)],
}

/// Draws one number from any generator.
pub type Sampler = Arc<dyn Fn(&mut dyn rand::Rng) -> f64 + Send + Sync>;

/// A law that wrappers and threads share.
#[derive(Clone)]
pub struct SharedLaw<T>(pub(crate) Arc<dyn Law<T> + Send + Sync>);

impl<T: Float> SharedLaw<T> {
    pub(crate) fn new(law: impl Law<T> + Send + Sync + 'static) -> Self {
        Self(Arc::new(law))
    }
}

impl<T> std::ops::Deref for SharedLaw<T> {
    type Target = dyn Law<T>;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// The steps of a distribution. Each method gets the columns of the distribution's slots.
pub trait Law<T: Float> {
    fn traits(&self) -> Traits;

    /// Its name, with those of the laws inside it.
    fn outline(&self) -> String {
        self.traits().name.into()
    }

    fn effort(&self, work: Work) -> Effort;

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>>;

    fn density_kernels(&self) -> Option<DensityKernels<T>> {
        None
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>>;

    /// The draws and their log-densities, which are taken before any transform rounds a draw onto an edge.
    fn draw_with_log_prob<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<[Column<'t>; 2]> {
        let x = self.draw(slots, noise)?;
        Ok([x, self.log_prob(slots, x)?])
    }

    /// The least and greatest value of each number of an event. For vectors of counts, the first is their sum.
    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]>;

    /// A family that knows a statistic but not its slopes gives NaN when they are wanted. See [`summary`](dyn Law::summary).
    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>>;

    fn tail<'t>(&self, _slots: &[Column<'t>], _side: Side, _x: Column<'t>) -> Result<Column<'t>> {
        Err(self.traits().lacks("tail probabilities"))
    }

    /// `log_cdf` and `log_sf`.
    fn log_tails<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<[Column<'t>; 2]> {
        Ok([self.tail(slots, Side::LOG_CDF, x)?, self.tail(slots, Side::LOG_SF, x)?])
    }

    /// The levels have been checked.
    fn quantile<'t>(&self, _slots: &[Column<'t>], _side: Side, _level: Column<'t>) -> Result<Column<'t>> {
        Err(self.traits().lacks("quantiles"))
    }

    /// The log-density where the law has this `log_cdf` and `log_sf`, if it can find that with no value that a transform
    /// has rounded.
    fn log_prob_at_tails<'t>(&self, _slots: &[Column<'t>], _logs: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        Ok(None)
    }

    /// How many numbers of `x` lie on atoms, wherever `x` is possible. Its slope is that of the atom's place.
    fn atoms<'t>(&self, _slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(x.constant(if self.traits().kind == Kind::Discrete { x.width() as f64 } else { 0.0 }))
    }

    /// The atom of a univariate law that is nearest to `x`, or NaN if there is none.
    fn nearest_atom<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(match self.traits().kind {
            Kind::Continuous => x.constant(f64::NAN),
            Kind::Discrete => nearest_whole(x),
            Kind::Mixed => self.bounds(slots)?[0],
        })
    }

    /// Points that include every peak of the density, apart from the ends of the support. The slots have one row.
    fn peaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        self.statistic(slots, Statistic::Mode)
    }

    /// Points that include every jump in a univariate density.
    fn breaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        Ok(Column::concatenate(&self.bounds(slots)?))
    }

    /// ln P(from < X ≤ to) from a wrapper's parts, for the intervals where a difference of its own tails cancels.
    fn log_mass_of_parts<'t>(&self, _slots: &[Column<'t>], _ends: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        Ok(None)
    }

    /// Has each of a wrapper's parts add its nodes to `rule`, and says whether it did.
    fn cover_parts<'t>(&self, _slots: &[Column<'t>], _part: Part<'_, 't>, _rule: &mut Rule<'t>) -> Result<bool> {
        Ok(false)
    }

    /// A quicker way than `draw` to one number at a time, for slots of one row.
    fn sampler(&self, _slots: &[Column<'_>]) -> Result<Option<Sampler>> {
        Ok(None)
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::Opaque
    }
}
