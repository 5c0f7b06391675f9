//! Products, factors and solves. Matrices lie along the last two axes, and the other axes broadcast.

use super::Var;
use super::reductions::FEW;
use crate::engine::{IntoOperand, Vigil, row_major};
use crate::error::{ensure, error};
use crate::graph::{Arithmetic, Graph, Guard, MatrixProduct, View};
use crate::shape::{PerAxis, Shape, batch_axes, size, unravel};
use crate::{Float, Result, broadcast_shapes};
use ndarray::Axis;

/// The least rows of data for which a product goes row by row.
const TALL: usize = 16;
/// The most multiplications in a product that a model runs as plain arithmetic.
const SMALL: usize = 128;

impl<T: Float> Var<'_, T> {
    /// The matrix product, as NumPy's `matmul`: a vector on either side counts as a row or a column, and loses that axis.
    pub fn matmul<'x>(self, right: impl IntoOperand<'x, T>) -> Self {
        self.with(right, product)
    }

    /// The diagonal of each square matrix.
    pub fn diagonal(self) -> Self {
        self.then(|_, view| {
            let (dim, mut strides) = (side("diagonal", view)?, row_major(&view.shape));
            strides.truncate(strides.len() - 2);
            strides.push(dim as isize + 1);
            Ok(view.strided(0, &view.shape[..strides.len()], &strides))
        })
    }

    /// The lower Cholesky factor of each symmetric, positive definite matrix. The gradient in such a matrix is symmetric.
    pub fn cholesky(self) -> Self {
        self.then(|graph, view| {
            let dim = side("cholesky", view)?;
            // The asymmetry that is forgiven depends on the float type that the matrix came in.
            let factors =
                graph.on_events::<T, 1>([(view.clone(), 2)], &[dim, dim], 1 + dim / 4, |[matrix]| matrix.cholesky())?;
            require_each(graph, &factors, "cholesky", "is not symmetric and positive definite", |factor| {
                !factor[0].is_nan()
            })?;
            Ok(factors)
        })
    }

    /// The logarithm of the determinant of each symmetric, positive definite matrix.
    pub fn log_det(self) -> Self {
        self.cholesky().diagonal().ln().sum_over(Axis(self.shape().len().saturating_sub(2))) * T::narrow(2.0)
    }

    /// `L⁻¹ right`, where L is the lower triangle of each matrix. `right` is one vector, or else matrices.
    pub fn solve_lower<'x>(self, right: impl IntoOperand<'x, T>) -> Self {
        self.with(right, |graph, views| solve(graph, views, false))
    }

    /// `U⁻¹ right`, where U is the upper triangle of each matrix. `right` is one vector, or else matrices.
    pub fn solve_upper<'x>(self, right: impl IntoOperand<'x, T>) -> Self {
        self.with(right, |graph, views| solve(graph, views, true))
    }
}

#[inline]
fn side(name: &str, matrices: &View) -> Result<usize> {
    match *matrices.shape {
        [.., rows, columns] if rows == columns => Ok(rows),
        _ => Err(error!(Shape, "{name}: shape {:?} does not end with a square matrix", matrices.shape)),
    }
}

#[inline]
fn require_each(
    graph: &mut Graph,
    matrices: &View,
    name: &'static str,
    fault: &'static str,
    holds: fn(&[f64]) -> bool,
) -> Result<()> {
    let (batch, event) = matrices.shape.split_at(matrices.shape.len() - 2);
    let (batch, width) = (Shape::new(batch), size(event).max(1));
    graph.guard(Guard::new(vec![matrices.clone()], Vigil::OnFailure, move |numbers| {
        let Some(at) = numbers[0].chunks(width).position(|matrix| !holds(matrix)) else { return Ok(()) };
        let place = if batch.is_empty() { String::new() } else { format!(" at batch index {:?}", unravel(at, &batch)) };
        Err(error!(InvalidParameter, "{name}: the matrix{place} {fault}"))
    }))
}

/// Each matrix transposed.
#[inline]
fn transposed(matrices: &View) -> View {
    let mut order: PerAxis<_> = (0..matrices.shape.len()).collect();
    order.swap(matrices.shape.len() - 2, matrices.shape.len() - 1);
    matrices.permuted(&order)
}

#[inline]
fn product(graph: &mut Graph, [left, right]: [&View; 2]) -> Result<View> {
    let misfit = || error!(Shape, "matmul: shapes {:?} and {:?} do not multiply", left.shape, right.shape);
    let (rows, inner) = match *left.shape {
        [] => return Err(misfit()),
        [inner] => (None, inner),
        [.., rows, inner] => (Some(rows), inner),
    };
    let columns = match *right.shape {
        [own] if own == inner => None,
        [.., own, columns] if own == inner => Some(columns),
        _ => return Err(misfit()),
    };
    let batch = broadcast_shapes(&[batch_axes(&left.shape, 2), batch_axes(&right.shape, 2)]).map_err(|_| misfit())?;
    let shape = Shape::joined(&[&batch, rows.as_slice(), columns.as_slice()]).checked()?;
    if inner == 0 || size(&shape) == 0 {
        return Ok(View::full(&shape, 0.0));
    }
    let is_tall_data = |matrix: &View, vector: &View| {
        !graph.is_eager()
            && matrix.block.is_some()
            && vector.block.is_none()
            && vector.len() == inner
            && size(&shape) >= TALL
    };
    if is_tall_data(left, right) {
        return Ok(graph.linear(&left.clone().reshaped(&[size(&shape), inner]), right)?.reshaped(&shape));
    }
    if is_tall_data(right, left) {
        return Ok(graph.linear(&transposed(right).reshaped(&[size(&shape), inner]), left)?.reshaped(&shape));
    }
    let (rows, columns) = (rows.unwrap_or(1), columns.unwrap_or(1));
    if !graph.is_eager() && inner <= FEW && size(&shape) * inner <= SMALL {
        return Ok(by_terms(graph, [left, right], [rows, inner, columns])?.reshaped(&shape));
    }
    if right.len() == inner * columns {
        return graph.whole(MatrixProduct { rows: left.len() / inner, inner, columns }, &[left, right], &shape);
    }
    let [left, right] = [(left, [rows, inner]), (right, [inner, columns])]
        .map(|(view, own)| view.stretched(&Shape::joined(&[&batch, &own])));
    graph.whole(MatrixProduct { rows, inner, columns }, &[&left?, &right?], &shape)
}

/// A product as plain arithmetic: each column of the left matrices times that row of the right ones.
#[inline]
fn by_terms(graph: &mut Graph, [left, right]: [&View; 2], [rows, inner, columns]: [usize; 3]) -> Result<View> {
    let [left, right] = [(left, [rows, inner]), (right, [inner, columns])]
        .map(|(view, own)| view.clone().reshaped(&Shape::joined(&[batch_axes(&view.shape, 2), &own])));
    let term = |graph: &mut Graph, k: usize| {
        let factors =
            [&left.index_select(left.shape.len() - 1, &[k])?, &right.index_select(right.shape.len() - 2, &[k])?];
        graph.arithmetic(Arithmetic::Multiply, &factors)
    };
    (1..inner).try_fold(term(graph, 0)?, |sum, k| {
        let own = term(graph, k)?;
        graph.arithmetic(Arithmetic::Add, &[&sum, &own])
    })
}

#[inline]
fn solve(graph: &mut Graph, [matrices, right]: [&View; 2], is_upper: bool) -> Result<View> {
    let (dim, is_vector) = (side("solve", matrices)?, right.shape.len() == 1);
    let fits =
        right.shape.len().checked_sub(if is_vector { 1 } else { 2 }).is_some_and(|axis| right.shape[axis] == dim);
    ensure!(
        fits,
        Shape,
        "solve: matrices of shape {:?} do not fit a right side of shape {:?}",
        matrices.shape,
        right.shape
    );
    require_each(graph, matrices, "solve", "has a zero on its diagonal", |own| {
        own.iter().step_by(own.len().isqrt() + 1).all(|&x| x != 0.0)
    })?;
    // An upper triangle is a lower one, if rows and columns are counted from the end.
    let flipped = |view: &View, count: usize| {
        let (mut strides, len) = (row_major(&view.shape), size(&view.shape[view.shape.len() - count..]));
        strides.iter_mut().rev().take(count).for_each(|stride| *stride = -*stride);
        if is_upper { view.strided(len as isize - 1, &view.shape, &strides) } else { view.clone() }
    };
    let vectors = flipped(&if is_vector { right.clone() } else { transposed(right) }, 1);
    let event = crate::shape::event_axes(&vectors.shape, if is_vector { 1 } else { 2 });
    let inputs = [(flipped(matrices, 2), 2), (vectors, event.len())];
    let solved = flipped(&graph.on_events::<f64, 2>(inputs, &event, 1 + dim / 4, |[lower, x]| lower.solve(x))?, 1);
    Ok(if is_vector { solved } else { transposed(&solved) })
}
