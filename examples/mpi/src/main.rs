//! One estimate from any number of MPI ranks, with the same bits: `mpirun -n 3 ndprob-mpi-example [DRAWS]`.
//!
//! Each rank simulates its share of the blocks, and rank 0 merges their summaries. No draw crosses between ranks.

use mpi::traits::{Communicator, Destination, Source};
use ndprob::monte_carlo::{Estimate, Estimator};
use ndprob::prelude::*;
use std::error::Error;
use std::ops::ControlFlow;

fn main() {
    let universe = mpi::initialize().expect("MPI starts once");
    let world = universe.world();
    if let Err(error) = run(&world) {
        // Returning would leave the other ranks waiting.
        eprintln!("rank {}: {error}", world.rank());
        world.abort(1);
    }
}

fn run(world: &impl Communicator) -> Result<(), Box<dyn Error>> {
    let draws: usize = std::env::args().nth(1).map_or(Ok(1_000_000), |text| text.parse())?;
    let normal = Normal::new(0.0, 1.0)?;
    let squares = |rows, key| Ok(normal.sample_rows(rows, key)?.mapv_into(|z: f64| z * z));

    let estimator = Estimator::new(Key::new(1)).quantiles(0.001);
    let rows = estimator.shard(draws, world.rank().try_into()?, world.size().try_into()?)?;
    let mut estimate = estimator.run_rows(rows, squares, |_| ControlFlow::Continue(()))?;
    if world.rank() != 0 {
        world.process_at_rank(0).send(&estimate.to_words()[..]);
        return Ok(());
    }
    // The order of arrival does not matter.
    for _ in 1..world.size() {
        let (words, _) = world.any_process().receive_vec::<u64>();
        estimate = estimate.merge(&Estimate::from_words(&words)?)?;
    }

    let (mean, error) = (estimate.mean().item()?, estimate.standard_error().item()?);
    println!("draws               {}", estimate.count());
    for (name, value) in [
        ("mean", mean),
        ("standard error", error),
        ("95% quantile", estimate.quantile(0.95)?.item()?),
        ("expected shortfall", estimate.expected_shortfall(0.95)?.item()?),
    ] {
        println!("{name:19} {value:<22} {:016x}", value.to_bits());
    }
    if (mean - 1.0).abs() < 4.0 * error { Ok(()) } else { Err("the mean square of a standard normal is 1".into()) }
}
