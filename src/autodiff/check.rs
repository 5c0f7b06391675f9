//! Checking a gradient against differences.

use super::{Tape, Var};
use crate::Result;
use crate::error::ensure;
use crate::shape::unravel;
use ndarray::ArrayD;

/// The step of a difference, as a share of its number's size, and the error that is forgiven, as a share of the slope.
const STEP: f64 = 1e-4;
const TOLERANCE: f64 = 1e-6;

/// Compares a function's gradient in each number of the `inputs` with extrapolated central differences.
///
/// It fails, and names the number, if they differ by more than a millionth and what rounding explains. The function may give
/// an array, and must be smooth within 0.01% of the inputs. It is called four times for each number.
pub fn check_gradient(
    inputs: &[ArrayD<f64>],
    function: impl for<'t> Fn(&'t Tape, &[Var<'t>]) -> Result<Var<'t>>,
) -> Result<()> {
    fn vars<'t>(tape: &'t Tape, inputs: &[ArrayD<f64>]) -> Result<Vec<Var<'t>>> {
        inputs.iter().map(|input| tape.var(input)).collect()
    }
    let tape = Tape::new();
    let own = vars(&tape, inputs)?;
    let (output, mut weight) = (function(&tape, &own)?, 0.0_f64);
    // Unequal weights show a gradient that goes to the wrong element.
    let weights = output.value()?.mapv(|_| {
        weight = (weight + 0.618_033_988_749_895).fract();
        0.5 + weight
    });
    let (gradients, size) = (tape.vjp(output, &weights)?, (output.value()?.abs() * &weights).sum());
    let mut moved: Vec<_> = inputs.iter().map(|input| input.as_standard_layout().into_owned()).collect();
    for (number, input) in inputs.iter().enumerate() {
        for (at, (&x, &found)) in input.iter().zip(&gradients.get(own[number])?).enumerate() {
            let (index, step) = (unravel(at, input.shape()), STEP * x.abs().max(0.01));
            let mut total_at = |x: f64| {
                let tape = Tape::new();
                moved[number][&index[..]] = x;
                Ok::<_, crate::Error>((function(&tape, &vars(&tape, &moved)?)?.value()? * &weights).sum())
            };
            let mut slope =
                |step: f64| Ok::<_, crate::Error>((total_at(x + step)? - total_at(x - step)?) / (2.0 * step));
            let expected = (4.0 * slope(step / 2.0)? - slope(step)?) / 3.0;
            moved[number][&index[..]] = x;
            let holds =
                (found - expected).abs() <= TOLERANCE * expected.abs() + 256.0 * f64::EPSILON * (size + 1.0) / step;
            ensure!(
                holds,
                InvalidValue,
                "the gradient in input {number} at index {index:?} is {found}, but differences give {expected}"
            );
        }
    }
    Ok(())
}
