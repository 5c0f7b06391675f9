//! Distributions and transforms as plain data. docs/descriptions.md gives the stored form.

mod recipe;
#[cfg(feature = "serde")]
mod stored;

pub use recipe::Recipe;
pub(crate) use recipe::{Part, Role};
#[cfg(feature = "serde")]
pub(crate) use stored::Numbers;

use crate::engine::{IntoOperand, Operand, map};
use crate::error::ensure;
use crate::{Float, Result};
use ndarray::ArrayD;

/// The most descriptions and lists that may lie one inside another. It bounds every recursion over them.
const LEVELS: usize = 64;

/// A family's name and its fields. [`describe`](crate::Distribution::describe) gives one, and a
/// [`Catalog`](crate::Catalog) builds from one.
///
/// With the feature `serde` it is a map whose key `family` holds the name, in any self-describing format.
///
/// ```
/// use ndprob::prelude::*;
/// use ndprob::Description;
///
/// let description = Description::new("Normal").with("loc", 0.0)?.with("scale", [1.0, 2.0])?;
/// assert_eq!(Normal::new(0.0, [1.0, 2.0])?.describe()?, description);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Description {
    family: String,
    fields: Vec<(String, Field)>,
}

/// What one field of a [`Description`] holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Field {
    /// A number or an array.
    Numbers(ArrayD<f64>),
    /// A distribution or a transform.
    Part(Description),
    /// Several of them.
    Parts(Vec<Description>),
}

impl Field {
    fn levels(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.ndim(),
            Self::Part(part) => part.levels(),
            Self::Parts(parts) => 1 + parts.iter().map(Description::levels).max().unwrap_or(0),
        }
    }

    fn of_operand<T: Float>(operand: &Operand<'_, T>) -> Result<Self> {
        operand.require_plain()?;
        map([operand.input()], 1, |[number]| number.widen()).map(Self::Numbers)
    }
}

impl Description {
    /// One with no fields yet.
    pub fn new(family: impl Into<String>) -> Self {
        Self { family: family.into(), fields: Vec::new() }
    }

    /// The name of its family, wrapper or transform.
    pub fn family(&self) -> &str {
        &self.family
    }

    /// Each field's name and contents.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Field)> {
        self.fields.iter().map(|(name, field)| (name.as_str(), field))
    }

    /// The field with this name.
    pub fn get(&self, name: &str) -> Option<&Field> {
        self.fields().find(|(own, _)| *own == name).map(|(_, field)| field)
    }

    /// The same description, with a field set to a number or an array.
    pub fn with<'x>(self, name: &str, numbers: impl IntoOperand<'x, f64>) -> Result<Self> {
        self.with_field(name, Field::of_operand(&numbers.into_operand()?)?)
    }

    /// The same description, with a field set to anything. Nesting past 64 levels is an error.
    pub fn with_field(mut self, name: &str, field: Field) -> Result<Self> {
        ensure!(name != "family", InvalidValue, "no field may be named \"family\"");
        ensure!(field.levels() < LEVELS, TooLarge, "{name}: a description may have at most {LEVELS} levels");
        let field = match field {
            // The stored form cannot tell these two apart.
            Field::Parts(parts) if parts.is_empty() => Field::Numbers(ArrayD::zeros(vec![0])),
            field => field,
        };
        match self.fields.iter_mut().find(|(own, _)| own == name) {
            Some((_, own)) => *own = field,
            None => self.fields.push((name.into(), field)),
        }
        Ok(self)
    }

    fn levels(&self) -> usize {
        1 + self.fields().map(|(_, field)| field.levels()).max().unwrap_or(0)
    }
}

/// The order of the fields does not matter.
impl PartialEq for Description {
    fn eq(&self, other: &Self) -> bool {
        fn sorted(own: &Description) -> std::collections::BTreeMap<&str, &Field> {
            own.fields().collect()
        }
        self.family == other.family && sorted(self) == sorted(other)
    }
}
