//! The model that is retrained each week.

use bench_core::prelude::*;

#[derive(Clone, Copy)]
pub struct Customer {
    pub balance: f64,
    pub visits: f64,
    pub churned: bool,
}

impl Customer {
    pub fn is_complete(&self) -> bool {
        self.balance.is_finite() && self.visits.is_finite()
    }

    /// A constant, and the two measurements on a scale of about 1.
    fn features(&self) -> [f64; 3] {
        [1.0, self.balance / 500.0, self.visits / 5.0]
    }
}

pub trait Classifier {
    fn fit(&mut self, customers: &[Customer]);
    fn will_churn(&self, customer: &Customer) -> bool;
}

#[derive(Default)]
struct Logistic {
    weights: [f64; 3],
}

impl Logistic {
    fn probability(&self, customer: &Customer) -> f64 {
        let logit: f64 = self.weights.iter().zip(customer.features()).map(|(w, x)| w * x).sum();
        1.0 / (1.0 + (-logit).exp())
    }
}

impl Classifier for Logistic {
    /// Stochastic gradient descent on the log loss.
    fn fit(&mut self, customers: &[Customer]) {
        const EPOCHS: usize = 30;
        const RATE: f64 = 0.05;
        for customer in (0..EPOCHS).flat_map(|_| customers) {
            let error = f64::from(customer.churned) - self.probability(customer);
            for (weight, feature) in self.weights.iter_mut().zip(customer.features()) {
                *weight += RATE * error * feature;
            }
        }
    }

    fn will_churn(&self, customer: &Customer) -> bool {
        self.probability(customer) > 0.5
    }
}

#[challenger]
fn logistic() -> impl Classifier {
    Logistic::default()
}
