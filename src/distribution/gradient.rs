//! Gradients as the caller sees them.

use crate::error::error;
use crate::shape::size;
use crate::{Error, Result};
use ndarray::{ArcArray, ArrayRefD, ArrayView, ArrayView1, ArrayView2, ArrayViewD, Axis, Dimension, IxDyn};
use std::borrow::Cow;

/// A sum, such as a log-likelihood, with its gradient for each real parameter and for the value.
///
/// ```
/// use ndprob::ndarray::array;
/// use ndprob::prelude::*;
///
/// let (x, y, slopes) = (array![[1.0, 0.0], [1.0, 2.0]], array![1.0, 5.0], array![0.0, 1.0]);
/// let gradient = Normal::new(x.dot(&slopes), 1.0)?.log_prob_grad(&y)?;
/// assert_eq!(x.t().dot(&gradient.vector("loc")?), array![4.0, 6.0]);
/// assert_eq!(gradient.array("loc")? * &y, array![1.0, 15.0].into_dyn());
/// assert_eq!(gradient.scalar("scale")?, 8.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Gradient<T = f64> {
    pub(crate) total: T,
    params: Vec<(Cow<'static, str>, ArcArray<T, IxDyn>)>,
    value: ArcArray<T, IxDyn>,
    lower: Option<ArcArray<T, IxDyn>>,
}

impl<T> Gradient<T> {
    /// `numbers` holds an array of each shape: those of the named parameters, of any lower end, and of the value.
    pub(super) fn new(
        total: T,
        numbers: Vec<T>,
        names: &mut dyn Iterator<Item = Cow<'static, str>>,
        shapes: &[&[usize]],
    ) -> Self {
        let (numbers, mut end) = (ArcArray::from_vec(numbers), 0);
        let mut arrays = shapes.iter().map(|shape| {
            end += size(shape);
            let part = numbers.clone().slice_axis_move(Axis(0), (end - size(shape)..end).into());
            // ndarray reshapes several times quicker when it knows the rank.
            let part = match **shape {
                [] => Ok(part.index_axis_move(Axis(0), 0).into_dyn()),
                [_] => Ok(part.into_dyn()),
                [rows, columns] => part.into_shape_with_order((rows, columns)).map(ArcArray::into_dyn),
                _ => part.into_shape_with_order(*shape),
            };
            part.expect("a part is contiguous")
        });
        let mut params = Vec::with_capacity(shapes.len() - 1);
        let mut next = || arrays.next().expect("there is a shape for each parameter and for the value");
        names.for_each(|name| params.push((name, next())));
        let first = next();
        match arrays.next() {
            Some(value) => Self { total, params, value, lower: Some(first) },
            None => Self { total, params, value: first, lower: None },
        }
    }

    /// Moves the parameters from number `at` on into a gradient of their own.
    pub(crate) fn split_off(&mut self, at: usize) -> Self
    where
        T: Copy,
    {
        Self { total: self.total, params: self.params.split_off(at), value: self.value.clone(), lower: None }
    }

    /// Adds another sum of the same parameters.
    pub(crate) fn add(&mut self, other: &Self)
    where
        T: crate::Float,
    {
        self.total += other.total;
        self.params.iter_mut().zip(&other.params).for_each(|((_, own), (_, other))| *own += other);
    }

    /// The sum that was differentiated.
    pub fn total(&self) -> T
    where
        T: Copy,
    {
        self.total
    }

    /// [`total`](Self::total), under its name as the result of `log_prob_grad`.
    pub fn log_prob(&self) -> T
    where
        T: Copy,
    {
        self.total
    }

    /// The gradient for a parameter, in the shape that the parameter was given in.
    pub fn param(&self, name: &str) -> Result<&ArrayRefD<T>> {
        self.array(name).map(|array| &**array)
    }

    /// [`param`](Self::param) as a type that ndarray's operators take on either side.
    pub fn array(&self, name: &str) -> Result<&ArcArray<T, IxDyn>> {
        let found = self.params.iter().find(|(own, _)| own == name).map(|(_, gradient)| gradient);
        found.ok_or_else(|| unknown_name("real parameter", name, self.params().map(|(own, _)| own)))
    }

    /// The gradient for a parameter that was given as one number.
    pub fn scalar(&self, name: &str) -> Result<T>
    where
        T: Copy,
    {
        Ok(*with_rank::<T, ndarray::Ix0>(name, self.param(name)?.view())?.into_scalar())
    }

    /// The gradient for a parameter that has one axis, as a type that `dot` takes.
    pub fn vector(&self, name: &str) -> Result<ArrayView1<'_, T>> {
        with_rank(name, self.param(name)?.view())
    }

    /// The gradient for a parameter that has two axes, as a type that `dot` takes.
    pub fn matrix(&self, name: &str) -> Result<ArrayView2<'_, T>> {
        with_rank(name, self.param(name)?.view())
    }

    /// Each real parameter's name and gradient.
    pub fn params(&self) -> impl Iterator<Item = (&str, &ArrayRefD<T>)> {
        self.params.iter().map(|(name, gradient)| (&**name, &**gradient))
    }

    /// The gradient for the value, in the value's shape. It is zero for a discrete value, and where there is no value.
    ///
    /// For a quantile the value is the level, and for the mass of an interval it is the upper end.
    pub fn value(&self) -> &ArrayRefD<T> {
        &self.value
    }

    /// The gradient for the lower end, if the sum is of the masses of intervals.
    pub fn lower_end(&self) -> Option<&ArrayRefD<T>> {
        self.lower.as_deref()
    }
}

fn with_rank<'g, T, D: Dimension>(name: &str, gradient: ArrayViewD<'g, T>) -> Result<ArrayView<'g, T, D>> {
    let (shape, rank) = (gradient.raw_dim(), D::NDIM.unwrap_or(0));
    gradient
        .into_dimensionality()
        .map_err(|_| error!(Shape, "the gradient for {name:?} has shape {:?}, and not {rank} axes", shape.slice()))
}

pub(crate) fn unknown_name(what: &str, name: &str, known: impl Iterator<Item = impl AsRef<str>>) -> Error {
    error!(
        Index,
        "there is no {what} named {name:?}; the names are {:?}",
        known.map(|own| own.as_ref().to_owned()).collect::<Vec<_>>()
    )
}
