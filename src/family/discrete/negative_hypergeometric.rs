//! The negative hypergeometric distribution.

use super::beta_binomial::BetaBinomialAt;

crate::family! {
    /// The negative hypergeometric distribution: that of the successes that are drawn without replacement before a
    /// given number of failures.
    ///
    /// It matches `scipy.stats.nhypergeom(population, successes, failures)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = NegativeHypergeometric::new(20.0, 8.0, 3.0)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.70381837).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct NegativeHypergeometric;

    /// From the size of the population, its number of successes, and the number of failures at which drawing stops.
    fn new(population: Count, successes: Count, failures: Count) -> BetaBinomialAt
    where
        population: "at most 1e15" if population <= 1e15;
        failures: "from 1 to population - successes" if failures >= 1.0 && failures <= population - successes;
    {
        BetaBinomialAt { trials: successes, a: failures, b: population - successes - failures + 1.0 }
    }
}
