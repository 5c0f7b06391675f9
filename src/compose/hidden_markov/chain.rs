//! The hidden chain by itself.

use crate::column::{Column, EventFormula, WeightForm};
use crate::law::Noise;
use crate::math::taped::sum;
use crate::math::{Real, ln};

#[derive(Clone, Copy)]
pub(super) struct Chain<'t> {
    pub initial: Column<'t>,
    pub transition: Column<'t>,
}

impl<'t> Chain<'t> {
    /// Each row is divided by its sum, since an error of a millionth in that would add up over a long path.
    #[inline]
    pub fn new(slots: &[Column<'t>]) -> Self {
        let (rows, states) = (slots[1].rows(), slots[0].width());
        let moves = slots[1].ungrouped(rows, &[states], &[states]).normalized(WeightForm::Probs);
        Self { initial: slots[0].normalized(WeightForm::Probs), transition: moves.grouped(rows, states) }
    }

    /// The logarithms of the probabilities.
    #[inline]
    pub fn logs(self) -> Self {
        self.mapped(|probs, out| out.iter_mut().zip(probs).for_each(|(log, &own)| *log = ln(own)))
    }

    /// Has `job` change each distribution over the states.
    #[inline]
    fn mapped(self, job: fn(&[f64], &mut [f64])) -> Self {
        let states = self.initial.width();
        let [initial, transition] = [self.initial, self.transition].map(|own| {
            Column::from_events([own], own.width(), |[all], out| {
                all.chunks_exact(states).zip(out.chunks_exact_mut(states)).for_each(|(probs, out)| job(probs, out));
            })
        });
        Self { initial, transition }
    }

    /// A sequence of states for each row.
    #[inline]
    pub fn draw(self, steps: usize, mut noise: Noise<'t>) -> Column<'t> {
        // The last sum is exactly 1, so no uniform variate passes it or lands on a state of probability 0.
        let sums = self.mapped(|probs, out| {
            let (total, mut sum) = (probs.iter().sum::<f64>(), 0.0);
            for (own, share) in out.iter_mut().zip(probs) {
                sum += share;
                *own = sum / total;
            }
        });
        let inputs = [sums.initial, sums.transition, noise.uniform(steps)];
        Column::from_events(inputs, steps, |[initial, transition, levels], out| {
            let (states, mut sums) = (initial.len(), initial);
            for (own, &level) in out.iter_mut().zip(levels) {
                let state = sums[..states - 1].partition_point(|&sum| sum <= level);
                (*own, sums) = (state as i64 as f64, &transition[state * states..]);
            }
        })
    }

    /// The probabilities of the states at each step, before anything is seen.
    #[inline]
    pub fn marginals(self, steps: usize) -> Column<'t> {
        Column::from_formula([self.initial, self.transition], steps * self.initial.width(), Marginals)
    }
}

#[derive(Clone, Copy)]
struct Marginals;

impl EventFormula<2> for Marginals {
    fn apply<R: Real>(self, [initial, transition]: [&[R]; 2], out: &mut [R]) {
        let states = initial.len();
        out[..states].copy_from_slice(initial);
        for start in (states..out.len()).step_by(states) {
            for j in 0..states {
                out[start + j] = sum((0..states).map(|i| out[start - states + i] * transition[i * states + j]));
            }
        }
    }
}
