//! The statistics of the elements of a Wishart matrix and of its inverse.

use crate::column::Column;
use crate::formula;
use crate::law::Statistic::{self, *};
use crate::math::{polynomial, select};

/// A row and a column.
type Place = (usize, usize);

/// One distribution's parameters.
struct Matrices<'m> {
    df: f64,
    scale: &'m [f64],
    dim: usize,
}

impl Matrices<'_> {
    fn at(&self, (i, j): Place) -> f64 {
        self.scale[i * self.dim + j]
    }

    fn excess(&self) -> f64 {
        self.df - (self.dim + 1) as f64
    }

    fn correlation(&self, (i, j): Place) -> f64 {
        if i == j { 1.0 } else { (self.at((i, j)) / self.at((i, i)).sqrt() / self.at((j, j)).sqrt()).clamp(-1.0, 1.0) }
    }

    /// The covariance of two products of normal variables, by Isserlis's theorem.
    fn crossed(&self, (i, j): Place, (k, l): Place) -> f64 {
        self.at((i, k)) * self.at((j, l)) + self.at((i, l)) * self.at((j, k))
    }

    /// An element is a sum of `df` products of two normal variables, whose cumulants add.
    fn wishart(&self, statistic: Statistic, place: Place, other: Place) -> f64 {
        let r = self.correlation(place);
        let second = 1.0 + r * r;
        match statistic {
            Variance | Covariance => self.df * self.crossed(place, other),
            Skewness => 2.0 * r * (2.0 + second) / second / (self.df * second).sqrt(),
            Kurtosis => 6.0 * (1.0 + 4.0 * (r / second).powi(2)) / self.df,
            _ if self.excess() >= 0.0 => self.excess() * self.at(place),
            _ => f64::NAN,
        }
    }

    fn inverse(&self, statistic: Statistic, place: Place, other: Place) -> f64 {
        let (entry, excess, is_diagonal) = (self.at(place), self.excess(), place.0 == place.1);
        match statistic {
            Mode => entry / (self.df + (self.dim + 1) as f64),
            Variance | Covariance if excess > 2.0 => {
                let spread = 2.0 / excess * entry * self.at(other) + self.crossed(place, other);
                spread / (excess + 1.0) / excess / (excess - 2.0)
            }
            Skewness if excess > 4.0 => inverse_shape(excess, self.correlation(place))[0],
            Kurtosis if excess > 6.0 => inverse_shape(excess, self.correlation(place))[1],
            Skewness if is_diagonal && excess > 2.0 => f64::INFINITY,
            Kurtosis if excess > 2.0 => f64::INFINITY,
            Skewness | Kurtosis => f64::NAN,
            Covariance if other != place && other != (place.1, place.0) => f64::NAN,
            _ if is_diagonal || excess > 0.0 => f64::INFINITY,
            _ => f64::NAN,
        }
    }
}

/// The skewness and kurtosis of an element of an inverse Wishart matrix, where the scale has correlation `r`.
///
/// The element is in proportion to Y (r + E), where Y is the inverse gamma variable on the diagonal, scaled to a mean
/// of 1, and E is an independent t variable with `excess` + 3 degrees of freedom.
fn inverse_shape(excess: f64, r: f64) -> [f64; 2] {
    let (t, square) = (1.0 / excess, r * r);
    let second = 1.0 + square * (1.0 + 2.0 * t);
    let third = 4.0 * r * (3.0 + square * (1.0 + 4.0 * t));
    let by_power = [[5.0, -18.0, 12.0, 0.0, 0.0], [30.0, -60.0, -64.0, 96.0, 0.0], [5.0, 22.0, -84.0, -40.0, 96.0]];
    let fourth = 6.0 * polynomial(square, &by_power.map(|coefficients| polynomial(t, &coefficients)));
    [
        third / second * ((excess - 2.0) * (1.0 + t) / second).sqrt() / (excess - 4.0),
        fourth / (second * second) / ((excess - 6.0) * (1.0 - 4.0 * t) * (1.0 - t)),
    ]
}

/// A statistic of each element, or the covariance of each pair.
#[inline]
pub(crate) fn of_elements<'t>(
    statistic: Statistic,
    is_inverse: bool,
    df: Column<'t>,
    scale: Column<'t>,
) -> Option<Column<'t>> {
    let (dim, size) = (scale.side(), scale.width());
    let place = |at: usize| (at / dim % dim, at % dim);
    let values = || {
        Column::from_events(
            [df, scale],
            if statistic == Covariance { size * size } else { size },
            |[df, scale], out| {
                for (at, slot) in out.iter_mut().enumerate() {
                    let other = place(if statistic == Covariance { at / size } else { at });
                    *slot = if is_inverse { Matrices::inverse } else { Matrices::wishart }(
                        &Matrices { df: df[0], scale, dim },
                        statistic,
                        place(at),
                        other,
                    );
                }
            },
        )
    };
    match statistic {
        Mean if is_inverse => {
            let (excess, limit) = (
                df - (dim + 1) as f64,
                df.vector(size, |at| if at % (dim + 1) == 0 { f64::INFINITY } else { f64::NAN }),
            );
            // Off the diagonal both tails are heavy, so a mean that diverges is undefined.
            Some(formula!(scalar [scale, excess; limit] => select(excess > 0.0, scale / excess, limit)))
        }
        Mean => Some(df * scale),
        Variance | Covariance | Skewness | Kurtosis | Mode => Some(values()),
        _ => None,
    }
}
