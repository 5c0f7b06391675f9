//! Random fills and permutations. Each takes one key from the generator, so threads and strides do not change the draws.

use super::sealed::Sealed;
use super::{Element, storage};
use crate::engine::{Target, collect};
use crate::error::ensure;
use crate::random::variates::{FromWords, Normal, Uniform, noise};
use crate::simd::Buffer;
use crate::{Float, Key, Result};
use ndarray::{Array1, ArrayD, ArrayRef, Dimension};
use rand::Rng;

/// The engine's estimate of a draw's time, in nanoseconds.
const COST: usize = 2;

/// Uniform draws from `low` up to but never `high`.
pub fn uniform<T: Float>(shape: &[usize], low: T, high: T, rng: &mut (impl Rng + ?Sized)) -> Result<ArrayD<T>> {
    collect(|target| draw_uniform(target, shape, low, high, Key::from_rng(rng)))
}

/// Normal draws. A `scale` of 0 gives `loc`.
pub fn normal<T: Float>(shape: &[usize], loc: T, scale: T, rng: &mut (impl Rng + ?Sized)) -> Result<ArrayD<T>> {
    collect(|target| draw_normal(target, shape, loc, scale, Key::from_rng(rng)))
}

/// A mask that is true with this probability.
pub fn bernoulli(shape: &[usize], probability: f64, rng: &mut (impl Rng + ?Sized)) -> Result<ArrayD<bool>> {
    collect(|target| draw_bernoulli(target, shape, probability, Key::from_rng(rng)))
}

/// `0..length` in a random order, by the Fisher–Yates shuffle. Pass it to `index_select` to shuffle an axis.
pub fn permutation(length: usize, rng: &mut (impl Rng + ?Sized)) -> Result<Array1<usize>> {
    let mut order = storage::reserve(length)?;
    let mut words = Key::from_rng(rng).rng();
    for last in 0..length {
        order.push(last);
        // The bias of scaling a word is below length / 2^64. Unlike rand's shuffle, this never changes with a version.
        order.swap(last, ((u128::from(words.next_u64()) * (last as u128 + 1)) >> 64) as usize);
    }
    Ok(order.into())
}

/// Random fills of an existing array. They give the draws of [`uniform`], [`normal`] and [`bernoulli`].
pub trait RandomFill<A: Element>: Sealed {
    /// Uniform draws from `low` up to but never `high`.
    fn fill_uniform(&mut self, low: A, high: A, rng: &mut (impl Rng + ?Sized)) -> Result<()>
    where
        A: Float;

    /// Normal draws.
    fn fill_normal(&mut self, loc: A, scale: A, rng: &mut (impl Rng + ?Sized)) -> Result<()>
    where
        A: Float;

    /// 1 or `true` with this probability, and otherwise 0 or `false`.
    fn fill_bernoulli(&mut self, probability: f64, rng: &mut (impl Rng + ?Sized)) -> Result<()>;
}

impl<A: Element, D: Dimension> RandomFill<A> for ArrayRef<A, D> {
    fn fill_uniform(&mut self, low: A, high: A, rng: &mut (impl Rng + ?Sized)) -> Result<()>
    where
        A: Float,
    {
        let shape = self.shape().to_vec();
        draw_uniform(&mut Target::given(self), &shape, low, high, Key::from_rng(rng))
    }

    fn fill_normal(&mut self, loc: A, scale: A, rng: &mut (impl Rng + ?Sized)) -> Result<()>
    where
        A: Float,
    {
        let shape = self.shape().to_vec();
        draw_normal(&mut Target::given(self), &shape, loc, scale, Key::from_rng(rng))
    }

    fn fill_bernoulli(&mut self, probability: f64, rng: &mut (impl Rng + ?Sized)) -> Result<()> {
        let shape = self.shape().to_vec();
        draw_bernoulli(&mut Target::given(self), &shape, probability, Key::from_rng(rng))
    }
}

fn draw_uniform<T: Float>(target: &mut Target<'_, T>, shape: &[usize], low: T, high: T, key: Key) -> Result<()> {
    let valid = low < high && low.is_finite() && high.is_finite();
    ensure!(
        valid,
        InvalidParameter,
        "uniform: low is {low:?} and high is {high:?}, but they must be finite and ascending"
    );
    // Halving keeps the widest range from overflowing.
    let factor = T::narrow(if (high - low).is_finite() { 1.0 } else { 2.0 });
    let (start, width, top) = (low / factor, high / factor - low / factor, -(-high).successor());
    draw::<Uniform, T, T>(
        target,
        shape,
        key,
        #[inline(always)]
        move |u| super::element::lesser_of(top, (start + u * width) * factor),
    )
}

fn draw_normal<T: Float>(target: &mut Target<'_, T>, shape: &[usize], loc: T, scale: T, key: Key) -> Result<()> {
    ensure!(loc.is_finite(), InvalidParameter, "normal: loc is {loc:?}, but must be finite");
    ensure!(
        scale >= T::zero() && scale.is_finite(),
        InvalidParameter,
        "normal: scale is {scale:?}, but must be finite and at least 0"
    );
    draw::<Normal, T, T>(
        target,
        shape,
        key,
        #[inline(always)]
        move |z| loc + scale * z,
    )
}

fn draw_bernoulli<A: Element>(target: &mut Target<'_, A>, shape: &[usize], probability: f64, key: Key) -> Result<()> {
    ensure!(
        (0.0..=1.0).contains(&probability),
        InvalidParameter,
        "bernoulli: probability is {probability:?}, but must be in [0, 1]"
    );
    let one = A::from_value(super::element::Value::Whole(1)).expect("every element type holds 1");
    draw::<Uniform, f64, A>(
        target,
        shape,
        key,
        #[inline(always)]
        move |u| if u < probability { one } else { A::default() },
    )
}

fn draw<N: FromWords, T: Float, A: Element>(
    target: &mut Target<'_, A>,
    shape: &[usize],
    key: Key,
    value: impl Fn(T) -> A + Copy + Sync,
) -> Result<()> {
    target.fill_by_position(shape, COST, &|start, out| {
        let mut room = Buffer::new();
        let variates = noise::<N, T>(key.skip(start as u64), room.blank(out.len()));
        out.compute(
            [&variates],
            #[inline(always)]
            move |[variate]| value(variate),
        )
    })
}
