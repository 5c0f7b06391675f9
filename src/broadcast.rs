//! Lifting scalars and arrays to one shape. Stretching copies nothing.

use crate::engine::{IntoOperand, Operand, Operands, Sealed, sum_to};
use crate::shape::{Shape, check_stretch};
use crate::{Float, Result, broadcast_shapes};
use ndarray::{ArrayD, ArrayViewD};

/// An operand stretched to a shape. It owns a scalar and borrows an array, and serves as a parameter or a value.
#[derive(Clone, Debug)]
pub struct Broadcast<'a, T: Float = f64>(Operand<'a, T>);

impl<'a, T: Float> Broadcast<'a, T> {
    fn new(operand: Operand<'a, T>, shape: &[usize]) -> Result<Self> {
        operand.stretched(shape)?.native().map(Self)
    }

    /// The elements, with stride 0 along each stretched axis.
    pub fn view(&self) -> ArrayViewD<'_, T> {
        self.0.view().expect("the constructor converted the elements")
    }

    /// The lengths of the axes.
    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }
}

impl<T: Float> Sealed<T> for Broadcast<'_, T> {}
impl<T: Float> Sealed<T> for &Broadcast<'_, T> {}

impl<'a, T: Float> IntoOperand<'a, T> for Broadcast<'a, T> {
    fn into_operand(self) -> Result<Operand<'a, T>> {
        Ok(self.0)
    }
}

impl<'a, T: Float> IntoOperand<'a, T> for &Broadcast<'a, T> {
    fn into_operand(self) -> Result<Operand<'a, T>> {
        Ok(self.0.clone())
    }
}

/// Stretches a tuple of scalars and arrays to one shape. Scalars take the arrays' float type, and scalars alone give
/// rank 0. An array of integers or `bool`s is converted once, at its own size.
///
/// ```
/// use ndprob::{broadcast_all, ndarray::array};
///
/// let column = array![[1.0_f32], [2.0]];
/// let [a, b, c] = broadcast_all((&column, [1, 2, 3], 0.5))?;
/// assert_eq!(a.shape(), [2, 3]);
/// assert_eq!(a.view()[[1, 2]] + b.view()[[1, 2]] + c.view()[[1, 2]], 5.5);
/// assert_eq!(ndprob::Distribution::batch_shape(&ndprob::Normal::new(&a, c)?), [2, 3]);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn broadcast_all<'a, T: Float, const N: usize>(operands: impl Operands<'a, T, N>) -> Result<[Broadcast<'a, T>; N]> {
    let mut handles = operands.into_operands()?.map(Broadcast);
    let shape = broadcast_shapes(&handles.each_ref().map(Broadcast::shape))?;
    for handle in &mut handles {
        *handle = Broadcast::new(handle.0.clone(), &shape)?;
    }
    Ok(handles)
}

/// Stretches views of any element type to one shape. A view that has that shape already is returned untouched.
///
/// ```
/// use ndprob::{broadcast_arrays, ndarray::array};
///
/// let (column, row) = (array![[1], [2]], array![10, 20, 30]);
/// let views = broadcast_arrays([column.view().into_dyn(), row.view().into_dyn()])?;
/// assert_eq!(views[1].strides(), [0, 1]);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn broadcast_arrays<'a, A>(arrays: impl IntoIterator<Item = ArrayViewD<'a, A>>) -> Result<Vec<ArrayViewD<'a, A>>> {
    let arrays: Vec<_> = arrays.into_iter().collect();
    let shape = broadcast_shapes(&arrays.iter().map(|array| array.shape()).collect::<Vec<_>>())?;
    arrays
        .into_iter()
        .map(|array| if *array.shape() == *shape { Ok(array) } else { stretch_view(array, &shape) })
        .collect()
}

/// ndarray's `broadcast` ties its result to the view, where this keeps the lifetime of the elements.
fn stretch_view<'a, A>(view: ArrayViewD<'a, A>, shape: &[usize]) -> Result<ArrayViewD<'a, A>> {
    check_stretch(view.shape(), shape)?;
    let stretched = view.broadcast(shape).expect("the shapes were checked").raw_view();
    // SAFETY: the stretched view reaches only elements of `view`, which are borrowed for `'a`.
    Ok(unsafe { stretched.deref_into_view() })
}

/// Stretches a scalar or an array to `shape`.
///
/// ```
/// assert_eq!(ndprob::broadcast_to([1.0, 2.0], &[3, 2])?.view().sum(), 9.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn broadcast_to<'a, T: Float>(operand: impl IntoOperand<'a, T>, shape: &[usize]) -> Result<Broadcast<'a, T>> {
    Broadcast::new(operand.into_operand()?, shape)
}

/// Adds a leading axis of length `n`. A scalar becomes `[n, 1]`.
///
/// ```
/// assert_eq!(ndprob::expand_n([1.0, 2.0], 5)?.shape(), [5, 2]);
/// assert_eq!(ndprob::expand_n(1.0, 5)?.shape(), [5, 1]);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn expand_n<'a, T: Float>(operand: impl IntoOperand<'a, T>, n: usize) -> Result<Broadcast<'a, T>> {
    let Broadcast(operand) = atleast_1d(operand)?;
    let shape = Shape::joined(&[&[n], operand.shape()]);
    Broadcast::new(operand, &shape)
}

/// Gives a scalar the shape `[1]`, and leaves an array as it is.
pub fn atleast_1d<'a, T: Float>(operand: impl IntoOperand<'a, T>) -> Result<Broadcast<'a, T>> {
    let operand = operand.into_operand()?;
    let shape = broadcast_shapes(&[operand.shape(), &[1]])?;
    Broadcast::new(operand, &shape)
}

/// Sums along the axes that broadcasting `shape` to the operand's shape would stretch: the adjoint of broadcasting.
///
/// ```
/// let sums = ndprob::sum_to_shape([[1.0, 2.0], [3.0, 4.0]], &[2, 1])?;
/// assert_eq!(sums, ndprob::ndarray::array![[3.0], [7.0]].into_dyn());
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn sum_to_shape<'a, T: Float>(operand: impl IntoOperand<'a, T>, shape: &[usize]) -> Result<ArrayD<T>> {
    sum_to(operand.into_operand()?.plain()?.input(), shape)
}
