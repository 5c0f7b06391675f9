//! Steps that take one event at a time, as scalar code.

use super::Column;
use crate::math::Real;
use crate::math::taped::{Taped, differentiate, sum};

/// A function from the numbers of `N` vectors or matrices to those of another, for [`Column::from_formula`].
///
/// It may loop and branch freely, and its gradient comes from running it on numbers that record their making.
pub trait EventFormula<const N: usize>: Copy + 'static {
    /// Writes one event's result to `out`, which starts as zeros.
    fn apply<R: Real>(self, inputs: [&[R]; N], out: &mut [R]);
}

impl<'t> Column<'t> {
    /// `width` numbers for each event, which `event(inputs, out)` writes over zeros. No gradient passes through it.
    #[inline]
    pub(crate) fn from_events<const N: usize>(
        inputs: [Self; N],
        width: usize,
        mut event: impl FnMut([&[f64]; N], &mut [f64]),
    ) -> Self {
        let (lines, (rows, results)) = (inputs.map(Self::lines), Self::zeros_for(&inputs, width));
        for (row, out) in results.chunks_exact_mut(width.max(1)).enumerate() {
            event(std::array::from_fn(|k| lines[k].row(row)), out);
        }
        inputs[0].tape().column(results, [rows, width])
    }

    /// `width` numbers for each event, from a formula of whole events, with its gradient.
    pub fn from_formula<const N: usize>(inputs: [Self; N], width: usize, formula: impl EventFormula<N>) -> Self {
        let inputs = inputs.map(Self::widened);
        let results = Self::from_events(inputs, width, |inputs, out| formula.apply(inputs, out));
        results.tape().step((results.numbers(), results.shape()), &inputs, move |upstream| {
            pull_events(&inputs, upstream.values(results.shape()), width, &|mut numbers, out| {
                formula.apply(inputs.map(|input| numbers.split_off(..input.width()).unwrap_or_default()), out);
            });
        })
    }

    /// Zeros for a step on `inputs` that gives `width` numbers for each event, and the number of events.
    #[inline]
    pub(crate) fn zeros_for(inputs: &[Self], width: usize) -> (usize, &'t mut [f64]) {
        let rows = Self::common_rows(inputs);
        (rows, inputs[0].scratch(rows * width))
    }

    /// `len` zeros that last as long as the tile.
    #[inline]
    pub(crate) fn scratch(self, len: usize) -> &'t mut [f64] {
        self.tape().arena.blank(len).splat(0.0).into_slice()
    }
}

#[inline]
fn pull_events(inputs: &[Column<'_>], upstream: &[f64], width: usize, formula: &dyn Fn(&[Taped], &mut [Taped])) {
    let len = inputs.iter().map(|input| input.width()).sum();
    let (numbers, gradient, out) =
        (inputs[0].scratch(len), inputs[0].scratch(len), inputs[0].tape().arena.list(width, |_| Taped::of(0.0)));
    for (row, weights) in
        upstream.chunks_exact(width).enumerate().filter(|(_, weights)| weights.iter().any(|&one| one != 0.0))
    {
        let mut rest = &mut *numbers;
        for input in inputs {
            rest.split_off_mut(..input.width()).unwrap_or_default().copy_from_slice(input.lines().row(row));
        }
        differentiate(numbers, gradient, &mut |numbers| {
            out.fill(Taped::of(0.0));
            formula(numbers, out);
            sum(out.iter().zip(weights).map(|(&result, &weight)| result * weight))
        });
        let mut rest = &*gradient;
        for input in inputs {
            let terms = rest.split_off(..input.width()).unwrap_or_default();
            input.with_adjoint(|mut sums| crate::linalg::add_scaled(sums.row(row), 1.0, terms));
        }
    }
}
