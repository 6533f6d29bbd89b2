//! Normal random numbers.

use std::f64::consts::TAU;

use fastrand::Rng;

/// A draw with mean 0 and variance 1, by the Box-Muller transform.
pub fn gaussian(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()
}
