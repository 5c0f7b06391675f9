//! The capital that an insurer needs for three lines of business, whose yearly losses are compound sums under a copula.
//!
//! Two known answers check it: the mean loss, and the first line's quantile, which has a closed form.
//!
//! `cargo run --release --example insurance`

use ndprob::monte_carlo::Estimator;
use ndprob::ndarray::Axis;
use ndprob::prelude::*;

const LEVEL: f64 = 0.995;
const CELLS: usize = 2048;

pub(crate) fn main() -> ndprob::Result<()> {
    // The reinsurer pays what any one fire costs above 50.
    let fire = Censored::new(Pareto::new(2.0, 1.8)?, 0.0, 50.0)?;
    let lines = [
        ("storms", Compound::new(Geometric::new(0.2)?, Exponential::new(0.1)?)?.with_grid(CELLS)?),
        ("motor", Compound::new(Poisson::new(120.0)?, LogNormal::new(-0.5, 1.0)?)?.with_grid(CELLS)?),
        ("fires", Compound::new(Poisson::new(9.0)?, fire)?.with_grid(CELLS)?),
    ];
    let (mut mean, mut apart) = (0.0, 0.0);
    for (name, line) in &lines {
        let [own_mean, quantile, error] = [line.mean()?.item()?, line.icdf(LEVEL)?.item()?, line.grid_error()?.item()?];
        println!("{name:7} mean {own_mean:6.1}, worst year in 200 {quantile:6.1}, cdf within {error:.0e}");
        (mean, apart) = (mean + own_mean, apart + quantile);
    }
    // A geometric number of exponential losses passes x with probability 0.8 exp(−0.02 x).
    assert!((lines[0].1.icdf(LEVEL)?.item()? - f64::ln(0.8 / (1.0 - LEVEL)) / 0.02).abs() < 0.05);

    // Under Gumbel's copula the worst years come together.
    let portfolio = GumbelCopula::new(3, 1.5)?.with_margins(lines.map(|(_, line)| line.into_dyn()).into())?;
    let total = |rows, key| Ok(portfolio.sample_rows(rows, key)?.sum_axis(Axis(1)));
    let estimate = Estimator::new(Key::new(1)).quantiles(0.001).run(400_000, total)?;
    let (together, shortfall) = (estimate.quantile(LEVEL)?.item()?, estimate.expected_shortfall(LEVEL)?.item()?);
    println!("together {together:.1}, against {apart:.1} apart; expected shortfall {shortfall:.1}");
    assert!((estimate.mean().item()? - mean).abs() < 4.0 * estimate.standard_error().item()?);
    Ok(())
}
