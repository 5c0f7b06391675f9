//! The short way, for the small calls in a model's inner loop. It runs a family's loops on the caller's own slices, with no
//! plan and no tape, and gives up on anything unusual.

use super::density::{Densities, log_normalizer, log_prob};
use super::form::{EXTRA, Row};
use super::{Form, Visitor};
use crate::Float;
use crate::column::Kernel;
use crate::engine::add_each;
use crate::math::Lane;
use crate::simd::{self, Blank, CHAINS, Rooms, Terms, dispatch, short_sum};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// The most values of a short call.
const SHORT: usize = 256;

/// Stack room, which is handed out from the front.
struct Room<'r, T>(&'r mut [MaybeUninit<T>]);

impl<'r, T: Copy> Room<'r, T> {
    #[inline(always)]
    fn take(&mut self, len: usize) -> Blank<'r, T> {
        Blank::new(self.0.split_off_mut(..len).expect("the room was sized for the most inputs"))
    }

    /// The value and the slopes of `kernel`, unless any must be redone.
    #[inline(always)]
    fn slopes(&mut self, kernel: &Kernel<T>, tiles: &[&[T]], len: usize) -> Option<Terms<'r, T>>
    where
        T: Float,
    {
        let rooms = Rooms::new(len, kernel.careful.varied, |len| self.0.split_off_mut(..len).unwrap_or_default());
        let (terms, is_unfinished) = kernel.slopes[0].as_ref()?.run(tiles, rooms);
        (!is_unfinished).then_some(terms)
    }
}

/// The sum of the log-densities of some values under one distribution. It is not finite if a plan must settle it.
pub(super) struct RowSum<'v, T>(pub Row<T>, pub &'v [T]);

impl<T: Float> Visitor for RowSum<'_, T> {
    type Output = f64;

    #[inline(always)]
    fn visit<F: Form, const N: usize>(self) -> f64 {
        let Self([a, b, c, d, e], values) = self;
        if values.len() >= CHAINS {
            return longer_sum(PhantomData::<Densities<T>>.visit::<F, N>(), self.0, values);
        }
        dispatch(
            &mut (),
            #[inline(always)]
            move |()| {
                let at = F::at([Lane(a), Lane(b), Lane(c), Lane(d), Lane(e)]);
                let normalizer = log_normalizer(at);
                short_sum(
                    values,
                    #[inline(always)]
                    |x| log_prob(at, Lane(x), normalizer).0,
                )
            },
        )
    }
}

#[inline(never)]
fn longer_sum<T: Float>(densities: &Densities<T>, parameters: Row<T>, values: &[T]) -> f64 {
    let room = &mut [const { MaybeUninit::uninit() }; SHORT + 1];
    let (mut room, mut tiles) = (Room(room), [values; 7]);
    let Some(kernel) = densities.kernel(u16::MAX).values[0].filter(|_| values.len() <= SHORT) else { return f64::NAN };
    tiles[2..].iter_mut().zip(parameters.chunks(1)).for_each(|(tile, parameter)| *tile = parameter);
    if let Some(Kernel { values: [Some(normalizer), _], .. }) = &densities.normalizer.0 {
        tiles[1] = normalizer.run(&tiles, room.take(1)).0.into_slice();
    }
    simd::sum(&kernel.run(&tiles, room.take(values.len())).0)
}

/// Adds the named gradients of the log-densities of some values, if each parameter is one number or a slice with one for
/// each value. It gives their sum.
pub(super) struct RowGradient<'g, 'n, T, const P: usize, const WANTED: usize> {
    pub parameters: [&'g [T]; P],
    pub x: &'g [T],
    pub into: &'g mut [(&'n str, &'n mut [T]); WANTED],
}

impl<T: Float, const P: usize, const WANTED: usize> Visitor for RowGradient<'_, '_, T, P, WANTED> {
    type Output = Option<T>;

    #[inline(always)]
    fn visit<F: Form, const N: usize>(self) -> Option<T> {
        let (Self { parameters, x, into }, densities) = (self, PhantomData::<Densities<T>>.visit::<F, N>());
        let (mut tiles, mut shared, mut asked, len) = ([x; N], 0, 0, x.len());
        for (k, own) in (2..).zip(parameters) {
            tiles[k] = Some(own).filter(|own| len <= SHORT && (own.len() == 1 || own.len() == len))?;
            shared |= u16::from(own.len() == 1) << k;
        }
        let mut inputs = [0; WANTED];
        for (input, (name, sums)) in inputs.iter_mut().zip(&*into) {
            let parameter = F::SPEC.parameters.iter().position(|own| own.0 == *name && !own.1.is_whole());
            *input = parameter.map(|k| 2 + k).or((*name == "value" && !F::DISCRETE).then_some(0))?;
            asked |= Some(1 << *input).filter(|bit| asked & bit == 0 && sums.len() == tiles[*input].len())?;
        }
        let room = &mut [const { MaybeUninit::uninit() }; 13 * (SHORT + 16)];
        let mut room = Room(&mut room[..]);
        let (normalizer, kernel) = match (&densities.normalizer.0, &densities.whole) {
            (_, Some(whole)) if F::NORMALIZER & !shared != 0 => (None, whole),
            (Some(kernel), _) => (Some(room.slopes(kernel, &tiles, 1)?), densities.kernel(shared | EXTRA)),
            (None, _) => (None, densities.kernel(shared | EXTRA)),
        };
        for k in (2..N).filter(|k| (shared & !kernel.slopes[0].as_ref().map_or(0, |own| own.shared)) >> k & 1 == 1) {
            tiles[k] = room.take(len).fill_with(|_| tiles[k][0]).into_slice();
        }
        tiles[1] = normalizer.as_ref().map_or(x, |terms| terms.get(0));
        let terms = room.slopes(kernel, &tiles, len)?;
        for (k, (_, sums)) in inputs.into_iter().zip(into) {
            let (own, through) = (terms.get(1 + k), normalizer.as_ref().map_or(&[][..], |terms| terms.get(1 + k)));
            match (&mut **sums, through) {
                ([sum], [slope]) => *sum += T::narrow(simd::sum(own) + simd::sum(terms.get(2)) * slope.widen()),
                ([sum], _) => *sum += T::narrow(simd::sum(own)),
                (sums, _) => add_each(sums, own),
            }
        }
        Some(T::narrow(simd::sum(terms.get(0))))
    }
}
