//! New arrays from values and formulas.

use super::element::Value;
use super::sealed::Sealed;
use super::view::check_index;
use super::{ArrayLike, Element, Number, Views, storage};
use crate::error::{ensure, error};
use crate::shape::checked_size;
use crate::{Float, Result, Shape, math};
use ndarray::{Array1, ArrayBase, ArrayD, ArrayRef, ArrayRef2, Data, Dimension};

/// An element or an ndarray array, or a `Vec`, slice or `[_; N]` of `Nested` values. It is sealed.
pub trait Nested: Sealed {
    /// The type at the bottom.
    type Element: Element;

    /// Appends the lengths met by taking the first item at each depth. `None` stands for an item of an empty list.
    #[doc(hidden)]
    fn measure(first: Option<&Self>, shape: &mut Vec<usize>);

    /// Passes each element on, after checking the lengths above it against `shape`.
    #[doc(hidden)]
    fn walk(&self, shape: &[usize], path: &mut Vec<usize>, visit: &mut impl FnMut(Self::Element)) -> Result<()>;
}

impl<A: Element> Nested for A {
    type Element = A;

    fn measure(_: Option<&Self>, _: &mut Vec<usize>) {}

    fn walk(&self, _: &[usize], _: &mut Vec<usize>, visit: &mut impl FnMut(A)) -> Result<()> {
        visit(*self);
        Ok(())
    }
}

macro_rules! lists {
    ($([$($parameter:tt)*] $list:ty, $unseen_length:expr;)+) => {$(
        impl<I: Nested, $($parameter)*> Nested for $list {
            type Element = I::Element;

            fn measure(first: Option<&Self>, shape: &mut Vec<usize>) {
                shape.push(first.map_or($unseen_length, |list| list.len()));
                I::measure(first.and_then(|list| list.first()), shape);
            }

            fn walk(&self, shape: &[usize], path: &mut Vec<usize>, visit: &mut impl FnMut(I::Element)) -> Result<()> {
                walk_list(&self[..], shape, path, visit)
            }
        }
    )+};
}

lists! {
    [] Vec<I>, 0;
    [] &Vec<I>, 0;
    [] &[I], 0;
    [const N: usize] [I; N], N;
    [const N: usize] &[I; N], N;
}

macro_rules! arrays {
    ($([$($parameter:tt)*] $array:ty;)+) => {$(
        impl<A: Element, D: Dimension, $($parameter)*> Nested for $array {
            type Element = A;

            fn measure(first: Option<&Self>, shape: &mut Vec<usize>) {
                match first {
                    Some(array) => shape.extend(array.shape()),
                    None => shape.extend(std::iter::repeat_n(0, D::NDIM.unwrap_or(0))),
                }
            }

            fn walk(&self, shape: &[usize], path: &mut Vec<usize>, visit: &mut impl FnMut(A)) -> Result<()> {
                let (found, wanted) = (self.shape(), &shape[path.len()..]);
                ensure!(
                    found == wanted,
                    Shape,
                    "the input is ragged: the array at {path:?} has shape {found:?}, but the first has {wanted:?}"
                );
                self.iter().copied().for_each(visit);
                Ok(())
            }
        }
    )+};
}

arrays! {
    [S: Data<Elem = A>] ArrayBase<S, D, A>;
    [S: Data<Elem = A>] &ArrayBase<S, D, A>;
    [] &ArrayRef<A, D>;
}

fn walk_list<I: Nested>(
    list: &[I],
    shape: &[usize],
    path: &mut Vec<usize>,
    visit: &mut impl FnMut(I::Element),
) -> Result<()> {
    let (found, wanted) = (list.len(), shape[path.len()]);
    ensure!(
        found == wanted,
        Shape,
        "the input is ragged: the list at {path:?} has length {found}, but the first has {wanted}"
    );
    for (position, item) in list.iter().enumerate() {
        path.push(position);
        item.walk(shape, path, visit)?;
        path.pop();
    }
    Ok(())
}

/// An array from nested `Vec`s, slices and `[_; N]`s, whose leaves are elements or arrays. Ragged input is an error that
/// says where.
///
/// ```
/// use ndprob::tensor::from_nested;
///
/// assert_eq!(from_nested(vec![[1, 2, 3], [4, 5, 6]])?.shape(), [2, 3]);
/// assert_eq!(from_nested([[ndprob::ndarray::array![1, 2, 3]]])?.shape(), [1, 1, 3]);
/// assert!(from_nested([vec![1.0], vec![2.0, 3.0]]).is_err());
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn from_nested<N: Nested>(nested: N) -> Result<ArrayD<N::Element>> {
    let mut shape = Vec::new();
    N::measure(Some(&nested), &mut shape);
    // Ragged input can suggest a shape far larger than itself, so it is refused before anything is allocated.
    nested.walk(&shape, &mut Vec::new(), &mut |_| {})?;
    let mut values = storage::reserve(checked_size(&shape)?)?;
    nested.walk(&shape, &mut Vec::new(), &mut |value| values.push(value))?;
    storage::shaped(&shape, values)
}

/// An array that holds `value` everywhere. Unlike ndarray's `from_elem`, it gives an error if memory runs out.
pub fn full<A: Element>(shape: &[usize], value: A) -> Result<ArrayD<A>> {
    storage::filled(shape, value)
}

/// `start`, `start + step`, … up to but without `stop`. As in NumPy, there are ⌈(stop − start) / step⌉ elements.
pub fn arange<A: Number>(start: A, stop: A, step: A) -> Result<Array1<A>> {
    let finite = [start, stop, step].iter().all(|bound| bound.value().real().is_finite());
    ensure!(
        finite && step != A::nought(),
        InvalidValue,
        "there is no range from {start:?} to {stop:?} in steps of {step:?}"
    );
    let count = match (start.value(), stop.value(), step.value()) {
        _ if start == stop || (start < stop) != (step > A::nought()) => 0,
        (Value::Whole(start), Value::Whole(stop), Value::Whole(step)) => {
            start.abs_diff(stop).div_ceil(step.unsigned_abs())
        }
        (start, stop, step) => ((stop.beyond(start) / step.real()).ceil() as u128).max(1),
    };
    let count = usize::try_from(count)
        .map_err(|_| error!(TooLarge, "a range from {start:?} to {stop:?} in steps of {step:?} is too long"))?;
    let mut values = storage::reserve(count)?;
    // Floats multiply, so that rounding does not build up. An integer's position may not fit its type, so integers add.
    let mut previous = start.minus(step);
    values.extend((0..count).map(|position| {
        previous = match step.value() {
            Value::Whole(_) => previous.plus(step),
            Value::Real(step) => {
                A::from_value(Value::Real(start.value().real() + position as f64 * step)).unwrap_or(stop)
            }
        };
        previous
    }));
    Ok(values.into())
}

/// `exp(−(i − c)² / (2 stddev²))` for `i` in `0..length`, where `c` is the centre `(length − 1) / 2`.
pub fn gaussian_window<T: Float>(length: usize, stddev: T) -> Result<Array1<T>> {
    gaussian_window_with(length, stddev, WindowOptions::new())
}

/// The place and the height of a [`gaussian_window_with`].
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct WindowOptions {
    mean: Option<f64>,
    amplitude: Option<f64>,
    normalized: bool,
}

impl WindowOptions {
    /// A peak of height 1 at the centre.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts the peak at this position, where the first element is at 0. It may lie outside the window.
    pub fn mean(self, mean: f64) -> Self {
        Self { mean: Some(mean), ..self }
    }

    /// Sets the height of the peak, or the sum of a [`normalized`](Self::normalized) window.
    pub fn amplitude(self, amplitude: f64) -> Self {
        Self { amplitude: Some(amplitude), ..self }
    }

    /// Scales the elements so that they sum to the amplitude, as a smoothing kernel's must.
    pub fn normalized(self) -> Self {
        Self { normalized: true, ..self }
    }
}

/// [`gaussian_window`] with a mean, an amplitude or a fixed sum.
///
/// ```
/// use ndprob::tensor::{WindowOptions, gaussian_window_with};
///
/// let kernel = gaussian_window_with(5, 1.0_f64, WindowOptions::new().mean(1.0).normalized())?;
/// assert!((kernel.sum() - 1.0).abs() < 1e-15 && kernel[0] == kernel[2]);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn gaussian_window_with<T: Float>(length: usize, stddev: T, options: WindowOptions) -> Result<Array1<T>> {
    let (last, amplitude) = (length as f64 - 1.0, options.amplitude.unwrap_or(1.0));
    let mean = options.mean.unwrap_or(last / 2.0);
    ensure!(stddev > T::zero(), InvalidValue, "a window's stddev is {stddev}, but must be positive");
    ensure!(mean.is_finite(), InvalidValue, "a window's mean is {mean}, but must be finite");
    ensure!(amplitude.is_finite(), InvalidValue, "a window's amplitude is {amplitude}, but must be finite");
    // Heights are taken relative to this place, so that a narrow or distant peak does not leave a sum of 0 to divide by.
    let anchor = if options.normalized { mean.round().min(last).max(0.0) } else { mean };
    let height = |i: usize| {
        let (step, reach) = (i as f64 - anchor, (i as f64 - mean) + (anchor - mean));
        let is_level = step == 0.0 || reach == 0.0;
        if is_level { 1.0 } else { math::exp(-0.5 * (step / stddev.widen()) * (reach / stddev.widen())) }
    };
    let mut values = storage::reserve(length)?;
    let total = if options.normalized { (0..length).map(height).sum() } else { 1.0 };
    values.extend((0..length).map(|i| T::narrow(amplitude * (height(i) / total))));
    Ok(values.into())
}

/// A dense array that is 0 except at `coordinates`, which has one row per value. Values at the same place add up.
pub fn from_coordinates<A: Number>(
    shape: &[usize],
    coordinates: &ArrayRef2<usize>,
    values: impl ArrayLike<A>,
) -> Result<ArrayD<A>> {
    let (count, rank) = coordinates.dim();
    ensure!(rank == shape.len(), Shape, "coordinates of {rank} axes do not fit shape {shape:?}");
    let (values, mut result) = (values.as_dyn_view(), storage::filled(shape, A::nought())?);
    for (row, (index, &value)) in coordinates.outer_iter().zip(&values.expand(&[count])?).enumerate() {
        let index: Shape = index.iter().copied().collect();
        check_index(&index, shape).map_err(|error| error.within(format_args!("row {row} of the coordinates")))?;
        result[&*index] = result[&*index].plus(value);
    }
    Ok(result)
}
