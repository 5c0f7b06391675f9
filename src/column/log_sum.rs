//! Weighted sums of probabilities that are held as logarithms.

use super::{Column, Formula, Kernel};
use crate::Float;
use crate::math::{Lane, Plain, Real, Repr, abs, exp_of_negative, ln, max};
use crate::simd::{self, Masks, dispatch, unrolled};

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

/// The sum of `K` terms, which are followed by their shared weights. It is the arithmetic of any number of them, in one loop.
struct Few<const K: usize>;

impl<const K: usize> Masks for Few<K> {
    type Home = Self;
    const SHARED: u16 = ((1 << K) - 1) << K;
    const ONE_CHAIN: bool = true;
}

impl<const K: usize, const N: usize> Formula<N> for Few<K> {
    #[inline(always)]
    fn quick<R: Real>(inputs: [R; N]) -> R {
        let (zero, one) = (R::Plain::of(0.0), R::Plain::of(1.0));
        let (mut logs, mut peak, mut sum) = ([zero; K], R::Plain::of(f64::NEG_INFINITY), zero);
        unrolled!(k < K, {
            logs[k] = R::Plain::wrap(weighed(inputs[k].plain().float(), inputs[K + k].plain().float()));
            peak = max(peak, logs[k]);
        });
        let (mut shares, mut result) = (logs, R::of(0.0));
        unrolled!(k < K, {
            // Of two terms only the lesser needs an exponential, which is then the same for both.
            let gap = if K == 2 { -abs(logs[0] - logs[1]) } else { logs[k] - peak };
            shares[k] = one.when(logs[k] == peak, exp_of_negative(gap));
            sum = sum + shares[k];
        });
        let scale = zero.when(peak == f64::NEG_INFINITY, one / sum);
        unrolled!(k < K, {
            let slope = shares[k] * scale;
            result = result + inputs[k].chain2(inputs[K + k], zero, [slope, slope]);
        });
        result.chain(peak + ln(sum), one)
    }
}

impl<'t> Column<'t> {
    /// `ln Σ exp(term)` over each event's numbers in all the `terms`.
    #[inline]
    pub(crate) fn log_total(terms: &[Self]) -> Self {
        terms[0].vector(terms.iter().map(|term| term.width()).sum(), |_| 0.0).log_sum::<f64>(terms)
    }

    /// `ln Σ exp(log_weight + term)` over each event's numbers in all the `terms`, which this column's weigh in order.
    pub(crate) fn log_sum<T: Float>(self, terms: &[Self]) -> Self {
        if T::SINGLE && !self.tape().rounds_to_single() {
            return self.log_sum::<f64>(terms);
        }
        let (arena, rows) = (self.tape().arena, Self::most_rows(terms.iter().chain([&self])));
        match *terms {
            _ if !self.is_shared() || terms.iter().any(|term| term.width() != 1) => {}
            [a, b] => return const { &Kernel::<T>::of::<Few<2>, 4>() }.apply(&[a, b, self.get(0), self.get(1)]),
            [a, b, c] => {
                return const { &Kernel::<T>::of::<Few<3>, 6>() }.apply(&[
                    a,
                    b,
                    c,
                    self.get(0),
                    self.get(1),
                    self.get(2),
                ]);
            }
            _ => {}
        }
        let terms = &*arena.list(terms.len(), |i| terms[i]);
        let pairs = move || {
            terms
                .iter()
                .scan(0, move |end, &term| Some([term, self.slice(std::mem::replace(end, *end + term.width())..*end)]))
        };
        let [peaks, sums] = [T::neg_infinity(), T::zero()].map(|start| arena.blank(rows).splat(start).into_slice());
        let shares = arena.blank(rows * self.width()).fill_in_pieces(
            {
                let mut widths = terms.iter().map(|term| rows * term.width());
                move |_| widths.next().unwrap_or(0)
            },
            {
                let mut pairs = pairs();
                move |_, room| {
                    let pair = pairs.next().expect("there is a term for each weight");
                    let terms = pair[0].values::<T>([rows, pair[0].width()]);
                    if pair[1].shape() == [1, 1] {
                        let weight = T::narrow(pair[1].at(0));
                        return room.compute(
                            [terms],
                            #[inline(always)]
                            move |[term]| weighed(term, weight),
                        );
                    }
                    room.compute(
                        [terms, pair[1].values([rows, pair[0].width()])],
                        #[inline(always)]
                        |[term, weight]| weighed(term, weight),
                    )
                }
            },
        );
        let shares = shares.into_slice();
        let each = move |mut rest: &mut [T], job: &mut dyn FnMut(&mut [T])| {
            terms
                .iter()
                .for_each(|term| job(rest.split_off_mut(..rows * term.width()).expect("the widths were summed")));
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
                let (own, shape) = (
                    shares.split_off_mut(..rows * term.width()).expect("the widths were summed"),
                    [rows, term.width()],
                );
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
