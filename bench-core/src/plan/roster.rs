//! The variants that a worker can be asked for.

use std::{collections::HashMap, sync::Arc};

use anyhow::bail;

use super::{Overrides, Variant, variants};
use crate::{Result, model::Role, suite::Item};

/// Every variant, by role and label.
///
/// A worker may start long after the harness checked the suite. An item that has broken since, as
/// when its files were removed, must cost only its own cases.
pub(crate) struct Roster {
    /// `None` for a label that has come to stand for two variants.
    variants: [HashMap<Arc<str>, Option<Variant>>; 3],
    errors: Vec<String>,
}

impl Roster {
    pub fn new(overrides: &Overrides) -> Self {
        let mut roster = Self { variants: Default::default(), errors: Vec::new() };
        for item in inventory::iter::<Item>() {
            let known = &mut roster.variants[item.role() as usize];
            match variants::expand(item, overrides, false) {
                Ok(expanded) => {
                    known.reserve(expanded.len());
                    for variant in expanded {
                        let entry = known.entry(variant.part.label.clone());
                        entry.and_modify(|twin| *twin = None).or_insert(Some(variant));
                    }
                }
                Err(error) => roster.errors.push(format!(": {error:#}")),
            }
        }
        roster
    }

    pub fn find(&self, role: Role, label: &str) -> Result<&Variant> {
        match self.variants[role as usize].get(label) {
            Some(Some(variant)) => Ok(variant),
            Some(None) => bail!("two {role}s have come to be named `{label}` since the run began"),
            None => bail!(
                "the {role} `{label}` has left the suite since the run began; a file was removed, \
                 or a parameter's values differ from one process to the next{}",
                self.errors.concat()
            ),
        }
    }
}
