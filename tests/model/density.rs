//! Log-densities of positions, and the maps between those and named values.

use crate::assert_fails;
use crate::autodiff::assert_near;
use crate::compose::support::{A, INF, array, check_slopes, wiggles};
use ndprob::model::{Model, Scope};
use ndprob::ndarray::{ArrayD, Axis};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};
use std::f64::consts::{LN_2, PI};

fn check_gradient(model: &Model<'_>, position: &ArrayD<f64>) -> Result<()> {
    let mut gradient = ArrayD::zeros(position.shape());
    model.log_density_grad(position.as_slice().unwrap(), gradient.as_slice_mut().unwrap())?;
    let density = |inputs: &[ArrayD<f64>]| model.log_density(inputs[0].as_slice().unwrap());
    check_slopes(&format!("{model:?}"), std::slice::from_ref(position), &[gradient], &density);
    Ok(())
}

#[test]
fn a_small_model_has_the_density_that_is_worked_out_by_hand() -> Result<()> {
    let model = Model::new(|m| {
        let (mu, rate) = (m.param("mu", Normal::new(0.0, 2.0)?)?, m.param("rate", Exponential::new(3.0)?)?);
        m.observe("y", Normal::new(mu, rate)?, [1.0, 2.0])?;
        m.factor("f", -m.record("product", mu * rate)?)
    })?;
    let joint = -1.5 * (2.0 * PI).ln() - LN_2 - 0.5 + 3_f64.ln() - 6.0 - 2.0 * LN_2 - 0.125 - 4.0;
    let (values, mut gradient) = ([("rate", 2.0), ("mu", 2.0)], [0.0; 2]);
    let found = [model.log_joint(&values)?, model.log_density_grad(&[2.0, LN_2], &mut gradient)?];
    assert_near("densities", &found, &[joint, joint + LN_2], 1e-14);
    assert_near("gradient", &gradient, &[-0.5 - 0.25 - 2.0, -6.0 - 2.0 + 0.25 - 4.0 + 1.0], 1e-14);
    assert_near("position", &model.unconstrain(&values)?, &[2.0, LN_2], 1e-15);
    assert_near("product", model.constrain(&[2.0, LN_2])?.get("product")?, &[4.0], 1e-15);
    assert_eq!(model.log_joint(&[("mu", 2.0), ("rate", -1.0)])?, -INF);
    assert_fails(model.log_joint(&values[..1]), ErrorKind::Index, "\"mu\"");
    assert_fails(model.unconstrain(&[("mu", 0.0), ("rate", -1.0)]), ErrorKind::InvalidValue, "\"rate\"");
    assert_fails(model.log_density(&[0.0]), ErrorKind::Shape, "dim is 2");
    Ok(())
}

/// Each has a proper prior on two unconstrained numbers.
const PRIORS: &[fn(&Scope) -> Result<()>] = &[
    |m| m.param("x", Beta::new([2.0, 3.0], 1.5)?).map(drop),
    |m| m.param("x", Dirichlet::new([2.0, 3.0, 1.5])?).map(drop),
    |m| m.param("x", LKJCholesky::new(2, [1.5, 3.0])?).map(drop),
    |m| m.param("x", Uniform::new(0.0, m.param("top", Gamma::new(3.0, 1.0)?)?)?).map(drop),
    |m| m.param("x", Pareto::new(m.param("least", Gamma::new(3.0, 1.0)?)?, 3.0)?).map(drop),
    |m| m.param("x", Truncated::new(Normal::new(0.0, 1.0)?, -INF, m.param("top", Normal::new(1.0, 1.0)?)?)?).map(drop),
    |m| {
        let low = m.param("low", Normal::new(0.0, 1.0)?)?;
        m.param("x", Truncated::new(Normal::new(0.5, 1.0)?, low, low + 2.0)?).map(drop)
    },
    |m| {
        let shift = Transform::affine(m.param("shift", Normal::new(0.0, 1.0)?)?, -2.0)?;
        m.param("x", Transformed::new(Gamma::new(2.0, 1.0)?, shift)?).map(drop)
    },
    |m| {
        let x = m.free("x", &[2], Constraint::ordered())?;
        m.observe("prior", Normal::new(0.0, 1.0)?, x).and(m.factor("orders", LN_2))
    },
];

/// A missing or wrong Jacobian would change the integral.
#[test]
fn a_prior_integrates_to_one_over_positions_even_where_a_var_bounds_it() -> Result<()> {
    for (number, prior) in PRIORS.iter().enumerate() {
        let (model, grid) = (Model::new(prior)?, || (-80..=80).map(|i| f64::from(i) / 4.0));
        let heights = grid().flat_map(|a| grid().map(move |b| [a, b])).map(|at| model.log_density(&at).map(f64::exp));
        let total = heights.sum::<Result<f64>>().unwrap_or_else(|error| panic!("prior {number}: {error}"));
        assert_near(&format!("prior {number}"), &[total / 16.0], &[1.0], 1e-3);
        check_gradient(&model, &wiggles(&[2]))?;
    }
    Ok(())
}

#[test]
fn positions_and_named_values_map_onto_each_other() -> Result<()> {
    let model = Model::new(|m| {
        let shares = m.param("shares", Dirichlet::new([[1.0, 2.0, 3.0]; 2])?)?;
        let covariance = m.param("covariance", Wishart::new(5.0, A)?)?;
        let factor = m.param("factor", LKJCholesky::new(3, 2.0)?)?;
        let cuts = m.free("cuts", &[3], Constraint::positive_ordered())?;
        let below = m.free("below", &[3], Constraint::interval(-1.0, cuts)?)?;
        m.observe("y", MultivariateNormal::new(below, covariance)?, wiggles(&[4, 3]))?;
        m.observe("z", MultivariateNormal::from_cholesky(shares, factor)?, wiggles(&[2, 3]))
    })?;
    let lengths: Vec<_> = model.params().into_iter().map(|(_, _, places)| places.len()).collect();
    assert_eq!(lengths, [4, 6, 3, 3, 3]);
    let position = wiggles(&[model.dim()]);
    assert_near("round trip", &model.unconstrain(&model.constrain(position.as_slice().unwrap())?)?, &position, 1e-12);
    check_gradient(&model, &position)
}

#[test]
fn weights_count_as_repeats_and_a_mask_hides_missing_data() -> Result<()> {
    let density = |observe: &dyn Fn(&Scope, Gamma<'_>) -> Result<()>| {
        let model = Model::new(|m| observe(m, Gamma::new(m.free("a", &[], Constraint::positive())?, 2.0)?))?;
        let mut found = [0.0; 2];
        found[0] = model.log_density_grad(&[0.3], &mut found[1..])?;
        Ok::<_, ndprob::Error>(found)
    };
    let expected = density(&|m, d| m.observe("y", d, [1.0, 1.0, 3.0]))?;
    let weighted = density(&|m, d| m.observe_weighted("y", d, [1.0, -5.0, 3.0], [2.0, 0.0, 1.0]))?;
    let masked = density(&|m, d| m.observe_weighted("y", d, [1.0, f64::NAN, 1.0, 3.0], [true, false, true, true]))?;
    assert_near("weighted and masked", weighted.iter().chain(&masked), expected.iter().chain(&expected), 1e-14);
    Ok(())
}

#[test]
fn a_model_may_be_invalid_at_the_origin_and_then_names_the_statement() -> Result<()> {
    for len in [1, 20, 2000] {
        let model = Model::new(|m| {
            let scale = m.free("scale", &[], Constraint::real())?;
            m.observe("y", Normal::new(0.0, scale * (wiggles(&[len]) + 2.0))?, wiggles(&[len]))
        })?;
        assert!(model.log_density(&[1.0])?.is_finite());
        for position in [0.0, -1.0, f64::NAN, INF] {
            assert_fails(model.log_density(&[position]), ErrorKind::InvalidParameter, "statement \"y\"");
            assert_fails(model.log_density_grad(&[position], &mut [0.0]), ErrorKind::InvalidParameter, "scale");
        }
    }
    Ok(())
}

#[test]
fn the_layout_of_the_data_and_the_number_of_threads_change_no_bit() -> Result<()> {
    let (x, y) = (wiggles(&[90_001, 3]), wiggles(&[90_001]).mapv(|x| f64::from(x > 0.2)));
    let column_major = x.t().as_standard_layout().into_owned().reversed_axes();
    let run = |x: &ArrayD<f64>| {
        let model = Model::new(|m| {
            let beta = m.param("beta", Normal::new(0.0, [1.0; 3])?)?;
            m.observe("y", Bernoulli::from_logits(m.constant(x)?.matmul(beta))?, &y)
        })?;
        let mut found = [0.0; 4];
        found[0] = model.log_density_grad(&[0.1, -0.2, 0.3], &mut found[1..])?;
        Ok::<_, ndprob::Error>(found)
    };
    let found = crate::on_threads(1, || run(&x))?;
    assert_eq!(found, crate::on_threads(3, || run(&column_major))?);
    let beta = array(&[3], &[0.1, -0.2, 0.3]);
    let residuals = &y - (&x * &beta).sum_axis(Axis(1)).mapv(|logit| 1.0 / (1.0 + (-logit).exp()));
    assert_near("gradient", &found[1..], &((x * residuals.insert_axis(Axis(1))).sum_axis(Axis(0)) - beta), 1e-11);
    Ok(())
}

#[test]
fn fields_directions_and_rankings_serve_as_priors_and_likelihoods() -> Result<()> {
    let edges = [[0, 1], [1, 2], [2, 0], [2, 3]];
    let model = Model::new(|m| {
        let (size, share) = (m.param("size", Gamma::new(2.0, 1.0)?)?, m.param("share", Beta::new(2.0, 2.0)?)?);
        let effects = m.param("effects", ZeroSumNormal::new(size, 4)?)?;
        let field = m.param("field", ConditionalAutoregressive::intrinsic(4, size, &edges)?)?;
        let (heading, correlation) =
            (m.param("heading", UniformSphere::new(3)?)?, m.param("correlation", LKJ::new(2, size)?)?);
        let cuts = m.free("cuts", &[2], Constraint::ordered())?;
        m.observe("map", ConditionalAutoregressive::new(effects, share, size, &edges)?, [0.3, -1.0, 0.2, 2.0])?;
        m.observe("race", PlackettLuce::new(field)?, [[2.0, 0.0, 3.0, 1.0], [0.0, 1.0, 2.0, 3.0]])?;
        m.observe("wind", VonMisesFisher::new(heading, size)?, [0.6, 0.0, 0.8])?;
        m.observe("table", MatrixNormal::new(share, correlation, [[2.0]])?, [[0.5], [-0.7]])?;
        m.observe("path", MultivariateNormal::from_semidefinite(share, correlation)?, [0.5, -0.7])?;
        m.observe("ranks", GumbelCopula::new(2, size + 1.0)?, [0.3, 0.6])?;
        m.observe("grades", OrderedProbit::new(share, cuts)?, [0.0, 1.0, 2.0])?;
        m.observe("wins", PoissonBinomial::new(effects.sigmoid())?, [1.0, 4.0])?;
        m.observe("visits", Hurdle::new(Poisson::new(size)?, share)?, [0.0, 3.0])?;
        m.observe("ages", Discretized::rounded(Normal::new(size, 2.0)?)?, [1.0, 5.0])?;
        m.observe("record", OrderStatistic::maximum(Folded::new(Normal::new(share, size)?)?, 5)?, 2.5)
    })?;
    assert_eq!(model.dim(), 13);
    check_gradient(&model, &wiggles(&[13]))
}
