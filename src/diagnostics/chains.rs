//! The diagnostics of one quantity.

use crate::math::{Level, Side, normal_quantile, square};
use rustfft::FftPlanner;
use rustfft::num_complex::Complex;
use std::cell::OnceCell;

/// Chains of one length, one after another.
pub(crate) struct Chains {
    pub numbers: Vec<f64>,
    pub len: usize,
    sorted: OnceCell<Vec<f64>>,
}

#[inline]
pub(super) fn mean(numbers: &[f64]) -> f64 {
    // Offsets from one of them keep a constant exact, and the digits of numbers that lie far from 0.
    let first = numbers.first().copied().filter(|first| first.is_finite()).unwrap_or(0.0);
    first + numbers.iter().map(|x| x - first).sum::<f64>() / numbers.len() as f64
}

/// The sum of the squared distances from the mean.
#[inline]
pub(super) fn spread(numbers: &[f64]) -> f64 {
    let centre = mean(numbers);
    numbers.iter().map(|x| square(x - centre)).sum()
}

#[inline]
fn variance(numbers: &[f64]) -> f64 {
    spread(numbers) / (numbers.len() as f64 - 1.0)
}

impl Chains {
    #[inline]
    pub fn new(numbers: Vec<f64>, len: usize) -> Self {
        Self { numbers, len, sorted: OnceCell::new() }
    }

    #[inline]
    pub fn sorted(&self) -> &[f64] {
        self.sorted.get_or_init(|| {
            let mut sorted = self.numbers.clone();
            sorted.sort_unstable_by(f64::total_cmp);
            sorted
        })
    }

    /// Between the two nearest draws, as NumPy's is.
    #[inline]
    pub fn quantile(&self, level: f64) -> f64 {
        let (sorted, place) = (self.sorted(), level * (self.numbers.len() - 1) as f64);
        let (low, high) = (sorted[place as usize], sorted[place.ceil() as usize]);
        low + (high - low) * place.fract()
    }

    #[inline]
    fn mapped(&self, function: impl Fn(f64) -> f64) -> Self {
        Self::new(self.numbers.iter().map(|&x| function(x)).collect(), self.len)
    }

    /// The distances from the mean as shares of the greatest, whose squares cannot overflow, and that greatest.
    #[inline]
    fn standardized(&self) -> (Self, f64) {
        let centre = mean(&self.numbers);
        let unit = self.numbers.iter().fold(f64::MIN_POSITIVE, |most, x| most.max((x - centre).abs()));
        (self.mapped(|x| (x - centre) / unit), unit)
    }

    /// Each half of each chain as a chain. A middle draw is left out.
    #[inline]
    fn split(&self) -> Self {
        let half = self.len / 2;
        let halves = self.numbers.chunks(self.len).flat_map(|chain| [&chain[..half], &chain[self.len - half..]]);
        Self::new(halves.flatten().copied().collect(), half)
    }

    /// The rank of each draw among all, from 1. Ties share their mean rank.
    #[inline]
    pub fn ranks(&self) -> Self {
        let mut order: Vec<_> = self.numbers.iter().copied().zip(0_usize..).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (mut ranks, mut before) = (vec![0.0; order.len()], 0.0);
        for ties in order.chunk_by(|a, b| a.0 == b.0) {
            ties.iter().for_each(|&(_, at)| ranks[at] = before + (ties.len() as f64 + 1.0) / 2.0);
            before += ties.len() as f64;
        }
        Self::new(ranks, self.len)
    }

    /// The normal scores of the ranks, with the offset of Blom (1958).
    #[inline]
    fn scores(&self) -> Self {
        let count = self.numbers.len() as f64;
        self.ranks().mapped(|rank| normal_quantile(Level::new((rank - 0.375) / (count + 0.25), Side::CDF)))
    }

    /// The mean variance within a chain, and the estimate of the whole variance that adds that between them.
    #[inline]
    fn variances(&self) -> [f64; 2] {
        let each = |statistic: fn(&[f64]) -> f64| self.numbers.chunks(self.len).map(statistic).collect::<Vec<_>>();
        let within = mean(&each(variance));
        [within, within * (1.0 - 1.0 / self.len as f64) + variance(&each(mean))]
    }

    #[inline]
    pub fn r_hat(&self) -> f64 {
        let (halves, ratio) = (self.split(), |[within, whole]: [f64; 2]| (whole / within).sqrt());
        let median = halves.quantile(0.5);
        ratio(halves.scores().variances()).max(ratio(halves.mapped(|x| (x - median).abs()).scores().variances()))
    }

    /// The autocovariance at each lag, averaged over the chains.
    #[inline]
    fn autocovariances(&self) -> Vec<f64> {
        let (size, mut planner) = ((2 * self.len).next_power_of_two(), FftPlanner::new());
        let (transform, mut power) = (planner.plan_fft_forward(size), vec![Complex::ZERO; size]);
        for chain in self.numbers.chunks(self.len) {
            let centre = mean(chain);
            let mut spectrum: Vec<_> =
                (0..size).map(|i| Complex::from(chain.get(i).map_or(0.0, |x| x - centre))).collect();
            transform.process(&mut spectrum);
            power.iter_mut().zip(spectrum).for_each(|(sum, term)| *sum += term.norm_sqr());
        }
        // The power is real and even, so the forward transform inverts it.
        transform.process(&mut power);
        power[..self.len].iter().map(|sum| sum.re / size as f64 / self.numbers.len() as f64).collect()
    }

    /// The effective size of chains that have been split, by the initial monotone sequence of Geyer (1992).
    #[inline]
    fn ess(&self) -> f64 {
        let ([within, whole], count) = (self.variances(), self.numbers.len() as f64);
        if whole == 0.0 {
            return count;
        }
        let covariances = self.autocovariances();
        let correlation = |lag: usize| if lag == 0 { 1.0 } else { 1.0 - (within - covariances[lag]) / whole };
        let pair = |lag: usize| correlation(lag) + correlation(lag + 1);
        let (mut lag, mut sum, mut ceiling) = (0, 0.0, f64::INFINITY);
        while lag + 4 < self.len && pair(lag) > 0.0 {
            ceiling = ceiling.min(pair(lag));
            (lag, sum) = (lag + 2, sum + ceiling);
        }
        // The first term of the pair that ends the sum still counts, which steadies the result for antithetic chains.
        let last = if pair(lag) >= 0.0 { correlation(lag) } else { correlation(lag).max(0.0) };
        count / (2.0 * sum + last - 1.0).max(1.0 / count.log10())
    }

    #[inline]
    pub fn ess_bulk(&self) -> f64 {
        self.split().scores().ess()
    }

    #[inline]
    pub fn ess_tail(&self) -> f64 {
        let [low, high] = [0.05, 0.95]
            .map(|level| self.quantile(level))
            .map(|limit| self.mapped(|x| f64::from(x <= limit)).split().ess());
        low.min(high)
    }

    #[inline]
    pub fn ess_mean(&self) -> f64 {
        self.standardized().0.split().ess()
    }

    #[inline]
    pub fn sd(&self) -> f64 {
        let (shares, unit) = self.standardized();
        variance(&shares.numbers).sqrt() * unit
    }

    #[inline]
    pub fn mcse_mean(&self) -> f64 {
        self.sd() / self.ess_mean().sqrt()
    }

    /// From the error of the variance, by the delta method.
    #[inline]
    pub fn mcse_sd(&self) -> f64 {
        let (shares, unit) = self.standardized();
        let squares = shares.mapped(square);
        let of_variance = spread(&squares.numbers) / squares.numbers.len() as f64 / squares.ess_mean();
        if of_variance == 0.0 { 0.0 } else { (of_variance / mean(&squares.numbers) / 4.0).sqrt() * unit }
    }

    #[inline]
    pub fn hdi(&self, prob: f64) -> [f64; 2] {
        let sorted = self.sorted();
        let ends = sorted.iter().zip(&sorted[((prob * sorted.len() as f64) as usize).min(sorted.len() - 1)..]);
        ends.map(|(&low, &high)| [low, high])
            .min_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))
            .expect("there are draws")
    }
}
