//! A regression in which each group has its own intercept and slope, and the two are correlated.

use ndprob::model::{Model, NutsOptions};
use ndprob::ndarray::{Array1, Axis, s};
use ndprob::prelude::*;

const GROUPS: usize = 60;
const VISITS: usize = 8;

pub(crate) fn main() -> ndprob::Result<()> {
    // The lines have spreads of 2 and 0.5, with a correlation of −0.6.
    let mut rng = ndprob::rng(5);
    let lines = MultivariateNormal::new([10.0, 1.0], [[4.0, -0.6], [-0.6, 0.25]])?.sample(&[GROUPS], &mut rng)?;
    let group: Vec<usize> = (0..GROUPS * VISITS).map(|row| row / VISITS).collect();
    let time: Array1<f64> = (0..GROUPS * VISITS).map(|row| (row % VISITS) as f64 - 3.5).collect();
    let own = lines.select(Axis(0), &group);
    let y = Normal::new(&own.slice(s![.., 0]) + &own.slice(s![.., 1]) * &time, 1.5)?.sample(&[], &mut rng)?;

    let model = Model::new(|m| {
        let mean = m.param("mean", Normal::new(0.0, [20.0, 5.0])?)?;
        let spread = m.param("spread", HalfNormal::new([5.0, 2.0])?)?;
        let factor = m.param("factor", LKJCholesky::new(2, 2.0)?)?;
        _ = m.record("correlation", factor.get(1).get(0))?;
        let population = MultivariateNormal::from_cholesky(mean, spread.unsqueeze(Axis(1)) * factor)?;
        let own = m.param("lines", population.expand(&[GROUPS])?)?.index_select(Axis(0), &group).t();
        let noise = m.param("noise", HalfNormal::new(5.0)?)?;
        m.observe("y", Normal::new(own.get(0) + own.get(1) * &time, noise)?, &y)
    })?;
    let mut summary = model.nuts(&NutsOptions::new(), Key::new(1))?.summary()?;
    summary.rows.retain(|row| !row.name.starts_with("lines") && !row.name.starts_with("factor"));
    println!("{summary}");

    assert!(summary.warnings.is_empty());
    for (row, truth) in summary.rows.iter().zip([10.0, 1.0, 2.0, 0.5, -0.6, 1.5]) {
        assert!((row.mean - truth).abs() < 3.0 * row.sd, "{}", row.name);
    }
    Ok(())
}
