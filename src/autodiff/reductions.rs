//! Sums and other functions along axes.

use super::Var;
use super::functions::ln_add_exp;
use crate::column::Column;
use crate::engine::row_major;
use crate::error::ensure;
use crate::graph::{Arithmetic, CumulativeSum, Graph, Places, View};
use crate::shape::{PerAxis, Shape, size};
use crate::tensor::Along;
use crate::{Float, Result};
use ndarray::Axis;

/// Up to this many numbers are combined in pairs, which in a recursion are scalar instructions.
pub(super) const FEW: usize = 4;

/// A view whose chosen axes have been moved to the end and made one.
struct Lined {
    lines: View,
    /// The other axes.
    kept: Shape,
    len: usize,
    /// Where each axis of the view came from, before the chosen ones were made one.
    order: PerAxis<usize>,
}

impl Lined {
    #[inline]
    fn new(view: &View, chosen: &[bool]) -> Self {
        let mut order: PerAxis<_> = (0..chosen.len()).collect();
        order.sort_by_key(|&axis| chosen[axis]);
        let moved = view.permuted(&order);
        let (kept, own) = moved.shape.split_at(chosen.iter().filter(|&&own| !own).count());
        Self {
            lines: moved.clone().reshaped(&Shape::joined(&[kept, &[size(own)]])),
            kept: kept.into(),
            len: size(own),
            order,
        }
    }

    #[inline]
    fn in_pairs(&self, graph: &mut Graph, combine: impl Fn(&mut Graph, [&View; 2]) -> Result<View>) -> Result<View> {
        let slice = |index| Ok(self.lines.index_select(self.kept.len(), &[index])?.reshaped(&self.kept));
        (1..self.len).try_fold(slice(0)?, |all, index| combine(graph, [&all, &slice(index)?]))
    }
}

/// The sums along the `chosen` axes, which are dropped.
#[inline]
pub(super) fn sums(graph: &mut Graph, view: &View, chosen: &[bool]) -> Result<View> {
    let axes = || view.shape.iter().zip(chosen);
    let kept: Shape = axes().filter(|(_, chosen)| !**chosen).map(|(&len, _)| len).collect();
    if view.len() == 0 {
        return Ok(View::full(&kept.checked()?, 0.0));
    }
    if view.len() == size(&kept) || view.len() <= FEW {
        return Lined::new(view, chosen).in_pairs(graph, |graph, pair| graph.arithmetic(Arithmetic::Add, &pair));
    }
    let mut own = row_major(&kept).into_iter();
    let strides: PerAxis<_> = chosen.iter().map(|&chosen| if chosen { 0 } else { own.next().unwrap_or(0) }).collect();
    graph.whole(Places::strided(0, &view.shape, &strides), &[view], &kept)
}

impl<T: Float> Var<'_, T> {
    /// The sum of all its numbers.
    pub fn sum(self) -> Self {
        self.sum_over(..)
    }

    /// The sums along `axes`, which are dropped. They are an `Axis`, several, or `..` for all.
    pub fn sum_over(self, axes: impl Along) -> Self {
        self.then(|graph, view| sums(graph, view, &axes.mask(&view.shape)?))
    }

    /// The mean of all its numbers.
    pub fn mean(self) -> Self {
        self.mean_over(..)
    }

    /// The means along `axes`, which are dropped.
    pub fn mean_over(self, axes: impl Along) -> Self {
        self.then(|graph, view| {
            let chosen = axes.mask(&view.shape)?;
            let count: usize =
                view.shape.iter().zip(&chosen).filter_map(|(&len, &chosen)| chosen.then_some(len)).product();
            ensure!(count > 0, Shape, "there is no mean of no elements, in shape {:?}", view.shape);
            let totals = sums(graph, view, &chosen)?;
            super::operators::div(graph, [&totals, &View::full(&[], count as f64)])
        })
    }

    /// `ln Σ e^x` along `axes`, which are dropped. It does not overflow.
    pub fn logsumexp(self, axes: impl Along) -> Self {
        self.then(|graph, view| {
            let lined = Lined::new(view, &axes.mask(&view.shape)?);
            match lined.len {
                0 => Ok(View::full(&lined.kept, f64::NEG_INFINITY)),
                1..=FEW => lined.in_pairs(graph, ln_add_exp),
                _ => graph.on_events::<f64, 1>([(lined.lines, 1)], &[], 3, |[x]| {
                    x.constant(0.0).spread(x.width()).log_sum::<f64>(&[x])
                }),
            }
        })
    }

    /// `e^x / Σ e^x` along `axes`.
    pub fn softmax(self, axes: impl Along) -> Self {
        self.along_lines(axes, |[x]| x.softmax())
    }

    /// The logarithm of [`softmax`](Self::softmax).
    pub fn log_softmax(self, axes: impl Along) -> Self {
        self.along_lines(axes, |[x]| x.log_softmax())
    }

    /// The running sums along one axis.
    pub fn cumsum(self, Axis(axis): Axis) -> Self {
        self.then(|graph, view| {
            let [_, len, inner] = view.around(axis)?;
            graph.whole(CumulativeSum { len, inner }, &[view], &view.shape)
        })
    }

    fn along_lines(self, axes: impl Along, step: for<'c> fn([Column<'c>; 1]) -> Column<'c>) -> Self {
        self.then(|graph, view| {
            let Lined { lines, len, order, .. } = Lined::new(view, &axes.mask(&view.shape)?);
            let moved: Shape = order.iter().map(|&axis| view.shape[axis]).collect();
            let mut back: PerAxis<_> = (0..order.len()).collect();
            back.sort_by_key(|&axis| order[axis]);
            Ok(graph.on_events::<f64, 1>([(lines, 1)], &[len], 3, step)?.reshaped(&moved).permuted(&back))
        })
    }
}
