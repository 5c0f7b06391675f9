//! Bridges to and from rand's `Distribution`.

use super::questions;
use super::raw::{Axes, Core, Raw};
use crate::engine::{Operand, Operands, Target, collect, for_tiles};
use crate::error::error;
use crate::shape::{Shape, unravel};
use crate::{Float, Key, Result, broadcast_shapes};
use ndarray::ArrayD;
use rand::Rng;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Mutex;

/// A distribution of one number as a [`rand::distr::Distribution`]. It is the result of `scalar`.
///
/// Each draw sets up a key of its own, so a [`Single`](crate::Single) is far quicker.
#[derive(Clone, Debug)]
pub struct ScalarSampler<D, T>(D, PhantomData<T>);

/// Checks that a distribution draws one number.
#[inline(always)]
pub(super) fn require_one_number(Axes { name, batch, event, .. }: Axes<'_>, what: &str) -> Result<()> {
    if batch.iter().all(|&len| len == 1) && event.is_empty() {
        return Ok(());
    }
    Err(error!(
        Shape,
        "{name}: {what} draws one number, but the batch shape is {batch:?} and the event shape is {event:?}"
    ))
}

impl<T: Float, D: Raw<T>> ScalarSampler<D, T> {
    pub(super) fn new(distribution: D) -> Result<Self> {
        require_one_number(distribution.raw().axes(), "a scalar sampler")?;
        let sampler = Self(distribution, PhantomData);
        // rand's `sample` cannot fail, so any failure must show now.
        sampler.draw(Key::new(0)).map(|_| sampler)
    }

    fn draw(&self, key: Key) -> Result<T> {
        let mut value = [T::nan()];
        questions::draws(self.0.raw(), (&[], key), |call| call.fill(&mut Target::flat(&mut value))).map(|()| value[0])
    }
}

impl<T: Float, D: Raw<T>> rand::distr::Distribution<T> for ScalarSampler<D, T> {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> T {
        self.draw(Key::from_rng(rng)).expect("the constructor made this draw")
    }
}

/// A rand sampler lifted over broadcast parameters. It is the result of [`lift`].
#[derive(Clone, Debug)]
pub struct Lifted<'a, T: Float, F, const N: usize> {
    parameters: [Operand<'a, T>; N],
    batch: Shape,
    build: F,
}

/// Lifts any rand sampler, such as one of rand_distr's, over a tuple of broadcast parameters.
///
/// `build` makes the sampler for one element. Draws run in parallel and each element has its own generator, so they
/// do not depend on the number of threads. They are the same across machines only as far as the sampler's are.
///
/// ```
/// let pert = ndprob::lift((0.0, [4.0, 8.0], 1.0), |[min, max, mode]| rand_distr::Pert::new(min, max).with_mode(mode))?;
/// let draws = pert.sample::<f64>(&[1000], &mut ndprob::rng(1))?;
/// assert_eq!(draws.shape(), [1000, 2]);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn lift<'a, T: Float, S, E: Display, F: Fn([T; N]) -> Result<S, E> + Sync, const N: usize>(
    parameters: impl Operands<'a, T, N>,
    build: F,
) -> Result<Lifted<'a, T, F, N>> {
    let parameters = parameters.into_operands()?;
    parameters.iter().try_for_each(Operand::require_plain)?;
    Ok(Lifted { batch: broadcast_shapes(&parameters.each_ref().map(Operand::shape))?, parameters, build })
}

impl<T: Float, S, E: Display, F: Fn([T; N]) -> Result<S, E> + Sync, const N: usize> Lifted<'_, T, F, N> {
    /// The shape that the parameters broadcast to.
    pub fn batch_shape(&self) -> &[usize] {
        &self.batch
    }

    /// Draws of shape `shape` + batch. A parameter that `build` refuses is an error that gives its index.
    pub fn sample<A>(&self, shape: &[usize], rng: &mut (impl Rng + ?Sized)) -> Result<ArrayD<A>>
    where
        A: Copy + Default + Send + Sync,
        S: rand::distr::Distribution<A>,
    {
        self.sample_keyed(shape, Key::from_rng(rng))
    }

    /// Rows `rows` of the key's table of draws.
    pub fn sample_rows<A>(&self, rows: Range<usize>, key: Key) -> Result<ArrayD<A>>
    where
        A: Copy + Default + Send + Sync,
        S: rand::distr::Distribution<A>,
    {
        self.sample_keyed(&[rows.len()], super::key_for_rows(&rows, &self.batch, key)?)
    }

    /// [`sample`](Self::sample) from a key.
    pub fn sample_keyed<A>(&self, shape: &[usize], key: Key) -> Result<ArrayD<A>>
    where
        A: Copy + Default + Send + Sync,
        S: rand::distr::Distribution<A>,
    {
        let job = super::draw_shape(shape, &self.batch, key)?;
        let inputs = self.parameters.each_ref().map(|parameter| Some(parameter.input()));
        let first_refusal = Mutex::new(None::<(usize, String)>);
        let draws = collect(|target| {
            target.fill(&job, 40, 1, &|range, writer| {
                let mut refusal = None;
                for_tiles(inputs, &job, range, 0, &mut |positions, tiles| {
                    let draw = |i: usize| match (self.build)(tiles.map(|tile| tile[i])) {
                        Ok(sampler) => sampler.sample(&mut key.skip((positions.start + i) as u64).rng()),
                        Err(reason) => {
                            refusal.get_or_insert_with(|| (positions.start + i, reason.to_string()));
                            A::default()
                        }
                    };
                    writer.write(positions.len(), |out| out.fill_with(draw));
                });
                if let Ok(mut first) = first_refusal.lock() {
                    *first = first.take().into_iter().chain(refusal).min();
                }
            })
        })?;
        match first_refusal.into_inner() {
            Ok(Some((at, reason))) => {
                Err(error!(InvalidParameter, "lift: at batch index {:?}: {reason}", unravel(at, &self.batch)))
            }
            _ => Ok(draws),
        }
    }
}
