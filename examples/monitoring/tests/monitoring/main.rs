//! Is this week's file like the earlier ones, and is the model that it trains as good?
//!
//! Add `week-11.csv` to `datasets/monitoring` and run the tests: it is held against weeks 1 to 10.

mod model;

use bench_core::{data::Split, ensure, metrics, prelude::*};

use crate::model::{Classifier, Customer};

bench_core::main!();

/// A week's customers. A missing amount is NaN.
struct Week {
    customers: Vec<Customer>,
}

/// `timeline` makes the files, in the order of their names, the dates of one history.
#[dataset(file = files("../../datasets/monitoring/week-*.csv"), timeline(file))]
fn customers(file: DataFile) -> Result<Week> {
    let table = Table::read(&file)?;
    ensure!(!table.is_empty(), "{file} has no rows");
    let (balances, visits) = (table.numbers_vec("balance")?, table.numbers_vec("visits")?);
    let customers = (balances.into_iter().zip(visits).zip(table.integers("churned")?))
        .map(|((balance, visits), churned)| Customer { balance, visits, churned: churned != 0 });
    Ok(Week { customers: customers.collect() })
}

/// The data itself is under test, so there is no challenger.
#[protocol(watch(missing_pct, negative_pct))]
fn data_quality(week: &Week, bag: &Bag) {
    let percent = |is_counted: fn(f64) -> bool| {
        let counted = week.customers.iter().filter(|it| is_counted(it.balance)).count();
        100.0 * counted as f64 / week.customers.len() as f64
    };
    bag.record("missing_pct", percent(f64::is_nan));
    bag.record("negative_pct", percent(|balance| balance < 0.0));
}

#[protocol(maximize(accuracy), watch(accuracy))]
fn retrain(model: &mut dyn Classifier, week: &Week, seed: Seed, bag: &Bag) -> Result<()> {
    let complete: Vec<_> = week.customers.iter().filter(|it| it.is_complete()).collect();
    let split = Split::holdout(complete.len(), 0.4, seed)?;
    let [train, test] = [split.train, split.test]
        .map(|rows| rows.into_iter().map(|row| *complete[row]).collect::<Vec<_>>());

    bag.step("fit", || model.fit(&train));
    let truth = test.iter().map(|customer| customer.churned);
    let predicted = test.iter().map(|customer| model.will_churn(customer));
    bag.record("accuracy", metrics::accuracy(truth, predicted)?);
    Ok(())
}
