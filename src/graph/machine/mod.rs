//! The instructions that a model's short steps become.
//!
//! Values and adjoints lie in one memory, so the way back is made of the same instructions as the way forward. Nearly all
//! compute `a · b + c`, which is all of arithmetic, since multiplying by 1 and adding −0 change no number.
//!
//! - Those on single numbers keep their latest result in a register, because a recursion's time is the wait for each in turn.
//! - Those on rows work on whole vectors, and have no loop for a remainder. The program leaves room for the excess.
//!
//! A bounds check would cost as much as an instruction does. So [`Code`] notes what they reach, and `run` checks that once.

mod call;
mod run;

pub(super) use call::{Call, Choice};
pub(super) use run::run;

use crate::simd::lanes::LANES;
use call::ShortCall;
use std::array::from_fn;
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
    /// Copies each row to its address, over the excess of the one before.
    Spread(Vec<(u32, Rows<1>)>),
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
        matches!(self.instructions.last(), Some(Instruction::Scalars(_)))
            && self.scalars.last().is_some_and(|last| last.out as usize == at)
    }

    /// The number in the register, or NaN if that is negative.
    pub fn unless_negative(&mut self, result: usize) {
        let out = self.write(result, 1);
        self.push_scalar(Scalar { out, refuses_negative: true, scales: true, ..Scalar::default() });
    }

    /// The number at `start`, plus every number of the `products`. Without any it writes nothing.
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

    /// Copies rows of some lengths to one, which has a vector of excess.
    pub fn spread(&mut self, mut out: usize, rows: &[(Row, usize)]) {
        let copy = |&(row, len): &(Row, usize)| {
            out += len;
            (self.write(out - len, len.next_multiple_of(LANES)), self.rows([row], len))
        };
        let copies = rows.iter().map(copy).collect();
        self.instructions.push(Instruction::Spread(copies));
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
}
