//! Passing the adjoint of a step's results back to its inputs.
//!
//! Zero times anything is zero here, so that a result that goes unused cannot spread NaN.

use super::step::{Input, Source};
use super::{Arithmetic, Places};
use crate::Result;
use crate::engine::Arena;
use crate::linalg::dot;
use crate::math::taped::product;
use crate::simd::{self, Slopes, TILE, dispatch};
use std::ops::Range;

/// The adjoint of a step's results, or none if each is a term of the total.
pub(super) type Upstream<'t> = Option<&'t [f64]>;

/// What a step keeps for the way back. The commonest kinds are plain data, which spares a small model a call for each.
///
/// A step writes this in its final place, since moving it would wait for all the stores of the kernel before it.
#[derive(Default)]
#[repr(usize)]
pub(super) enum Pull<'t> {
    #[default]
    Nothing,
    /// The operation and its two inputs.
    Arithmetic(Arithmetic, [&'t [f64]; 2]),
    Slopes(Slopes<'t, f64>),
    Other(&'t mut (dyn FnMut(Upstream<'t>, &mut Receiver<'_, 't>) -> Result<()> + 't)),
}

impl<'t> Pull<'t> {
    #[inline(always)]
    pub fn run(&mut self, upstream: Upstream<'t>, receiver: &mut Receiver<'_, 't>) -> Result<()> {
        match *self {
            Self::Nothing | Self::Arithmetic(Arithmetic::Detach, _) => {}
            Self::Arithmetic(arithmetic, [left, right]) => {
                let upstream = receiver.or_ones(upstream, receiver.rows.len());
                for (k, input) in receiver.inputs.iter().enumerate().filter(|(_, input)| input.varies()) {
                    match (arithmetic, k) {
                        (Arithmetic::Multiply, 0) => receiver.add_product(k, input, right, upstream),
                        (Arithmetic::Multiply, _) => receiver.add_product(k, input, left, upstream),
                        (Arithmetic::Subtract, 1) => receiver.add_product(k, input, &[-1.0], upstream),
                        _ => receiver.add(k, upstream),
                    }
                }
            }
            Self::Slopes(ref mut all) => {
                for (k, slopes) in all {
                    match (&receiver.inputs[k], upstream) {
                        (input, _) if !input.varies() => {}
                        (input, Some(upstream)) => receiver.add_product(k, input, slopes, upstream),
                        (_, None) => receiver.add(k, slopes),
                    }
                }
            }
            Self::Other(ref mut pull) => return pull(upstream, receiver),
        }
        Ok(())
    }
}

/// Takes the adjoints of one step's inputs.
pub(super) struct Receiver<'r, 't> {
    pub arena: &'t Arena,
    pub inputs: &'r [Input],
    pub rows: Range<usize>,
    pub sums: &'r mut [f64],
    /// For each input, the address at which `sums` would begin. Without these it is 0.
    pub bases: &'r [usize],
    /// The adjoints of the members of a fused loop.
    pub locals: &'r mut [Upstream<'t>],
}

impl<'t> Receiver<'_, 't> {
    /// `upstream`, or `len` ones if there is none.
    #[inline(always)]
    pub fn or_ones(&self, upstream: Upstream<'t>, len: usize) -> &'t [f64] {
        static ONES: [f64; TILE] = [1.0; TILE];
        match upstream {
            Some(own) => own,
            None if len <= TILE => &ONES[..len],
            None => self.arena.blank(len).splat(1.0).into_slice(),
        }
    }

    #[inline(always)]
    fn base(&self, k: usize) -> usize {
        if k < self.bases.len() { self.bases[k] } else { 0 }
    }

    /// Adds to the adjoint of input `k`, if it has one.
    #[inline(always)]
    pub fn add(&mut self, k: usize, terms: &'t [f64]) {
        let input = &self.inputs[k];
        match input.source {
            Source::Stored if !terms.is_empty() => {
                input.places.add(input.span(&self.rows).start, terms, self.sums, self.base(k))
            }
            Source::Local(member) => {
                self.locals[member] = Some(match self.locals[member] {
                    Some(sums) => Arithmetic::Add.apply([sums, terms], terms.len(), self.arena),
                    None => terms,
                });
            }
            _ => {}
        }
    }

    /// Adds `slopes · upstream` to the adjoint of `input`, which is number `k`. One slope may stand for all.
    fn add_product(&mut self, k: usize, input: &Input, slopes: &[f64], upstream: &[f64]) {
        if let (Source::Stored, Places::Even(run)) = (&input.source, &input.places) {
            let at = run.at(self.rows.start).wrapping_sub(self.base(k));
            if run.step == 1 {
                return add_products(&mut self.sums[at..][..upstream.len()], slopes, upstream);
            }
            if run.step == 0 {
                let total = if let [slope] = slopes { slope * simd::sum(upstream) } else { dot(slopes, upstream) };
                if !total.is_nan() {
                    return self.sums[at] += total;
                }
            }
        }
        let room = self.arena.blank(upstream.len());
        let terms = match *slopes {
            [slope] => room.compute(
                [upstream],
                #[inline(always)]
                move |[weight]| product(slope, weight),
            ),
            _ => room.compute(
                [slopes, upstream],
                #[inline(always)]
                |[slope, weight]| product(slope, weight),
            ),
        };
        self.add(k, terms.into_slice());
    }
}

#[inline(always)]
fn add_products(sums: &mut [f64], slopes: &[f64], weights: &[f64]) {
    dispatch(
        sums,
        #[inline(always)]
        move |sums| match *slopes {
            [slope] => (0..sums.len().min(weights.len())).for_each(|i| sums[i] += product(slope, weights[i])),
            _ => (0..sums.len().min(weights.len()).min(slopes.len()))
                .for_each(|i| sums[i] += product(slopes[i], weights[i])),
        },
    );
}
