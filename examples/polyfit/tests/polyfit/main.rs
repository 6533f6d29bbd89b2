//! How well do polynomials of degree 1 and 2 fit a few small datasets?

mod challengers;
mod datasets;

use bench_core::{metrics, ndarray::Array1, prelude::*, tracing::info};

use crate::{challengers::Regressor, datasets::Xy};

bench_core::main!();

#[protocol(minimize(cvrmse))]
fn poly_fit(model: &mut dyn Regressor, data: &Xy, bag: &Bag) -> Result<()> {
    info!(points = data.x.len(), "fitting model");
    bag.step("fit", || model.fit(&data.x, &data.y))?;
    let predicted = bag.step("predict", || model.predict(&data.x));
    bag.record("cvrmse", metrics::cv_rmse(&data.y, &predicted)?);

    // The report draws every challenger's curve over the dataset's points.
    let lowest = data.x.fold(f64::INFINITY, |lowest, &x| lowest.min(x));
    let highest = data.x.fold(f64::NEG_INFINITY, |highest, &x| highest.max(x));
    let grid = Array1::linspace(lowest, highest, 40);
    bag.points("fit", &data.x, &data.y);
    bag.series("fit", &grid, &model.predict(&grid));
    Ok(())
}
