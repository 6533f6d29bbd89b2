//! Registered items and options in, cases out.

mod keys;
mod matching;
mod overrides;
mod reuse;
mod roster;
mod select;
mod settings;
mod variants;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use anyhow::{bail, ensure};

pub(crate) use keys::{Topic, flags};
pub(crate) use overrides::{Overrides, ParamOverride};
pub(crate) use reuse::{keep_stale, keep_unpassed};
pub(crate) use roster::Roster;
pub(crate) use select::{Case, Filter, Ignored, Selection};
pub(crate) use settings::{Settings, Shard};
pub(crate) use variants::{Variant, catch_panic};

use crate::{
    Result,
    model::{Catalog, Grid, Part, Role},
    suite::{Item, Synthesis},
};

/// The name of the test that refreshes the table, and the prefix of the user's own such tests.
pub(crate) const SYNTHESIS: &str = "synthesis";

const MAX_CASES: usize = 100_000_000;

/// Every case of the suite. Its size is the sum of the axes, not their product.
pub(crate) struct Plan {
    pub catalog: Catalog,
    /// Sorted by role and name, because the order of registration differs between builds.
    pub items: Vec<&'static Item>,
    /// For each role, its variants by label.
    variants: [HashMap<Arc<str>, Variant>; 3],
}

impl Plan {
    /// Evaluates every parameter, and also each `version(...)` if `with_versions`.
    pub fn build(overrides: &Overrides, with_versions: bool) -> Result<Self> {
        let mut items: Vec<&Item> = inventory::iter::<Item>().collect();
        items.sort_by_key(|item| (item.role(), item.name, item.origin.file, item.origin.line));
        check_names(&items)?;
        overrides.check_items(&items)?;
        let matches = matching::pair_up(&items)?;

        let mut variants: [HashMap<Arc<str>, Variant>; 3] = Default::default();
        let mut parts: Vec<Vec<Arc<Part>>> = Vec::new();
        for item in &items {
            let expanded = variants::expand(item, overrides, with_versions)?;
            parts.push(expanded.iter().map(|variant| variant.part.clone()).collect());
            let known = &mut variants[item.role() as usize];
            known.reserve(expanded.len());
            for mut variant in expanded {
                variant.ordinal = known.len();
                if let Some(twin) = known.insert(variant.part.label.clone(), variant) {
                    return Err(same_label(&twin, item));
                }
            }
        }

        let mut grids = Vec::new();
        for matched in matches {
            let item = items[matched.protocol];
            let [challengers, datasets] =
                [matched.challengers, matched.datasets].map(|taken| match taken {
                    Some(taken) => {
                        taken.iter().flat_map(|&at| &parts[at]).cloned().map(Some).collect()
                    }
                    None => vec![None],
                });
            grids.push(Grid {
                protocol: Arc::new(matched.evaluation.declarations(item.name)),
                variants: parts[matched.protocol].clone(),
                challengers,
                datasets,
                repeats: overrides.repeats.unwrap_or(matched.evaluation.repeats),
            });
        }
        let plan = Self { catalog: Catalog(grids), items, variants };
        let cases = plan.catalog.len();
        ensure!(
            cases <= MAX_CASES,
            "the suite has over {MAX_CASES} cases; give it fewer values or repeats"
        );
        plan.check_test_names()?;
        Ok(plan)
    }

    /// The cases of an earlier run. None can be selected from it.
    pub fn stored(catalog: Catalog) -> Self {
        Self { catalog, items: Vec::new(), variants: Default::default() }
    }

    pub fn variant(&self, role: Role, label: &str) -> Option<&Variant> {
        self.variants[role as usize].get(label)
    }

    /// Every variant of every item, in no order.
    pub fn variants(&self) -> impl Iterator<Item = &Variant> {
        self.variants.iter().flat_map(HashMap::values)
    }

    pub fn check_has_cases(&self) -> Result<()> {
        ensure!(
            self.catalog.len() > 0,
            "the suite has no cases: every protocol lacks a challenger or dataset, because a \
             parameter has no values or `only(...)` drops them all"
        );
        Ok(())
    }

    /// Distinct labels join to distinct names, unless one of them holds the separator or the
    /// protocols take different roles. The second is ruled out by the protocols' distinct labels.
    fn check_test_names(&self) -> Result<()> {
        let blurs = |label: &Arc<str>| label.contains("::") || label.ends_with(':');
        let [protocols, challengers, _] = &self.variants;
        if !protocols.keys().chain(challengers.keys()).any(blurs) {
            return Ok(());
        }
        let mut names = HashSet::new();
        for case in (0..self.catalog.len()).filter_map(|position| self.catalog.case_at(position)) {
            ensure!(
                names.insert(case.name()),
                "two cases are named `{case}`; take `::` out of a name or value"
            );
        }
        Ok(())
    }
}

fn check_names(items: &[&Item]) -> Result<()> {
    for pair in items.windows(2) {
        let [first, second] = [pair[0], pair[1]];
        if (first.role(), first.name) == (second.role(), second.name) {
            bail!("{first} and {second} have one name; rename one, or give it `name(\"...\")`");
        }
    }
    let is_reserved =
        |item: &&&Item| item.role() == Role::Protocol && item.name.starts_with(SYNTHESIS);
    if let Some(item) = items.iter().find(is_reserved) {
        bail!("{item} starts with `{SYNTHESIS}`, as the tests that run last do; rename it");
    }
    Ok(())
}

fn same_label(twin: &Variant, item: &Item) -> crate::Error {
    let (label, earlier) = (&twin.part.label, twin.item);
    if std::ptr::eq(earlier, item) {
        anyhow::anyhow!(
            "{item} gives `{label}` twice; remove the repeated value, or make its text differ"
        )
    } else {
        anyhow::anyhow!(
            "{earlier} and {item} both give `{label}`; rename one, or give it `name(\"...\")`"
        )
    }
}

/// The user's `#[synthesis]` functions with their test names, sorted.
pub(crate) fn syntheses() -> Result<Vec<(String, &'static Synthesis)>> {
    let named = |it: &'static Synthesis| (format!("{SYNTHESIS}::{}", it.origin.function), it);
    let mut all: Vec<_> = inventory::iter::<Synthesis>().map(named).collect();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    if let Some([(name, first), (_, second)]) = all.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        bail!("{} and {} both give `{name}`; rename one", first.origin, second.origin);
    }
    Ok(all)
}

/// Names to choose from, for an error. A long list is cut.
fn choices<T: std::fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 40;
    let mut names: Vec<_> =
        names.into_iter().take(SHOWN + 1).map(|name| name.to_string()).collect();
    match names.len() {
        0 => return "none".to_owned(),
        count if count > SHOWN => names[SHOWN] = "and more".to_owned(),
        _ => {}
    }
    crate::model::escape_controls(&names.join(", ")).into_owned()
}
