//! The job of `peers/job.py`, as a suite. Variables give its size, and `JOB` picks another workload.

use std::{env, hint::black_box, ops::Range};

use bench_core::{metrics, prelude::*, tracing::info};

bench_core::main!();

const POINTS: usize = 11;

type Vector = [f64; POINTS];

struct Wave {
    x: Vector,
    y: Vector,
}

enum Work {
    Fit { degree: usize, logs: bool },
    Nothing,
    Spin { turns: u64 },
}

fn count(variable: &str) -> Range<usize> {
    0..env::var(variable).map_or(1, |count| count.parse().expect("a count"))
}

#[challenger(c = count("N_CHALLENGERS"), job = [env::var("JOB").unwrap_or("fit".into())])]
fn poly(c: usize, job: &str) -> Work {
    match job {
        "empty" => Work::Nothing,
        // One case in ten is forty times as long as the shortest.
        "uneven" => Work::Spin { turns: 500_000 * [1, 2, 40, 1, 5, 1, 10, 2, 1, 3][c % 10] },
        _ => Work::Fit { degree: 1 + c % 2, logs: job == "logged" },
    }
}

#[dataset(d = count("N_DATASETS"))]
fn wave(d: usize) -> Wave {
    let x: Vector = std::array::from_fn(|i| (i + 4) as f64);
    Wave { x, y: x.map(|x| 3.0 + 0.5 * x + (x * (d + 1) as f64).sin()) }
}

#[protocol(minimize(cvrmse))]
fn fit(work: &mut Work, data: &Wave, bag: &Bag) -> Result<()> {
    let cvrmse = match *work {
        Work::Fit { degree, logs } => {
            if logs {
                info!("fitting");
            }
            metrics::cv_rmse(&data.y, &least_squares(data, degree))?
        }
        Work::Nothing => 0.0,
        Work::Spin { turns } => (0..turns).fold(0.0, |sum, _| black_box(sum) * 0.5),
    };
    bag.record("cvrmse", cvrmse);
    Ok(())
}

/// The fitted values: the projection of `y` on the powers of `x`, made orthogonal one by one.
fn least_squares(Wave { x, y }: &Wave, degree: usize) -> Vector {
    let add_projection = |sum: &mut Vector, of: &Vector, on: &Vector, sign: f64| {
        let (along, length) =
            (0..POINTS).fold((0.0, 0.0), |(a, l), i| (a + of[i] * on[i], l + on[i] * on[i]));
        (0..POINTS).for_each(|i| sum[i] += sign * along / length * on[i]);
    };
    let (mut basis, mut fitted) = (Vec::new(), [0.0; POINTS]);
    for power in 0..=degree {
        let mut column = x.map(|x| x.powi(power as i32));
        for earlier in &basis {
            let before = column;
            add_projection(&mut column, &before, earlier, -1.0);
        }
        add_projection(&mut fitted, y, &column, 1.0);
        basis.push(column);
    }
    fitted
}
