//! Prices an Asian call by plain, antithetic and Sobol sampling, and plots each one's error against the paths drawn.
//!
//! The option is on the geometric average, whose price is known exactly (Kemna and Vorst, 1990).
//!
//! `cargo run --release --features plot --example quasi_monte_carlo [PICTURE.svg] [LOG2_OF_MOST_PATHS]`

use indicatif::ProgressIterator;
use ndprob::math::normal_tails;
use ndprob::monte_carlo::{Estimate, Estimator, Sobol, antithetic, uniform_points};
use ndprob::ndarray::{Array1, Array2, Axis};
use ndprob::prelude::*;
use plotters::prelude::*;
use std::error::Error;

const DATES: usize = 12;
const SPOT: f64 = 100.0;
const STRIKE: f64 = 100.0;
const RATE: f64 = 0.05;
const VOLATILITY: f64 = 0.2;
const REPEATS: usize = 24;
const METHODS: [(&str, RGBColor); 3] =
    [("plain", RGBColor(213, 94, 0)), ("antithetic", RGBColor(0, 158, 115)), ("Sobol", RGBColor(0, 114, 178))];

fn main() -> Result<(), Box<dyn Error>> {
    run(std::env::args().skip(1))
}

pub(crate) fn run(mut arguments: impl Iterator<Item = String>) -> Result<(), Box<dyn Error>> {
    let path = arguments.next().unwrap_or_else(|| "target/quasi_monte_carlo.svg".into());
    let most: u32 = arguments.next().map_or(Ok(13), |text| text.parse())?;
    if !(10..=32).contains(&most) {
        return Err("the logarithm of the most paths must be from 10 to 32".into());
    }

    let time = |date: usize| (date + 1) as f64 / DATES as f64;
    let drift = Array1::from_shape_fn(DATES, |date| SPOT.ln() + (RATE - 0.5 * VOLATILITY.powi(2)) * time(date));
    let covariance = Array2::from_shape_fn((DATES, DATES), |(i, j)| VOLATILITY.powi(2) * time(i.min(j)));
    let exact = black_price(drift.sum() / DATES as f64, covariance.sum().sqrt() / DATES as f64);
    let log_prices = MultivariateNormal::new(&drift, &covariance)?;
    let payoff = |points: &Array2<f64>| {
        let log_average = log_prices.transform_uniform(points)?.sum_axis(Axis(1)) / DATES as f64;
        Ok(log_average.mapv(|log| (-RATE).exp() * (log.exp() - STRIKE).max(0.0)))
    };

    let (sobol, mut errors) = (Sobol::new(DATES)?, Vec::new());
    for power in (5..most + 1).progress() {
        let (paths, key) = (1 << power, Key::new(power.into()));
        let plain = |key| Estimator::new(key).run(paths, |rows, key| payoff(&uniform_points(rows, DATES, key)?));
        let paired = |key| {
            Estimator::new(key).run(paths / 2, |rows, key| antithetic(&uniform_points(rows, DATES, key)?, payoff))
        };
        let runs = [repeat(key, plain)?, repeat(key, paired)?, sobol.integrate(paths, REPEATS, key, payoff)?];
        errors
            .push((paths as f64, runs.map(|prices| (prices.variance() + (prices.mean() - exact).pow2()).sum().sqrt())));
    }

    let (paths, last) = errors[errors.len() - 1];
    println!("The price is {exact:.4}. Root mean square errors with {paths} paths:");
    METHODS.iter().zip(last).for_each(|((name, _), error)| println!("{name:10} {error:.4}"));
    // The payoff's standard deviation is about 8.
    assert!(last[..2].iter().all(|&error| error < 12.0 / paths.sqrt()) && last[2] < last[0] / 4.0);
    plot(&path, &errors)
}

/// The spread of independent runs, each of which becomes one row.
fn repeat(key: Key, run: impl Fn(Key) -> ndprob::Result<Estimate> + Sync) -> ndprob::Result<Estimate> {
    let one =
        |rows: std::ops::Range<usize>, key: Key| Ok(run(key.child(rows.start as u64))?.mean().insert_axis(Axis(0)));
    Estimator::new(key).block_rows(1).run(REPEATS, one)
}

/// The price of a call on a quantity whose logarithm is normal.
fn black_price(loc: f64, scale: f64) -> f64 {
    let d = (loc - STRIKE.ln()) / scale;
    (-RATE).exp() * ((loc + 0.5 * scale * scale).exp() * normal_tails(d + scale).cdf - STRIKE * normal_tails(d).cdf)
}

fn plot(path: &str, errors: &[(f64, [f64; 3])]) -> Result<(), Box<dyn Error>> {
    std::path::Path::new(path).parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let canvas = SVGBackend::new(path, (720, 440)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let (most, [.., least]) = errors[errors.len() - 1];
    let mut chart = ChartBuilder::on(&canvas)
        .caption("An Asian option on 12 dates", ("sans-serif", 22))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(64)
        .build_cartesian_2d((25.0..1.3 * most).log_scale(), (0.5 * least..3.0).log_scale())?;
    chart
        .configure_mesh()
        .x_desc("paths")
        .y_desc("root mean square error")
        .x_label_formatter(&|paths| format!("{paths}"))
        .label_style(("sans-serif", 16))
        .light_line_style(BLACK.mix(0.04))
        .draw()?;
    for (method, (name, color)) in METHODS.into_iter().enumerate() {
        let line = errors.iter().map(|(paths, errors)| (*paths, errors[method]));
        chart
            .draw_series(LineSeries::new(line, color.filled().stroke_width(2)).point_size(3))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], color.stroke_width(2)));
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperRight).label_font(("sans-serif", 16)).background_style(WHITE).draw()?;
    Ok(canvas.present()?)
}
