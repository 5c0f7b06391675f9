//! Checking the parameters that a constructor is given.

use crate::distribution::events::{Argument, Batch, Role};
use crate::engine::Operand;
use crate::engine::events::batch_axes;
use crate::error::ensure;
use crate::family::Domain;
use crate::shape::{Shape, checked_size};
use crate::{Float, Result, broadcast_shapes};
use std::ops::Deref;

/// A parameter whose elements [`Batch::new`] has yet to check.
pub(super) struct Given<'a, T> {
    argument: Argument<'a, T>,
    /// `None` where the family has checked whole events instead.
    domain: Option<Domain>,
}

impl<'a, T> Deref for Given<'a, T> {
    type Target = Argument<'a, T>;

    fn deref(&self) -> &Self::Target {
        &self.argument
    }
}

impl<'a, T: Float> Given<'a, T> {
    /// One number for each batch element.
    pub fn number(name: &'static str, operand: Operand<'a, T>, domain: Domain) -> Self {
        let role = if domain.is_whole() { Role::Whole } else { Role::Real };
        Self { argument: Argument { name, operand, event: Shape::default(), role }, domain: Some(domain) }
    }

    /// An event on the operand's last `rank` axes, which must not be empty.
    pub fn events(
        (family, name): (&str, &'static str),
        operand: Operand<'a, T>,
        rank: usize,
        domain: Domain,
    ) -> Result<Self> {
        let shape = operand.shape();
        let event = Shape::new(&shape[batch_axes(shape, rank).len()..]);
        ensure!(
            event.len() == rank && !event.contains(&0),
            Shape,
            "{family}: {name} has shape {shape:?}, but must end with a {} that is not empty",
            if rank == 1 { "vector" } else { "matrix" }
        );
        Ok(Self::number(name, operand, domain).with_event(event))
    }

    /// A vector of `len` numbers, or one number that stands for them all.
    pub fn vector(name: &'static str, operand: Operand<'a, T>, len: usize, domain: Domain) -> Self {
        Self::number(name, operand, domain).with_event([len].into())
    }

    fn with_event(mut self, event: Shape) -> Self {
        self.argument.event = event;
        self
    }

    pub fn with_role(mut self, role: Role<T>) -> Self {
        self.argument.role = role;
        self
    }

    /// The same parameter, whose elements are known to be valid.
    pub fn checked(self) -> Self {
        Self { domain: None, ..self }
    }

    fn check(&self, family: &'static str) -> Result<()> {
        let shape = self.operand.shape();
        ensure!(
            self.event.len() != 1 || shape.last().is_none_or(|&len| len == 1 || len == self.event[0]),
            Shape,
            "{family}: {} has shape {shape:?}, but its last axis must have length {}",
            self.name,
            self.event[0]
        );
        self.domain.map_or(Ok(()), |domain| domain.check((family, self.name), &self.operand))
    }
}

impl<'a, T: Float> Batch<'a, T> {
    pub(super) fn new(name: &'static str, event: &[usize], given: Vec<Given<'a, T>>) -> Result<Self> {
        given.iter().try_for_each(|one| one.check(name))?;
        let given: Vec<_> = given.into_iter().map(|one| one.argument).collect();
        let shapes: Vec<_> = given.iter().map(Argument::batch).collect();
        let shape = broadcast_shapes(&shapes).map_err(|error| error.within(name))?;
        checked_size(event)?;
        Ok(Self { name, shape, event: event.into(), given, tables: Vec::new() })
    }
}
