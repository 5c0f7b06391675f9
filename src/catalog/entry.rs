//! What a catalogue knows of one family, wrapper or transform.

use super::{Catalog, Fields};
use crate::constraint::Domain;
use crate::kernel::Formulas;
use crate::transform::Transform;
use crate::{DynDistribution, Float, Result};
use std::fmt;
use std::sync::Arc;

/// A type that [`Catalog::with`] can add: any family or wrapper of this crate, and any from [`family!`](crate::family!).
pub trait Listed {
    /// Adds its entry to a catalogue of either float.
    fn add_to<T: Float>(catalog: Catalog<T>) -> Catalog<T>;
}

/// What one field of a description holds. Numbers, vectors and matrices may have batch axes before their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Takes {
    /// A number.
    Number(Domain),
    /// A vector.
    Vector(Domain),
    /// A matrix.
    Matrix(Domain),
    /// A length, or a number of axes.
    Size,
    /// A list of lengths.
    Sizes,
    /// The description of a distribution.
    Distribution,
    /// A list of those.
    Distributions,
    /// The description of a transform.
    Transform,
    /// A list of those.
    Transforms,
}

/// One way to build an [`Entry`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Constructor {
    /// The function's name, such as `from_scale`.
    pub name: &'static str,
    /// The fields that choose it.
    pub parameters: Vec<(&'static str, Takes)>,
    /// Some parameters, each with a rule in words that it must follow beside its domain.
    pub rules: &'static [(&'static str, &'static str)],
}

pub(super) type FromOperands<T, Built> = fn(usize, &[crate::Operand<'static, T>]) -> Result<Built>;
type Build<T, Built> = Arc<dyn Fn(&Fields<'_, T>) -> Result<Built> + Send + Sync>;

/// A family or a wrapper in a [`Catalog`].
///
/// ```
/// use ndprob::catalog::{Entry, Takes};
/// use ndprob::custom::Domain;
/// use ndprob::prelude::*;
/// use ndprob::{Catalog, Description};
///
/// let noise = Entry::new("Noise", "all numbers").constructor("new", &[("sd", Takes::Number(Domain::Positive))], |fields| {
///     Ok(Normal::new(0.0, fields.numbers("sd")?)?.into_dyn())
/// });
/// let catalog: Catalog = Catalog::new().with_entry(noise);
/// assert_eq!(catalog.build(&Description::new("noise").with("sd", 3.0)?)?.variance()?.item()?, 9.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Entry<T: Float = f64, Built = DynDistribution<'static, T>> {
    name: &'static str,
    support: String,
    constructors: Vec<Constructor>,
    pub(super) builds: Vec<Build<T, Built>>,
    /// The formulas of each constructor, if it is a family of single numbers.
    pub(super) formulas: Vec<Formulas>,
    /// Builds such a family from the number of a constructor, and its parameters.
    pub(super) from_operands: Option<FromOperands<T, Built>>,
}

/// A transform in a [`Catalog`].
pub type TransformEntry<T = f64> = Entry<T, Transform<'static, T>>;

impl<T: Float, Built> Entry<T, Built> {
    /// One with no constructor yet. `support` says in words what values it gives.
    pub fn new(name: &'static str, support: impl Into<String>) -> Self {
        Self {
            name,
            support: support.into(),
            constructors: Vec::new(),
            builds: Vec::new(),
            formulas: Vec::new(),
            from_operands: None,
        }
    }

    /// The same entry with one more constructor. `build` runs for a description that has exactly these fields.
    pub fn constructor(
        self,
        name: &'static str,
        parameters: &[(&'static str, Takes)],
        build: impl Fn(&Fields<'_, T>) -> Result<Built> + Send + Sync + 'static,
    ) -> Self {
        self.with(Constructor { name, parameters: parameters.into(), rules: &[] }, Arc::new(build))
    }

    pub(super) fn with(mut self, constructor: Constructor, build: Build<T, Built>) -> Self {
        self.constructors.push(constructor);
        self.builds.push(build);
        self
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The values that it gives, in words.
    pub fn support(&self) -> &str {
        &self.support
    }

    /// Its constructors.
    pub fn constructors(&self) -> &[Constructor] {
        &self.constructors
    }

    /// Whether it is a family of single whole numbers, from [`family!`](crate::family!).
    pub fn is_discrete(&self) -> bool {
        self.formulas.first().is_some_and(|own| own.is_discrete)
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        plain(self.name).eq(plain(name))
    }

    pub(super) fn put_among(self, entries: &mut Vec<Self>) {
        entries.retain(|other| !other.is_named(self.name));
        entries.push(self);
    }
}

/// A name without its case and its underscores.
pub(super) fn plain(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|&letter| letter != '_').flat_map(char::to_lowercase)
}

impl fmt::Display for Takes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(domain) => f.write_str(domain.rule()),
            Self::Vector(domain) => write!(f, "a vector, each {}", domain.rule()),
            Self::Matrix(domain) => write!(f, "a matrix, each {}", domain.rule()),
            Self::Size => f.write_str("a size"),
            Self::Sizes => f.write_str("a list of sizes"),
            Self::Distribution => f.write_str("a distribution"),
            Self::Distributions => f.write_str("a list of distributions"),
            Self::Transform => f.write_str("a transform"),
            Self::Transforms => f.write_str("a list of transforms"),
        }
    }
}

impl fmt::Display for Constructor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(|(name, takes)| format!("{name}: {takes}")).collect();
        write!(f, "{}({})", self.name, parameters.join("; "))?;
        self.rules.iter().try_for_each(|(name, rule)| write!(f, ", with {name} {rule}"))
    }
}

impl<T: Float, Built> fmt::Display for Entry<T, Built> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.support)?;
        self.constructors.iter().try_for_each(|constructor| write!(f, "\n    {constructor}"))
    }
}

impl<T: Float, Built> fmt::Debug for Entry<T, Built> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
