//! Which metrics a baseline holds, and how far each may move.

use crate::{
    model::{Build, Metric, Outcome, Protocol, Sheet, Tolerance, Value, within_noise},
    results::{is_better, is_same},
};

/// The declared metrics of a row that are gated, with their values. One that varies by nature, as
/// a timing or a watched metric does, is gated only if it has a tolerance. A timing has no value
/// unless its `build` is optimised.
pub(super) fn gated<'a>(
    protocol: &'a Protocol,
    outcome: &'a Outcome,
    sheet: &'a Sheet,
    build: &'a Build,
) -> impl Iterator<Item = (&'a Metric, Option<Value>)> {
    protocol.metrics.iter().filter_map(move |metric| {
        let (value, is_timing) = outcome.metric(sheet, &metric.name)?;
        let is_gated = match metric.tolerance {
            Some(tolerance) => tolerance != Tolerance::Off,
            None => !is_timing && !protocol.watched.contains(&metric.name),
        };
        is_gated.then_some((metric, (!is_timing || build.is_optimized()).then_some(value)))
    })
}

/// Describes the move from `old` to `new`, if the metric's tolerance does not cover it.
pub(crate) fn excess(metric: &Metric, old: &Value, new: &Value) -> Option<String> {
    if is_same(old, new) {
        return None;
    }
    let is_better = is_better(old, new, metric.direction) == Some(true);
    let limit = match metric.tolerance {
        Some(Tolerance::Off) => return None,
        Some(Tolerance::Within { only_worse: true, .. }) if is_better => return None,
        Some(Tolerance::Within { amount, relative, .. }) => {
            let scale = if relative { old.as_f64().map_or(0.0, f64::abs) } else { 1.0 };
            if is_within(old, new, amount * scale) {
                return None;
            }
            format!("its {}tolerance of {amount}", if relative { "relative " } else { "" })
        }
        None => "rounding noise".to_owned(),
    };
    let way = if is_better { "better" } else { "worse" };
    Some(format!("moved from {old} to {new} ({way}), by more than {limit}"))
}

/// A move of just the allowed distance passes, however the subtraction rounds.
fn is_within(old: &Value, new: &Value, allowed: f64) -> bool {
    if let (Value::Int(old), Value::Int(new)) = (old, new) {
        let gap = old.abs_diff(*new) as f64;
        return gap <= allowed || within_noise(gap, allowed);
    }
    old.as_f64().zip(new.as_f64()).is_some_and(|(old, new)| {
        let gap = new - old;
        gap.is_finite() && (gap.abs() <= allowed || within_noise(old + allowed.copysign(gap), new))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Direction;

    fn passes(tolerance: Option<Tolerance>, old: impl Into<Value>, new: impl Into<Value>) -> bool {
        let metric =
            Metric { name: "score".into(), direction: Direction::Maximize, ties: None, tolerance };
        excess(&metric, &old.into(), &new.into()).is_none()
    }

    fn within(amount: f64, relative: bool, only_worse: bool) -> Option<Tolerance> {
        Some(Tolerance::Within { amount, relative, only_worse })
    }

    #[test]
    fn each_kind_of_tolerance_ends_where_it_says() {
        assert!(passes(None, 0.3, 0.1 + 0.2) && !passes(None, 0.3, 0.3 + 1e-9));
        let absolute = within(0.005, false, false);
        assert!(passes(absolute, 0.9, 0.905) && passes(absolute, 0.9, 0.895));
        assert!(!passes(absolute, 0.9, 0.905001) && !passes(absolute, 0.9, 0.894999));
        let relative = within(0.02, true, false);
        assert!(passes(relative, -200.0, -204.0) && !passes(relative, -200.0, -204.1));
        let worse = within(0.005, false, true);
        assert!(passes(worse, 0.5, 0.9) && !passes(worse, 0.9, 0.5));
    }

    #[test]
    fn infinities_and_large_integers_hide_no_move() {
        assert!(passes(None, f64::INFINITY, f64::INFINITY));
        assert!(!passes(within(0.5, true, false), f64::INFINITY, 1.0));
        assert!(!passes(None, 1_u64 << 62, (1_u64 << 62) + 1));
        assert!(!passes(within(2.0, false, false), 1_u64 << 62, (1_u64 << 62) + 3));
        assert!(passes(within(0.0, false, true), 1_u64 << 62, (1_u64 << 62) + 1));
        assert!(!passes(within(0.0, false, true), (1_u64 << 62) + 1, 1_u64 << 62));
    }
}
