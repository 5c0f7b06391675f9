//! Small steps that the tails and the draws of every univariate wrapper share.

use super::Kind;
use crate::column::Column;
use crate::constraint::{next_down, next_up};
use crate::math::{Real, Side, exp, floor, ln_1m_exp, max, min, select, successor};
use crate::{Float, formula};

/// One form of the tails, from the smaller of `log_cdf` and `log_sf`: the larger may have no digits left.
pub(crate) fn from_smaller<'t, T: Float>(side: Side, tails: [Column<'t>; 2]) -> Column<'t> {
    let log = formula!(T: [own = tails[usize::from(side.upper)], other = tails[usize::from(!side.upper)]] => {
        select(other < own, ln_1m_exp(min(other, R::of(0.0))), min(own, R::of(0.0)))
    });
    if side.log { log } else { formula!(T: [log] => exp(log)) }
}

/// `x` moved inside the bounds. It is exact, whatever the float type.
#[inline]
pub(crate) fn clamp<'t>(x: Column<'t>, [low, high]: [Column<'t>; 2]) -> Column<'t> {
    formula!([x, low, high] => min(max(x, low), high))
}

/// Moves continuous draws onto the nearest floats strictly between the ends of the support. Their slopes stay.
pub(crate) fn keep_between<'t, T: Float>(draws: Column<'t>, [low, high]: [Column<'t>; 2]) -> Column<'t> {
    formula!(T: [x = draws; low, high] => {
        let (low, high) = (low.plain(), high.plain());
        x.chain(max(min(x.plain(), -successor(-high)), min(successor(low), high)), R::Plain::of(1.0))
    })
}

/// [`keep_between`] for one draw at a time, which it also rounds to `T`. The ends have one row.
pub(crate) fn keeper<T: Float>(ends: [Column<'_>; 2]) -> impl Fn(f64) -> f64 + use<T> {
    let [low, high] = ends.map(|end| T::narrow(end.at(0)));
    let (least, most) = (low.successor().min(high).widen(), -(-high).successor().widen());
    move |x| max(min(T::narrow(x).widen(), most), least)
}

/// The whole number nearest to `x`.
#[inline]
pub(crate) fn nearest_whole(x: Column<'_>) -> Column<'_> {
    formula!([; x] => select(x - floor(x) < 0.5, floor(x), floor(x) + 1.0))
}

/// The nearest to `x` of each row's `points` that are not NaN.
#[inline]
pub(crate) fn nearest_of<'t>(points: Column<'t>, x: Column<'t>) -> Column<'t> {
    points.gathered(Column::from_events([points, x], 1, |[points, x], out| {
        let is_nearer = |i: usize, best: usize| (points[i] - x[0]).abs() < (points[best] - x[0]).abs();
        out[0] = (1..points.len()).fold(0, |best, i| if is_nearer(i, best) || points[best].is_nan() { i } else { best })
            as f64;
    }))
}

impl Kind {
    /// The points whose `cdf` is P(X < x).
    #[inline]
    pub(crate) fn below(self, x: Column<'_>) -> Column<'_> {
        let is_single = x.constant(f64::from(x.tape().rounds_to_single()));
        match self {
            Self::Continuous => x,
            Self::Discrete => formula!(scalar [; x] => floor(R::of(x.get().next_down()))),
            Self::Mixed => {
                formula!(scalar [x; is_single] => x.chain(R::Plain::of(next_down(is_single == 1.0, x.get())), R::Plain::of(1.0)))
            }
        }
    }

    /// The least and greatest values that `from < X ≤ to` allows.
    #[inline]
    pub(crate) fn within<'t>(self, [from, to]: [Column<'t>; 2]) -> [Column<'t>; 2] {
        let is_single = to.constant(f64::from(to.tape().rounds_to_single()));
        match self {
            Self::Continuous => [from, to],
            Self::Discrete => [formula!(scalar [; from] => floor(from) + 1.0), formula!(scalar [; to] => floor(to))],
            Self::Mixed => [
                formula!(scalar [from; is_single] => {
                    select(from == f64::NEG_INFINITY, from, from.chain(R::Plain::of(next_up(is_single == 1.0, from.get())), R::Plain::of(1.0)))
                }),
                to,
            ],
        }
    }
}
