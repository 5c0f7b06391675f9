//! Turning rows of weights into probabilities. Each exponential and logarithm is one vector pass over all the rows.

use super::{Column, Lines};
use crate::engine::add_totals;
use crate::math::{Lane, exp_of_negative, ln, ln_1p, weighted};
use crate::simd::{self, Blank, dispatch, greatest, map_in_place, short_sum};

/// How the weights of categories are given.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WeightForm {
    Probs,
    Logits,
}

impl<'t> Column<'t> {
    /// `e^x / Σ e^x` over each event's numbers.
    #[inline]
    #[must_use]
    pub fn softmax(self) -> Self {
        self.normalized(WeightForm::Logits)
    }

    /// The logarithms of [`softmax`](Self::softmax). That of a nearly certain category keeps its digits.
    #[inline]
    #[must_use]
    pub fn log_softmax(self) -> Self {
        self.log_normalized(WeightForm::Logits)
    }

    /// The probabilities that these weights give.
    #[inline]
    pub(crate) fn normalized(self, form: WeightForm) -> Self {
        let (weights, shape @ [rows, width]) = (self.lines(), self.shape());
        let probs = self.scratch(rows * width);
        form.normalize_rows(weights, probs);
        let probs = &*probs;
        self.tape().step((probs, shape), &[self], move |upstream| {
            let terms = upstream.copied::<f64>(shape);
            for (i, (terms, probs)) in terms.chunks_exact_mut(width).zip(probs.chunks_exact(width)).enumerate() {
                let mean: f64 = probs.iter().zip(&*terms).map(|(&p, &term)| weighted(p, term)).sum();
                let inverse_total = greatest(probs) / greatest(weights.row(i));
                let scale = |p: f64| if form == WeightForm::Logits { p } else { inverse_total };
                terms.iter_mut().zip(probs).for_each(|(term, &p)| *term = weighted(scale(p), *term - mean));
            }
            self.receive(shape, terms);
        })
    }

    /// The logarithms of those probabilities. A weight of 0 gets only the slope of the total, since its own logarithm has
    /// none: a formula that rises with it must say so through [`normalized`](Self::normalized).
    #[inline]
    pub(crate) fn log_normalized(self, form: WeightForm) -> Self {
        let (weights, shape, Spread { logs, scaled: probs, log_totals, inverses }) =
            (self.lines(), self.shape(), self.spread_out(form, true));
        for_rows(
            weights,
            logs,
            #[inline(always)]
            |i, row, out| {
                for_places(
                    out,
                    row,
                    #[inline(always)]
                    |log, _| log - log_totals[i],
                );
                for_places(
                    &mut probs[i * row.len()..][..row.len()],
                    row,
                    #[inline(always)]
                    |weight, _| weight * inverses[i],
                );
            },
        );
        let probs = Lines::even(probs, self.width());
        self.tape().step((&*logs, shape), &[self], move |upstream| {
            let terms = upstream.copied::<f64>(shape);
            for_rows(
                probs,
                terms,
                #[inline(always)]
                |i, probs, terms| {
                    let total = short_sum(
                        terms,
                        #[inline(always)]
                        |term| term,
                    );
                    if form == WeightForm::Logits {
                        return for_places(
                            terms,
                            probs,
                            #[inline(always)]
                            |own, p| own - p * total,
                        );
                    }
                    let shared = total * (greatest(probs) / greatest(weights.row(i)));
                    for_places(
                        terms,
                        weights.row(i),
                        #[inline(always)]
                        |own, weight| if own == 0.0 { 0.0 } else { own / weight } - shared,
                    );
                },
            );
            self.receive(shape, terms);
        })
    }

    /// The entropy of those probabilities.
    #[inline]
    pub(crate) fn entropy(self, form: WeightForm) -> Self {
        let (weights, shape @ [rows, width]) = (self.lines(), self.shape());
        let (Spread { mut logs, scaled, log_totals, inverses }, means) =
            (self.spread_out(form, false), self.scratch(rows));
        let terms = self.tape().arena.blank(rows * width).compute(
            [&*scaled, &*logs],
            #[inline(always)]
            |[weight, log]| weighted(weight, log),
        );
        add_totals(means, &terms, width);
        for ((entropy, mean), inverse) in log_totals.iter_mut().zip(&mut *means).zip(&*inverses) {
            *mean *= inverse;
            *entropy -= *mean;
        }
        let scaled = Lines::even(scaled, width);
        self.tape().step((&*log_totals, [rows, 1]), &[self], move |upstream| {
            // The slopes are written over the logarithms.
            let (upstream, slopes) = (upstream.values::<f64>([rows, 1]), std::mem::take(&mut logs));
            for_rows(
                scaled,
                slopes,
                #[inline(always)]
                |i, scaled, slopes| match (upstream[i] * inverses[i], means[i]) {
                    (0.0, _) => slopes.fill(0.0),
                    (scale, mean) if form == WeightForm::Logits => for_places(
                        slopes,
                        scaled,
                        #[inline(always)]
                        |log, weight| scale * weighted(weight, mean - log),
                    ),
                    (scale, mean) => {
                        let scale = scale * (greatest(scaled) / greatest(weights.row(i)));
                        slopes.iter_mut().for_each(|log| *log = scale * (mean - *log));
                    }
                },
            );
            self.receive(shape, slopes);
        })
    }

    /// `keeps_bits` if a seed's draws may rest on the result, which then takes no shortcut.
    #[inline]
    fn spread_out(self, form: WeightForm, keeps_bits: bool) -> Spread<'t> {
        let [rows, width] = self.shape();
        let [logs, scaled, log_totals, inverses] =
            [rows * width, rows * width, rows, rows].map(|len| self.scratch(len));
        let mut spread = Spread { logs, scaled, log_totals, inverses };
        form.spread_rows(self.lines(), &mut spread, keeps_bits);
        spread
    }
}

/// Rows of weights, a step away from their probabilities and the logarithms of those.
struct Spread<'t> {
    /// The logarithm of each weight over the greatest of its row.
    logs: &'t mut [f64],
    /// Weights in the same proportions, with a finite sum.
    scaled: &'t mut [f64],
    /// For each row, the logarithm of its sum over its greatest weight, and the inverse of its scaled sum.
    log_totals: &'t mut [f64],
    inverses: &'t mut [f64],
}

/// Replaces each number of `out` by `element` of it and its partner. The compiler's own vector loop would take longer to
/// start than a short row does to finish.
#[inline(always)]
fn for_places(out: &mut [f64], partners: &[f64], element: impl Fn(f64, f64) -> f64 + Copy) {
    #[inline(always)]
    fn each(own: &[f64; 8], other: &[f64; 8], element: impl Fn(f64, f64) -> f64) -> [f64; 8] {
        std::array::from_fn(
            #[inline(always)]
            |k| element(own[k], other[k]),
        )
    }
    let partners = &partners[..out.len()];
    let Some((own, other)) = out.last_chunk().zip(partners.last_chunk()) else {
        return out.iter_mut().zip(partners).for_each(|(own, &other)| *own = element(*own, other));
    };
    // The last vector overlaps the one before it, so it is computed first.
    let (last, end) = (each(own, other, element), out.len() - 1);
    for (own, other) in out[..end].as_chunks_mut().0.iter_mut().zip(partners.as_chunks().0) {
        std::hint::black_box(());
        *own = each(own, other, element);
    }
    out[end - 7..].copy_from_slice(&last);
}

#[inline]
fn exponentiate(logs: &mut [f64]) {
    map_in_place(
        logs,
        #[inline(always)]
        |log| exp_of_negative(Lane(log)).0,
    );
}

/// Calls `body(number, row, results)` for each row. Rows that fill a vector run in a kernel, and the shortest unroll.
#[inline(always)]
fn for_rows(rows: Lines<'_>, out: &mut [f64], mut body: impl FnMut(usize, &[f64], &mut [f64])) {
    #[inline(always)]
    fn each(rows: Lines<'_>, len: usize, out: &mut [f64], body: &mut impl FnMut(usize, &[f64], &mut [f64])) {
        for (i, results) in out.chunks_exact_mut(len).enumerate() {
            body(i, &rows.row(i)[..len], results);
        }
    }
    match rows.width() {
        2 => each(rows, 2, out, &mut body),
        3 => each(rows, 3, out, &mut body),
        4 => each(rows, 4, out, &mut body),
        len @ ..8 => each(rows, len, out, &mut body),
        len => dispatch(
            out,
            #[inline(always)]
            |out| each(rows, len, out, &mut body),
        ),
    }
}

/// Redoes the logarithms of those weights whose ratio to the greatest has underflowed, or nearly.
#[inline]
fn mend_underflows(weights: &[f64], log_ratios: &mut [f64]) {
    let mut ln_peak = None;
    for (log, &weight) in log_ratios.iter_mut().zip(weights).filter(|(log, weight)| **log < -700.0 && **weight > 0.0) {
        *log = ln(weight) - *ln_peak.get_or_insert_with(|| ln(greatest(weights)));
    }
}

impl WeightForm {
    /// Fills `out` with weights in proportion to each row, with a finite sum.
    #[inline]
    pub fn scale_rows(self, rows: Lines<'_>, out: &mut [f64]) {
        for_rows(
            rows,
            out,
            #[inline(always)]
            |_, row, out| {
                let peak = greatest(row);
                // A power of two changes no digits.
                let (shift, factor) = match self {
                    Self::Logits => (peak, 1.0),
                    Self::Probs if peak > 1e200 => (0.0, 0.5f64.powi(128)),
                    Self::Probs if peak < 1e-200 => (0.0, 2f64.powi(128)),
                    Self::Probs => (0.0, 1.0),
                };
                for_places(
                    out,
                    row,
                    #[inline(always)]
                    |_, weight| (weight - shift) * factor,
                );
            },
        );
        if self == Self::Logits {
            exponentiate(out);
        }
    }

    /// The probabilities.
    #[inline]
    pub fn normalize_rows(self, rows: Lines<'_>, out: &mut [f64]) {
        self.scale_rows(rows, out);
        for_rows(
            rows,
            out,
            #[inline(always)]
            |_, _, out| {
                let total = simd::sum(out);
                for weight in out {
                    *weight /= total;
                }
            },
        );
    }

    /// Writes the fields of a [`Spread`]. The logarithm of a nearly certain category keeps its digits.
    #[inline]
    fn spread_rows(self, rows: Lines<'_>, spread: &mut Spread<'_>, keeps_bits: bool) {
        // Until the end, the last two hold each row's excess and its total.
        let Spread { logs, scaled, log_totals: excess, inverses: totals } = spread;
        let (width, is_log) = (rows.width(), self == Self::Logits);
        for_rows(
            rows,
            logs,
            #[inline(always)]
            |_, row, out| match greatest(row) {
                peak if is_log => for_places(
                    out,
                    row,
                    #[inline(always)]
                    |_, weight| weight - peak,
                ),
                peak => for_places(
                    out,
                    row,
                    #[inline(always)]
                    |_, weight| weight / peak,
                ),
            },
        );
        if is_log {
            Blank::over(scaled).compute_long(
                [&**logs],
                #[inline(always)]
                |[log]| exp_of_negative(Lane(log)).0,
            );
        } else {
            self.scale_rows(rows, scaled);
            map_in_place(
                logs,
                #[inline(always)]
                |ratio| ln(Lane(ratio)).0,
            );
            logs.chunks_exact_mut(width).enumerate().for_each(|(i, logs)| mend_underflows(rows.row(i), logs));
        }
        for_rows(
            rows,
            scaled,
            #[inline(always)]
            |i, _, out| {
                // The excess is all but one of the largest weights, over that one. A small one must be summed alone.
                let largest = if is_log { 1.0 } else { greatest(out) };
                // For a short row the shortcut saves less than a wrong guess at its test costs.
                if !keeps_bits && out.len() >= 8 {
                    totals[i] = short_sum(
                        out,
                        #[inline(always)]
                        |weight| weight,
                    );
                    if totals[i] >= 2.0 * largest {
                        return excess[i] = if is_log { totals[i] } else { totals[i] / largest } - 1.0;
                    }
                }
                // A choice between floats would be a branch in scalar code, and a wrong guess for most rows.
                let is_lesser = |weight: f64| f64::from(weight < largest);
                let lesser = short_sum(
                    out,
                    #[inline(always)]
                    |weight| weight * is_lesser(weight),
                );
                let ties = short_sum(
                    out,
                    #[inline(always)]
                    |weight| 1.0 - is_lesser(weight),
                );
                excess[i] = if is_log { lesser } else { lesser / largest } + (ties - 1.0);
                totals[i] = lesser + ties * largest;
            },
        );
        map_in_place(
            excess,
            #[inline(always)]
            |excess| ln_1p(Lane(excess)).0,
        );
        map_in_place(
            totals,
            #[inline(always)]
            |total| 1.0 / total,
        );
    }

    /// [`normalize_rows`](Self::normalize_rows) for one row.
    #[inline]
    pub fn normalize(self, row: &[f64], out: &mut [f64]) {
        self.normalize_rows(Lines::single(row), out);
    }
}
