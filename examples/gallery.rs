//! Draws histograms of several families under their densities, and checks that the two agree.
//!
//! `cargo run --release --features plot --example gallery [PICTURE.svg]`

use ndprob::ndarray::Array1;
use ndprob::prelude::*;
use plotters::coord::Shift;
use plotters::prelude::*;
use std::error::Error;
use std::ops::Range;

const DRAWS: usize = 50_000;
const BINS: usize = 36;
/// The points of the density's curve in each bin.
const DETAIL: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    run(std::env::args().nth(1))
}

pub(crate) fn run(argument: Option<String>) -> Result<(), Box<dyn Error>> {
    let path = argument.unwrap_or_else(|| "target/gallery.svg".into());
    let pi = std::f64::consts::PI;
    let panels = [
        Panel::density("Normal(0, 1)", &Normal::new(0.0, 1.0)?, -4.0..4.0)?,
        Panel::density("Gamma(3, 1)", &Gamma::new(3.0, 1.0)?, 0.0..12.0)?,
        Panel::density("Beta(5, 2)", &Beta::new(5.0, 2.0)?, 0.0..1.0)?,
        Panel::counts("Poisson(6)", &Poisson::new(6.0)?, 18)?,
        Panel::density("Laplace(0, 1)", &Laplace::new(0.0, 1.0)?, -5.0..5.0)?,
        Panel::density("VonMises(0, 1)", &VonMises::new(0.0, 1.0)?, -pi..pi)?,
        Panel::density("Triangular(0, 4, 1)", &Triangular::new(0.0, 4.0, 1.0)?, 0.0..4.0)?,
        Panel::counts("Geometric(0.25)", &Geometric::new(0.25)?, 18)?,
    ];

    std::path::Path::new(&path).parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let canvas = SVGBackend::new(&path, (960, 400)).into_drawing_area();
    canvas.fill(&WHITE)?;
    for (panel, area) in panels.iter().zip(canvas.split_evenly((2, 4))) {
        panel.check();
        panel.draw(&area)?;
    }
    canvas.present()?;
    println!("Every histogram agrees with its density. The picture is {path}.");
    Ok(())
}

struct Panel {
    title: &'static str,
    range: Range<f64>,
    /// The histogram, scaled as a density.
    heights: Vec<f64>,
    /// The density at the same number of evenly spaced points in each bin.
    curve: Vec<(f64, f64)>,
}

impl Panel {
    fn density(title: &'static str, d: &impl ndprob::Distribution, range: Range<f64>) -> ndprob::Result<Self> {
        Self::new(title, d, range, BINS, DETAIL)
    }

    fn counts(title: &'static str, d: &impl ndprob::Distribution, bins: usize) -> ndprob::Result<Self> {
        Self::new(title, d, -0.5..bins as f64 - 0.5, bins, 1)
    }

    fn new(
        title: &'static str,
        d: &impl ndprob::Distribution,
        range: Range<f64>,
        bins: usize,
        detail: usize,
    ) -> ndprob::Result<Self> {
        let width = (range.end - range.start) / bins as f64;
        let mut heights = vec![0.0; bins];
        for x in d.sample(&[DRAWS], &mut ndprob::rng(1))?.into_iter().filter(|x| range.contains(x)) {
            heights[(((x - range.start) / width) as usize).min(bins - 1)] += 1.0 / (DRAWS as f64 * width);
        }
        let grid = Array1::from_shape_fn(bins * detail, |i| range.start + (i as f64 + 0.5) * width / detail as f64);
        let curve = grid.iter().copied().zip(d.prob(&grid)?).collect();
        Ok(Self { title, range, heights, curve })
    }

    fn width(&self) -> f64 {
        (self.range.end - self.range.start) / self.heights.len() as f64
    }

    /// Each bin's count must be within about five standard deviations of what the density expects.
    fn check(&self) {
        let scale = DRAWS as f64 * self.width();
        for (height, points) in self.heights.iter().zip(self.curve.chunks(self.curve.len() / self.heights.len())) {
            let expected = scale * points.iter().map(|point| point.1).sum::<f64>() / points.len() as f64;
            let gap = (height * scale - expected).abs();
            assert!(gap < 5.0 * (expected + 1.0).sqrt(), "{} is off by {gap} near {}", self.title, points[0].0);
        }
    }

    fn draw(&self, area: &DrawingArea<SVGBackend<'_>, Shift>) -> Result<(), Box<dyn Error>> {
        let (bars, ink) = (RGBColor(158, 202, 225).filled(), RGBColor(8, 69, 148));
        let top = self.curve.iter().map(|point| point.1).fold(0.0, f64::max);
        let mut chart = ChartBuilder::on(area)
            .caption(self.title, ("sans-serif", 18))
            .margin(12)
            .x_label_area_size(22)
            .build_cartesian_2d(self.range.clone(), 0.0..1.08 * top)?;
        let mut axis = chart.configure_mesh();
        axis.disable_mesh()
            .x_labels(5)
            .x_label_formatter(&|x| format!("{x}"))
            .label_style(("sans-serif", 14))
            .draw()?;
        let edge = |bins: f64| self.range.start + bins * self.width();
        let bar = |(bin, &height): (usize, &f64)| {
            Rectangle::new([(edge(bin as f64 + 0.08), 0.0), (edge(bin as f64 + 0.92), height)], bars)
        };
        chart.draw_series(self.heights.iter().enumerate().map(bar))?;
        if self.curve.len() == self.heights.len() {
            chart.draw_series(self.curve.iter().map(|&point| Circle::new(point, 3, ink.filled())))?;
        } else {
            chart.draw_series(LineSeries::new(self.curve.iter().copied(), ink.stroke_width(2)))?;
        }
        Ok(())
    }
}
