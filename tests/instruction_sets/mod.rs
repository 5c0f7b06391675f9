//! Every kernel of every family gives the same bits under every instruction set.

use crate::families::reference::all_sets;
use crate::families::{ENTRIES, columns};
use crate::multivariate::families::CASES;
use ndprob::ndarray::{Array2, ArrayD, Axis};
use ndprob::prelude::*;
use ndprob::{Float, Gradient, InstructionSet, Result};
use std::hash::{DefaultHasher, Hash, Hasher};

/// A line for each result.
#[derive(Default)]
struct Prints(Vec<String>);

impl Prints {
    fn add<T: Float>(&mut self, name: &str, method: &str, result: Result<ArrayD<T>>) {
        let mut hasher = DefaultHasher::new();
        result
            .iter()
            .flatten()
            .for_each(|value| Some(value.widen()).filter(|value| !value.is_nan()).map(f64::to_bits).hash(&mut hasher));
        self.0.push(format!("{name} {} {method} {:x}", std::any::type_name::<T>(), hasher.finish()));
    }

    fn add_gradient<T: Float>(&mut self, name: &str, method: &str, gradient: Result<Gradient<T>>) {
        let numbers = |own: Gradient<T>| {
            own.params()
                .flat_map(|(_, slopes)| slopes)
                .chain(own.value())
                .copied()
                .chain([own.total()])
                .collect::<Vec<_>>()
        };
        self.add(name, method, gradient.map(|own| ndprob::ndarray::Array1::from(numbers(own)).into_dyn()));
    }

    /// The count is no multiple of a vector's length.
    fn add_every_kernel<T: Float>(&mut self, name: &str, d: &DynDistribution<'_, T>) -> Result<()> {
        let (key, levels) =
            (Key::new(9), Uniform::<T>::new(0, 1)?.expand(d.batch_shape())?.sample_keyed(&[37], Key::new(1))?);
        let x = d.sample_keyed(&[if d.batch_shape().is_empty() { 203 } else { 77 }], key)?;
        let results = [
            ("draws", d.sample_keyed(&[1001], key)),
            ("log_prob", d.log_prob(&x)),
            ("cdf", d.cdf(&x)),
            ("log_sf", d.log_sf(&x)),
            ("icdf", d.icdf(&levels)),
            ("isf_log", d.isf_log(-levels)),
            ("entropy", d.entropy()),
        ];
        results.into_iter().for_each(|(method, result)| self.add(name, method, result));
        let gradients = [
            ("log_prob_grad", d.log_prob_grad(&x)),
            ("log_cdf_grad", d.log_cdf_grad(&x)),
            ("sf_grad", d.sf_grad(&x)),
            ("entropy_grad", d.entropy_grad()),
            ("pathwise", d.rsample_keyed(&[77], key).and_then(|draws| draws.grad(T::one()))),
            (
                "kl_grad",
                kl_divergence_grad(d, &d.index_batch(Axis(0), 0).unwrap_or_else(|_| d.clone())).map(|(_, by_q)| by_q),
            ),
        ];
        gradients.into_iter().for_each(|(method, gradient)| self.add_gradient(name, method, gradient));
        Ok(())
    }

    fn add_families<T: Float>(
        &mut self,
        name: &str,
        build: crate::families::Build<T>,
        sets: &[Vec<f64>],
    ) -> Result<()> {
        // Shared parameters have loops of their own.
        let valid: Vec<_> =
            sets.iter().filter(|set| build(&columns(std::slice::from_ref(set))).is_ok()).cloned().collect();
        self.add_every_kernel(name, &build(&columns(&valid))?)?;
        self.add_every_kernel(&format!("{name} alone"), &build(&crate::families::rank_zero(&valid[0]))?)
    }

    fn add_wrappers<T: Float>(&mut self) -> Result<()> {
        let (base, gamma) = (Normal::<T>::new([-1, 0, 2], 2)?, Gamma::<T>::new([1, 4], 1)?);
        let curves = [
            Transform::tanh(),
            Transform::sigmoid(),
            Transform::softplus(),
            Transform::exp().then(Transform::power(3)?),
            Transform::affine(1, -3)?,
        ];
        for (number, curve) in curves.into_iter().chain([biject_to(&Constraint::interval(1, 3)?)?]).enumerate() {
            self.add_every_kernel(&format!("curve {number}"), &Transformed::new(base.clone(), curve)?.into_dyn())?;
        }
        self.add_every_kernel("truncated", &Truncated::new(base.clone(), 0, 3)?.into_dyn())?;
        self.add_every_kernel("censored", &Censored::new(gamma.clone(), 1, 3)?.into_dyn())?;
        self.add_every_kernel("zero-inflated", &ZeroInflated::from_logits(gamma, -1)?.into_dyn())?;
        self.add_every_kernel("mixture", &Mixture::new(Categorical::from_logits([0, 1, -1])?, base)?.into_dyn())?;
        // Wide enough for the blocked solve, and no multiple of its tiles.
        let covariance = Array2::from_shape_fn((37, 37), |(i, j)| T::narrow(1.0 / (1.0 + i.abs_diff(j) as f64)));
        self.add_every_kernel("wide normal", &MultivariateNormal::new(0, covariance)?.into_dyn())
    }
}

fn fingerprints() -> Result<Vec<String>> {
    let mut prints = Prints::default();
    // The costliest families are scalar code throughout, apart from their draws, which are pinned.
    for entry in ENTRIES.iter().filter(|entry| entry.few(30) > 1) {
        prints.add_families(entry.name, entry.double, &all_sets(*entry))?;
        prints.add_families(entry.name, entry.single, &all_sets(*entry))?;
    }
    for case in CASES {
        prints.add_every_kernel(case.name, &case.distribution()?)?;
        let narrow: Vec<_> = case.arguments().iter().map(|own| own.mapv(|value| value as f32)).collect();
        prints.add_every_kernel(case.name, &(case.build_single)(&narrow)?)?;
    }
    for seed in 0..300 {
        let numbers = ndprob::ndarray::Array1::from(crate::model::programs::random_gradient(seed)?);
        prints.add(&format!("model {seed}"), "log_density_grad", Ok(numbers.into_dyn()));
    }
    prints.add_wrappers::<f64>()?;
    prints.add_wrappers::<f32>().map(|()| prints.0)
}

#[test]
#[ignore = "runs in the child processes of the next test"]
fn print_fingerprints() -> Result<()> {
    println!("\nusing {:?}\n{}", ndprob::instruction_set(), fingerprints()?.join("\n"));
    Ok(())
}

#[test]
#[cfg_attr(not(vector_kernels), ignore = "only opt-levels 2 and 3 have vector kernels")]
fn every_instruction_set_gives_the_same_bits() -> Result<()> {
    let lower: &[_] = match ndprob::instruction_set() {
        InstructionSet::Avx512 => &[("avx2", "using Avx2"), ("baseline", "using Baseline")],
        InstructionSet::Avx2 => &[("baseline", "using Baseline")],
        _ => &[],
    };
    let own = fingerprints()?;
    for (ceiling, banner) in lower {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let output = child
            .args(["print_fingerprints", "--ignored", "--nocapture"])
            .env("NDPROB_SIMD", ceiling)
            .output()
            .unwrap();
        let output = String::from_utf8(output.stdout).unwrap();
        let lines: std::collections::HashSet<_> = output.lines().collect();
        let differing: Vec<_> = own.iter().filter(|line| !lines.contains(line.as_str())).collect();
        assert!(output.contains(banner) && differing.is_empty(), "{ceiling} differs in {differing:?}");
    }
    Ok(())
}
