//! S. C. Tan, K. M. Ting and T. F. Liu, "Fast anomaly detection for streaming data", IJCAI 2011.
//!
//! Random trees halve the space again and again. A point is anomalous where the last window of
//! points left little mass.

use bench_core::prelude::*;
use fastrand::Rng;

use super::Detector;

const TREES: usize = 25;
const DEPTH: u32 = 15;
const WINDOW: usize = 250;

#[challenger(sources("tests/anomaly/detectors/half_space_trees.rs"))]
fn half_space_trees(seed: Seed) -> impl Detector {
    Forest { rng: Rng::with_seed(seed.get()), trees: Vec::new(), seen: 0 }
}

struct Forest {
    rng: Rng,
    trees: Vec<Tree>,
    seen: usize,
}

impl Detector for Forest {
    fn start(&mut self, features: usize) {
        self.trees = (0..TREES).map(|_| Tree::new(features, &mut self.rng)).collect();
    }

    fn score(&mut self, point: &[f64]) -> f64 {
        // So that a short stream gets scores too, the first window is used while it fills.
        let mass = |node: &Node| if self.seen < WINDOW { node.latest } else { node.reference };
        let size = self.seen.clamp(1, WINDOW);
        let total: usize = self.trees.iter().map(|tree| tree.mass(point, size / 10, mass)).sum();
        -(total as f64) / size as f64
    }

    fn learn(&mut self, point: &[f64]) {
        self.seen += 1;
        for tree in &mut self.trees {
            tree.count(point, &mut self.rng);
            if self.seen.is_multiple_of(WINDOW) {
                for node in &mut tree.nodes {
                    node.reference = std::mem::take(&mut node.latest);
                }
            }
        }
    }
}

/// A node is made when a point first reaches it, as most never get one.
struct Tree {
    /// The lower and upper bound of each feature.
    space: Vec<[f64; 2]>,
    /// The root comes first.
    nodes: Vec<Node>,
}

struct Node {
    feature: usize,
    middle: f64,
    children: [Option<usize>; 2],
    /// The points of the last whole window, and of the one that is filling.
    reference: usize,
    latest: usize,
}

impl Node {
    fn new(space: &[[f64; 2]], rng: &mut Rng) -> Self {
        let feature = rng.usize(..space.len());
        let [lower, upper] = space[feature];
        let middle = lower.midpoint(upper);
        Self { feature, middle, children: [None; 2], reference: 0, latest: 0 }
    }

    fn side(&self, point: &[f64]) -> usize {
        usize::from(point[self.feature] >= self.middle)
    }
}

impl Tree {
    fn new(features: usize, rng: &mut Rng) -> Self {
        let around = |centre: f64| {
            let reach = 2.0 * centre.max(1.0 - centre);
            [centre - reach, centre + reach]
        };
        let space: Vec<_> = (0..features).map(|_| around(rng.f64())).collect();
        Self { nodes: vec![Node::new(&space, rng)], space }
    }

    fn count(&mut self, point: &[f64], rng: &mut Rng) {
        let (mut space, mut at) = (self.space.clone(), 0);
        self.nodes[at].latest += 1;
        for _ in 0..DEPTH {
            let (unused, node) = (self.nodes.len(), &mut self.nodes[at]);
            let side = node.side(point);
            space[node.feature][1 - side] = node.middle;
            at = *node.children[side].get_or_insert(unused);
            if at == unused {
                self.nodes.push(Node::new(&space, rng));
            }
            self.nodes[at].latest += 1;
        }
    }

    /// Mass times 2^depth, at the first node on the point's path with no more mass than `limit`.
    fn mass(&self, point: &[f64], limit: usize, mass: impl Fn(&Node) -> usize) -> usize {
        let (mut node, mut depth) = (&self.nodes[0], 0);
        while depth < DEPTH && mass(node) > limit {
            let Some(child) = node.children[node.side(point)] else { return 0 };
            (node, depth) = (&self.nodes[child], depth + 1);
        }
        mass(node) << depth
    }
}
