//! Settings as text, by their keys: what each decides, and the flags that pass them on.

use std::collections::BTreeMap;

use clap::{ArgAction, Args, Command};

use super::Settings;

/// What a setting decides, and so which other commands must repeat it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Topic {
    /// Which of the suite's cases run.
    Selection,
    /// Which cases there are, what their numbers mean, and when one that never ends is ended.
    Meaning,
    /// The limits that another machine may not be able to give.
    Resources,
    /// What the workers run in.
    Wrapper,
    /// Where rows are kept, and what they are tested against.
    Bookkeeping,
}

impl Topic {
    /// `None` for a setting that concerns only the command that it was given to.
    pub fn of(key: &str) -> Option<Self> {
        Some(match key {
            "challenger" | "dataset" | "protocol" | "tag" | "skip-tag" => Self::Selection,
            "param" | "repeats" | "seed" | "rows" => Self::Meaning,
            "fresh-process" | "timeout" | "load-timeout" => Self::Meaning,
            "memory" | "cores" => Self::Resources,
            "wrap" => Self::Wrapper,
            "constraint" | "out" | "history" => Self::Bookkeeping,
            "watch-sigmas" | "watch-plain" | "watch-window" => Self::Bookkeeping,
            _ => return None,
        })
    }
}

/// The flags for those settings whose key `is_wanted`.
pub(crate) fn flags(
    settings: &BTreeMap<String, Vec<String>>,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<String> {
    let flag = |key: &str, value: &str| match value == "true" && is_switch(key) {
        true => format!("--{key}"),
        false => format!("--{key}={value}"),
    };
    let wanted = settings.iter().filter(|(key, _)| is_wanted(key));
    wanted.flat_map(|(key, values)| values.iter().map(move |value| flag(key, value))).collect()
}

fn is_switch(key: &str) -> bool {
    Settings::augment_args(Command::new(""))
        .get_arguments()
        .any(|arg| arg.get_long() == Some(key) && matches!(arg.get_action(), ArgAction::SetTrue))
}
