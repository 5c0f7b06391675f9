//! The linear maps that turn independent normal coordinates into a Brownian path.
//!
//! Each coordinate is put in a slot of a panel, which has a slot for each time and motion. The motions are mixed at each
//! time, and then the times are. A slot holds one number from each of several paths, so all the arithmetic is on vectors.

use super::brownian::NAME;
use super::components::{Components, of_motions, of_times};
use super::gathered;
use crate::Result;
use crate::engine::{filled_vec, reserve};
use crate::error::ensure;
use crate::linalg::{Matrix, add_product, cholesky, symmetrize, transpose};
use crate::shape::checked_size;
use crate::simd::dispatch;

/// The paths in a full panel.
pub(super) const LANES: usize = 16;

/// How the coordinates of a point become a [`Brownian`](super::Brownian) path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Construction {
    /// Each coordinate is one step, in order of time.
    Increments,
    /// The first coordinate is the end, and each later one fills the middle of a gap (Caflisch, Morokoff and Owen,
    /// 1997). It is as quick as `Increments`.
    Bridge,
    /// The coordinates weigh the covariance's eigenvectors, the greatest first (Acworth, Broadie and Glasserman, 1998).
    ///
    /// A path costs the square of the number of times. There can be at most 1,024 times, unless they are the first
    /// multiples of one step.
    PrincipalComponents,
}

/// Turns the noise at one time into the path's value there, given its values at two times that are already done.
/// Times are counted from 0, which is the origin.
#[derive(Clone, Copy)]
struct Step {
    time: usize,
    scale: f64,
    known: [usize; 2],
    weights: [f64; 2],
}

enum OverTime {
    Steps(Vec<Step>),
    /// A square matrix, with a row for each time and a column for each component.
    Loadings(Vec<f64>),
}

pub(super) struct Recipe {
    pub construction: Construction,
    motions: usize,
    /// The first slot that a path shows. Those of the origin come first, and are shown if 0 is one of the times.
    first_shown: usize,
    /// The slot of each coordinate.
    slots: Vec<usize>,
    /// F, where the motions' covariance is F Fᵀ.
    factor: Vec<f64>,
    over_time: OverTime,
}

impl Recipe {
    /// The times are finite and not negative, and the covariance is finite and square.
    #[inline]
    pub fn new(times: &[f64], covariance: &[f64], construction: Construction) -> Result<Self> {
        for (i, (earlier, later)) in (1_usize..).zip(times.iter().zip(&times[1..])) {
            ensure!(earlier < later, InvalidValue, "{NAME}: times[{i}] is {later}, but must be above {earlier}");
        }
        let (motions, shows_origin) = (covariance.len().isqrt(), times[0] == 0.0);
        let times = &times[usize::from(shows_origin)..];
        ensure!(!times.is_empty(), InvalidValue, "{NAME}: there must be a time after 0");
        let mut symmetric = filled_vec(covariance.len(), 0.0)?;
        ensure!(
            symmetrize(covariance, motions, f64::EPSILON.sqrt(), &mut symmetric),
            InvalidParameter,
            "{NAME}: covariance is not symmetric"
        );
        let mut slots = reserve(checked_size(&[times.len(), motions])?)?;
        let (factor, over_time) = if construction == Construction::PrincipalComponents {
            let (across, along) = (of_motions(symmetric, motions)?, of_times(times)?);
            let size = |slot: usize| along.sizes[slot / motions - 1] * across.sizes[slot % motions];
            slots.extend(motions..(times.len() + 1) * motions);
            slots.sort_unstable_by(|&a, &b| size(b).total_cmp(&size(a)).then(a.cmp(&b)));
            (loadings(across), OverTime::Loadings(loadings(along)))
        } else {
            let steps = if construction == Construction::Bridge { bridge(times)? } else { increments(times)? };
            slots.extend(steps.iter().flat_map(|step| step.time * motions..(step.time + 1) * motions));
            // Cholesky's factor moves smoothly with the covariance, so two scenarios can share their random numbers.
            let mut factor = gathered(symmetric.iter().copied())?;
            if !cholesky(&mut factor, motions) {
                factor = loadings(of_motions(symmetric, motions)?);
            }
            (factor, OverTime::Steps(steps))
        };
        let first_shown = if shows_origin { 0 } else { motions };
        Ok(Self { construction, motions, first_shown, slots, factor, over_time })
    }

    pub fn dim(&self) -> usize {
        self.slots.len()
    }

    /// The rough time for one number of a path, in nanoseconds.
    pub fn cost(&self) -> usize {
        let products = if matches!(self.over_time, OverTime::Loadings(_)) { self.dim() / self.motions } else { 0 };
        2 + (products + self.motions) / 16
    }

    /// How many of `count` paths share a panel: [`LANES`], or 1 where a panel would be huge or nearly empty.
    pub fn paths_together(&self, count: usize) -> usize {
        // A product with one column sums in another order, so loadings always get a full panel.
        if matches!(self.over_time, OverTime::Steps(_)) && (count < 4 || self.dim() > 1 << 16) { 1 } else { LANES }
    }

    /// The numbers that [`apply`](Self::apply) needs as room. They must start as zeros.
    pub fn room(&self, lanes: usize) -> usize {
        let spare = if matches!(self.over_time, OverTime::Loadings(_)) { self.dim() } else { 0 };
        (self.dim() + 2 * self.motions + spare) * lanes
    }

    /// Fills `paths` with up to `N` paths, whose coordinates are at its start.
    #[inline]
    pub fn apply<const N: usize>(&self, paths: &mut [f64], room: &mut [f64]) {
        let (dim, motions) = (self.dim(), self.motions);
        let (panel, spare) = room.as_chunks_mut::<N>().0.split_at_mut(dim + motions);
        let width = panel.len() - self.first_shown;
        let count = paths.len() / width;
        // Bands of slots keep a long path's panel in the cache while each path visits it.
        for (first, slots) in (0..).step_by(BAND).zip(self.slots.chunks(BAND)) {
            for (lane, coordinates) in (0..N).zip(paths.chunks(dim).take(count)) {
                slots.iter().zip(&coordinates[first..]).for_each(|(&slot, &z)| panel[slot][lane] = z);
            }
        }
        if self.factor != [1.0] {
            mix(&self.factor, &mut panel[motions..], &mut spare[..motions]);
        }
        let shown = match &self.over_time {
            OverTime::Steps(steps) => {
                take_steps(steps, motions, panel);
                &panel[self.first_shown..]
            }
            OverTime::Loadings(loadings) => {
                spare.fill([0.0; N]);
                let times = dim / motions;
                let weights = Matrix::new(panel[motions..].as_flattened(), [times, motions * N]);
                add_product(Matrix::new(loadings, [times, times]), weights, spare[motions..].as_flattened_mut());
                &spare[self.first_shown..]
            }
        };
        for (first, slots) in (0..).step_by(BAND).zip(shown.chunks(BAND)) {
            for (lane, path) in (0..N).zip(paths.chunks_exact_mut(width)) {
                path[first..].iter_mut().zip(slots).for_each(|(value, slot)| *value = slot[lane]);
            }
        }
    }
}

/// The slots that are copied into or out of a panel together.
const BAND: usize = 128;

/// Multiplies the motions at each time by `factor`. `before` is room for one time's.
#[inline]
fn mix<const N: usize>(factor: &[f64], panel: &mut [[f64; N]], before: &mut [[f64; N]]) {
    dispatch(
        panel,
        #[inline(always)]
        |panel| {
            for motions in panel.chunks_exact_mut(before.len()) {
                before.copy_from_slice(motions);
                for (motion, row) in motions.iter_mut().zip(factor.chunks_exact(before.len())) {
                    let mut sums = [0.0; N];
                    for (&weight, other) in row.iter().zip(&*before) {
                        for lane in 0..N {
                            sums[lane] += weight * other[lane];
                        }
                    }
                    *motion = sums;
                }
            }
        },
    );
}

#[inline]
fn take_steps<const N: usize>(steps: &[Step], motions: usize, panel: &mut [[f64; N]]) {
    dispatch(
        panel,
        #[inline(always)]
        |panel| {
            for &Step { time, scale, known, weights } in steps {
                for motion in 0..motions {
                    let (before, after) = (panel[known[0] * motions + motion], panel[known[1] * motions + motion]);
                    let own = &mut panel[time * motions + motion];
                    for lane in 0..N {
                        own[lane] = (scale * own[lane] + weights[1] * after[lane]) + weights[0] * before[lane];
                    }
                }
            }
        },
    );
}

/// Time `number`, where number 0 is the origin.
fn time_at(times: &[f64], number: usize) -> f64 {
    number.checked_sub(1).map_or(0.0, |i| times[i])
}

/// The step from time number `from` to the later one `time`, when nothing after that is known.
fn forward(times: &[f64], from: usize, time: usize) -> Step {
    Step { time, scale: (time_at(times, time) - time_at(times, from)).sqrt(), known: [from, 0], weights: [1.0, 0.0] }
}

fn increments(times: &[f64]) -> Result<Vec<Step>> {
    gathered((0..times.len()).map(|from| forward(times, from, from + 1)))
}

/// Halves the gaps breadth first, so that the coarsest detail comes first.
fn bridge(times: &[f64]) -> Result<Vec<Step>> {
    let mut steps = reserve(times.len())?;
    steps.push(forward(times, 0, times.len()));
    for parent in 0..times.len() {
        let Step { time, known: [before, after], .. } = steps[parent];
        for known @ [left, right] in [[before, time], [time, after]] {
            if left + 1 < right {
                let time = left.midpoint(right);
                let [start, middle, end] = [left, time, right].map(|number| time_at(times, number));
                let weights = [(end - middle) / (end - start), (middle - start) / (end - start)];
                steps.push(Step { time, scale: ((middle - start) * weights[0]).sqrt(), known, weights });
            }
        }
    }
    Ok(steps)
}

/// The matrix whose columns are the components, each times its size.
fn loadings(Components { sizes, mut vectors }: Components) -> Vec<f64> {
    for (vector, size) in vectors.chunks_exact_mut(sizes.len()).zip(&sizes) {
        vector.iter_mut().for_each(|entry| *entry *= size);
    }
    transpose(&mut vectors, sizes.len());
    vectors
}
