//! Whether a metric has moved by more than its repeats vary.

use std::collections::{BTreeMap, HashMap};

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::{
    Result,
    model::{Direction, Row, Snapshot, Status, Value, within_noise},
    results::{Results, holm},
};

const SIGNIFICANCE: f64 = 0.05;

/// The values of one declared metric over the repeats of one row: old, then new.
struct Sample {
    direction: Direction,
    pairs: Vec<[f64; 2]>,
}

impl Sample {
    fn mean(&self, of: impl Fn(&[f64; 2]) -> f64) -> f64 {
        self.pairs.iter().map(of).sum::<f64>() / self.pairs.len() as f64
    }

    /// The two-sided p-value of Student's paired t-test, given two pairs or more.
    fn p_value(&self) -> Option<f64> {
        let shift = self.mean(|[old, new]| new - old);
        let spread = self.mean(|[old, new]| (new - old - shift).powi(2));
        let freedom = self.pairs.len() as f64 - 1.0;
        let t = shift.abs() / (spread / freedom).sqrt();
        let distribution = StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| !t.is_nan())?;
        Some(2.0 * distribution.sf(t))
    }
}

/// A line for each repeated row and declared metric that has moved, the surest first. The p-values
/// have Holm's correction. Timings count only if `is_optimized`.
pub(super) fn test(old: &Snapshot, new: &Snapshot, is_optimized: bool) -> Result<Results> {
    let mut samples = samples(old, new, is_optimized);
    samples.retain(|_, sample| sample.pairs.iter().any(|&[old, new]| !within_noise(old, new)));
    let mut tested: Vec<_> =
        samples.iter().filter_map(|(key, it)| Some((it.p_value()?, key, it))).collect();
    tested.sort_by(|a, b| a.0.total_cmp(&b.0));

    let names = ["row", "metric", "repeats", "old mean", "new mean", "p", "verdict"];
    let mut columns = names.map(|name| (name, Vec::new()));
    let corrected = holm(&Vec::from_iter(tested.iter().map(|(p, ..)| *p)));
    for (p, (_, (row, metric), sample)) in corrected.into_iter().zip(&tested) {
        let [old, new] = [0, 1].map(|side| sample.mean(|pair| pair[side]));
        let verdict = match (new > old) == (sample.direction == Direction::Maximize) {
            _ if p >= SIGNIFICANCE => "not significant",
            true => "better",
            false => "worse",
        };
        let line = [
            row.as_str().into(),
            (*metric).into(),
            sample.pairs.len().into(),
            rounded(old, 6),
            rounded(new, 6),
            rounded(p, 2),
            verdict.into(),
        ];
        columns.iter_mut().zip(line).for_each(|((_, column), value)| column.push(value));
    }
    Results::from_columns(columns)
}

fn rounded(number: f64, digits: usize) -> Value {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number).into()
}

fn samples<'a>(
    old: &Snapshot,
    new: &'a Snapshot,
    is_optimized: bool,
) -> BTreeMap<(String, &'a str), Sample> {
    let counts = |row: &&Row| row.case.repeated && row.outcome.status == Status::Passed;
    let earlier: HashMap<_, _> = old.rows.iter().filter(counts).map(|it| (&it.case, it)).collect();
    let mut samples = BTreeMap::new();
    for row in new.rows.iter().filter(counts) {
        let Some(earlier) = earlier.get(&row.case) else { continue };
        let (protocol, challenger, dataset, _) = row.case.key();
        let declared = new.protocols.iter().filter(|it| it.name == row.case.protocol.name);
        let metrics = declared.take(1).flat_map(|protocol| &protocol.metrics);
        for sheet in row.outcome.sheets() {
            let twin = earlier.outcome.sheets().find(|twin| twin.setting == sheet.setting);
            let Some(twin) = twin else { continue };
            let labels = [protocol, &(challenger.to_owned() + &sheet.setting_suffix()), dataset];
            let name =
                labels.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("::");
            for metric in metrics.clone() {
                let value = |row: &Row, sheet| {
                    let (value, is_timing) = row.outcome.metric(sheet, &metric.name)?;
                    value.as_f64().filter(|it| it.is_finite() && (is_optimized || !is_timing))
                };
                if let Some(pair) = value(earlier, twin).zip(value(row, sheet)) {
                    let empty = || Sample { direction: metric.direction, pairs: Vec::new() };
                    let sample = samples.entry((name.clone(), &*metric.name)).or_insert_with(empty);
                    sample.pairs.push(pair.into());
                }
            }
        }
    }
    samples
}

#[cfg(test)]
mod tests {
    use super::{Direction, Sample};

    fn p_value(pairs: &[[f64; 2]]) -> Option<f64> {
        Sample { direction: Direction::Maximize, pairs: pairs.to_vec() }.p_value()
    }

    #[test]
    fn p_values_are_those_of_scipys_ttest_rel() {
        let pairs = [[0.81, 0.84], [0.78, 0.79], [0.9, 0.89], [0.7, 0.76], [0.85, 0.88]];
        assert!((p_value(&pairs).unwrap() - 0.10870095132).abs() < 1e-9);
        assert_eq!(p_value(&[[1.0, 2.0], [3.0, 4.0]]), Some(0.0));
        assert_eq!(p_value(&[[1.0, 2.0]]), None);
    }
}
