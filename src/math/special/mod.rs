//! Special functions beyond the elementary ones.
