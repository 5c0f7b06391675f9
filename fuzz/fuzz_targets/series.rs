//! No series, with any parameters, shapes and paths, causes a panic, and strides change nothing that it gives.

#![no_main]

use ndprob::monte_carlo::{Brownian, Construction};
use ndprob::ndarray::ArrayD;
use ndprob::prelude::*;
use ndprob::{Distribution, Result};
use ndprob_fuzz::{Choices, Strided, assert_agree};

/// What every distribution is asked. Long paths are no fault, but are slow.
fn answers(series: &impl Distribution, path: &Strided<f64>) -> Vec<Result<ArrayD<f64>>> {
    let mut axes = series.batch_shape().iter().chain(series.event_shape().iter());
    if axes.try_fold(1_usize, |size, &length| size.checked_mul(length.max(1))).is_none_or(|size| size > 300) {
        return Vec::new();
    }
    let slopes = |x: &ArrayD<f64>| series.log_prob_grad(x).map(|own| own.value().to_owned());
    let draw = series.sample_keyed(&[], Key::new(1));
    let of_draw = draw.iter().flat_map(|x| [series.log_prob(x), slopes(x)]).collect::<Vec<_>>();
    [draw, series.log_prob(path.view()), series.mean(), series.variance(), series.entropy()]
        .into_iter()
        .chain(of_draw)
        .collect()
}

fn run(mut c: Choices, lay_out: fn(Strided<f64>) -> Strided<f64>) -> Result<Vec<Result<ArrayD<f64>>>> {
    let (kind, steps, ahead) = (c.below(7), c.count(), c.count());
    let (states, seen, short) = (1 + c.below(3), 1 + c.below(2), steps.min(40));
    let mut array = |shape: &[usize]| lay_out(c.array(shape, Choices::number));
    let [a, b, vector, matrix, path] = [&[][..], &[], &[states], &[states, states], &[short]].map(&mut array);
    Ok(match kind {
        0 | 1 => {
            let walk = match kind {
                0 => GaussianRandomWalk::new(a.view(), b.view(), steps)?,
                _ => GaussianRandomWalk::from_start(a.view(), b.view(), vector.view(), steps)?,
            };
            let later = walk.forecast(path.view(), ahead).map(|own| answers(&own, &path));
            answers(&walk, &path).into_iter().chain(later.unwrap_or_default()).collect()
        }
        2 => answers(&Autoregressive::new(a.view(), vector.view(), b.view(), steps)?, &path),
        3 => {
            let history = array(&[states]);
            answers(&Autoregressive::from_history(a.view(), vector.view(), b.view(), history.view(), steps)?, &path)
        }
        4 => {
            let (locs, scales) = (array(&[states]), array(&[states]));
            let chain =
                HiddenMarkov::new(vector.view(), matrix.view(), Normal::new(locs.view(), scales.view())?, steps)?;
            let mut all = answers(&chain, &path);
            all.push(chain.state_probabilities(path.view()));
            all.push(chain.likeliest_states(path.view()).map(|own| own.mapv(|state| state as f64)));
            all.extend(chain.forecast(path.view(), ahead).map(|own| answers(&own, &path)).unwrap_or_default());
            all
        }
        5 => {
            let [spread, noise, sight, blur, path] =
                [[states, states], [states, states], [seen, states], [seen, seen], [short, seen]]
                    .map(|own| array(&own));
            let (start, moves) = (vector.view(), matrix.view());
            let system = LinearGaussianStateSpace::new(
                start,
                spread.view(),
                moves,
                noise.view(),
                sight.view(),
                blur.view(),
                steps,
            )?;
            let mut all = answers(&system, &path);
            for (means, covariances) in [system.filter(path.view()), system.smooth(path.view())].into_iter().flatten() {
                all.extend([Ok(means), Ok(covariances)]);
            }
            all.extend(system.forecast(path.view(), ahead).map(|own| answers(&own, &path)).unwrap_or_default());
            all
        }
        _ => {
            let times: Vec<f64> =
                path.view().iter().take(60).scan(0.0, |time, gap| Some(std::mem::replace(time, *time + gap))).collect();
            let construction =
                [Construction::Increments, Construction::Bridge, Construction::PrincipalComponents][states - 1];
            let motions =
                [Brownian::new(&times, construction), Brownian::correlated(&times, matrix.view(), construction)];
            let paths =
                |own: &Brownian| [own.sample_rows(0..ahead.min(5), Key::new(1)), own.transform_uniform(path.view())];
            motions.iter().flatten().filter(|own| own.dim() < 2000).flat_map(paths).collect()
        }
    })
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [strided, plain] =
        [|own| own, |own: Strided<f64>| own.row_major()].map(|lay_out| run(Choices(bytes), lay_out).ok());
    assert_eq!(strided.as_ref().map(Vec::len), plain.as_ref().map(Vec::len));
    strided.iter().flatten().zip(plain.iter().flatten()).for_each(|(first, second)| assert_agree(first, second, 1e-9));
});
