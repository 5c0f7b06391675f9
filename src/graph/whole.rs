//! Steps that take whole arrays, and have adjoints written by hand.

use super::Places;
use super::pull::Pull;
use super::step::{Frame, Step};
use crate::Result;
use crate::engine::{Arena, try_chunks};
use crate::linalg::{Matrix, add_product};

/// Each array lies in row-major order.
pub(crate) trait Whole: Send + Sync {
    /// Writes the results over zeros.
    fn forward(&self, inputs: &[&[f64]], out: &mut [f64], arena: &Arena) -> Result<()>;

    /// Writes the adjoint of each input over zeros, `known` being the inputs and the results. One that is not wanted is empty.
    fn adjoint(
        &self,
        known: (&[&[f64]], &[f64]),
        upstream: &[f64],
        sums: &mut [&mut [f64]],
        arena: &Arena,
    ) -> Result<()>;

    /// Whether it only adds up the numbers of its input.
    fn is_sum(&self) -> bool {
        false
    }
}

pub(super) fn run<'t>(
    whole: &'t dyn Whole,
    step: &'t Step,
    frame: &Frame<'_, 't>,
    pull: &mut Pull<'t>,
) -> Result<&'t [f64]> {
    let (arena, zeros) = (frame.arena, |len: usize| frame.arena.blank(len).splat(0.0).into_slice());
    let inputs = &*arena.list(step.inputs.len(), |k| frame.read(&step.inputs[k]));
    let out = match frame.known {
        Some(known) => known,
        None => {
            let out = zeros(step.width);
            whole.forward(inputs, out, arena)?;
            out
        }
    };
    *pull = frame.pull(move |upstream, receiver| {
        let wanted = step.inputs.iter().map(|input| if input.varies() { input.width } else { 0 });
        let mut sums: smallvec::SmallVec<[_; 8]> = wanted.map(|len| arena.blank(len).splat(0.0).into_slice()).collect();
        whole.adjoint((inputs, out), receiver.or_ones(upstream, out.len()), &mut sums, arena)?;
        sums.into_iter().enumerate().for_each(|(k, terms)| receiver.add(k, terms));
        Ok(())
    });
    Ok(out)
}

/// Adds each number of the input to the result at its own one of these places.
impl Whole for Places {
    fn forward(&self, inputs: &[&[f64]], out: &mut [f64], _: &Arena) -> Result<()> {
        self.add(0, inputs[0], out, 0);
        Ok(())
    }

    fn adjoint(&self, _: (&[&[f64]], &[f64]), upstream: &[f64], sums: &mut [&mut [f64]], _: &Arena) -> Result<()> {
        self.copy_to(upstream, 0..sums[0].len(), sums[0]);
        Ok(())
    }

    fn is_sum(&self) -> bool {
        true
    }
}

/// Running sums along an axis of `len` slices, which have `inner` numbers each.
pub(crate) struct CumulativeSum {
    pub len: usize,
    pub inner: usize,
}

impl Whole for CumulativeSum {
    fn forward(&self, inputs: &[&[f64]], out: &mut [f64], _: &Arena) -> Result<()> {
        out.copy_from_slice(inputs[0]);
        for slab in out.chunks_exact_mut(self.len * self.inner) {
            (self.inner..slab.len()).for_each(|i| slab[i] += slab[i - self.inner]);
        }
        Ok(())
    }

    fn adjoint(&self, _: (&[&[f64]], &[f64]), upstream: &[f64], sums: &mut [&mut [f64]], _: &Arena) -> Result<()> {
        sums[0].copy_from_slice(upstream);
        for slab in sums[0].chunks_exact_mut(self.len * self.inner) {
            (self.inner..slab.len()).rev().for_each(|i| slab[i - self.inner] += slab[i]);
        }
        Ok(())
    }
}

/// The products of a batch of `rows` × `inner` matrices and one of `inner` × `columns` matrices. No size is 0.
pub(crate) struct MatrixProduct {
    pub rows: usize,
    pub inner: usize,
    pub columns: usize,
}

impl MatrixProduct {
    fn left<'m>(&self, all: &'m [f64], number: usize) -> Matrix<'m> {
        Matrix::new(&all[number * self.rows * self.inner..], [self.rows, self.inner])
    }

    fn right<'m>(&self, all: &'m [f64], number: usize) -> Matrix<'m> {
        Matrix::new(&all[number * self.inner * self.columns..], [self.inner, self.columns])
    }
}

/// Adds the product of each pair of matrices to the next part of `out`. Threads share out the rows.
fn add_products<'m>(out: &mut [f64], arena: &Arena, pair: impl Fn(usize) -> [Matrix<'m>; 2]) -> Result<()> {
    let [left, right] = pair(0);
    out.chunks_exact_mut(left.shape[0] * right.shape[1]).enumerate().try_for_each(|(number, out)| {
        let [left, right] = pair(number);
        arena.nested(|arena| {
            let right = right.with_contiguous_rows(|len| arena.blank(len).splat(0.0).into_slice());
            try_chunks(out, 16 * right.shape[1], 1 + right.shape[0] / 8, |first, out| {
                add_product(left.rows_from(16 * first), right, out);
                Ok(())
            })
        })
    })
}

impl Whole for MatrixProduct {
    fn forward(&self, inputs: &[&[f64]], out: &mut [f64], arena: &Arena) -> Result<()> {
        add_products(out, arena, |i| [self.left(inputs[0], i), self.right(inputs[1], i)])
    }

    fn adjoint(
        &self,
        (inputs, _): (&[&[f64]], &[f64]),
        upstream: &[f64],
        sums: &mut [&mut [f64]],
        arena: &Arena,
    ) -> Result<()> {
        let upstream = |i: usize| Matrix::new(&upstream[i * self.rows * self.columns..], [self.rows, self.columns]);
        add_products(sums[0], arena, |i| [upstream(i), self.right(inputs[1], i).transposed()])?;
        add_products(sums[1], arena, |i| [self.left(inputs[0], i).transposed(), upstream(i)])
    }
}
