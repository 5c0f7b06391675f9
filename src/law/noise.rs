//! The random numbers of one tile.

use crate::column::{Column, Tape, WeightForm};
use crate::math::special::{GROUP, Lanes, Sloped, Standard, Standardized, for_groups, gamma_tails, many_and_few};
use crate::math::{Dual, Real, exp};
use crate::random::variates::{self, ARGUMENTS, GammaDraw, Variate};
use crate::simd::{Ahead, Blank, Filled, TILE};
use crate::{Float, Key, formula};
use std::ops::Range;

/// [`Variate::fill_ahead`].
pub(crate) type Fill<T> = for<'t> fn(Key, [&[T]; ARGUMENTS], Ahead, Blank<'t, T>) -> Filled<'t, T>;

/// Independent standard variates, for [`EventFamily::draw`](crate::custom::EventFamily::draw).
///
/// Each call gives new ones. A draw must make the same calls in the same order whatever the parameters' values, and it
/// then depends on its key and its position alone.
#[derive(Clone, Copy)]
pub struct Noise<'t> {
    pub(crate) tape: &'t Tape<'t>,
    /// Its first element is the tile's first event.
    key: Key,
    pub(crate) rows: usize,
    /// How many of the key's streams have been taken.
    taken: u64,
}

impl<'t> Noise<'t> {
    #[inline]
    pub(crate) fn new(tape: &'t Tape<'t>, key: Key, rows: usize) -> Self {
        Self { tape, key, rows, taken: 0 }
    }

    /// Noise that is independent of this one's other streams.
    #[inline]
    pub(crate) fn stream(self, number: u64) -> Self {
        Self::new(self.tape, self.key.stream(number), self.rows)
    }

    /// The noise for `count` rows in place of each.
    pub(crate) fn widened(self, count: usize) -> Self {
        Self::new(self.tape, self.key.widened(count), self.rows * count)
    }

    /// The noise of one row alone.
    pub(crate) fn row(self, row: usize) -> Self {
        Self::new(self.tape, self.key.skip(row as u64), 1)
    }

    /// One number for each event, which `draw` makes from its `arguments` and a generator of its own.
    #[inline]
    pub(crate) fn one_by_one<const N: usize>(
        &mut self,
        arguments: [Column<'t>; N],
        draw: impl Fn([f64; N], &mut crate::Generator) -> f64,
    ) -> Column<'t> {
        self.taken += 1;
        let (key, arguments) =
            (self.key.stream(self.taken - 1), arguments.map(|own| own.values::<f64>([self.rows, 1])));
        self.tape.list(self.rows, |row| draw(arguments.map(|own| own[row]), &mut key.skip(row as u64).rng()))
    }

    /// The same noise, on another tape.
    pub(crate) fn on<'a>(self, tape: &'a Tape<'a>) -> Noise<'a> {
        Noise::new(tape, self.key, self.rows)
    }

    /// Noise for any number of rows, which belongs to one row of this.
    pub(crate) fn within_row<'a>(self, tape: &'a Tape<'a>, row: usize, rows: std::ops::Range<usize>) -> Noise<'a> {
        let own = Key::from_bits(self.key.stream(self.key.offset() + row as u64).to_bits());
        Noise::new(tape, own.skip(rows.start as u64), rows.len())
    }

    /// `width` variates for each event, which take `arguments`.
    #[inline]
    pub(crate) fn variates<V: Variate, T: Float>(self, width: usize, arguments: &[Column<'t>]) -> Column<'t> {
        let shape = [self.rows, width];
        self.fill(
            V::fill_ahead::<T>,
            width,
            std::array::from_fn(|k| arguments.get(k).map_or(&[][..], |own| own.values(shape))),
            Ahead::NOTHING,
        )
    }

    #[inline]
    pub(crate) fn fill<T: Float>(
        self,
        fill: Fill<T>,
        width: usize,
        arguments: [&[T]; ARGUMENTS],
        ahead: Ahead,
    ) -> Column<'t> {
        let (key, room) = (self.key.widened(width), self.tape.arena.blank(self.rows * width));
        let step = if arguments[0].is_empty() { room.len() } else { TILE };
        let values = room.fill_in_pieces(
            |_| step,
            |done, piece| {
                fill(
                    key.skip(done as u64),
                    arguments.map(|all| all.get(done..).unwrap_or_default()),
                    ahead.skip::<T>(done),
                    piece,
                )
            },
        );
        self.tape.column(values.into_slice(), [self.rows, width])
    }

    #[inline]
    pub(crate) fn next<V: Variate>(&mut self, width: usize, arguments: &[Column<'t>]) -> Column<'t> {
        self.taken += 1;
        self.stream(self.taken - 1).variates::<V, f64>(width, arguments)
    }

    /// `width` variates for each event, uniform on the open interval (0, 1).
    #[inline]
    pub fn uniform(&mut self, width: usize) -> Column<'t> {
        self.next::<variates::Uniform>(width, &[])
    }

    /// `width` variates for each event, normal with mean 0 and variance 1.
    #[inline]
    pub fn normal(&mut self, width: usize) -> Column<'t> {
        self.next::<variates::Normal>(width, &[])
    }

    /// `width` variates for each event, exponential with rate 1.
    #[inline]
    pub fn exponential(&mut self, width: usize) -> Column<'t> {
        self.next::<variates::Exponential>(width, &[])
    }

    /// A gamma variate with rate 1 for each concentration, with its slope in that.
    #[inline]
    pub fn gamma(&mut self, concentration: Column<'t>) -> Column<'t> {
        formula!([log = self.log_gamma(concentration)] => exp(log))
    }

    /// The logarithms of such variates, which stay finite at a tiny concentration.
    #[inline]
    pub fn log_gamma(&mut self, concentration: Column<'t>) -> Column<'t> {
        Self::logs_of(self.gamma_draws(concentration), concentration)
    }

    /// A vector of shares that sum to 1, from the Dirichlet distribution, with its slopes in the concentrations.
    #[inline]
    pub fn dirichlet(&mut self, concentration: Column<'t>) -> Column<'t> {
        let (draws, logs) = (self.gamma_draws(concentration), concentration.scratch(concentration.width()));
        let shares = Column::from_events([draws], draws.width(), |[draws], out| {
            if draws.iter().all(|&draw| draw > 0.0) {
                let total: f64 = draws.iter().sum();
                return out.iter_mut().zip(draws).for_each(|(share, draw)| *share = draw / total);
            }
            logs.iter_mut().zip(draws).for_each(|(log, &draw)| *log = GammaDraw(draw).ln());
            WeightForm::Logits.normalize(logs, out);
        });
        if !concentration.is_tracked() {
            return shares;
        }
        let moves = Self::moving_as_logs(shares.vector(shares.width(), |_| 0.0), draws, concentration);
        shares.with_slope(moves - (shares * moves).sum(), shares)
    }

    /// Shares out `trials` among categories with these probabilities, by a binomial draw for each category but the first.
    /// Category j takes stream j.
    #[inline]
    pub(crate) fn multinomial(self, trials: Column<'t>, probs: Column<'t>) -> Column<'t> {
        let (rows, count) = (self.rows, probs.width());
        // Going from the last category down, each is drawn against the sum of those before it.
        let sums = Column::from_events([probs], count, |[probs], out| {
            _ = probs.iter().zip(out).fold(0.0, |sum, (p, slot)| {
                *slot = sum + p;
                *slot
            })
        });
        let (counts, left, [success, failure]) =
            (probs.scratch(rows * count), trials.copied::<f64>([rows, 1]), [0; 2].map(|_| probs.scratch(rows)));
        let (probs, sums) = (probs.lines(), sums.lines());
        for j in (1..count).rev() {
            for i in 0..rows {
                let (own, before) = (probs.row(i)[j], &sums.row(i)[j - 1..]);
                (success[i], failure[i]) =
                    if before[1] > 0.0 { (own / before[1], before[0] / before[1]) } else { (0.0, 1.0) };
            }
            let drawn = self.stream(j as u64).fill(
                variates::Binomial::fill_ahead::<f64>,
                1,
                [left, success, failure],
                Ahead::NOTHING,
            );
            for (i, drawn) in drawn.numbers().iter().enumerate() {
                (counts[i * count + j], left[i]) = (*drawn, left[i] - drawn);
            }
        }
        (0..rows).for_each(|i| counts[i * count] = left[i]);
        self.tape.column(counts, [rows, count])
    }

    /// Gamma variates in the form that [`GammaDraw`] reads.
    #[inline]
    pub(crate) fn gamma_draws(&mut self, concentration: Column<'t>) -> Column<'t> {
        self.next::<variates::Gamma>(concentration.width(), &[concentration])
    }

    /// The logarithms of [`gamma_draws`](Self::gamma_draws).
    #[inline]
    pub(crate) fn logs_of(draws: Column<'t>, concentration: Column<'t>) -> Column<'t> {
        Self::moving_as_logs(formula!([; draw = draws] => GammaDraw(draw).ln()), draws, concentration)
    }

    /// `values`, with the slopes of those logarithms.
    #[inline]
    fn moving_as_logs(values: Column<'t>, draws: Column<'t>, concentration: Column<'t>) -> Column<'t> {
        if !concentration.is_tracked() {
            return values;
        }
        let shape = Column::common_shape([draws, concentration]);
        let slopes = draws.scratch(shape[0] * shape[1]);
        let (inputs, [many, few]) = ([concentration.values(shape), draws.values(shape)], many_and_few(slopes.len()));
        log_gamma_slopes::<GROUP>(inputs, many, slopes);
        log_gamma_slopes::<1>(inputs, few, slopes);
        values.with_slope(concentration, draws.tape().column(slopes, shape))
    }
}

/// [`log_gamma_slope`] of each concentration and draw, on vectors where that can be done.
#[inline]
fn log_gamma_slopes<const W: usize>(inputs: [&[f64]; 2], positions: Range<usize>, out: &mut [f64]) {
    for_groups(Standard::Gamma, &inputs, positions, &mut |variables, [shapes, draws]: &[Lanes<W>; 2], places| {
        (0..W).for_each(|i| variables.set(i, Standardized::gamma(shapes[i], draws[i])));
        let Sloped { values, slopes: [by_shape, _, by_log] } = variables.sloped_tails(None);
        for (i, slope) in out[places].iter_mut().enumerate() {
            let quick = (values[i] - by_shape[i] / by_log[i]).0;
            *slope = if quick.is_finite() { quick } else { log_gamma_slope(shapes[i].0, draws[i].0) };
        }
    });
}

/// The slope of the logarithm of a gamma draw in its concentration, at a fixed cdf (Figurnov et al., 2018).
#[inline]
fn log_gamma_slope(concentration: f64, draw: f64) -> f64 {
    let (shape, log) = (Dual::<f64, 2>::variable(concentration, 0), Dual::variable(GammaDraw(draw).ln(), 1));
    let tails = gamma_tails(shape, Dual::of(draw.max(0.0)), log);
    let [by_shape, by_log] = if tails.cdf < 0.5 { tails.log_cdf.slopes } else { tails.log_sf.slopes };
    -by_shape / by_log
}
