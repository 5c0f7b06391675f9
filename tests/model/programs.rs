//! A model rewrites, merges and reorders its steps, so it is held to a tape, which runs each as it was written.

use crate::assert_fails;
use crate::autodiff::assert_near;
use crate::compose::support::wiggles;
use ndprob::autodiff::{Tape, Var};
use ndprob::model::Model;
use ndprob::ndarray::{Axis, s};
use ndprob::prelude::*;
use ndprob::rand::RngExt;
use ndprob::{ErrorKind, Result};

/// On both sides of each length at which a step is run in another way.
const LENGTHS: [usize; 14] = [1, 1, 1, 2, 3, 5, 6, 8, 9, 16, 17, 43, 512, 700];

/// Some terms, from random steps on the inputs and on each other's results. All numbers stay moderate.
fn random_terms<'t>(tape: &'t Tape, mut pool: Vec<Var<'t>>, seed: u64) -> Result<Vec<Var<'t>>> {
    let (mut rng, mut terms) = (ndprob::rng(seed), Vec::new());
    let mut below = |end: usize| rng.random_range(0..end as u64) as usize;
    for _ in 0..1 + below(40) {
        let (x, other) = (pool[pool.len() - 1 - below(pool.len()).min(below(pool.len()))], pool[below(pool.len())]);
        let (len, others) = (x.shape()[0], other.shape()[0]);
        let y = match below(4) {
            _ if others == len || others == 1 => other,
            0 => other.slice(s![..1]),
            1 if others > len => other.slice(s![others - len..]),
            2 => other.index_select(Axis(0), &Vec::from_iter((0..len).map(|i| i * others / len))),
            _ => other.index_select(Axis(0), &Vec::from_iter((0..len).map(|_| below(others)))),
        };
        let (data, positive) = (wiggles(&[len]), x.square() + 0.5);
        let result = match below(20) {
            0 => x + y,
            1 => x - y,
            2 => (x * y).tanh(),
            3 => y + x.sigmoid() * y,
            4 => &data - x,
            5 => y / positive,
            6 => positive.sqrt().square().ln(),
            7 => x.tanh().exp().ln() + positive.ln().exp().recip(),
            8 => x.detach().sin() * y,
            9 => x.ln_add_exp(y),
            10 => x.slice(s![below(len)..; if below(2) == 0 { 1 } else { -2 }]),
            11 => tape.concatenate(Axis(0), &[x.slice(s![..len.min(9)]), tape.constant([0.25])?, other.slice(s![..1])]),
            12 => x.cumsum(Axis(0)).tanh(),
            13 => x.mean().reshape(&[1]),
            14 => tape.log_prob(&Normal::new(y.tanh(), positive)?, &data)?,
            15 => tape.log_prob(&Normal::new(0.5, 2.0)?, x.tanh())?,
            16 => x.greater(0.1).select(positive.ln(), (0.2 - x).ln()),
            17 => x.unsqueeze(Axis(1)).matmul(other.slice(s![..others.min(2)]).unsqueeze(Axis(0))).flatten().tanh(),
            _ => {
                let (factor, mut states) = (other.get(0).sigmoid(), vec![x.get(0).square() + 1.0]);
                (1..len.min(50)).for_each(|t| states.push((factor * states[t - 1].square() + positive.get(t)).sqrt()));
                tape.stack(&states).ln()
            }
        };
        pool.push(result);
        terms.extend((below(3) == 0).then_some(result));
    }
    terms.push(pool[pool.len() - 1]);
    Ok(terms)
}

fn random_lengths(seed: u64) -> Vec<usize> {
    let mut rng = ndprob::rng(!seed);
    (0..rng.random_range(1..5)).map(|_| LENGTHS[rng.random_range(0..LENGTHS.len() as u64) as usize]).collect()
}

/// The density of a random model at one position, and then its gradient.
pub fn random_gradient(seed: u64) -> Result<Vec<f64>> {
    let model = Model::new(|m| {
        let free = |(k, len)| m.free(&format!("x{k}"), &[len], Constraint::real());
        let terms =
            random_terms(m, random_lengths(seed).into_iter().enumerate().map(free).collect::<Result<_>>()?, seed)?;
        terms.into_iter().enumerate().try_for_each(|(k, term)| m.factor(&format!("term{k}"), term))
    })?;
    let (position, mut found) = (wiggles(&[model.dim()]), vec![0.0; 1 + model.dim()]);
    // A run must owe nothing to the one before it.
    _ = model.log_density_grad(&vec![f64::NAN; model.dim()], &mut found[1..]);
    model.log_density_grad(&vec![0.7; model.dim()], &mut found[1..])?;
    found[0] = model.log_density_grad(position.as_slice().unwrap(), &mut found[1..])?;
    assert_eq!(model.log_density(position.as_slice().unwrap())?, found[0], "seed {seed}");
    Ok(found)
}

#[test]
fn random_models_have_the_gradients_of_a_tape() -> Result<()> {
    for seed in 0..1500 {
        let (tape, lengths) = (Tape::new(), random_lengths(seed));
        let position = wiggles(&[lengths.iter().sum()]);
        let mut rest = position.as_slice().unwrap();
        let inputs = lengths.iter().map(|&len| tape.var(rest.split_off(..len).unwrap())).collect::<Result<Vec<_>>>()?;
        let total = random_terms(&tape, inputs.clone(), seed)?.into_iter().map(Var::sum).reduce(|a, b| a + b).unwrap();
        let (gradients, mut expected) = (tape.gradient(total)?, vec![total.item()?]);
        inputs.into_iter().try_for_each(|input| gradients.get(input).map(|own| expected.extend(own)))?;
        assert_near(&format!("seed {seed}"), &random_gradient(seed)?, &expected, 1e-10);
    }
    Ok(())
}

#[test]
fn a_function_that_undoes_another_keeps_the_domain_of_that_one() -> Result<()> {
    let pairs: [for<'t> fn(Var<'t>) -> Var<'t>; 2] = [|x| x.sqrt().square(), |x| x.ln().exp()];
    for (pair, len) in pairs.into_iter().flat_map(|pair| [1, 3, 9, 40, 700].map(|len| (pair, len))) {
        let model = Model::new(|m| m.factor("f", pair(m.free("x", &[len], Constraint::real())?)))?;
        let (mut position, mut gradient) = (vec![2.0; len], vec![0.0; len]);
        assert_eq!(model.log_density_grad(&position, &mut gradient)?, 2.0 * len as f64);
        assert_eq!(gradient, vec![1.0; len]);
        position[len - 1] = -2.0;
        assert_fails(model.log_density(&position), ErrorKind::InvalidParameter, "statement \"f\"");

        let masked = Model::new(|m| {
            m.free("x", &[len], Constraint::real()).and_then(|x| m.factor("f", x.greater(0.0).select(pair(x), 0.0)))
        })?;
        assert_eq!(masked.log_density_grad(&position, &mut gradient)?, 2.0 * (len - 1) as f64);
        assert_eq!(gradient.iter().sum::<f64>(), (len - 1) as f64);
    }
    Ok(())
}

#[test]
fn a_constrained_parameter_is_what_biject_to_gives() -> Result<()> {
    let sets = [
        Constraint::ordered(),
        Constraint::positive_ordered(),
        Constraint::simplex(),
        Constraint::correlation_cholesky(),
    ];
    for ((number, set), batch) in sets.iter().enumerate().flat_map(|set| [&[][..], &[2, 4]].map(|batch| (set, batch))) {
        // The last sizes are past those that a model spells out.
        for dim in [1, 2, 3, 6, 7, 18] {
            let (shape, transform) = ([batch, &[dim; 2][..1 + usize::from(number == 3)]].concat(), biject_to(set)?);
            let (x, weights, tape) = (wiggles(&transform.inverse_shape(&shape)?), wiggles(&shape), Tape::new());
            let model = Model::new(|m| m.factor("f", m.free("x", &shape, set.clone())? * &weights))?;
            let (position, mut found) = (x.as_slice().unwrap(), vec![0.0; 1 + x.len()]);
            found[0] = model.log_density_grad(position, &mut found[1..])?;

            let (what, input) = (format!("set {number}, shape {shape:?}"), tape.var(&x)?);
            let total =
                (tape.forward(&transform, input)? * &weights).sum() + tape.log_jacobian(&transform, input)?.sum();
            assert_near(&what, &found, [total.item()?].iter().chain(&tape.gradient(total)?.get(input)?), 1e-13);
            assert_near(&what, model.constrain(position)?.get("x")?, &transform.forward(&x)?, 1e-14);
        }
    }
    Ok(())
}
