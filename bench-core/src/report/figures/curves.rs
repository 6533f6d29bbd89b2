//! Reduces curves to what a small panel can show.

use crate::report::chart::Scale;

/// Points by rising, finite x.
pub(super) type Curve = Vec<(f64, f64)>;

/// How many slices of the x axis a line is resolved to.
const SLICES: usize = 150;

/// The slice that each x falls in.
fn slicer(first: f64, last: f64, scale: Scale) -> impl Fn(f64) -> usize {
    let (start, span) = (scale.flatten(first), scale.flatten(last) - scale.flatten(first));
    move |x| ((scale.flatten(x) - start) / span * SLICES as f64) as usize
}

/// Keeps the ends and the extremes of each slice, so that no spike is lost.
pub(super) fn thin(mut curve: Curve, scale: Scale) -> Curve {
    curve.retain(|point| scale.can_show(point.0));
    if curve.len() <= 2 * SLICES {
        return curve;
    }
    let slice = slicer(curve[0].0, curve[curve.len() - 1].0, scale);
    let kept = curve.chunk_by(|a, b| slice(a.0) == slice(b.0)).flat_map(|points| {
        let by_height = |&a: &usize, &b: &usize| points[a].1.total_cmp(&points[b].1);
        let finite = || (0..points.len()).filter(|&index| points[index].1.is_finite());
        let ends = [Some(0), Some(points.len() - 1)];
        let extremes = [finite().min_by(by_height), finite().max_by(by_height)];
        let mut kept: Vec<_> = ends.into_iter().chain(extremes).flatten().collect();
        kept.sort_unstable();
        kept.dedup();
        kept.into_iter().map(|index| points[index])
    });
    kept.collect()
}

/// The median of the replicates, and their range as `[x, low, high]`, from where all have begun.
/// A replicate keeps its last value after its end.
pub(super) fn summarise(mut replicates: Vec<Curve>, scale: Scale) -> (Curve, Vec<[f64; 3]>) {
    replicates.retain(|curve| !curve.is_empty());
    if replicates.len() < 2 {
        return (replicates.pop().unwrap_or_default(), Vec::new());
    }
    let begun = replicates.iter().map(|curve| curve[0].0).fold(f64::NEG_INFINITY, f64::max);
    let all = replicates.iter().flatten().map(|point| point.0);
    let mut xs: Vec<_> = all.filter(|&x| x >= begun && scale.can_show(x)).collect();
    xs.sort_by(f64::total_cmp);
    if let [first, .., last] = xs[..] {
        let slice = slicer(first, last, scale);
        xs.dedup_by_key(|x| slice(*x));
    }
    let summary = |x: f64| {
        let mut ys: Vec<_> = replicates.iter().map(|curve| height_at(curve, x, scale)).collect();
        if ys.iter().any(|y| y.is_nan()) {
            return ((x, f64::NAN), [x, f64::NAN, f64::NAN]);
        }
        ys.sort_by(f64::total_cmp);
        let last = ys.len() - 1;
        ((x, ys[last / 2].midpoint(ys[ys.len() / 2])), [x, ys[0], ys[last]])
    };
    xs.into_iter().map(summary).unzip()
}

/// Between two points, a line runs straight, but a solver has got no further than the earlier one.
fn height_at(curve: &Curve, x: f64, scale: Scale) -> f64 {
    let next = curve.partition_point(|point| point.0 <= x);
    let (x0, y0) = curve[next - 1];
    match curve.get(next) {
        Some(&(x1, y1)) if scale != Scale::Log && x > x0 => y0 + (y1 - y0) * (x - x0) / (x1 - x0),
        _ => y0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_a_spike() {
        let curve = (0..50_000).map(|x| (x.into(), if x == 12_345 { 9.0 } else { 0.0 })).collect();
        let thinned = thin(curve, Scale::Linear);
        assert!(thinned.len() <= 4 * (SLICES + 1) && thinned.contains(&(12_345.0, 9.0)));
    }

    #[test]
    fn replicates_on_different_grids_give_a_median_and_a_range() {
        let curves = [[(1.0, 8.0), (4.0, 2.0)], [(2.0, 6.0), (8.0, 1.0)], [(1.0, 9.0), (2.0, 7.0)]];
        let (median, band) = summarise(curves.map(Vec::from).into(), Scale::Log);
        assert_eq!(median, [(2.0, 7.0), (4.0, 6.0), (8.0, 2.0)]);
        assert_eq!(band, [[2.0, 6.0, 8.0], [4.0, 2.0, 7.0], [8.0, 1.0, 7.0]]);
    }
}
