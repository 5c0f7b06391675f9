//! Steps in which each number of an event builds on the one before it.

use super::Column;
use crate::formula;
use crate::math::taped::product;
use crate::math::{ln, ln_ratio, sigmoid};
use std::ops::Range;

impl<'t> Column<'t> {
    /// Each number plus all those before it in its event, or all those after it if `from_end`.
    #[inline]
    pub(crate) fn running_sums(self, from_end: bool) -> Self {
        let (shape, sums) = (self.shape(), self.copied::<f64>(self.shape()));
        accumulate(sums, shape[1], from_end);
        self.tape().step((&*sums, shape), &[self], move |upstream| {
            let terms = upstream.copied::<f64>(shape);
            accumulate(terms, shape[1], !from_end);
            self.receive(shape, terms);
        })
    }

    /// Breaks a stick of length 1 for each number of breaks in `counts`. Each break takes the next share of what is left from
    /// `taken`, and leaves that of `kept`. A stick's pieces end with its remainder, and then zeros up to `counts.end` numbers.
    #[inline]
    pub(crate) fn broken_sticks([taken, kept]: [Self; 2], counts: Range<usize>) -> Self {
        let (shape @ [rows, _], pitch, sticks) = (Self::common_shape([taken, kept]), counts.end, counts.len());
        let (shares, remains) = (taken.values::<f64>(shape), kept.values::<f64>(shape));
        let (pieces, rests, mut at) = (taken.scratch(rows * sticks * pitch), taken.scratch(shares.len()), 0);
        for (pieces, count) in pieces.chunks_exact_mut(pitch).zip(counts.clone().cycle()) {
            let mut rest = 1.0;
            for piece in &mut pieces[..count] {
                (rests[at], *piece, rest, at) = (rest, rest * shares[at], rest * remains[at], at + 1);
            }
            pieces[count] = rest;
        }
        let whole = [rows, sticks * pitch];
        taken.tape().step((&*pieces, whole), &[taken, kept], move |upstream| {
            let ([by_taken, by_kept], mut at) = ([(); 2].map(|()| taken.scratch(rests.len())), rests.len());
            for (gradient, count) in
                upstream.values::<f64>(whole).chunks_exact(pitch).rev().zip(counts.clone().rev().cycle())
            {
                let mut by_rest = gradient[count];
                for &by_piece in gradient[..count].iter().rev() {
                    at -= 1;
                    (by_taken[at], by_kept[at]) = (product(by_piece, rests[at]), product(by_rest, rests[at]));
                    by_rest = product(by_piece, shares[at]) + product(by_rest, remains[at]);
                }
            }
            taken.receive(shape, by_taken);
            kept.receive(shape, by_kept);
        })
    }

    /// The logit of each break of one stick. The offsets send zeros to the centre of the simplex.
    #[inline]
    pub(crate) fn stick_logits(self) -> Self {
        self - self.vector(self.width(), |i| ln((self.width() - i) as f64))
    }

    /// From k − 1 numbers to k shares that sum to 1.
    #[inline]
    pub(crate) fn break_stick(self) -> Self {
        let logit = self.stick_logits();
        let shares = [formula!([logit] => sigmoid(logit)), formula!([logit] => sigmoid(-logit))];
        Self::broken_sticks(shares, self.width()..self.width() + 1)
    }

    /// The inverse of that. It sums what is left from the end, since one minus the earlier shares would cancel.
    #[inline]
    pub(crate) fn mend_stick(self) -> Self {
        let len = self.width() - 1;
        let (share, rest) = (self.slice(0..len), self.slice(1..len + 1).running_sums(true));
        formula!([share, rest; later = self.vector(len, |i| (len - i) as f64)] => ln_ratio(share * later, rest))
    }
}

#[inline]
fn accumulate(rows: &mut [f64], width: usize, from_end: bool) {
    let add = |sum: f64, own: &mut f64| {
        *own += sum;
        *own
    };
    for row in rows.chunks_exact_mut(width.max(1)) {
        if from_end {
            row.iter_mut().rfold(0.0, add)
        } else {
            row.iter_mut().fold(0.0, add)
        };
    }
}
