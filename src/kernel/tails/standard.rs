//! The tails and quantiles of a family that is a monotone function of a gamma or a beta variable.
//!
//! A family compiles only its change of variable, in `f64`. The iterations are shared, and are in `math::special`.

use super::Pivot;
use crate::column::formula::variables;
use crate::kernel::form::{Row, parameters};
use crate::kernel::{Family, Form, MAX_PARAMETERS};
use crate::math::special::{GROUP, Lanes, Sloped, Standard, Standardized, Variables, for_groups, many_and_few};
use crate::math::{Lane, Real, Side, abs, floor, is_finite, max, min, nan_unless};
use crate::simd::{Masks, Terms, dispatch, unrolled};
use std::ops::Range;
use std::sync::OnceLock;

/// Slopes are found on vectors only for inputs within this factor of 1, or 0, so that none underflows or overflows.
const MODERATE: f64 = 1e50;

/// A formula's inputs: the value or level, a number that is odd for the upper side, and the parameters.
type Inputs<const W: usize> = [Lanes<W>; 2 + MAX_PARAMETERS];

/// Answers one question for `W` elements, from their values or levels and their parameters.
type Answer<const W: usize> = fn(&mut Variables<W>, Side, &Lanes<W>, &Row<Lanes<W>>) -> Lanes<W>;

#[inline(always)]
fn family_at<F: Form, const W: usize>([a, b, c, d, e]: &Row<Lanes<W>>, i: usize) -> F::At<Lane<f64>> {
    F::at([a[i], b[i], c[i], d[i], e[i]])
}

#[inline(always)]
fn standard_at<R: Real, A: Family<R>>(at: A, x: R) -> Standardized<R> {
    at.to_standard(if A::DISCRETE { floor(x) } else { x })
}

#[inline(never)]
fn standardize<F: Form, const W: usize>(variables: &mut Variables<W>, x: &Lanes<W>, parameters: &Row<Lanes<W>>) {
    dispatch(
        variables,
        #[inline(always)]
        |variables| {
            for (i, &x) in x.iter().enumerate() {
                let at = family_at::<F, W>(parameters, i);
                let (low, high) = at.support();
                variables.set(i, standard_at(at, x).only_if(((x > low) | (F::DISCRETE & (x == low))) & (x < high)));
            }
        },
    );
}

fn tail_lanes<F: Form, const W: usize>(
    variables: &mut Variables<W>,
    side: Side,
    x: &Lanes<W>,
    parameters: &Row<Lanes<W>>,
) -> Lanes<W> {
    standardize::<F, W>(variables, x, parameters);
    variables.tails(side)
}

fn quantile_lanes<F: Form, const W: usize>(
    variables: &mut Variables<W>,
    side: Side,
    levels: &Lanes<W>,
    parameters: &Row<Lanes<W>>,
) -> Lanes<W> {
    // Only the shapes and the direction are wanted, so any values will do.
    standardize::<F, W>(variables, levels, parameters);
    variables.move_to_levels(side, levels);
    let mut quantiles = *levels;
    dispatch(
        &mut quantiles,
        #[inline(always)]
        |quantiles| {
            for (i, quantile) in quantiles.iter_mut().enumerate() {
                let (at, (point, is_decreasing)) = (family_at::<F, W>(parameters, i), variables.point(i));
                let (x, (low, high)) = (at.at_standard(point, is_decreasing), at.support());
                *quantile = nan_unless(is_finite(x), min(max(x, low), high));
            }
        },
    );
    quantiles
}

fn side_of(inputs: &[&[f64]], log: bool) -> Side {
    Side { upper: inputs[1][0] as u8 % 2 == 1, log }
}

#[inline]
fn answer_tile(standard: Standard, answers: (Answer<GROUP>, Answer<1>), log: bool, inputs: &[&[f64]], out: &mut [f64]) {
    #[inline(never)]
    fn in_groups<const W: usize>(
        (standard, side): (Standard, Side),
        answer: Answer<W>,
        inputs: &[&[f64]],
        positions: Range<usize>,
        out: &mut [f64],
    ) {
        for_groups(standard, inputs, positions, &mut |variables, [given, _, parameters @ ..]: &Inputs<W>, places| {
            let answers = answer(variables, side, given, parameters);
            out[places].iter_mut().zip(&answers).for_each(|(slot, lane)| *slot = lane.0);
        });
    }
    let (question, [many, few]) = ((standard, side_of(inputs, log)), many_and_few(out.len()));
    in_groups(question, answers.0, inputs, many, out);
    in_groups(question, answers.1, inputs, few, out);
}

pub(super) fn tails<F: Form, const LOG: bool>(inputs: &[&[f64]], out: &mut [f64]) {
    let standard = F::SLOPED_STANDARD.expect("only such a family has this kernel");
    answer_tile(standard, (tail_lanes::<F, GROUP>, tail_lanes::<F, 1>), LOG, inputs, out);
}

pub(super) fn quantiles<F: Form, const LOG: bool>(inputs: &[&[f64]], out: &mut [f64]) {
    let standard = F::SLOPED_STANDARD.expect("only such a family has this kernel");
    answer_tile(standard, (quantile_lanes::<F, GROUP>, quantile_lanes::<F, 1>), LOG, inputs, out);
}

/// The values, and then the slopes in each input.
type Results<const W: usize> = [Lanes<W>; 3 + MAX_PARAMETERS];

/// A family's part in the slopes of its tails, before and after the iterations.
struct Change<const W: usize> {
    standard: Standard,
    standardize: fn(&mut Variables<W>, &Lanes<W>, &Row<Lanes<W>>),
    chain: fn(&Sloped<W>, &Inputs<W>, &mut Results<W>),
}

impl<const W: usize> Change<W> {
    #[inline(always)]
    fn of<F: Form, const N: usize>() -> Self {
        let standard = F::SLOPED_STANDARD.expect("only such a family has this kernel");
        Self { standard, standardize: standardize::<F, W>, chain: chain::<F, N, W> }
    }

    #[inline(never)]
    fn write(&self, side: Option<Side>, inputs: &[&[f64]], positions: Range<usize>, terms: &mut Terms<'_, f64>) {
        for_groups(
            self.standard,
            inputs,
            positions,
            &mut |variables, all @ [x, _, parameters @ ..]: &Inputs<W>, places| {
                let mut results = [[Lane(0.0); W]; 3 + MAX_PARAMETERS];
                (self.standardize)(variables, x, parameters);
                (self.chain)(&variables.sloped_tails(side), all, &mut results);
                for (k, lanes) in results.iter().enumerate() {
                    let room = terms.get_mut(k).get_mut(places.clone()).unwrap_or_default();
                    room.iter_mut().zip(lanes).for_each(|(slot, lane)| *slot = lane.0);
                }
            },
        );
    }
}

/// Carries the slopes from the standard variable to the value and the parameters.
fn chain<F: Form, const N: usize, const W: usize>(sloped: &Sloped<W>, inputs: &Inputs<W>, results: &mut Results<W>) {
    let standard = F::SLOPED_STANDARD.expect("only such a family has this kernel");
    dispatch(
        results,
        #[inline(always)]
        |results| {
            for i in 0..W {
                let (mut row, mut is_sound) = ([0.0; N], true);
                unrolled!(k < N, {
                    if Pivot::<F>::USED >> k & 1 == 1 {
                        let size = abs(inputs[k][i]);
                        (row[k], is_sound) =
                            (inputs[k][i].0, is_sound & (size < MODERATE) & ((size > 1.0 / MODERATE) | (size == 0.0)));
                    }
                });
                let own = variables::<Lane<f64>, Pivot<F>, N>(&row);
                let tail = sloped.through(i, standard, standard_at(F::at(parameters(own)), own[0]));
                unrolled!(k < N, {
                    (results[1 + k][i], is_sound) = (tail.slopes[k], is_sound & is_finite(tail.slopes[k]));
                });
                results[0][i] = nan_unless(is_sound, tail.value);
            }
        },
    );
}

fn write_slopes<F: Form, const N: usize>(side: Option<Side>, inputs: &[&[f64]], terms: &mut Terms<'_, f64>) {
    let [many, few] = many_and_few(terms.get(0).len());
    Change::<GROUP>::of::<F, N>().write(side, inputs, many, terms);
    Change::<1>::of::<F, N>().write(side, inputs, few, terms);
}

pub(super) fn tail_slopes<F: Form, const N: usize, const LOG: bool>(inputs: &[&[f64]], terms: &mut Terms<'_, f64>) {
    write_slopes::<F, N>(Some(side_of(inputs, LOG)), inputs, terms);
}

pub(super) fn pivot_slopes<F: Form, const N: usize>(inputs: &[&[f64]], terms: &mut Terms<'_, f64>) {
    write_slopes::<F, N>(None, inputs, terms);
}

/// The standard variable of one distribution, which keeps all that depends on its shapes from one question to the next.
#[derive(Clone, Default)]
pub(in crate::kernel) struct Kept(OnceLock<Variables<1>>);

impl Kept {
    /// One tail with the bits that [`tails`] gives, if the family has a standard variable and the case is not hard.
    #[inline(always)]
    pub fn tail<F: Form>(&self, parameters: &Row<f64>, side: Side, x: f64) -> Option<f64> {
        if const { F::STANDARD.is_some() } { self.answer::<F>(tail_lanes::<F, 1>, parameters, side, x) } else { None }
    }

    /// The same for [`quantiles`].
    #[inline(always)]
    pub fn quantile<F: Form>(&self, parameters: &Row<f64>, side: Side, level: f64) -> Option<f64> {
        if const { F::STANDARD.is_some() } {
            self.answer::<F>(quantile_lanes::<F, 1>, parameters, side, level)
        } else {
            None
        }
    }

    #[inline]
    fn answer<F: Form>(&self, answer: Answer<1>, parameters: &Row<f64>, side: Side, given: f64) -> Option<f64> {
        let (standard, given, parameters) = (F::STANDARD?, &[Lane(given)], &parameters.map(|own| [Lane(own)]));
        let mut variables = *self.0.get_or_init(|| {
            let mut variables = Variables::new(standard);
            standardize::<F, 1>(&mut variables, given, parameters);
            variables.find_peaks();
            variables
        });
        let [Lane(result)] = answer(&mut variables, side, given, parameters);
        result.is_finite().then_some(result)
    }
}
