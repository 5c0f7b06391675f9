//! How a distribution or a transform was put together. With its parameters, that makes its description.

use super::{Description, Field, LEVELS};
use crate::error::ensure;
use crate::plan::Parameter;
use crate::shape::{Shape, batch_axes};
use crate::{Float, Result, broadcast_shapes};
use ndarray::{Array1, arr0};
use smallvec::SmallVec;
use std::collections::HashMap;
use std::sync::Arc;

/// It holds no parameter, so it stays true when a batch is sliced or stretched.
#[derive(Clone)]
pub struct Recipe {
    name: &'static str,
    details: Option<Arc<Details>>,
}

#[derive(Clone, Default)]
struct Details {
    parts: SmallVec<[Part; 2]>,
    /// The arguments that are sizes and not parameters.
    sizes: Vec<(&'static str, Field)>,
}

/// The recipes in one field.
#[derive(Clone)]
pub(crate) struct Part {
    field: &'static str,
    role: Role,
    members: SmallVec<[Recipe; 1]>,
    is_list: bool,
}

#[derive(Clone)]
pub(crate) enum Role {
    /// A distribution whose batch is its owner's, and then these further axes.
    Distribution(Shape),
    Transform,
    /// A part of a transform. The paths of its parameters leave out the field's name.
    Inner,
}

impl Part {
    pub fn one(field: &'static str, role: Role, member: Recipe) -> Self {
        Self { field, role, members: SmallVec::from_buf([member]), is_list: false }
    }

    /// A wrapper's `base`, which has its batch shape.
    pub fn base(member: Recipe) -> Self {
        Self::one("base", Role::Distribution(Shape::default()), member)
    }

    pub fn list(field: &'static str, role: Role, members: impl Iterator<Item = Recipe>) -> Self {
        Self { field, role, members: members.collect(), is_list: true }
    }
}

/// The parameters that have no field yet, under the paths of their owners.
type Unplaced<'p, 'a, T> = HashMap<&'p str, Vec<(&'p str, &'p Parameter<'a, T>)>>;

impl Recipe {
    #[inline]
    pub(crate) fn new(name: &'static str) -> Self {
        Self { name, details: None }
    }

    pub(crate) fn with(mut self, part: Part) -> Self {
        self.add(part);
        self
    }

    pub(crate) fn add(&mut self, part: Part) {
        Arc::make_mut(self.details.get_or_insert_default()).parts.push(part);
    }

    pub(crate) fn with_size(self, name: &'static str, size: usize) -> Self {
        self.with_numbers(name, Field::Numbers(arr0(size as f64).into_dyn()))
    }

    pub(crate) fn with_sizes(self, name: &'static str, sizes: &[usize]) -> Self {
        self.with_numbers(name, numbers_of(sizes))
    }

    pub(crate) fn with_numbers(mut self, name: &'static str, numbers: Field) -> Self {
        Arc::make_mut(self.details.get_or_insert_default()).sizes.push((name, numbers));
        self
    }

    /// The description of something with this recipe, these parameters and, unless it is a transform, this batch shape.
    pub(crate) fn describe<'p, 'a: 'p, T: Float>(
        &self,
        parameters: impl Iterator<Item = &'p Parameter<'a, T>>,
        batch: Option<&[usize]>,
    ) -> Result<Description> {
        let mut unplaced = Unplaced::new();
        for parameter in parameters {
            let (owner, name) = parameter.name.rsplit_once('.').unwrap_or(("", &parameter.name));
            unplaced.entry(owner).or_default().push((name, parameter));
        }
        let (description, _) = self.filled(("", 0), &mut unplaced, batch)?;
        ensure!(
            unplaced.is_empty(),
            Unsupported,
            "{}: a parameter whose name has a dot cannot be described",
            self.name
        );
        Ok(description)
    }

    /// The description at a path and a depth, and its batch shape. That must end with any `needed` axes.
    fn filled<T: Float>(
        &self,
        (path, depth): (&str, usize),
        unplaced: &mut Unplaced<'_, '_, T>,
        needed: Option<&[usize]>,
    ) -> Result<(Description, Shape)> {
        ensure!(depth < LEVELS, TooLarge, "a description may have at most {LEVELS} levels");
        let (mut description, mut batch) = (Description::new(self.name), Shape::default());
        let below = |path: &str, step: &str| if path.is_empty() { step.into() } else { format!("{path}.{step}") };
        for Part { field, role, members, is_list } in self.details.iter().flat_map(|own| &own.parts) {
            let path = if let Role::Inner = role { path.into() } else { below(path, field) };
            let (mut parts, taken) =
                (Vec::new(), if let Role::Distribution(taken) = role { Some(&**taken) } else { None });
            for (number, member) in members.iter().enumerate() {
                let path = if *is_list { below(&path, &number.to_string()) } else { path.clone() };
                let (part, own) = member.filled((&path, depth + 1), unplaced, taken)?;
                batch = broadcast_shapes(&[&batch, taken.map_or(&[], |taken| batch_axes(&own, taken.len()))])?;
                parts.push(part);
            }
            description = description
                .with_field(field, if *is_list { Field::Parts(parts) } else { Field::Part(parts.remove(0)) })?;
        }
        for (name, numbers) in self.details.iter().flat_map(|own| &own.sizes) {
            description = description.with_field(name, numbers.clone())?;
        }
        for (name, Parameter { operand, rank, .. }) in unplaced.remove(path).unwrap_or_default() {
            // A transform's parameters have no batch of their own.
            if needed.is_some() {
                batch = broadcast_shapes(&[&batch, batch_axes(operand.shape(), usize::from(*rank))])?;
            }
            description = description.with_field(name, Field::of_operand(operand)?)?;
        }
        if let Some(needed) = needed.filter(|needed| !batch.ends_with(needed)) {
            (description, batch) =
                (description.with_field("batch_shape", numbers_of(needed))?, broadcast_shapes(&[&batch, needed])?);
        }
        Ok((description, batch))
    }
}

fn numbers_of(sizes: &[usize]) -> Field {
    Field::Numbers(Array1::from_iter(sizes.iter().map(|&size| size as f64)).into_dyn())
}
