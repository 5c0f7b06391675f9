//! No array operation panics, depends on strides, or writes before it fails.

#![no_main]

use ndprob::ndarray::{ArrayD, ArrayRef, ArrayViewD, ArrayViewMutD, Dimension, Ix2, SliceInfoElem};
use ndprob::prelude::*;
use ndprob::tensor::{self, ConvolutionMode, Tolerance};
use ndprob::{Result, Shape};
use ndprob_fuzz::{Choices, Strided, assert_agree};

struct Operands {
    x: Strided<f64>,
    y: Strided<f64>,
    indices: Strided<usize>,
    mask: Strided<bool>,
}

/// Small whole numbers add up exactly in any order.
fn element(c: &mut Choices) -> f64 {
    c.among(&[1.0, 2.0, -1.0, 0.0, 3.0, -4.0, 7.0, 300.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY])
}

fn copied<A: Copy, D: Dimension>(array: &ArrayRef<A, D>, convert: fn(A) -> f64) -> ArrayD<f64> {
    // A stretched view may be too long to read, and then its shape stands for it.
    match array.len() {
        ..1_000_000 => ArrayD::from_shape_vec(array.shape(), array.iter().map(|&x| convert(x)).collect()).unwrap(),
        _ => lengths(array.shape()),
    }
}

fn lengths(shape: &[usize]) -> ArrayD<f64> {
    ndprob::ndarray::Array::from_iter(shape.iter().map(|&length| length as f64)).into_dyn()
}

fn floats<D: Dimension>(array: &ArrayRef<f64, D>) -> ArrayD<f64> {
    copied(array, |x| x)
}

fn places(array: ArrayD<usize>) -> ArrayD<f64> {
    copied(&array, |place| place as f64)
}

/// Whether a result of this many elements is either small or refused at once.
fn is_affordable(factors: &[usize]) -> bool {
    !(1_000_000..1 << 45).contains(&factors.iter().fold(1, |size: usize, &factor| size.saturating_mul(factor)))
}

fn arrange(c: &mut Choices, x: ArrayViewD<f64>, y: ArrayViewD<f64>) -> Result<ArrayD<f64>> {
    Ok(match c.below(18) {
        0 => floats(&tensor::reshape(&x, &c.shape())?),
        1 => floats(&x.squeeze_axis(c.axis())?),
        2 => floats(&x.unsqueeze(c.axis())?),
        3 => floats(&x.pad_front(c.count())?.pad_back(c.count())?),
        4 => floats(&x.narrow(c.axis(), c.count(), c.count())?),
        5 => floats(&x.transpose(c.axis(), c.axis())?.permute(&c.axes())?),
        6 => floats(&x.unfold(c.axis(), c.count(), c.count())?),
        7 => floats(&x.expand(&c.shape())?),
        8 => x.split(c.axis(), c.count())?.last().map(|piece| floats(piece)).unwrap_or_default(),
        9 => x.split_sizes(c.axis(), &c.counts())?.last().map(|piece| floats(piece)).unwrap_or_default(),
        10 => floats(&tensor::squeeze(&tensor::select(&x, c.axis(), c.count())?)),
        11 => floats(&tensor::contiguous(&x)?),
        12 => tensor::resize(x, &c.shape())?,
        13 => match c.shape() {
            counts if is_affordable(&[&counts[..], &[x.len()]].concat()) => tensor::tile(x, &counts)?,
            _ => ArrayD::default(vec![]),
        },
        14 => {
            let counts: Vec<_> = c.counts().into_iter().filter(|&count| is_affordable(&[count, x.len()])).collect();
            tensor::repeat(x, &counts, c.flag().then(|| c.axis()))?
        }
        15 => tensor::concatenate(c.axis(), &[x.view(), y.view()])?,
        16 => tensor::stack(c.axis(), &[x.view(), y.view()])?,
        _ => ArrayD::from_elem(vec![], *x.at(&c.counts())?),
    })
}

fn reduce(c: &mut Choices, x: ArrayViewD<f64>, y: ArrayViewD<f64>) -> Result<ArrayD<f64>> {
    let axes = &c.axes()[..];
    match c.below(16) {
        0 => x.sum_over(axes),
        1 => x.max_over(axes),
        2 => x.argmin_over(axes).map(places),
        3 => x.count_nonzero_over(axes).map(places),
        4 => x.fold_over(axes, 0.0, |state, x| (state * 3.0 + x) % 101.0),
        5 => x.var_over(axes, c.count()),
        6 => x.norm_over(axes, c.among(&[2.0, 1.0, 0.0, 3.5, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN])),
        7 => x.quantile_over(axes, [c.number(), 0.5]),
        8 => x.logsumexp(axes),
        9 => x.softmax(axes),
        10 => x.log_softmax(axes),
        11 => x.cumsum(c.axis()),
        12 => x.top_k(c.axis(), c.count()).map(|(_, indices)| places(indices)),
        13 => tensor::dot(x, y, axes),
        14 => tensor::distance(x, y, axes, 2.0),
        _ => ndprob::sum_to_shape(x, y.shape()),
    }
}

fn combine(c: &mut Choices, Operands { x, y, indices, mask }: &Operands) -> Result<ArrayD<f64>> {
    let (x, y, indices, mask) = (x.view(), y.view(), indices.view(), mask.view());
    let mode = c.among(&[ConvolutionMode::Valid, ConvolutionMode::Full]);
    match c.below(13) {
        0 => tensor::add(x, y),
        1 => tensor::if_else(mask, x, y),
        2 => tensor::exp(x),
        3 => x.astype::<i8>().map(|bytes| copied(&bytes, f64::from)),
        4 => x.gather(c.axis(), indices),
        5 => x.index_select(c.axis(), &c.counts()),
        6 => x.masked_select(mask).map(|chosen| chosen.into_dyn()),
        7 => tensor::matmul(x, y),
        8 => tensor::matvec(x, y),
        9 if is_affordable(&[x.len(), y.len()]) => tensor::outer(x, y),
        10 if is_affordable(&[x.len(), y.len()]) => tensor::convolve2d(x, y, mode),
        11 => tensor::mismatch(x, y, Tolerance::default()).map(|found| lengths(&found.map_or(vec![], |at| at.index))),
        _ => match indices.into_dimensionality::<Ix2>() {
            Ok(coordinates) => tensor::from_coordinates(&c.shape(), &coordinates, y),
            Err(_) => ndprob::broadcast_all((x, y)).map(|[first, _]| floats(&first.view())),
        },
    }
}

fn write(c: &mut Choices, mut out: ArrayViewMutD<f64>, Operands { x, y, indices, mask }: &Operands) -> Result<()> {
    let (x, y, indices, mask) = (x.view(), y.view(), indices.view(), mask.view());
    match c.below(8) {
        0 => out.add_inplace(y),
        1 => out.masked_fill(mask, y),
        2 => out.masked_copy(mask, y),
        3 => out.scatter(c.axis(), indices, y),
        4 => out.index_add(c.axis(), &c.counts(), y),
        5 => tensor::addmm(c.among(&[0.0, 2.0]), &mut out, 1.0, x, y),
        6 => tensor::addr(1.0, &mut out, 2.0, x, y),
        _ => out.fill_uniform(c.number(), c.number(), &mut ndprob::rng(1)),
    }
}

fn measure(c: &mut Choices) -> Result<ArrayD<f64>> {
    let shape = Shape::new(&c.counts());
    let signed = |c: &mut Choices| (c.count() as isize).wrapping_mul(c.among(&[1, -1])).wrapping_sub(c.among(&[0, 1]));
    let slice = |c: &mut Choices| match c.below(3) {
        0 => SliceInfoElem::Slice { start: signed(c), end: c.flag().then(|| signed(c)), step: signed(c) },
        1 => SliceInfoElem::Index(signed(c)),
        _ => SliceInfoElem::NewAxis,
    };
    Ok(lengths(&match c.below(7) {
        0 => shape.sliced([slice(c), slice(c)])?,
        1 => shape.repeated(&c.counts(), c.flag().then(|| c.axis()))?,
        2 => Shape::concatenated(&[&shape, &c.counts()], c.axis())?,
        3 => Shape::new(&shape.masked_strides(&[c.flag(), c.flag()])?),
        4 => Shape::new(&shape.column_major_strides()?),
        5 => Shape::from([shape.size_along(&c.axes())?]),
        _ => broadcast_shapes(&[&shape, &c.counts()])?,
    }))
}

fn run(mut c: Choices, operands: &Operands, mut out: Strided<f64>) -> Result<ArrayD<f64>> {
    match c.below(5) {
        0 => arrange(&mut c, operands.x.view(), operands.y.view()),
        1 => reduce(&mut c, operands.x.view(), operands.y.view()),
        2 => combine(&mut c, operands),
        3 => measure(&mut c),
        _ => {
            let before = floats(&out.view());
            let outcome = write(&mut c, out.view_mut(), operands).map(|()| floats(&out.view()));
            if outcome.is_err() {
                assert_agree(&Ok(floats(&out.view())), &Ok(before), 0.0);
            }
            outcome
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (operation, rest) = bytes.split_at(bytes.len().min(24));
    let c = &mut Choices(rest);
    let x = c.array(&[], element);
    let (y, out) = (c.array(x.shape(), element), c.array(x.shape(), element));
    let (indices, mask) = (c.array(x.shape(), Choices::count), c.array(x.shape(), Choices::flag));
    let plain = Operands { x: x.row_major(), y: y.row_major(), indices: indices.row_major(), mask: mask.row_major() };
    let expected = run(Choices(operation), &plain, out.row_major());
    assert_agree(&run(Choices(operation), &Operands { x, y, indices, mask }, out), &expected, 1e-9);
});
