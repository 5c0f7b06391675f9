//! The order in which a program runs its steps, and which of them run as one.
//!
//! The step that the longest chain waits for goes first, together with all that are ready and do the same thing. So what
//! feeds a recursion is computed on vectors before it, and what only reads its results waits, and is computed after it.

use super::step::{Op, Step};
use crate::simd::TILE;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// The most rows of a step that is merged with others. One that fills a vector gains less than its numbers cost to gather.
const MERGED: usize = 7;

/// Steps that have the same key can be merged: which formula they are, if any, and the inputs that vary.
fn key(step: &Step) -> Option<(usize, u16)> {
    let varied = step.inputs.iter().fold(0, |mask: u16, input| mask << 1 | u16::from(input.varies()));
    match &step.op {
        _ if step.rows > MERGED => None,
        Op::MultiplyAdd { is_detached: false } => Some((0, varied)),
        Op::Formula(formula) => Some((std::ptr::from_ref(formula.function.general).addr(), varied)),
        _ => None,
    }
}

/// The indices of the steps in batches, in an order that depends on theirs alone. `readers` lists, for each, later steps
/// that wait for it.
pub(super) fn batches(steps: &[&Step], readers: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let (mut heights, mut waiting) = (vec![0; steps.len()], vec![0; steps.len()]);
    for (index, own) in readers.iter().enumerate().rev() {
        heights[index] = own.iter().map(|&reader| heights[reader] + 1).max().unwrap_or(0);
        own.iter().for_each(|&reader| waiting[reader] += 1);
    }
    let (mut urgent, mut alike) = (BinaryHeap::new(), BTreeMap::<_, Vec<usize>>::new());
    let (mut all, mut is_done) = (Vec::new(), vec![false; steps.len()]);
    let mut ready: Vec<_> = (0..steps.len()).filter(|&index| waiting[index] == 0).collect();
    loop {
        for index in ready.drain(..) {
            urgent.push((heights[index], Reverse(index)));
            key(steps[index]).inspect(|&key| alike.entry(key).or_default().push(index));
        }
        let Some((_, Reverse(first))) = urgent.pop() else { return all };
        if is_done[first] {
            continue;
        }
        let mut batch = key(steps[first]).and_then(|key| alike.remove(&key)).unwrap_or_else(|| vec![first]);
        // In the order of what they read, their inputs are most often runs.
        let read = |index: usize| {
            steps[index]
                .inputs
                .iter()
                .find(|own| own.varies())
                .map(|own| own.places.window(0..own.places.len().min(1)).start)
        };
        batch.sort_by_cached_key(|&index| (read(index), index));
        let mut rows = TILE;
        for index in batch {
            if rows + steps[index].rows > TILE {
                all.push(Vec::new());
                rows = 0;
            }
            all.last_mut().expect("there is one now").push(index);
            (rows, is_done[index]) = (rows + steps[index].rows, true);
            for &reader in &readers[index] {
                waiting[reader] -= 1;
                ready.extend((waiting[reader] == 0).then_some(reader));
            }
        }
    }
}
