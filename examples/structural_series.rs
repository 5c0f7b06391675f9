//! Fits a trend and seasons to the carbon dioxide at Mauna Loa by maximum likelihood, and plots a forecast.
//!
//! The data are in the public domain: Keeling and Whorf (2004), *Atmospheric CO2 concentrations derived from flask air
//! samples at sites in the SIO network*, as statsmodels has them. scripts/series_reference.py gives the answers of
//! statsmodels' `UnobservedComponents`.
//!
//! `cargo run --release --features plot --example structural_series [PICTURE.svg]`

use ndprob::model::{MaximizeOptions, MaximumStatus, Model};
use ndprob::ndarray::{Array2, Axis, arr1};
use ndprob::prelude::*;
use ndprob::{IntoOperand, Result, plot};
use std::path::PathBuf;

/// Parts per million in February, May, August and November, from 1959 to 1982. One month was not measured.
#[rustfmt::skip]
const CO2: [f64; 96] = [
    316.7, 318.3, 314.9, 314.9, 317.0, 319.9, 315.8, 315.0, 317.6, 320.5, 316.8, 316.0, 318.6, 320.9, 317.7, 316.5,
    319.0, 322.1, 317.6, 317.0, f64::NAN, 322.0, 318.5, 317.7, 320.4, 322.1, 318.7, 318.9, 321.6, 324.0, 320.2, 319.9,
    322.4, 325.0, 320.8, 320.7, 323.0, 325.5, 321.9, 321.3, 324.3, 327.3, 323.5, 322.8, 326.0, 327.9, 324.7, 324.0,
    326.6, 328.8, 325.2, 324.8, 327.6, 330.0, 326.2, 326.4, 329.5, 332.4, 329.3, 328.0, 330.6, 333.0, 329.2, 328.4,
    331.3, 333.9, 330.0, 329.4, 332.6, 334.8, 330.7, 330.4, 333.4, 336.7, 332.9, 332.4, 335.4, 338.0, 334.6, 333.8,
    336.7, 339.4, 336.0, 335.2, 338.2, 341.3, 337.6, 337.1, 340.4, 342.8, 338.4, 338.4, 341.6, 344.0, 339.6, 339.3,
];

/// The state is the level, its slope, and the effects of the last three seasons. Four seasons' effects sum to 0.
const TRANSITION: [[f64; 5]; 5] = [
    [1.0, 1.0, 0.0, 0.0, 0.0],
    [0.0, 1.0, 0.0, 0.0, 0.0],
    [0.0, 0.0, -1.0, -1.0, -1.0],
    [0.0, 0.0, 1.0, 0.0, 0.0],
    [0.0, 0.0, 0.0, 1.0, 0.0],
];
const OBSERVATION: [[f64; 5]; 1] = [[1.0, 0.0, 1.0, 0.0, 0.0]];

/// The same function serves for a model's variables and for plain numbers.
fn series<'a>(
    moves: impl IntoOperand<'a, f64>,
    noise: impl IntoOperand<'a, f64>,
) -> Result<LinearGaussianStateSpace<'a>> {
    let (guess, vague) = ([315.0, 0.0, 0.0, 0.0, 0.0], Array2::<f64>::eye(5) * 100.0);
    LinearGaussianStateSpace::new(guess, vague, TRANSITION, moves, OBSERVATION, noise, CO2.len())
}

fn main() -> Result<()> {
    run(std::env::args().nth(1))
}

pub(crate) fn run(argument: Option<String>) -> Result<()> {
    let picture = argument.map_or_else(|| std::env::temp_dir().join("co2_forecast.svg"), PathBuf::from);
    let (path, only_level) = (arr1(&CO2).insert_axis(Axis(1)), Array2::from_diag(&arr1(&[1.0, 0.0, 0.0, 0.0, 0.0])));
    let model = Model::new(|m| {
        let noise = m.free("noise", &[], Constraint::positive())?;
        let wander = m.free("wander", &[], Constraint::positive())?;
        m.observe("co2", series(wander * wander * &only_level, (noise * noise).reshape(&[1, 1]))?, &path)
    })?;
    let best = model.maximize(&MaximizeOptions::new())?;
    println!("{best}");
    assert_eq!(best.status(), MaximumStatus::Converged);
    let (noise, wander) = (best.get("noise")?.item()?, best.get("wander")?.item()?);
    assert!((noise - 0.199_325).abs() < 1e-5 && (wander - 0.268_105).abs() < 1e-5);
    assert!((best.log_likelihood() + 64.751_247).abs() < 1e-6);

    let fitted = series(only_level * wander.powi(2), [[noise.powi(2)]])?;
    println!("The level rose by {:.2} ppm a year.", 4.0 * fitted.smooth(&path)?.0[[0, 1]]);
    let future = fitted.forecast(&path, 20)?;
    let (mean, spread) = (future.mean()?[[19, 0]], future.stddev()?[[19, 0]]);
    println!("The forecast for November 1987 is {mean:.1} ± {spread:.1} ppm.");
    assert!((mean - 344.629_15).abs() < 1e-4 && (spread - 1.350_36).abs() < 1e-4);

    let draws = future.sample_keyed(&[4000], Key::new(1))?.index_axis_move(Axis(2), 0);
    plot::forecast(&picture, "CO2 by quarter from 1959", CO2, draws)?;
    println!("The picture is {}.", picture.display());
    Ok(())
}
