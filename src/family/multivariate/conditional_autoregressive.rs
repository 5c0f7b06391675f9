//! The conditional autoregressive field on a graph.

use super::normal::log_density;
use super::zero_sum::centred;
use crate::column::Column;
use crate::constraint::Domain;
use crate::description::Field;
use crate::engine::{IntoOperand, Operand};
use crate::error::ensure;
use crate::family::parts::graph::Graph;
use crate::kernel::{Declaration, Derived, EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{LN_SQRT_2PI, ln, recip, sqrt};
use crate::{Float, Result, formula};
use std::any::TypeId;

const NAME: &str = "ConditionalAutoregressive";

crate::event_family! {
    struct FieldAt<'t> {
        loc: Column<'t>,
        correlation: Column<'t>,
        precision: Column<'t>,
        graph: Derived<'t>,
        /// The factor of D − correlation · A, and the logarithm of its determinant.
        factor: Derived<'t>,
        log_det: Derived<'t>,
        dim: usize,
    }

    /// A normal field on the nodes of a graph, whose precision matrix is `precision · (D − correlation · A)`. A has a 1 for
    /// each pair of neighbours, and D has each node's number of neighbours on its diagonal.
    ///
    /// It matches `numpyro.distributions.CAR(loc, correlation, precision, A)`. A density costs O(edges). The matrix is
    /// factorised once for each correlation, as a band: a map of n regions takes O(n²), and each draw O(n^1.5).
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let regions = ConditionalAutoregressive::new([0.0; 3], 0.9, 2.0, &[[0, 1], [1, 2]])?;
    /// assert_eq!(regions.sample(&[10], &mut ndprob::rng(1))?.shape(), [10, 3]);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct ConditionalAutoregressive;
}

crate::event_family! {
    struct IntrinsicAt<'t> { field: FieldAt<'t> }
}

impl<'a, T: Float> ConditionalAutoregressive<'a, T> {
    /// From each node's mean, along the last axis, a correlation strictly between −1 and 1, the precision, and the pairs of
    /// neighbours. A pair may be listed both ways, and every node needs a neighbour.
    pub fn new(
        loc: impl IntoOperand<'a, T>,
        correlation: impl IntoOperand<'a, T>,
        precision: impl IntoOperand<'a, T>,
        edges: &[[usize; 2]],
    ) -> Result<Self> {
        Self::declare(|own| {
            let nodes = own.vector("loc", loc, Domain::Finite)?;
            own.event(&[nodes])?;
            own.number("correlation", correlation, Domain::Finite)?;
            own.require("correlation", "is not strictly between -1 and 1", |own| own[0].abs() < 1.0)?;
            declare(own, nodes, precision.into_operand()?, edges).map(drop)
        })
    }

    /// The intrinsic form, whose correlation is 1 and whose values sum to 0. The graph must be connected.
    pub fn intrinsic(dimension: usize, precision: impl IntoOperand<'a, T>, edges: &[[usize; 2]]) -> Result<Self> {
        let declared = Declaration::run::<IntrinsicAt<'static>>((NAME, TypeId::of::<IntrinsicAt<'static>>()), |own| {
            own.dimension(dimension, 2, 1)?;
            own.fixed("loc", vec![0.0]);
            own.fixed("correlation", vec![1.0]);
            let parts = declare(own, dimension, precision.into_operand()?, edges)?;
            ensure!(
                parts == 1,
                InvalidParameter,
                "{NAME}: the intrinsic form needs a connected graph, but this has {parts} parts"
            );
            Ok(())
        });
        declared.map(Self)
    }
}

/// Gives the number of parts that the graph falls into.
fn declare<'a, T: Float>(
    own: &mut Declaration<'a, T>,
    nodes: usize,
    precision: Operand<'a, T>,
    edges: &[[usize; 2]],
) -> Result<usize> {
    own.number("precision", precision, Domain::Positive)?;
    let (table, parts) = Graph::tabulate(NAME, nodes, edges)?;
    let (envelope, listed) = (Graph::read(&table).envelope(), ndarray::aview2(edges).mapv(|node| node as f64));
    ensure!(
        envelope <= 1 << 28,
        TooLarge,
        "{NAME}: the graph is so tangled that its factor would hold {envelope} numbers"
    );
    own.recipe = own.recipe.clone().with_numbers("edges", Field::Numbers(listed.into_dyn()));
    own.cost = 10;
    own.fixed("graph", table);
    own.stored("factor", envelope, &["correlation", "graph"], |[correlation, graph, ..]| {
        let graph = Graph::read(graph.lines().row(0));
        Column::from_events([correlation], graph.envelope(), |[own], out| graph.factorize(own[0], out))
    })?;
    own.stored("log_det", 1, &["correlation", "graph", "factor"], |[correlation, graph, factor, _]| {
        let graph = Graph::read(graph.lines().row(0));
        let log = Column::from_events([factor], 1, |[factor], out| {
            out[0] = (0..graph.degrees.len()).map(|node| ln(factor[graph.between([node; 2])])).sum()
        });
        if !correlation.is_tracked() {
            return log;
        }
        let slope = from_inverse(graph, factor, 1, |inverse, out| {
            out[0] = -graph.edges().map(|edge| inverse[graph.between(edge)]).sum::<f64>()
        });
        log.with_slope(correlation, slope)
    })?;
    Ok(parts)
}

/// `width` numbers that `read` finds from the envelope of each inverse.
#[inline]
fn from_inverse<'t>(
    graph: Graph<'_>,
    factor: Column<'t>,
    width: usize,
    read: impl Fn(&[f64], &mut [f64]),
) -> Column<'t> {
    let (inverse, room) = (factor.scratch(graph.envelope()), factor.tape().arena.list(graph.degrees.len(), |_| 0));
    Column::from_events([factor], width, |[factor], out| {
        graph.invert(factor, room, inverse);
        read(inverse, out);
    })
}

impl<'t> FieldAt<'t> {
    fn graph(self) -> Graph<'t> {
        Graph::read(self.graph.get().lines().row(0))
    }

    /// Half the logarithm of the covariance's determinant, in `free` dimensions.
    #[inline]
    fn covariance_log_det(self, free: usize) -> Column<'t> {
        formula!([precision = self.precision] => ln(precision)) * (free as f64 * -0.5) - self.log_det.get()
    }

    /// The squared Mahalanobis distance. Differences along the edges keep its digits when the correlation is near 1.
    #[inline]
    fn squared_distance(self, x: Column<'t>) -> Column<'t> {
        let (graph, offset) = (self.graph(), x - self.loc);
        let mut steps = Column::from_events([offset], 1, |[own], out| {
            out[0] = graph.edges().map(|[a, b]| (own[a] - own[b]).powi(2)).sum()
        });
        if offset.is_tracked() {
            let slopes = Column::from_events([offset], self.dim, |[own], out| {
                graph.edges().for_each(|[a, b]| {
                    (out[a], out[b]) = (out[a] + 2.0 * (own[a] - own[b]), out[b] + 2.0 * (own[b] - own[a]))
                })
            });
            steps = steps.with_slope(offset, slopes);
        }
        let squares =
            formula!([offset; degree = x.tape().column(graph.degrees, [1, self.dim])] => degree * offset * offset)
                .sum();
        formula!([steps, squares, correlation = self.correlation, precision = self.precision] => precision * (correlation * steps + (-correlation + 1.0) * squares))
    }

    /// The inverse of the matrix, times each of the vectors that `vectors` holds.
    #[inline]
    fn solved(self, vectors: Column<'t>) -> Column<'t> {
        let (graph, room) = (self.graph(), vectors.scratch(self.dim));
        Column::from_events([self.factor.get(), vectors], vectors.width(), |[factor, vectors], out| {
            out.copy_from_slice(vectors);
            out.chunks_exact_mut(self.dim).for_each(|x| graph.solve(factor, x, room));
        })
    }
}

impl<'t> EventFamily<'t> for FieldAt<'t> {
    const IS_NORMAL: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        log_density(self.squared_distance(x), self.covariance_log_det(self.dim), self.dim)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let (graph, room) = (self.graph(), self.loc.scratch(self.dim));
        let field = Column::from_events([self.factor.get(), noise.normal(self.dim)], self.dim, |[factor, z], out| {
            room.copy_from_slice(z);
            graph.solve_transposed(factor, room, out);
        });
        self.loc + field * formula!([precision = self.precision] => recip(sqrt(precision)))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let (graph, dim) = (self.graph(), self.dim);
        let diagonal =
            |inverse: &[f64], out: &mut [f64]| (0..dim).for_each(|node| out[node] = inverse[graph.between([node; 2])]);
        Some(match statistic {
            Statistic::Variance => from_inverse(graph, self.factor.get(), dim, diagonal) / self.precision,
            Statistic::Covariance => self.solved(self.loc.vector(dim, |_| 1.0).as_diagonal()) / self.precision,
            Statistic::Entropy => self.covariance_log_det(dim) + dim as f64 * (LN_SQRT_2PI + 0.5),
            Statistic::Skewness | Statistic::Kurtosis => self.loc.constant(0.0),
            _ => self.loc,
        })
    }
}

impl<'t> IntrinsicAt<'t> {
    /// By Kirchhoff's theorem, the product of the eigenvalues that are not 0 is `dim` times the determinant that was found.
    #[inline]
    fn log_det(self) -> Column<'t> {
        self.field.covariance_log_det(self.field.dim - 1) - 0.5 * ln(self.field.dim as f64)
    }
}

/// The factor is that of a field with one node tied down, whose draws are these but for a shift.
impl<'t> EventFamily<'t> for IntrinsicAt<'t> {
    const SUPPORT: Support = Support::ZeroSum;
    const REPARAMETERIZED: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        log_density(self.field.squared_distance(x), self.log_det(), self.field.dim - 1)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        centred(self.field.draw(noise))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let Self { field: field @ FieldAt { dim, precision, .. } } = self;
        // Each node's covariance with the average, less half of the average's variance.
        let shared = || {
            let own = field.solved(precision.vector(dim, |_| 1.0 / dim as f64)) / precision;
            own - own.sum() / (2 * dim) as f64
        };
        Some(match statistic {
            Statistic::Variance => field.statistic(statistic)? - shared() * 2.0,
            Statistic::Covariance => {
                field.statistic(statistic)?
                    - shared().reordered(dim * dim, |at| at / dim)
                    - shared().reordered(dim * dim, |at| at % dim)
            }
            Statistic::Entropy => self.log_det() + (dim - 1) as f64 * (LN_SQRT_2PI + 0.5),
            _ => precision.constant(0.0),
        })
    }
}
