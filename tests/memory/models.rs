//! A model's gradient allocates nothing once it has run.

use super::{bytes, counted, peak};
use crate::compose::support::{INF, wiggles};
use ndprob::Result;
use ndprob::autodiff::Var;
use ndprob::model::{Model, Scope};
use ndprob::ndarray::{Array2, ArrayD, Axis};
use ndprob::prelude::*;

/// Each is given positive data and a positive parameter of two numbers.
type Statements = for<'t> fn(&'t Scope, &ArrayD<f64>, Var<'t>) -> Result<()>;

const MODELS: &[(&str, Statements)] = &[
    ("regression", |m, y, x| {
        let columns = wiggles(&[2, y.len()]).reversed_axes();
        m.observe("y", StudentT::new(x.get(0), m.constant(&columns)?.matmul(x), x.get(1))?, y)
    }),
    ("groups", |m, y, x| {
        m.observe("y", Gamma::new(x.index_select(Axis(0), &Vec::from_iter((0..y.len()).map(|i| i % 2))), 1.0)?, y)
    }),
    ("mixture", |m, y, x| m.observe("y", Mixture::new(Categorical::new(x)?, Normal::new(x, x)?)?, y)),
    ("censored", |m, y, x| m.observe("y", Censored::new(Weibull::new(x.get(0), x.get(1))?, 0.0, y)?, y)),
    ("truncated", |m, y, x| m.observe("y", Truncated::new(Normal::new(x.get(0), 1.0)?, -x.get(1), INF)?, y)),
    ("bounded", |m, _, x| m.param("u", Uniform::new(-x, x)?).map(drop)),
    ("classes", |m, y, x| m.observe("y", Categorical::from_logits(x)?, y.mapv(|y| f64::from(y > 2.0)))),
    ("ordinal", |m, y, x| m.observe("y", OrderedLogistic::new(y, x.cumsum(Axis(0)))?, y.mapv(|y| f64::from(y > 2.0)))),
    ("shares", |m, _, x| m.observe("y", Multinomial::new(5.0, m.param("p", Dirichlet::new(x)?)?)?, [2.0, 3.0])),
    ("correlations", |m, y, x| {
        let factor = x.unsqueeze(Axis(1)) * m.param("factor", LKJCholesky::new(2, 2.0)?)?;
        m.observe("y", MultivariateNormal::from_cholesky(x, factor)?, wiggles(&[y.len(), 2]))
    }),
    ("covariance", |m, y, x| {
        let covariance = m.param("covariance", Wishart::new(4.0, Array2::<f64>::eye(2))?)?;
        m.observe("y", MultivariateNormal::new(x, covariance)?, wiggles(&[y.len(), 2]))
    }),
    ("process", |m, _, x| {
        let covariance = x.get(0) * Array2::<f64>::eye(50) + x.get(1);
        m.factor("f", covariance.cholesky().solve_lower(wiggles(&[50])).square() - covariance.log_det())
    }),
    ("recursion", |m, y, x| m.factor("f", y.iter().take(300).fold(x.get(0), |state, &y| (state * x.get(1) + y).ln()))),
];

#[test]
fn a_warm_gradient_allocates_nothing() {
    counted(1, || {
        let mut faults = Vec::new();
        for (len, &(name, statements)) in
            [3, 3000, 200_000].into_iter().flat_map(|len| MODELS.iter().map(move |own| (len, own)))
        {
            let y = wiggles(&[len]) + 2.0;
            let model = Model::new(|m| statements(m, &y, m.param("x", Gamma::new([2.0; 2], 1.0)?)?)).unwrap();
            let (position, mut gradient) = (vec![0.3; model.dim()], vec![0.0; model.dim()]);
            let mut call = || model.log_density_grad(&position, &mut gradient);
            assert!(call().unwrap().is_finite() && call().is_ok(), "{name}");
            faults.extend(Some((name, len, bytes(call))).filter(|(.., bytes)| *bytes > 0));
        }
        assert_eq!(faults, []);
    });
}

#[test]
fn small_models_that_take_turns_on_a_thread_allocate_nothing_and_keep_their_own_data() {
    counted(1, || {
        let build = |len: usize| {
            Model::new(|m| m.factor("f", m.free("x", &[], Constraint::real())? * vec![len as f64; len])).unwrap()
        };
        let models = [3, 300].map(build);
        let call = || models.each_ref().map(|model| model.log_density_grad(&[2.0], &mut [0.0]).unwrap());
        assert_eq!([call(), call()], [[18.0, 180_000.0]; 2]);
        assert_eq!(bytes(|| Ok(call())), 0);
    });
}

#[test]
fn a_regression_holds_a_few_copies_of_its_data_and_its_gradient_holds_none() {
    counted(2, || {
        let (x, y) = (wiggles(&[400_000, 4]), wiggles(&[400_000]));
        let build = || {
            Model::new(|m| {
                let beta = m.param("beta", Normal::new(0.0, [1.0; 4])?)?;
                m.observe("y", Normal::new(m.constant(&x)?.matmul(beta).exp(), beta.get(0).exp())?, &y)
            })
        };
        assert!(peak(build) < 3 * 8 * (x.len() + y.len()));
        let model = build().unwrap();
        assert!(peak(|| model.log_density_grad(&[0.1; 4], &mut [0.0; 4])) < 8 * y.len() / 4);
    });
}
