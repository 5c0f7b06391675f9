//! Turns a fuzzer's bytes into numbers, shapes and strided arrays.

use ndprob::Result;
use ndprob::ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, Axis, Slice};

/// The most elements in a generated array.
const MOST: usize = 4200;

/// The bytes that are left. Once they run out every choice is the first.
#[derive(Clone)]
pub struct Choices<'b>(pub &'b [u8]);

impl Choices<'_> {
    pub fn below(&mut self, count: usize) -> usize {
        self.0.split_off_first().map_or(0, |&byte| usize::from(byte) % count)
    }

    pub fn among<A: Copy>(&mut self, options: &[A]) -> A {
        options[self.below(options.len())]
    }

    pub fn flag(&mut self) -> bool {
        self.below(2) == 1
    }

    /// An ordinary number, an edge of the floats or any pattern of bits.
    pub fn number(&mut self) -> f64 {
        match self.below(8) {
            0..3 => 1.0 + self.below(40) as f64,
            3 | 4 => self.below(256) as f64 / 255.0,
            5 => self.among(&[0.0, 5e-324, 1e-300, 1e-9, 1e15, 1e300, f64::MAX, f64::INFINITY, f64::NAN]),
            6 => -self.among(&[0.0, 1.0, 2.5, 1e-300, 1e300, f64::MAX, f64::INFINITY]),
            _ => f64::from_bits((0..8).fold(0, |bits, _| bits << 8 | self.below(256) as u64)),
        }
    }

    /// A count that is small, near the size of a strip or a tile, or too large for any memory.
    pub fn count(&mut self) -> usize {
        match self.below(32) {
            0..27 => self.among(&[1, 2, 3, 0, 4, 5]),
            27..30 => self.among(&[16, 31, 33, 64, 129, 256, 513, 4100]),
            _ => self.among(&[1 << 47, 1 << 62, isize::MAX as usize, usize::MAX]),
        }
    }

    pub fn counts(&mut self) -> Vec<usize> {
        (0..self.below(5)).map(|_| self.count()).collect()
    }

    /// A shape that is small, or too large for any memory, or empty however long its other axes are.
    pub fn shape(&mut self) -> Vec<usize> {
        let mut shape = self.counts();
        while (MOST..1 << 47).contains(&size(&shape)) {
            shape.pop();
        }
        shape
    }

    pub fn axis(&mut self) -> Axis {
        Axis(self.among(&[0, 1, 0, 1, 2, 3, 4, usize::MAX]))
    }

    pub fn axes(&mut self) -> Vec<Axis> {
        (0..self.below(4)).map(|_| self.axis()).collect()
    }

    /// An array whose shape is often one that broadcasts to `like`.
    pub fn array<A: Copy>(&mut self, like: &[usize], mut element: impl FnMut(&mut Self) -> A) -> Strided<A> {
        let mut shape = match self.below(4) {
            0 => like.to_vec(),
            1 => like[self.below(like.len() + 1)..].iter().map(|&length| self.among(&[length, 1])).collect(),
            _ => self.shape(),
        };
        while size(&shape) > MOST || ndprob::Shape::new(&shape).size().is_err() {
            shape.pop();
        }
        let steps: Vec<isize> = shape.iter().map(|_| self.among(&[1, 1, 1, -1, 2, -2, 0])).collect();
        let steps = if shape.contains(&0) { vec![1; shape.len()] } else { steps };
        let mut order: Vec<usize> = (0..shape.len()).collect();
        (1..order.len()).for_each(|axis| order.swap(axis, axis - self.below(axis + 1)));
        let mut stored = vec![0; shape.len()];
        for (axis, &place) in order.iter().enumerate() {
            stored[place] = if steps[axis] == 0 { 1 } else { shape[axis] * steps[axis].unsigned_abs() };
        }
        let palette: Vec<A> = (0..self.among(&[1, 2, 3, 5, 7, 11])).map(|_| element(self)).collect();
        let values = palette.into_iter().cycle().take(size(&stored)).collect();
        let mut array = ArrayD::from_shape_vec(stored, values).unwrap().permuted_axes(order);
        array.slice_each_axis_inplace(|axis| match steps[axis.axis.0] {
            0 => Slice::from(..),
            step => Slice::new(0, None, step),
        });
        if let (&[.., rows, columns], 1) = (array.shape(), self.below(3)) {
            // Any other matrix is seldom a valid covariance.
            let [on, off] = [element(self), element(self)];
            let value = |place: usize| if place / columns % rows == place % columns { on } else { off };
            array.iter_mut().enumerate().for_each(|(place, slot)| *slot = value(place));
        }
        Strided { array, shape }
    }
}

fn size(shape: &[usize]) -> usize {
    shape.iter().fold(1, |size, &length| size.saturating_mul(length))
}

/// An array with axes that may be permuted, reversed, stepped and stretched.
#[derive(Clone, Debug)]
pub struct Strided<A> {
    array: ArrayD<A>,
    shape: Vec<usize>,
}

impl<A: Copy> Strided<A> {
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn view(&self) -> ArrayViewD<'_, A> {
        self.array.broadcast(&*self.shape).unwrap()
    }

    /// A view for writing, for which a stretched array is first written out.
    pub fn view_mut(&mut self) -> ArrayViewMutD<'_, A> {
        if self.array.shape() != self.shape {
            *self = self.row_major();
        }
        self.array.view_mut()
    }

    /// The same elements, copied by ndarray.
    pub fn row_major(&self) -> Self {
        let values = self.view().iter().copied().collect();
        Self { array: ArrayD::from_shape_vec(&*self.shape, values).unwrap(), shape: self.shape.clone() }
    }
}

/// Checks that two calls both failed, or gave the same numbers to within `tolerance`.
#[track_caller]
pub fn assert_agree(first: &Result<ArrayD<f64>>, second: &Result<ArrayD<f64>>, tolerance: f64) {
    let close =
        |(&a, &b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance * (1.0 + a.abs());
    let agree = match (first, second) {
        (Ok(first), Ok(second)) => first.shape() == second.shape() && first.iter().zip(second).all(close),
        (first, second) => first.is_err() && second.is_err(),
    };
    assert!(agree, "{first:?} is not {second:?}");
}
