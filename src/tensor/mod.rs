//! The array operations that ndarray lacks.
