//! A formula's vector loop, as one instruction of a program.

use super::Row;
use crate::column::{Kernel, Tape};
use crate::engine::Arena;
use crate::graph::function::Formula;
use crate::simd::lanes::{LANES, Lanes};
use crate::simd::short::{Addresses, SHORT, ShortCode, ShortLoop};
use crate::simd::{self, Blank, OUTPUTS, Rooms, Running, SlopesCode};
use std::ops::Range;
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// The loop that suits a formula on some numbers.
#[derive(Clone, Copy)]
pub(in crate::graph) struct Choice {
    kernel: &'static Kernel<f64>,
    short: Option<ShortLoop>,
    /// Whether it is laid out for a short loop, which reads a number for each element from every input.
    is_short: bool,
    /// How many numbers are wanted, and how many the loop runs on.
    len: usize,
    padded: usize,
    /// The distance from the values to the first slopes, and from those to the next.
    pub pitch: usize,
}

impl Choice {
    pub fn new(Formula { function, kernel }: Formula, len: usize) -> Self {
        let padded = if len == 1 { 1 } else { len.next_multiple_of(LANES) };
        let (code, careful) = (function.short.filter(|_| len <= SHORT), function.general.careful);
        assert!(code.is_none_or(|own| own.masks == [careful.used, careful.varied]));
        let short = code.and_then(ShortCode::loops).map(|loops| loops[usize::from(len > 1)]);
        let is_short = code.is_some();
        // The layout sets the order of sums, so it must not depend on whether this processor can run the loop.
        let pitch = if is_short && len > 1 { SHORT } else { Rooms::<f64>::pitch(padded) };
        Self { kernel: if is_short { function.general } else { kernel }, short, is_short, len, padded, pitch }
    }

    /// Whether input `k` is to be laid out as one number, if its numbers are all the same.
    pub fn takes_lone(&self, k: usize) -> bool {
        let Kernel { slopes: [slopes, _], values: [values, _], .. } = self.kernel;
        let shared = slopes.map(|own| own.shared).or(values.map(|own| own.shared)).unwrap_or(u16::MAX);
        self.len == 1 || (!self.is_short && shared >> k & 1 == 1)
    }

    /// How many numbers it writes.
    pub fn room(&self) -> usize {
        self.pitch * (1 + self.kernel.careful.varied.count_ones() as usize)
    }
}

/// A formula with the addresses of its inputs. It writes its values, and then its slopes in each input that varies.
pub(in crate::graph) struct Call {
    choice: Choice,
    /// The general loop of slopes, if it has one and the addresses suit that.
    code: Option<SlopesCode<f64>>,
    starts: Addresses,
    lengths: Box<[usize]>,
    /// Masks of the inputs whose numbers are all the same, and of those among them that are laid out as one number.
    uniform: u16,
    lone: u16,
    out: usize,
    size: usize,
}

impl Call {
    pub fn new(choice @ Choice { kernel, padded, .. }: Choice, rows: &[Row], uniform: u16, out: usize) -> Self {
        let lone = rows.iter().rev().fold(0, |mask, row| mask << 1 | u16::from(row.is_lone));
        let lengths: Box<[_]> = rows.iter().map(|row| if row.is_lone { 1 } else { padded }).collect();
        let (length, size) = (|k: usize| lengths.get(k).copied().unwrap_or(0), choice.room());
        let is_full = |k: usize| kernel.careful.used >> k & 1 == 0 || length(k) == padded;
        assert!(rows.iter().zip(&lengths).all(|(row, len)| row.at + len <= out));
        assert!(choice.short.is_none() || (0..OUTPUTS).all(is_full));
        let suits = |code: &SlopesCode<f64>| {
            code.fits(padded, kernel.careful.varied, size) && (0..OUTPUTS).all(|k| code.reads(k, padded) <= length(k))
        };
        let code = kernel.slopes[0].and_then(|own| own.code()).filter(suits);
        let starts = std::array::from_fn(|k| rows.get(k).map_or(0, |row| row.at as u32));
        Self { choice, code, starts, lengths, uniform, lone, out, size }
    }

    /// What it writes. All that it reads comes before that.
    pub fn room(&self) -> Range<usize> {
        self.out..self.out + self.size
    }

    /// # Safety
    /// The memory must reach to the end of the room, which nothing else may use meanwhile.
    #[inline(always)]
    pub unsafe fn run(&self, memory: *mut f64, wants_slopes: bool, running: Running) {
        // SAFETY: `new` checked that the code suits the inputs and the room, and that those end before this starts.
        unsafe {
            let Some(code) = self.code.as_ref().filter(|_| wants_slopes) else {
                return self.finish(memory, wants_slopes, false);
            };
            let inputs = self.starts.map(|start| memory.add(start as usize).cast_const());
            if code.run_unchecked(&inputs, memory.add(self.out), self.choice.padded, running.set()) {
                self.finish(memory, wants_slopes, true);
            }
        }
    }

    /// Runs a loop unless one has run and `is_flagged`, and then redoes what that left unfinished.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    #[inline(never)]
    unsafe fn finish(&self, memory: *mut f64, wants_slopes: bool, is_flagged: bool) {
        // SAFETY: the caller has promised so.
        let (stored, out) =
            unsafe { (from_raw_parts(memory, self.out), from_raw_parts_mut(memory.add(self.out), self.size)) };
        let (Choice { kernel, len, padded, pitch, .. }, mut tiles) = (self.choice, [&[][..]; OUTPUTS]);
        self.lengths.iter().enumerate().for_each(|(k, &len)| tiles[k] = &stored[self.starts[k] as usize..][..len]);
        let tiles = &tiles[..self.lengths.len()];
        let varied = if wants_slopes { kernel.careful.varied } else { 0 };
        let is_flagged = match (&kernel.values[0], &kernel.slopes[0]) {
            _ if is_flagged => true,
            (Some(own), _) if varied == 0 && (len == 1 || self.lone & own.used & !own.shared == 0) => {
                own.run(tiles, Blank::over(&mut out[..padded])).1
            }
            // The inputs were laid out for this loop, so it may serve even if no slope is wanted.
            (_, Some(own)) if pitch == Rooms::<f64>::pitch(padded) => {
                own.run(tiles, Rooms::over(padded, kernel.careful.varied, out)).1
            }
            _ => return self.redo(tiles, out, varied),
        };
        // The excess may be all that was flagged.
        if is_flagged && !simd::all_finite(&out[..len]) {
            self.redo(tiles, out, varied);
        }
    }

    /// Runs the formula on columns, which stretch its inputs and finish the elements that its loop cannot.
    #[inline(never)]
    fn redo(&self, tiles: &[&[f64]], out: &mut [f64], varied: u16) {
        let Choice { kernel, len, pitch, .. } = self.choice;
        Arena::with_little(|arena| {
            let (tape, shape) = (Tape::new(arena, false), [len, 1]);
            let columns = arena.list(tiles.len(), |k| {
                let own = &tiles[k][..if self.uniform >> k & 1 == 1 { 1 } else { len }];
                tape.column(own, [own.len(), 1])
            });
            if varied == 0 {
                return out[..len].copy_from_slice(kernel.apply(columns).values(shape));
            }
            let (values, slopes) = kernel.terms(columns, shape).into_parts();
            let rooms = out.chunks_mut(pitch);
            for (room, own) in rooms.zip([values].into_iter().chain(slopes.map(|own| own.1))) {
                room[..len].copy_from_slice(own);
            }
        });
    }
}

/// A call that has a short loop, with what that needs at hand.
pub(super) struct ShortCall {
    out: u32,
    size: u16,
    is_full: bool,
    starts: Addresses,
    run: ShortLoop,
    call: Box<Call>,
}

impl ShortCall {
    /// It gives the call back if that has no short loop.
    pub fn new(call: Box<Call>) -> Result<Self, Box<Call>> {
        let Choice { short: Some(run), padded, .. } = call.choice else { return Err(call) };
        Ok(Self {
            out: call.out as u32,
            size: call.size as u16,
            is_full: padded == SHORT,
            starts: call.starts,
            run,
            call,
        })
    }

    pub fn is_one(&self) -> bool {
        self.call.choice.len == 1
    }

    /// # Safety
    /// As for [`Call::run`].
    #[inline(always)]
    pub unsafe fn run_one(&self, memory: *mut f64, wants_slopes: bool) {
        // SAFETY: `Call::new` checked that the loop suits the inputs and the room, and that those end before this starts.
        unsafe {
            let room = from_raw_parts_mut(memory.add(self.out as usize), self.size.into());
            if (self.run)(room, memory, &self.starts, false).is_nan() {
                self.call.finish(memory, wants_slopes, true);
            }
        }
    }

    /// # Safety
    /// As for [`Call::run`]. It must not be [one](Self::is_one), and the processor must have the instructions of `V`.
    #[inline(always)]
    pub unsafe fn run_few<V: Lanes>(&self, memory: *mut f64, wants_slopes: bool) {
        // SAFETY: as for `run_one`. The room has a pitch of two vectors.
        unsafe {
            let out = memory.add(self.out as usize);
            (self.run)(from_raw_parts_mut(out, self.size.into()), memory, &self.starts, self.is_full);
            let [first, last] = [0, usize::from(self.is_full)].map(|k| out.cast::<V>().add(k).read_unaligned());
            if first.plus(last).within(V::of([f64::NEG_INFINITY; LANES]), V::of([f64::INFINITY; LANES])) != u8::MAX {
                self.call.finish(memory, wants_slopes, true);
            }
        }
    }
}
