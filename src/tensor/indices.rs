//! What the operations accept as a list of indices.

use crate::Result;
use crate::error::ensure;
use ndarray::{ArrayRef, Dimension};
use std::borrow::Cow;
use std::ops::Deref;

/// A list of indices: a slice, `[usize; N]`, an ndarray array with one axis, or anything that derefs to one, such as a
/// `Vec`. It is sealed.
///
/// The compiler infers `Route`, which only tells the implementations apart.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a list of `usize` indices")]
pub trait Indices<Route>: Listed<Route> {}

impl<Route, L: Listed<Route> + ?Sized> Indices<Route> for L {}

pub trait Listed<Route> {
    fn listed(&self) -> Result<Cow<'_, [usize]>>;
}

impl Listed<()> for [usize] {
    fn listed(&self) -> Result<Cow<'_, [usize]>> {
        Ok(self.into())
    }
}

impl<const N: usize> Listed<()> for [usize; N] {
    fn listed(&self) -> Result<Cow<'_, [usize]>> {
        Ok(self.into())
    }
}

impl<D: Dimension> Listed<()> for ArrayRef<usize, D> {
    fn listed(&self) -> Result<Cow<'_, [usize]>> {
        ensure!(self.ndim() == 1, Shape, "the indices have shape {:?}, but must have one axis", self.shape());
        Ok(self.as_slice().map_or_else(|| self.iter().copied().collect(), Cow::from))
    }
}

impl<Route, P: Deref<Target: Listed<Route>>> Listed<(Route,)> for P {
    fn listed(&self) -> Result<Cow<'_, [usize]>> {
        (**self).listed()
    }
}
