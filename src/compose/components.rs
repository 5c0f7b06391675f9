//! A mixture's components: the last batch axis of one distribution, or a list of several.

use crate::column::Column;
use crate::distribution::sampler;
use crate::law::{Groups, Law, Noise, Parts, Sampler, SharedLaw, Work};
use crate::plan::Effort;
use crate::{Float, Result};

/// About how many numbers are drawn in the time that it takes to start drawing.
const START: usize = 64;

/// Gives numbers for each row from a law, its slots, and some arguments.
pub(super) type Method<'m, 't, T> =
    dyn Fn(&(dyn Law<T> + 'static), &[Column<'t>], &[Column<'t>]) -> Result<Column<'t>> + 'm;

/// Each method gets all the mixture's slots.
pub(super) enum Components<T> {
    /// One law, whose slots start at `first` and have an axis for the components in their events.
    Batched {
        law: SharedLaw<T>,
        first: usize,
        groups: Groups,
    },
    Listed(Parts<T>),
}

impl<T: Float> Components<T> {
    pub fn count(&self) -> usize {
        match self {
            Self::Batched { groups, .. } => groups.count(),
            Self::Listed(parts) => parts.0.len(),
        }
    }

    /// The laws, without the repeats of a batch.
    pub fn laws(&self) -> smallvec::SmallVec<[&SharedLaw<T>; 4]> {
        match self {
            Self::Batched { law, .. } => smallvec::smallvec![law],
            Self::Listed(parts) => parts.0.iter().map(|(law, _)| law).collect(),
        }
    }

    /// The effort of asking them all.
    pub fn effort(&self, work: Work) -> Effort {
        match self {
            Self::Batched { law, groups, .. } => law.effort(work).times(groups.count()),
            Self::Listed(parts) => {
                Effort { breadth: parts.effort(work).breadth.saturating_mul(parts.0.len()), ..parts.effort(work) }
            }
        }
    }

    /// A batch's slots, of which `part` picks one component's numbers wherever the components differ.
    fn of_batch<'t>(
        groups: &Groups,
        slots: &[Column<'t>],
        part: impl Fn(Column<'t>, usize) -> Column<'t>,
    ) -> &'t [Column<'t>] {
        let own = |i: usize| {
            if slots[i].rows() == 0 || groups.own[i][0] == 1 {
                slots[i]
            } else {
                part(slots[i], slots[i].width() / groups.count())
            }
        };
        slots[0].tape().arena.list(groups.own.len(), own)
    }

    /// One component's law and slots.
    pub fn one<'t>(&self, slots: &[Column<'t>], number: usize) -> (&SharedLaw<T>, &'t [Column<'t>]) {
        match self {
            Self::Batched { law, first, groups } => (
                law,
                Self::of_batch(groups, &slots[*first..], |all, width| all.slice(number * width..(number + 1) * width)),
            ),
            Self::Listed(parts) => (&parts.0[number].0, slots[0].tape().joined(&[&slots[parts.0[number].1.clone()]])),
        }
    }

    /// `width` numbers from each component, in columns that follow each other.
    ///
    /// A few components take turns on the whole tile, so that shared parameters stay shared. Many become rows themselves.
    pub fn each<'t>(
        &self,
        slots: &[Column<'t>],
        arguments: &[Column<'t>],
        width: usize,
        method: &Method<'_, 't, T>,
    ) -> Result<&'t [Column<'t>]> {
        let (arena, rows) = (slots[0].tape().arena, Column::most_rows(slots.iter().chain(arguments)));
        let numbers = rows * arguments.iter().map(|own| own.width().pow(2)).fold(1, usize::max);
        if let Self::Batched { law, first, groups } = self
            && numbers < START
        {
            let repeated = arena.list(arguments.len(), |i| arguments[i].ungrouped(rows, &[1], &groups.full));
            let all = method(&**law, groups.members(&slots[*first..][..groups.own.len()], rows), repeated)?;
            return Ok(arena.list(1, |_| all.spread(width).grouped(rows, groups.count())));
        }
        let results = arena.list(self.count(), |_| slots[0]);
        for (number, result) in results.iter_mut().enumerate() {
            let (law, own) = self.one(slots, number);
            *result = method(&**law, own, arguments)?.spread(width);
        }
        Ok(results)
    }

    /// Row i is what component `choices[i]` draws from row i of the noise, whichever way it is computed. No slot may be
    /// tracked.
    pub fn draw<'t>(
        &self,
        slots: &[Column<'t>],
        choices: Column<'t>,
        width: usize,
        noise: Noise<'t>,
    ) -> Result<Column<'t>> {
        let (rows, tape, choices) = (noise.rows, noise.tape, choices.values::<f64>([noise.rows, 1]));
        if let Self::Batched { law, first, groups } = self {
            return law.draw(
                Self::of_batch(groups, &slots[*first..], |all, width| {
                    all.windows([rows, width], |row| choices[row] as usize * width)
                }),
                noise,
            );
        }
        let (draws, counts) = (slots[0].scratch(rows * width), tape.arena.list(self.count(), |_| 0));
        choices.iter().for_each(|&choice| counts[choice as usize] += 1);
        for (row, (out, &choice)) in draws
            .chunks_exact_mut(width.max(1))
            .zip(choices)
            .enumerate()
            .filter(|(_, (_, choice))| counts[**choice as usize] * START < rows)
        {
            let (law, own) = self.one(slots, choice as usize);
            out.copy_from_slice(
                law.draw(Column::pick_each(tape, own, tape.arena.put([row])), noise.row(row))?.values([1, width]),
            );
        }
        // A common component draws every row, and keeps its own.
        for number in (0..self.count()).filter(|&number| counts[number] * START >= rows) {
            let (law, own) = self.one(slots, number);
            let all = law.draw(own, noise)?.values::<f64>([rows, width]).chunks_exact(width.max(1));
            for ((out, drawn), _) in draws
                .chunks_exact_mut(width.max(1))
                .zip(all)
                .zip(choices)
                .filter(|(_, choice)| **choice == number as f64)
            {
                out.copy_from_slice(drawn);
            }
        }
        Ok(tape.column(draws, [rows, width]))
    }

    pub fn samplers(&self, slots: &[Column<'_>]) -> Result<Vec<Sampler>> {
        (0..self.count()).map(|number| self.one(slots, number)).map(|(law, own)| sampler(law, own)).collect()
    }
}
