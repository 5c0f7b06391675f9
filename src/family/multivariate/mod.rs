//! Families whose draw is a vector or a matrix, or whose parameters are.
