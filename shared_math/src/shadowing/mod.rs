//! How much of a light reaches a point.

pub mod ray;
