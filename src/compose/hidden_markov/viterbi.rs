//! The likeliest sequence of states (Viterbi, 1967).

use super::blocks::Block;
use super::recursions::{greater, log_over, log_times};
use super::series::{Answer, Impossible, Series};
use crate::{Float, Result};

/// Of states that are equally likely, the first is taken.
pub(super) fn likeliest_states<'t, T: Float>(series: &Series<'_, 't, T>) -> Result<Answer<'t>> {
    let (rows, states, steps) = (series.rows, series.law.states(), series.law.steps);
    let [logs, all_coming, best, paths] =
        [states * series.block_len(), rows * states, states, rows * steps].map(|len| series.scratch(len));
    // For each step and each state after it, the state at that step on the best way there.
    let sources = series.tape().arena.list(rows * steps * states, |_| 0_u32);
    for block in Block::all(rows, steps) {
        series.score(&block, logs)?;
        for (row, places) in block.paths() {
            let (coming, transition) = (&mut all_coming[row * states..][..states], series.log_transition.row(row));
            if block.steps.start == 0 {
                coming.copy_from_slice(series.log_initial.row(row));
            }
            for (step, at) in block.steps.clone().zip(places) {
                (0..states).for_each(|j| best[j] = log_times(coming[j], logs[j * block.len() + at]));
                let peak = best.iter().copied().fold(f64::NEG_INFINITY, greater);
                if peak.is_nan() || peak == f64::NEG_INFINITY {
                    return Ok(Err(Impossible { row, step }));
                }
                // Scores stay near 0, so that a long path's last steps are told apart as finely as its first.
                best.iter_mut().for_each(|own| *own = log_over(*own, peak));
                for (j, source) in sources[(row * steps + step) * states..][..states].iter_mut().enumerate() {
                    (*source, coming[j]) = first_greatest((0..states).map(|i| best[i] + transition[i * states + j]));
                }
                if step + 1 == steps {
                    paths[row * steps + step] = first_greatest(best.iter().copied()).0.into();
                }
            }
        }
    }
    for (path, sources) in paths.chunks_exact_mut(steps).zip(sources.chunks_exact(steps * states)) {
        (0..steps - 1).rev().for_each(|step| path[step] = sources[step * states + path[step + 1] as usize].into());
    }
    Ok(Ok(series.tape().column(paths, [rows, steps])))
}

fn first_greatest(scores: impl Iterator<Item = f64>) -> (u32, f64) {
    (0..).zip(scores).fold((0, f64::NEG_INFINITY), |best, own| if own.1 > best.1 { own } else { best })
}
