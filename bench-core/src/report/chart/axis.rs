//! Maps values to positions, and chooses ticks.

use std::ops::RangeInclusive;

/// How an axis spaces its values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Scale {
    #[default]
    Linear,
    /// Linear, with the lowest value at the far end.
    Reversed,
    Log,
}

impl Scale {
    /// Logarithmic if the values are positive and span too much for a linear axis.
    pub fn suiting(values: impl IntoIterator<Item = f64>) -> Self {
        match extent(values) {
            Some((low, high)) if low > 0.0 && high > 30.0 * low => Self::Log,
            _ => Self::Linear,
        }
    }

    /// An axis's title, which says so if the scale is logarithmic.
    pub fn title(self, quantity: String) -> String {
        if self == Self::Log { quantity + ", log scale" } else { quantity }
    }

    pub fn can_show(self, value: f64) -> bool {
        value.is_finite() && (self != Self::Log || value > 0.0)
    }

    /// A value's position on an even scale. Halving keeps all distances finite.
    pub fn flatten(self, value: f64) -> f64 {
        if self == Self::Log { value.log10() } else { value / 2.0 }
    }
}

/// The least and the greatest of the finite values.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

pub(super) struct Tick {
    pub value: f64,
    pub text: String,
    /// Whether the text is an exponent of ten.
    pub is_exponent: bool,
}

/// A scale with the range that it shows.
pub(super) struct Axis {
    scale: Scale,
    /// The ends, flattened.
    low: f64,
    high: f64,
}

impl Axis {
    /// An axis that shows all the values that it can, with a margin.
    pub fn covering(scale: Scale, values: impl IntoIterator<Item = f64>) -> Self {
        let flat = values.into_iter().map(|value| scale.flatten(value));
        let (low, high) = extent(flat).unwrap_or((0.0, 0.5));
        let margin = if high - low > (1e-12 * high.abs()).max(1e-300) {
            0.06 * (high - low)
        } else if scale == Scale::Log || high.abs() < 1e-290 {
            0.5
        } else {
            0.1 * high.abs()
        };
        let limit = scale.flatten(f64::MAX) / 1.0001;
        Self { scale, low: (low - margin).max(-limit), high: (high + margin).min(limit) }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let share = (self.scale.flatten(value) - self.low) / (self.high - self.low);
        if self.scale == Scale::Reversed { 1.0 - share } else { share }
    }

    /// Round values, at most about `most` of them.
    pub fn ticks(&self, most: usize) -> Vec<Tick> {
        let (low, high) = (self.low, self.high);
        let mut ticks = match self.scale {
            Scale::Log if high - low >= 1.0 => log_ticks(low, high, most),
            Scale::Log => linear_ticks(10f64.powf(low), 10f64.powf(high), most),
            _ => linear_ticks(2.0 * low, 2.0 * high, most),
        };
        // Steps underflow among the smallest floats.
        ticks.retain(|tick| (0.0..=1.0).contains(&self.share(tick.value)));
        ticks
    }
}

fn multiples(low: f64, high: f64, step: f64) -> RangeInclusive<i64> {
    (low / step).ceil() as i64..=(high / step).floor() as i64
}

fn linear_ticks(low: f64, high: f64, most: usize) -> Vec<Tick> {
    let rough = high / most as f64 - low / most as f64;
    let decade = 10f64.powf(rough.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * decade);
    let step = steps.into_iter().find(|&step| step >= 0.85 * rough).unwrap_or(10.0 * decade);
    let last_digit = (step.log10() + 1e-9).floor();
    let first_digit = low.abs().max(high.abs()).log10().floor();
    let tick = |index: i64| {
        let value = index as f64 * step;
        let text = if (-4.0..6.0).contains(&first_digit) {
            format!("{value:.0$}", -last_digit as usize)
        } else if index == 0 {
            "0".to_owned()
        } else {
            format!("{value:.0$e}", (first_digit - last_digit) as usize)
        };
        Tick { value, text: text.replace('-', "−"), is_exponent: false }
    };
    multiples(low, high, step).take(2 * most).map(tick).collect()
}

/// `low` and `high` are exponents of ten.
fn log_ticks(low: f64, high: f64, most: usize) -> Vec<Tick> {
    const FEW_DECADES: f64 = 2.3;
    let is_plain = low > -4.0 && high < 5.0;
    let tick = |factor: f64, exponent: i64| {
        let value = factor * 10f64.powf(exponent as f64);
        let (text, is_exponent) = match (is_plain, high - low < FEW_DECADES) {
            (true, _) => (format!("{value:.0$}", (-exponent).max(0) as usize), false),
            (false, true) => (format!("{factor}e{exponent}"), false),
            (false, false) => (exponent.to_string(), true),
        };
        Tick { value, text: text.replace('-', "−"), is_exponent }
    };
    if high - low < FEW_DECADES {
        let exponents = multiples(low - 1.0, high, 1.0);
        let all = exponents.flat_map(|exponent| [1.0, 2.0, 5.0].map(|f| tick(f, exponent)));
        return all.filter(|tick| (low..=high).contains(&tick.value.log10())).collect();
    }
    let stride = ((high - low) / most as f64).ceil();
    multiples(low, high, stride).map(|index| tick(1.0, index * stride as i64)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(scale: Scale, values: [f64; 2]) -> Vec<String> {
        Axis::covering(scale, values).ticks(5).into_iter().map(|tick| tick.text).collect()
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(texts(Scale::Linear, [-0.1, 0.3]), ["−0.1", "0.0", "0.1", "0.2", "0.3"]);
        assert_eq!(texts(Scale::Log, [0.01, 10.0]), ["0.01", "0.1", "1", "10"]);
        assert_eq!(texts(Scale::Log, [1e-9, 1.0]), ["−9", "−6", "−3", "0"]);
    }

    #[test]
    fn any_values_fit_and_ticks_differ() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let a = f64::from_bits(rng.u64(..));
            let near = a * (1.0 + 10f64.powi(-rng.i32(0..17)));
            let b =
                rng.choice([a, -a, near, 0.0, f64::MAX, f64::from_bits(a.to_bits() / 2)]).unwrap();
            for scale in [Scale::Linear, Scale::Reversed, Scale::Log] {
                let axis = Axis::covering(scale, [a, b]);
                for value in [a, b].into_iter().filter(|&value| scale.can_show(value)) {
                    assert!((-0.1..=1.1).contains(&axis.share(value)), "{scale:?} {a:e} {b:e}");
                }
                let ticks = axis.ticks(5);
                let differ = ticks.windows(2).all(|pair| pair[0].text != pair[1].text);
                assert!(ticks.len() <= 10 && differ, "{scale:?} {a:e} {b:e}");
            }
        }
    }
}
