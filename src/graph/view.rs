//! Arrays as lists of addresses, and the operations that only rearrange them.

use super::{Listing, Places, Run};
use crate::engine::{Operand, filled_vec, map, row_major};
use crate::error::error;
use crate::shape::{PerAxis, Shape, check_axis, check_stretch, checked_size, size};
use crate::{Float, Result};
use ndarray::SliceInfoElem;
use std::sync::Arc;

/// Numbers that no gradient passes through, and that every run of a graph shares.
pub(crate) struct Block {
    pub numbers: Vec<f64>,
    /// Their shape, if they come from a user's data that holds a NaN.
    pub flawed: Option<Shape>,
}

#[derive(Clone)]
pub(crate) struct View {
    pub shape: Shape,
    /// An address for each element, in row-major order.
    pub places: Places,
    /// What the addresses refer to, if it is not the graph's own numbers.
    pub block: Option<Arc<Block>>,
}

impl View {
    pub fn of_block(shape: &[usize], block: Block) -> Self {
        Self { shape: shape.into(), places: Places::range(0..size(shape)), block: Some(block.into()) }
    }

    pub fn constant(shape: &[usize], numbers: Vec<f64>) -> Self {
        Self::of_block(shape, Block { numbers, flawed: None })
    }

    /// `value` everywhere.
    pub fn full(shape: &[usize], value: f64) -> Self {
        Self::constant(&[], vec![value]).strided(0, shape, &PerAxis::from_elem(0, shape.len()))
    }

    /// A copy of a plain operand. Stretched axes stay stretched.
    pub fn copy_of<T: Float>(operand: &Operand<'_, T>) -> Result<Self> {
        let own = operand.distinct();
        let numbers = match own.as_scalar() {
            Some(value) => vec![value.widen()],
            None => map([own.input()], 1, |[value]| value.widen())?.into_raw_vec_and_offset().0,
        };
        let flawed = numbers.iter().any(|value| value.is_nan()).then(|| own.shape().into());
        Self::of_block(own.shape(), Block { numbers, flawed }).stretched(operand.shape())
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether it may hold a NaN from a user's data.
    pub fn is_flawed(&self) -> bool {
        self.block.as_ref().is_some_and(|block| block.flawed.is_some())
    }

    /// The same numbers, for a step that takes a NaN as a missing observation.
    pub fn with_nan_allowed(self) -> Self {
        Self { block: self.block.map(|block| Block { numbers: block.numbers.clone(), flawed: None }.into()), ..self }
    }

    /// The numbers in row-major order. `values` are the graph's own.
    pub fn to_vec(&self, values: &[f64]) -> Result<Vec<f64>> {
        let mut numbers = filled_vec(self.len(), 0.0)?;
        self.copy_to(values, &mut numbers);
        Ok(numbers)
    }

    pub fn to_array<T: Float>(&self, values: &[f64]) -> Result<ndarray::ArrayD<T>> {
        let numbers = self.to_vec(values)?.into_iter().map(T::narrow).collect();
        Ok(ndarray::ArrayD::from_shape_vec(&*self.shape, numbers).expect("there is a place for each element"))
    }

    pub fn copy_to(&self, values: &[f64], out: &mut [f64]) {
        self.places.copy_to(self.block.as_ref().map_or(values, |block| &block.numbers), 0..self.len(), out);
    }

    /// The same elements under a shape of the same size.
    pub fn reshaped(self, shape: &[usize]) -> Self {
        Self { shape: shape.into(), ..self }
    }

    /// The elements at these row-major `positions`.
    pub fn picked(&self, shape: &[usize], positions: &Places) -> Self {
        Self { shape: shape.into(), places: self.places.pick(positions), block: self.block.clone() }
    }

    /// The elements that a layout would reach if they lay in row-major order.
    pub fn strided(&self, offset: isize, shape: &[usize], strides: &[isize]) -> Self {
        self.picked(shape, &Places::strided(offset, shape, strides))
    }

    pub fn stretched(&self, shape: &[usize]) -> Result<Self> {
        if *self.shape == *shape {
            return Ok(self.clone());
        }
        check_stretch(&self.shape, shape)?;
        let mut strides = PerAxis::from_elem(0, shape.len() - self.shape.len());
        strides.extend(
            self.shape.iter().zip(row_major(&self.shape)).map(|(&len, stride)| if len == 1 { 0 } else { stride }),
        );
        // Short runs are spelt out, and a list cannot report that memory has run out.
        if !self.places.is_uniform() && size(shape) > 1 << 24 {
            crate::engine::reserve::<usize>(size(shape))?;
        }
        Ok(self.strided(0, shape, &strides))
    }

    /// Axis k of the result is axis `order[k]`, which lists each axis once.
    pub fn permuted(&self, order: &[usize]) -> Self {
        let strides = row_major(&self.shape);
        let (shape, strides): (PerAxis<_>, PerAxis<_>) =
            order.iter().map(|&axis| (self.shape[axis], strides[axis])).unzip();
        self.strided(0, &shape, &strides)
    }

    /// What ndarray's `slice` gives.
    pub fn sliced(&self, slices: &[SliceInfoElem]) -> Result<Self> {
        let shape = self.shape.sliced(slices)?;
        let (mut axes, mut offset) = (self.shape.iter().zip(row_major(&self.shape)), 0);
        let mut strides = PerAxis::new();
        for slice in slices {
            let Some((&len, stride)) = (!slice.is_new_axis()).then(|| axes.next()).flatten() else {
                strides.push(0);
                continue;
            };
            let place = |at: isize| if at < 0 { (at + len as isize).max(0) } else { at.min(len as isize) };
            match *slice {
                SliceInfoElem::Slice { start, end, step } => {
                    offset += stride * if step > 0 { place(start) } else { end.map_or(len as isize, place) - 1 };
                    strides.push(stride.wrapping_mul(step));
                }
                SliceInfoElem::Index(index) => offset += stride * place(index),
                SliceInfoElem::NewAxis => {}
            }
        }
        strides.extend(axes.map(|(_, stride)| stride));
        Ok(self.strided(offset, &shape, &strides))
    }

    /// How many elements lie along the axes before `axis`, along it, and along those after it.
    pub fn around(&self, axis: usize) -> Result<[usize; 3]> {
        check_axis(axis, &self.shape)?;
        Ok([size(&self.shape[..axis]), self.shape[axis], size(&self.shape[axis + 1..])])
    }

    pub fn check_indices<'i>(&self, axis: usize, indices: impl IntoIterator<Item = &'i usize>) -> Result<()> {
        let stray = indices.into_iter().enumerate().find(|(_, index)| **index >= self.shape[axis]);
        let Some((at, index)) = stray else { return Ok(()) };
        Err(error!(Index, "index {index}, at position {at}, is outside axis {axis} of shape {:?}", self.shape))
    }

    /// The slices at `indices` of one axis.
    pub fn index_select(&self, axis: usize, indices: &[usize]) -> Result<Self> {
        let [outer, len, inner] = self.around(axis)?;
        self.check_indices(axis, indices)?;
        let (shape, mut listing) =
            (Shape::joined(&[&self.shape[..axis], &[indices.len()], &self.shape[axis + 1..]]), Listing::default());
        for slab in 0..outer.min(checked_size(&shape)?) {
            for index in indices {
                listing.push_from(&self.places, Run { first: (slab * len + index) * inner, step: 1, len: inner });
            }
        }
        Ok(Self { shape, places: listing.finish(), block: self.block.clone() })
    }

    /// Views of one source, joined into `shape` along `axis`.
    pub fn concatenated(parts: &[Self], axis: usize, shape: Shape) -> Self {
        let (outer, mut listing) = (size(&shape[..axis]), Listing::default());
        for slab in 0..outer.min(size(&shape)) {
            for part in parts {
                let len = part.len() / outer;
                listing.push_from(&part.places, Run { first: slab * len, step: 1, len });
            }
        }
        Self { shape, places: listing.finish(), block: None }
    }
}
