//! Lanes that may carry slopes in the shapes. Each part of them lies in a row of its own, so that their loops vectorise.

use super::{Lanes, NAN};
use crate::math::{Dual, Lane, Real, abs};
use crate::simd::unrolled;

pub(super) trait Rowed: Real<Plain = Lane<f64>> {
    type Rows<const W: usize>: Copy;

    fn blank<const W: usize>() -> Self::Rows<W>;

    fn read<const W: usize>(rows: &Self::Rows<W>, i: usize) -> Self;

    fn write<const W: usize>(self, rows: &mut Self::Rows<W>, i: usize);

    /// The first or the second shape.
    fn shape(value: Lane<f64>, number: usize) -> Self;

    /// The size of the value and of the slopes together. A fraction that ends at a whole shape has slopes that go on.
    fn extent(self) -> Lane<f64>;
}

impl Rowed for Lane<f64> {
    type Rows<const W: usize> = Lanes<W>;

    #[inline(always)]
    fn blank<const W: usize>() -> Lanes<W> {
        [NAN; W]
    }

    #[inline(always)]
    fn read<const W: usize>(rows: &Lanes<W>, i: usize) -> Self {
        rows[i]
    }

    #[inline(always)]
    fn write<const W: usize>(self, rows: &mut Lanes<W>, i: usize) {
        rows[i] = self;
    }

    #[inline(always)]
    fn shape(value: Self, _: usize) -> Self {
        value
    }

    #[inline(always)]
    fn extent(self) -> Self {
        abs(self)
    }
}

impl<const K: usize> Rowed for Dual<Lane<f64>, K> {
    type Rows<const W: usize> = (Lanes<W>, [Lanes<W>; K]);

    #[inline(always)]
    fn blank<const W: usize>() -> Self::Rows<W> {
        ([NAN; W], [[NAN; W]; K])
    }

    #[inline(always)]
    fn read<const W: usize>((values, slopes): &Self::Rows<W>, i: usize) -> Self {
        let mut own = Self::of(0.0);
        unrolled!(k < K, { own = own.with_slope(k, slopes[k][i]) });
        own.value = values[i];
        own
    }

    #[inline(always)]
    fn write<const W: usize>(self, (values, slopes): &mut Self::Rows<W>, i: usize) {
        values[i] = self.value;
        unrolled!(k < K, { slopes[k][i] = self.slopes[k] });
    }

    #[inline(always)]
    fn shape(value: Lane<f64>, number: usize) -> Self {
        Self::variable(value, number % K)
    }

    #[inline(always)]
    fn extent(self) -> Lane<f64> {
        let mut extent = abs(self.value);
        unrolled!(k < K, { extent = extent + abs(self.slopes[k]) });
        extent
    }
}
