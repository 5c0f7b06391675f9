//! The skewed Student's t distribution.

use super::half_student_t::SizeOfT;
use crate::family::parts::two_piece::TwoPiece;
use crate::family::{Moments, Placement, Summary};

crate::family! {
    /// The skewed Student's t distribution of Fernández and Steel (1998), whose scale is multiplied by the skewness
    /// above loc, and divided by it below.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = TwoPieceStudentT::new(4.0, 1.0, 2.0, 1.5)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.62513633).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct TwoPieceStudentT;

    /// From the degrees of freedom, the mode, the scale and the skewness, which is 1 for a Student's t distribution.
    fn new(df: Moderate, loc: Finite, scale: Positive, skewness: Moderate) -> TwoPieceStudentTAt {
        TwoPiece { placement: Placement { loc, scale }, skew: skewness, half: SizeOfT(df) }
    }
}

type TwoPieceStudentTAt<R> = TwoPiece<R, SizeOfT<R>>;

impl Summary for TwoPieceStudentTAt<f64> {
    fn moments(self) -> Moments {
        self.moments_below(self.half.0)
    }

    fn mode(self) -> f64 {
        self.placement.loc
    }
}
