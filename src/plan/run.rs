//! Preparing a plan, and the three things that can be done with its tiles' results: writing, summing and checking.

use super::feed::{Feed, Readers, Way};
use super::tables::Wanted;
use super::{Argument, Content, Effort, Plan, Stage, Tile, batch_of};
use crate::column::formula::weigh;
use crate::column::{Column, Tape};
use crate::engine::{
    Adder, Arena, Destination, Operand, Sink, Sums, Target, accumulate, add_totals, filled, for_ranges, reserve,
};
use crate::shape::{Shape, checked_size, size};
use crate::simd::{TILE, all_finite};
use crate::{Error, Float, Result};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The bytes of an array that no longer fits a core's own caches.
const BEYOND_CACHE: usize = 1 << 20;

/// Where the gradient of each slot goes, and then that of each argument. It may be empty, if none is wanted.
pub(crate) type Gradients<'g, 'd, T> = &'g mut [Option<Destination<'d, T>>];

/// The tables that were computed for one call, each with its slot.
type Computed = Vec<(usize, Operand<'static, f64>)>;

/// Where tiles may end.
#[derive(Clone, Copy)]
enum Ends {
    /// At places that the shapes decide. Gradients are summed tile by tile, and must not depend on strides.
    Fixed,
    /// At multiples of the tile length, of which some are passed over where all inputs are read in place.
    Aligned,
    /// Also where a long row of an input does, which saves copying two rows into one tile.
    WithRows,
}

/// A plan whose decisions have been made. Running it allocates nothing that outlives a tile.
struct Prepared<'p, T> {
    plan: &'p Plan<'p, T>,
    /// The slots, the arguments, and any weights.
    feeds: &'p [Feed<'p, T>],
    breadth: usize,
    tile_len: usize,
    long_tile_len: usize,
    ends: Ends,
    is_beyond_cache: bool,
    /// The earliest error of any tile, so that the one reported does not depend on the threads.
    failure: Mutex<Option<Error>>,
    failed_at: AtomicUsize,
}

impl<'p, T: Float> Plan<'p, T> {
    fn prepare(
        &'p self,
        arena: &'p Arena,
        (computed, weights): (&'p Computed, Option<Argument<'p, T>>),
        result_width: usize,
        ends: Ends,
        wanted: &Wanted<'_>,
    ) -> Result<Prepared<'p, T>> {
        let (len, mut breadth) = (size(self.shape), self.effort.breadth.max(result_width));
        let feeds =
            arena.list(self.slots.len() + self.arguments.len() + usize::from(weights.is_some()), |_| Feed::ABSENT);
        for (index, slot) in self.slots.iter().enumerate() {
            // Strides must not change where tiles end, so this goes by the shape that was given.
            if size(&slot.event) > breadth.max(1) && size(&batch_of(self.slots, index, &|_| true)?) > 1 {
                breadth = size(&slot.event);
            }
            match &slot.content {
                Content::Parameter(own) => {
                    feeds[index].open(arena, (&own.operand, &slot.event), len, wanted(index), Way::Gathered)?
                }
                Content::Table(table) => {
                    let values = computed
                        .iter()
                        .find(|(own, _)| *own == index)
                        .map(|(_, values)| values)
                        .or(table.stored.as_deref());
                    // A gradient reaches the parameters through a table's own sum, or else through deriving it on the tile.
                    if let Some(values) = values.filter(|_| wanted(index) || !self.is_tracked(index, wanted)) {
                        feeds[index].open(arena, (values, &slot.event), len, wanted(index), Way::GatheredTable)?;
                    }
                }
            }
        }
        for (index, Argument { operand, event }) in
            (self.slots.len()..).zip(self.arguments.iter().copied().chain(weights))
        {
            feeds[index].open(arena, (operand, event), len, wanted(index), Way::Gathered)?;
            breadth = breadth.max(size(event));
        }
        let effort = Effort { breadth, ..self.effort };
        let is_beyond_cache = len >= BEYOND_CACHE / size_of::<T>();
        let tile_len = effort.tile_len();
        // A gradient's many intermediate results must stay in the cache. Its terms for the normaliser and for the rest may
        // also cancel, with a rounding error that grows with the tile, and that only a long job averages out.
        let most_tiles = match ends {
            Ends::Fixed if is_beyond_cache => 4,
            Ends::Fixed => 1,
            Ends::Aligned | Ends::WithRows => 32,
        };
        let long_tile_len = if len > tile_len { tile_len * effort.tiles_at_once(most_tiles) } else { tile_len };
        let ends = if long_tile_len > tile_len { ends } else { Ends::Fixed };
        if breadth > 1 << 18 {
            // An arena cannot report that memory has run out, so find that out here.
            reserve::<f64>(breadth.saturating_mul(8))?;
        }
        Ok(Prepared {
            plan: self,
            feeds,
            breadth,
            tile_len,
            long_tile_len,
            ends,
            is_beyond_cache,
            failure: Mutex::new(None),
            failed_at: AtomicUsize::new(usize::MAX),
        })
    }

    /// The shared tables that the stage looks for.
    fn compute_tables(&self, wanted: &Wanted<'_>, must_try: bool, stage: &Stage<'_>) -> Result<Computed> {
        let is_candidate = |&index: &usize| {
            self.slots[index]
                .as_table()
                .is_some_and(|table| table.stored.is_none() && self.is_worth_computing(index, table, wanted))
        };
        let widest = self.slots.iter().map(|slot| size(&slot.event)).fold(1, usize::max);
        let has_candidate = self.is_large(widest) && (0..self.slots.len()).any(|index| is_candidate(&index));
        if !must_try && !has_candidate {
            return Ok(Vec::new());
        }
        let missed = self.rehearse(stage)?;
        let used = (0..self.slots.len()).filter(is_candidate).filter(|index| missed >> (index % 128) & 1 == 1);
        used.map(|index| Ok((index, self.tabulate(index)?))).collect()
    }

    /// Tries the stage on the first events, and gives a bit for each absent table that it looked for.
    pub fn rehearse(&self, stage: &Stage<'_>) -> Result<u128> {
        let (none, mut missed) = (Vec::new(), Ok(0));
        Arena::with(|arena| {
            let prepared = self.prepare(arena, (&none, None), 1, Ends::WithRows, &|_| false)?;
            let events = 0..size(self.shape).min(prepared.tile_len).min(2);
            prepared.for_tiles(arena, events, false, &mut |arena, readers, events| {
                let tile = prepared.tile(Tape::new(arena, T::SINGLE), readers, events);
                missed = stage(tile).map(|_| tile.tape.missed_tables.get());
            });
            missed
        })
    }

    /// Fills `target` with the stage's results, which have the shape `event` for each event.
    pub fn fill<U: Float>(&self, event: &[usize], target: &mut Target<'_, U>, stage: &Stage<'_>) -> Result<()> {
        let (shape, width) = (Shape::joined(&[self.shape, event]), checked_size(event)?);
        if target.check(&shape)? == 0 {
            return target.fill(&shape, 1, 1, &|_, _| {});
        }
        let computed = self.compute_tables(&|_| false, self.effort.may_fail && target.is_given(), stage)?;
        Arena::with_little(|arena| {
            let mut prepared = self.prepare(arena, (&computed, None), width, Ends::WithRows, &|_| false)?;
            target.fill(&shape, self.effort.cost.div_ceil(width), prepared.tile_len * width, &|range, writer| {
                prepared.task(range.start / width..range.end / width, &mut |arena, readers, events| {
                    if events.len() * width > writer.capacity() {
                        let all =
                            prepared.results::<U>(Tape::new(arena, T::SINGLE), readers, events.clone(), width, stage);
                        return all.chunks(TILE).for_each(|chunk| writer.write(chunk.len(), |out| out.copy(chunk)));
                    }
                    writer.write(events.len() * width, |out| {
                        out.lend(&mut (arena, readers), |room, (arena, readers)| {
                            let tape = Tape::new(arena, T::SINGLE);
                            tape.offer(room);
                            prepared.results(tape, readers, events.clone(), width, stage)
                        })
                    });
                });
            })?;
            prepared.outcome()
        })
    }

    /// The position of the first event for which the stage gives a number other than 0, and that number.
    pub fn find(&self, stage: &Stage<'_>) -> Result<Option<(usize, f64)>> {
        let (len, none, found) = (checked_size(self.shape)?, Vec::new(), Mutex::new(None::<(usize, f64)>));
        Arena::with_little(|arena| {
            let mut prepared = self.prepare(arena, (&none, None), 1, Ends::WithRows, &|_| false)?;
            for_ranges(len, self.effort.cost, prepared.tile_len, &|range| {
                prepared.task(range, &mut |arena, readers, events| {
                    let tile = prepared.tile(Tape::new(arena, T::SINGLE), readers, events);
                    if let Some(marks) = prepared.run(tile, stage).filter(|marks| marks.any(|mark| mark != 0.0)) {
                        let (all, mut found) = (marks.numbers(), found.lock().unwrap_or_else(PoisonError::into_inner));
                        let at = all.iter().position(|&mark| mark != 0.0).unwrap_or(0);
                        let own = (tile.first + at / marks.width(), all[at]);
                        *found = Some(found.filter(|earlier| earlier.0 < own.0).unwrap_or(own));
                    }
                });
            });
            prepared.outcome()
        })?;
        Ok(found.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Adds `weights` times the stage's results into `total`, and the gradients of their sum into `gradients`.
    ///
    /// A weight of 0 contributes exactly 0. A result that equals `flat`, as the log-density of an impossible value does,
    /// has no gradient.
    pub fn sum(
        &self,
        weights: Option<Argument<'_, T>>,
        total: Option<Sink<'_, T>>,
        gradients: Gradients<'_, '_, T>,
        flat: Option<f64>,
        stage: &Stage<'_>,
    ) -> Result<()> {
        let len = checked_size(self.shape)?;
        if len == 0 {
            return Ok(());
        }
        // An empty array takes no terms.
        gradients.iter_mut().for_each(|own| _ = own.take_if(|own| size(own.shape()) == 0));
        let wanted = |index: usize| gradients.get(index).is_some_and(Option::is_some);
        let computed = self.compute_tables(&wanted, false, stage)?;
        let mut adjoints = Vec::new();
        for (index, table) in self.slots.iter().enumerate().filter_map(|(index, slot)| Some((index, slot.as_table()?)))
        {
            let values =
                computed.iter().find(|(own, _)| *own == index).map(|(_, values)| values).or(table.stored.as_deref());
            if let Some(values) = values
                && !wanted(index)
                && self.is_tracked(index, &wanted)
                && self.is_worth_computing(index, table, &wanted)
            {
                adjoints.push((index, values.shape(), filled(values.shape(), T::zero())?));
            }
        }
        Arena::with_little(|arena| {
            let inputs = self.slots.len() + self.arguments.len();
            let is_summed = arena.list(inputs + 1, |index| gradients.get(index).is_some_and(Option::is_some));
            adjoints.iter().for_each(|(index, ..)| is_summed[*index] = true);
            let ends = if is_summed.contains(&true) { Ends::Fixed } else { Ends::Aligned };
            let mut prepared = self.prepare(arena, (&computed, weights), 1, ends, &|index| is_summed[index])?;
            // A sum has the number of its slot or argument, and the total comes after those.
            let sums = arena.defaults::<Option<Sums<'_, T>>>(inputs + 1);
            for (index, gradient) in gradients.iter_mut().enumerate() {
                if let Some(gradient) = gradient {
                    sums[index] = Some(Sums::new(gradient.reborrow(), self.shape, prepared.feeds[index].terms()));
                }
            }
            for (index, shape, numbers) in &mut adjoints {
                let into = Destination::Sink(Sink::over(numbers, shape));
                sums[*index] = Some(Sums::new(into, self.shape, prepared.feeds[*index].terms()));
            }
            let summing = Summing { total: total.is_some().then_some(inputs), is_weighted: weights.is_some(), flat };
            if let Some(total) = total {
                sums[inputs] = Some(Sums::new(Destination::Sink(total), self.shape, Some(&[])));
            }
            accumulate(len, self.effort.cost, sums, &|range, adder| prepared.sum_part(range, summing, adder, stage))?;
            prepared.outcome()
        })?;
        // A table may be derived from earlier ones, so the last goes first.
        while let Some((index, _, adjoint)) = adjoints.pop() {
            self.pull_table(index, adjoint, gradients, &mut adjoints)?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Summing {
    /// The number of the sum that the results go to.
    total: Option<usize>,
    is_weighted: bool,
    flat: Option<f64>,
}

type TileBody<'b, T> = dyn FnMut(&Arena, &mut Readers<'_, T>, Range<usize>) + 'b;

impl<T: Float> Prepared<'_, T> {
    /// Runs `job` with an arena for `len` events. A reader's buffer is large, however few they are.
    fn with_arena(&self, len: usize, job: impl FnOnce(&Arena)) {
        let has_readers = self.feeds.iter().any(|feed| matches!(feed.way, Way::Gathered(_) | Way::GatheredTable(_)));
        let is_short = len.saturating_mul(self.breadth) <= TILE / 4;
        if is_short && !has_readers { Arena::for_short_tile(job) } else { Arena::with(job) }
    }

    /// Calls `body` for tiles that cover `range`, on an arena of this thread's own.
    fn task(&self, range: Range<usize>, body: &mut TileBody<'_, T>) {
        self.with_arena(range.len(), |arena| self.for_tiles(arena, range, true, body));
    }

    fn for_tiles(&self, arena: &Arena, range: Range<usize>, may_share: bool, body: &mut TileBody<'_, T>) {
        if range.is_empty() {
            return;
        }
        let mut readers = Readers::new(self.feeds, self.plan.shape, may_share);
        readers.start(arena, range.end);
        let mut start = range.start;
        while start < range.end {
            let events = start..range.end.min(start + self.tile_len_at(start, &mut readers));
            arena.nested(|arena| body(arena, &mut readers, events.clone()));
            start = events.end;
        }
    }

    /// How many events the tile at `start` has, if the job goes on that long.
    #[inline]
    fn tile_len_at(&self, start: usize, readers: &mut Readers<'_, T>) -> usize {
        let passed = start.wrapping_add(self.plan.phase) % self.tile_len;
        let (usual, mut in_place) = (self.tile_len - passed, || readers.reach(start).min(self.long_tile_len - passed));
        match self.ends {
            Ends::Fixed => self.long_tile_len - passed,
            Ends::Aligned => usual + in_place().saturating_sub(usual) / self.tile_len * self.tile_len,
            Ends::WithRows => Some(in_place()).filter(|&len| len >= self.tile_len / 2).unwrap_or(usual),
        }
    }

    #[inline]
    fn tile<'t>(&self, tape: &'t Tape<'t>, readers: &'t mut Readers<'_, T>, events: Range<usize>) -> Tile<'t> {
        let (slots, arguments) = readers.columns(tape, &events).split_at(self.plan.slots.len());
        Tile { tape, slots, arguments, first: events.start, rows: events.len() }
    }

    /// The stage's result, unless it or an earlier tile has failed.
    #[inline]
    fn run<'t>(&self, tile: Tile<'t>, stage: &Stage<'_>) -> Option<Column<'t>> {
        if tile.first > self.failed_at.load(Relaxed) {
            return None;
        }
        let note = |error| {
            let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
            if tile.first < self.failed_at.fetch_min(tile.first, Relaxed) {
                *failure = Some(error);
            }
        };
        stage(tile).map_err(note).ok()
    }

    #[inline]
    fn results<'t, U: Float>(
        &self,
        tape: &'t Tape<'t>,
        readers: &'t mut Readers<'_, T>,
        events: Range<usize>,
        width: usize,
        stage: &Stage<'_>,
    ) -> &'t [U] {
        let tile = self.tile(tape, readers, events);
        self.run(tile, stage).unwrap_or_else(|| tape.constant(f64::NAN)).values([tile.rows, width])
    }

    fn outcome(&mut self) -> Result<()> {
        self.failure.get_mut().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    fn sum_part(&self, range: Range<usize>, summing: Summing, adder: &mut Adder<'_, '_, T>, stage: &Stage<'_>) {
        let tracked = || self.feeds.iter().enumerate().filter(|(_, feed)| feed.is_tracked);
        let residents = || tracked().filter_map(|(index, feed)| Some((index, feed.resident_len()?)));
        self.with_arena(range.len(), |arena| {
            // An input that many events share keeps its adjoint from one tile to the next.
            let kept = arena.list(residents().map(|(_, len)| len).sum(), |_| 0.0);
            self.for_tiles(arena, range, true, &mut |arena, readers, events| {
                let tape = Tape::new(arena, T::SINGLE);
                if self.is_beyond_cache {
                    tape.ahead.set(adder.ahead(events.start));
                }
                let (tile, mut rest) = (self.tile(tape, readers, events), &mut *kept);
                let input = |index: usize| {
                    tile.slots.get(index).copied().unwrap_or_else(|| tile.arguments[index - tile.slots.len()])
                };
                for (index, len) in residents() {
                    input(index).add_adjoint_to(rest.split_off_mut(..len).expect("the lengths were summed"));
                }
                let results = self.run(tile, stage).unwrap_or_else(|| tape.constant(f64::NAN));
                let weights = tile.arguments.last().copied().filter(|_| summing.is_weighted);
                let shape =
                    [tile.rows, weights.map_or(results.width(), |weights| Column::common_shape([results, weights])[1])];
                if let Some(number) = summing.total {
                    // A long tile adds its terms in the groups that short ones would.
                    let (mut first, mut terms) = (tile.first, weighted_terms(results, weights, shape));
                    while !terms.is_empty() {
                        let len = terms.len().min(self.tile_len - first.wrapping_add(self.plan.phase) % self.tile_len);
                        adder.add(number, first, &terms[..len]);
                        (first, terms) = (first + len, &terms[len..]);
                    }
                }
                if results.is_tracked() {
                    seed::<T>(results, weights, shape, summing.flat);
                    tape.sweep();
                }
                for (index, feed) in tracked().filter(|(_, feed)| feed.resident_len().is_none()) {
                    let adjoint = input(index).take_adjoint().unwrap_or_else(|| tape.constant(0.0));
                    adder.add(index, tile.first, adjoint.values([tile.rows, feed.width]));
                }
            });
            let mut rest = &*kept;
            for (index, len) in residents() {
                adder.add_whole(index, rest.split_off(..len).expect("the lengths were summed"));
            }
        });
    }
}

/// Each event's term of the total.
fn weighted_terms<'t, T: Float>(
    results: Column<'t>,
    weights: Option<Column<'t>>,
    shape @ [rows, width]: [usize; 2],
) -> &'t [T] {
    let terms = weights.map_or_else(
        || results.values(shape),
        |weights| {
            let terms = results.copied(shape);
            weigh(terms, weights.values(shape));
            &*terms
        },
    );
    if width == 1 {
        return terms;
    }
    let totals = results.tape().arena.blank(rows).splat(T::zero()).into_slice();
    if width > 0 {
        add_totals(totals, terms, width);
    }
    totals
}

/// Gives the results their adjoint, which is their weights.
pub(crate) fn seed<'t, T: Float>(
    results: Column<'t>,
    weights: Option<Column<'t>>,
    shape: [usize; 2],
    flat: Option<f64>,
) {
    let weights = weights.unwrap_or_else(|| results.constant(1.0));
    let Some(flat) = flat.filter(|_| !all_finite(results.values::<T>(results.shape()))) else {
        return results.receive_column(shape, weights);
    };
    let seeds = weights.copied::<T>(shape);
    for (seed, result) in seeds.iter_mut().zip(results.values::<T>(shape)).filter(|(seed, _)| !seed.is_zero()) {
        if result.widen() == flat {
            *seed = T::zero();
        } else if result.is_nan() {
            *seed = T::nan();
        }
    }
    results.receive(shape, seeds);
}
