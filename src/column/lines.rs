//! A column's rows as slices, for steps that take one event at a time.

/// Where each row starts.
#[derive(Clone, Copy)]
pub(crate) enum Starts<'t> {
    Even { first: usize, pitch: usize },
    Listed(&'t [usize]),
}

impl Starts<'_> {
    #[inline(always)]
    pub fn of(self, row: usize) -> usize {
        match self {
            Self::Even { first, pitch } => first + row * pitch,
            Self::Listed(starts) => starts[row],
        }
    }
}

/// The rows of a column. A shared column gives its one row for any event.
#[derive(Clone, Copy)]
pub(crate) struct Lines<'t> {
    numbers: &'t [f64],
    starts: Starts<'t>,
    width: usize,
}

impl<'t> Lines<'t> {
    pub(super) fn new(numbers: &'t [f64], starts: Starts<'t>, width: usize) -> Self {
        Self { numbers, starts, width }
    }

    /// Rows of `width` numbers that follow each other.
    #[inline]
    pub fn even(numbers: &'t [f64], width: usize) -> Self {
        Self::new(numbers, Starts::Even { first: 0, pitch: width }, width)
    }

    #[inline]
    pub fn single(row: &'t [f64]) -> Self {
        Self::new(row, Starts::Even { first: 0, pitch: 0 }, row.len())
    }

    /// The same without the first `count` events.
    #[inline]
    pub fn skip(self, count: usize) -> Self {
        let starts = match self.starts {
            Starts::Even { first, pitch } => Starts::Even { first: first + count * pitch, pitch },
            Starts::Listed(starts) => Starts::Listed(&starts[count..]),
        };
        Self { starts, ..self }
    }

    #[inline(always)]
    pub fn width(self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn row(self, event: usize) -> &'t [f64] {
        &self.numbers[self.starts.of(event)..][..self.width]
    }
}

/// The rows of a column's adjoint. Events that share a row of the column add to the same row here.
pub(crate) struct AdjointLines<'a> {
    sums: &'a mut [f64],
    starts: Starts<'a>,
    width: usize,
}

impl<'a> AdjointLines<'a> {
    pub(super) fn new(sums: &'a mut [f64], starts: Starts<'a>, width: usize) -> Self {
        Self { sums, starts, width }
    }

    #[inline(always)]
    pub fn row(&mut self, event: usize) -> &mut [f64] {
        &mut self.sums[self.starts.of(event)..][..self.width]
    }
}
