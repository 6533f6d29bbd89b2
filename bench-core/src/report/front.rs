//! Two metrics that a protocol trades off, and their Pareto front.

use std::collections::HashMap;

use super::overview::Section;
use crate::{model::Direction, results::Leaderboard};

pub(super) type Point = (f64, f64);

pub(super) struct Tradeoff<'a> {
    pub boards: [&'a Leaderboard; 2],
    /// The challengers and settings that have both metrics, with their index on each board.
    pub entrants: Vec<(&'a str, [usize; 2])>,
}

impl<'a> Tradeoff<'a> {
    /// Those that the section declares and has values for.
    pub fn all_of(section: &'a Section) -> Vec<Self> {
        let board = |metric: &String| section.boards.iter().find(|board| board.metric == *metric);
        let names = |board: &'a Leaderboard| board.challengers.iter().map(|name| &**name).zip(0..);
        let tradeoff = |(x, y): &(String, String)| {
            let boards = [board(x)?, board(y)?];
            let in_y: HashMap<_, _> = names(boards[1]).collect();
            let entrant = |(name, x)| Some((name, [x, *in_y.get(name)?]));
            let entrants: Vec<_> = names(boards[0]).filter_map(entrant).collect();
            (!entrants.is_empty()).then_some(Self { boards, entrants })
        };
        section.tradeoffs.iter().filter_map(tradeoff).collect()
    }

    /// For each entrant, its means on a dataset, if it has both.
    pub fn points(&self, dataset: usize) -> Vec<Option<Point>> {
        let mean = |axis: usize, at: [usize; 2]| self.boards[axis].score(at[axis], dataset).mean();
        self.entrants.iter().map(|&(_, at)| mean(0, at).zip(mean(1, at))).collect()
    }

    pub fn front(&self, points: &[Point]) -> Vec<Point> {
        pareto_front(points, self.boards.map(|board| board.direction))
    }
}

/// The points that no other matches in both coordinates and beats in one, best x first.
pub(super) fn pareto_front(points: &[Point], directions: [Direction; 2]) -> Vec<Point> {
    let [across, up] = directions.map(|way| if way == Direction::Minimize { 1.0 } else { -1.0 });
    let loss = |point: &Point| (across * point.0 + 0.0, up * point.1 + 0.0);
    let mut front = points.to_vec();
    front.sort_by(|a, b| loss(a).0.total_cmp(&loss(b).0).then(loss(a).1.total_cmp(&loss(b).1)));
    front.dedup_by(|next, kept| loss(next).1 >= loss(kept).1);
    front
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_front_is_what_nothing_dominates() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let points: Vec<Point> =
                (0..12).map(|_| (rng.i8(-3..4).into(), rng.i8(-3..4).into())).collect();
            let front = pareto_front(&points, [Direction::Maximize, Direction::Minimize]);
            for a in &points {
                let is_dominated = points.iter().any(|b| b != a && b.0 >= a.0 && b.1 <= a.1);
                assert_eq!(front.contains(a), !is_dominated, "{a:?} in {points:?}");
            }
        }
    }
}
