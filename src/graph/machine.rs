//! The instructions that a model's short steps become, and the loop that runs them.
//!
//! Values and adjoints lie in one memory, so the way back is made of the same instructions as the way forward. Nearly all
//! compute `a · b + c`, which is all of arithmetic, since multiplying by 1 and adding −0 change no number.
//!
//! - Those on single numbers keep their latest result in a register, because a recursion's time is the wait for each in turn.
//! - Those on rows work on whole vectors, and have no loop for a remainder. The program leaves room for the excess.
//!
//! A bounds check would cost as much as an instruction does. So [`Code`] notes what each one reaches, and checks that once.

use super::call::{Call, ShortCall};
use crate::engine::Ledger;
use crate::math::taped::product;
use crate::simd::lanes::{Avx2, Avx512, LANES, Lanes};
use crate::simd::{Running, dispatch_knowing};
use std::array::from_fn;
use std::hint::black_box;
use std::ops::Range;

/// The address of the first of a row of numbers, or of one that stands for them all.
#[derive(Clone, Copy, PartialEq)]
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

/// The products of `len` numbers of two rows.
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub factors: [Row; 2],
    pub len: usize,
}

/// Some rows of one length. Bit k of `lone` is set if row k is one number.
#[derive(Clone, Copy)]
struct Rows<const N: usize> {
    at: [u32; N],
    len: u16,
    lone: u8,
}

/// `a · b + c` for the numbers at these addresses. Its flags are branches, which cost far less than a jump through a table.
#[derive(Clone, Copy, Default)]
struct Scalar {
    out: u32,
    a: u32,
    b: u32,
    c: u32,
    /// Whether the register stands for `a`, and whether it stands for `c`.
    scales: bool,
    accumulates: bool,
    /// Whether the result is instead the register, or NaN if that is negative.
    refuses_negative: bool,
}

#[repr(u8)]
enum Instruction {
    /// Some of the code's scalars.
    Scalars(Range<usize>),
    /// The number at `start`, plus all those of the products.
    Sum {
        out: u32,
        start: u32,
        products: Vec<Rows<2>>,
    },
    /// The same for products of single numbers, which are at these addresses.
    Dot {
        out: u32,
        start: u32,
        pairs: Vec<[u32; 2]>,
    },
    /// Adds the sum of each row to the number at its address.
    Totals(Vec<(u32, Rows<1>)>),
    /// `a · b + c` for rows.
    MultiplyAdd {
        out: u32,
        rows: Rows<3>,
    },
    /// Copies the numbers at the addresses.
    Gather {
        out: u32,
        lists: Vec<[u32; LANES]>,
    },
    /// For each pair, adds the number at the second address to that at the first.
    Scatter(Vec<[u32; 2]>),
    /// Stops the code unless the numbers lie between the two at `ends`.
    Within {
        ends: u32,
        row: Rows<1>,
    },
    /// A formula of one number, of a vector or two, and of any more.
    One(ShortCall),
    Few(ShortCall),
    Many(Box<Call>),
}

/// Instructions that run one after another.
pub(super) struct Code {
    instructions: Vec<Instruction>,
    /// They lie together, so that a long recursion reads them as one stream.
    scalars: Vec<Scalar>,
    /// From the first address that is written to the last that is read or written.
    written: Range<usize>,
}

impl Default for Code {
    fn default() -> Self {
        Self { instructions: Vec::new(), scalars: Vec::new(), written: Range { start: usize::MAX, end: 0 } }
    }
}

impl Code {
    pub fn is_empty(&self) -> bool {
        self.instructions.is_empty()
    }

    /// Notes that some numbers are read. An address that does not fit is cut short, but such a program gets no memory.
    fn read(&mut self, at: usize, len: usize) -> u32 {
        self.written.end = self.written.end.max(at + len);
        at as u32
    }

    fn write(&mut self, at: usize, len: usize) -> u32 {
        self.written.start = self.written.start.min(at);
        self.read(at, len)
    }

    fn rows<const N: usize>(&mut self, rows: [Row; N], len: usize) -> Rows<N> {
        let at = rows.map(|row| self.read(row.at, if row.is_lone { 1 } else { len.next_multiple_of(LANES) }));
        let len =
            u16::try_from(len).ok().filter(|&len| len > 0).expect("a row is neither empty nor longer than a tile");
        Rows { at, len, lone: rows.iter().rev().fold(0, |mask, row| mask << 1 | u8::from(row.is_lone)) }
    }

    /// `a · b + c` for the numbers at these addresses.
    pub fn scalar(&mut self, result: usize, operands: [usize; 3]) {
        let (out, [a, b, c]) = (self.write(result, 1), operands.map(|at| self.read(at, 1)));
        let own = Scalar { out, a, b, c, ..Scalar::default() };
        self.push_scalar(match operands.iter().position(|&at| self.holds(at)) {
            Some(0) => Scalar { scales: true, ..own },
            Some(1) => Scalar { scales: true, b: a, ..own },
            Some(_) => Scalar { accumulates: true, ..own },
            None => own,
        });
    }

    fn push_scalar(&mut self, scalar: Scalar) {
        match self.instructions.last_mut() {
            Some(Instruction::Scalars(own)) => own.end += 1,
            _ => self.instructions.push(Instruction::Scalars(self.scalars.len()..self.scalars.len() + 1)),
        }
        self.scalars.push(scalar);
    }

    /// Whether the register holds the number at an address.
    pub fn holds(&self, at: usize) -> bool {
        matches!(self.instructions.last(), Some(Instruction::Scalars(own)) if self.scalars[own.end - 1].out as usize == at)
    }

    /// The number in the register, or NaN if that is negative.
    pub fn unless_negative(&mut self, result: usize) {
        let out = self.write(result, 1);
        self.push_scalar(Scalar { out, refuses_negative: true, scales: true, ..Scalar::default() });
    }

    /// The number at `start`, plus every number of the `products`, of which there must be some.
    pub fn sum(&mut self, result: usize, start: usize, products: &[Product]) {
        let rows: Vec<_> =
            products.iter().filter(|own| own.len > 1).map(|own| self.rows(own.factors, own.len)).collect();
        let singles: Vec<_> =
            products.iter().filter(|own| own.len == 1).map(|own| own.factors.map(|row| row.at)).collect();
        if singles.len() >= LANES {
            let pairs = singles.iter().map(|pair| pair.map(|at| self.read(at, 1))).collect();
            let dot = Instruction::Dot { out: self.write(result, 1), start: self.read(start, 1), pairs };
            self.instructions.push(dot);
        } else {
            for (k, &[a, b]) in singles.iter().enumerate() {
                self.scalar(result, [a, b, if k == 0 { start } else { result }]);
            }
        }
        if !rows.is_empty() {
            let (out, start) = (self.write(result, 1), self.read(if singles.is_empty() { start } else { result }, 1));
            self.instructions.push(Instruction::Sum { out, start, products: rows });
        }
    }

    /// Adds `len` numbers of a row to the one at an address.
    pub fn add_total(&mut self, to: usize, row: Row, len: usize) {
        let total = (self.write(to, 1), self.rows([row], len));
        match self.instructions.last_mut() {
            Some(Instruction::Totals(list)) => list.push(total),
            _ => self.instructions.push(Instruction::Totals(vec![total])),
        }
    }

    /// `a · b + c` for `len` numbers. It writes whole vectors, whose excess is that of `c` on the way back.
    pub fn multiply_add(&mut self, out: usize, operands: [Row; 3], len: usize) {
        let (out, rows) = (self.write(out, len.next_multiple_of(LANES)), self.rows(operands, len));
        self.instructions.push(Instruction::MultiplyAdd { out, rows });
    }

    /// Copies the numbers at some addresses to whole vectors.
    pub fn gather(&mut self, out: usize, addresses: &[usize]) {
        let lists = addresses.chunks(LANES).map(|own| from_fn(|k| self.read(own[k.min(own.len() - 1)], 1))).collect();
        let out = self.write(out, addresses.len().next_multiple_of(LANES));
        self.instructions.push(Instruction::Gather { out, lists });
    }

    /// Adds the number at the second address of each pair to that at the first.
    pub fn scatter(&mut self, pairs: &[[usize; 2]]) {
        let pairs = pairs.iter().map(|&[to, from]| [self.write(to, 1), self.read(from, 1)]).collect();
        self.instructions.push(Instruction::Scatter(pairs));
    }

    /// Stops the code unless `len` numbers lie between the two at `ends`.
    pub fn require_within(&mut self, row: Row, len: usize, ends: usize) {
        let (ends, row) = (self.read(ends, 2), self.rows([row], len));
        self.instructions.push(Instruction::Within { ends, row });
    }

    pub fn call(&mut self, call: Call) {
        self.write(call.room().start, call.room().len());
        self.instructions.push(match ShortCall::new(call.into()) {
            Ok(short) if short.is_one() => Instruction::One(short),
            Ok(short) => Instruction::Few(short),
            Err(call) => Instruction::Many(call),
        });
    }

    #[inline(always)]
    fn open(&self, memory: &mut Ledger<'_>) -> Memory {
        Memory(memory.open(self.written.clone()))
    }
}

/// Runs a code of the way forward, then one of the way back, and says whether they reached their ends. On the way back zero
/// times anything is zero, so that a result that goes unused cannot spread NaN.
#[inline(always)]
pub(super) fn run([forward, back]: [Option<&Code>; 2], ledger: &mut Ledger<'_>, wants_slopes: bool) -> bool {
    /// # Safety
    /// As for [`Code::execute`].
    #[inline(always)]
    unsafe fn both<V: Lanes>(
        [forward, back]: [Option<&Code>; 2],
        ledger: &mut Ledger<'_>,
        wants_slopes: bool,
        running: Running,
    ) -> bool {
        // SAFETY: the ledger checks that what the instructions read exists, and that what they write is not lent.
        unsafe {
            if let Some(code) = forward
                && !code.execute::<V, false>(code.open(ledger), wants_slopes, running)
            {
                return false;
            }
            let Some(code) = back else { return true };
            code.execute::<V, true>(code.open(ledger), wants_slopes, running)
        }
    }
    dispatch_knowing(
        ledger,
        #[inline(always)]
        // SAFETY: `running` is proof of the instruction set.
        move |ledger, running| unsafe {
            if running.is_avx512() {
                both::<Avx512>([forward, back], ledger, wants_slopes, running)
            } else if running.is_avx2() {
                both::<Avx2>([forward, back], ledger, wants_slopes, running)
            } else {
                both::<[f64; LANES]>([forward, back], ledger, wants_slopes, running)
            }
        },
    )
}

#[derive(Clone, Copy)]
struct Memory(*mut f64);

impl Memory {
    /// # Safety
    /// The numbers must exist.
    #[inline(always)]
    unsafe fn get<A>(self, at: u32, skipped: usize) -> A {
        // SAFETY: the caller has promised so, and `A` is one or several of them.
        unsafe { self.0.add(at as usize).add(skipped).cast::<A>().read_unaligned() }
    }

    /// # Safety
    /// The numbers must exist, and not be lent.
    #[inline(always)]
    unsafe fn set<A>(self, at: u32, skipped: usize, numbers: A) {
        // SAFETY: as for `get`.
        unsafe { self.0.add(at as usize).add(skipped).cast::<A>().write_unaligned(numbers) }
    }
}

/// Runs `$body` with `$i` as the start of each vector of the `$rows`, and each `$name` as that vector of one of them. Each
/// way for rows to be lone gets a loop of its own.
macro_rules! for_vectors {
    ($memory:ident, $rows:ident, [$name:ident = $k:literal $(, $others:ident = $places:literal)*], $($known:ident = $vector:expr,)* |$i:ident, $is_last:ident| $body:expr) => {
        if $rows.lone >> $k & 1 == 1 {
            let each = V::of([$memory.get($rows.at[$k], 0); LANES]);
            for_vectors!($memory, $rows, [$($others = $places),*], $($known = $vector,)* $name = each, |$i, $is_last| $body)
        } else {
            for_vectors!($memory, $rows, [$($others = $places),*], $($known = $vector,)* $name = $memory.get::<V>($rows.at[$k], $i), |$i, $is_last| $body)
        }
    };
    ($memory:ident, $rows:ident, [], $($known:ident = $vector:expr,)* |$i:ident, $is_last:ident| $body:expr) => {{
        let mut $i = 0;
        while $i + LANES < usize::from($rows.len) {
            // The black box stops the compiler from unrolling the loop, which would slow the start of a short one.
            black_box(());
            let ($($known,)* $is_last) = ($($vector,)* false);
            $body;
            $i += LANES;
        }
        let ($($known,)* $is_last) = ($($vector,)* true);
        $body;
    }};
}

impl Code {
    /// # Safety
    /// The memory must reach as far as the code does, and be free to write from its first written address on. The processor
    /// must have the instructions of `V`.
    #[inline(always)]
    unsafe fn execute<V: Lanes, const IS_BACK: bool>(
        &self,
        memory: Memory,
        wants_slopes: bool,
        running: Running,
    ) -> bool {
        // SAFETY: each address went through `read` or `write` with the length that its instruction uses.
        unsafe {
            let number = |at: u32| memory.get::<f64>(at, 0);
            for instruction in &self.instructions {
                match *instruction {
                    Instruction::Scalars(ref own) => run_scalars::<IS_BACK>(&self.scalars[own.clone()], memory),
                    Instruction::Sum { out, start, ref products } => {
                        let mut sums = V::of([0.0; LANES]);
                        for &rows in products {
                            for_vectors!(memory, rows, [a = 0, b = 1], |i, is_last| {
                                sums = sums.plus(terms::<V, IS_BACK>(a, b, is_last.then_some(rows.len)))
                            });
                        }
                        memory.set(out, 0, sums.total() + number(start));
                    }
                    Instruction::Dot { out, start, ref pairs } => {
                        let terms =
                            |times: fn(f64, f64) -> f64| pairs.iter().map(move |&[a, b]| times(number(a), number(b)));
                        let total: f64 = terms(|a, b| a * b).sum();
                        memory.set(
                            out,
                            0,
                            number(start) + if IS_BACK && total.is_nan() { terms(product).sum() } else { total },
                        );
                    }
                    Instruction::Totals(ref list) if IS_BACK => {
                        for &(to, row) in list {
                            let mut sums = V::of([0.0; LANES]);
                            for_vectors!(memory, row, [x = 0], |i, is_last| {
                                sums = sums.plus(if is_last { x.first(row.len.into()) } else { x })
                            });
                            memory.set(to, 0, number(to) + sums.total());
                        }
                    }
                    Instruction::MultiplyAdd { out, rows } => {
                        for_vectors!(memory, rows, [a = 0, b = 1, c = 2], |i, is_last| {
                            memory.set(
                                out,
                                i,
                                terms::<V, IS_BACK>(a, b, (is_last && IS_BACK).then_some(rows.len)).plus(c),
                            )
                        })
                    }
                    Instruction::Gather { out, ref lists } if !IS_BACK => {
                        for (i, list) in lists.iter().enumerate() {
                            black_box(());
                            memory.set(out, i * LANES, V::of(from_fn(|k| number(list[k]))));
                        }
                    }
                    Instruction::Scatter(ref pairs) if IS_BACK => {
                        pairs.iter().for_each(|&[to, from]| memory.set(to, 0, number(to) + number(from)));
                    }
                    Instruction::Within { ends, row } if !IS_BACK => {
                        let [low, high] = [V::of([memory.get(ends, 0); LANES]), V::of([memory.get(ends, 1); LANES])];
                        for_vectors!(memory, row, [x = 0], |i, is_last| {
                            if !x.within(low, high) << if is_last { row.len.wrapping_neg() % 8 } else { 0 } != 0 {
                                return false;
                            }
                        });
                    }
                    Instruction::One(ref call) if !IS_BACK => call.run_one(memory.0, wants_slopes),
                    Instruction::Few(ref call) if !IS_BACK => call.run_few::<V>(memory.0, wants_slopes),
                    Instruction::Many(ref call) if !IS_BACK => call.run(memory.0, wants_slopes, running),
                    _ => unreachable!("this instruction goes the other way"),
                }
            }
        }
        true
    }
}

/// It is a function of its own, because among the calls of formulas the register would be kept on the stack.
///
/// # Safety
/// As for [`Code::execute`].
#[inline(never)]
unsafe fn run_scalars<const IS_BACK: bool>(list: &[Scalar], memory: Memory) {
    let mut last = 0.0;
    // SAFETY: each address went through `read` or `write`.
    unsafe {
        let number = |at: u32| memory.get::<f64>(at, 0);
        for own in list {
            last = match *own {
                Scalar { scales: true, refuses_negative: true, .. } if !IS_BACK => {
                    if last < 0.0 {
                        rarely(f64::NAN)
                    } else {
                        last
                    }
                }
                Scalar { scales: true, b, c, .. } => times::<IS_BACK>(last, number(b)) + number(c),
                Scalar { accumulates: true, a, b, .. } => times::<IS_BACK>(number(a), number(b)) + last,
                Scalar { a, b, c, .. } => times::<IS_BACK>(number(a), number(b)) + number(c),
            };
            memory.set(own.out, 0, last);
        }
    }
}

/// A branch that is never taken costs a recursion nothing, where choosing between two numbers would delay each step.
#[inline(always)]
fn rarely(number: f64) -> f64 {
    #[cold]
    #[inline(always)]
    fn cold() {}
    cold();
    black_box(number)
}

#[inline(always)]
fn times<const IS_BACK: bool>(a: f64, b: f64) -> f64 {
    if IS_BACK && (a * b).is_nan() { rarely(product(a, b)) } else { a * b }
}

/// The products of two vectors. If they are the last of rows of some length, the excess is 0.
///
/// # Safety
/// The processor must have the instructions of `V`.
#[inline(always)]
unsafe fn terms<V: Lanes, const IS_BACK: bool>(a: V, b: V, len: Option<u16>) -> V {
    // SAFETY: the caller has promised so.
    unsafe {
        let all = if IS_BACK { a.product(b) } else { a.times(b) };
        let Some(len) = len else { return all };
        all.first(len.into())
    }
}
