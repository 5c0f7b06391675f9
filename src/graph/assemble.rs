//! Writes the instructions of a [`Program`], for the way forward and the way back, and gives each number its address.

use super::function::{Formula, Scalar};
use super::program::{Program, Return, Task};
use super::scalars::{ABSENT, Backward, Forward, RESTART};
use super::step::{Input, Op, Source, Step};
use super::tiles::Loop;
use super::vectors::{Call, LANES, Pass, Row};
use super::{Arithmetic, Places, Run};
use std::collections::BTreeMap;
use std::ops::Range;

/// The fewest rows that are worth a vector, if there is a scalar instruction for them.
const VECTOR: usize = 6;

pub(super) struct Assembler {
    program: Program,
    /// Whether an instruction adds to the adjoint at each address.
    is_received: Vec<bool>,
    /// The rows that have been gathered, each with the address of its copy.
    gathered: Vec<(Places, usize)>,
    /// The tasks of the products that have one reader, by address and length.
    products: BTreeMap<(usize, usize), usize>,
    /// The addresses of 1, −1 and −0.
    one: usize,
    minus_one: usize,
    zero: usize,
}

/// What a scalar instruction does with its two numbers.
#[derive(Clone, Copy)]
enum Code {
    Arithmetic(Arithmetic),
    Call(Scalar),
}

impl Assembler {
    pub fn new(given: usize) -> Self {
        let program = Program { given, len: given, ..Program::default() };
        let mut own = Self {
            program,
            is_received: Vec::new(),
            gathered: Vec::new(),
            products: BTreeMap::new(),
            one: given,
            minus_one: given + 1,
            zero: given + 2,
        };
        own.constants(vec![1.0, -1.0, -0.0]);
        own
    }

    /// Adds a step whose results are kept, and says where they are. `is_read_once` if no result has a second reader.
    pub fn push(&mut self, step: Step, is_read_once: bool) -> Run {
        // Scalar instructions hold addresses of 32 bits.
        let is_few = step.rows < VECTOR && self.program.len < 1 << 31;
        let results = match step.op {
            _ if step.is_long() => self.push_general(step),
            Op::Arithmetic(own) if is_few => self.push_scalars(Code::Arithmetic(own), &step),
            Op::Arithmetic(arithmetic) => self.push_arithmetic(arithmetic, &step, is_read_once),
            Op::Formula(formula) => match formula.function.scalar.filter(|_| is_few) {
                Some(scalar) => self.push_scalars(Code::Call(scalar), &step),
                None => self.push_call(formula, &step, false),
            },
            _ => self.push_general(step),
        };
        self.program.adjoints = self.program.len;
        results
    }

    /// Adds a short step whose results are terms of the total.
    pub fn push_term(&mut self, term: Step) {
        let input = &term.inputs[0];
        match term.op {
            Op::Formula(formula) => _ = self.push_call(formula, &term, true),
            Op::Within(ends) if input.varies() => {
                let places =
                    if input.places.is_uniform() { &Places::Even(Run::one(input.places.at(0))) } else { &input.places };
                self.program.tasks.extend(ranges(places).into_iter().map(|range| Task::Within(range, ends)));
            }
            Op::Arithmetic(Arithmetic::Copy) if input.varies() => {
                self.receive(&input.places);
                for range in ranges(&input.places) {
                    let (to, slopes, len) = (Row::each(range.start), Row::lone(self.one), range.len());
                    self.program.returns.push(Return::Pass(Pass { to, slopes, weights: None, len }));
                    self.program.tasks.push(Task::Total(range));
                }
            }
            _ => {
                self.receive_all(&term);
                self.program.terms.push(term);
            }
        }
    }

    /// Adds a loop of steps, each with whether its results are terms.
    pub fn push_loop(&mut self, members: Vec<(Step, bool)>) {
        members.iter().for_each(|(step, _)| self.receive_all(step));
        self.program.loops.push(Loop::new(members));
    }

    pub fn finish(mut self) -> Program {
        let is_received = |at: u32| self.is_received.get(at as usize) == Some(&true);
        self.program.returns.reverse();
        for own in &mut self.program.returns {
            if let Return::Scalars(list) = own {
                list.iter_mut().filter(|own| !is_received(own.join)).for_each(|own| own.join = ABSENT);
                list.reverse();
            }
        }
        self.program
    }

    /// The address of room for `len` more numbers.
    fn room(&mut self, len: usize) -> usize {
        self.program.len += len;
        self.program.len - len
    }

    /// [`room`](Self::room) for whole vectors. It leaves a gap if a vector of an earlier row could reach into it.
    fn vector_room(&mut self, len: usize) -> usize {
        self.program.len = (self.program.len + LANES - 1).next_multiple_of(LANES);
        self.room(len.next_multiple_of(LANES))
    }

    fn constants(&mut self, numbers: Vec<f64>) -> usize {
        let at = self.room(numbers.len());
        self.program.constants.extend((at..).zip(numbers));
        at
    }

    fn receive(&mut self, places: &Places) {
        self.is_received.resize(self.program.len, false);
        places.for_runs(0..places.len(), |_, run| {
            (0..if run.step == 0 { 1 } else { run.len }).for_each(|i| self.is_received[run.at(i)] = true);
        });
    }

    fn receive_all(&mut self, step: &Step) {
        let stored = step.inputs.iter().filter(|input| matches!(input.source, Source::Stored));
        stored.for_each(|input| self.receive(&input.places));
    }

    /// A step that runs as it would on a tape.
    fn push_general(&mut self, step: Step) -> Run {
        self.receive_all(&step);
        let step = Step { start: self.room(step.results().len()), ..step };
        let results = Run { first: step.start, step: 1, len: step.results().len() };
        if step.is_long() {
            self.program.returns.push(Return::Long(step.results(), Box::new(Loop::new(vec![(step.clone(), false)]))));
            self.program.tasks.push(Task::Long(step.into()));
        } else {
            self.program.returns.push(Return::Short(step.clone().into(), self.program.pulls));
            self.program.tasks.push(Task::Short(step.into(), self.program.pulls));
            self.program.pulls += 1;
        }
        results
    }

    fn push_scalars(&mut self, code: Code, step: &Step) -> Run {
        let mut operand = |input: &Input, row: usize| match &input.source {
            Source::Constant(block) => (self.constants(vec![block.numbers[input.places.at(row)]]), false),
            _ => (input.places.at(row), true),
        };
        let rows: Vec<Vec<_>> =
            (0..step.rows).map(|row| step.inputs.iter().map(|input| operand(input, row)).collect()).collect();
        let pitch = match code {
            Code::Call(_) => 3,
            Code::Arithmetic(Arithmetic::Multiply) => 2,
            Code::Arithmetic(_) => 1,
        };
        let results = Run { first: self.room(pitch * step.rows), step: pitch as isize, len: step.rows };
        for (row, operands) in rows.iter().enumerate() {
            self.push_scalar(code, [operands[0], *operands.get(1).unwrap_or(&(self.one, false))], results.at(row));
        }
        results
    }

    /// Each operand is an address, and whether its number varies.
    fn push_scalar(&mut self, code: Code, mut operands: [(usize, bool); 2], out: usize) {
        let Program { tasks, returns, .. } = &mut self.program;
        if !matches!((tasks.last(), returns.last()), (Some(Task::Scalars(_)), Some(Return::Scalars(_)))) {
            tasks.push(Task::Scalars(Vec::new()));
            returns.push(Return::Scalars(Vec::new()));
        }
        let (Some(Task::Scalars(forward)), Some(Return::Scalars(backward))) = (tasks.last_mut(), returns.last_mut())
        else {
            unreachable!("there are two lists now")
        };
        // The way back is written in reverse, so its last instruction is for the result in the register.
        let held = backward.last().map(|last| last.join as usize);
        if matches!(code, Code::Arithmetic(Arithmetic::Add | Arithmetic::Multiply)) && held == Some(operands[1].0) {
            operands.reverse();
        }
        let [(first, _), (operand, _)] = operands;
        if held != Some(first) {
            forward.push(Forward::Load { operand: first });
        }
        // A slope of 1 has no address.
        let (instruction, slopes) = match code {
            Code::Arithmetic(Arithmetic::Add) => (Forward::Add { operand, out }, [None, None]),
            Code::Arithmetic(Arithmetic::Subtract) => {
                (Forward::Subtract { operand, out }, [None, Some(self.minus_one)])
            }
            Code::Arithmetic(Arithmetic::Multiply) if first == operand => {
                operands[1].1 = false;
                (Forward::Square { out }, [Some(out + 1), None])
            }
            Code::Arithmetic(Arithmetic::Multiply) => {
                (Forward::Multiply { operand, out }, [Some(operand), Some(first)])
            }
            Code::Arithmetic(copy) => {
                operands[0].1 &= copy == Arithmetic::Copy;
                (Forward::Multiply { operand, out }, [None, None])
            }
            Code::Call(function) => (Forward::Call { function, operand, out }, [Some(out + 1), Some(out + 2)]),
        };
        forward.push(instruction);
        if let Some(last) = backward.last_mut().filter(|_| held == Some(first) && operands[0].1) {
            (last.scale, operands[0].1) = (slopes[0].map_or(ABSENT, |slope| slope as u32), false);
        }
        self.is_received.resize(out, false);
        let idle = Backward { scale: ABSENT, join: ABSENT, to: ABSENT, slope: ABSENT };
        let mut gifts = operands.into_iter().zip(slopes).filter(|((_, varies), _)| *varies).map(|((to, _), slope)| {
            self.is_received[to] = true;
            Backward { to: to as u32, slope: slope.unwrap_or(self.one) as u32, ..idle }
        });
        let gift = gifts.next().unwrap_or(idle);
        backward.extend(gifts.chain([Backward { scale: RESTART, join: out as u32, ..gift }]));
    }

    /// Lays out an input's numbers as a row of `padded`, or as one number if it `may_be_lone` and they are all the same.
    fn row(&mut self, input: &Input, padded: usize, may_be_lone: bool) -> Row {
        let (places, is_lone) = (&input.places, may_be_lone && input.is_uniform());
        match (&input.source, places.as_range()) {
            (Source::Constant(block), _) => {
                let number = |i: usize| block.numbers[places.at(i.min(places.len() - 1))];
                Row { at: self.constants((0..if is_lone { 1 } else { padded }).map(number).collect()), is_lone }
            }
            _ if is_lone => Row::lone(places.at(0)),
            (_, Some(range)) => Row::each(range.start),
            _ => Row::each(self.gathered(places)),
        }
    }

    /// The address of a copy of some numbers. A family's normaliser and its density often want the same one.
    fn gathered(&mut self, places: &Places) -> usize {
        if let Some((_, out)) = self.gathered.iter().rev().take(8).find(|(own, _)| own == places) {
            return *out;
        }
        let out = self.vector_room(places.len() + LANES);
        self.program.tasks.push(Task::Gather { places: places.clone(), out });
        self.program.returns.push(Return::Scatter { places: places.clone(), from: out });
        self.program.adjoints = self.program.len;
        self.gathered.push((places.clone(), out));
        out
    }

    /// Has slopes, times any weights, added to the adjoint of an input whose numbers were laid out as `row`.
    fn pass(&mut self, (input, row): (&Input, Row), slopes: Row, weights: Option<usize>) {
        let (Source::Stored, places) = (&input.source, &input.places) else { return };
        self.receive(places);
        let to = if places.is_uniform() { Row::lone(places.at(0)) } else { row };
        self.program.returns.push(Return::Pass(Pass { to, slopes, weights, len: places.len() }));
    }

    fn push_arithmetic(&mut self, arithmetic: Arithmetic, step: &Step, is_read_once: bool) -> Run {
        let [one, minus_one, zero] = [self.one, self.minus_one, self.zero].map(Row::lone);
        let rows: Vec<_> = step.inputs.iter().map(|input| self.row(input, step.rows, true)).collect();
        let (a, b) = (rows[0], *rows.last().expect("there is an input"));
        if arithmetic == Arithmetic::Add
            && let Some(k) = (0..2).find(|&k| self.add_to_product(rows[k], rows[1 - k], step.rows))
        {
            self.pass((&step.inputs[1 - k], rows[1 - k]), one, Some(rows[k].at));
            return Run { first: rows[k].at, step: 1, len: step.rows };
        }
        let (operands, slopes) = match arithmetic {
            Arithmetic::Add => ([a, one, b], [one, one]),
            Arithmetic::Subtract => ([b, minus_one, a], [one, minus_one]),
            Arithmetic::Multiply => ([a, b, zero], [b, a]),
            Arithmetic::Copy | Arithmetic::Detach => ([a, one, zero], [one, one]),
        };
        let out = self.vector_room(step.rows);
        if arithmetic == Arithmetic::Multiply && is_read_once {
            self.products.insert((out, step.rows), self.program.tasks.len());
        }
        self.program.tasks.push(Task::MultiplyAdd { operands, out, len: self.program.len - out });
        for k in (0..rows.len()).filter(|_| arithmetic != Arithmetic::Detach) {
            self.pass((&step.inputs[k], rows[k]), slopes[k], Some(out));
        }
        Run { first: out, step: 1, len: step.rows }
    }

    /// Has the task that computes `product` add `other` as well, if nothing else reads it and `other` is ready by then.
    fn add_to_product(&mut self, product: Row, other: Row, len: usize) -> bool {
        let is_ready =
            !product.is_lone && other.at + if other.is_lone { 1 } else { len.next_multiple_of(LANES) } <= product.at;
        let task = self.products.remove(&(product.at, len)).filter(|_| is_ready);
        let Some(Task::MultiplyAdd { operands, .. }) = task.map(|task| &mut self.program.tasks[task]) else {
            return false;
        };
        operands[2] = other;
        true
    }

    fn push_call(&mut self, formula: Formula, step: &Step, is_term: bool) -> Run {
        let (careful, len) = (formula.kernel.careful, step.rows);
        // One number more than whole vectors is quicker as scalar code.
        let padded = if len % LANES == 1 { len } else { len.next_multiple_of(LANES) };
        // The inputs are laid out for the loop that a gradient runs.
        let (slopes, values) = (formula.kernel.slopes[0], formula.kernel.values[0]);
        let shared = slopes.map(|own| own.shared).or(values.map(|own| own.shared)).unwrap_or(u16::MAX);
        let (mut rows, mut uniform, mut lone) = (Vec::new(), 0, 0);
        for (k, input) in step.inputs.iter().enumerate() {
            let is_used = careful.used >> k & 1 == 1;
            rows.push(if is_used {
                self.row(input, padded, shared >> k & 1 == 1 || len == 1)
            } else {
                Row::lone(self.zero)
            });
            uniform |= u16::from(!is_used || input.is_uniform()) << k;
            lone |= u16::from(rows[k].is_lone) << k;
        }
        let inputs = rows.iter().map(|row| row.at..row.at + if row.is_lone { 1 } else { padded }).collect();
        let mut call = Call { formula, inputs, uniform, lone, out: 0, len, padded };
        call.out = self.vector_room(call.pitch() * (1 + careful.varied.count_ones() as usize) + LANES - 1);
        let (out, varied) = (call.out, (0..rows.len()).filter(|k| careful.varied >> k & 1 == 1));
        for (room, k) in (1..).zip(varied).filter(|&(_, k)| careful.used >> k & 1 == 1) {
            self.pass((&step.inputs[k], rows[k]), Row::each(out + room * call.pitch()), (!is_term).then_some(out));
        }
        self.program.tasks.push(Task::Call { call, size: self.program.len - out, is_term });
        Run { first: out, step: 1, len }
    }
}

/// Some addresses, as ranges.
fn ranges(places: &Places) -> Vec<Range<usize>> {
    let mut all = Vec::new();
    places.for_runs(0..places.len(), |_, run| match run.step {
        1 => all.push(run.first..run.first + run.len),
        _ => all.extend((0..run.len).map(|i| run.at(i)..run.at(i) + 1)),
    });
    all
}
