//! How long a dataset may take to load.

use std::{collections::HashMap, time::Duration};

use super::Job;
use crate::{model::Role, plan::Case, suite::Item};

const SHORTEST: Duration = Duration::from_secs(5);

/// Loading is charged to no case, but must end too. Whichever case comes first, it gets three times
/// the longest limit of the dataset and its cases. If one of those cases has none, neither has it.
pub(super) struct LoadLimits {
    chosen: Option<Duration>,
    longest: HashMap<u32, Duration>,
}

impl LoadLimits {
    pub fn of(job: &Job) -> Self {
        let mut longest = HashMap::new();
        if job.cases.iter().any(|case| case.time_limit.is_some()) {
            let datasets = inventory::iter::<Item>().filter(|item| item.role() == Role::Dataset);
            let own: HashMap<_, _> =
                datasets.filter_map(|it| Some((it.name, it.timeout?))).collect();
            for case in job.cases {
                let of_dataset = || {
                    let own = case.id.dataset.as_ref().and_then(|part| own.get(&*part.name));
                    own.copied().or(job.settings.timeout).unwrap_or_default()
                };
                let limit = longest.entry(case.group).or_insert_with(of_dataset);
                *limit = case.time_limit.unwrap_or(Duration::MAX).max(*limit);
            }
        }
        Self { chosen: job.settings.load_timeout, longest }
    }

    pub fn get(&self, case: &Case) -> Option<Duration> {
        self.chosen.or_else(|| Some(self.longest.get(&case.group)?.checked_mul(3)?.max(SHORTEST)))
    }
}
