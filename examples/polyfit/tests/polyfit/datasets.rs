//! What the algorithms are tested on.

use bench_core::{
    ensure,
    ndarray::{Array1, arr1},
    prelude::*,
};

pub struct Xy {
    pub x: Array1<f64>,
    pub y: Array1<f64>,
}

/// Four sets with one regression line. F. J. Anscombe, "Graphs in Statistical Analysis", 1973.
#[dataset(id = 1..=4)]
fn anscombes_quartet(id: usize) -> Xy {
    const X: [f64; 11] = [10., 8., 13., 9., 11., 14., 6., 4., 12., 7., 5.];
    const X4: [f64; 11] = [8., 8., 8., 8., 8., 8., 8., 19., 8., 8., 8.];
    const Y: [[f64; 11]; 4] = [
        [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68],
        [9.14, 8.14, 8.74, 8.77, 9.26, 8.10, 6.13, 3.10, 9.13, 7.26, 4.74],
        [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73],
        [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.50, 5.56, 7.91, 6.89],
    ];
    Xy { x: arr1(if id == 4 { &X4 } else { &X }), y: arr1(&Y[id - 1]) }
}

#[dataset(file = files("../../datasets/polyfit/*.csv"), tags("files"))]
fn csvfile(file: DataFile) -> Result<Xy> {
    let table = Table::read(&file)?;
    let (x, y) = (table.numbers("x")?, table.numbers("y")?);
    ensure!(x.iter().chain(&y).all(|it| it.is_finite()), "{file} has a missing value; fill it in");
    Ok(Xy { x, y })
}
