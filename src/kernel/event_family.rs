//! The trait that a family of vectors or matrices implements, and the macro that declares one.

use super::Field;
use crate::column::Column;
use crate::constraint::Region;
use crate::law::{Kind, Noise, Sampler, Statistic};
use crate::math::Side;

/// The set that an [`EventFamily`]'s draws fall in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Support {
    /// Finite numbers.
    Real,
    /// Finite numbers above 0.
    Positive,
    /// Numbers between 0 and 1.
    UnitCube,
    /// Vectors with no negative number that sum to 1.
    Simplex,
    /// Vectors of whole numbers that sum to the parameter `total_count`, or to 1 if there is none.
    Counts,
    /// Vectors in increasing order.
    Ordered,
    /// Lower-triangular matrices with a positive diagonal.
    LowerCholesky,
    /// Cholesky factors of correlation matrices.
    CorrelationCholesky,
    /// Positive definite matrices.
    PositiveDefinite,
    /// Positive definite matrices with a diagonal of ones.
    Correlation,
    /// Square matrices whose rows have length 1 and are at right angles.
    Orthogonal,
    /// Vectors that sum to 0.
    ZeroSum,
    /// Vectors of length 1.
    Sphere,
    /// The whole numbers from 0 to d − 1, in any order.
    Permutations,
    /// One whole number below [`EventFamily::classes`].
    #[doc(hidden)]
    Classes,
    /// One number between the [`EventFamily::ends`], which has a density.
    #[doc(hidden)]
    Line,
    /// One of the [`EventFamily::landmarks`].
    #[doc(hidden)]
    Atoms,
}

impl Support {
    pub(super) const fn region(self) -> Region {
        match self {
            Self::Real | Self::Positive | Self::UnitCube | Self::Line | Self::Atoms => Region::Interval,
            Self::Simplex => Region::Simplex,
            Self::Counts => Region::Counts,
            Self::Ordered => Region::Ordered,
            Self::LowerCholesky => Region::LowerCholesky,
            Self::CorrelationCholesky => Region::CorrelationCholesky,
            Self::PositiveDefinite => Region::PositiveDefinite,
            Self::Correlation => Region::Correlation,
            Self::Orthogonal => Region::Orthogonal,
            Self::ZeroSum => Region::ZeroSum,
            Self::Sphere => Region::Sphere,
            Self::Permutations => Region::Permutations,
            Self::Classes => Region::WholeInterval,
        }
    }

    pub(super) const fn kind(self) -> Kind {
        match self {
            Self::Counts | Self::Permutations | Self::Classes => Kind::Discrete,
            Self::Atoms => Kind::Mixed,
            _ => Kind::Continuous,
        }
    }

    pub(super) const fn is_univariate(self) -> bool {
        matches!(self, Self::Classes | Self::Line | Self::Atoms)
    }
}

/// The mathematics of one distribution whose draw, or whose parameter, is a vector or a matrix. It knows nothing of
/// shapes, strides, threads or gradients.
///
/// Implement it for the struct that [`event_family!`](crate::event_family!) declares. Everything is computed in `f64`,
/// whatever the caller's float type.
pub trait EventFamily<'t>: Field<'t> {
    /// A value outside this set gets the log-density −∞, and a draw that rounds onto its edge is moved inside.
    const SUPPORT: Support = Support::Real;

    /// Whether [`draw`](Self::draw) is smooth in the parameters for fixed noise, so that `rsample` is offered.
    const REPARAMETERIZED: bool = false;

    /// Whether `log_prob` is itself not finite outside the support, which saves checking each value.
    #[doc(hidden)]
    const CHECKS_VALUES: bool = matches!(Self::SUPPORT, Support::Real);

    /// Whether `log_prob` takes a NaN as a missing observation. It must then itself give −∞ outside the support.
    #[doc(hidden)]
    const TAKES_MISSING: bool = false;

    /// Whether draws are already inside the support as the caller's float type sees it.
    #[doc(hidden)]
    const KEEPS_DRAWS_INSIDE: bool = false;

    /// Whether it is normal, with a covariance that is positive definite.
    #[doc(hidden)]
    const IS_NORMAL: bool = false;

    /// Whether [`divergence`](Self::divergence) is written.
    #[doc(hidden)]
    const HAS_DIVERGENCE: bool = false;

    /// The log-density, as one number. Its result for a value outside the support is not used.
    fn log_prob(self, x: Column<'t>) -> Column<'t>;

    /// One draw, in row-major order.
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t>;

    /// A statistic, if the family has a formula for it. The standard deviation is found from the variance.
    fn statistic(self, _statistic: Statistic) -> Option<Column<'t>> {
        None
    }

    /// KL(self ‖ other), for a distribution of the same family and event shape.
    #[doc(hidden)]
    fn divergence(self, _other: Self) -> Option<Column<'t>> {
        None
    }

    /// [`Law::bounds`](crate::law::Law::bounds), where the parameters set them.
    #[doc(hidden)]
    fn ends(self) -> Option<[Column<'t>; 2]> {
        None
    }

    /// How many classes a family on [`Support::Classes`] has. Only a univariate family has the methods below.
    #[doc(hidden)]
    fn classes(self) -> usize {
        0
    }

    /// The atoms, or the points where the density jumps, in increasing order. Any peak is at one of them.
    #[doc(hidden)]
    fn landmarks(self) -> Option<Column<'t>> {
        None
    }

    #[doc(hidden)]
    fn tail(self, _side: Side, _x: Column<'t>) -> Option<Column<'t>> {
        None
    }

    /// Without this, a family on [`Support::Line`] has its tails searched.
    #[doc(hidden)]
    fn quantile(self, _side: Side, _level: Column<'t>) -> Option<Column<'t>> {
        None
    }

    #[doc(hidden)]
    fn sampler(self) -> Option<Sampler> {
        None
    }
}

/// Names an event family's struct for any tile.
pub trait EventForm: 'static {
    type At<'t>: EventFamily<'t>;
}

/// Declares a distribution type whose mathematics is an [`EventFamily`](crate::custom::EventFamily).
///
/// The first struct holds one distribution's parameters. Each field is a [`Column`](crate::custom::Column) or a
/// [`Derived`](crate::custom::Derived) table, found by its name, or else a `usize`, which is the length of the event's
/// first axis. The second struct is the distribution. Write its constructors with `Self::declare`, which is given a
/// [`Declaration`](crate::custom::Declaration).
///
/// ```
/// use ndprob::custom::{Column, Domain, EventFamily, Noise};
/// use ndprob::math::{ln, square};
/// use ndprob::prelude::*;
/// use ndprob::{Float, IntoOperand, Result, formula};
///
/// ndprob::event_family! {
///     struct SphericalAt<'t> { loc: Column<'t>, scale: Column<'t>, dim: usize }
///
///     /// A normal vector whose coordinates are independent and share one scale.
///     pub struct Spherical;
/// }
///
/// impl<'a, T: Float> Spherical<'a, T> {
///     fn new(loc: impl IntoOperand<'a, T>, scale: impl IntoOperand<'a, T>) -> Result<Self> {
///         Self::declare(|own| {
///             let dim = own.vector("loc", loc, Domain::Finite)?;
///             own.number("scale", scale, Domain::Positive)?;
///             own.event(&[dim])
///         })
///     }
/// }
///
/// impl<'t> EventFamily<'t> for SphericalAt<'t> {
///     const REPARAMETERIZED: bool = true;
///
///     fn log_prob(self, x: Column<'t>) -> Column<'t> {
///         let Self { loc, scale, .. } = self;
///         formula!([x, loc, scale] => square((x - loc) / scale) * -0.5 - ln(scale * std::f64::consts::TAU.sqrt())).sum()
///     }
///
///     fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
///         self.loc + self.scale * noise.normal(self.dim)
///     }
/// }
///
/// let gradient = Spherical::new([0.0, 1.0], 2.0)?.log_prob_grad([4.0, 1.0])?;
/// assert_eq!(gradient.vector("loc")?.to_vec(), [1.0, 0.0]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[macro_export]
macro_rules! event_family {
    (
        $(#[$at_meta:meta])*
        $at_visibility:vis struct $at:ident<$tile:lifetime> {
            $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty),+ $(,)?
        }
        $($(#[$meta:meta])* $visibility:vis struct $name:ident;)*
    ) => {
        $(#[$at_meta])*
        #[derive(Clone, Copy)]
        $at_visibility struct $at<$tile> {
            $($(#[$field_meta])* $field_visibility $field: $type),+
        }

        impl<$tile> $crate::__private::Field<$tile> for $at<$tile> {
            #[inline]
            fn read(inputs: $crate::__private::Inputs<$tile>, _: &'static str) -> Self {
                Self { $($field: $crate::__private::Field::read(inputs, stringify!($field))),+ }
            }

            #[inline]
            fn missing(is_declared: &dyn Fn(&str) -> bool, _: &'static str) -> Option<&'static str> {
                None$(.or_else(|| <$type as $crate::__private::Field<$tile>>::missing(is_declared, stringify!($field))))+
            }
        }

        impl $crate::__private::EventForm for $at<'static> {
            type At<$tile> = $at<$tile>;
        }

        $(
            $(#[$meta])*
            #[derive(Clone)]
            $visibility struct $name<'a, T: $crate::Float = f64>(pub(crate) $crate::__private::Batch<'a, T>);

            $crate::__distribution!($name);

            impl<'a, T: $crate::Float> $name<'a, T> {
                /// The distribution with the parameters that `declare` adds.
                fn declare(declare: impl FnOnce(&mut $crate::custom::Declaration<'a, T>) -> $crate::Result<()>) -> $crate::Result<Self> {
                    let family = (stringify!($name), ::std::any::TypeId::of::<$name<'static>>());
                    $crate::custom::Declaration::run::<$at<'static>>(family, declare).map(Self)
                }
            }
        )*
    };
}
