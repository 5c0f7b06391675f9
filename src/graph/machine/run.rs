//! The loop that runs instructions.

use super::{Code, Instruction, Scalar};
use crate::engine::Ledger;
use crate::math::taped::product;
use crate::simd::lanes::{Avx2, Avx512, LANES, Lanes};
use crate::simd::{Running, dispatch_knowing};
use std::array::from_fn;
use std::hint::black_box;

/// Runs a code of the way forward, then one of the way back, and says whether they reached their ends. On the way back zero
/// times anything is zero, so that a result that goes unused cannot spread NaN.
#[inline(always)]
pub(in crate::graph) fn run([forward, back]: [Option<&Code>; 2], ledger: &mut Ledger<'_>, wants_slopes: bool) -> bool {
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
                && !code.execute::<V, false>(Memory(ledger.open(code.written.clone())), wants_slopes, running)
            {
                return false;
            }
            let Some(code) = back else { return true };
            code.execute::<V, true>(Memory(ledger.open(code.written.clone())), wants_slopes, running)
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
    ($memory:ident, $rows:ident, $names:tt, |$i:ident, $is_last:ident| $body:expr) => {
        for_vectors!(@choose ($memory, $rows, $i, $is_last, $body), $names,)
    };
    (@choose ($memory:ident, $rows:ident, $i:ident, $($rest:tt)+), [$name:ident = $k:literal $(, $($others:tt)+)?], $($known:tt)*) => {
        if $rows.lone >> $k & 1 == 1 {
            let each = V::of([$memory.get($rows.at[$k], 0); LANES]);
            for_vectors!(@choose ($memory, $rows, $i, $($rest)+), [$($($others)+)?], $($known)* $name = each,)
        } else {
            let at = $rows.at[$k];
            for_vectors!(@choose ($memory, $rows, $i, $($rest)+), [$($($others)+)?], $($known)* $name = $memory.get::<V>(at, $i),)
        }
    };
    (@choose ($memory:ident, $rows:ident, $i:ident, $is_last:ident, $body:expr), [], $($name:ident = $vector:expr,)*) => {{
        let mut $i = 0;
        while $i + LANES < usize::from($rows.len) {
            // The black box stops the compiler from unrolling the loop, which would slow the start of a short one.
            black_box(());
            let ($($name,)* $is_last) = ($($vector,)* false);
            $body;
            $i += LANES;
        }
        let ($($name,)* $is_last) = ($($vector,)* true);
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
                        let total = if IS_BACK && total.is_nan() { terms(product).sum() } else { total };
                        memory.set(out, 0, number(start) + total);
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
                            let products = terms::<V, IS_BACK>(a, b, (is_last && IS_BACK).then_some(rows.len));
                            memory.set(out, i, products.plus(c))
                        })
                    }
                    Instruction::Spread(ref list) if !IS_BACK => {
                        for &(out, row) in list {
                            for_vectors!(memory, row, [x = 0], |i, _is_last| memory.set(out, i, x));
                        }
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
                            let excess = if is_last { usize::from(row.len).wrapping_neg() % LANES } else { 0 };
                            if !x.within(low, high) << excess != 0 {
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
