//! Operations on short rows of numbers whose addresses are known beforehand.
//!
//! Each works on whole vectors, and so has no loop for a remainder. The program leaves room for the excess.

use super::function::Formula;
use crate::column::Tape;
use crate::column::formula::INPUTS;
use crate::engine::Arena;
use crate::math::taped::product;
use crate::simd::{self, Blank, Rooms};
use std::array::from_fn;
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ops::{Add, Mul, Range};

/// The numbers in the widest vector.
pub(super) const LANES: usize = 8;
type Lanes = [f64; LANES];

/// The address of the first of a row of numbers, or of one that stands for them all.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub at: usize,
    pub is_lone: bool,
}

impl Row {
    pub fn lone(at: usize) -> Self {
        Self { at, is_lone: true }
    }

    pub fn each(at: usize) -> Self {
        Self { at, is_lone: false }
    }
}

/// Runs `$body` with `$name` as an iterator over a row's vectors. Each kind of row gets a loop of its own.
macro_rules! with_lanes {
    ($name:ident = $row:expr, $numbers:expr, $count:expr => $body:expr) => {
        if $row.is_lone {
            let $name = (0..$count).map({
                let each = [$numbers[$row.at]; LANES];
                move |_| each
            });
            $body
        } else {
            let $name = vectors($numbers, $row.at, $count).iter().copied();
            $body
        }
    };
}

#[inline(always)]
fn vectors(numbers: &[f64], at: usize, count: usize) -> &[Lanes] {
    &numbers[at..].as_chunks().0[..count]
}

#[inline(always)]
fn each(a: Lanes, b: Lanes, operation: impl Fn(f64, f64) -> f64) -> Lanes {
    // The black box stops the compiler from spreading the vectors of a loop across lanes.
    black_box(());
    from_fn(
        #[inline(always)]
        |k| operation(a[k], b[k]),
    )
}

/// Writes `a · b + c`. Multiplying by 1 and adding −0 change no number, so this is all of arithmetic.
#[inline(always)]
pub(super) fn multiply_add([a, b, c]: &[Row; 3], stored: &[f64], out: &mut [f64]) {
    let (count, out) = (out.len() / LANES, out.as_chunks_mut().0);
    with_lanes!(a = a, stored, count => with_lanes!(b = b, stored, count => with_lanes!(c = c, stored, count => {
        for (out, ((a, b), c)) in out.iter_mut().zip(a.zip(b).zip(c)) {
            *out = each(each(a, b, f64::mul), c, f64::add);
        }
    })));
}

#[inline(always)]
pub(super) fn are_within(numbers: &[f64], [low, high]: [f64; 2]) -> bool {
    let (whole, rest) = numbers.as_chunks::<LANES>();
    let is_inside = |x: f64| (x >= low) & (x <= high);
    whole.iter().all(|own| own.iter().fold(true, |all, &x| all & is_inside(x))) && rest.iter().all(|&x| is_inside(x))
}

/// Adds `len` slopes, each times its weight, to some adjoints.
pub(super) struct Pass {
    pub to: Row,
    pub slopes: Row,
    /// The address of the adjoints of the step's results, or none if each is a term of the total.
    pub weights: Option<usize>,
    pub len: usize,
}

impl Pass {
    #[inline(always)]
    pub fn run(&self, stored: &[f64], adjoints: &mut [f64]) {
        let &Self { to, slopes, weights, len } = self;
        if len == 1 {
            return adjoints[to.at] += weights.map_or(stored[slopes.at], |at| product(stored[slopes.at], adjoints[at]));
        }
        let count = len.div_ceil(LANES);
        with_lanes!(slopes = slopes, stored, count => match weights {
            None => self.add(slopes, adjoints),
            Some(at) => {
                let (earlier, own) = adjoints.split_at_mut(at);
                self.add(slopes.zip(vectors(own, 0, count)).map(#[inline(always)] |(a, &b)| each(a, b, product)), earlier);
            }
        });
    }

    #[inline(always)]
    fn add(&self, mut terms: impl DoubleEndedIterator<Item = Lanes>, adjoints: &mut [f64]) {
        static KEPT: [[u64; LANES]; 2] = [[u64::MAX; LANES], [0; LANES]];
        let (Some(last), kept) = (terms.next_back(), &KEPT.as_flattened()[self.len.wrapping_neg() % LANES..]) else {
            return;
        };
        let mut sums = from_fn(
            #[inline(always)]
            |k| f64::from_bits(last[k].to_bits() & kept[k]),
        );
        if self.to.is_lone {
            for own in terms {
                sums = each(sums, own, f64::add);
            }
            let [a, b, c, d, e, f, g, h] = *black_box(&sums);
            return adjoints[self.to.at] += ((a + e) + (c + g)) + ((b + f) + (d + h));
        }
        let (out, end) = adjoints[self.to.at..].as_chunks_mut().0.split_at_mut((self.len - 1) / LANES);
        for (out, own) in out.iter_mut().zip(terms) {
            *out = each(*out, own, f64::add);
        }
        end[0] = each(end[0], sums, f64::add);
    }
}

/// A formula with the addresses of its inputs. It writes its values at `out`, and then its slopes.
pub(super) struct Call {
    pub formula: Formula,
    pub inputs: Box<[Range<usize>]>,
    /// Masks of the inputs whose numbers are all the same, and of those among them that are laid out as one number.
    pub uniform: u16,
    pub lone: u16,
    pub out: usize,
    pub len: usize,
    /// How many numbers its loop runs on, which is at least `len`.
    pub padded: usize,
}

impl Call {
    /// The distance from its values to its first slopes, and from those to the next.
    #[inline(always)]
    pub fn pitch(&self) -> usize {
        Rooms::<f64>::pitch(self.padded)
    }

    #[inline(always)]
    pub fn run(&self, stored: &[f64], out: &mut [f64], wants_slopes: bool, arena: &Arena) {
        let (kernel, mut room) = (self.formula.kernel, [const { MaybeUninit::uninit() }; INPUTS]);
        let tiles = &*Blank::new(&mut room[..self.inputs.len()]).fill_with(|k| &stored[self.inputs[k].clone()]);
        let varied = if wants_slopes { kernel.careful.varied } else { 0 };
        let is_flagged = match (&kernel.values[0], &kernel.slopes[0]) {
            (Some(own), _) if varied == 0 && (self.len == 1 || self.lone & own.used & !own.shared == 0) => {
                own.run(tiles, Blank::over(&mut out[..self.padded])).1
            }
            (_, Some(own)) if varied != 0 => own.run(tiles, Rooms::over(self.padded, varied, out)).1,
            _ => return self.redo(tiles, out, varied, arena),
        };
        // The excess may be all that was flagged.
        if is_flagged && !simd::all_finite(&out[..self.len]) {
            self.redo(tiles, out, varied, arena);
        }
    }

    /// Runs the formula on columns, which stretch its inputs and finish the elements that its loop cannot.
    #[inline(never)]
    fn redo(&self, tiles: &[&[f64]], out: &mut [f64], varied: u16, arena: &Arena) {
        arena.nested(|arena| {
            let (tape, kernel, shape) = (Tape::new(arena, false), self.formula.kernel, [self.len, 1]);
            let columns = arena.list(tiles.len(), |k| {
                let own = &tiles[k][..if self.uniform >> k & 1 == 1 { 1 } else { self.len }];
                tape.column(own, [own.len(), 1])
            });
            if varied == 0 {
                return out[..self.len].copy_from_slice(kernel.apply(columns).values(shape));
            }
            let (values, slopes) = kernel.terms(columns, shape).into_parts();
            for (room, own) in out.chunks_mut(self.pitch()).zip([values].into_iter().chain(slopes.map(|own| own.1))) {
                room[..self.len].copy_from_slice(own);
            }
        });
    }
}
