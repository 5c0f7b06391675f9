//! Fits a Weibull distribution to a censored life test, by maximum likelihood.
//!
//! The data are from section 8.4.1.3 of the NIST/SEMATECH e-Handbook of Statistical Methods.

use ndprob::model::{MaximizeOptions, MaximumStatus, Model};
use ndprob::prelude::*;

/// Ten failures, and ten units that were still running when the test ended.
const HOURS: [f64; 11] = [54.0, 187.0, 216.0, 240.0, 244.0, 335.0, 361.0, 373.0, 375.0, 386.0, END];
const UNITS: [u8; 11] = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 10];
const END: f64 = 500.0;

pub(crate) fn main() -> ndprob::Result<()> {
    let model = Model::new(|m| {
        let scale = m.free("scale", &[], Constraint::positive())?;
        let shape = m.free("shape", &[], Constraint::positive())?;
        let lifetime = Weibull::new(scale, shape)?;
        _ = m.record("median", m.icdf(&lifetime, 0.5)?)?;
        m.observe_weighted("hours", Censored::new(lifetime, 0.0, END)?, HOURS, UNITS)
    })?;
    let best = model.maximize(&MaximizeOptions::new())?;
    println!("{best}");
    assert_eq!(best.status(), MaximumStatus::Converged);
    let [low, high] = best.profile_interval("median", &[], 0.95)?;
    println!("With 95% confidence the median life is between {low:.0} and {high:.0} hours.");

    let (scale, shape) = (best.get("scale")?.item()?, best.get("shape")?.item()?);
    assert!((scale - 606.53).abs() < 0.01 && (shape - 1.7208).abs() < 1e-4);
    assert!((best.log_likelihood() + 75.135).abs() < 1e-3);
    Ok(())
}
