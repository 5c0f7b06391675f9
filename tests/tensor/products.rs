use crate::tensor::support::*;
use tensor::ConvolutionMode::{Full, Valid};

/// The product of two stacks of matrices, one element at a time.
fn naive(a: &ArrayD<f64>, b: &ArrayD<f64>, shape: &[usize]) -> ArrayD<f64> {
    let rank = shape.len();
    ArrayD::from_shape_fn(shape, |at| {
        let term = |k| {
            let (mut left, mut right) = (at.clone(), at.clone());
            (left[rank - 1], right[rank - 2]) = (k, k);
            broadcast_at(a, left.slice()) * broadcast_at(b, right.slice())
        };
        (0..a.shape()[a.ndim() - 1]).map(term).sum()
    })
}

#[test]
fn matrix_products_agree_with_a_naive_model() -> Result<()> {
    let cases: [[&[usize]; 3]; 11] = [
        [&[2, 3], &[3, 4], &[2, 4]],
        [&[17, 9], &[9, 20], &[17, 20]],
        [&[30, 20], &[20, 1], &[30, 1]],
        [&[1, 20], &[20, 30], &[1, 30]],
        [&[2, 1, 5, 9], &[3, 9, 7], &[2, 3, 5, 7]],
        [&[1, 40, 30, 21], &[21, 22], &[1, 40, 30, 22]],
        [&[520, 2], &[2, 530], &[520, 530]],
        [&[530, 2], &[2, 520], &[530, 520]],
        [&[3, 0], &[0, 4], &[3, 4]],
        [&[0, 3], &[3, 4], &[0, 4]],
        [&[0, 2, 3], &[3, 4], &[0, 2, 4]],
    ];
    for [left, right, shape] in cases {
        let (a, b, c) = (digits(left, 1), digits(right, 2), digits(shape, 3));
        let expected = naive(&a, &b, shape);
        assert_eq!(tensor::matmul(a.astype::<i32>()?, b.astype::<i32>()?)?, expected.mapv(|x| x as i32), "{left:?}");
        for ((a, b), mut target) in layouts(&a).iter().zip(layouts(&b).iter().rev()).zip(layouts(&c)) {
            assert_eq!(tensor::matmul(a, b)?, expected, "{left:?} by {:?}", a.strides());
            tensor::addmm(2.0, &mut target, -3.0, a, b)?;
            assert_eq!(target, &c * 2.0 - &expected * 3.0, "{left:?} by {:?}", a.strides());
            target.fill(f64::NAN);
            tensor::addmm(0.0, &mut target, 1.0, a, b)?;
            assert_eq!(target, expected, "{left:?} by {:?} over NaN", a.strides());
        }
    }
    Ok(())
}

#[test]
fn vectors_lose_their_axis() -> Result<()> {
    let stack = array![[[1, 2], [3, 4]], [[5, 6], [7, 8]]];
    assert_eq!(tensor::matmul([1, 2], [3, 4])?, ndprob::ndarray::arr0(11).into_dyn());
    assert_eq!(tensor::matmul([1, 10], &stack)?, array![[31, 42], [75, 86]].into_dyn());
    assert_eq!(tensor::matmul(&stack, [1, 10])?, array![[21, 43], [65, 87]].into_dyn());
    assert_eq!(tensor::matvec(&stack, array![[1, 10], [0, 1]].t())?, array![[1, 3], [56, 78]].into_dyn());
    assert_eq!(
        tensor::outer(array![[1, 3], [2, 4]].t(), [1, 10, 0])?,
        array![[[1, 10, 0], [2, 20, 0]], [[3, 30, 0], [4, 40, 0]]].into_dyn()
    );
    assert_eq!(tensor::outer([1, 2], [0; 0])?.shape(), [2, 0]);
    assert_eq!(tensor::matvec(digits(&[2, 0], 1), [0.0; 0])?, array![0.0, 0.0].into_dyn());
    assert_eq!(tensor::matmul([100i8, 100], [2, 1])?.item()?, 44);
    let mut c = array![[1, 2], [3, 4]];
    tensor::addmv(10, &mut c, 2, array![[1, 0], [1, 1]], [1, 2])?;
    assert_eq!(c, array![[12, 26], [32, 46]]);
    tensor::addr(1, &mut c, -1, [1, 2], [10, 20])?;
    assert_eq!(c, array![[2, 6], [12, 6]]);
    Ok(())
}

#[test]
fn products_give_the_same_bits_on_any_threads() -> Result<()> {
    let x = tensor::normal(&[600, 300], 0.0, 1.0, &mut ndprob::rng(1))?;
    let both =
        || -> Result<_> { Ok([tensor::matmul(&x, x.t())?, tensor::convolve2d(&x, x.slice(s![..3, ..4]), Full)?]) };
    assert!(on_threads(1, both)? == on_threads(5, both)?);
    Ok(())
}

#[test]
fn each_image_of_a_batch_is_convolved() -> Result<()> {
    let (images, kernel) = (array![[[1, 2], [3, 4]], [[5, 6], [7, 8]]], array![[1, 10]]);
    assert_eq!(tensor::correlate2d(&images, &kernel, Valid)?, array![[[21], [43]], [[65], [87]]].into_dyn());
    assert_eq!(
        tensor::convolve2d(&images, kernel.t(), Full)?,
        array![[[1, 2], [13, 24], [30, 40]], [[5, 6], [57, 68], [70, 80]]].into_dyn()
    );
    assert_eq!(tensor::convolve2d(digits(&[0, 3, 3], 1), digits(&[2, 2], 1), Valid)?.shape(), [0, 2, 2]);
    assert_eq!(tensor::convolve2d(digits(&[0, 3], 1), digits(&[2, 2], 1), Full)?, ArrayD::<f64>::zeros(&[1, 4][..]));
    Ok(())
}

#[test]
fn shapes_that_do_not_multiply_are_named() {
    let (x, mut c) = (digits(&[2, 3], 1), array![1.0, 2.0]);
    assert_fails(tensor::matmul(&x, &x), ErrorKind::Shape, "[2, 3] and [2, 3]");
    assert_fails(tensor::matmul(1.0, 1.0), ErrorKind::Shape, "[] and []");
    assert_fails(tensor::matmul(digits(&[2, 1, 1], 1), digits(&[3, 1, 1], 1)), ErrorKind::Shape, "batch axes");
    assert_fails(tensor::matvec([1.0], [1.0]), ErrorKind::Shape, "[1] and [1]");
    assert_fails(tensor::outer(1.0, [1.0]), ErrorKind::Shape, "[] and [1]");
    assert_fails(tensor::addmm(0.0, &mut c, 1.0, &x, x.t()), ErrorKind::Shape, "[2, 2] cannot be added");
    assert_fails(tensor::convolve2d(&x, x.t(), Valid), ErrorKind::Shape, "does not fit");
    assert_fails(tensor::convolve2d(&x, digits(&[0, 1], 1), Full), ErrorKind::Shape, "[0, 1]");
    assert_fails(tensor::convolve2d([1.0], &x, Full), ErrorKind::Shape, "two axes");
    assert_eq!(c, array![1.0, 2.0]);
}
