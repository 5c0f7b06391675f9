//! Writes the way forward of a [`Program`], and gives each number its address.

use super::function::{Elementary, Formula};
use super::machine::{Call, Choice, Code, Product, Row};
use super::program::{Program, Return, Task};
use super::reverse::{Record, Reverser};
use super::step::{Input, Op, Source, Step};
use super::tiles::Loop;
use super::{Arithmetic, Places, Run};
use crate::simd::lanes::LANES;
use std::collections::BTreeMap;
use std::ops::Range;

/// The fewest numbers that are worth a vector, if there is a scalar instruction for them.
pub(super) const VECTOR: usize = 6;

/// The most numbers of a program whose workspace a thread keeps. With their adjoints they take a megabyte.
const SMALL: usize = 1 << 16;

/// The addresses of 1 and −0.
#[derive(Clone, Copy)]
pub(super) struct Units {
    pub one: usize,
    pub zero: usize,
}

pub(super) struct Assembler {
    program: Program,
    /// The instructions since the last task.
    code: Code,
    records: Vec<Record>,
    /// The rows that the instructions add up, each with its length and whether it varies.
    terms: Vec<(Row, usize, bool)>,
    /// Whether a step that has no instructions adds to the adjoint at each address.
    is_received: Vec<bool>,
    /// The rows that have been gathered, each with the address of its copy.
    gathered: Vec<(Places, usize)>,
    /// The address of each lone constant, by its bits.
    numbers: BTreeMap<u64, usize>,
    units: Units,
}

impl Assembler {
    pub fn new(given: usize) -> Self {
        let (code, records, terms, is_received, gathered, numbers) = Default::default();
        let (program, units) = (Program::new(given), Units { one: 0, zero: 0 });
        let mut own = Self { program, code, records, terms, is_received, gathered, numbers, units };
        // The way back writes whole vectors of the position's adjoints.
        own.room(LANES - 1);
        own.units = Units { one: own.number(1.0), zero: own.number(-0.0) };
        own
    }

    /// Adds a step whose results are kept, and says where they are.
    pub fn push(&mut self, step: Step) -> Run {
        match step.op {
            Op::MultiplyAdd { is_detached } => self.push_multiply_add(&step, is_detached),
            Op::Formula(formula) if !step.is_long() => self.push_formula(formula, &step),
            _ => self.push_general(step),
        }
    }

    /// Adds a short step whose results are terms of the total.
    pub fn push_term(&mut self, term: Step) {
        let input = &term.inputs[0];
        match term.op {
            Op::Within(ends) => {
                let ends = self.constants(ends);
                self.pieces(input).into_iter().for_each(|(row, len)| self.code.require_within(row, len, ends));
            }
            Op::Arithmetic(Arithmetic::Copy) => {
                let pieces = self.pieces(input);
                self.terms.extend(pieces.into_iter().map(|(row, len)| (row, len, input.varies())));
            }
            _ => {
                self.receive(&term);
                self.program.terms.push(term);
            }
        }
    }

    /// Adds a loop of steps, each with whether its results are terms.
    pub fn push_loop(&mut self, members: Vec<(Step, bool)>) {
        members.iter().for_each(|(step, _)| self.receive(step));
        self.program.loops.push(Loop::new(members));
    }

    pub fn finish(mut self) -> Program {
        let Units { one, zero } = self.units;
        let mut terms: Vec<_> =
            self.terms.iter().map(|&(row, len, _)| Product { factors: [Row::lone(one), row], len }).collect();
        let start = terms.iter().position(|own| own.len == 1).map_or(zero, |first| terms.remove(first).factors[1].at);
        self.program.total = if terms.is_empty() { start } else { self.room(1) };
        self.code.sum(self.program.total, start, &terms);
        self.end_code();
        let Self { mut program, records, terms, mut is_received, units, .. } = self;
        // A vector that starts at the last number must not reach the adjoints.
        program.len = (program.len + LANES).next_multiple_of(LANES);
        is_received.resize(program.len, false);
        let varying: Vec<_> = terms.into_iter().filter(|term| term.2).map(|(row, len, _)| (row, len)).collect();
        (program.returns, program.cleared) =
            Reverser::new(units, program.len, is_received).reverse(records, &varying, program.given);
        if let ([Task::Code(forward)], [Return::Code(back)], [], []) =
            (&mut program.tasks[..], &mut program.returns[..], &program.terms[..], &program.loops[..])
        {
            program.only_code = Some([forward, back].map(std::mem::take));
            (program.tasks, program.returns) = Default::default();
        }
        program.is_small = program.len <= SMALL && program.loops.iter().all(Loop::is_one_part);
        program
    }

    fn end_code(&mut self) {
        if !self.code.is_empty() {
            self.program.tasks.push(Task::Code(std::mem::take(&mut self.code)));
        }
    }

    /// The address of room for `len` more numbers.
    fn room(&mut self, len: usize) -> usize {
        self.program.len += len;
        self.program.len - len
    }

    /// [`room`](Self::room) for whole vectors.
    fn vector_room(&mut self, len: usize) -> usize {
        self.program.len = self.program.len.next_multiple_of(LANES);
        self.room(len.next_multiple_of(LANES))
    }

    fn constants(&mut self, numbers: impl IntoIterator<Item = f64>) -> usize {
        let first = self.program.len;
        for number in numbers {
            let at = self.room(1);
            self.program.constants.push((at, number));
        }
        first
    }

    fn number(&mut self, number: f64) -> usize {
        let at = self.numbers.get(&number.to_bits()).copied().unwrap_or_else(|| self.constants([number]));
        *self.numbers.entry(number.to_bits()).or_insert(at)
    }

    /// The address of one of an input's numbers.
    fn address(&mut self, input: &Input, position: usize) -> usize {
        match (&input.source, input.places.at(position)) {
            (Source::Constant(block), at) => self.number(block.numbers[at]),
            (_, at) => at,
        }
    }

    /// Lays out an input's numbers as a row of whole vectors, or as one number if it `may_be_lone` and they are all the same.
    fn row(&mut self, input: &Input, may_be_lone: bool) -> Row {
        let (places, len) = (&input.places, input.places.len());
        match (&input.source, places.as_range()) {
            _ if may_be_lone && input.is_uniform() => Row::lone(self.address(input, 0)),
            (Source::Constant(block), _) => {
                self.vector_room(0);
                Row::each(
                    self.constants((0..len.next_multiple_of(LANES)).map(|i| block.numbers[places.at(i.min(len - 1))])),
                )
            }
            (_, Some(range)) => Row::each(range.start),
            _ => Row::each(self.gathered(places)),
        }
    }

    /// An input's numbers as rows, each with its length. A few that do not follow each other are a row each.
    fn pieces(&mut self, input: &Input) -> Vec<(Row, usize)> {
        let len = input.places.len();
        if len >= VECTOR {
            vec![(self.row(input, true), len)]
        } else {
            (0..len).map(|i| (Row::lone(self.address(input, i)), 1)).collect()
        }
    }

    /// The address of a copy of some numbers. A family's normaliser, its density and its guard often want the same one.
    fn gathered(&mut self, places: &Places) -> usize {
        if let Some((_, out)) = self.gathered.iter().rev().take(8).find(|(own, _)| own == places) {
            return *out;
        }
        let (out, mut runs) = (self.vector_room(places.len() + LANES), Vec::new());
        places.for_runs(0..places.len(), |_, run| runs.push(run));
        // A run costs about as much as gathering a vector does.
        if runs.len() <= places.len().div_ceil(LANES) && runs.iter().all(|run| matches!(run.step, 0 | 1)) {
            let row = |run: &Run| (Row { at: run.first, is_lone: run.step == 0 }, run.len);
            self.code.spread(out, &Vec::from_iter(runs.iter().map(row)));
        } else {
            self.code.gather(out, &Vec::from_iter(runs.iter().flat_map(|run| (0..run.len).map(|i| run.at(i)))));
        }
        self.records.push(Record::Copy(out..out + places.len(), places.clone()));
        self.gathered.push((places.clone(), out));
        out
    }

    fn receive(&mut self, step: &Step) {
        self.is_received.resize(self.program.len, false);
        for Input { places, .. } in step.inputs.iter().filter(|input| matches!(input.source, Source::Stored)) {
            places.for_runs(0..places.len(), |_, run| {
                (0..if run.step == 0 { 1 } else { run.len }).for_each(|i| self.is_received[run.at(i)] = true);
            });
        }
    }

    /// A step that runs as it would on a tape.
    fn push_general(&mut self, step: Step) -> Run {
        self.receive(&step);
        self.end_code();
        let step = Step { start: self.vector_room(step.results().len()), ..step };
        let (results, pull) = (step.results(), self.program.pulls);
        let (task, own) = if step.is_long() {
            (Task::Long(step.clone().into()), Return::Long(step.results(), Loop::new(vec![(step, false)]).into()))
        } else {
            self.program.pulls += 1;
            (Task::Short(step.clone().into(), pull), Return::Short(step.into(), pull))
        };
        self.program.tasks.push(task);
        self.records.push(Record::Other(results.clone(), own));
        Run { first: results.start, step: 1, len: results.len() }
    }

    /// Notes the slopes of some results in each of a step's inputs, which were laid out as `rows`.
    fn record(&mut self, results: Range<usize>, step: &Step, rows: &[Row], slopes: Vec<Option<Row>>) {
        let passes = step.inputs.iter().zip(rows).zip(slopes).filter(|((input, _), _)| input.varies());
        let passes = passes.filter_map(|((Input { places, .. }, &row), slopes)| {
            Some([if places.is_uniform() { Row::lone(places.at(0)) } else { row }, slopes?])
        });
        self.records.push(Record::Slopes(results, passes.collect()));
    }

    /// Adds instructions for each row, which `write` makes from the addresses of its inputs and of its `pitch` numbers. It
    /// gives those of their slopes.
    fn push_scalars(
        &mut self,
        (step, pitch): (&Step, usize),
        write: impl Fn(&mut Code, &[Row], usize) -> Vec<Option<Row>>,
    ) -> Run {
        let mut operands = |row| step.inputs.iter().map(|input| Row::lone(self.address(input, row))).collect();
        let rows: Vec<Vec<_>> = (0..step.rows).map(&mut operands).collect();
        let results = Run { first: self.room(pitch * step.rows), step: pitch as isize, len: step.rows };
        for (row, operands) in rows.into_iter().enumerate() {
            let (out, slopes) = (results.at(row), write(&mut self.code, &operands, results.at(row)));
            self.record(out..out + 1, step, &operands, slopes);
        }
        results
    }

    fn push_multiply_add(&mut self, step: &Step, is_detached: bool) -> Run {
        let one = Row::lone(self.units.one);
        let slopes = |rows: &[Row]| [rows[1], rows[0], one].map(|slopes| (!is_detached).then_some(slopes)).to_vec();
        if step.rows < VECTOR {
            return self.push_scalars((step, 1), |code, operands, out| {
                code.scalar(out, std::array::from_fn(|k| operands[k].at));
                slopes(operands)
            });
        }
        let rows = std::array::from_fn(|k| self.row(&step.inputs[k], true));
        let out = self.vector_room(step.rows);
        self.code.multiply_add(out, rows, step.rows);
        self.record(out..out + step.rows, step, &rows, slopes(&rows));
        Run { first: out, step: 1, len: step.rows }
    }

    fn push_formula(&mut self, formula: Formula, step: &Step) -> Run {
        let (Units { one, zero }, careful, len) = (self.units, formula.kernel.careful, step.rows);
        let slopes = |out: usize, pitch: usize| {
            let room = |k: usize| Row::each(out + pitch * crate::simd::slope_row(careful.varied, k));
            Vec::from_iter(
                (0..step.inputs.len()).map(|k| ((careful.used & careful.varied) >> k & 1 == 1).then(|| room(k))),
            )
        };
        if len < VECTOR && formula.function.name == Some(Elementary::UnlessNegative) {
            return self.push_scalars((step, 1), |code, operands, out| {
                if !code.holds(operands[0].at) {
                    code.scalar(out, [operands[0].at, one, zero]);
                }
                code.unless_negative(out);
                vec![Some(Row::lone(one))]
            });
        }
        if len == 1 || (len < VECTOR && formula.function.short.is_some()) {
            let choice = Choice::new(formula, 1);
            return self.push_scalars((step, choice.room()), |code, operands, out| {
                code.call(Call::new(choice, operands, u16::MAX, out));
                slopes(out, 1)
            });
        }
        let (choice, mut rows, mut uniform) = (Choice::new(formula, len), Vec::new(), 0);
        for (k, input) in step.inputs.iter().enumerate() {
            let is_used = careful.used >> k & 1 == 1;
            rows.push(if is_used { self.row(input, choice.takes_lone(k)) } else { Row::lone(zero) });
            uniform |= u16::from(!is_used || input.is_uniform()) << k;
        }
        // The gap keeps the excess of an input out of the room.
        self.room(LANES - 1);
        let out = self.vector_room(choice.room());
        self.code.call(Call::new(choice, &rows, uniform, out));
        self.record(out..out + len, step, &rows, slopes(out, choice.pitch));
        Run { first: out, step: 1, len }
    }
}
