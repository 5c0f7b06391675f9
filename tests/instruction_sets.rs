//! Every instruction set against the others, for every family.
//!
//! Only an optimised build has vector kernels, so run it as
//! `cargo test --config profile.dev.package.ndprob.opt-level=2 --test instruction_sets`.

#![cfg(vector_kernels)]

use ndprob::ndarray::{Array2, ArrayD};
use ndprob::prelude::*;
use ndprob::{Distribution, Float, InstructionSet, Result};
use std::hash::{DefaultHasher, Hash, Hasher};

/// A family's parameter sets in the reference table, as one column for each parameter.
fn columns<T: Float>(family: &str, sets: usize) -> Vec<Vec<T>> {
    let own = include_str!("families/points.tsv")
        .lines()
        .filter_map(|line| line.strip_prefix(family)?.strip_prefix('\t')?.split('\t').next());
    let mut rows: Vec<Vec<T>> =
        own.map(|cell| cell.split(',').map(|text| T::narrow(text.parse().unwrap())).collect()).collect();
    rows.dedup();
    (0..rows[0].len()).map(|i| rows.iter().take(sets).map(|row| row[i]).collect()).collect()
}

fn hash<T: Float>(arrays: &[ArrayD<T>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    arrays.iter().flatten().for_each(|value| value.widen().to_bits().hash(&mut hasher));
    hasher.finish()
}

fn draws<T: Float>(d: &impl Distribution<T>) -> Result<ArrayD<T>> {
    d.sample_keyed(&[1001], Key::new(9))
}

fn every_kernel<T: Float>(d: impl Distribution<T>) -> Result<u64> {
    let x = draws(&d)?;
    Ok(hash(&[d.log_prob(&x)?, d.log_sf(&x)?, d.icdf(d.cdf(&x)?)?, d.log_prob_grad(&x)?.value().to_owned(), x]))
}

macro_rules! each_family {
    ($($module:ident: $family:ident::$constructor:ident($($index:literal)+),)+) => {
        /// Each family's draws, which are promised to have the same bits everywhere.
        fn draws_of_each_family() -> Result<Vec<(&'static str, u64)>> {
            let mut prints = vec![];
            $(if const { matches!(stringify!($constructor).as_bytes(), b"new") } {
                let columns = columns::<f64>(stringify!($family), usize::MAX);
                prints.push((stringify!($module), hash(&[draws(&$family::<f64>::new($(&columns[$index]),+)?)?])));
            })+
            Ok(prints)
        }
    };
}

include!("families/list.rs");

fn fingerprints() -> Result<Vec<String>> {
    let mut prints = draws_of_each_family()?;
    let (double, single) = (columns::<f64>("Normal", 6), columns::<f32>("Normal", 6));
    prints.push(("normal kernels", every_kernel(Normal::<f64>::new(&double[0], &double[1])?)?));
    prints.push(("normal kernels in f32", every_kernel(Normal::<f32>::new(&single[0], &single[1])?)?));
    let (double, single) = (columns::<f64>("Gamma", 6), columns::<f32>("Gamma", 2));
    prints.push(("gamma kernels", every_kernel(Gamma::<f64>::new(&double[0], &double[1])?)?));
    prints.push(("gamma draws in f32", hash(&[draws(&Gamma::<f32>::new(&single[0], &single[1])?)?])));
    prints.push(("exponential draws in f32", hash(&[draws(&Exponential::<f32>::new(1)?)?])));
    let points = MultivariateNormal::new([0.0; 3], [[2.0, 0.3, 0.1], [0.3, 1.0, -0.2], [0.1, -0.2, 3.0]])?;
    prints.push(("multivariate normal", hash(&[draws(&points)?])));
    // Wide enough for the blocked solve, and no multiple of its tiles.
    let covariance = Array2::from_shape_fn((37, 37), |(i, j)| 1.0 / (1.0 + i.abs_diff(j) as f64));
    let wide = MultivariateNormal::new([0.0; 37], covariance)?;
    prints.push(("multivariate normal density", hash(&[wide.log_prob(draws(&wide)?)?])));
    prints.push(("categorical", hash(&[draws(&Categorical::from_logits(draws(&points)?)?)?])));
    Ok(prints.into_iter().map(|(name, hash)| format!("{name} {hash:x}")).collect())
}

#[test]
#[ignore = "runs in the child processes of the next test"]
fn print_fingerprints() -> Result<()> {
    println!("\nusing {:?}\n{}", ndprob::instruction_set(), fingerprints()?.join("\n"));
    Ok(())
}

#[test]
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
        let differing: Vec<_> = own.iter().filter(|line| !output.contains(line.as_str())).collect();
        assert!(output.contains(banner) && differing.is_empty(), "{ceiling} differs in {differing:?}");
    }
    Ok(())
}
