//! Measured times, settings and trade-offs.

use super::{
    Output,
    snapshots::{cell, declare, failed, grid, metric, passed, run},
};
use crate::{
    model::{CellKind, Direction, Outcome, Param, Sheet, Snapshot},
    report::{chart::Style, summary},
};

/// Two indexes with two settings each, after one that fails. Only `near` spans decades in `qps`.
fn indexes() -> Snapshot {
    let mut snapshot = grid(&["broken", "coarse", "fine"], &["near", "far"], 1, |c, d| {
        if c == 0 {
            return failed("no");
        }
        let setting = |probes: usize| {
            let loss = [[0.5, 0.25], [0.75, 0.0]][c - 1][probes - 1];
            let qps = [[[900, 400], [800, 9]], [[90, 40], [80, 30]]][d][c - 1][probes - 1];
            Sheet {
                setting: vec![Param::new("probes", probes.into(), &probes.to_string())],
                cells: vec![
                    cell("loss", loss, CellKind::Metric),
                    cell("qps", qps, CellKind::Timing),
                    cell("query_ms", 40 + 2 * c + probes, CellKind::Timing),
                ],
                ..Sheet::default()
            }
        };
        let base =
            Sheet { cells: vec![cell("build_ms", 70 + c, CellKind::Step)], ..Sheet::default() };
        Outcome { base, settings: vec![setting(1), setting(2)], ..passed(0) }
    });
    let protocol = declare(&mut snapshot);
    protocol.metrics.push(metric("qps", Direction::Maximize));
    protocol.tradeoffs.push(("loss".into(), "qps".into()));
    snapshot
}

fn times_written(svg: &str, text: &str) -> usize {
    svg.matches(&format!(">{text}</text>")).count()
}

#[test]
fn a_measured_time_stands_in_for_that_of_the_case() {
    let snapshot = grid(&["a", "b"], &["x", "y"], 1, |c, _| {
        let mut outcome = Outcome { duration_ms: 221.0, ..passed(c) };
        outcome.base.cells.push(cell("pack_ms", [37, 13][c], CellKind::Timing));
        outcome
    });
    let Output { figures, .. } = Output::of(&snapshot);
    assert!(figures["fit-quality-time.svg"].contains("mean pack_ms"));
    let counts = ["37", "13", "221"].map(|time| times_written(&figures["fit-steps.svg"], time));
    assert_eq!(counts, [1, 1, 0]);
}

#[test]
fn a_time_that_settings_share_is_drawn_once() {
    let Output { figures, .. } = Output::of(&indexes());
    let counts =
        |figure: &str| ["71", "72", "43", "46"].map(|it| times_written(&figures[figure], it));
    assert_eq!(counts("fit-steps.svg"), [1, 1, 0, 0]);
    assert_eq!(counts("fit-setting-steps.svg"), [0, 0, 1, 1]);
}

#[test]
fn the_summary_shows_both_sides_of_a_tradeoff() {
    let expected = "\
fit: loss, lower is better; qps, higher is better (* on the Pareto front)
                          near           far
  challenger         loss  qps     loss  qps
  coarse-probes=1  0.5000  900*  0.5000   90*
  coarse-probes=2  0.2500  400*  0.2500   40*
  fine-probes=1    0.7500  800   0.7500   80
  fine-probes=2     0.000    9*   0.000   30*
";
    let mut snapshot = indexes();
    assert_eq!(summary(&snapshot)[..expected.len()], *expected);
    snapshot.rows.iter_mut().for_each(|row| row.run = run("first", "0"));
    assert!(!summary(&snapshot).contains('*'));
}

#[test]
fn a_tradeoff_has_one_scale_and_the_colours_of_the_other_figures() {
    let Output { figures, .. } = Output::of(&indexes());
    let svg = &figures["fit-loss-qps-tradeoff.svg"];
    assert!(svg.contains("qps (higher is better), log scale"));
    let texts = ["broken", "coarse", "fine", "probes=1", "probes=2"];
    assert_eq!(texts.map(|text| times_written(svg, text)), [0, 1, 1, 2, 4]);
    for svg in [svg, &figures["fit-loss-bars.svg"], &figures["fit-steps.svg"]] {
        assert_eq!([0, 1, 2].map(|nth| svg.contains(Style::nth(nth).colour)), [true, true, false]);
    }
}
