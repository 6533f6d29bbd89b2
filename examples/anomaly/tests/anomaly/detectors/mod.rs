//! The algorithms under test. Each claims its file with `sources`, so that after a change to that
//! file `--since` reruns only its cases.

mod half_space_trees;
mod loda;
mod random;
mod z_score;

/// Sees one point at a time, with every feature between 0 and 1.
pub trait Detector {
    /// Prepares for points of this length.
    fn start(&mut self, features: usize);

    /// The higher, the more anomalous.
    fn score(&mut self, point: &[f64]) -> f64;

    fn learn(&mut self, point: &[f64]);
}
