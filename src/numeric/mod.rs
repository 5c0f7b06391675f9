//! Roots, quantile searches and quadrature.
