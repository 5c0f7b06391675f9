//! A sparse graph, and the Cholesky factor of a matrix that has its pattern.
//!
//! The nodes are renumbered in the reverse order of Cuthill and McKee (1969), which keeps neighbours close. Each row of the
//! factor is then stored from its first neighbour to the diagonal, and nothing outside that envelope fills in.

use crate::Result;
use crate::error::ensure;
use crate::linalg::{add_scaled, dot};
use std::collections::BTreeSet;
use std::ops::Range;

/// A graph as plain numbers, so that it fits in a table.
#[derive(Clone, Copy)]
pub(crate) struct Graph<'g> {
    pub degrees: &'g [f64],
    /// Each node's row of the factor, and where each row's numbers start.
    rows: &'g [f64],
    starts: &'g [f64],
    /// Each pair of neighbours once.
    edges: &'g [[f64; 2]],
}

impl<'g> Graph<'g> {
    /// The numbers of a graph, and how many parts it falls into. An edge may be listed both ways.
    pub fn tabulate(family: &str, nodes: usize, edges: &[[usize; 2]]) -> Result<(Vec<f64>, usize)> {
        for (number, &[a, b]) in edges.iter().enumerate() {
            ensure!(
                a.max(b) < nodes,
                Index,
                "{family}: edge {number} goes to node {}, but there are {nodes} nodes",
                a.max(b)
            );
            ensure!(a != b, InvalidParameter, "{family}: edge {number} joins node {a} to itself");
        }
        let joined: BTreeSet<_> = edges.as_flattened().iter().collect();
        let lonely = (0..nodes).find(|node| !joined.contains(node)).unwrap_or(nodes);
        ensure!(lonely == nodes, InvalidParameter, "{family}: node {lonely} has no neighbour");
        let mut neighbours = vec![Vec::new(); nodes];
        edges.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).for_each(|[a, b]| neighbours[a].push(b));
        for own in &mut neighbours {
            own.sort_unstable();
            own.dedup();
        }
        let (order, parts) = breadth_first(&neighbours);
        let (mut rows, mut starts) = (vec![0; nodes], vec![0; nodes + 1]);
        order.iter().rev().enumerate().for_each(|(row, &node)| rows[node] = row);
        for (row, &node) in order.iter().rev().enumerate() {
            starts[row + 1] =
                starts[row] + 1 + row - neighbours[node].iter().fold(row, |first, &other| first.min(rows[other]));
        }
        let pairs = neighbours
            .iter()
            .enumerate()
            .flat_map(|(a, own)| own.iter().filter(move |&&b| a < b).flat_map(move |&b| [a, b]));
        let numbers = [nodes].into_iter().chain(neighbours.iter().map(Vec::len)).chain(rows).chain(starts).chain(pairs);
        Ok((numbers.map(|number| number as f64).collect(), parts))
    }

    pub fn read(table: &'g [f64]) -> Self {
        let nodes = table[0] as usize;
        let (degrees, rest) = table[1..].split_at(nodes);
        Self {
            degrees,
            rows: &rest[..nodes],
            starts: &rest[nodes..=2 * nodes],
            edges: rest[2 * nodes + 1..].as_chunks().0,
        }
    }

    #[inline]
    pub fn edges(self) -> impl Iterator<Item = [usize; 2]> {
        self.edges.iter().map(|pair| pair.map(|node| node as i64 as usize))
    }

    /// How many numbers a factor has.
    pub fn envelope(self) -> usize {
        self.starts[self.degrees.len()] as usize
    }

    /// Where a row's numbers lie, and the column of the first.
    #[inline]
    fn span(self, row: usize) -> (Range<usize>, usize) {
        let [start, end] = [row, row + 1].map(|row| self.starts[row] as i64 as usize);
        (start..end, row + 1 - (end - start))
    }

    /// Where the entry for two rows lies, which must be in the envelope.
    #[inline]
    fn at(self, i: usize, j: usize) -> usize {
        self.starts[i.max(j) + 1] as i64 as usize - 1 - i.abs_diff(j)
    }

    /// The same for two nodes.
    #[inline]
    pub fn between(self, [a, b]: [usize; 2]) -> usize {
        self.at(self.rows[a] as usize, self.rows[b] as usize)
    }

    /// Writes over zeros the factor of the degrees, less `correlation` for each edge. At 1 that matrix is singular, and 1
    /// is added at its last node.
    pub fn factorize(self, correlation: f64, factor: &mut [f64]) {
        self.degrees.iter().enumerate().for_each(|(node, &degree)| factor[self.between([node; 2])] = degree);
        self.edges().for_each(|edge| factor[self.between(edge)] = -correlation);
        factor[self.envelope() - 1] += f64::from(correlation == 1.0);
        for i in 0..self.degrees.len() {
            let (span, first) = self.span(i);
            let (earlier, row) = factor[..span.end].split_at_mut(span.start);
            for j in first..i {
                let (other, its_first) = self.span(j);
                let (other, from) = (&earlier[other], first.max(its_first));
                row[j - first] = (row[j - first] - dot(&row[from - first..j - first], &other[from - its_first..]))
                    / other[j - its_first];
            }
            row[i - first] = (row[i - first] - dot(&row[..i - first], row)).sqrt();
        }
    }

    /// Writes L⁻ᵀ z by node, for a factor L. It overwrites `z`.
    #[inline]
    pub fn solve_transposed(self, factor: &[f64], z: &mut [f64], out: &mut [f64]) {
        for i in (0..z.len()).rev() {
            let (span, first) = self.span(i);
            let own = z[i] / factor[span.end - 1];
            add_scaled(&mut z[first..i], -own, &factor[span]);
            z[i] = own;
        }
        out.iter_mut().zip(self.rows).for_each(|(slot, &row)| *slot = z[row as i64 as usize]);
    }

    /// Replaces a vector by the inverse of the matrix times it. `room` is as long.
    pub fn solve(self, factor: &[f64], x: &mut [f64], room: &mut [f64]) {
        x.iter().zip(self.rows).for_each(|(&own, &row)| room[row as usize] = own);
        for i in 0..x.len() {
            let (span, first) = self.span(i);
            room[i] = (room[i] - dot(&room[first..i], &factor[span.clone()])) / factor[span.end - 1];
        }
        self.solve_transposed(factor, room, x);
    }

    /// Writes the entries of the inverse that lie in the envelope, by the recursion of Takahashi, Fagan and Chin (1973).
    /// `below` has a place for each node.
    pub fn invert(self, factor: &[f64], below: &mut [usize], inverse: &mut [f64]) {
        let mut count = 0;
        for i in (0..self.degrees.len()).rev() {
            // The later rows whose envelopes reach this column.
            count = (0..count).fold(0, |kept, k| {
                below[kept] = below[k];
                kept + usize::from(self.span(below[k]).1 <= i)
            });
            let pivot = factor[self.at(i, i)];
            below[count] = i;
            for &j in &below[..=count] {
                let sum: f64 = below[..count].iter().map(|&k| factor[self.at(k, i)] * inverse[self.at(k, j)]).sum();
                inverse[self.at(j, i)] = (f64::from(j == i) / pivot - sum) / pivot;
            }
            count += 1;
        }
    }
}

/// The nodes of each part of a graph, outwards from one at its rim, and the number of parts.
fn breadth_first(neighbours: &[Vec<usize>]) -> (Vec<usize>, usize) {
    let (mut order, mut visits, mut parts) = (Vec::new(), vec![0_u8; neighbours.len()], 0);
    for mut start in 0..neighbours.len() {
        if visits[start] > 0 {
            continue;
        }
        // The first pass ends at the rim, and the second starts there.
        let done = order.len();
        for pass in [1, 2] {
            order.truncate(done);
            order.push(start);
            visits[start] = pass;
            let mut next = done;
            while let Some(&node) = order.get(next) {
                let known = order.len();
                order.extend(
                    neighbours[node].iter().filter(|&&other| std::mem::replace(&mut visits[other], pass) < pass),
                );
                order[known..].sort_by_key(|&other| neighbours[other].len());
                (start, next) = (node, next + 1);
            }
        }
        parts += 1;
    }
    (order, parts)
}
