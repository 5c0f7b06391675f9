//! Steps that move numbers about: summing, picking, joining and regrouping. Most are views, and copy nothing.

use super::{Column, Starts, joined};
use crate::engine::add_totals;
use crate::math::{indicator, weighted};
use crate::shape::unravel;
use crate::simd::{TILE, positions};
use std::ops::Range;

impl<'t> Column<'t> {
    /// The sum of each event's numbers.
    #[inline]
    #[must_use]
    pub fn sum(self) -> Self {
        if self.width() == 1 {
            return self;
        }
        let totals = self.tape().arena.blank(self.rows()).splat(0.0).into_slice();
        match self.node.numbers.get::<f32>() {
            _ if self.width() == 0 => {}
            Some(_) => add_totals(totals, self.values::<f32>(self.shape()), self.width()),
            None => add_totals(totals, self.numbers(), self.width()),
        }
        self.tape()
            .step((&*totals, [self.rows(), 1]), &[self], move |upstream| self.receive_column(self.shape(), upstream))
    }

    /// Each event's numbers at `range`, which must lie within the width.
    #[inline]
    #[must_use]
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.width(),
            "{range:?} is outside a width of {}",
            self.width()
        );
        let starts = match self.starts() {
            Starts::Even { first, pitch } => Starts::Even { first: first + range.start, pitch },
            Starts::Listed(starts) => {
                Starts::Listed(self.tape().arena.list(self.rows(), |row| starts[row] + range.start))
            }
        };
        self.viewed(starts, [self.rows(), range.len()])
    }

    /// Each event's number at `index`, which must lie within the width.
    #[inline]
    #[must_use]
    pub fn get(self, index: usize) -> Self {
        self.slice(index..index + 1)
    }

    /// Each event's numbers from all the `parts`, one after another. There must be at least one.
    #[inline]
    pub fn concatenate(parts: &[Self]) -> Self {
        if let [only] = parts {
            return *only;
        }
        let tape = parts[0].tape();
        let rows = Self::common_rows(parts);
        let (parts, width) =
            (&*tape.arena.list(parts.len(), |i| parts[i]), parts.iter().map(|part| part.width()).sum());
        let ranges = || parts.iter().scan(0, |end, part| Some((*part, std::mem::replace(end, *end + part.width()))));
        let all = tape.arena.blank(rows * width).splat(0.0).into_slice();
        for (part, start) in ranges() {
            let lines = part.lines();
            (0..rows).for_each(|row| all[row * width + start..][..part.width()].copy_from_slice(lines.row(row)));
        }
        tape.step((&*all, [rows, width]), parts, move |upstream| {
            for (part, start) in ranges() {
                let own =
                    if upstream.width() == width { upstream.slice(start..start + part.width()) } else { upstream };
                part.receive_column([rows, part.width()], own);
            }
        })
    }

    /// A copy in `f64`, stretched to `shape`.
    #[inline]
    pub(crate) fn stretched(self, shape: [usize; 2]) -> Self {
        self.tape()
            .step((self.values::<f64>(shape), shape), &[self], move |upstream| self.receive_column(shape, upstream))
    }

    /// The same numbers, with a single one repeated `width` times.
    #[inline]
    pub(crate) fn spread(self, width: usize) -> Self {
        if self.width() == width { self } else { self.stretched([self.rows(), width]) }
    }

    /// The `width` numbers at `offset(row)` of each of `rows` rows.
    #[inline]
    pub(crate) fn windows(self, [rows, width]: [usize; 2], offset: impl Fn(usize) -> usize) -> Self {
        let starts = self.tape().arena.list(rows, |row| self.starts().of(row) + offset(row));
        self.viewed(Starts::Listed(starts), [rows, width])
    }

    /// The rows at `places`. A shared column stays shared.
    #[inline]
    pub(crate) fn pick(self, places: &'t [usize]) -> Self {
        if self.rows() <= 1 {
            return self;
        }
        let starts = match self.starts() {
            Starts::Even { first: 0, pitch: 1 } => places,
            starts => self.tape().arena.list(places.len(), |i| starts.of(places[i])),
        };
        self.viewed(Starts::Listed(starts), [places.len(), self.width()])
    }

    /// [`pick`](Self::pick) for each of several columns.
    #[inline]
    pub(crate) fn pick_each(tape: &'t super::Tape<'t>, columns: &[Self], places: &'t [usize]) -> &'t [Self] {
        tape.arena.list(columns.len(), |i| columns[i].pick(places))
    }

    /// The places among `rows` rows whose first number passes `test`.
    #[inline]
    pub(crate) fn places(self, rows: usize, test: impl Fn(f64) -> bool) -> &'t [usize] {
        let (values, places, mut count) = (self.values::<f64>([rows, 1]), self.tape().arena.list(rows, |_| 0), 0);
        for (first, tile) in (0..).step_by(TILE).zip(values.chunks(TILE)) {
            let found = &mut [0; TILE];
            let found = positions(tile, found, &test);
            places[count..].iter_mut().zip(&*found).for_each(|(place, &own)| *place = first + usize::from(own));
            count += found.len();
        }
        &places[..count]
    }

    /// `rows` rows, of which those at `places` are `others` and the rest are this column's.
    #[inline]
    pub(crate) fn replaced(self, rows: usize, places: &'t [usize], others: Self) -> Self {
        if places.len() == rows {
            return others;
        }
        let width = joined(self.width(), others.width());
        let (values, new) = (self.copied::<f64>([rows, width]), others.values::<f64>([places.len(), width]));
        for (i, &place) in places.iter().enumerate() {
            match width {
                1 => values[place] = new[i],
                _ => values[place * width..][..width].copy_from_slice(&new[i * width..][..width]),
            }
        }
        self.tape().step((&*values, [rows, width]), &[self, others], move |upstream| {
            others.receive_column([places.len(), width], upstream.pick(places));
            let kept = upstream.copied::<f64>([rows, width]);
            (0..width).for_each(|i| places.iter().for_each(|place| kept[place * width + i] = 0.0));
            self.receive([rows, width], kept);
        })
    }

    /// Replaces the rows where `mask` is not 0 by what `job` gives for them. It gets those rows of `columns`.
    #[inline]
    pub(crate) fn redone_where(
        self,
        mask: Self,
        columns: &[&[Self]],
        job: impl FnOnce(&[&'t [Self]]) -> crate::Result<Self>,
    ) -> crate::Result<Self> {
        if !mask.any(|flag| flag != 0.0) {
            return Ok(self);
        }
        let rows = columns.iter().fold(Self::most_rows([&self, &mask]), |rows, own| rows.max(Self::most_rows(*own)));
        let (places, tape) = (mask.places(rows, |flag| flag != 0.0), self.tape());
        let picked = tape.arena.list(columns.len(), |i| Self::pick_each(tape, columns[i], places));
        Ok(self.replaced(rows, places, job(picked)?))
    }

    /// `job` of the rows of `columns` where this column is 0, and of the others. It is told whether it has the others.
    #[inline]
    pub(crate) fn by_cases(
        self,
        columns: &[&[Self]],
        job: impl Fn(&[&[Self]], bool) -> crate::Result<Self>,
    ) -> crate::Result<Self> {
        match (self.any(|flag| flag == 0.0), self.any(|flag| flag != 0.0)) {
            (true, true) => {
                let is_zero = crate::formula!([; flag = self] => indicator(flag == 0.0));
                let first = self.constant(f64::NAN).redone_where(is_zero, columns, |own| job(own, false))?;
                first.redone_where(self, columns, |own| job(own, true))
            }
            (_, is_set) => job(columns, is_set),
        }
    }

    /// One shared number, if all are equal and have no gradient. Steps on it are then computed once.
    #[inline]
    pub(crate) fn collapsed(self) -> Self {
        let first = if self.rows() * self.width() > 1 && !self.is_tracked() { self.at(0) } else { return self };
        if self.any(move |value| value != first) { self } else { self.constant(first) }
    }

    /// Reads `rows` rows as a row for each place of the shape `full`. Each of this column's rows holds those of the shape
    /// `own`, which stretches to that.
    #[inline]
    pub(crate) fn ungrouped(self, rows: usize, own: &[usize], full: &[usize]) -> Self {
        let (parts, count) = (own.iter().product::<usize>(), full.iter().product::<usize>());
        if self.rows() == 0 || count == 1 || (parts == 1 && self.is_shared()) {
            return self;
        }
        let shape @ [_, width] = [rows * count, self.width() / parts];
        if let Some(first) = self.contiguous([rows, count * width]) {
            return self.viewed(Starts::Even { first, pitch: width }, shape);
        }
        let offset = |place: usize| match parts {
            1 => 0,
            _ if parts == count => place * width,
            _ => unravel(place, full).iter().zip(own).fold(0, |part, (at, len)| part * len + at % len) * width,
        };
        let (offsets, starts) = (self.tape().arena.list(count, offset), self.tape().arena.list(rows * count, |_| 0));
        for (row, starts) in starts.chunks_exact_mut(count).enumerate() {
            starts.iter_mut().zip(&*offsets).for_each(|(start, offset)| *start = self.starts().of(row) + offset);
        }
        self.viewed(Starts::Listed(starts), shape)
    }

    /// Reads `rows · count` rows as `rows` rows. It undoes [`ungrouped`](Self::ungrouped).
    #[inline]
    pub(crate) fn grouped(self, rows: usize, count: usize) -> Self {
        let rows = if self.is_shared() { 1 } else { rows };
        let flat = [rows * count, self.width()];
        let whole = if self.contiguous(flat).is_some() { self } else { self.stretched(flat) };
        whole.viewed(
            Starts::Even { first: whole.starts().of(0), pitch: count * self.width() },
            [rows, count * self.width()],
        )
    }

    /// `width` numbers from each event, where number i is its number `index(i)`.
    #[inline]
    pub(crate) fn reordered(self, width: usize, index: impl Fn(usize) -> usize) -> Self {
        let (places, starts) =
            (self.tape().arena.list(width, index), self.tape().arena.list(self.rows() * width, |_| 0));
        for (row, starts) in starts.chunks_exact_mut(width.max(1)).enumerate() {
            let first = self.starts().of(row);
            starts.iter_mut().zip(&*places).for_each(|(start, place)| *start = first + place);
        }
        let shape = [self.rows(), width];
        match starts {
            [] => self.tape().column::<f64>(&[], shape),
            _ => self.viewed(Starts::Listed(starts), [starts.len(), 1]).grouped(self.rows(), width),
        }
    }

    /// `width` numbers for each event, which are 0 but for its own numbers at these `places`.
    #[inline]
    pub(crate) fn scattered(self, width: usize, places: &'t [usize]) -> Self {
        let spread = Self::from_events([self], width, |[numbers], out| {
            places.iter().zip(numbers).for_each(|(&place, &number)| out[place] = number);
        });
        self.tape().step((spread.numbers(), spread.shape()), &[self], move |upstream| {
            self.receive_column(self.shape(), upstream.spread(width).reordered(places.len(), |i| places[i]));
        })
    }

    /// The places of each event's numbers, from the least number to the greatest.
    #[inline]
    pub(crate) fn order(self) -> Self {
        let pairs = self.tape().arena.list(self.width(), |_| (0.0, 0));
        Self::from_events([self], self.width(), |[numbers], out| {
            pairs.iter_mut().enumerate().for_each(|(i, pair)| *pair = (numbers[i], i));
            pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            out.iter_mut().zip(&*pairs).for_each(|(place, pair)| *place = pair.1 as f64);
        })
    }

    /// Each event's numbers at its own `places`. A place that does not exist gives the nearest that does.
    #[inline]
    pub(crate) fn gathered(self, places: Self) -> Self {
        let shape @ [rows, width] = [Self::most_rows([&self, &places]), places.width()];
        let place = |number: f64| (number as i64).clamp(0, self.width() as i64 - 1) as usize;
        let (places, starts) = (places.values::<f64>(shape), self.tape().arena.list(rows * width, |_| 0));
        for (row, (starts, places)) in starts.chunks_exact_mut(width).zip(places.chunks_exact(width)).enumerate() {
            starts.iter_mut().zip(places).for_each(|(start, &own)| *start = self.starts().of(row) + place(own));
        }
        self.viewed(Starts::Listed(starts), [starts.len(), 1]).grouped(rows, width)
    }

    /// The same values, whose gradient also flows into `other`, times `factor`.
    ///
    /// It supplies a slope that the steps to a value do not have: that of a root which a search found, or of a weight
    /// that is 0.
    #[inline]
    pub(crate) fn with_slope(self, other: Self, factor: Self) -> Self {
        if !other.is_tracked() {
            return self;
        }
        let shape = [Self::common_rows(&[self, other, factor]), self.width()];
        let full = factor.stretched_with(other.stretched_with(shape));
        self.tape().step((self.values::<f64>(shape), shape), &[other], move |upstream| {
            self.receive_column(shape, upstream);
            let terms = factor.copied::<f64>(full);
            for (term, &weight) in terms.iter_mut().zip(upstream.values::<f64>(full)) {
                *term = if *term == 0.0 { 0.0 } else { weighted(weight, *term) };
            }
            other.receive(full, terms);
        })
    }

    /// These values, with the gradient of `other`, which is the same quantity less exactly computed.
    #[inline]
    pub(crate) fn with_slopes_of(self, other: Self) -> Self {
        self.detached().with_slope(other, self.constant(1.0))
    }
}
