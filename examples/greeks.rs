//! A call option's price and its sensitivities, from one backward pass over a simulation.

use ndprob::autodiff::Tape;
use ndprob::prelude::*;

const STRIKE: f64 = 105.0;

pub(crate) fn main() -> ndprob::Result<()> {
    let tape = Tape::new();
    let [spot, volatility, rate, years] = [tape.var(100.0)?, tape.var(0.25)?, tape.var(0.03)?, tape.var(2.0)?];
    let (spread, discount) = (volatility * years.sqrt(), (-rate * years).exp());

    let at_expiry = LogNormal::new((spot / discount).ln() - spread.square() / 2.0, spread)?;
    let draws = tape.rsample_keyed(&at_expiry, &[1_000_000], Key::new(1))?;
    let simulated = discount * (draws - STRIKE).max(0.0).mean();

    // The formula of Black and Scholes (1973) goes on the same tape.
    let (normal, d) = (Normal::new(0.0, 1.0)?, (spot / discount / STRIKE).ln() / spread + spread / 2.0);
    let exact = spot * tape.cdf(&normal, d)? - STRIKE * discount * tape.cdf(&normal, d - spread)?;

    let (found, expected) = (tape.gradient(simulated)?, tape.gradient(exact)?);
    let mut rows = vec![("price", simulated.item()?, exact.item()?)];
    for (name, input, sign) in
        [("delta", spot, 1.0), ("vega", volatility, 1.0), ("rho", rate, 1.0), ("theta", years, -1.0)]
    {
        rows.push((name, sign * found.get(input)?.item()?, sign * expected.get(input)?.item()?));
    }
    println!("       simulated     exact");
    for (name, simulated, exact) in rows {
        println!("{name:5}  {simulated:9.4}  {exact:8.4}");
        assert!((simulated / exact - 1.0).abs() < 0.01);
    }
    Ok(())
}
