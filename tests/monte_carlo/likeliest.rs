//! A categorical distribution's probabilities, and its top-k and top-p draws.

use crate::monte_carlo::{assert_close, assert_fails};
use ndprob::Result;
use ndprob::monte_carlo::{chi_square_test, uniform_points};
use ndprob::ndarray::Axis;
use ndprob::prelude::*;

#[test]
fn probabilities_are_normalised_and_their_logarithms_outlast_underflow() -> Result<()> {
    assert_eq!(Categorical::new([[1.0, 3.0], [2.0, 0.0]])?.probs()?.into_flat().to_vec(), [0.25, 0.75, 1.0, 0.0]);
    let d = Categorical::from_logits([5000.0, 3000.0])?.expand(&[3])?;
    assert_eq!(d.probs()?.shape(), [3, 2]);
    assert_eq!(d.log_probs()?.index_axis_move(Axis(0), 2).into_flat().to_vec(), [0.0, -2000.0]);
    Ok(())
}

#[test]
fn top_k_and_top_p_keep_what_a_stable_sort_does() -> Result<()> {
    // Rounding makes many ties.
    let logits = (uniform_points(0..6, 700, Key::new(1))? * 60.0).floor() / 4.0;
    let d = Categorical::from_logits(&logits)?;
    let by_count = [1, 2, 50, 699, 700, usize::MAX].map(|count| (d.top_k(count), count, 2.0));
    let by_mass = [1e-9, 0.3, 0.9, 0.999_999].map(|mass| (d.top_p(mass), usize::MAX, mass));
    for (kept, count, mass) in by_count.into_iter().chain(by_mass) {
        for (found, probs) in kept?.probs()?.rows().into_iter().zip(d.probs()?.rows()) {
            let mut order: Vec<_> = (0..700).collect();
            order.sort_by(|&a, &b| probs[b].total_cmp(&probs[a]));
            let (mut expected, mut held) = ([0.0; 700], 0.0);
            for &category in order.iter().take(count) {
                if held < mass {
                    (expected[category], held) = (probs[category], held + probs[category]);
                }
            }
            found.iter().zip(expected).for_each(|(&found, expected)| assert_close(found, expected / held, 1e-13));
        }
    }
    Ok(())
}

#[test]
fn the_nucleus_stops_at_a_mass_that_is_met_exactly_and_is_drawn_in_proportion() -> Result<()> {
    let d = Categorical::new([0.1, 0.6, 0.0, 0.3])?;
    let draws = d.top_p(0.9)?.sample_keyed(&[50_000], Key::new(2))?;
    assert!(draws.iter().all(|&draw| draw == 1.0 || draw == 3.0));
    assert!(chi_square_test(&draws, &Categorical::new([0.0, 2.0, 0.0, 1.0])?, [2.0], 0)?.p_value > 1e-3);
    assert_eq!(d.top_p(1.0)?.probs()?, d.probs()?);
    assert_eq!(Categorical::from_logits([f64::NEG_INFINITY, 0.0, f64::NEG_INFINITY])?.top_k(2)?.probs()?[1], 1.0);
    assert_fails(d.top_k(0), "at least one");
    [0.0, 1.5, f64::NAN].into_iter().for_each(|mass| assert_fails(d.top_p(mass), "above 0 and at most 1"));
    Ok(())
}
