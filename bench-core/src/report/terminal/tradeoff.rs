//! Two metrics side by side, with the Pareto front marked.

use std::{cmp::Reverse, iter};

use super::{Column, GUTTER, HEIGHT, NAME_LIMIT, remarks, table};
use crate::{
    model::escape_controls,
    report::{
        front::Tradeoff,
        overview::UNOPTIMISED,
        text::{self, better, first_of, label},
    },
};

/// An entrant on each line, and both its metrics under each dataset. Datasets that do not fit
/// continue below, while the table is short.
pub(super) fn points(tradeoff: &Tradeoff, width: usize) -> String {
    let ([x, y], entrants) = (tradeoff.boards, &tradeoff.entrants);
    let mut order: Vec<_> = (0..entrants.len()).collect();
    if order.len() > 2 * HEIGHT {
        let mut times_on_front = vec![0; order.len()];
        for entrant in x.ranked.iter().flat_map(|&dataset| on_front(tradeoff, dataset)) {
            times_on_front[entrant] += 1;
        }
        order.sort_by_key(|&entrant| Reverse(times_on_front[entrant]));
        order.truncate(2 * HEIGHT);
    }
    let written = tradeoff.boards.map(text::scores);
    let column = |dataset: usize| {
        let [xs, ys] = [0, 1].map(|axis| {
            let cells = order.iter().map(|&at| written[axis](entrants[at].1[axis], dataset));
            Column::right(&label(&tradeoff.boards[axis].metric, NAME_LIMIT / 2 - 2), cells)
        });
        let front = on_front(tradeoff, dataset);
        let marks = order.iter().map(|entrant| if front.contains(entrant) { '*' } else { ' ' });
        let cells = xs.cells.iter().zip(&ys.cells).zip(iter::once(' ').chain(marks));
        let pair = |((x, y), mark)| format!("{x}{GUTTER}{y:>0$}{mark}", ys.width);
        Column::right(&format!("{} ", x.datasets[dataset]), cells.map(pair))
    };
    let (most_blocks, mut blocks, mut done) =
        ((2 * HEIGHT / (order.len() + 2)).max(1), Vec::new(), 0);
    while done < x.datasets.len() && blocks.len() < most_blocks {
        let names = iter::once("challenger").chain(order.iter().map(|&at| entrants[at].0));
        let names = Column::left("", names.map(str::to_owned));
        let (block, fitted) = table(names, (done..x.datasets.len()).map(column), width);
        blocks.push(block);
        done += fitted;
    }
    let [across, up] = [x, y].map(|board| format!("{}, {}", board.metric, better(board.direction)));
    let remark = if x.unoptimized || y.unoptimized { UNOPTIMISED } else { "* on the Pareto front" };
    let heading = format!("{}: {across}; {up} ({remark})", x.protocol);
    let bounds = [
        first_of(order.len(), entrants.len(), "challenger"),
        first_of(done, x.datasets.len(), "dataset"),
    ];
    format!("{}\n{}{}", escape_controls(&heading), blocks.join("\n"), remarks(bounds))
}

/// The entrants that nothing beats in both metrics. There are none on a dataset that is not ranked.
fn on_front(tradeoff: &Tradeoff, dataset: usize) -> Vec<usize> {
    if tradeoff.boards.iter().any(|board| board.ranked.binary_search(&dataset).is_err()) {
        return Vec::new();
    }
    let points = tradeoff.points(dataset);
    let front = tradeoff.front(&points.iter().copied().flatten().collect::<Vec<_>>());
    (0..points.len()).filter(|&at| points[at].is_some_and(|point| front.contains(&point))).collect()
}
