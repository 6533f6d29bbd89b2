//! Which cases a command asks for.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
    time::Duration,
};

use anyhow::ensure;

use super::{Plan, Settings, Variant, choices};
use crate::{
    Result,
    model::{CaseId, Grid, Protocol, Role},
    suite::Origin,
};

/// What to do with the cases of items that have `ignore`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ignored {
    #[default]
    Report,
    Include,
    Only,
}

/// libtest's way to choose tests by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    pub patterns: HashSet<String>,
    pub skip: HashSet<String>,
    pub exact: bool,
    pub ignored: Ignored,
    /// Whether a pattern may also be the Rust path of an item or module, as IDEs send.
    pub by_path: bool,
}

impl Filter {
    fn any_matches(&self, patterns: &HashSet<String>, name: &str) -> bool {
        if self.exact {
            patterns.contains(name)
        } else {
            patterns.iter().any(|it| name.contains(it))
        }
    }

    /// `is_asked_for` says that a pattern is the path of one of the test's functions.
    pub fn admits(&self, name: &str, is_asked_for: bool) -> bool {
        (is_asked_for || self.patterns.is_empty() || self.any_matches(&self.patterns, name))
            && !self.any_matches(&self.skip, name)
    }

    pub fn asks_for(&self, origin: &Origin) -> bool {
        if !self.by_path || self.patterns.is_empty() {
            return false;
        }
        let path = origin.rust_path();
        let mut modules = path.match_indices("::").map(|(end, _)| &path[..end]);
        self.patterns.contains(&path)
            || (!self.exact && modules.any(|it| self.patterns.contains(it)))
    }
}

/// A case to run.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub id: CaseId,
    /// Its position in the plan's catalog.
    pub position: usize,
    pub protocol: Arc<Protocol>,
    /// The shortest of its items' own limits, or else `--timeout`.
    pub time_limit: Option<Duration>,
    /// Equal for the cases of one dataset, and ascending in the order of the datasets.
    pub group: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Selection {
    /// In the order of the plan.
    pub cases: Vec<Case>,
    /// The cases that match but are not to run, each with its reason, which may be empty.
    pub ignored: Vec<(CaseId, &'static str)>,
}

/// A variant that the selectors let through, and what it gives to its cases.
#[derive(Default)]
struct Candidate {
    index: usize,
    is_tagged: bool,
    is_asked_for: bool,
    ignore: Option<&'static str>,
    timeout: Option<Duration>,
    group: u32,
}

impl Plan {
    pub fn select(&self, filter: &Filter, settings: &Settings) -> Result<Selection> {
        self.check_selectors(settings)?;
        let by_path = self.items.iter().filter(|item| filter.asks_for(&item.origin));
        let asked_for: Vec<_> = by_path.map(|item| (item.role(), item.name)).collect();
        let mut selection = Selection::default();
        for (start, grid) in self.catalog.grids() {
            let labels = grid.labels();
            let axes = Role::ALL.map(|role| {
                let candidate = |(index, label): (usize, &&str)| {
                    // An exact name holds each of its labels, so one case costs the sum of the axes.
                    let is_narrowed =
                        filter.exact && asked_for.is_empty() && !filter.patterns.is_empty();
                    if is_narrowed
                        && filter.patterns.len() == 1
                        && !filter.patterns.iter().all(|it| it.contains(label))
                    {
                        return None;
                    }
                    candidate(index, role, self.variant(role, label), settings, &asked_for)
                };
                labels[role as usize].iter().enumerate().filter_map(candidate).collect()
            });
            selection.add(start, grid, &axes, filter, settings);
        }
        Ok(selection)
    }

    fn check_selectors(&self, settings: &Settings) -> Result<()> {
        for role in Role::ALL {
            let names = self.items.iter().filter(|item| item.role() == role).map(|item| item.name);
            for name in selector(settings, role) {
                ensure!(
                    names.clone().any(|known| known == name) || self.variant(role, name).is_some(),
                    "--{role}: no {role} is named `{name}`. The {role}s are: {}",
                    choices(names)
                );
            }
        }
        let tags: BTreeSet<&str> = self.items.iter().flat_map(|item| item.tags).copied().collect();
        for (flag, given) in [("--tag", &settings.tag), ("--skip-tag", &settings.skip_tag)] {
            for tag in given {
                ensure!(
                    tags.contains(&**tag),
                    "{flag}: no item has the tag `{tag}`. The tags are: {}",
                    choices(&tags)
                );
            }
        }
        Ok(())
    }
}

fn selector(settings: &Settings, role: Role) -> &[String] {
    match role {
        Role::Protocol => &settings.protocol,
        Role::Challenger => &settings.challenger,
        Role::Dataset => &settings.dataset,
    }
}

/// `variant` is `None` for a role that the protocol does without.
fn candidate(
    index: usize,
    role: Role,
    variant: Option<&Variant>,
    settings: &Settings,
    asked_for: &[(Role, &str)],
) -> Option<Candidate> {
    let names = selector(settings, role);
    let Some(Variant { item, part, ordinal, .. }) = variant else {
        return names.is_empty().then(|| Candidate { index, ..Candidate::default() });
    };
    let has_any = |tags: &[String]| tags.iter().any(|tag| item.tags.contains(&&**tag));
    let is_named =
        names.is_empty() || names.iter().any(|name| name == item.name || **name == *part.label);
    (is_named && !has_any(&settings.skip_tag)).then(|| Candidate {
        index,
        is_tagged: settings.tag.is_empty() || has_any(&settings.tag),
        is_asked_for: asked_for.contains(&(role, item.name)),
        ignore: item.ignore,
        timeout: item.timeout,
        group: *ordinal as u32 + 1,
    })
}

impl Selection {
    fn add(
        &mut self,
        start: usize,
        grid: &Grid,
        axes: &[Vec<Candidate>; 3],
        filter: &Filter,
        settings: &Settings,
    ) {
        let is_by_name = !filter.patterns.is_empty() || !filter.skip.is_empty();
        let mut name = String::new();
        let mut add_repeats = |protocol: &Candidate,
                               challenger: &Candidate,
                               dataset: &Candidate| {
            let ignore = protocol.ignore.or(challenger.ignore).or(dataset.ignore);
            let is_tagged = protocol.is_tagged || challenger.is_tagged || dataset.is_tagged;
            if !is_tagged || (ignore.is_none() && filter.ignored == Ignored::Only) {
                return;
            }
            let is_asked_for =
                protocol.is_asked_for || challenger.is_asked_for || dataset.is_asked_for;
            let own_limit = shorter(shorter(protocol.timeout, challenger.timeout), dataset.timeout);
            let at = [protocol.index, challenger.index, dataset.index];
            for repeat in 0..grid.repeats {
                let id = grid.case(at, repeat);
                if is_by_name {
                    name.clear();
                    id.push_name(&mut name);
                    if !filter.admits(&name, is_asked_for) {
                        continue;
                    }
                }
                match ignore {
                    Some(reason) if filter.ignored == Ignored::Report => {
                        self.ignored.push((id, reason))
                    }
                    _ => self.cases.push(Case {
                        id,
                        position: start + grid.offset(at, repeat),
                        protocol: grid.protocol.clone(),
                        time_limit: own_limit.or(settings.timeout),
                        group: dataset.group,
                    }),
                }
            }
        };
        let [protocols, challengers, datasets] = axes;
        for protocol in protocols {
            for challenger in challengers {
                datasets.iter().for_each(|dataset| add_repeats(protocol, challenger, dataset));
            }
        }
    }
}

fn shorter(a: Option<Duration>, b: Option<Duration>) -> Option<Duration> {
    a.zip(b).map(|(a, b)| a.min(b)).or(a).or(b)
}
