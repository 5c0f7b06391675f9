//! No program of tape operations causes a panic, and a model of it has the value and the gradient that a tape has.

#![no_main]

use ndprob::Result;
use ndprob::autodiff::{Tape, Var};
use ndprob::model::Model;
use ndprob::ndarray::ArrayD;
use ndprob::prelude::*;
use ndprob_fuzz::Choices;

/// The sum of the last of some operations, each on earlier results.
fn program<'t>(mut c: Choices, tape: &'t Tape, input: Var<'t>) -> Result<Var<'t>> {
    let mut all = vec![input];
    for _ in 0..c.below(10) {
        let (a, b) = (c.among(&all), c.among(&all));
        let next = match c.below(22) {
            0 => a + b,
            1 => a * b,
            2 => a - c.array(&a.shape(), |c| c.below(9) as f64).view().to_owned(),
            3 => a.tanh(),
            4 => a.ln_add_exp(b),
            5 => a.sum_over(&c.axes()[..]),
            6 => a.logsumexp(c.axis()),
            7 => a.softmax(c.axis()),
            8 => a.cumsum(c.axis()),
            9 => a.index_axis(c.axis(), c.count()),
            10 => a.index_select(c.axis(), &c.counts()[..]),
            11 => a.reshape(&c.shape()),
            12 => a.expand(&c.shape()),
            13 => a.transpose(c.axis(), c.axis()),
            14 => a.unsqueeze(c.axis()),
            15 => tape.stack_along(c.axis(), &[a, b]),
            16 => tape.concatenate(c.axis(), &[a, b]),
            17 => a.matmul(b),
            18 => a.mean_over(c.axis()),
            19 => tape.log_prob(&Normal::new(a, b.tanh() + 2.0)?, b)?,
            20 => tape.entropy(&Categorical::from_logits(a)?)?,
            _ => tape.log_cdf(&Truncated::new(Normal::new(a.tanh(), 1.0)?, -2.0, 3.0)?, b.tanh())?,
        };
        // A large result is no fault, but is slow.
        all.extend(Some(next).filter(|own| own.shape().size().is_ok_and(|size| size < 20_000)));
    }
    Ok(all[all.len() - 1].tanh().sum())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut c = Choices(bytes);
    let x: ArrayD<f64> = c.array(&[2, 3], |c| c.below(256) as f64 / 100.0 - 1.0).view().to_owned();
    let tape = Tape::new();
    let on_tape = tape.var(&x).and_then(|input| {
        let total = program(c.clone(), &tape, input)?;
        Ok((total.item()?, tape.gradient(total)?.get(input)?))
    });
    let model = Model::new(|m| m.factor("total", program(c.clone(), m, m.free("x", x.shape(), Constraint::real())?)?));
    let (position, mut gradient) = (Vec::from_iter(x.iter().copied()), vec![0.0; x.len()]);
    let in_model = model.and_then(|model| model.log_density_grad(&position, &mut gradient));
    if let (Ok((total, slopes)), Ok(found)) = (on_tape, in_model) {
        let size = slopes.iter().fold(1.0 + total.abs(), |size, slope| size + slope.abs());
        for (expected, found) in slopes.iter().zip(&gradient).chain([(&total, &found)]).filter(|_| size < 1e6) {
            assert!((found - expected).abs() <= 1e-6 * size, "a tape gives {expected}, and a model {found}");
        }
    }
});
