//! Matrix products. Floats go to ndarray's routines, which use the matrixmultiply crate or BLAS.

use super::storage::ranked;
use super::{ArrayLike, Number, Views, storage};
use crate::error::ensure;
use crate::shape::check_stretch;
use crate::{Result, Shape, broadcast_shapes};
use ndarray::{ArrayD, ArrayRef, ArrayView2, ArrayViewD, ArrayViewMut2, ArrayViewMutD, Axis, Dimension, Ix2, Ix3};

/// Below this many multiplications a plain loop beats packing the matrices.
const SMALL_WORK: usize = 256;
/// Above this many multiplications the work is shared among threads.
const SHARED_WORK: usize = 1 << 19;
/// A matrix is cut only into blocks of at least this side, since each block packs its operands again.
const MIN_BLOCK: usize = 256;

/// The matrix product, by the rules of NumPy's `matmul`.
///
/// The last two axes are matrices, and the axes before them broadcast. A vector acts as a row on the left and as a
/// column on the right, and its axis is not in the result.
///
/// ```
/// use ndprob::ndarray::array;
///
/// assert_eq!(ndprob::tensor::matmul(array![[1, 2], [3, 4]], [1, 1])?, array![3, 7].into_dyn());
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn matmul<A: Number>(a: impl ArrayLike<A>, b: impl ArrayLike<A>) -> Result<ArrayD<A>> {
    Product::of_matrices(a.as_dyn_view(), b.as_dyn_view())?.compute()
}

/// Matrices `[…, m, k]` times vectors `[…, k]`, giving `[…, m]`. The leading axes broadcast.
pub fn matvec<A: Number>(matrix: impl ArrayLike<A>, vector: impl ArrayLike<A>) -> Result<ArrayD<A>> {
    Product::with_vectors(matrix.as_dyn_view(), vector.as_dyn_view())?.compute()
}

/// The outer products of vectors `[…, m]` and `[…, n]`, giving `[…, m, n]`. The leading axes broadcast.
pub fn outer<A: Number>(a: impl ArrayLike<A>, b: impl ArrayLike<A>) -> Result<ArrayD<A>> {
    Product::of_vectors(a.as_dyn_view(), b.as_dyn_view())?.compute()
}

/// `c = beta·c + alpha·matmul(a, b)`. With `beta` 0 the old values of `c` are ignored, even NaN.
///
/// The product's leading axes may broadcast to those of `c`.
pub fn addmm<A: Number, D: Dimension>(
    beta: A,
    c: &mut ArrayRef<A, D>,
    alpha: A,
    a: impl ArrayLike<A>,
    b: impl ArrayLike<A>,
) -> Result<()> {
    Product::of_matrices(a.as_dyn_view(), b.as_dyn_view())?.add_to([alpha, beta], c.view_mut().into_dyn())
}

/// `c = beta·c + alpha·matvec(matrix, vector)`, on the terms of [`addmm`].
pub fn addmv<A: Number, D: Dimension>(
    beta: A,
    c: &mut ArrayRef<A, D>,
    alpha: A,
    matrix: impl ArrayLike<A>,
    vector: impl ArrayLike<A>,
) -> Result<()> {
    Product::with_vectors(matrix.as_dyn_view(), vector.as_dyn_view())?.add_to([alpha, beta], c.view_mut().into_dyn())
}

/// `c = beta·c + alpha·outer(a, b)`, on the terms of [`addmm`].
pub fn addr<A: Number, D: Dimension>(
    beta: A,
    c: &mut ArrayRef<A, D>,
    alpha: A,
    a: impl ArrayLike<A>,
    b: impl ArrayLike<A>,
) -> Result<()> {
    Product::of_vectors(a.as_dyn_view(), b.as_dyn_view())?.add_to([alpha, beta], c.view_mut().into_dyn())
}

/// Any of the products, as one of two stacks of matrices.
struct Product<'a, A> {
    left: ArrayViewD<'a, A>,
    right: ArrayViewD<'a, A>,
    /// Whether the result has an axis for the rows, and one for the columns.
    kept: [bool; 2],
}

impl<'a, A: Number> Product<'a, A> {
    fn of_matrices(a: ArrayViewD<'a, A>, b: ArrayViewD<'a, A>) -> Result<Self> {
        let kept = [a.ndim() > 1, b.ndim() > 1];
        let inner = b.shape().iter().rev().take(2).next_back();
        check_operands(inner.is_some() && inner == a.shape().last(), &a, &b)?;
        Ok(Self { left: if kept[0] { a } else { as_rows(a) }, right: if kept[1] { b } else { as_columns(b) }, kept })
    }

    fn with_vectors(matrix: ArrayViewD<'a, A>, vector: ArrayViewD<'a, A>) -> Result<Self> {
        check_operands(matrix.ndim() > 1 && matrix.shape().last() == vector.shape().last(), &matrix, &vector)?;
        Ok(Self { left: matrix, right: as_columns(vector), kept: [true, false] })
    }

    fn of_vectors(a: ArrayViewD<'a, A>, b: ArrayViewD<'a, A>) -> Result<Self> {
        check_operands(a.ndim() > 0 && b.ndim() > 0, &a, &b)?;
        Ok(Self { left: as_columns(a), right: as_rows(b), kept: [true, true] })
    }

    /// The shape of the result, as its batch axes and the rest.
    fn shapes(&self) -> Result<(Shape, Shape)> {
        let ((left, [rows, _]), (right, [_, columns])) = (parts(self.left.shape()), parts(self.right.shape()));
        let batch = broadcast_shapes(&[left, right]).map_err(|error| error.within("the batch axes of a product"))?;
        Ok((
            batch,
            [rows, columns].into_iter().zip(self.kept).filter_map(|(side, kept)| kept.then_some(side)).collect(),
        ))
    }

    fn compute(self) -> Result<ArrayD<A>> {
        let (batch, core) = self.shapes()?;
        let mut result = storage::filled(&Shape::joined(&[&batch, &core]), A::nought())?;
        self.add_to([A::unit(), A::nought()], result.view_mut())?;
        Ok(result)
    }

    fn add_to(self, factors: [A; 2], mut c: ArrayViewMutD<'_, A>) -> Result<()> {
        let (own_batch, core) = self.shapes()?;
        let (shape, wanted) = (Shape::joined(&[&own_batch, &core]), Shape::new(c.shape()));
        let batch = wanted.strip_suffix(&*core).unwrap_or_default();
        let fits = wanted.ends_with(&core) && check_stretch(&own_batch, batch).is_ok();
        ensure!(fits, Shape, "a product of shape {shape:?} cannot be added to an array of shape {wanted:?}");
        if c.is_empty() {
            return Ok(());
        }
        for (side, _) in self.kept.into_iter().enumerate().filter(|(_, kept)| !kept) {
            c.insert_axis_inplace(Axis(batch.len() + side));
        }
        let stretched = |stack: &ArrayViewD<'_, A>| Shape::joined(&[batch, &parts(stack.shape()).1]);
        accumulate(
            factors,
            [self.left.expand(&stretched(&self.left))?, self.right.expand(&stretched(&self.right))?],
            c,
        );
        Ok(())
    }
}

fn check_operands<A>(fit: bool, a: &ArrayViewD<'_, A>, b: &ArrayViewD<'_, A>) -> Result<()> {
    ensure!(fit, Shape, "shapes {:?} and {:?} cannot be multiplied", a.shape(), b.shape());
    Ok(())
}

fn as_rows<A>(vectors: ArrayViewD<'_, A>) -> ArrayViewD<'_, A> {
    let axis = Axis(vectors.ndim() - 1);
    vectors.insert_axis(axis)
}

fn as_columns<A>(vectors: ArrayViewD<'_, A>) -> ArrayViewD<'_, A> {
    let axis = Axis(vectors.ndim());
    vectors.insert_axis(axis)
}

/// The batch axes and the matrix axes of a stack.
fn parts(shape: &[usize]) -> (&[usize], [usize; 2]) {
    let (batch, matrix) = shape.split_at(shape.len() - 2);
    (batch, [matrix[0], matrix[1]])
}

/// Multiplies stacks with the same batch axes. The cuts follow from the shapes alone, so threads do not change the bits.
fn accumulate<A: Number>(factors: [A; 2], [a, b]: [ArrayViewD<'_, A>; 2], mut c: ArrayViewMutD<'_, A>) {
    let (batch, [rows, columns]) = parts(c.shape());
    let rank = batch.len();
    let longer = (rows.max(columns) >= 2 * MIN_BLOCK).then_some(rank + usize::from(columns > rows));
    let cut = batch.iter().position(|&length| length > 1).or(longer);
    if let Some(axis) = cut.filter(|_| c.len().saturating_mul(a.shape()[rank + 1]) > SHARED_WORK) {
        let (axis, middle) = (Axis(axis), c.shape()[axis] / 2);
        let (a0, a1) = if axis.0 == rank + 1 { (a.view(), a.view()) } else { a.view().split_at(axis, middle) };
        let (b0, b1) = if axis.0 == rank { (b.view(), b.view()) } else { b.view().split_at(axis, middle) };
        let (c0, c1) = c.split_at(axis, middle);
        crate::engine::join(true, || accumulate(factors, [a0, b0], c0), || accumulate(factors, [a1, b1], c1));
    } else if rank == 0 {
        multiply(factors, [ranked::<_, Ix2>(a.view()), ranked(b.view())], ranked(c));
    } else if rank == 1 {
        // Views of fixed rank are much cheaper to make, which matters for small matrices.
        let (a, b, mut c) = (ranked::<_, Ix3>(a), ranked::<_, Ix3>(b), ranked::<_, Ix3>(c));
        a.outer_iter().zip(b.outer_iter()).zip(c.outer_iter_mut()).for_each(|((a, b), c)| multiply(factors, [a, b], c));
    } else {
        a.outer_iter()
            .zip(b.outer_iter())
            .zip(c.outer_iter_mut())
            .for_each(|((a, b), c)| accumulate(factors, [a, b], c));
    }
}

fn multiply<A: Number>([alpha, beta]: [A; 2], [a, b]: [ArrayView2<'_, A>; 2], mut c: ArrayViewMut2<'_, A>) {
    let inner = a.ncols();
    let large = c.len().saturating_mul(inner) > SMALL_WORK;
    if large && A::tuned_product([alpha, beta], [a.view(), b.view()], &mut c) {
        return;
    }
    for (row, mut out) in a.outer_iter().zip(c.outer_iter_mut()) {
        for (j, out) in out.iter_mut().enumerate() {
            let product = alpha.times((0..inner).fold(A::nought(), |sum, k| sum.plus(row[k].times(b[[k, j]]))));
            *out = if beta == A::nought() { product } else { product.plus(beta.times(*out)) };
        }
    }
}
