//! Ten solvers on a hundred problems, with all that a report can show.

use std::fs;

use bench_core::{prelude::*, tracing::info};

bench_core::main!();

/// Names a solver, and would run if a page took it for markup.
const MARKUP: &str = "</script><img src=x onerror=alert(1)>&";

struct Solver {
    rate: f64,
}

struct Problem {
    id: u32,
}

#[challenger(rate = 1..=9)]
fn descent(rate: u32) -> Solver {
    Solver { rate: f64::from(rate) / 10.0 }
}

#[challenger(name = [MARKUP])]
fn stalled(name: &'static str) -> Solver {
    info!(name, "building a solver that makes no progress");
    Solver { rate: 0.0 }
}

#[dataset(id = 0..100)]
fn problem(id: u32) -> Problem {
    Problem { id }
}

#[protocol(minimize(loss), maximize(thrift), tradeoff(loss, thrift))]
fn solve(solver: &mut Solver, problem: &Problem, bag: &Bag) -> Result<()> {
    assert!(solver.rate > 0.0 || problem.id != 7, "no progress: {MARKUP}\u{1b}[2J");
    let rate = solver.rate * (1.0 + 0.3 * (f64::from(problem.id) + 40.0 * solver.rate).sin());
    let steps: Vec<_> = (1..=20).map(f64::from).collect();
    let losses: Vec<_> =
        bag.step("descend", || steps.iter().map(|step| (-rate * step).exp()).collect());
    bag.convergence("objective", &steps, &losses);
    bag.record("loss", losses[losses.len() - 1]);
    bag.record("thrift", 1.0 - solver.rate);
    if problem.id == 0 {
        fs::write(bag.file("trace #1.txt")?, format!("{losses:?}"))?;
    }
    Ok(())
}
