//! The range in which a watched value is expected, given its earlier values.

use std::f64::consts::SQRT_2;

use statrs::function::{
    beta::beta_reg,
    erf::{erfc, erfc_inv},
};

use crate::model::within_noise;

/// How a watched value is tested.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    /// The half-width of the band, in standard deviations, for a long history.
    pub sigmas: f64,
    /// Whether a short history's band is that narrow too.
    pub is_plain: bool,
    /// How many of the latest values count.
    pub window: Option<usize>,
}

impl Default for Rule {
    fn default() -> Self {
        Self { sigmas: 3.0, is_plain: false, window: None }
    }
}

/// What one number is expected to be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Band {
    pub mean: f64,
    pub half_width: f64,
}

impl Band {
    pub fn ends(self) -> (f64, f64) {
        (self.mean - self.half_width, self.mean + self.half_width)
    }

    /// How far from the mean a value lies, in half-widths. Above 1 is outside.
    pub fn distance(self, value: f64) -> f64 {
        if within_noise(value, self.mean) {
            return 0.0;
        }
        let (low, high) = self.ends();
        let distance = (value - self.mean).abs() / self.half_width;
        if within_noise(value.max(low).min(high), value) { distance.min(1.0) } else { distance }
    }
}

impl Rule {
    /// A band for each number of a reading, from at least two `earlier` readings of one length.
    ///
    /// The numbers that vary share the chance of a false alarm (Bonferroni), so a histogram of many
    /// bins trips no more often than a single number. The first `bins` numbers are of one kind: one
    /// that has not varied yet, as a sparse bin often has not, takes the least spread of the others.
    pub(super) fn bands(self, earlier: &[Vec<f64>], bins: usize) -> Vec<Band> {
        let count = earlier.len() as f64;
        let moments = |at: usize| {
            // Measured from the first value, a constant history has no spread at all.
            let origin = earlier[0][at];
            let offset = |number| if within_noise(number, origin) { 0.0 } else { number - origin };
            let offsets = || earlier.iter().map(|numbers| offset(numbers[at]));
            let mean = offsets().sum::<f64>() / count;
            let squares = offsets().map(|offset| (offset - mean).powi(2)).sum::<f64>();
            (origin + mean, (squares / (count - 1.0)).sqrt())
        };
        let mut moments: Vec<_> = (0..earlier[0].len()).map(moments).collect();
        let spreads = moments[..bins].iter().map(|&(_, deviation)| deviation);
        let least = spreads.filter(|&deviation| deviation > 0.0).reduce(f64::min).unwrap_or(0.0);
        moments[..bins].iter_mut().for_each(|(_, deviation)| *deviation = deviation.max(least));
        let varying = moments.iter().filter(|&&(_, deviation)| deviation > 0.0).count();
        let multiple = self.multiple(count, varying.max(1));
        let band = |(mean, deviation)| Band { mean, half_width: deviation * multiple };
        moments.into_iter().map(band).collect()
    }

    /// The half-width in sample standard deviations, for `count` values and `tests` tests.
    fn multiple(self, count: f64, tests: usize) -> f64 {
        let chance = (erfc(self.sigmas / SQRT_2) / tests as f64).max(1e-100);
        match (self.is_plain, tests) {
            (true, 1) => self.sigmas,
            (true, _) => (erfc_inv(chance) * SQRT_2).max(self.sigmas),
            (false, _) => {
                (student(chance, count - 1.0) * (1.0 + 1.0 / count).sqrt()).max(self.sigmas)
            }
        }
    }
}

/// The t that Student's distribution exceeds, to either side, with this chance. It is found by
/// bisecting its logarithm, because statrs's own inverse loses its digits far out in the tail.
fn student(chance: f64, freedom: f64) -> f64 {
    let exceeds = |t: f64| beta_reg(freedom / 2.0, 0.5, freedom / (freedom + t * t));
    let (mut low, mut high) = (-30.0_f64, 300.0_f64);
    while high - low > 1e-10 {
        let middle = (low + high) / 2.0;
        if exceeds(middle.exp()) > chance { low = middle } else { high = middle }
    }
    high.exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From SciPy: `t.isf(norm.sf(sigmas), n - 1) * sqrt(1 + 1 / n)`.
    #[test]
    fn the_multiple_is_that_of_the_prediction_interval() {
        for (sigmas, count, expected) in [
            (3.0, 2.0, 288.796675),
            (3.0, 3.0, 22.1780379),
            (3.0, 10.0, 4.29409119),
            (3.0, 5000.0, 3.00180113),
            (1.0, 4.0, 1.33815403),
            (6.0, 3.0, 25994.8032),
            (8.0, 30.0, 15.8439697),
        ] {
            let multiple = Rule { sigmas, ..Rule::default() }.multiple(count, 1);
            assert!((multiple / expected - 1.0).abs() < 1e-6, "{sigmas}, {count}: {multiple}");
        }
    }

    /// The share of normal readings that are outside the band of `count` earlier ones.
    fn false_alarms(rule: Rule, count: usize, length: usize) -> f64 {
        const TRIALS: usize = 4000;
        let mut rng = fastrand::Rng::with_seed(7);
        let mut normal =
            || (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
        let mut reading = || (0..length).map(|_| normal()).collect::<Vec<_>>();
        let mut trips = |_: &usize| {
            let bands = rule.bands(&(0..count).map(|_| reading()).collect::<Vec<_>>(), length);
            bands.iter().zip(reading()).any(|(band, value)| band.distance(value) > 1.0)
        };
        (0..TRIALS).filter(&mut trips).count() as f64 / TRIALS as f64
    }

    #[test]
    fn false_alarms_keep_their_rate_for_short_histories_and_long_series() {
        let two_sigmas = Rule { sigmas: 2.0, ..Rule::default() };
        for (count, length) in [(2, 1), (10, 1), (5, 20)] {
            let rate = false_alarms(two_sigmas, count, length);
            assert!((rate - 0.0455).abs() < 0.012, "{count} readings of {length}: {rate}");
        }
        let rate = false_alarms(Rule { is_plain: true, ..Rule::default() }, 2, 1);
        assert!((rate - 0.25).abs() < 0.03, "{rate}");
    }

    #[test]
    fn sparse_bins_raise_few_alarms_and_a_shifted_histogram_is_caught() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut histogram = |shift: f64| {
            let mut counts = vec![0.0; 20];
            for _ in 0..200 {
                counts[(shift + (0..4).map(|_| rng.f64() * 4.0).sum::<f64>()) as usize] += 1.0;
            }
            counts
        };
        let mut alarms = |count: usize, shift: f64| {
            let mut trips = |_: &usize| {
                let earlier: Vec<_> = (0..count).map(|_| histogram(0.0)).collect();
                let bands = Rule::default().bands(&earlier, 20);
                bands.iter().zip(histogram(shift)).any(|(band, value)| band.distance(value) > 1.0)
            };
            (0..100).filter(&mut trips).count()
        };
        let counts = [alarms(2, 0.0), alarms(4, 0.0), alarms(10, 0.0), alarms(10, 3.0)];
        assert!(counts[..3].iter().all(|&count| count <= 4) && counts[3] >= 95, "{counts:?}");
    }

    #[test]
    fn a_constant_history_allows_only_rounding_noise() {
        let band = Rule::default().bands(&vec![vec![0.3]; 3], 1)[0];
        assert!(band.distance(0.3) <= 1.0 && band.distance(0.1 + 0.2) <= 1.0);
        assert!(band.distance(0.3 + 1e-9) > 1.0);
    }
}
