//! Weighted sums of probabilities that are held as logarithms.

use super::Column;
use crate::Float;
use crate::math::{Lane, exp_of_negative, ln};
use crate::simd::{self, dispatch};

/// Calls `body` with each number, and the state of its row.
#[inline(always)]
fn by_row<T: Float>(numbers: &mut [T], states: &mut [T], body: impl Fn(&mut T, &mut T) + Copy) {
    let width = numbers.len() / states.len();
    dispatch(
        numbers,
        #[inline(always)]
        |numbers| match width {
            1 => numbers.iter_mut().zip(states).for_each(|(number, state)| body(number, state)),
            _ => numbers
                .chunks_exact_mut(width)
                .zip(states)
                .for_each(|(row, state)| row.iter_mut().for_each(|number| body(number, state))),
        },
    );
}

/// A weight of 0 silences even an infinite density.
#[inline(always)]
fn weighed<T: Float>(term: T, log_weight: T) -> T {
    if (log_weight == T::neg_infinity()) & (term == T::infinity()) { log_weight } else { term + log_weight }
}

impl<'t> Column<'t> {
    /// `ln Σ exp(term)` over each event's numbers in all the `terms`.
    #[inline]
    pub(crate) fn log_total(terms: &[Self]) -> Self {
        terms[0].vector(terms.iter().map(|term| term.width).sum(), |_| 0.0).log_sum::<f64>(terms)
    }

    /// `ln Σ exp(log_weight + term)` over each event's numbers in all the `terms`, which this column's weigh in order.
    pub(crate) fn log_sum<T: Float>(self, terms: &[Self]) -> Self {
        if T::SINGLE && !self.tape().rounds_to_single() {
            return self.log_sum::<f64>(terms);
        }
        let (arena, rows) = (self.tape().arena, Self::most_rows(terms.iter().chain([&self])));
        let terms = &*arena.list(terms.len(), |i| terms[i]);
        let pairs = move || {
            terms
                .iter()
                .scan(0, move |end, &term| Some([term, self.slice(std::mem::replace(end, *end + term.width)..*end)]))
        };
        let [peaks, sums] = [T::neg_infinity(), T::zero()].map(|start| arena.blank(rows).splat(start).into_slice());
        let shares = arena.blank(rows * self.width).fill_in_pieces(
            {
                let mut widths = terms.iter().map(|term| rows * term.width);
                move |_| widths.next().unwrap_or(0)
            },
            {
                let mut pairs = pairs();
                move |_, room| {
                    let pair = pairs.next().expect("there is a term for each weight");
                    let terms = pair[0].values::<T>([rows, pair[0].width]);
                    if pair[1].shape() == [1, 1] {
                        let weight = T::narrow(pair[1].at(0));
                        return room.compute(
                            [terms],
                            #[inline(always)]
                            move |[term]| weighed(term, weight),
                        );
                    }
                    room.compute(
                        [terms, pair[1].values([rows, pair[0].width])],
                        #[inline(always)]
                        |[term, weight]| weighed(term, weight),
                    )
                }
            },
        );
        let shares = shares.into_slice();
        let each = move |mut rest: &mut [T], job: &mut dyn FnMut(&mut [T])| {
            terms.iter().for_each(|term| job(rest.split_off_mut(..rows * term.width).expect("the widths were summed")));
        };
        each(shares, &mut |own| by_row(own, peaks, |log, peak| *peak = if *log > *peak { *log } else { *peak }));
        each(shares, &mut |own| {
            by_row(own, peaks, |log, peak| *log = if *log == *peak { T::zero() } else { *log - *peak })
        });
        let shares = arena.blank(shares.len()).compute_long(
            [&*shares],
            #[inline(always)]
            |[log]| if log.is_nan() { log } else { exp_of_negative(Lane(log)).0 },
        );
        let shares = shares.into_slice();
        each(shares, &mut |own| by_row(own, sums, |share, sum| *sum += *share));
        let logs = arena.blank(rows).compute_long(
            [&*peaks, &*sums],
            #[inline(always)]
            |[peak, sum]| peak + ln(Lane(sum)).0,
        );
        let mut shares = shares;
        self.tape().step((&*logs.into_slice(), [rows, 1]), self.tape().joined(&[terms, &[self]]), move |upstream| {
            let scales = arena.blank(rows).compute(
                [upstream.values::<T>([rows, 1]), sums, peaks],
                #[inline(always)]
                |[weight, sum, peak]| {
                    if (weight == T::zero()) | (peak == T::neg_infinity()) { T::zero() } else { weight / sum }
                },
            );
            let scales = scales.into_slice();
            for [term, weight] in pairs() {
                let (own, shape) =
                    (shares.split_off_mut(..rows * term.width).expect("the widths were summed"), [rows, term.width]);
                by_row(own, scales, |share, scale| {
                    *share = if *scale == T::zero() { T::zero() } else { *share * *scale }
                });
                match weight.shape() {
                    _ if !weight.is_tracked() => {}
                    [1, 1] => weight.receive([1, 1], arena.list(1, |_| simd::sum(own))),
                    _ => weight.receive(shape, arena.blank(own.len()).copy(own).into_slice()),
                }
                term.receive(shape, own);
            }
        })
    }
}
