//! The tails and quantiles of a family that is a monotone function of a gamma or a beta variable.
//!
//! A family compiles only its change of variable, in `f64`. The iterations are shared, and are in `math::special`.

use crate::kernel::form::Row;
use crate::kernel::{Family, Form, MAX_PARAMETERS};
use crate::math::special::{Lanes, Standard, Variables};
use crate::math::{Lane, Side, is_finite, max, min, nan_unless};
use crate::simd::dispatch;
use std::sync::OnceLock;

/// The elements that iterate together. More would overlap better in the pipeline, but all wait for the slowest.
const WIDTH: usize = 32;
/// Fewer elements than this are quicker one at a time.
const FEW: usize = 5;

/// Answers one question for `W` elements, from their values or levels and their parameters.
type Answer<const W: usize> = fn(&mut Variables<W>, Side, &Lanes<W>, &Row<Lanes<W>>) -> Lanes<W>;

#[inline(always)]
fn family_at<F: Form, const W: usize>([a, b, c, d, e]: &Row<Lanes<W>>, i: usize) -> F::At<Lane<f64>> {
    F::at([a[i], b[i], c[i], d[i], e[i]])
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
                variables.set(i, at.to_standard(x).only_if((x > low) & (x < high)));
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

/// Answers for a tile of a formula whose extra input is odd for the upper side.
#[inline]
fn answer_tile(standard: Standard, answers: (Answer<WIDTH>, Answer<1>), log: bool, inputs: &[&[f64]], out: &mut [f64]) {
    let (side, left_over) = (Side { upper: inputs[1][0] as u8 % 2 == 1, log }, out.len() % WIDTH);
    let (many, few) = out.split_at_mut(out.len() - if left_over < FEW { left_over } else { 0 });
    answer_in_groups(standard, answers.0, side, (inputs, 0), many);
    answer_in_groups(standard, answers.1, side, (inputs, many.len()), few);
}

#[inline(never)]
fn answer_in_groups<const W: usize>(
    standard: Standard,
    answer: Answer<W>,
    side: Side,
    (inputs, first): (&[&[f64]], usize),
    out: &mut [f64],
) {
    if out.is_empty() {
        return;
    }
    // The lanes start full of each input's first number, which serves both a shared input and a short last group.
    let filled = |k: usize| [Lane(inputs.get(k).map_or(f64::NAN, |own| own[0])); W];
    let (mut values, mut parameters) = (filled(0), std::array::from_fn::<_, MAX_PARAMETERS, _>(|k| filled(2 + k)));
    let mut variables = Variables::new(standard);
    for (start, out) in (first..).step_by(W).zip(out.chunks_mut(W)) {
        let pairs =
            [(&mut values, inputs[0])].into_iter().chain(parameters.iter_mut().zip(inputs[2..].iter().copied()));
        for (lanes, input) in pairs.filter(|(_, input)| input.len() > 1) {
            lanes.iter_mut().zip(&input[start..]).for_each(|(lane, number)| lane.0 = *number);
        }
        let answers = answer(&mut variables, side, &values, &parameters);
        out.iter_mut().zip(&answers).for_each(|(slot, lane)| *slot = lane.0);
    }
}

pub(super) fn tails<F: Form, const LOG: bool>(inputs: &[&[f64]], out: &mut [f64]) {
    let standard = F::STANDARD.expect("only such a family has this kernel");
    answer_tile(standard, (tail_lanes::<F, WIDTH>, tail_lanes::<F, 1>), LOG, inputs, out);
}

pub(super) fn quantiles<F: Form, const LOG: bool>(inputs: &[&[f64]], out: &mut [f64]) {
    let standard = F::STANDARD.expect("only such a family has this kernel");
    answer_tile(standard, (quantile_lanes::<F, WIDTH>, quantile_lanes::<F, 1>), LOG, inputs, out);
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
