//! Gradients as the caller sees them.

use crate::error::error;
use crate::shape::{Shape, size};
use crate::{Error, Result};
use ndarray::{ArcArray, ArcArray1, ArrayRefD, ArrayView1, ArrayView2, Axis, IxDyn};
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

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
#[derive(Clone)]
pub struct Gradient<T = f64> {
    pub(crate) total: T,
    numbers: ArcArray1<T>,
    /// The gradients for the named parameters, for any lower end, and for the value.
    parts: Vec<Part<T>>,
    named: usize,
}

/// One array among a gradient's numbers.
#[derive(Clone)]
struct Part<T> {
    name: Cow<'static, str>,
    shape: Shape,
    range: Range<usize>,
    /// An array of any rank is slow to make, and most callers read few or none.
    array: OnceLock<Box<ArcArray<T, IxDyn>>>,
}

impl<T> Gradient<T> {
    /// `numbers` holds an array of each shape: those of the named parameters, of any lower end, and of the value.
    pub(super) fn new(
        total: T,
        numbers: Vec<T>,
        mut names: impl Iterator<Item = Cow<'static, str>>,
        shapes: &[Option<&[usize]>],
    ) -> Self {
        let (mut parts, mut named, mut end) = (Vec::with_capacity(shapes.len()), 0, 0);
        for &shape in shapes.iter().flatten() {
            let (name, range) = (names.next().inspect(|_| named += 1), end..end + size(shape));
            end = range.end;
            parts.push(Part { name: name.unwrap_or_default(), shape: shape.into(), range, array: OnceLock::new() });
        }
        Self { total, numbers: ArcArray::from_vec(numbers), parts, named }
    }

    /// Moves the parameters from number `at` on into a gradient of their own.
    pub(crate) fn split_off(&mut self, at: usize) -> Self
    where
        T: Copy,
    {
        let (parts, named) = (self.parts.split_off(at), std::mem::replace(&mut self.named, at) - at);
        self.parts.extend_from_slice(&parts[named..]);
        Self { total: self.total, numbers: self.numbers.clone(), parts, named }
    }

    /// Adds another sum of the same parameters.
    pub(crate) fn add(&mut self, other: &Self)
    where
        T: crate::Float,
    {
        self.total += other.total;
        for (own, theirs) in self.parts[..self.named].iter_mut().zip(&other.parts) {
            own.array.take();
            let sums = &mut self.numbers.as_slice_mut().expect("it was a vector")[own.range.clone()];
            crate::engine::add_each(sums, other.numbers_of(theirs));
        }
    }

    fn find(&self, name: &str) -> Result<&Part<T>> {
        let named = self.parts[..self.named].iter();
        let unknown = || unknown_name("real parameter", name, named.clone().map(|own| &own.name));
        named.clone().find(|own| own.name == name).ok_or_else(unknown)
    }

    /// The shape and the numbers of a parameter's gradient, which must have `N` axes.
    fn with_rank<const N: usize>(&self, name: &str) -> Result<([usize; N], &[T])> {
        let part @ Part { shape, .. } = self.find(name)?;
        let misfit = |_| error!(Shape, "the gradient for {name:?} has shape {shape:?}, and not {N} axes");
        Ok((shape[..].try_into().map_err(misfit)?, self.numbers_of(part)))
    }

    fn numbers_of(&self, part: &Part<T>) -> &[T] {
        &self.numbers.as_slice().expect("it was a vector")[part.range.clone()]
    }

    fn array_of<'g>(&self, part: &'g Part<T>) -> &'g ArcArray<T, IxDyn> {
        part.array.get_or_init(|| {
            let own = self.numbers.clone().slice_axis_move(Axis(0), part.range.clone().into());
            // ndarray reshapes several times quicker when it knows the rank.
            let own = match *part.shape {
                [] => Ok(own.index_axis_move(Axis(0), 0).into_dyn()),
                [_] => Ok(own.into_dyn()),
                [rows, columns] => own.into_shape_with_order((rows, columns)).map(ArcArray::into_dyn),
                _ => own.into_shape_with_order(&*part.shape),
            };
            Box::new(own.expect("a part is contiguous"))
        })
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
        self.find(name).map(|part| self.array_of(part))
    }

    /// The gradient for a parameter that was given as one number.
    pub fn scalar(&self, name: &str) -> Result<T>
    where
        T: Copy,
    {
        self.with_rank(name).map(|([], numbers)| numbers[0])
    }

    /// The gradient for a parameter that has one axis, as a type that `dot` takes.
    pub fn vector(&self, name: &str) -> Result<ArrayView1<'_, T>> {
        self.with_rank(name).map(|([_], numbers)| numbers.into())
    }

    /// The gradient for a parameter that has two axes, as a type that `dot` takes.
    pub fn matrix(&self, name: &str) -> Result<ArrayView2<'_, T>> {
        let (shape, numbers) = self.with_rank::<2>(name)?;
        Ok(ArrayView2::from_shape(shape, numbers).expect("a part has its shape's size"))
    }

    /// Each real parameter's name and gradient.
    pub fn params(&self) -> impl Iterator<Item = (&str, &ArrayRefD<T>)> {
        self.parts[..self.named].iter().map(|part| (&*part.name, &**self.array_of(part)))
    }

    /// The gradient for the value, in the value's shape. It is zero for a discrete value, and where there is no value.
    ///
    /// For a quantile the value is the level, and for the mass of an interval it is the upper end.
    pub fn value(&self) -> &ArrayRefD<T> {
        self.array_of(self.parts.last().expect("there is always a value"))
    }

    /// The gradient for the lower end, if the sum is of the masses of intervals.
    pub fn lower_end(&self) -> Option<&ArrayRefD<T>> {
        match &self.parts[self.named..] {
            [lower, _] => Some(self.array_of(lower)),
            _ => None,
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Gradient<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Gradient");
        fields.field("total", &self.total).field("params", &Vec::from_iter(self.params()));
        fields.field("value", &self.value()).field("lower", &self.lower_end()).finish()
    }
}

pub(crate) fn unknown_name(what: &str, name: &str, known: impl Iterator<Item = impl AsRef<str>>) -> Error {
    error!(
        Index,
        "there is no {what} named {name:?}; the names are {:?}",
        known.map(|own| own.as_ref().to_owned()).collect::<Vec<_>>()
    )
}
