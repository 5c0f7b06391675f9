//! Mathematics that several families share.

pub(crate) mod bins;
pub(crate) mod bumps;
pub(crate) mod chance;
pub(crate) mod choose;
pub(crate) mod classes;
pub(crate) mod counts;
pub(crate) mod extreme;
pub(crate) mod factor;
pub(crate) mod gamma_steps;
pub(crate) mod graph;
pub(crate) mod integrals;
pub(crate) mod noncentral;
pub(crate) mod noncentral_t;
pub(crate) mod placement;
pub(crate) mod power;
pub(crate) mod powered_gamma;
pub(crate) mod range;
pub(crate) mod scored;
pub(crate) mod shares;
pub(crate) mod span;
pub(crate) mod stable;
pub(crate) mod studentized;
pub(crate) mod tail_table;
pub(crate) mod two_piece;
pub(crate) mod weights;
pub(crate) mod wishart_moments;
